// One collective operation on one rank.
#ifndef SMPI3_COLL_RUN_RUN_H
#define SMPI3_COLL_RUN_RUN_H

#include "smpi3/bindings/counts.h"
#include "smpi3/coll/schedule/builder.h"
#include "smpi3/coll/schedule/frontier.h"
#include "smpi3/coll/selection/choice.h"
#include "smpi3/comm/comm.h"
#include "smpi3/core/request.h"
#include "smpi3/datatype/op.h"
#include "smpi3/offload/offload.h"

// ---- Presents a program's buffer, whatever its types and displacements, as the packed bytes that schedules deal in.

// A buffer as a call gives it. With neither `type` nor `types`, this rank has no such buffer.
typedef struct {
  const void *base; // may be MPI_IN_PLACE
  MPI_Count count;  // of each block, unless there are `counts`
  Datatype *type;
  Counts counts, displacements; // without displacements the blocks follow each other
  const MPI_Datatype *types;    // one for each block; the displacements are then in bytes
} Operand;

// How an operand is cut.
typedef struct {
  int count;        // of blocks; 1 for a buffer that has none
  const int *peers; // if not NULL, a block whose peer is negative is left out
} Cut;

// All zeroes is no buffer.
typedef struct {
  char *memory;     // the program's own, if that is in packed form; else the staging area while a run is active
  Payload *offsets; // of blocks that differ in size
  struct Staging *staging;
  Bytes bytes;
} Binding;

// Returns the blocks, which begin at the start of the area.
Smpi3Blocks binding_init(Binding *binding, Area area, const Operand *operand, Cut cut);
// Whether it has data, and the program gave a null pointer for it.
bool binding_is_null(const Binding *binding);
void binding_clear(Binding *binding);

typedef enum {
  LOAD_NOTHING, // every byte will be written
  LOAD_FREE,    // a real library would leave the data where it is
  LOAD_PACKED,
} Load;

// These bracket each start of an operation that has `staging`. Under `size_only` they only charge the time.
void binding_open(Binding *binding, Load load, bool size_only);
void binding_close(Binding *binding, bool store);

// ---- One collective operation on one rank: its request, its memory, and how far its schedule has come.

typedef enum { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT } Form;

// A call as the program, the library or the benchmark makes it.
typedef struct {
  Smpi3Collective collective;
  Comm *comm;
  Operand input, output; // a broadcast has only the output
  Op *op;
  int root; // as in MPI
  Form form;
  bool size_only;
  bool internal;        // the summary leaves it out
  const Choice *choice; // NULL to follow the settings
} Arguments;

// Data this small is worked on inside the run. A rank's own memory is far from the cache, and from the TLB.
enum { NEAR_BYTES = 16, NEAR_SCRATCH_BYTES = 32 };

// What every message needs comes first, in as few cache lines as can be.
typedef struct Run {
  _Alignas(64) Request request;

  Frontier frontier;
  bool advancing, size_only, mismatched;
  bool folds_messages; // its large messages carry no data
  bool offloaded;      // its messages go to the ranks' NICs
  bool on_nic;         // and this rank's NIC runs its steps
  uint8_t kernel;      // the GpuKernel that runs them on a GPU
  Misses misses;
  Steps steps;
  uint64_t context, first_tag;
  const Group *group;
  int rank, size;
  char *memory[AREA_COUNT]; // the packed bytes of each area
  Op *op;
  Datatype *type;
  struct {
    Smpi3Span span;
    Payload *payload;
  } copy; // what was last sent or received, while the span still holds it
  _Alignas(16) char near_input[NEAR_BYTES], near_output[NEAR_BYTES], near_scratch[NEAR_SCRATCH_BYTES];

  Form form;
  bool internal, forced, may_regroup;
  int steps_posted;
  SwitchCall in_switches;
  Payload *scratch;
  SimTime paid_for_scratch;  // a persistent call keeps its pages
  struct Producer *producer; // while more steps are to come
  struct {
    Bytes got, expected;
    int peer;
  } mismatch; // the first message of a wrong size
  const Choice *choice;
  uint32_t number, starts; // among the communicator's collectives; of a persistent one
  void (*done)(void *data);
  void *done_data;
  Binding input, output;
  Smpi3Neighbors neighbors;
  Smpi3Call call;
} Run;

// Each returns an MPI error code. A blocking call is over when `run_call` returns; any other leaves a request.
int run_call(const Arguments *arguments, Request **request);

// ---- Between the files of this directory.

// Fills in `call`, the bindings and the operation.
int run_describe(Run *run, const Arguments *arguments);
// The executor calls this after the last step.
void run_finish(Run *run);

// Leaves the first batch of steps in `steps`, and `producer` set if there are more.
void producer_start(Run *run);
void producer_resume(Run *run);
// For the algorithm's side. The first returns when the switches have decided; until then the run has no steps, and
// waits for `executor_go_on`. The second keeps the schedule out of the cache.
void producer_await(Run *run, SwitchJoin *join);
void producer_keep_nothing(Run *run);
bool producer_is_waiting(const Run *run);
// Readies a builder that builds nothing, but answers the questions of the selection rules.
typedef struct {
  Builder builder;
  Run *run;
  struct Producer *producer;
} RunBuilder;
void run_builder_init(RunBuilder *builder, Run *run);

void executor_start(Run *run);
void executor_go_on(Run *run);
void executor_finish_step(Run *run, Step *step);
// A rank whose message the run waits for, or NO_RANK.
RankId executor_awaited_peer(const Run *run);

// NULL for a request of another kind.
Run *run_of_request(Request *request);

// For lending. A run listens with the receives that it has posted, and `executor_end_batch` is for one whose steps
// another has carried out.
bool executor_only_listens(const Run *run);
void executor_stop_listening(Run *run);
void executor_listen(Run *run);
void executor_end_batch(Run *run);
Envelope executor_envelope(const Run *run, const Step *receive);

// The rank of the whole simulation that has this number in a schedule.
static inline RankId run_member(const Run *run, int member) {
  return member < run->size ? group_at(run->group, member) : comm_peer(run->request.comm, member - run->size);
}

// ---- Where a run meets the hardware that may do its work.

static inline bool offload_is_possible(void) {
  return settings()->network.offload != NETWORK_OFFLOAD_NONE || settings()->nic.offload != NIC_OFFLOAD_NONE ||
         settings()->nic.registration != REGISTRATION_NONE;
}

// True if the switches have taken the run, and will finish it. Otherwise sets `offloaded` and `on_nic`.
bool offload_take(Run *run);

// What the switches are given of a span, and where their result goes.
Payload *offload_contribution(const Run *run, Smpi3Span input);
void offload_store(Run *run, Smpi3Span output, const Payload *result);

// A team's collective in the switches, as a step. The first two are a BuilderHost's.
const char *switch_stage_lack(const Smpi3Call *call);
bool switch_stage_add(const Smpi3Call *call);
void switch_stage_start(Run *run, Step *step);

// For a run that is `on_nic`. If the NIC has no room for the present batch of steps, the host runs all that are left.
void offload_post_batch(Run *run);
void offload_release(Run *run);

// ---- A rank's last few short schedules. Programs repeat their calls, and building takes as long as executing.

// The inner collectives of a schedule, which the summary counts each time that it runs.
typedef struct {
  int count; // above SMPI3_MAX_STAGES if the schedule must not be kept
  const Choice *choices[SMPI3_MAX_STAGES];
} StagesRun;

// True if it has filled in the run's steps.
bool schedule_cache_find(Run *run);
// For a run whose steps are its whole schedule.
void schedule_cache_add(const Run *run, const StagesRun *stages);

#endif

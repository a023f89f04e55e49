// Produces a run's schedule.
#include "base/context.h"
#include "base/memory.h"
#include "smpi3/coll/coll.h"
#include "smpi3/coll/run/run.h"
#include "smpi3/coll/selection/selection.h"

#include <sys/mman.h>

// ---- Keeps the partitions of each group by place. Ranks of one process share groups, and so share these.

typedef struct CommSchedules {
  int64_t references;
  Partitions partitions;
} CommSchedules;

static GHashTable *by_group;

static void schedules_free(void *schedules) {
  partitions_clear(&((CommSchedules *)schedules)->partitions);
  g_free(schedules);
}

void partitions_conclude(void) { g_clear_pointer(&by_group, g_hash_table_unref); }

static Partitions *comm_partitions(Comm *comm) {
  if (comm->schedules != NULL) return &comm->schedules->partitions;
  if (by_group == NULL) by_group = g_hash_table_new_full(NULL, NULL, NULL, schedules_free);
  comm->schedules = g_hash_table_lookup(by_group, comm->group);
  if (comm->schedules == NULL) {
    comm->schedules = g_new0(CommSchedules, 1);
    g_hash_table_insert(by_group, comm->group, comm->schedules);
  }
  comm->schedules->references++;
  return &comm->schedules->partitions;
}

void schedules_forget(Comm *comm) {
  CommSchedules *schedules = g_steal_pointer(&comm->schedules);
  if (--schedules->references == 0) g_hash_table_remove(by_group, comm->group);
}

// ---- Runs an algorithm's function on a stack of its own, so that a long schedule can be produced a batch at a time.
// A short schedule is done in one batch, and the same stack then serves the next rank.

// A batch holds the whole of a logarithmic schedule at a million ranks.
enum { BATCH_STEPS = 96, STACK_BYTES = 256 << 10, GUARD_BYTES = 4096, ADVICE_GUARD = 102 };

// It lies at the top of its stack.
typedef struct Producer {
  Context suspended, caller;
  struct Producer *next_spare;
  Run *run;
  StagesRun stages;
  SwitchJoin *join; // that the algorithm waits for
  Steps held;       // what it has built of the batch meanwhile
  char *error;
  bool finished;
} Producer;

static Producer *spare_producers;

static void yield(Producer *producer) { producer->caller = jump_fcontext(producer->caller, NULL).from; }
static void flush(Builder *builder) { yield(((RunBuilder *)builder)->producer); }

static int place(Builder *builder, int member, Smpi3Level level) {
  return place_at_level(port_place(run_member(((RunBuilder *)builder)->run, member)), level);
}

static Smpi3Hardware machine(G_GNUC_UNUSED Builder *builder) { return port_machine(); }

static int distance(Builder *builder, int member, int other) {
  const Run *run = ((RunBuilder *)builder)->run;
  return port_distance(run_member(run, member), run_member(run, other));
}

static Partitions *partitions(Builder *builder) { return comm_partitions(((RunBuilder *)builder)->run->request.comm); }

static void staged(Builder *builder, const Choice *choice, const Choice *wanted, const char *lack) {
  if (((RunBuilder *)builder)->run->internal) return;
  port_count(choice_stage_tally(choice), 1);
  StagesRun *stages = &((RunBuilder *)builder)->producer->stages;
  if (stages->count < SMPI3_MAX_STAGES) stages->choices[stages->count] = choice;
  stages->count = lack == NULL ? MIN(stages->count, SMPI3_MAX_STAGES) + 1 : SMPI3_MAX_STAGES + 1;
  if (lack != NULL) selection_report_fall_back(wanted, lack, choice);
}

void run_builder_init(RunBuilder *builder, Run *run) {
  static const BuilderHost host = {flush,      place, machine, distance, switch_stage_lack, switch_stage_add,
                                   partitions, staged};
  builder->run = run;
  builder_init(&builder->builder, &host, &run->steps, BATCH_STEPS);
  builder->builder.area_bytes[AREA_INPUT] = run->input.bytes;
  builder->builder.area_bytes[AREA_OUTPUT] = run->output.bytes;
  builder->builder.user_operation = run->op != NULL && !run->op->predefined;
  builder->builder.blocking = run->form == FORM_BLOCKING;
  builder->builder.may_regroup = run->may_regroup;
}

static void produce(ContextJump jump) {
  Producer *producer = jump.data;
  producer->caller = jump.from;
  for (;;) {
    Smpi3Call call = producer->run->call;
    RunBuilder builder;
    run_builder_init(&builder, producer->run);
    builder.producer = producer;
    builder_adopt(&builder.builder, &call);
    producer->error = builder_build(&call, producer->run->choice);
    producer->finished = true;
    yield(producer);
  }
}

// Neighbouring stacks merge into one mapping, and the guards, where the kernel has them, need none.
static Producer *producer_new(void) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED) memory_exhausted();
  madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
  madvise(stack, GUARD_BYTES, ADVICE_GUARD);
  Producer *producer = (Producer *)(void *)(stack + STACK_BYTES) - 1;
  producer->suspended = make_fcontext(producer, STACK_BYTES - sizeof *producer, produce);
  return producer;
}

// Every batch is built in one buffer, which is large enough and in the cache. The run gets a copy that just fits.
static void build_batch(Run *run) {
  static Payload *workspace;
  static int capacity;
  Producer *producer = run->producer;
  Steps *steps = &run->steps;
  payload_unref(steps->storage);
  steps->storage = g_steal_pointer(&workspace);
  steps->capacity = capacity;
  if (G_UNLIKELY(g_steal_pointer(&producer->join) != NULL)) {
    payload_unref(steps->storage);
    *steps = producer->held;
  }
  producer->suspended = jump_fcontext(producer->suspended, producer).from;
  if (G_UNLIKELY(producer->join != NULL)) {
    producer->held = *steps;
    *steps = (Steps){0};
    capacity = 0;
    switches_join(producer->join);
    return;
  }
  workspace = steps->storage;
  capacity = steps->capacity;
  steps->storage = steps->count > 0 ? payload_copy_of(workspace->data, steps->count * (Bytes)sizeof(Step)) : NULL;
}

void producer_await(Run *run, SwitchJoin *join) {
  run->producer->join = join;
  yield(run->producer);
}

bool producer_is_waiting(const Run *run) { return run->producer != NULL && run->producer->join != NULL; }
void producer_keep_nothing(Run *run) { run->producer->stages.count = SMPI3_MAX_STAGES + 1; }

void producer_resume(Run *run) {
  Producer *producer = run->producer;
  build_batch(run);
  if (!producer->finished) return;
  if (producer->error != NULL)
    port_abort(1, g_strdup_printf("ran a faulty algorithm (%s): %s", run->choice->tally.name, producer->error));
  run->producer = NULL;
  producer->next_spare = spare_producers;
  spare_producers = producer;
}

void producer_start(Run *run) {
  if (schedule_cache_find(run)) return;
  Producer *producer = spare_producers != NULL ? spare_producers : producer_new();
  spare_producers = producer->next_spare;
  producer->run = run;
  producer->finished = false;
  producer->stages.count = 0;
  run->producer = producer;
  producer_resume(run);
  if (run->producer == NULL) schedule_cache_add(run, &producer->stages);
}

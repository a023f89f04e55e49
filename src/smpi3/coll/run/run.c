// The life of a collective operation, as a request: it is described, given an algorithm, started and concluded.
#include "smpi3/coll/run/run.h"

#include "smpi3/coll/coll.h"
#include "smpi3/coll/run/combine.h"
#include "smpi3/coll/selection/selection.h"
#include "smpi3/errors/errors.h"

#include <inttypes.h>

static Pool runs = POOL_OF(Run);

static void describe_wait(const Request *request, WaitReport *report) {
  const Run *run = (const Run *)request;
  wait_report(report, executor_awaited_peer(run), "the other ranks in collective call %u on %s (%s)", run->number + 1,
              comm_label(request->comm),
              run->in_switches.finished != NULL ? "in the switches" : run->choice->tally.name);
}

static int destroy(Request *request) {
  Run *run = (Run *)request;
  binding_clear(&run->input);
  binding_clear(&run->output);
  if (run->op != NULL) {
    op_unref(run->op);
    datatype_unref(run->type);
  }
  comm_unref(request->comm);
  pool_give(&runs, run);
  return MPI_SUCCESS;
}

static Load output_load(const Smpi3Call *call) {
  bool in_place = area_of(call->input.start) == AREA_OUTPUT && call->collective != SMPI3_BCAST;
  if (in_place && !(call->collective & (GATHERS | ALLGATHERS))) return LOAD_PACKED;
  return in_place || call->collective & (WITH_COUNTS | SMPI3_EXSCAN) ? LOAD_FREE : LOAD_NOTHING;
}

// Calls that differ in their turn, their kind or their form never match, nor do two starts of a persistent one.
static uint64_t first_tag(const Run *run) {
  return scramble(scramble((uint64_t)run->number << 32 | run->starts) +
                  ((uint64_t)run->call.collective << 2 | run->form));
}

static char *memory_for(const Run *run, const Binding *binding, char *near) {
  if (binding->bytes == 0 || binding->bytes > NEAR_BYTES || run->size_only) return binding->memory;
  move_bytes(near, binding->memory, binding->bytes);
  return near;
}

// NCCL has no barrier, and builds from sends what its rings and trees do not serve.
static void launch_kernel(Run *run) {
  bool is_launched = !run->internal && !run->offloaded && run->call.collective != SMPI3_BARRIER;
  bool has_channels = run->call.collective & (REDUCTIONS | ALLGATHERS | SMPI3_BCAST);
  run->kernel = !is_launched ? KERNEL_NONE : has_channels ? KERNEL_OF_CHANNELS : KERNEL_OF_SENDS;
  if (is_launched) port_spend(settings()->nccl.launch_cost);
}

static int start(Request *request) {
  Run *run = (Run *)request;
  request->state = REQUEST_RUNNING;
  port_sync();
  if (run->input.staging != NULL) binding_open(&run->input, LOAD_PACKED, run->size_only);
  if (run->output.staging != NULL) binding_open(&run->output, output_load(&run->call), run->size_only);
  run->memory[AREA_INPUT] = memory_for(run, &run->input, run->near_input);
  run->memory[AREA_OUTPUT] = memory_for(run, &run->output, run->near_output);
  run->first_tag = first_tag(run);
  run->misses = misses_of_call(settings(), run->input.bytes + run->output.bytes, run->call.collective & ALLGATHERS);
  run->starts++;
  run->mismatched = false;
  if (offload_is_possible() && offload_take(run)) return MPI_SUCCESS;
  if (!run->internal && run->choice != NULL) port_count(choice_tally(run->choice), 1);
  if (G_UNLIKELY(has_kernels(settings()))) launch_kernel(run);
  executor_start(run);
  return MPI_SUCCESS;
}

void run_finish(Run *run) {
  if (run->memory[AREA_OUTPUT] == run->near_output) move_bytes(run->output.memory, run->near_output, run->output.bytes);
  void (*done)(void *data) = run->done;
  void *data = run->done_data;
  request_complete(&run->request);
  if (done != NULL) done(data);
}

static int report_mismatch(const Run *run) {
  Bytes got = run->mismatch.got, expected = run->mismatch.expected;
  return fail(got > expected ? MPI_ERR_TRUNCATE : MPI_ERR_OTHER,
              "the ranks disagree on the size of the data: rank %d sent %" PRId64 " bytes where %" PRId64
              " were expected",
              run->mismatch.peer, got, expected);
}

static int conclude(Request *request) {
  Run *run = (Run *)request;
  if (run->input.staging != NULL) binding_close(&run->input, false);
  if (run->output.staging != NULL) binding_close(&run->output, true);
  return run->mismatched ? report_mismatch(run) : MPI_SUCCESS;
}

static const RequestKind collective_requests = {
    .describe = describe_wait, .destroy = destroy, .start = start, .conclude = conclude};

Run *run_of_request(Request *request) { return request->kind == &collective_requests ? (Run *)request : NULL; }

static void choose(Run *run, const Choice *forced) {
  if (call_is_trivial(&run->call)) return;
  RunBuilder builder;
  run_builder_init(&builder, run);
  builder_adopt(&builder.builder, &run->call);
  run->choice = forced != NULL ? forced : selection_by_settings(&run->call, run->internal);
  run->forced = forced != NULL || selection_is_forced(run->call.collective);
}

// A message may hold the small blocks of many ranks, which keep their data. So the call decides, if all ranks can tell.
static void fold(Run *run) {
  if (run->call.collective & SIZE_IS_SHARED && run->call.remote_size == 0)
    run->size_only |= moves_size_only(call_bytes(&run->call));
  else
    run->folds_messages = true;
}

int run_call(const Arguments *arguments, Request **request) {
  Run *run = pool_take(&runs);
  *run = (Run){.form = arguments->form, .size_only = arguments->size_only, .internal = arguments->internal};
  request_init(&run->request, &collective_requests, comm_ref(arguments->comm));
  int error = run_describe(run, arguments);
  if (error != MPI_SUCCESS) {
    destroy(&run->request);
    return error;
  }
  // A call that was refused has not taken its turn.
  run->number = arguments->comm->collectives_started++;
  if (job()->folded && !run->internal) fold(run);
  if (settings()->calibration.bytes > 0 && !run->internal && run->call.remote_size == 0)
    note_size(call_bytes(&run->call));
  choose(run, arguments->choice);
  if (run->form == FORM_PERSISTENT)
    request_make_persistent(&run->request);
  else
    start(&run->request);
  if (run->form != FORM_BLOCKING) {
    *request = &run->request;
    return MPI_SUCCESS;
  }
  // A rank that never has to wait, such as the root of broadcasts, must still serve the others.
  if (run->request.state == REQUEST_DONE && run->choice != NULL) port_poll_if_due();
  error = request_wait(&run->request, MPI_STATUS_IGNORE);
  destroy(&run->request);
  return error;
}

void coll_when_done(Request *request, void (*done)(void *data), void *data) {
  Run *run = (Run *)request;
  if (request->state == REQUEST_RUNNING) {
    run->done = done;
    run->done_data = data;
    request->abandoned = true;
    return;
  }
  destroy(request);
  done(data);
}

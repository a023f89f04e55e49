// Carries out a schedule. Every message has a tag of its own, so steps may start, and packets arrive, in any order.
#include "smpi3/coll/run/combine.h"
#include "smpi3/coll/run/run.h"
#include "smpi3/pt2pt/transfer.h"

typedef struct {
  union {
    Send send;
    Receive receive;
  };
  Run *run;
  Step *step;
  Payload *payload; // what a send will carry, if that was at hand when it started
} Transfer;

// Copying so little is cheaper than coming back to a payload that has left the cache.
enum { LARGEST_RECOPIED = 128 };

static Pool transfers = POOL_OF(Transfer);

static void advance(Run *run);

static inline char *address_of(const Run *run, int64_t start) {
  return run->memory[area_of(start)] + offset_in_area(start);
}

// ---- Forwarding: data that goes out as it came in, or goes out twice, is not copied again.

static inline void keep_copy(Run *run, const Step *step, Payload *payload) {
  payload_unref(run->copy.payload);
  run->copy.span = step_span(step);
  run->copy.payload = step->bytes > LARGEST_RECOPIED ? payload_ref(payload) : NULL;
}

static inline Payload *find_copy(const Run *run, const Step *step) {
  return run->copy.span.start == step->start && run->copy.span.bytes == step->bytes ? payload_ref(run->copy.payload)
                                                                                    : NULL;
}

static inline char *begin_writing(Run *run, const Step *step) {
  if (spans_overlap(run->copy.span, step_span(step))) keep_copy(run, step, NULL);
  return address_of(run, step->start);
}

// ---- Steps

static void advance_on_host(void *run) { advance(run); }

static inline void finish_step(Run *run, Step *step) {
  frontier_finish(&run->frontier, &run->steps, step);
  if (run->advancing) return;
  run->advancing = true;
  if (run->offloaded && !run->on_nic)
    triggered_defer(advance_on_host, run);
  else
    advance(run);
}

void executor_finish_step(Run *run, Step *step) { finish_step(run, step); }

static inline void finish_transfer(Transfer *transfer) {
  Run *run = transfer->run;
  Step *step = transfer->step;
  pool_give(&transfers, transfer);
  finish_step(run, step);
}

static Payload *read_data(Send *send) {
  Transfer *transfer = (Transfer *)send;
  Run *run = transfer->run;
  const Step *step = transfer->step;
  if (transfer->payload != NULL || run->size_only || step->bytes == 0) return transfer->payload;
  if (run->folds_messages && moves_size_only(step->bytes)) return NULL;
  Payload *payload = find_copy(run, step);
  if (payload != NULL) return payload;
  payload = payload_new(step->bytes);
  move_bytes(payload->data, address_of(run, step->start), step->bytes);
  keep_copy(run, step, payload);
  return payload;
}

// A receive pays once its message has come: on real machines a level of a tree takes as long as an exchange.
static inline void pay_for_step(const Run *run) {
  if (settings()->collectives.step_cost > 0 && !run->on_nic && !run->kernel)
    port_spend(settings()->collectives.step_cost);
}

static inline void pay_for_copy(const Run *run, Bytes bytes) {
  port_spend(run->kernel ? time_for_bytes(bytes, settings()->gpu.copy_bandwidth) : settings()->collectives.copy_cost);
  if (!run->kernel) port_spend(time_of_copy_step(settings(), bytes, run->misses));
}

static void on_sent(Send *send) { finish_transfer((Transfer *)send); }

__attribute__((cold)) static void note_mismatch(Run *run, const Step *step, Bytes bytes) {
  // Programs get away with a generous receive count where each message has a count of its own.
  if (run->mismatched || (bytes < step->bytes && run->call.collective & (WITH_COUNTS | NEIGHBORHOODS))) return;
  run->mismatched = true;
  run->mismatch.got = bytes;
  run->mismatch.expected = step->bytes;
  run->mismatch.peer = step->peer < run->size ? step->peer : step->peer - run->size;
}

static void on_received(Receive *receive, Payload *payload, Bytes bytes) {
  Transfer *transfer = (Transfer *)receive;
  Run *run = transfer->run;
  const Step *step = transfer->step;
  // These misses then overlap, where they would otherwise follow each other.
  for (size_t offset = 0; offset < offsetof(Run, form); offset += 64) __builtin_prefetch((char *)run + offset);
  for (int offset = 64; offset <= 3 * 64; offset += 64) __builtin_prefetch((const char *)step + offset);
  pay_for_step(run);
  if (bytes != step->bytes) note_mismatch(run, step, bytes);
  if (payload != NULL && !run->size_only && step->bytes > 0) {
    move_bytes(address_of(run, step->start), payload->data, MIN(payload->bytes, step->bytes));
    keep_copy(run, step, payload->bytes == step->bytes ? payload : NULL);
  }
  finish_transfer(transfer);
}

static inline Transfer *transfer_for(Run *run, Step *step) {
  Transfer *transfer = pool_take(&transfers);
  transfer->run = run;
  transfer->step = step;
  return transfer;
}

// `source` is the sender's number in the receiver's schedule.
static inline Envelope envelope_of(const Run *run, const Step *step, int source) {
  return (Envelope){
      .context = run->context, .tag = (int64_t)((run->first_tag + step_tag(step)) & INT64_MAX), .source = source};
}

// An alltoall's blocks are in no cache. Asking for them while their messages are under way hides that.
// GCC drops a call to a function that only prefetches, so these must be inlined.
__attribute__((always_inline)) static inline void prefetch_block(const Run *run, const Step *step) {
  enum { LINE_BYTES = 64, MOST_BYTES = 2048 };
  if (step->bytes <= LINE_BYTES || run->size_only) return;
  const char *block = address_of(run, step->start);
  for (Bytes offset = 0; offset < MIN(step->bytes, MOST_BYTES); offset += LINE_BYTES)
    __builtin_prefetch(block + offset, 1, 1);
}

__attribute__((always_inline)) static inline void prefetch_next_send(const Run *run, const Step *step) {
  enum { STEPS_AHEAD = 3 };
  int left = run->steps.count - 1 - (int)(step - steps_at(&run->steps, 0)), ahead = 1;
  while (ahead < MIN(left, STEPS_AHEAD) && step[ahead].kind != STEP_SEND) ahead++;
  if (ahead <= left && step[ahead].kind == STEP_SEND) prefetch_block(run, &step[ahead]);
}

static inline void start_send(Run *run, Step *step) {
  Transfer *transfer = transfer_for(run, step);
  pay_for_step(run);
  transfer->payload = find_copy(run, step);
  Send *send = &transfer->send;
  send->envelope = envelope_of(run, step, step->peer < run->size ? run->rank : run->call.remote_size + run->rank);
  send->target = run_member(run, step->peer);
  send->flags = (run->offloaded ? SEND_OFFLOADED : run->kernel * SEND_BY_KERNEL) | step->rail * SEND_ON_RAIL |
                run->misses * SEND_MISSING;
  send->bytes = step->bytes;
  // What a rank passes on is as much too long or too short as what it got, so that the ranks behind it fail too.
  if (run->mismatched) send->bytes = MAX(step->bytes + run->mismatch.got - run->mismatch.expected, 0);
  send->read = read_data;
  send->finished = on_sent;
  transfer_send(send);
  if (step->bytes > LARGEST_RECOPIED) prefetch_next_send(run, step);
}

static inline void start_receive(Run *run, Step *step) {
  Receive *receive = &transfer_for(run, step)->receive;
  receive->posted.link.envelope = envelope_of(run, step, step->peer);
  receive->finished = on_received;
  prefetch_block(run, step);
  transfer_receive(receive);
}

static inline void start_step(Run *run, Step *step) {
  switch ((StepKind)step->kind) {
  case STEP_SEND: start_send(run, step); return;
  case STEP_RECEIVE: start_receive(run, step); return;
  case STEP_COPY:
    pay_for_copy(run, step->bytes);
    if (!run->size_only) move_bytes(begin_writing(run, step), address_of(run, step->right), step->bytes);
    break;
  case STEP_REDUCE:
    // A kernel reduces the data as it passes it on.
    if (!run->kernel) port_spend(time_of_reduce_step(settings(), step->bytes, run->misses, run->on_nic));
    if (!run->size_only)
      combine(run->op, run->type, begin_writing(run, step), address_of(run, step->left), address_of(run, step->right),
              step->bytes);
    break;
  case STEP_JOIN: break;
  case STEP_IN_SWITCHES: switch_stage_start(run, step); return;
  }
  frontier_finish(&run->frontier, &run->steps, step);
}

// ---- The schedule

static void pay_for_scratch(Run *run) {
  SimTime cost = time_to_fault_in(settings(), run->steps.scratch_bytes);
  if (G_LIKELY(cost == 0) || cost <= run->paid_for_scratch || run->on_nic) return;
  port_spend(cost - run->paid_for_scratch);
  run->paid_for_scratch = cost;
}

// Nothing is in flight between batches, so the scratch memory may move.
static void begin_batch(Run *run) {
  run->frontier = FRONTIER_AT_START;
  run->frontier.unfinished = run->steps.count == 0 && producer_is_waiting(run);
  if (run->on_nic) offload_post_batch(run);
  pay_for_scratch(run);
  Payload *old = run->scratch;
  Bytes room = old != NULL ? old->bytes : NEAR_SCRATCH_BYTES;
  if (run->size_only || run->steps.scratch_bytes <= room) return;
  run->scratch = payload_new(run->steps.scratch_bytes);
  run->memory[AREA_SCRATCH] = memcpy(run->scratch->data, run->memory[AREA_SCRATCH], (size_t)room);
  payload_unref(old);
}

static void end_schedule(Run *run) {
  if (run->on_nic) offload_release(run);
  steps_clear(&run->steps);
  g_clear_pointer(&run->scratch, payload_unref);
  g_clear_pointer(&run->copy.payload, payload_unref);
  run_finish(run);
}

static void advance(Run *run) {
  run->advancing = true;
  for (;;) {
    for (Step *step; (step = frontier_next(&run->frontier, &run->steps)) != NULL;) start_step(run, step);
    if (run->frontier.unfinished > 0 || run->producer == NULL) break;
    producer_resume(run);
    begin_batch(run);
  }
  run->advancing = false;
  if (run->frontier.unfinished == 0) end_schedule(run);
}

void executor_start(Run *run) {
  run->memory[AREA_SCRATCH] = run->near_scratch;
  producer_start(run);
  begin_batch(run);
  advance(run);
}

void executor_go_on(Run *run) {
  run->frontier.unfinished = 0;
  advance(run);
}

RankId executor_awaited_peer(const Run *run) {
  const Step *awaited = NULL;
  for (int index = run->frontier.next - 1; index >= 0; index--) {
    const Step *step = steps_at(&run->steps, index);
    if (step->waiting == 0 && step->kind <= STEP_RECEIVE && (awaited == NULL || step->kind == STEP_RECEIVE))
      awaited = step;
  }
  return awaited != NULL ? run_member(run, awaited->peer) : NO_RANK;
}

// ---- Lending

#define FOR_EACH_UNDER_WAY(step, run)                                                                                  \
  for (Step *step = steps_at(&(run)->steps, 0); (step) < steps_at(&(run)->steps, (run)->frontier.next); (step)++)      \
    if ((step)->waiting == 0)

Envelope executor_envelope(const Run *run, const Step *receive) { return envelope_of(run, receive, receive->peer); }

bool executor_only_listens(const Run *run) {
  FOR_EACH_UNDER_WAY(step, run) {
    if (step->kind != STEP_RECEIVE) return false;
    Envelope envelope = executor_envelope(run, step);
    if (!matching_has_receive(&self->matching, &envelope)) return false;
  }
  return true;
}

void executor_stop_listening(Run *run) {
  FOR_EACH_UNDER_WAY(step, run) {
    Envelope envelope = executor_envelope(run, step);
    pool_give(&transfers, matching_take_receive(&self->matching, &envelope));
  }
}

void executor_listen(Run *run) { FOR_EACH_UNDER_WAY(step, run) start_receive(run, step); }

void executor_end_batch(Run *run) {
  run->frontier = (Frontier){.next = run->steps.count, .ready = NO_STEP};
  g_clear_pointer(&run->copy.payload, payload_unref);
  advance(run);
}

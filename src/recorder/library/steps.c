// Rank 0 finds the steps, and tells the others when it has enough. Each then ends its part and enters a barrier that
// does not block, since ranks that have yet to hear of it may be waiting for its next messages.
#include "recorder/library/job.h"
#include "recorder/library/lines.h"
#include "recorder/recording.h"
#include "trace/steps/finder.h"

#include <mpi.h>
#include <stdlib.h>

enum { TEST_INTERVAL = 1000000 }; // nanoseconds

static struct {
  int wanted;
  Comm comm; // the recorder's own
  StepFinder *finder;
  Word news, barrier; // requests
  int64_t next_test;
  bool has_left;
} steps;

void steps_begin(void) {
  if (getenv(STEPS_VARIABLE) == NULL || (steps.wanted = atoi(getenv(STEPS_VARIABLE))) == 0) return;
  Word handle = 0;
  REAL(Comm_dup, real_mpi.world, (Word)&handle);
  steps.comm = real_comm(handle);
  if (steps.comm.rank == 0)
    steps.finder = step_finder_new(steps.wanted);
  else
    REAL(Irecv, 0, 0, real_predefined(MPI_BYTE), 0, 0, handle, (Word)&steps.news);
}

static bool is_complete(Word *request) {
  int flag = false;
  REAL(Test, (Word)request, (Word)&flag, real_mpi.special.status_ignore);
  return flag;
}

static void note(const Call *call) {
  const Function *function = call->function;
  uint64_t peer = function->peer >= 0 ? (uint64_t)call_number(call, function->peer, 0) : 0;
  uint64_t place = (uint64_t)call->site ^ peer << 32;
  int64_t size = function->size >= 0 ? call_number(call, function->size, 0) : 0;
  if (function->purpose == CONTROLS)
    step_finder_control(steps.finder, (int)call->words[0], place, lines_time());
  else
    step_finder_note(steps.finder, function->name, place, size, MAX(lines_time() - (call->ended - call->began), 0),
                     lines_time());
}

static void add_count(void) {
  static Words line;
  words_put_text(&line, "steps ");
  spell_number(&line, steps.wanted);
  words_put_char(&line, ' ');
  spell_number(&line, (int64_t)step_finder_steps(steps.finder, true).wanted_end);
  lines_add(&line);
}

// Any thread may ask a question at any time, but must not then call MPI for the recorder.
static bool may_communicate(const Call *call) {
  return steps.wanted > 0 && call->function->treatment != TREATED_AS_QUESTION;
}

bool steps_are_enough(const Call *call) {
  if (!may_communicate(call)) return false;
  if (steps.comm.rank == 0) {
    note(call);
    if (!step_finder_has_enough(steps.finder)) return false;
    add_count();
    return true;
  }
  if (call->ended < steps.next_test) return false;
  steps.next_test = call->ended + TEST_INTERVAL;
  return is_complete(&steps.news);
}

void steps_leave(void) {
  if (steps.wanted == 0) return;
  steps.has_left = true;
  for (int rank = 1; steps.comm.rank == 0 && rank < steps.comm.size; rank++)
    REAL(Send, 0, 0, real_predefined(MPI_BYTE), (Word)rank, 0, steps.comm.handle);
  REAL(Ibarrier, steps.comm.handle, (Word)&steps.barrier);
}

bool steps_all_have_left(const Call *call) {
  return steps.has_left && may_communicate(call) && is_complete(&steps.barrier) && steps.comm.rank == 0;
}

void steps_end(void) {
  if (steps.wanted == 0) return;
  if (steps.comm.rank != 0) REAL(Wait, (Word)&steps.news, real_mpi.special.status_ignore);
  REAL(Wait, (Word)&steps.barrier, real_mpi.special.status_ignore);
  REAL(Comm_free, (Word)&steps.comm.handle);
}

// The way of a call through the recorder, and the course of a rank's recording.
#include "recorder/library/call.h"
#include "recorder/library/job.h"
#include "recorder/library/lines.h"
#include "trace/steps/finder.h"

#include <errno.h>
#include <glib.h>
#include <mpi.h>
#include <pthread.h>

static struct {
  pthread_mutex_t lock;
  enum { UNPREPARED, BEFORE_INIT, UNDER_WAY, ENDED, OFF } stage; // one that has ended still has the parts to join
  bool is_paused;                                                // by MPI_Pcontrol
  int64_t calls, own_nanoseconds;
} recorder = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
  bool is_in_recorder; // whose own calls may lead the library to make others
  const Call *call;    // the innermost that is under way
} thread __attribute__((tls_model("initial-exec")));

static void enter(void) {
  pthread_mutex_lock(&recorder.lock);
  thread.is_in_recorder = true;
}

static void leave(void) {
  thread.is_in_recorder = false;
  pthread_mutex_unlock(&recorder.lock);
}

// ---- Functions

static void learn(Function *function) {
  const char *name = function->name;
  function->shape =
      call_shape(name, function->fields, function->field_count, function->treatment != TREATED_AS_QUESTION);
  bool takes_request = function->field_count > 0 && function->fields[0].handle_kind == HANDLE_REQUEST &&
                       function->fields[0].direction == DIRECTION_IN;
  function->held = takes_request ? 0 : function->shape.inout;
  function->peer = -1;
  for (int field = 0; field < function->field_count; field++)
    if (g_str_equal(function->fields[field].name, "dest") || g_str_equal(function->fields[field].name, "target_rank"))
      function->peer = field;
  function->size = function->peer > 1 && g_str_has_suffix(function->fields[1].name, "count") ? 1 : -1;
  function->is_persistent = g_str_has_suffix(name, "_init");
  function->purpose = g_str_equal(name, "MPI_Init") || g_str_equal(name, "MPI_Init_thread") ? INITIALISES
                      : g_str_equal(name, "MPI_Finalize")                                   ? FINALISES
                      : g_str_equal(name, "MPI_Pcontrol")                                   ? CONTROLS
                                                                                            : PLAIN;
}

// The recorder exports every function, so a program that asks dlsym for a newer one finds it.
static void *real_of(Function *function) {
  void *real = __atomic_load_n(&function->real, __ATOMIC_RELAXED);
  if (real == NULL) __atomic_store_n(&function->real, real = real_function(function->symbol), __ATOMIC_RELAXED);
  if (real != NULL) return real;
  fprintf(stderr, "smpi3: the program calls %s, which it has found in the recorder but its MPI lacks\n",
          function->symbol);
  abort();
}

static Word forward(Function *function, const Word *words) {
  if (!function->tells_time) return real_call(real_of(function), words);
  double time = ((double (*)(void))real_of(function))();
  return *(Word *)memcpy(&(Word){0}, &time, sizeof time);
}

// ---- The course

static void stop_in_child(void) { recorder.stage = OFF; }

static void prepare(void) {
  real_mpi_unbind_lacking();
  recorder.stage = job_prepare() ? BEFORE_INIT : OFF;
  if (recorder.stage == OFF) return;
  names_begin();
  pthread_atfork(NULL, NULL, stop_in_child);
}

static void end_part(void) {
  job_end_part(recorder.calls, recorder.own_nanoseconds);
  recorder.stage = ENDED;
}

// The recorded time ends where MPI_Finalize begins.
static void finish_part(void) {
  Call *finalize = (Call *)thread.call;
  enter();
  if (recorder.stage == UNDER_WAY) {
    if (!recorder.is_paused) lines_end_burst(finalize->arrived);
    call_write(finalize, MPI_SUCCESS, true);
    end_part();
  }
  job_meet();
  leave();
}

// As the standard suggests, level 0 pauses and level 1 goes on. So does the mark of a step.
static void control(Call *call) {
  int level = (int)call->words[0];
  bool was_paused = recorder.is_paused;
  if (level == 0 || level == 1 || level == LEVEL_OF_STEP) recorder.is_paused = level == 0;
  if (was_paused) lines_resume(call->arrived);
  if (recorder.stage == UNDER_WAY) call_write(call, MPI_SUCCESS, was_paused && recorder.is_paused);
}

static bool begin(Call *call, const void *return_address) {
  if (recorder.stage == UNPREPARED) prepare();
  if (recorder.stage == OFF) return false;
  if (call->function->shape.name == NULL) learn(call->function);
  if (recorder.stage == ENDED && call->outer == NULL && steps_all_have_left(call)) job_stop();
  if (recorder.stage == ENDED) return call->function->purpose == FINALISES;
  call->site = site_of(return_address, call->words, call->outer != NULL);
  if (call->site == SITE_IN_LIBRARY) return false;
  real_of(call->function);
  call_hold(call);
  return true;
}

static void end(Call *call, int result) {
  if (call->function->purpose == FINALISES) {
    job_end();
    recorder.stage = OFF;
  }
  if (recorder.stage >= ENDED) return;
  if (call->function->purpose == CONTROLS)
    control(call);
  else
    call_write(call, result, recorder.is_paused || recorder.stage == BEFORE_INIT);
  call_release(call);
  bool is_timed = call->outer == NULL && recorder.stage == UNDER_WAY;
  if (call->function->purpose == INITIALISES && result == MPI_SUCCESS && recorder.stage == BEFORE_INIT) {
    job_begin(finish_part);
    recorder.stage = UNDER_WAY;
  }
  if (is_timed && steps_are_enough(call)) end_part();
  if (call->outer != NULL) return;
  int64_t now = clock_now();
  lines_resume(now);
  recorder.calls += is_timed;
  recorder.own_nanoseconds += is_timed ? (call->began - call->arrived) + (now - call->ended) : 0;
}

// An error handler may have jumped out of a call, whose frame then lies below this one.
Word intercept(Function *function, Word *words, const void *return_address) {
  if (thread.is_in_recorder || recorder.stage == OFF) return forward(function, words);
  Call call;
  call.arrived = clock_now();
  call.function = function;
  call.words = words;
  call.outer = (Word)thread.call > (Word)&call ? thread.call : NULL;
  enter();
  bool is_recorded = begin(&call, return_address);
  leave();
  if (!is_recorded) return forward(function, words);
  thread.call = &call;
  call.began = clock_now();
  Word result = forward(function, words);
  call.ended = clock_now();
  thread.call = call.outer;
  int error = errno;
  enter();
  end(&call, function->tells_time ? MPI_SUCCESS : (int)result);
  leave();
  errno = error;
  return result;
}

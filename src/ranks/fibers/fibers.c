// The engine's driver for fibers: it switches stacks, globals and libraries.
#include "ranks/fibers/fibers.h"

#include "base/prefetch.h"
#include "engine/core/scout.h"
#include "ranks/common/crash.h"
#include "ranks/common/frames.h"
#include "ranks/common/ticks.h"
#include "ranks/common/watchdog.h"
#include "ranks/fibers/fiber.h"
#include "ranks/fibers/images.h"
#include "ranks/fibers/sanitizer.h"
#include "ranks/run/run.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

// The least that a rank takes besides its globals: a page of stack, and its state in every layer.
enum { LEAST_RANK_BYTES = 5000 };

enum { ENGINE_STACK_BYTES = 8 << 20 };
// Of a parked fiber's stack: the frames of its wait, which a packet's handler reads; and those that it will return to.
enum { WAITING_FRAMES_BYTES = 512, CALLING_FRAMES_BYTES = 2048 };
enum { BURST_PATIENCE_NS = 50000000, TRY_PERIOD_NS = 1000000, MOST_TRIES_TO_BREAK_OFF = 300 };

_Thread_local Rank *running_rank;
JobRun *fibers_job;
bool fiber_in_handler;

static struct {
  FiberProgram program;
  Fiber *fibers;
  Fiber *installed; // whose globals are in place
  Context engine;
  Context adopted;          // the code that is to be rank 0, if it ran before the simulation did
  void (*call)(void *data); // that the running fiber wants made on the engine's stack
  void *call_data;
  bool is_scouted;
} host;

static Fiber *fiber_of(const Rank *rank) { return &host.fibers[rank->id]; }

static void swap_globals(Fiber *fiber) {
  if (fiber->globals == NULL) fiber->globals = globals_new_copy(fibers_job->simulation->arena);
  if (host.installed != NULL) globals_save(host.installed->globals);
  globals_load(fiber->globals);
}

// A packet may come before its rank has started.
static Fiber *install(const Rank *rank) {
  Fiber *fiber = fiber_of(rank);
  if (fiber == host.installed) return fiber;
  if (fiber->library == NULL) {
    stacks_offer_spare(rank->id);
    fiber->library = host.adopted != NULL ? self : library_new(rank->id);
  }
  swap_globals(fiber);
  if (image_region.size > 0) images_install(rank->id);
  host.installed = fiber;
  self = fiber->library;
  here = &fiber->side;
  return fiber;
}

static void run_main(ContextJump jump) {
  host.engine = jump.from;
  sanitizer_enter_fiber(NULL);
  program_resume();
  fibers_end_rank(host.program.main(running_rank->id));
}

static void create_context(Fiber *fiber, RankId rank) {
  Stack stack = stacks_open(rank);
  fiber->context = host.adopted != NULL ? host.adopted : make_fcontext(stack.bottom + stack.size, stack.size, run_main);
}

static void switch_to(Fiber *fiber, Rank *rank) {
  running_rank = rank;
  errno = fiber->saved_errno;
  void *token = NULL;
  sanitizer_leave_engine(&token, rank->id);
  fiber->context = jump_fcontext(fiber->context, NULL).from;
  sanitizer_enter_engine(token);
  fiber->saved_errno = errno;
  running_rank = NULL;
  if (host.program.depart != NULL) host.program.depart(rank->id);
}

static _Noreturn void report_overflow(const void *site);
static _Noreturn void report_interruption(void *unused);

static void resume(Rank *rank) {
  if (G_UNLIKELY(rank->simulation->interruption != 0)) report_interruption(NULL);
  Fiber *fiber = install(rank);
  if (fiber->context == NULL) create_context(fiber, rank->id);
  if (host.is_scouted) prefetch_range(fiber->context, WAITING_FRAMES_BYTES, CALLING_FRAMES_BYTES);
  for (;;) {
    if (host.program.arrive != NULL) host.program.arrive(rank->id);
    switch_to(fiber, rank);
    if (G_UNLIKELY(stacks_is_below(rank->id, (uintptr_t)fiber->context))) report_overflow(fiber->side.call_site);
    if (G_LIKELY(host.call == NULL)) return;
    g_steal_pointer (&host.call)(host.call_data);
  }
}

void fiber_call_on_engine(void (*function)(void *data), void *data) {
  if (running_rank == NULL) {
    function(data);
    return;
  }
  host.call = function;
  host.call_data = data;
  fiber_yield();
}

void fiber_yield(void) {
  void *token = NULL;
  sanitizer_leave_fiber(&token);
  host.engine = jump_fcontext(host.engine, NULL).from;
  sanitizer_enter_fiber(token);
}

static Handled handle(Rank *rank, Packet *packet) {
  install(rank);
  fiber_in_handler = true;
  Handled handled = program_handle(packet);
  fiber_in_handler = false;
  return handled;
}

static void describe_wait(Rank *rank, WaitReport *report) {
  install(rank);
  library_describe_wait(report);
}

static pid_t process_of(const Rank *rank) {
  (void)rank;
  return getpid();
}

static bool fetch(RankId rank, const Packet *packet, int depth) {
  const Fiber *fiber = &host.fibers[rank];
  if (depth == 0) PREFETCH(fiber);
  if (depth == 0 || fiber->context == NULL) return false;
  if (depth == 1) prefetch_range(fiber->context, 0, WAITING_FRAMES_BYTES);
  return library_prefetch(fiber->library, packet, depth - 1);
}

static const RankDriver driver = {
    .name = "fibers", .resume = resume, .handle = handle, .describe_wait = describe_wait, .process_of = process_of};

static int conclude(const Outcome *outcome) {
  Rank *interrupted = g_steal_pointer(&running_rank);
  in_program = false;
  if (interrupted != NULL && host.program.depart != NULL) host.program.depart(interrupted->id);
  if (host.program.finish != NULL) host.program.finish(fibers_job);
  fflush(NULL);
  int status = run_end(fibers_job, outcome);
  fflush(NULL);
  return interruption_conclude(status);
}

// The program's destructors have run once for each rank already, so the process must not run them again.
static _Noreturn void finish(void *outcome) { _exit(conclude(outcome)); }

static RankId installed_rank(void) { return (RankId)(host.installed - host.fibers); }

static Outcome outcome_at(Ending ending, int status, const void *site, const char *reason) {
  Outcome outcome = simulation_cut_short(&fibers_job->simulation->ranks[installed_rank()], ending, status, reason);
  outcome.site.address = images_original(site);
  return outcome;
}

void fiber_abort(int status, const void *site, const char *reason) {
  Outcome outcome = outcome_at(ENDING_ABORT, status, site, reason);
  fiber_call_on_engine(finish, &outcome);
  g_assert_not_reached();
}

static _Noreturn void report_crash(int signal, const void *site, const char *reason) {
  Outcome outcome = outcome_at(ENDING_CRASH, STATUS_OF_SIGNAL(signal), site, reason);
  finish(&outcome);
}

static void report_overflow(const void *site) {
  static char reason[100];
  g_snprintf(reason, sizeof reason, "overflowed its stack of %ld KiB; raise simulation.stack_size",
             stacks_size() >> 10);
  report_crash(SIGSEGV, site, reason);
}

static void on_crash(const Crash *crash) {
  static char reason[200];
  if (running_rank == NULL && !fiber_in_handler) return;
  RankId rank = installed_rank();
  if (running_rank != NULL && stacks_explains_fault(rank, (uintptr_t)crash->address, crash->stack_pointer))
    report_overflow(crash->site);
  run_describe_signal(crash->signal, reason, sizeof reason);
  report_crash(crash->signal, crash->site, reason);
}

static void report_interruption(void *unused) {
  (void)unused;
  Outcome outcome = simulation_interrupted(fibers_job->simulation);
  finish(&outcome);
}

// The report needs the allocator, so a burst is not broken off inside the C library, unless it stays there.
static void break_off_burst(const mcontext_t *machine) {
  static int tries;
  if (!in_program) return;
  const void *place = (const void *)program_counter_of(machine); // NOLINT(performance-no-int-to-ptr)
  if (frames_is_runtime(place) && ++tries < MOST_TRIES_TO_BREAK_OFF) return;
  program_pause(NULL);
  fiber_call_on_engine(report_interruption, NULL);
}

static void on_interruption(void) { ticks_start(CLOCK_MONOTONIC, BURST_PATIENCE_NS, TRY_PERIOD_NS, break_off_burst); }

// The simulations behind another command, and a program without the launcher, have nothing to say when interrupted.
static bool reports_to_user(const Job *job) {
  return !job->quiet || job->ranks_as == RANKS_AS_FIBERS || job->json_path != NULL || job->report_path != NULL ||
         job->timeline_path != NULL || job->record_path != NULL;
}

void fibers_end_rank(int status) {
  if (in_program) program_pause(NULL);
  status &= 0xFF;
  if (library_is_active()) fiber_abort(status != 0 ? status : 1, NULL, run_describe_early_exit(status));
  rank_end(running_rank, status);
  fiber_yield();
  g_assert_not_reached();
}

void fibers_refuse(const void *site, const char *text) {
  fiber_abort(1, site, g_strconcat(text, "; run it with --ranks-as processes", NULL));
}

RankId fibers_running(void) { return running_rank != NULL ? running_rank->id : NO_RANK; }

Rank *fibers_rank(void) { return running_rank; }

void fibers_disown(void) {
  running_rank = NULL;
  in_program = false;
}

int fibers_simulate(const Job *job, const FiberProgram *program) {
  GError *error = NULL;
  run_require_memory(job, (Bytes)globals_size() + images_least_bytes() + LEAST_RANK_BYTES);
  host.program = *program;
  JobRun *run = fibers_job = run_begin(job, &driver, job->ranks);
  const Settings *settings = run->port_job.settings;
  const char *objection = library_prepare(&run->port_job);
  if (objection != NULL) run_refuse("%s", objection);
  if (!stacks_reserve(job->ranks, settings->simulation.stack_size, &error)) run_refuse("%s", error->message);
  host.fibers = ARENA_NEW(run->simulation->arena, Fiber, job->ranks);
  program_rules = (ProgramRules){.settings = settings,
                                 .measures = job->compute == COMPUTE_MEASURED,
                                 .shortest_burst = shortest_burst_of(&run->port_job),
                                 .time_limit = job->time_limit};
  if (program->begin != NULL) program->begin(run);
  run_split(run);
  host.is_scouted = scout_begin(run->simulation, fetch);
  program_rules.defers = run->port_job.defers;
  crash_catch(on_crash);
  watchdog_start();
  if (reports_to_user(job) || run->simulation->workers != NULL)
    interruption_catch(&run->simulation->interruption, on_interruption);
  Outcome outcome = run_events(run);
  return conclude(&outcome);
}

void fibers_free(void) {
  interruption_release();
  for (Fiber *fiber = host.fibers; fiber < host.fibers + fibers_job->job->ranks; fiber++) {
    library_free(fiber->library);
    program_forget(&fiber->side);
  }
  library_conclude();
  stacks_release();
  run_free(g_steal_pointer(&fibers_job));
  host.installed = host.fibers = NULL;
  here = NULL;
}

void fibers_run(const Job *job, const FiberProgram *program) { _exit(fibers_simulate(job, program)); }

static void run_engine(ContextJump jump) {
  host.adopted = jump.from;
  fibers_run(jump.data, &(FiberProgram){0});
}

void fibers_adopt_caller(const Job *job) {
  char *stack = g_malloc(ENGINE_STACK_BYTES);
  host.engine =
      jump_fcontext(make_fcontext(stack + ENGINE_STACK_BYTES, ENGINE_STACK_BYTES, run_engine), (void *)job).from;
  program_resume();
}

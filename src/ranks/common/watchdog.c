// A timer samples the program's registers. A burst that keeps showing the same few states can end only if another rank
// changes its memory, so it sleeps for a while, from within the signal handler.
#include "ranks/common/watchdog.h"

#include "port/sharing.h"
#include "port/tasks.h"
#include "ranks/common/frames.h"
#include "ranks/common/program.h"
#include "ranks/common/stopwatch.h"
#include "ranks/common/ticks.h"
#include "ranks/common/timers.h"

#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#define SHORTEST_NAP (100 * NANOSECOND)

enum {
  TICK_NS = 2000000,
  TICKS_UNTIL_ENDLESS = 100, // for a rank whose memory nobody can change
  TICKS_UNTIL_WARNING = 2000,
  REPEATS_OF_A_SPIN = 4, // in a row; a short inner loop repeats a state now and then
  MOST_NAPS_UNSEEN = 16, // the loop may watch memory that the program shares by its own means
  MOST_BYTES_WATCHED = 1 << 20,
  STATES_KEPT = 8,
  LOOP_BYTES = 256,
  STACK_WORDS = 32
};

_Thread_local volatile uint64_t watchdog_bursts;

typedef struct {
  uintptr_t place;
  uint64_t digest;
} State;

typedef struct {
  uint64_t burst;
  int ticks, count, repeats;
  State states[STATES_KEPT];
  SimTime work;       // of the burst, up to when it was last seen elsewhere
  SimTime spin_began; // if `has_napped`
  bool has_napped, has_warned, exhausted;
} Sampling;

static _Thread_local __attribute__((tls_model("initial-exec"))) Sampling sampling;
static bool is_exposed;

__attribute__((no_sanitize("address"))) static uint64_t digest_of(uint64_t digest, const void *words, size_t count) {
  for (size_t index = 0; index < count; index++) digest = (digest ^ ((const uint64_t *)words)[index]) * 0x100000001B3U;
  return digest;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static State state_of(const mcontext_t *machine) {
#if defined(__x86_64__)
  uint64_t digest = digest_of(digest_of(0, machine->gregs, REG_RIP + 1), machine->fpregs->_xmm, 32);
  // A leaf function keeps its variables in the 128 bytes below the stack pointer.
  return (State){machine->gregs[REG_RIP], digest_of(digest, (char *)machine->gregs[REG_RSP] - 128, STACK_WORDS)};
#else
  uint64_t digest = digest_of(digest_of(machine->pc, machine->regs, 31), machine->__reserved + 16, 64);
  return (State){machine->pc, digest_of(digest, (void *)machine->sp, STACK_WORDS)};
#endif
}
// NOLINTEND(performance-no-int-to-ptr)

static bool was_seen(State state) {
  for (int index = 0; index < sampling.count && index < STATES_KEPT; index++)
    if (sampling.states[index].digest == state.digest) return true;
  return false;
}

static bool is_near(uintptr_t place, uintptr_t other) {
  return place - other + LOOP_BYTES <= 2 * (uintptr_t)LOOP_BYTES;
}

static bool has_moved_on(State state) {
  uintptr_t last_place = sampling.states[(sampling.count + STATES_KEPT - 1) % STATES_KEPT].place;
  return sampling.count > 0 && !is_near(state.place, last_place);
}

static void remember(State state) {
  if (has_moved_on(state) && program_rules.measures) sampling.work = stopwatch_read();
  sampling.states[sampling.count++ % STATES_KEPT] = state;
}

// It changes when the rank's windows may have: by a packet, or by another rank's store.
static uint64_t digest_of_windows(void) {
  static uint64_t looks;
  uint64_t digest = here->packets_handled;
  Bytes bytes = 0;
  for (const SharedMemory *shared = here->shared; shared != NULL; shared = shared->next) {
    if ((bytes += shared->bytes) > MOST_BYTES_WATCHED) return ++looks;
    size_t words = (size_t)shared->bytes / sizeof(uint64_t);
    uint64_t rest = 0;
    memcpy(&rest, (const uint64_t *)shared->start + words, (size_t)shared->bytes % sizeof(uint64_t));
    digest = digest_of(digest_of(digest, shared->start, words), &rest, 1);
  }
  return digest;
}

// Catching the loop again takes a tick, so it runs only when it may find something new.
static void nap_until_change(Sampling *own) {
  uint64_t before = digest_of_windows();
  for (int naps = 0; naps < MOST_NAPS_UNSEEN; naps++) {
    SimTime longest = time_later(4 * spin_nap_length(core_now() - own->spin_began), SHORTEST_NAP);
    bool is_last_hope =
        core_nap((Nap){.longest = timers_bound(is_exposed ? longest : TIME_NEVER), .exhausted = own->exhausted}) > 0;
    own->exhausted |= is_last_hope;
    if (is_last_hope || !is_exposed || !__libc_single_threaded || timers_bound(TIME_NEVER) == 0 ||
        digest_of_windows() != before)
      return;
  }
}

// Without a window, a thread that has siblings is waiting for one of those.
static bool watches_windows(void) { return __libc_single_threaded || (is_exposed && gettid() == getpid()); }

static void wait_for_ranks(Sampling *own) {
  if (program_rules.threads != NULL) {
    program_pause(NULL);
  } else {
    timers_stop();
    in_program = false;
    port_lock();
    if (own->work > 0) core_burst((Burst){own->work, .threads = 1});
    timers_settle();
  }
  if (!own->has_napped) {
    own->spin_began = core_now();
    core_warn(frames_program_site(),
              "spins on memory without calling MPI, so it was preempted, and the time of its wait "
              "is approximate");
  }
  nap_until_change(own);
  program_resume();
}

static void preempt(void) {
  Sampling own = sampling;
  if (!__libc_single_threaded) core_spin(own.work);
  if (watches_windows()) wait_for_ranks(&own);
  own.burst = watchdog_bursts;
  own.work = 0;
  own.repeats = REPEATS_OF_A_SPIN - 1;
  own.has_napped = true;
  sampling = own;
}

// Only the program's own code is known to hold no lock that printing needs.
static void warn_if_suspicious(State state) {
  if (!is_exposed || !watches_windows() || sampling.has_warned || sampling.ticks < TICKS_UNTIL_WARNING) return;
  const void *site = frames_program_site();
  if ((uintptr_t)site != state.place + 1) return;
  sampling.has_warned = true;
  in_program = false;
  port_lock();
  core_warn(site,
            "has run for seconds without calling MPI, and no other rank runs meanwhile; if it waits for a change in "
            "a window, call MPI_Win_sync in the loop");
  port_unlock();
  in_program = true;
}

static _Thread_local __attribute__((tls_model("initial-exec"))) uintptr_t last_spin;

// Threads hand over to each other often, and each tick costs the host its time.
static bool is_known_spin(State state) { return !__libc_single_threaded && is_near(state.place, last_spin); }

// Under `--compute none` a thread is no part of the program until it calls MPI, but it may spin before that.
static bool is_untimed_thread(void) { return !program_rules.measures && !core_runs_rank() && gettid() != getpid(); }

static void on_tick(const mcontext_t *machine) {
  if (!in_program && !is_untimed_thread()) return;
  if (sampling.burst != watchdog_bursts) sampling = (Sampling){.burst = watchdog_bursts};
  if (++sampling.ticks < TICKS_UNTIL_ENDLESS && __libc_single_threaded && !is_exposed) return;
  State state = state_of(machine);
  if (!was_seen(state)) {
    // A rank that has napped probably still spins, if it is in the same loop.
    if (!sampling.has_napped || has_moved_on(state) || sampling.count >= STATES_KEPT) {
      sampling.repeats = 0;
      core_end_spin();
    }
    remember(state);
    warn_if_suspicious(state);
  } else if (++sampling.repeats == REPEATS_OF_A_SPIN || is_known_spin(state)) {
    last_spin = state.place;
    preempt();
  }
}

void port_expose_memory(void) { is_exposed = true; }

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
  bool is_started;
  int timer;
} watch;

void watchdog_start(void) {
  if (!watch.is_started) watch.timer = ticks_start(CLOCK_THREAD_CPUTIME_ID, TICK_NS, TICK_NS, on_tick);
  watch.is_started = true;
}

void watchdog_stop(void) {
  if (watch.is_started) ticks_stop(watch.timer);
  watch.is_started = false;
}

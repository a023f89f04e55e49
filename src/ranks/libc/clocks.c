// Replaces the C library's clocks, on which those of C++, Fortran and Python rest. An MPI library polls while it waits,
// so a rank's processor time is all the time that has passed.
#include "ranks/libc/clocks.h"

#include "ranks/common/original.h"
#include "ranks/common/program.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <unistd.h>

#define CALL_SITE __builtin_return_address(0)

static const int64_t billion = 1000000000;

// The calendar begins on 1 January 2020 unless it is set, so that a run repeats.
ClockOrigins clock_origins = {.calendar = 1577836800 * (int64_t)1000000000};

static int64_t origin_of(clockid_t clock) {
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI)
    return clock_origins.calendar;
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID ? 0
                                                                                            : clock_origins.monotonic;
}

SimTime duration_of(const struct timespec *time) {
  if (time->tv_sec < 0) return 0;
  return time->tv_sec >= TIME_HORIZON / SECOND ? TIME_HORIZON : time->tv_sec * SECOND + time->tv_nsec * NANOSECOND;
}

bool timespec_is_valid(const struct timespec *time) {
  return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < billion;
}

SimTime clock_deadline(clockid_t clock, const struct timespec *time) {
  int64_t origin = origin_of(clock);
  return duration_of(&(struct timespec){time->tv_sec - origin / billion, time->tv_nsec - origin % billion});
}

static atomic_bool has_leaked;

bool clocks_have_leaked(void) { return has_leaked; }

static bool is_simulated(void) {
  if (core_runs_rank()) return true;
  if (!has_leaked && program_rules.settings != NULL && !program_rules.measures && !__libc_single_threaded &&
      gettid() != getpid())
    has_leaked = true;
  return false;
}

// In nanoseconds. A reading costs what an MPI call does, so that a loop which waits for the clock ends.
static int64_t read_clock(clockid_t clock, const void *site) {
  if (!in_program) return origin_of(clock) + program_now() / NANOSECOND;
  SimTime now;
  if (program_rules.threads != NULL && program_rules.threads->read_clock(&now))
    return origin_of(clock) + now / NANOSECOND;
  if (!program_try_pause(site, &now)) return origin_of(clock) + now / NANOSECOND;
  core_idle(program_rules.settings->mpi.call_cost);
  here->spin.this_call = SPIN_READS_CLOCK;
  spin_after_idle_call(&here->spin, site);
  program_heed_time_limit();
  now = program_now();
  program_resume();
  return origin_of(clock) + now / NANOSECOND;
}

static struct timespec as_timespec(int64_t time) { return (struct timespec){time / billion, time % billion}; }
static struct timeval as_timeval(int64_t time) { return (struct timeval){time / billion, time % billion / 1000}; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
EXPORTED int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!is_simulated()) return ORIGINAL(clock_gettime)(clock, time);
  if ((clock < 0 || clock > CLOCK_BOOTTIME) && clock_getres(clock, NULL) != 0) return -1;
  *time = as_timespec(read_clock(clock, CALL_SITE));
  return 0;
}

EXPORTED int timespec_get(struct timespec *time, int base) {
  if (!is_simulated() || base != TIME_UTC) return ORIGINAL(timespec_get)(time, base);
  *time = as_timespec(read_clock(CLOCK_REALTIME, CALL_SITE));
  return base;
}

EXPORTED int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  if (!is_simulated()) return ORIGINAL(gettimeofday)(time, zone);
  struct timeval *volatile wanted = time; // the header says that it is never NULL, and the kernel that it may be
  if (wanted != NULL) *wanted = as_timeval(read_clock(CLOCK_REALTIME, CALL_SITE));
  if (zone != NULL) *(struct timezone *)zone = (struct timezone){0};
  return 0;
}

EXPORTED time_t time(time_t *result) {
  if (!is_simulated()) return ORIGINAL(time)(result);
  time_t seconds = read_clock(CLOCK_REALTIME, CALL_SITE) / billion;
  if (result != NULL) *result = seconds;
  return seconds;
}

EXPORTED clock_t clock(void) {
  if (!is_simulated()) return ORIGINAL(clock)();
  return read_clock(CLOCK_PROCESS_CPUTIME_ID, CALL_SITE) / (billion / CLOCKS_PER_SEC);
}

EXPORTED clock_t times(struct tms *usage) {
  if (!is_simulated()) return ORIGINAL(times)(usage);
  clock_t ticks = read_clock(CLOCK_PROCESS_CPUTIME_ID, CALL_SITE) / (billion / sysconf(_SC_CLK_TCK));
  if (usage != NULL) *usage = (struct tms){.tms_utime = ticks};
  return ticks;
}

EXPORTED int getrusage(__rusage_who_t who, struct rusage *usage) {
  int result = ORIGINAL(getrusage)(who, usage);
  if (result != 0 || !is_simulated()) return result;
  // A child of the rank takes no simulated time.
  usage->ru_utime = as_timeval(who == RUSAGE_CHILDREN ? 0 : read_clock(CLOCK_PROCESS_CPUTIME_ID, CALL_SITE));
  usage->ru_stime = (struct timeval){0};
  return 0;
}

EXPORTED int ftime(struct timeb *time) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  *time = (struct timeb){.time = now.tv_sec, .millitm = (unsigned short)(now.tv_nsec / 1000000)};
  return 0;
}

EXPORTED int sysinfo(struct sysinfo *system) {
  int result = ORIGINAL(sysinfo)(system);
  if (result == 0 && in_program) system->uptime = (read_clock(CLOCK_BOOTTIME, CALL_SITE) + billion - 1) / billion;
  return result;
}

EXPORTED int clock_adjtime(clockid_t clock, struct timex *state) {
  int result = ORIGINAL(clock_adjtime)(clock, state);
  if (result < 0 || !is_simulated()) return result;
  int64_t now = read_clock(clock, CALL_SITE);
  state->time = as_timeval(now);
  if (state->status & STA_NANO) state->time.tv_usec = now % billion;
  return result;
}

EXPORTED int adjtimex(struct timex *state) { return clock_adjtime(CLOCK_REALTIME, state); }
EXPORTED int ntp_adjtime(struct timex *state) { return adjtimex(state); }

// The header gives the name `ntp_gettime` to the newer function. The older fills in three members.
EXPORTED int old_ntp_gettime(struct ntptimeval *time) __asm__("ntp_gettime");

int old_ntp_gettime(struct ntptimeval *time) {
  struct timex state = {0};
  int result = adjtimex(&state);
  time->time = state.time;
  time->maxerror = state.maxerror;
  time->esterror = state.esterror;
  return result;
}

EXPORTED int ntp_gettimex(struct ntptimeval *time) {
  ORIGINAL(ntp_gettimex)(time);
  return old_ntp_gettime(time);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// A loop that yields waits for something, as one that reads the clock does.
EXPORTED int sched_yield(void) {
  if (program_rules.threads != NULL && program_rules.threads->yield(ORIGINAL(sched_yield))) return 0;
  if (in_program) read_clock(CLOCK_MONOTONIC, CALL_SITE);
  return ORIGINAL(sched_yield)();
}

// A thread that waits for another until a time on the simulated clocks waits as long on the host's. The simulated
// ones may be behind by then, so it sleeps on until that time, or until it is woken after all.
#include "ranks/common/original.h"
#include "ranks/common/stopwatch.h"
#include "ranks/libc/clocks.h"
#include "ranks/libc/sleeps.h"
#include "ranks/process/link.h"
#include "ranks/process/threads/posix.h"
#include "ranks/process/threads/threads.h"

#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

// The report of a deadlock is not put off for a longer wait than this.
#define LONGEST_AWAITED (10 * SECOND)

typedef struct {
  struct timespec until; // on the host's clock
  bool is_awaited, is_watching;
} HostWait;

static SimTime own_time(void) {
  SimTime now;
  if (program_rules.threads != NULL && program_rules.threads->read_clock(&now)) return now;
  if (!in_program) return program_now();
  if (!program_try_pause(NULL, &now)) return now;
  now = program_now();
  program_resume();
  return now;
}

static HostWait begin_wait(const void *object, clockid_t clock, const struct timespec *deadline) {
  if (!core_runs_rank() || !timespec_is_valid(deadline)) return (HostWait){.until = *deadline};
  const int64_t billion = SECOND / NANOSECOND;
  SimTime left = clock_deadline(clock, deadline) - own_time();
  int64_t time = host_clock(clock) + left / NANOSECOND;
  HostWait wait = {{time / billion, time % billion}, left <= LONGEST_AWAITED, threads_watch(object)};
  link_state.timed_waiters += wait.is_awaited;
  return wait;
}

// Returns whether it has come to the deadline.
static bool sleep_out(HostWait wait, SimTime deadline) {
  if (wait.is_watching && in_program) return sleep_for(0, deadline) == 0;
  sleep_out_timeout(0, deadline);
  return true;
}

static void end_wait(HostWait wait) {
  link_state.timed_waiters -= wait.is_awaited;
  if (wait.is_watching) threads_watch(NULL);
}

static bool has_timed_out(long result) { return result == ETIMEDOUT || (result < 0 && errno == ETIMEDOUT); }

#define TIMED_WAITING(object, mutex, kind, call)                                                                       \
  BRACKETED(wait_begin(object, mutex, (kind) | WAIT_WITH_TIME_OUT), call,                                              \
            (has_timed_out(outcome) ? wait_time_out : wait_end)(mutex))

#define TIMED(object, call) TIMED_WAITING(object, NULL, WAIT_PERHAPS, call)

// Returns whether the wait must be tried again.
static bool conclude(HostWait wait, bool is_late, clockid_t clock, const struct timespec *deadline) {
  int saved_errno = errno;
  bool was_woken = is_late && !sleep_out(wait, clock_deadline(clock, deadline));
  end_wait(wait);
  errno = saved_errno;
  return was_woken;
}

// Evaluates `call`, which waits until `until` in place of the program's deadline, and leaves its `result`.
#define TIMED_WAIT(object, clock, deadline, call, timed_out)                                                           \
  __extension__({                                                                                                      \
    HostWait wait;                                                                                                     \
    const struct timespec *until = &wait.until;                                                                        \
    long result;                                                                                                       \
    do {                                                                                                               \
      wait = begin_wait(object, clock, deadline);                                                                      \
      result = call;                                                                                                   \
    } while (conclude(wait, timed_out, clock, deadline));                                                              \
    result;                                                                                                            \
  })

#define FAILS_BY_RESULT (result == ETIMEDOUT)
#define FAILS_BY_ERRNO (result < 0 && errno == ETIMEDOUT)

// A function that names its clock, and its twin on the calendar.
#define TIMED_LOCK(Lock, on_clock, on_calendar, taken)                                                                 \
  EXPORTED int on_clock(__typeof__(Lock) *restrict lock, clockid_t clock, const struct timespec *restrict deadline) {  \
    return (int)TIMED_WAIT(                                                                                            \
        lock, clock, deadline,                                                                                         \
        BRACKETED(lock_begin(lock), ORIGINAL(on_clock)(lock, clock, until), outcome == 0 ? taken(lock) : wake_end()),  \
        FAILS_BY_RESULT);                                                                                              \
  }                                                                                                                    \
  EXPORTED int on_calendar(__typeof__(Lock) *restrict lock, const struct timespec *restrict deadline) {                \
    return on_clock(lock, CLOCK_REALTIME, deadline);                                                                   \
  }

static int as_thread_result(int error) {
  return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
EXPORTED int pthread_cond_clockwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                                    clockid_t clock, const struct timespec *restrict deadline) {
  HostWait wait = begin_wait(condition, clock, deadline);
  int error = TIMED_WAITING(condition, mutex, WAIT_SURELY,
                            ORIGINAL(pthread_cond_clockwait)(condition, mutex, clock, &wait.until));
  if (error == ETIMEDOUT && in_program) {
    pthread_mutex_unlock(mutex);
    if (!sleep_out(wait, clock_deadline(clock, deadline))) error = 0;
    pthread_mutex_lock(mutex);
  }
  end_wait(wait);
  return error;
}

// A condition does not tell which clock it uses, but the calendar has been running for decades.
EXPORTED int pthread_cond_timedwait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex,
                                    const struct timespec *restrict deadline) {
  const time_t thirty_years = (time_t)30 * 365 * 24 * 3600;
  return pthread_cond_clockwait(condition, mutex, deadline->tv_sec > thirty_years ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                                deadline);
}

EXPORTED int sem_clockwait(sem_t *restrict semaphore, clockid_t clock, const struct timespec *restrict deadline) {
  return (int)TIMED_WAIT(semaphore, clock, deadline, TIMED(semaphore, ORIGINAL(sem_clockwait)(semaphore, clock, until)),
                         FAILS_BY_ERRNO);
}

EXPORTED int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

TIMED_LOCK(pthread_mutex_t, pthread_mutex_clocklock, pthread_mutex_timedlock, lock_end)
TIMED_LOCK(pthread_rwlock_t, pthread_rwlock_clockrdlock, pthread_rwlock_timedrdlock, read_lock_end)
TIMED_LOCK(pthread_rwlock_t, pthread_rwlock_clockwrlock, pthread_rwlock_timedwrlock, lock_end)

EXPORTED int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock, const struct timespec *deadline) {
  if (deadline == NULL) return pthread_join(thread, value);
  return (int)TIMED_WAIT((const void *)thread, clock, deadline,
                         TIMED((const void *)thread, ORIGINAL(pthread_clockjoin_np)(thread, value, clock, until)),
                         FAILS_BY_RESULT);
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **value, const struct timespec *deadline) {
  return pthread_clockjoin_np(thread, value, CLOCK_REALTIME, deadline);
}

// C11's conditions and mutexes are those of POSIX under other names.
EXPORTED int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict deadline) {
  return as_thread_result(
      pthread_cond_clockwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, CLOCK_REALTIME, deadline));
}

EXPORTED int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict deadline) {
  return as_thread_result(pthread_mutex_timedlock((pthread_mutex_t *)mutex, deadline));
}

EXPORTED int mq_timedsend(mqd_t queue, const char *text, size_t size, unsigned priority,
                          const struct timespec *deadline) {
  return (int)TIMED_WAIT(NULL, CLOCK_REALTIME, deadline, ORIGINAL(mq_timedsend)(queue, text, size, priority, until),
                         FAILS_BY_ERRNO);
}

EXPORTED ssize_t mq_timedreceive(mqd_t queue, char *restrict text, size_t size, unsigned *restrict priority,
                                 const struct timespec *restrict deadline) {
  return TIMED_WAIT(NULL, CLOCK_REALTIME, deadline, ORIGINAL(mq_timedreceive)(queue, text, size, priority, until),
                    FAILS_BY_ERRNO);
}

static long pass_on(long number, void *const *words, const void *fourth) {
  return ORIGINAL(syscall)(number, words[0], words[1], words[2], fourth, words[4], words[5]);
}

static long wait_on_futex(void *const *words) {
  clockid_t clock = (intptr_t)words[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  return TIMED_WAIT(words[0], clock, words[3], TIMED(words[0], pass_on(SYS_futex, words, until)), FAILS_BY_ERRNO);
}

static long use_futex(void *const *words) {
  int command = (int)(intptr_t)words[1] & FUTEX_CMD_MASK;
  if (in_program && command == FUTEX_WAIT_BITSET && words[3] != NULL) return wait_on_futex(words);
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
    return WAITING(words[0], NULL, WAIT_PERHAPS | (words[3] != NULL) * WAIT_WITH_TIME_OUT,
                   pass_on(SYS_futex, words, words[3]));
  return WAKING(words[0], pass_on(SYS_futex, words, words[3]));
}

// C++'s futures and latches wait through this, and so do Rust and TBB.
EXPORTED __attribute__((no_sanitize("address"))) long syscall(long number, ...) {
  void *words[6];
  va_list arguments;
  va_start(arguments, number);
  for (size_t index = 0; index < sizeof words / sizeof *words; index++) words[index] = va_arg(arguments, void *);
  va_end(arguments);
  return number == SYS_futex ? use_futex(words) : pass_on(number, words, words[3]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Replaces the C library's ways to start, wait for and wake threads, on which those of C++ and Python rest. Each still
// does its own job, and tells the threads' clocks.
#include "ranks/process/threads/posix.h"

#include "port/tasks.h"
#include "ranks/common/original.h"
#include "ranks/common/watchdog.h"
#include "ranks/process/link.h"
#include "ranks/process/threads/crew.h"
#include "ranks/process/threads/threads.h"

#include <errno.h>
#include <glib.h>
#include <semaphore.h>
#include <threads.h>

// Before glibc 2.36, `dlsym` finds the conditions of 2002.
#if defined(__x86_64__)
#define ORIGINAL_CONDITION(function) ORIGINAL_BY(function, dlvsym(RTLD_NEXT, #function, "GLIBC_2.3.2"))
#else
#define ORIGINAL_CONDITION ORIGINAL
#endif

bool wait_begin(const void *object, const void *mutex, WaitKind kind) {
  if (!thread_stop()) return false;
  if (mutex != NULL) thread_release_lock(mutex);
  if (mutex == NULL) thread_queue(false);
  own_thread->has_time_out = kind & WAIT_WITH_TIME_OUT;
  thread_wait(object, mutex, !(kind & WAIT_PERHAPS));
  return true;
}

void wait_time_out(const void *mutex) {
  if (mutex != NULL) thread_hold_lock(mutex);
  wake_end();
}

void wait_end(const void *mutex) {
  int saved_errno = errno;
  thread_end_wait();
  errno = saved_errno;
  wait_time_out(mutex);
}

bool wake_begin(const void *object) {
  if (!thread_stop()) return false;
  thread_queue(false);
  thread_wake(object);
  return true;
}

void wake_end(void) {
  int saved_errno = errno;
  thread_go_on(0);
  errno = saved_errno;
}

bool lock_begin(const void *lock) {
  if (!thread_stop()) return false;
  thread_await_lock(lock);
  return true;
}

void lock_end(const void *lock) {
  thread_hold_lock(lock);
  wake_end();
}

void read_lock_end(const void *lock) {
  thread_share_lock(lock);
  wake_end();
}

bool unlock_begin(const void *lock) {
  if (!thread_stop()) return false;
  thread_release_lock(lock);
  return true;
}

// ---- Starting and joining

typedef struct {
  Thread *thread;
  void *(*function)(void *);
  void *argument;
  bool is_for_team;
} Start;

static void *run_thread(void *data) {
  Start start = *(Start *)data;
  g_free(data);
  // Only the thread that talks to the launcher is pinned.
  if (link_state.station != NULL && channel->core >= 0)
    sched_setaffinity(0, sizeof channel->all_cores, &channel->all_cores);
  thread_attach(start.thread);
  if (start.is_for_team)
    thread_wait(NULL, NULL, false);
  else if (crew.mode != CREW_OFF)
    thread_go_on(0);
  if (port_has_threads) watchdog_start();
  return start.function(start.argument);
}

static Thread *announce_thread(void) {
  if (own_thread == NULL && crew.mode == CREW_DORMANT) {
    thread_attach(thread_new());
    thread_go_on(0);
  }
  threads_begin();
  bool is_stopped = thread_stop();
  Thread *thread = thread_new();
  if (is_stopped) thread_go_on(0);
  return thread;
}

// It may be joined before it has started, or have ended already.
static void name_thread(const Thread *created, pthread_t handle) {
  crew_lock();
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    if (thread == created && thread->task == 0) thread->handle = handle;
  crew_unlock();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
EXPORTED int pthread_create(pthread_t *restrict handle, const pthread_attr_t *restrict attributes,
                            void *(*function)(void *), void *restrict argument) {
  if (link_state.is_forked) return ORIGINAL(pthread_create)(handle, attributes, function, argument);
  Start *start = g_memdup2(&(Start){announce_thread(), function, argument, own_role == ROLE_FORKING}, sizeof(Start));
  Thread *thread = start->thread;
  int error = ORIGINAL(pthread_create)(handle, attributes, run_thread, start);
  if (error != 0) {
    bool is_stopped = thread_stop();
    thread_discard(thread);
    g_free(start);
    if (is_stopped) thread_go_on(0);
    return error;
  }
  name_thread(thread, *handle);
  return 0;
}

EXPORTED int pthread_join(pthread_t handle, void **value) {
  if (!thread_stop()) return ORIGINAL(pthread_join)(handle, value);
  thread_await_end(handle);
  int error = ORIGINAL(pthread_join)(handle, value);
  wait_end(NULL);
  return error;
}

// ---- Locks

#define TAKE(name, Lock)                                                                                               \
  EXPORTED int name(__typeof__(Lock) *lock) {                                                                          \
    return BRACKETED(lock_begin((const void *)lock), ORIGINAL(name)(lock), lock_end((const void *)lock));              \
  }

#define TRY(name, Lock)                                                                                                \
  EXPORTED int name(__typeof__(Lock) *lock) {                                                                          \
    int error = ORIGINAL(name)(lock);                                                                                  \
    if (error == 0 && thread_stop()) lock_end((const void *)lock);                                                     \
    return error;                                                                                                      \
  }

#define RELEASE(name, Lock)                                                                                            \
  EXPORTED int name(__typeof__(Lock) *lock) {                                                                          \
    return BRACKETED(unlock_begin((const void *)lock), ORIGINAL(name)(lock), wake_end());                              \
  }

TAKE(pthread_mutex_lock, pthread_mutex_t)
TRY(pthread_mutex_trylock, pthread_mutex_t)
RELEASE(pthread_mutex_unlock, pthread_mutex_t)
TAKE(pthread_spin_lock, pthread_spinlock_t)
TRY(pthread_spin_trylock, pthread_spinlock_t)
RELEASE(pthread_spin_unlock, pthread_spinlock_t)
TAKE(pthread_rwlock_wrlock, pthread_rwlock_t)
TRY(pthread_rwlock_trywrlock, pthread_rwlock_t)
RELEASE(pthread_rwlock_unlock, pthread_rwlock_t)

EXPORTED int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
  return BRACKETED(lock_begin(lock), ORIGINAL(pthread_rwlock_rdlock)(lock), read_lock_end(lock));
}

// ---- Conditions, semaphores and barriers

EXPORTED int pthread_cond_wait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex) {
  return WAITING(condition, mutex, WAIT_SURELY, ORIGINAL_CONDITION(pthread_cond_wait)(condition, mutex));
}

EXPORTED int pthread_cond_signal(pthread_cond_t *condition) {
  return WAKING(condition, ORIGINAL_CONDITION(pthread_cond_signal)(condition));
}

EXPORTED int pthread_cond_broadcast(pthread_cond_t *condition) {
  return WAKING(condition, ORIGINAL_CONDITION(pthread_cond_broadcast)(condition));
}

EXPORTED int sem_wait(sem_t *semaphore) {
  return WAITING(semaphore, NULL, WAIT_PERHAPS, ORIGINAL(sem_wait)(semaphore));
}
EXPORTED int sem_post(sem_t *semaphore) { return WAKING(semaphore, ORIGINAL(sem_post)(semaphore)); }

// Threads arrive in the order of their clocks, so the last wakes the others at the right time.
EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier) {
  if (!thread_stop()) return ORIGINAL(pthread_barrier_wait)(barrier);
  thread_queue(true);
  thread_wake(barrier);
  thread_wait(barrier, NULL, false);
  int result = ORIGINAL(pthread_barrier_wait)(barrier);
  wait_end(NULL);
  return result;
}

static _Thread_local void (*once_function)(void);
static _Thread_local bool has_run_once;

static void run_once(void) {
  once_function();
  has_run_once = true;
}

// C++ makes a future ready just after this, by a store that we cannot see. It must not do so before its time.
EXPORTED int pthread_once(pthread_once_t *once, void (*function)(void)) {
  if (own_thread == NULL || !own_thread->is_outside) return ORIGINAL(pthread_once)(once, function);
  once_function = function;
  has_run_once = false;
  int error = ORIGINAL(pthread_once)(once, run_once);
  if (has_run_once) thread_take_turn();
  return error;
}

// ---- C11's are those of POSIX under other names.

static int as_thread_result(int error) { return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error; }

typedef struct {
  thrd_start_t function;
  void *argument;
} StandardStart;

static void *run_standard_thread(void *data) {
  StandardStart start = *(StandardStart *)data;
  g_free(data);
  return (void *)(intptr_t)start.function(start.argument);
}

EXPORTED int thrd_create(thrd_t *handle, thrd_start_t function, void *argument) {
  StandardStart *start = g_memdup2(&(StandardStart){function, argument}, sizeof *start);
  int error = pthread_create(handle, NULL, run_standard_thread, start);
  if (error != 0) g_free(start);
  return as_thread_result(error);
}

EXPORTED int thrd_join(thrd_t handle, int *result) {
  void *value;
  int error = pthread_join(handle, &value);
  if (error == 0 && result != NULL) *result = (int)(intptr_t)value;
  return as_thread_result(error);
}

EXPORTED int mtx_lock(mtx_t *mutex) { return as_thread_result(pthread_mutex_lock((pthread_mutex_t *)mutex)); }
EXPORTED int mtx_unlock(mtx_t *mutex) { return as_thread_result(pthread_mutex_unlock((pthread_mutex_t *)mutex)); }
EXPORTED int cnd_signal(cnd_t *condition) { return as_thread_result(pthread_cond_signal((pthread_cond_t *)condition)); }

EXPORTED int cnd_broadcast(cnd_t *condition) {
  return as_thread_result(pthread_cond_broadcast((pthread_cond_t *)condition));
}

EXPORTED int cnd_wait(cnd_t *condition, mtx_t *mutex) {
  return as_thread_result(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

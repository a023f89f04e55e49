// Keeps the threads' clocks, and passes them from those who wake to those who wait.
#include "ranks/process/threads/crew.h"

#include "ranks/common/original.h"
#include "ranks/common/stopwatch.h"
#include "ranks/common/watchdog.h"
#include "ranks/process/link.h"
#include "ranks/process/threads/threads.h"

#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

// No thread sleeps for less than the first, or waits for another's work for less than the second.
enum { SHORTEST_SLEEP_NS = 2000, SHORTEST_UNSEEN_WAIT_NS = 50000 };

Crew crew;
_Thread_local Thread *own_thread;
_Thread_local Role own_role;

static atomic_flag lock;

// It never sleeps, so a thread that the kernel shows asleep is not waiting for this.
void crew_lock(void) {
  for (int tries = 0; atomic_flag_test_and_set_explicit(&lock, memory_order_acquire); tries++)
    if (tries > 200) ORIGINAL(sched_yield)();
}

void crew_unlock(void) { atomic_flag_clear_explicit(&lock, memory_order_release); }

void thread_set_busy(Thread *thread, bool is_busy) {
  if (thread->is_busy != is_busy)
    occupancy_change(&crew.occupancy, (Change){thread->clock, .threads = is_busy ? 1 : -1});
  thread->is_busy = is_busy;
}

void thread_raise(Thread *thread, SimTime time) {
  if (time <= thread->clock) return;
  thread_set_busy(thread, false);
  thread->clock = thread->woken_at = time;
}

void thread_cut_sleep(Thread *thread) {
  if (thread->is_sleeping) thread->clock = CLAMP(own_thread->clock, thread->fell_asleep, thread->clock);
}

static void rouse_watchers(const void *object) {
  for (Thread *thread = crew.threads; thread != NULL && object != NULL; thread = thread->next) {
    if (thread->watched != object) continue;
    thread->roused_at = MIN(thread->roused_at, own_thread->clock);
    thread_cut_sleep(thread);
    own_thread->free_until = MIN(own_thread->free_until, own_thread->clock);
  }
}

void thread_set_awaits_rank(Thread *thread, bool awaits_rank) {
  crew.awaiting_rank += awaits_rank - thread->awaits_rank;
  thread->awaits_rank = awaits_rank;
}

SimTime thread_reached(const Thread *thread) {
  if ((thread->state != THREAD_RUNNING && thread->state != THREAD_LOST) || thread->task == 0) return thread->clock;
  return thread->clock + MAX(host_clock(thread->processor_clock) - thread->origin, 0) * NANOSECOND;
}

SimTime crew_latest(void) {
  SimTime latest = MAX(crew.departed, crew.occupancy.counted);
  for (const Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    if (thread != own_thread && !thread->is_sleeping) latest = time_later(latest, thread_reached(thread));
  return latest;
}

// ---- Beginning and end

Thread *thread_new(void) {
  Thread *thread = g_new0(Thread, 1);
  crew_lock();
  thread->clock = thread->woken_at = own_thread != NULL ? own_thread->clock : crew_latest();
  thread->roused_at = TIME_NEVER;
  thread->state = THREAD_STOPPED;
  thread->next = crew.threads;
  crew.threads = thread;
  if (own_thread != NULL) own_thread->free_until = 0;
  crew_unlock();
  return thread;
}

void thread_discard(Thread *thread) {
  crew_lock();
  Thread **place = &crew.threads;
  while (*place != thread) place = &(*place)->next;
  *place = thread->next;
  thread_set_busy(thread, false);
  crew.departed = MAX(crew.departed, thread->clock);
  crew_unlock_and_ring();
  g_free(thread);
}

// The kernel wakes them only once the thread has gone, so they are not to be found asleep meanwhile.
static void release_joiners(const Thread *ending) {
  crew_lock();
  rouse_watchers((const void *)ending->handle); // NOLINT(performance-no-int-to-ptr)
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if ((uintptr_t)thread->awaited[0] != ending->handle ||
        (thread->state != THREAD_WAITING && thread->state != THREAD_STIRRED))
      continue;
    thread_raise(thread, ending->clock);
    thread->state = THREAD_STOPPED;
  }
  crew_unlock();
}

static pthread_key_t key;

// Whoever joins it is waiting by then, or comes later than its end.
static void end_thread(void *thread) {
  // The destructors of the program's keys are part of its work, so this one waits for their second round.
  static _Thread_local bool has_waited;
  if (!has_waited) {
    has_waited = true;
    pthread_setspecific(key, thread);
    return;
  }
  watchdog_stop();
  if (crew.mode == CREW_OFF) return;
  if (thread_stop()) thread_queue(true);
  release_joiners(thread);
  own_thread = NULL;
  is_rank_thread = in_program = false;
  thread_discard(thread);
}

void thread_attach(Thread *thread) {
  static bool has_key;
  crew_lock();
  has_key = has_key || pthread_key_create(&key, end_thread) == 0;
  thread->handle = pthread_self();
  pthread_getcpuclockid(thread->handle, &thread->processor_clock);
  thread->task = gettid();
  crew_unlock();
  pthread_setspecific(key, thread);
  own_thread = thread;
}

// ---- Leaving the program's code and returning to it

static long count_sleeps(void) {
  struct rusage usage;
  ORIGINAL(getrusage)(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

static bool has_slept_unseen(Thread *own, SimTime work) {
  if (own_role != ROLE_PLAIN || own->stopped_at - stopwatch_began() - work / NANOSECOND < SHORTEST_UNSEEN_WAIT_NS)
    return false;
  long before = own->sleeps;
  return (own->sleeps = count_sleeps()) > before;
}

// The best guess is that it has waited for whichever thread is furthest on.
static void end_unseen_wait(Thread *own) {
  SimTime before = own->clock;
  thread_raise(own, crew_latest());
  crew.unseen += own->clock - before;
}

bool thread_stop(void) {
  Thread *own = own_thread;
  if (own == NULL || !own->is_outside || crew.mode == CREW_OFF) return false;
  own->is_outside = in_program = false;
  SimTime work = own->has_watch ? stopwatch_read() : 0;
  own->stopped_at = host_clock(CLOCK_MONOTONIC);
  bool has_slept = own->has_watch && has_slept_unseen(own, work);
  crew_lock();
  if (crew.mode == CREW_TIMED) {
    thread_set_busy(own, true);
    own->clock = own->has_watch ? own->clock + MAX(work - crew.reading - own->credited, 0) : thread_reached(own);
    if (has_slept) end_unseen_wait(own);
  }
  own->state = THREAD_STOPPED;
  crew_unlock();
  return true;
}

void thread_restart(ThreadState state, SimTime earliest) {
  Thread *own = own_thread;
  bool is_timed = own->has_watch = crew.mode == CREW_TIMED;
  if (is_timed) watchdog_start();
  if (is_timed && host_clock(CLOCK_MONOTONIC) - own->stopped_at > SHORTEST_SLEEP_NS) {
    stopwatch_note_sleep();
    if (own_role == ROLE_PLAIN) own->sleeps = count_sleeps();
  }
  int64_t origin = is_timed ? stopwatch_prepare() : 0;
  crew_lock();
  thread_raise(own, earliest);
  thread_set_busy(own, state == THREAD_RUNNING);
  own->state = state;
  crew.restarts += state == THREAD_RUNNING;
  own->origin = origin;
  own->credited = 0;
  own->has_time_out = false;
  crew_unlock();
  own->is_outside = true;
  if (!is_timed) return;
  watchdog_bursts++;
  is_rank_thread = true;
  stopwatch_start();
  in_program = true;
}

void thread_spend(SimTime work) {
  crew_lock();
  thread_set_busy(own_thread, true);
  own_thread->clock = time_sum(own_thread->clock, work);
  crew_unlock();
}

void thread_take_turn(void) {
  if (!thread_stop()) return;
  thread_queue(false);
  thread_go_on(0);
}

// ---- Waiting and waking

// It frees the lock.
static void begin_wait(Thread *own, const void *object, const void *other, bool is_sure) {
  own->awaited[0] = object;
  own->awaited[1] = other;
  own->state = is_sure ? THREAD_WAITING : THREAD_STIRRED;
  own->stirred_origin = own->yields = 0;
  if (!is_sure) {
    crew_unlock();
    return;
  }
  thread_set_busy(own, false);
  crew_unlock_and_ring();
  threads_stir_spinners();
}

void thread_wait(const void *object, const void *other, bool is_sure) {
  crew_lock();
  begin_wait(own_thread, object, other, is_sure);
}

void thread_await_end(pthread_t handle) {
  crew_lock();
  const Thread *thread = crew.threads;
  while (thread != NULL && !pthread_equal(thread->handle, handle)) thread = thread->next;
  if (thread != NULL)
    begin_wait(own_thread, (const void *)handle, NULL, true); // NOLINT(performance-no-int-to-ptr)
  else
    crew_unlock();
}

bool threads_watch(const void *object) {
  if (crew.mode != CREW_TIMED || own_thread == NULL || !own_thread->is_outside) return false;
  thread_stop();
  crew_lock();
  own_thread->watched = object;
  own_thread->roused_at = TIME_NEVER;
  crew_unlock();
  thread_go_on(0);
  return object != NULL;
}

void thread_end_wait(void) {
  crew_lock();
  if (own_thread->state == THREAD_WAITING && crew.mode == CREW_TIMED) thread_raise(own_thread, crew_latest());
  own_thread->state = THREAD_STOPPED;
  crew_unlock();
}

// One that is only stirred keeps its clock: the caller has queued, so that one is not behind by more than the slack.
void thread_wake(const void *object) {
  Thread *own = own_thread;
  crew_lock();
  rouse_watchers(object);
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if (thread->state != THREAD_WAITING || (thread->awaited[0] != object && thread->awaited[1] != object)) continue;
    thread_raise(thread, own->clock);
    thread->state = THREAD_STIRRED;
    thread->stirred_origin = thread->yields = 0;
    own->free_until = MIN(own->free_until, own->clock);
  }
  crew_unlock();
}

// Holds a thread back until the others have reached its time. It only ever delays: a thread that it waits for either
// computes, so that its clock advances, or is found asleep.
#include "ranks/common/stopwatch.h"
#include "ranks/process/link.h"
#include "ranks/process/tasks.h"
#include "ranks/process/threads/crew.h"
#include "ranks/process/threads/threads.h"

#include <glib.h>
#include <unistd.h>

// A thread may be ahead by a small part of the time since it last waited, which bounds both the error and the number of
// the host's context switches.
#define LEAST_SLACK (1 * MICROSECOND)
#define MOST_SLACK (200 * MICROSECOND)

enum {
  SLACKS_PER_STRETCH = 32,
  SHORT_PAUSE_NS = 50000,
  LONG_PAUSE_NS = 2000000,
  LONGEST_PAUSE_NS = 500000000,
  PATIENCE_NS = 100000000,
  // A runtime that takes more to leave a wait spins in it.
  LONGEST_WAKE_UP_NS = 1000000,
  MOST_YIELDS = 64,
};

static SimTime slack_of(const Thread *thread) {
  return CLAMP((thread->clock - thread->woken_at) / SLACKS_PER_STRETCH, LEAST_SLACK, MOST_SLACK);
}

SimTime thread_slack(void) { return slack_of(own_thread); }

#define FOR_OTHERS(thread)                                                                                             \
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next)                                           \
    if (thread != own_thread)

void crew_unlock_and_ring(void) {
  Thread *first = NULL;
  SimTime active = TIME_NEVER;
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if (thread->state == THREAD_QUEUED && (first == NULL || thread->clock < first->clock)) first = thread;
    if (thread->state == THREAD_RUNNING || thread->state == THREAD_STOPPED) active = MIN(active, thread->clock);
  }
  bool rings = first != NULL && first != own_thread && first->clock - slack_of(first) <= active;
  if (rings) first->bell++;
  crew_unlock();
  // The system call does no harm if the thread has gone meanwhile.
  if (rings) bell_ring(&first->bell);
}

static void credit(Thread *thread) {
  SimTime work = thread_reached(thread) - thread->clock;
  if (work > 0) thread_set_busy(thread, true);
  thread->clock += work;
  thread->credited += work;
  thread->origin += work / NANOSECOND;
}

static bool spins_in_wait(Thread *thread) {
  int64_t used = host_clock(thread->processor_clock);
  if (thread->stirred_origin == 0) thread->stirred_origin = used;
  return thread->yields > MOST_YIELDS || used - thread->stirred_origin > LONGEST_WAKE_UP_NS;
}

// Asks the kernel about a thread whose clock was behind `time` when it last stopped.
static bool may_act_before(Thread *thread, SimTime time) {
  switch (thread->state) {
  case THREAD_STIRRED: return !spins_in_wait(thread) && !task_is_asleep(thread->task);
  case THREAD_LOST:
    if (thread_reached(thread) == thread->clock) return false;
    thread->state = THREAD_RUNNING;
    G_GNUC_FALLTHROUGH;
  case THREAD_RUNNING: credit(thread); return thread->clock < time && !task_is_asleep(thread->task);
  default: return false;
  }
}

// An MPI call may need a lock that a queued thread holds, such as an allocator's.
static bool is_stuck(const Thread *thread) { return thread->task != 0 && link_is_stuck(thread->task); }

static const Thread *find_earlier(SimTime time, bool is_impatient) {
  int asked = 0;
  FOR_OTHERS(thread) {
    if (thread->clock >= time) continue;
    if (thread->state == THREAD_QUEUED || (thread->state == THREAD_STOPPED && !(is_impatient && is_stuck(thread))))
      return thread;
    asked += thread->state == THREAD_STIRRED || thread->state == THREAD_RUNNING || thread->state == THREAD_LOST;
  }
  // One thread may wake another that has been looked at already, so several are looked at twice.
  for (int pass = 0; pass < MIN(asked, 2); pass++) FOR_OTHERS(thread) {
      if (thread->clock < time && may_act_before(thread, time)) return thread;
    }
  return NULL;
}

// All that are still behind have just been found asleep. Returns the time of the earliest that is not.
static SimTime pass_sleepers(SimTime time) {
  SimTime earliest = own_thread->clock;
  FOR_OTHERS(thread) {
    if (thread->clock < time && thread->state != THREAD_STOPPED && thread->state != THREAD_SPINNING) {
      thread_set_busy(thread, false);
      if (thread->state == THREAD_STIRRED) thread->state = THREAD_WAITING;
      if (thread->state == THREAD_RUNNING) thread->state = THREAD_LOST;
      if (thread->state == THREAD_LOST) thread_raise(thread, time);
    }
    if (thread->state != THREAD_WAITING && thread->state != THREAD_LOST && thread->state != THREAD_SPINNING)
      earliest = MIN(earliest, thread->clock);
  }
  return earliest;
}

// A sleep is a leap ahead, so it takes nobody's rest on trust.
static const Thread *find_awake(void) {
  FOR_OTHERS(thread) {
    if (thread->clock >= own_thread->clock) continue;
    bool should_sleep = thread->state == THREAD_WAITING ? thread->awaited[0] != NULL && !spins_in_wait(thread)
                                                        : thread->state == THREAD_LOST;
    if (should_sleep && !task_is_asleep(thread->task)) return thread;
  }
  return NULL;
}

// While the first thread waits for the world outside, a helper's sleeps must not race ahead of the host's clock.
static const Thread *find_pacemaker(int64_t since) {
  if ((host_clock(CLOCK_MONOTONIC) - since) * NANOSECOND >= own_thread->clock - crew.occupancy.counted) return NULL;
  FOR_OTHERS(thread) {
    bool is_lost = thread->state == THREAD_LOST ||
                   (thread->state == THREAD_RUNNING && thread->clock < own_thread->clock - LEAST_SLACK);
    if (thread->task == link_state.station->connected && (is_lost || thread->has_time_out)) return thread;
  }
  return NULL;
}

static const Thread *find_obstacle(SimTime time, int64_t since, bool is_impatient) {
  const Thread *obstacle = find_earlier(time, is_impatient);
  if (obstacle != NULL || !own_thread->is_sleeping) return obstacle;
  return (obstacle = find_pacemaker(since)) != NULL ? obstacle : find_awake();
}

// Nobody rings when a thread falls asleep unseen, or computes past our time. The longer that has taken, the less haste.
static int64_t pause_for(const Thread *obstacle, int64_t waited) {
  bool may_doze = obstacle->state == THREAD_STIRRED || obstacle->state == THREAD_WAITING;
  return CLAMP(waited / 4, may_doze ? SHORT_PAUSE_NS : LONG_PAUSE_NS, LONGEST_PAUSE_NS);
}

static void await_others(Thread *own, SimTime slack) {
  int64_t since = host_clock(CLOCK_MONOTONIC), waited = 0;
  bool is_impatient = false;
  crew_lock();
  for (const Thread *obstacle;
       crew.mode == CREW_TIMED && (obstacle = find_obstacle(own->clock - slack, since, is_impatient)) != NULL;) {
    int64_t pause = pause_for(obstacle, waited);
    uint32_t seen = own->bell;
    own->state = THREAD_QUEUED;
    crew_unlock_and_ring();
    if (waited == 0) threads_stir_spinners();
    bell_await(&own->bell, seen, pause);
    waited = host_clock(CLOCK_MONOTONIC) - since;
    is_impatient = waited > PATIENCE_NS || (own->bell == seen && link_library_is_stuck());
    crew_lock();
  }
  own->state = THREAD_STOPPED;
  own->free_until = pass_sleepers(own->clock - slack) + slack;
  if (crew.blocked_in_mpi == 0) occupancy_sweep(&crew.occupancy, own->clock - slack);
  crew_unlock();
}

// Threads that are blocked in MPI may return before this one's time, so it waits until the first of them has brought
// the rank's clock there. It may hold any lock of the program's, so it keeps out of the library, and gives up if that
// is stuck. Returns whether it has waited to the end.
static bool await_rank(Thread *own) {
  if (crew.blocked_in_mpi == 0 || own->clock - slack_of(own) <= crew.occupancy.counted) return false;
  const int64_t since = host_clock(CLOCK_MONOTONIC);
  bool gives_up = false;
  crew_lock();
  thread_set_awaits_rank(own, crew.blocked_in_mpi > 0);
  while (own->awaits_rank && !gives_up) {
    uint32_t seen = own->bell;
    crew_unlock();
    bell_await(&own->bell, seen, pause_for(own, host_clock(CLOCK_MONOTONIC) - since));
    gives_up = crew.mode != CREW_TIMED || (own->bell == seen && link_library_is_stuck());
    crew_lock();
  }
  thread_set_awaits_rank(own, false);
  crew_unlock();
  return !gives_up;
}

void thread_queue(bool is_exact) {
  Thread *own = own_thread;
  if (crew.mode != CREW_TIMED || (!is_exact && own->clock <= own->free_until)) return;
  do await_others(own, is_exact ? 0 : slack_of(own));
  while (await_rank(own));
}

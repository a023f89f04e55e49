// MPI_THREAD_MULTIPLE. One lock admits a thread at a time to the library, and a thread that blocks gives it up.
//
// Simulated time must not pass while another thread could still act. So the first blocked thread waits until the others
// are asleep, and only then parks the rank, on behalf of all that are blocked.
//
// A call may need a lock of the program's: an allocator's, GLib's, or one that a callback takes. The thread that holds
// that one may meanwhile read a clock or wake another, so neither may wait for good for the library's lock.
#include "port/tasks.h"
#include "ranks/common/original.h"
#include "ranks/common/stopwatch.h"
#include "ranks/process/link.h"
#include "ranks/process/tasks.h"
#include "ranks/process/threads/threads.h"
#include "smpi3/core/library.h"

#include <glib.h>
#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>

// A thread that stays awake for longer may itself be spinning on a blocked one, so time then passes in small steps.
// Where threads are timed it keeps up with theirs.
enum { PATIENCE_NS = 2000000, GLANCE_NS = 30000 };

typedef struct {
  Wait wait; // all zeroes for a sleep
  SimTime deadline;
  pid_t task;
  pthread_cond_t wake;
} Blocked;

bool port_has_threads;
_Thread_local int library_holds;

static bool may_call_at_once;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t holder;           // or 0
static _Thread_local int cancel_state; // the program's; a thread that holds the lock must not be cancelled
static atomic_int contenders;          // they sleep on the lock, but are about to act
static GSList *blocked;                // the first parks the rank

static pid_t own_task(void) {
  static _Thread_local pid_t task;
  return task != 0 ? task : (task = gettid());
}

bool port_allow_threads(void) {
  may_call_at_once = true;
  if (port_has_threads) return true;
  port_has_threads = true;
  // As if the call that asks had taken it on entry, in the binding and in the port.
  port_lock();
  port_lock();
  return true;
}

static bool is_over(const Blocked *thread) {
  return thread->wait.is_over != NULL ? thread->wait.is_over(thread->wait.subject) : core_now() >= thread->deadline;
}

static bool any_is_over(void *unused) {
  (void)unused;
  for (GSList *each = blocked; each != NULL; each = each->next)
    if (is_over(each->data)) return true;
  return false;
}

static void wake(Blocked *thread) { pthread_cond_signal(&thread->wake); }

static void wake_those_who_may_go_on(void) {
  for (GSList *each = blocked; each != NULL; each = each->next)
    if (is_over(each->data)) wake(each->data);
  threads_release();
}

bool link_is_stuck(pid_t task) { return !link_state.awaits_turn && task_is_asleep(task) && !link_state.awaits_turn; }

bool link_library_is_stuck(void) {
  pid_t task = holder;
  return task == own_task() || (task != 0 && link_is_stuck(task) && holder == task);
}

static struct timespec host_time_in(int64_t nanoseconds) {
  const int64_t billion = SECOND / NANOSECOND, time = host_clock(CLOCK_MONOTONIC) + nanoseconds;
  return (struct timespec){time / billion, time % billion};
}

static int lock_unless_stuck(pthread_mutex_t *mutex) {
  int error = pthread_mutex_trylock(mutex);
  for (int64_t pause = PATIENCE_NS; error != 0 && !link_library_is_stuck(); pause += pause / 4) {
    struct timespec until = host_time_in(pause);
    error = ORIGINAL(pthread_mutex_clocklock)(mutex, CLOCK_MONOTONIC, &until);
  }
  return error;
}

static bool take_lock(int (*take)(pthread_mutex_t *mutex)) {
  if (!port_has_threads || library_holds++ > 0) return true;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  contenders++;
  int error = take(&lock);
  contenders--;
  if (error != 0) {
    library_holds--;
    pthread_setcancelstate(cancel_state, NULL);
    return false;
  }
  holder = own_task();
  // Another thread may end a polling loop without any packet.
  here->shares_memory |= may_call_at_once && !__libc_single_threaded;
  return true;
}

void port_lock(void) { take_lock(pthread_mutex_lock); }

void port_admit(void) {
  if (library_holds == 0) threads_admit();
  port_lock();
}

// A thread that has no clock of its own makes up later for the time that it has been told meanwhile.
bool core_try_admit(SimTime *now) {
  static _Thread_local SimTime told;
  if (library_holds == 0) threads_admit();
  if (take_lock(lock_unless_stuck)) {
    if (told > 0 && told > core_now()) core_idle(told - core_now());
    told = 0;
    return true;
  }
  if (!threads_turn_back(now)) *now = told = MAX(told, link_state.clock) + MAX(channel->call_cost, NANOSECOND);
  return false;
}

// Threads may have come in the middle of a call.
void port_unlock(void) {
  if (library_holds == 0 || --library_holds > 0) return;
  wake_those_who_may_go_on();
  holder = 0;
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(cancel_state, NULL);
}

static bool is_blocked(pid_t task) {
  for (GSList *each = blocked; each != NULL; each = each->next)
    if (((Blocked *)each->data)->task == task) return true;
  return task == own_task();
}

static bool others_are_asleep(void) {
  return !any_is_over(NULL) && contenders == 0 && !threads_will_act() && tasks_are_asleep(is_blocked) &&
         contenders == 0 && !threads_will_act();
}

bool core_others_rest(void) { return __libc_single_threaded || others_are_asleep(); }

// Frees the lock for a moment of the host's time.
static void glance(Blocked *own) {
  struct timespec until = host_time_in(GLANCE_NS);
  __auto_type wait = ORIGINAL(pthread_cond_clockwait);
  holder = 0;
  wait(&own->wake, &lock, CLOCK_MONOTONIC, &until);
  holder = own->task;
}

static void follow(Blocked *own) {
  holder = 0;
  pthread_cond_wait(&own->wake, &lock);
  holder = own->task;
}

// Returns whether they are asleep. The lock is free meanwhile.
static bool let_others_settle(Blocked *own) {
  const int64_t began = host_clock(CLOCK_MONOTONIC);
  for (int64_t now = began; !is_over(own) && now - began < PATIENCE_NS; now = host_clock(CLOCK_MONOTONIC)) {
    if (others_are_asleep()) return true;
    wake_those_who_may_go_on();
    glance(own);
  }
  return false;
}

static SimTime first_deadline(SimTime deadline) {
  for (GSList *each = blocked; each != NULL; each = each->next)
    deadline = MIN(deadline, ((Blocked *)each->data)->deadline);
  return threads_deadline(deadline);
}

static const Wait *first_wait(void) {
  for (GSList *each = blocked; each != NULL; each = each->next)
    if (((Blocked *)each->data)->wait.is_over != NULL) return &((Blocked *)each->data)->wait;
  return NULL;
}

static int64_t nap_alone(Nap nap) {
  return link_park(
      (Order){ORDER_NAP, .number = nap.polls * NAP_POLLS | nap.exhausted * NAP_EXHAUSTED, .value = nap.longest});
}

// A nap, unlike a wait, also ends when nothing else is left to happen. A thread's time-out may then still come.
static void park_for_all(Blocked *own, SimTime deadline) {
  const Wait *wait = first_wait();
  if (deadline != TIME_NEVER || link_state.timed_waiters > 0) {
    SimTime longest = deadline != TIME_NEVER ? deadline - core_now() : TIME_NEVER;
    bool is_last_hope = nap_alone((Nap){.longest = longest, .polls = wait != NULL}) > 0;
    if (wait != NULL) core_poll();
    if (is_last_hope) glance(own);
    return;
  }
  self->wait = (Wait){any_is_over, wait->describe, wait->subject};
  link_park((Order){.kind = ORDER_WAIT});
  self->wait = (Wait){0};
}

static void lead(Blocked *own, SimTime since) {
  bool settled = let_others_settle(own);
  if (any_is_over(NULL)) return;
  SimTime step = CLAMP(spin_nap_length(core_now() - since), 10 * NANOSECOND, PATIENCE_NS * NANOSECOND);
  if (!settled && (step = threads_step(step)) == 0) return;
  SimTime deadline = first_deadline(settled ? TIME_NEVER : core_now() + step);
  if (deadline > core_now()) park_for_all(own, deadline);
}

static void block(SimTime deadline) {
  Blocked own = {self->wait, deadline, own_task(), PTHREAD_COND_INITIALIZER};
  int depth = self->call_depth;
  const void *site = here->call_site;
  SimTime since = core_now();
  self->call_depth = 0;
  self->wait = (Wait){0};
  if (blocked != NULL) wake(blocked->data);
  GSList link = {&own, NULL};
  blocked = g_slist_concat(blocked, &link);
  while (!is_over(&own)) {
    wake_those_who_may_go_on();
    if (blocked->data == &own)
      lead(&own, since);
    else
      follow(&own);
  }
  bool has_led = blocked->data == &own;
  blocked = g_slist_remove_link(blocked, &link);
  if (has_led && blocked != NULL) wake(blocked->data);
  self->call_depth = depth;
  self->wait = own.wait;
  here->call_site = site;
}

static bool has_rivals(void) { return may_call_at_once && !__libc_single_threaded; }

void core_wait(void) {
  program_lag = 0;
  if (!has_rivals()) {
    link_park_with_deputy(ORDER_WAIT);
    return;
  }
  threads_block();
  block(TIME_NEVER);
  threads_unblock();
}

void core_sleep(SimTime duration) {
  if (threads_sleep(duration)) return;
  if (link_state.has_ended) { // the sleeper sees its time pass, and the launcher hears nothing of it
    link_state.clock += duration;
    return;
  }
  if (has_rivals()) {
    block(core_now() + duration);
    return;
  }
  core_idle(duration);
  core_catch_up();
}

int64_t core_nap(Nap nap) {
  if (!has_rivals()) return nap_alone(nap);
  if (!others_are_asleep()) return 0;
  SimTime deadline = first_deadline(TIME_NEVER);
  if (deadline <= core_now()) return 0;
  if (deadline != TIME_NEVER) nap.longest = MIN(nap.longest, deadline - core_now());
  nap.polls |= first_wait() != NULL;
  return nap_alone(nap);
}

// A thread has the simulated clocks from its first MPI call or sleep on.
void core_attend(void) {
  if (link_state.station == NULL) link_connect();
  is_rank_thread |= may_call_at_once;
}

bool core_adopt_thread(void) {
  if (may_call_at_once && !threads_are_timed() && !is_rank_thread && link_state.station->active &&
      link_state.station->connected == getpid()) {
    is_rank_thread = true;
    stopwatch_start();
    in_program = true;
  }
  return core_runs_rank();
}

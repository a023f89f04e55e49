// Keeps the rank's clock in step with its threads'. A thread that calls MPI first charges the rank for all that has
// been computed up to its own time. The time that the call then takes is not charged again for those who compute
// meanwhile.
#include "port/tasks.h"
#include "ranks/common/stopwatch.h"
#include "ranks/process/link.h"
#include "ranks/process/tasks.h"
#include "ranks/process/threads/crew.h"
#include "ranks/process/threads/threads.h"

#include <glib.h>
#include <math.h>

// What a thread has run of late may yet turn out to be no work.
#define TIME_TO_FIND_A_SPIN (40 * MILLISECOND)

// A limit of the model is named once it touches this share of the rank's time.
static const double notable_share = 0.02;

// The rank's clock at `occupancy.counted`. Asking for it costs a turn of the launcher, so it is unknown while one
// thread works alone.
static SimTime anchor = TIME_NEVER;
static Usage charged;

static double speed(void) { return program_rules.settings->node.speed; }
static SimTime for_rank(SimTime time) { return time_bounded(ceil((double)time / speed())); }
static SimTime for_threads(SimTime time) { return time_bounded(ceil((double)time * speed())); }

bool threads_are_timed(void) { return crew.mode == CREW_TIMED; }

static bool is_at_work(const Thread *thread) {
  return thread->state != THREAD_WAITING && thread->state != THREAD_LOST && thread->state != THREAD_SPINNING;
}

static bool works_alone(void) {
  for (const Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    if (thread != own_thread && (is_at_work(thread) || thread->clock > own_thread->clock)) return false;
  return crew.blocked_in_mpi == 0 && crew.occupancy.counted <= own_thread->clock;
}

// This and the next need the library's lock.
static void follow_rank(void) {
  SimTime now = core_now();
  crew_lock();
  if (anchor != TIME_NEVER) crew.occupancy.counted = time_sum(crew.occupancy.counted, for_threads(now - anchor));
  anchor = now;
  crew_unlock();
}

static void charge_work(Usage usage, const void *site, bool is_slice) {
  float threads = roundf((float)(1000 * usage.work / (double)usage.busy)) / 1000; // as a trace keeps it
  if (usage.traffic < 1) {
    program_charge((Burst){usage.busy, threads, is_slice, .end_site = site});
    return;
  }
  program_note_time();
  core_compute((Work){for_rank(usage.busy), (Bytes)usage.traffic, threads});
}

// A burst is the program's own only if one thread has worked from its start to its end.
static void charge(const void *site, bool has_slept) {
  static const Thread *last_to_charge;
  Occupancy *occupancy = &crew.occupancy;
  if (anchor != TIME_NEVER) follow_rank();
  crew_lock();
  thread_set_busy(own_thread, false);
  occupancy_sweep(occupancy, own_thread->clock);
  Usage usage = occupancy->usage;
  occupancy->usage = (Usage){0};
  occupancy->counted = MAX(occupancy->counted, occupancy->swept);
  bool is_alone = works_alone();
  anchor = TIME_NEVER;
  crew_unlock();
  charged.busy += usage.busy;
  charged.shared += usage.shared;
  if (usage.busy > 0 && (!is_alone || usage.traffic >= 1 || usage.busy >= program_rules.shortest_burst))
    charge_work(usage, site, has_slept || (last_to_charge != NULL && last_to_charge != own_thread));
  last_to_charge = own_thread;
  if (usage.idle > 0) program_pass_time(core_idle, for_rank(usage.idle));
  program_lag = for_rank(occupancy->counted - own_thread->clock);
  if (is_alone) return;
  // Another thread may end a polling loop without any packet.
  here->shares_memory = true;
  follow_rank();
}

// ---- The border of the program

void threads_admit(void) {
  if (!threads_are_timed()) return;
  if (own_thread == NULL) {
    thread_attach(thread_new());
    thread_go_on(0);
  }
  if (thread_stop()) thread_queue(false);
}

static void pause_thread(const void *site) {
  threads_admit();
  port_lock();
  if (threads_are_timed()) charge(site, false);
}

static void resume_thread(void) {
  bool is_anchored = anchor != TIME_NEVER;
  if (is_anchored) follow_rank();
  SimTime time = crew.occupancy.counted - for_threads(program_lag);
  crew_lock();
  thread_raise(own_thread, time);
  crew_unlock();
  // The binding's hold goes too, since those that this thread queues for may need the lock.
  while (library_holds > 0) port_unlock();
  // The call took the host no time, and the others must catch up before this thread's stores reach them.
  if (is_anchored) thread_queue(false);
  thread_go_on(0);
}

// The thread's time, given the rank's at `occupancy.counted`. It needs the crew's lock.
static SimTime own_time(SimTime rank_time) {
  static _Thread_local SimTime last;
  const Occupancy *occupancy = &crew.occupancy;
  SimTime ahead =
      occupancy->usage.busy + occupancy->usage.idle + own_thread->clock - MAX(occupancy->swept, occupancy->counted);
  return last = time_later(last, rank_time + (SimTime)((double)ahead / speed()));
}

// Threads that read clocks in a loop would otherwise take a turn of the launcher each time.
static bool read_clock(SimTime *time) {
  if (anchor == TIME_NEVER || !thread_stop()) return false;
  thread_spend(for_threads(program_rules.settings->mpi.call_cost));
  thread_queue(false);
  crew_lock();
  bool is_known = anchor != TIME_NEVER && !works_alone();
  if (is_known) *time = own_time(anchor);
  crew_unlock();
  thread_go_on(0);
  return is_known && (program_rules.time_limit == 0 || *time <= program_rules.time_limit);
}

bool threads_turn_back(SimTime *now) {
  if (!threads_are_timed()) return false;
  thread_spend(for_threads(program_rules.settings->mpi.call_cost));
  crew_lock();
  *now = own_time(anchor != TIME_NEVER ? anchor : link_state.clock);
  crew_unlock();
  thread_go_on(0);
  return true;
}

// Or TIME_NEVER if no other is at work.
static SimTime earliest_at_work(void) {
  SimTime earliest = TIME_NEVER;
  crew_lock();
  for (const Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    SimTime time =
        thread != own_thread && is_at_work(thread) && !thread->is_sleeping ? thread_reached(thread) : TIME_NEVER;
    earliest = MIN(earliest, time);
  }
  crew_unlock();
  return earliest;
}

// A thread that yields spins until another has stored something. All that is known is that none had yet when it
// yielded; to wait for where they are afterwards would add a time slice of the host's to every wait.
static bool yield(int (*on_host)(void)) {
  Thread *own = own_thread;
  if (own != NULL && !own->is_outside) own->yields++;
  if (!thread_stop()) return false;
  SimTime earliest = earliest_at_work();
  if (earliest != TIME_NEVER) {
    crew.has_spun = true;
    thread_wait(NULL, NULL, true);
    on_host();
    if (earliest_at_work() == TIME_NEVER) thread_end_wait();
  }
  thread_go_on(earliest != TIME_NEVER ? earliest : 0);
  return earliest != TIME_NEVER;
}

static void rouse(pthread_t handle, bool by_signal) {
  if (!thread_stop()) return;
  thread_queue(false);
  crew_lock();
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if (!pthread_equal(thread->handle, handle)) continue;
    thread->is_cancelled |= !by_signal;
    thread->was_interrupted |= by_signal && thread->is_sleeping;
    thread_cut_sleep(thread);
  }
  crew_unlock();
  thread_go_on(0);
}

static bool was_interrupted(void) { return own_thread->was_interrupted || own_thread->roused_at != TIME_NEVER; }

static const ThreadRules timed_threads = {pause_thread, resume_thread, read_clock, yield, rouse, was_interrupted};

// ---- Within the port

bool threads_compute(Work work) {
  if (!threads_are_timed() || anchor == TIME_NEVER) return false;
  SimTime time = MAX(for_threads(work.time), NANOSECOND);
  double rate = (double)work.traffic / (double)time;
  crew_lock();
  // Others that set out at the same time may have swept a little further.
  SimTime start = MAX(own_thread->clock, crew.occupancy.swept);
  occupancy_change(&crew.occupancy, (Change){start, .rate = rate});
  occupancy_change(&crew.occupancy, (Change){time_sum(start, time), .rate = -rate});
  crew_unlock();
  thread_spend(time);
  return true;
}

bool threads_sleep(SimTime duration) {
  Thread *own = own_thread;
  if (!threads_are_timed()) return false;
  own->was_interrupted = false;
  if (anchor == TIME_NEVER && own->task == link_state.station->connected && !was_interrupted()) return false;
  follow_rank();
  crew_lock();
  own->fell_asleep = MAX(own->clock, crew.occupancy.counted - for_threads(program_lag));
  SimTime end = time_sum(own->fell_asleep, own->is_cancelled ? 0 : for_threads(duration));
  thread_raise(own, CLAMP(own->roused_at, own->fell_asleep, end));
  own->is_sleeping = true;
  own->is_cancelled = false;
  crew_unlock();
  port_unlock();
  thread_queue(true);
  own->is_sleeping = false;
  port_lock();
  if (!threads_are_timed()) return false;
  charge(NULL, true);
  core_catch_up();
  return true;
}

void threads_block(void) {
  threads_stir_spinners();
  if (!threads_are_timed()) return;
  crew.blocked_in_mpi++;
  thread_wait(NULL, NULL, true);
}

void threads_unblock(void) {
  if (!threads_are_timed()) return;
  if (anchor != TIME_NEVER) follow_rank();
  crew_lock();
  thread_raise(own_thread, crew.occupancy.counted);
  own_thread->state = THREAD_STOPPED;
  crew.blocked_in_mpi--;
  crew_unlock();
}

// It needs the crew's lock.
static Thread *first_awaiting_rank(void) {
  Thread *first = NULL;
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    if (thread->awaits_rank && (first == NULL || thread->clock < first->clock)) first = thread;
  return first;
}

SimTime threads_deadline(SimTime deadline) {
  if (!threads_are_timed() || crew.awaiting_rank == 0) return deadline;
  follow_rank();
  crew_lock();
  const Thread *first = first_awaiting_rank();
  SimTime time = first != NULL ? anchor + for_rank(MAX(first->clock - crew.occupancy.counted, 0)) : TIME_NEVER;
  crew_unlock();
  return MIN(deadline, time);
}

void threads_release(void) {
  while (threads_are_timed() && crew.awaiting_rank > 0) {
    follow_rank();
    crew_lock();
    Thread *first = first_awaiting_rank();
    bool is_due = first != NULL && (crew.blocked_in_mpi == 0 || first->clock <= crew.occupancy.counted);
    if (is_due) {
      thread_set_awaits_rank(first, false);
      first->bell++;
    }
    crew_unlock();
    if (!is_due) return;
    bell_ring(&first->bell);
  }
}

// Those who queue behind a thread that awaits the rank's clock wait for that too.
bool threads_will_act(void) {
  bool will_act = false;
  if (!threads_are_timed()) return false;
  crew_lock();
  const Thread *first = first_awaiting_rank();
  for (const Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    will_act |= thread->state == THREAD_QUEUED && (first == NULL || thread->clock < first->clock);
  crew_unlock();
  return will_act;
}

SimTime threads_step(SimTime small_step) {
  if (!threads_are_timed()) return small_step;
  SimTime earliest = TIME_NEVER;
  follow_rank();
  crew_lock();
  for (const Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if (!is_at_work(thread)) continue;
    earliest =
        MIN(earliest, time_later(thread_reached(thread) - TIME_TO_FIND_A_SPIN, thread->clock - thread->credited));
    if (thread->state == THREAD_RUNNING && !task_is_asleep(thread->task)) small_step = 0;
  }
  crew_unlock();
  return MAX(small_step, earliest != TIME_NEVER ? for_rank(MAX(earliest - crew.occupancy.counted, 0)) : 0);
}

// ---- Beginning and end

static SimTime time_empty_burst(void) {
  SimTime least = TIME_NEVER;
  for (int tries = 0; tries < 32; tries++) {
    stopwatch_start();
    SimTime time = stopwatch_read();
    least = MIN(least, time);
  }
  return least;
}

void threads_begin(void) {
  if (crew.mode != CREW_DORMANT || link_state.station == NULL || !in_program) return;
  SimTime burst = stopwatch_read();
  crew.reading = time_empty_burst();
  crew.hop = for_threads((SimTime)piece_for(&program_rules.settings->node.cache_latency, 0));
  crew_lock();
  crew.occupancy.cores = channel->cores_per_rank;
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next)
    if (thread->task != 0) thread->origin = host_clock(thread->processor_clock);
  own_thread->origin -= burst / NANOSECOND;
  crew.mode = CREW_TIMED;
  crew_unlock();
  port_has_threads = true;
  program_rules.threads = &timed_threads;
}

void threads_connect(void) {
  if (!program_rules.measures) crew.mode = CREW_OFF;
  if (crew.mode == CREW_OFF || crew.threads == NULL) return;
  if (own_thread == NULL) {
    thread_attach(thread_new());
    thread_go_on(0);
  }
  threads_begin();
}

void threads_disown(void) {
  crew.mode = CREW_OFF;
  program_rules.threads = NULL;
}

static bool is_notable(SimTime time) {
  return (double)time > notable_share * (double)charged.busy + (double)MILLISECOND;
}

void threads_finish(void) {
  if (!threads_are_timed()) return;
  int cores = crew.occupancy.cores;
  g_autofree char *crowded =
      g_strdup_printf("has more busy threads than its %d core%s, so they took turns; a rank gets a core for each of "
                      "OMP_NUM_THREADS, or its share of the node with --ppn",
                      cores, cores == 1 ? "" : "s");
  if (is_notable(charged.shared)) core_warn(NULL, crowded);
  if (is_notable(crew.unseen))
    core_warn(NULL, "has threads that wait for each other in a way that smpi3 does not follow, such as a pipe or a "
                    "runtime's own futex, so their times are approximate");
  if (crew.has_spun)
    core_warn(NULL, "has threads that spin on memory, so each of their waits may be wrong by some milliseconds");
  core_now();
  // Libraries may yet stop and join their threads, which must then find the lock free and sleep on the host.
  threads_disown();
  link_state.has_ended = true;
  port_unlock();
}

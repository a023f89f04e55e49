// A rank's threads, as the files of this directory share them.
//
// Each thread has a clock, which advances by its processor time, in the host's units. A thread that wakes another
// passes its clock on. Before a step whose order matters, such as taking a lock or a chunk of a loop, a thread queues
// until the others have reached its time or are asleep. So the program's own runtime deals out work as it would on the
// real machine, however few cores the host has.
#ifndef SMPI3_RANKS_PROCESS_THREADS_CREW_H
#define SMPI3_RANKS_PROCESS_THREADS_CREW_H

#include "ranks/process/threads/occupancy.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum {
  THREAD_RUNNING,  // in the program's code
  THREAD_STOPPED,  // in ours
  THREAD_QUEUED,   // for the threads that are behind it
  THREAD_WAITING,  // until another wakes it
  THREAD_STIRRED,  // in a wait that may be over, which only the kernel knows
  THREAD_LOST,     // found asleep in the program's code, in a wait that we do not see
  THREAD_SPINNING, // on memory
} ThreadState;

typedef struct Thread {
  struct Thread *next;
  pthread_t handle;
  pid_t task; // 0 until it has started
  clockid_t processor_clock;
  ThreadState state;
  SimTime clock;      // while it runs: as of `origin`
  int64_t origin;     // on its processor clock
  SimTime credited;   // what of its stopwatch's reading is in `clock` already
  SimTime woken_at;   // when it last had to wait
  SimTime free_until; // up to when it need not queue
  const void *awaited[2];
  int64_t stirred_origin; // its processor clock when first seen stirred, or 0
  int yields;             // since it was stirred
  SimTime fell_asleep;
  const void *watched; // in a wait with a deadline, which it may have to sleep out
  SimTime roused_at;   // when that was first woken, or TIME_NEVER
  bool is_busy, is_sleeping, has_time_out, is_cancelled, was_interrupted;
  bool awaits_rank; // until the rank's clock has reached its own
  _Atomic uint32_t bell;
  // Only the thread itself uses the rest.
  bool is_outside; // of our code
  bool has_watch;  // its stopwatch runs
  int64_t stopped_at;
  long sleeps; // as the kernel counts them
} Thread;

typedef enum {
  CREW_DORMANT, // the process is no rank yet, and only notes who waits for what
  CREW_TIMED,
  CREW_OFF
} CrewMode;

typedef struct {
  _Atomic CrewMode mode;
  Thread *threads;
  Occupancy occupancy;
  SimTime departed; // when the last thread ended
  SimTime unseen;   // how far clocks were moved on for waits whose end could only be guessed
  SimTime hop;      // what it takes one core to signal to another
  SimTime reading;  // what the stopwatch shows for no work at all
  atomic_int blocked_in_mpi, awaiting_rank;
  uint64_t restarts; // of the program's code, by threads that do not spin
  bool has_spun;
} Crew;

extern Crew crew;
extern _Thread_local Thread *own_thread __attribute__((tls_model("initial-exec")));

// An OpenMP runtime sleeps in ways of its own, and the threads that it starts begin inside it.
typedef enum { ROLE_PLAIN, ROLE_FORKING, ROLE_MEMBER } Role;
extern _Thread_local Role own_role __attribute__((tls_model("initial-exec")));

// ---- The lock guards `crew` and its threads. The functions of this part need it held.

void crew_lock(void);
void crew_unlock(void);

void thread_set_busy(Thread *thread, bool is_busy);

// The thread is idle until then, if that is later.
void thread_raise(Thread *thread, SimTime time);

// If the thread sleeps, it does so no longer than until the caller's time.
void thread_cut_sleep(Thread *thread);

void thread_set_awaits_rank(Thread *thread, bool awaits_rank);

// With what it has computed since it last stopped.
SimTime thread_reached(const Thread *thread);

// The latest time that another thread, or the rank, has reached.
SimTime crew_latest(void);

// Frees the lock, and wakes the queued thread whose turn has come, if there is one.
void crew_unlock_and_ring(void);

// ---- The calling thread's steps. All but the first two need it stopped.

// A record for a thread that the caller is about to create, or for the caller itself.
Thread *thread_new(void);
void thread_attach(Thread *thread);
void thread_discard(Thread *thread);

// Leaves the program's code, and returns true; or returns false if the thread is not in it, or is not followed.
bool thread_stop(void);

// Returns to the program's code, at this time or later.
void thread_restart(ThreadState state, SimTime earliest);
static inline void thread_go_on(SimTime earliest) { thread_restart(THREAD_RUNNING, earliest); }

// Counts time that the stopwatch has not seen as the thread's work.
void thread_spend(SimTime work);

// Waits until no other thread can still act at an earlier time, give or take `thread_slack` unless `is_exact`.
void thread_queue(bool is_exact);
SimTime thread_slack(void);

// Stops, queues and goes on.
void thread_take_turn(void);

// Comes before a wait on the host for either object, which `is_sure` to block or else may.
void thread_wait(const void *object, const void *other, bool is_sure);

// The same for the end of a thread.
void thread_await_end(pthread_t handle);

// Comes after it, if it might have been ended by something that passed no clock on.
void thread_end_wait(void);

// Comes before what may wake those who wait for the object.
void thread_wake(const void *object);

// ---- Locks, by their addresses

void thread_await_lock(const void *address);
void thread_hold_lock(const void *address);
void thread_share_lock(const void *address); // as a reader
void thread_release_lock(const void *address);

#endif

// The border between a program's own code and the simulator's, as a rank of either kind crosses it.
#ifndef SMPI3_RANKS_COMMON_PROGRAM_H
#define SMPI3_RANKS_COMMON_PROGRAM_H

#include "ranks/common/core.h"
#include "ranks/common/forecast.h"
#include "ranks/common/spins.h"

#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

// A region that a rank shares with others.
typedef struct SharedMemory {
  uint64_t key;
  const void *start;
  Bytes bytes;
  struct SharedMemory *next;
} SharedMemory;

typedef struct {
  const void *call_site; // of the current or last call
  Spin spin;
  uint8_t calls_since_poll;
  bool shares_memory; // with other ranks, whose stores then come with no event
  bool was_deferred;  // its current burst, which the engine must hear of however short it is
  uint32_t packets_handled;
  SharedMemory *shared;
  struct Timer *timers;
  struct Samples *samples;
  Forecast forecast;
} RankSide;

// The current rank's. It changes with `self`.
extern RankSide *here;

// What takes the stopwatch's place once a rank has several threads.
typedef struct {
  void (*pause)(const void *site);
  void (*resume)(void);
  // These return false if the thread works alone, and the usual way will do.
  bool (*read_clock)(SimTime *time);
  bool (*yield)(int (*on_host)(void));
  // Ends a thread's sleep, for a signal or to be cancelled; and tells whether a signal has ended this one's last.
  void (*rouse)(pthread_t thread, bool by_signal);
  bool (*was_interrupted)(void);
} ThreadRules;

typedef struct {
  const Settings *settings;
  bool measures;              // compute between calls
  bool defers;                // long bursts
  SimTime shortest_burst;     // that is charged
  SimTime time_limit;         // or 0
  const ThreadRules *threads; // or NULL
} ProgramRules;

extern ProgramRules program_rules;

static inline SimTime shortest_burst_of(const PortJob *job) {
  return job->lists_bursts ? 0 : job->settings->simulation.shortest_burst;
}

// Whether this thread is in a rank's own code, outside any call.
extern _Thread_local bool in_program __attribute__((tls_model("initial-exec")));

// Stop and start the measuring of compute. `site` is where the program's code is left.
void program_pause(const void *site);
void program_resume(void);

// For a thread that only wants the time, and may hold any lock. If it cannot pause, it gets an estimate.
bool program_try_pause(const void *site, SimTime *estimate);

// Comes before a stated time passes, which is no turn of a polling loop.
void program_note_time(void);

static inline void program_pass_time(void (*pass)(SimTime duration), SimTime duration) {
  program_note_time();
  pass(duration);
}

// While the program is paused: by how much other threads have taken the rank's clock past this one's.
extern _Thread_local SimTime program_lag __attribute__((tls_model("initial-exec")));

static inline SimTime program_now(void) { return core_now() - program_lag; }

void program_charge(Burst burst);

// The engine holds MPI calls and sleeps to the time limit. Whatever else lets time pass calls this.
void program_heed_time_limit(void);

// Says in the summary that the program's code at `site` meets a limit of the simulation. Other callers are ignored.
void program_warn(const void *site, const char *text);

// Whether a thread that has no clock has stated work.
bool hints_have_lost_work(void);

// Frees what a rank that has ended still holds.
void program_forget(RankSide *side);
void samples_free(struct Samples *samples);

// Runs the library's handler.
Handled program_handle(Packet *packet);

#endif

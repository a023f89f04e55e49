// What the code that runs inside a rank needs from its kind of rank. Fibers and processes each implement it, beside
// the simpler half of the port. Each function stands for its namesake in engine/core/rank.h, and returns when the rank
// may go on.
#ifndef SMPI3_RANKS_COMMON_CORE_H
#define SMPI3_RANKS_COMMON_CORE_H

#include "compute/bursts.h"
#include "engine/core/spinning.h"

// Whether the calling thread runs a rank's code now, as opposed to the simulator's or none.
bool core_runs_rank(void);

// The same, for a thread that is about to sleep. Where any thread may call MPI, it runs the rank's code from now on.
bool core_adopt_thread(void);

// Whether the rank's other threads, if it has any, are all asleep.
bool core_others_rest(void);

// As `port_admit`, unless another thread's call may be waiting for this one. It then estimates the time instead.
bool core_try_admit(SimTime *now);

// The calling thread spins on memory, after so much work, and waits for another thread; and it has got out.
void core_spin(SimTime work);
void core_end_spin(void);

// The process of which every rank is a part or a descendant.
pid_t core_launcher(void);

// Comes before all else in a call.
void core_attend(void);
void core_enter(Tally *call, const void *call_site);
void core_leave(void);

void core_defer(SimTime least);
void core_burst(Burst burst);
void core_compute(Work work);
void core_idle(SimTime duration);
// Idles and then catches up, since a rank may sleep between looks at memory that others change.
void core_sleep(SimTime duration);

SimTime core_now(void);
void core_catch_up(void);
void core_poll(void);
void core_wait(void);
void core_send(Packet *packet);

// Returns what `spinning_allowance` says afterwards.
int64_t core_nap(Nap nap);

void *core_map_shared(uint64_t key, Bytes bytes);
void core_unmap_shared(uint64_t key, const void *start, Bytes bytes); // `start` is NULL if the mapping failed
void core_warn(const void *site, const char *text);

#endif

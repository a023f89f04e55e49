// The model of a rank's threads, as the rest of the process's port sees it. It does nothing until there are two.
#ifndef SMPI3_RANKS_PROCESS_THREADS_THREADS_H
#define SMPI3_RANKS_PROCESS_THREADS_THREADS_H

#include "models/node/work.h"

#include <stdbool.h>

// The process has become a rank, or is a rank's forked child, or is about to end.
void threads_connect(void);
void threads_disown(void);
void threads_finish(void);

// Starts to time them, if the process is a rank whose compute is measured. The caller is the only thread or is
// followed.
void threads_begin(void);
bool threads_are_timed(void);

// Follows a thread that calls MPI although we did not see it start, and queues it. It comes before the library's lock.
void threads_admit(void);

// Returns an admitted thread to the program without the lock, and estimates its time. False if threads are not timed.
bool threads_turn_back(SimTime *now);

// From now on, whatever wakes those who wait for the object ends the caller's sleep too. NULL undoes that. Returns
// whether it is so.
bool threads_watch(const void *object);

// ---- While the program is paused

// Each returns false if no other thread is at work, and the rank's own clock can simply take the time.
bool threads_compute(Work work);
bool threads_sleep(SimTime duration);

// The calling thread blocks in an MPI call while others may make their own, and goes on.
void threads_block(void);
void threads_unblock(void);

// Threads that compute meanwhile wait for the rank's clock. These give the time that the first of them waits for, if
// that is earlier, and wake those whose time has come.
SimTime threads_deadline(SimTime deadline);
void threads_release(void);

// Whether a thread will go on by itself, although the kernel may show it asleep.
bool threads_will_act(void);

// How far the rank's clock may advance while some are awake: as far as they have come, or else a small step.
SimTime threads_step(SimTime small_step);

// ---- Threads that spin on memory, whether timed or not

// Lets them look again.
void threads_stir_spinners(void);

#endif

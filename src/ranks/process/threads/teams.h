// OpenMP's teams, barriers and tasks, whichever runtime has them. Time inside the runtime does not count: the host's
// threads sleep there, where those of a real run spin. A cost that follows from `node.cache_latency` stands for it.
#ifndef SMPI3_RANKS_PROCESS_THREADS_TEAMS_H
#define SMPI3_RANKS_PROCESS_THREADS_TEAMS_H

#include "base/quantities.h"

#include <stdbool.h>

typedef struct Team Team;

// A thread's part in a team.
typedef struct {
  Team *team;
  int barriers; // that it has passed
} Member;

struct Team {
  Member outer; // the master's
  int size, arrived;
  bool has_tasks;
  SimTime began;
  SimTime barrier_ends[2]; // of two in a row, since one thread may reach the next before another has left the last
};

// The master's calls around a region.
void team_fork(Team *team);
void team_join(Team *team);

// Each member's, the master's too. A region ends with an arrival that only the master leaves, by joining.
void team_begin(Team *team, int size);
bool team_arrive(void); // whether the thread must leave
void team_leave_barrier(void);

// Before a call that deals out a chunk or a section. If it returns true, the thread must go on afterwards.
bool team_ask_for_work(void);

// Around a call into the runtime that may make tasks, run them or wait for them.
bool team_enter_runtime(bool makes_tasks);
void team_leave_runtime(void);

// Around a task. The first returns whether the thread was in the runtime, to which the second then returns it.
bool team_begin_task(void);
void team_end_task(bool returns_to_runtime);

// Stands for the current team's ordered regions, as a lock.
const void *team_order(void);

#endif

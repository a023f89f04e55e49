// Runs tasks side by side, each in a child process, for the commands that make many simulations.
// From the first task on, SIGINT, SIGTERM and SIGHUP only end the children, so that the results so far can be given.
#ifndef SMPI3_BASE_PROCESS_POOL_H
#define SMPI3_BASE_PROCESS_POOL_H

#include "base/quantities.h"

#include <glib.h>

typedef struct {
  int exit_status, signal; // both 0 if all went well
  bool overdue;            // it was killed at the wall-clock limit
  const char *errors;      // what it wrote to standard error
} ChildEnd;

typedef struct {
  int size;           // how many run at once; 0 for one a core
  SimTime wall_limit; // on the host, for each; 0 for none
  void *context;
  // In the child, which it must end. If the status is 0, what it has left in `result` is copied to the parent's.
  void (*work)(void *context, void *task, void *result);
  // In the parent, unless an interrupt ended the child.
  void (*ended)(void *context, void *task, const ChildEnd *end);
  void (*waiting)(void *context); // several times a second; may be NULL
  GQueue children;
} ProcessPool;

// On which this process may run.
int usable_cores(void);

// Waits for room. After an interrupt it starts nothing.
void process_pool_start(ProcessPool *pool, void *task, void *result, size_t result_size);
// Waits for all.
void process_pool_finish(ProcessPool *pool);

// From now on those signals only make a note, and cut short a wait or a sleep.
void interrupt_catch(void);
// The first that came, or 0.
int interrupt_signal(void);
// The exit status that a shell would report for it, or else the given one.
int interrupt_status(int otherwise);
// Dies of it instead, since only then does a shell stop its script.
int interrupt_conclude(int otherwise);

#endif

// Finds set-up, the repeating step and the end in one rank's calls. This directory needs only the C library.
//
// Rank 0 speaks for the job. To record N steps, give its finder every call, and end all ranks once it has enough. They
// need not end at the same place, nor with MPI_Finalize, if the trace's header says `partial steps` and `steps N`.
#ifndef SMPI3_TRACE_STEPS_FINDER_H
#define SMPI3_TRACE_STEPS_FINDER_H

#include <stdbool.h>
#include <stdint.h>

enum { LEVEL_OF_STEP = 3 }; // of MPI_Pcontrol

typedef struct StepFinder StepFinder;

// `wanted` is the N of --steps. With 0 the memory is bounded. Without memory, the process aborts.
StepFinder *step_finder_new(int64_t wanted);
void step_finder_free(StepFinder *finder);

// A call has ended. Its name, such as "MPI_Send", must last at that address. `place` is any number that tells its site
// and, for a send, its destination from others. `size` is a send's, or 0. Sizes and times may have any unit,
// and times count from the rank's start.
void step_finder_note(StepFinder *finder, const char *name, uint64_t place, int64_t size, int64_t begin, int64_t end);

// MPI_Pcontrol was called.
void step_finder_control(StepFinder *finder, int level, uint64_t place, int64_t time);

// Whether the wanted steps are done, with one to spare for ranks that lag. It is cheap enough to ask after each call.
bool step_finder_has_enough(StepFinder *finder);

typedef struct {
  int64_t steps;      // whole ones; 0 if there are none
  int64_t begin, end; // of them all
  int64_t calls;      // in a usual step, without receives, waits and questions
  int64_t stages;     // the fixed number of turns that an inner loop makes in each, or 0
  const char *opener; // the first of those
  bool is_marked;     // by MPI_Pcontrol
  bool may_be_solver; // the loop was never seen to end, and may lie within a step
  // Only if steps are wanted:
  int64_t cycle;     // after how many steps their calls repeat; 0 if that does not show
  double wanted_end; // when the last of the wanted steps ends
} Steps;

// A rank that `was_cut` did not reach its end. That needs `wanted`.
Steps step_finder_steps(const StepFinder *finder, bool was_cut);

#endif

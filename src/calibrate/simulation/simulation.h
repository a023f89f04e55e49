// Simulates measured series with the loop and the statistic of the benchmark that measured them.
// The job `base` has the platform and the settings that the user gave.
#ifndef SMPI3_CALIBRATE_SIMULATION_SIMULATION_H
#define SMPI3_CALIBRATE_SIMULATION_SIMULATION_H

#include "calibrate/measurements.h"
#include "engine/job.h"
#include "models/platform/settings.h"
#include "smpi3/coll/schedule/kinds.h"

typedef struct {
  bool is_wanted;
  double seconds, work;
} Timing;

// One simulation: some points of one series, under one set of values.
typedef struct {
  Series *series;
  char **values;   // SECTION.KEY=VALUE; ends with NULL
  Timing *timings; // by point
  bool is_done;
} Evaluation;

// A call between all pairs of many ranks is costly, and too long to be changed by the one before it.
static inline bool runs_once(const Experiment *experiment) {
  return (experiment->collective & ALLTOALLS && experiment->ranks >= 256) ||
         (experiment->collective & ALLGATHERS && experiment->ranks >= 1024);
}

// A ring ends up no quicker than its slowest link, but a few turns carry that pace only to the ranks next to it. In
// such a ring, the first rank of each node shows it.
static inline bool is_long_ring(const Experiment *experiment) {
  bool is_ring = experiment->loop == LOOP_SENDRECV || experiment->loop == LOOP_EXCHANGE;
  return is_ring && node_count(experiment) > 1 && experiment->ranks_per_node > 8;
}

bool series_lacks_gpus(const Job *base, const Series *series);

// Fills in how the simulation places each series, or says why the platform cannot hold one.
bool measurements_place(const Job *base, Measurements *all, GError **error);

// Simulates in this process, and ends it.
_Noreturn void evaluation_simulate(const Job *base, const Evaluation *evaluation, Timing *timings);

// The settings of a simulation of the series. `values` may be NULL.
char **series_overrides(const Job *base, const Series *series, char *const *values);

#endif

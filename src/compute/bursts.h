// Turns compute that was measured on the host into simulated work.
#ifndef SMPI3_COMPUTE_BURSTS_H
#define SMPI3_COMPUTE_BURSTS_H

#include "compute/repeats.h"

// What a rank has computed since its last call.
typedef struct {
  SimTime time;    // on the host, as if its threads had the rank's cores
  float threads;   // the mean number of those that were busy
  bool is_slice;   // of other threads' work, whose length tells nothing of the host's noise
  bool is_skipped; // by SMPI3_SAMPLE: its time is the mean of bursts that were judged already
  const void *end_site;
} Burst;

typedef struct Bursts Bursts;

// It lasts as long as the simulation, and adds its section to the report. `repeats` may be NULL.
Bursts *bursts_new(Simulation *simulation, const Job *job, Report *report, Repeats *repeats);

// Whether `bursts_charge` ever parks a rank.
bool bursts_may_park(const Bursts *bursts);

// Returns whether it has parked the rank.
bool bursts_charge(Bursts *bursts, Rank *rank, Burst burst);

// A trace's burst is free of noise already. The profile, if there is one, is applied to one that has no traffic.
Work bursts_replayed(Bursts *bursts, const Rank *rank, Work work, const void *end_site);

#endif

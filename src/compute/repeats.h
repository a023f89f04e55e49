// Combines the runs of `--repeat`. Noise differs between runs and real imbalance repeats, so the earlier runs log their
// bursts, and the last gives each its least time.
#ifndef SMPI3_COMPUTE_REPEATS_H
#define SMPI3_COMPUTE_REPEATS_H

#include "compute/noise.h"
#include "report/run/report.h"

typedef struct Repeats Repeats;

// It lasts as long as the simulation, and adds its section to the report. NULL for a single run.
Repeats *repeats_new(Simulation *simulation, const Job *job, Report *report);

// Shows the filter the earlier runs, so that it knows each site from the last run's first burst.
void repeats_preview(const Repeats *repeats, Noise *noise);

// As `noise_judge`, to which it leaves what the other runs cannot tell.
Estimate repeats_judge(Repeats *repeats, Noise *noise, const BurstSite *site, const Rank *rank, BurstTiming timing);

// Comes before the report. Returns whether the run was a rehearsal that went well, and so is to report nothing.
bool repeats_end(Repeats *repeats, const Outcome *outcome);

#endif

// Takes a trace from a real machine as a profile: each burst of a run gets the time that it had there.
#ifndef SMPI3_COMPUTE_PROFILE_REAL_H
#define SMPI3_COMPUTE_PROFILE_REAL_H

#include "compute/bursts.h"
#include "compute/site.h"

// Only the launcher reads traces. It passes on a file with these eight bytes and a GVariant: the trace's path, its
// ranks, a warning or "", and for each site's key the times of each rank's bursts.
#define REAL_BURSTS_MAGIC "\0bursts\0"
#define REAL_BURSTS_TYPE "(sisa{saax})"

typedef struct RealBursts RealBursts;

// NULL if the file is not of that kind. It lasts as long as the simulation, and adds its section to the report.
RealBursts *real_bursts_begin(Simulation *simulation, const char *path, Report *report);

void real_bursts_apply(RealBursts *real, const BurstSite *where, const Rank *rank, const Burst *burst,
                       Estimate *estimate);

#endif

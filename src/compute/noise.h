// Tells the host's noise from a program's imbalance, as far as a single run can.
#ifndef SMPI3_COMPUTE_NOISE_H
#define SMPI3_COMPUTE_NOISE_H

#include "compute/site.h"
#include "engine/core/simulation.h"

typedef struct Noise Noise;

// It lasts as long as the simulation.
Noise *noise_new(const Simulation *simulation);

// It must follow the burst at once.
BurstTiming noise_time(Noise *noise, SimTime host_time);

// Learns from a burst of an earlier run, before any is judged. They come rank by rank.
void noise_preview(Noise *noise, uint32_t site_key, RankId rank, BurstTiming timing);

Estimate noise_judge(Noise *noise, const BurstSite *place, const Rank *rank, BurstTiming timing);

// Of the time of the bursts so far, the share that has no run outside the host's slow spells.
double noise_share_in_spells(const Noise *noise);

#endif

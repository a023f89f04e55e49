// What the steps share that turn a burst into work.
#ifndef SMPI3_COMPUTE_SITE_H
#define SMPI3_COMPUTE_SITE_H

#include "base/quantities.h"

// The pair of calls between which a burst lies.
typedef struct {
  int number;   // dense from 0, in order of first use
  uint32_t key; // the same in every run of one program, as fibers or as processes
} BurstSite;

// A burst as measured.
typedef struct {
  SimTime time, typical; // the least of its runs; and the second least, if there are three
  int runs;
  SimTime turn, slowest_turn; // of the fixed loop meanwhile: in that run, and in any
} BurstTiming;

// A burst's time without the host's noise, and the least and the most that it may be.
typedef struct {
  SimTime time, low, high;
} Estimate;

#endif

// A fixed loop, timed between a program's bursts, which shows what the host does to computation meanwhile.
#ifndef SMPI3_COMPUTE_REFERENCE_H
#define SMPI3_COMPUTE_REFERENCE_H

#include "base/quantities.h"

// Delays are counted by their binary logarithm, in microseconds.
enum { DELAY_CLASSES = 16 };

static inline int delay_class(SimTime delay) {
  int bits = 64 - __builtin_clzll((uint64_t)(delay / MICROSECOND) | 1);
  return bits < DELAY_CLASSES ? bits : DELAY_CLASSES - 1;
}

// All zeroes at first.
typedef struct {
  SimTime fastest;                // of its turns
  SimTime turn, earlier_turn;     // when it last ran, and shortly before
  SimTime since_run, since_watch; // the program's bursts
  // From the longer runs.
  double watched, slowed;
  double interrupted[DELAY_CLASSES];
  bool has_seen[DELAY_CLASSES];
} Reference;

// Follows each burst, and takes a thirtieth of their time. Returns what a turn of the loop takes at the moment, or took
// just now.
SimTime reference_keep_watch(Reference *reference, SimTime burst);

// How many times slower than at its best the host was for that turn, which may be of an earlier run.
float reference_slowdown(Reference *reference, SimTime turn);

// The shares of its time that the loop has lost: to interruptions of one class, and to slowness.
static inline double reference_interrupted(const Reference *reference, int class) {
  return reference->watched > 0 ? reference->interrupted[class] / reference->watched : 0;
}
static inline double reference_slowed(const Reference *reference) {
  return reference->watched > 0 ? reference->slowed / reference->watched : 0;
}

#endif

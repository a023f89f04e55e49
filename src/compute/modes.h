// What a site's bursts usually take on a quiet host. Kernels of very different lengths may share a site, since calls go
// through wrappers, so each has its own statistics: it is a mode of the site.
#ifndef SMPI3_COMPUTE_MODES_H
#define SMPI3_COMPUTE_MODES_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_MODES = 6, EXACT_SAMPLES = 32 };

typedef struct {
  float median, lowest_tenth;
  int64_t count;
  float first[EXACT_SAMPLES]; // sorted
} Spread;

// Bursts by what the fixed loop said of the host.
typedef struct {
  Spread quiet, slowed;
} Times;

typedef struct {
  float centre;
  int64_t count, since; // its bursts since the site had that many
  Times times;
} Mode;

// All zeroes at first.
typedef struct {
  Mode modes[MOST_MODES];
  Times times; // of all modes
  int count, speedups;
  int64_t bursts;
} Modes;

// What all sites have in common.
typedef struct {
  int ranks;            // whose bursts are seen
  int speedups;         // how often the host has turned out to be much faster than it had ever been
  double quiet, slowed; // the time of the same work in either state of the host
} Program;

typedef struct {
  int mode;
  float lowest_tenth, median, longest;
  float stretch;  // by which slow spells multiply `longest`; infinite until a few bursts have met one
  float slowdown; // what a slow spell usually does to them
  bool is_known;  // or else they are taken to suffer as the program's other bursts do
} Usual;

// Learns from a burst, and tells what it should be judged against.
Usual modes_learn(Modes *site, Program *program, float burst, bool is_slowed);

#endif

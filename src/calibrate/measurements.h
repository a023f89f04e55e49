// What was measured on a real machine: series of times by message size, each from one benchmark and one placement.
#ifndef SMPI3_CALIBRATE_MEASUREMENTS_H
#define SMPI3_CALIBRATE_MEASUREMENTS_H

#include "base/quantities.h"

#include <glib.h>
#include <mpi.h>
#include <smpi3/collective.h>

// The loop that a benchmark runs, and what its time is of.
typedef enum {
  LOOP_PING_PONG,  // half a round trip
  LOOP_PING_PING,  // two messages that cross
  LOOP_ONE_SIDED,  // one access of a window, with its share of their synchronisation; paired as in a stream
  LOOP_STREAM,     // one message of a window, from each rank of the first half to its like in the second
  LOOP_TWO_WAY,    // the same, with one message in each direction
  LOOP_SENDRECV,   // one step round a ring
  LOOP_EXCHANGE,   // one step round it both ways
  LOOP_COLLECTIVE, // one call after a barrier
  LOOP_VICTIM,     // a message from rank 1 to rank 2 and a short answer, while all ranks send as much to rank 0
  LOOP_MEMORY,     // MEMORY_LOOP_BYTES of each rank's traffic with its memory
} Loop;

enum { MEMORY_LOOP_BYTES = 64 << 20 };

typedef enum {
  ACCESS_PUT,
  ACCESS_GET,
  ACCESS_ACCUMULATE, // this and the rest are atomic
  ACCESS_GET_ACCUMULATE,
  ACCESS_FETCH_AND_OP,
  ACCESS_COMPARE_AND_SWAP,
} AccessKind;

typedef enum { SYNC_FLUSH, SYNC_FLUSH_LOCAL, SYNC_LOCK, SYNC_LOCK_ALL, SYNC_FENCE, SYNC_PSCW } Synchronisation;

typedef struct {
  AccessKind access;
  Synchronisation synchronisation;
  bool both_ways;    // at once
  bool is_allocated; // by MPI_Win_allocate
} OneSided;

typedef enum {
  STATISTIC_MEAN,         // over the ranks
  STATISTIC_SLOWEST,      // the rank with the longest mean
  STATISTIC_EACH_SLOWEST, // the slowest rank of each call, with two barriers before it
  STATISTIC_LEADERS,      // the mean over the ranks that send first
} Statistic;

// How the turns of a loop are timed.
typedef enum {
  PACE_TOGETHER,      // by two readings of the clock round them all
  PACE_ONE_BY_ONE,    // by a reading before and after each; in a pair, by the leader alone
  PACE_AFTER_BARRIER, // and a barrier comes first
} Pace;

// The least that two ranks share.
typedef enum {
  SHARE_UNSAID,
  SHARE_CACHE,
  SHARE_NUMA,
  SHARE_SOCKET,
  SHARE_NODE,
  SHARE_SWITCH,
  SHARE_GROUP,
  SHARE_NETWORK,
} Sharing;

extern const char *const sharing_names[]; // by Sharing; ends with NULL

typedef struct {
  Bytes bytes;
  GArray *repeats;  // of double, ascending
  double seconds;   // their median
  double simulated; // under the current parameters
  bool fitted;
  bool is_estimated; // from a sketch, since it was too costly to simulate
} Point;

// Texts are interned, so that equal ones are one pointer.
typedef struct {
  const char *name; // as the input gave it
  Loop loop;
  Smpi3Collective collective;
  OneSided one_sided;
  Statistic statistic;
  Pace pace;
  MPI_Datatype type;                // of a reduction; 0 for floats, or for bytes where the size is no number of floats
  int element_bytes;                // of that type
  bool sizes_of_blocks;             // of a reduce-scatter, and not of its whole vector
  bool replies;                     // to each window of a two-way stream
  const char *algorithm, *settings; // forced, and SECTION.KEY=VALUE words; either may be NULL
  int ranks, ranks_per_node, window;
  Sharing between; // of a pair
  bool checks;     // it is only compared, and never fitted
} Experiment;

typedef struct {
  Experiment is;
  const char *origin; // FILE:LINE of its first point
  GArray *points;     // by ascending size

  // How the simulation places it.
  int job_ranks, job_ranks_per_node;
  int partner;              // of rank 0, in a pair
  Sharing shared;           // by a pair
  const struct Seat *seats; // of a pair inside a node
  int nics;                 // of a node
  bool on_gpus, by_kernels; // its buffers; and whether NCCL's kernels run its collectives

  bool is_simulated; // under the current parameters; after an interrupt it may not be
} Series;

// One piece of work, timed on the real machine and on this host.
typedef struct {
  const char *name;
  GArray *repeats[2]; // by `on_host`
} Kernel;

typedef struct {
  GPtrArray *series, *kernels;
  GPtrArray *notes; // on what was left out
} Measurements;

Measurements measurements_new(void);

// Adds one time. Equal experiments make one series, and equal sizes in it one point.
bool measurements_add(Measurements *all, const Experiment *experiment, Bytes bytes, double seconds, const char *origin,
                      GError **error);
bool measurements_add_kernel(Measurements *all, const char *name, bool on_host, double seconds, GError **error);
void measurements_note(Measurements *all, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Notes each series whose repeats lie so far apart that they may be of different runs.
void measurements_doubt_repeats(Measurements *all);

// It sorts the values, which are doubles. `share` is 0.5 for the median.
double quantile(GArray *values, double share);

static inline Point *point_at(const Series *series, guint index) {
  return &g_array_index(series->points, Point, index);
}

static inline bool is_pair(const Experiment *experiment) {
  return experiment->ranks == 2 && experiment->loop < LOOP_COLLECTIVE;
}

static inline bool is_atomic(const Experiment *experiment) {
  return experiment->loop == LOOP_ONE_SIDED && experiment->one_sided.access >= ACCESS_ACCUMULATE;
}

// Whether its time is of one among many that are under way, so that it may be given as a rate.
static inline bool is_windowed(const Experiment *experiment) {
  return experiment->loop == LOOP_STREAM || experiment->loop == LOOP_TWO_WAY ||
         (experiment->loop == LOOP_ONE_SIDED && experiment->window > 1);
}

static inline int node_count(const Experiment *experiment) {
  return (experiment->ranks - 1) / experiment->ranks_per_node + 1;
}

// Of a reduction of this size.
static inline int element_bytes(const Experiment *experiment, Bytes bytes) {
  return experiment->type != 0 ? experiment->element_bytes : bytes % 4 == 0 ? 4 : 1;
}

#define EACH_SERIES(series, all)                                                                                       \
  for (Series **series##_at = (Series **)(all)->pdata, *series = NULL;                                                 \
       series##_at < (Series **)(all)->pdata + (all)->len && (series = *series##_at) != NULL; series##_at++)
#define EACH_POINT(point, series)                                                                                      \
  for (Point *point = point_at(series, 0); point < point_at(series, (series)->points->len); point++)

#endif

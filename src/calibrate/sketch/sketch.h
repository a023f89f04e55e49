// A quick estimate of a benchmark's time, for searching among algorithms and values. A sketch is the critical path of
// the real schedules, as a few dozen terms whose costs follow from the settings. It leaves out what simulations then
// correct: ranks that begin out of step, and queues between switches.
#ifndef SMPI3_CALIBRATE_SKETCH_SKETCH_H
#define SMPI3_CALIBRATE_SKETCH_SKETCH_H

#include "calibrate/simulation/simulation.h"
#include "workbench/plan/plan.h"

// A job's nodes lie where the platform says, or anywhere in the machine.
enum { NODES_AS_GIVEN, NODES_SCATTERED, NODE_ORDERS };

// Where a series' ranks sit.
typedef struct {
  const Series *series;
  Platform *platforms[NODE_ORDERS];
  Machine *machines[NODE_ORDERS];
  Settings *settings; // under which its sketches are traced and priced; the fit changes them
} Seating;

// NULL if the series has a loop or hardware that no sketch describes.
Seating *seating_new(const Job *base, const Series *series);
void seating_free(Seating *seating);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seating, seating_free)

// Whether the hardware takes a call of this size out of software's hands.
bool seating_offloads(const Seating *seating, Bytes bytes);

typedef enum {
  TERM_COPIES,
  TERM_REDUCTION,
  TERM_ARRIVAL,   // of a message, from its sender's start
  TERM_TAKING,    // the same from its receiver's start, where that is later
  TERM_DEPARTURE, // until its sender may go on
} TermKind;

// What the messages of one round queue for. Between nodes the first is a NIC, and inside one a NUMA domain.
typedef enum { QUEUE_PORT, QUEUE_NODE, QUEUE_READER, QUEUE_SOURCE, QUEUES } Queue;

typedef struct {
  uint8_t kind, distance; // the second is a Sharing
  float weight;           // how often the path has it
  union {
    struct {
      float bytes, copies;
      float turn, sends;                 // those of its sender before it; all of its receiver's
      float place[QUEUES], load[QUEUES]; // from 1, among so many
      float local_hops[NODE_ORDERS], global_hops[NODE_ORDERS];
    };
    float numbers[4 + 2 * QUEUES + 2 * NODE_ORDERS];
  };
} Term;

// The terms of one size may stand for another.
typedef struct {
  GArray *terms; // of Term; NULL if the algorithm cannot serve, or has too many steps
  double byte_scale, weight_scale;
  Bytes footprint;
  double messages, mean_bytes; // of all ranks
  Bytes scratch;               // the most that a rank has
  bool cannot_serve;
} Sketch;

// One for each of the series' points. `choice` is NULL for the rules' own, and in a loop that is no collective.
void sketches_trace(const Seating *seating, const Choice *choice, Sketch *sketches);
void sketch_clear(Sketch *sketch);

double sketch_seconds(const Sketch *sketch, const Seating *seating, int node_order);

// ---- Within sketch/

static inline bool is_eager_at(const Settings *settings, Bytes bytes, Sharing distance) {
  return bytes <= (distance <= SHARE_NODE ? eager_limit_in_node(settings) : settings->mpi.eager_limit);
}

// In picoseconds.
double term_cost(const Term *term, const Sketch *sketch, const Seating *seating, int node_order);

// The schedule of a loop that is no collective, and how many of its turns that holds. NULL for an unknown loop.
const Choice *loop_as_schedule(const Series *series, double *turns);

// The terms of the plan's critical path, which has only its first `ranks`. Each further rank does as one of those.
GArray *path_trace(const Plan *plan, int ranks, const Seating *seating, const Sketch *sketch);

#endif

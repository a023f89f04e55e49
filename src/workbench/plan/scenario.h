// One call of a collective, made up rather than taken from a program: who takes part, with how much, and where.
#ifndef SMPI3_WORKBENCH_PLAN_SCENARIO_H
#define SMPI3_WORKBENCH_PLAN_SCENARIO_H

#include "models/machine/machine.h"
#include "smpi3/coll/schedule/builder.h"
#include "smpi3/coll/selection/choice.h"

typedef enum { NEIGHBORS_TORUS, NEIGHBORS_OPEN_GRID, NEIGHBORS_GRAPH, NEIGHBOR_PATTERNS } NeighborPattern;

// The tori are as near to a square and a cube as the number of nodes allows, and the last has room for more.
typedef enum { NETWORK_OF_SWITCHES, SQUARE_TORUS, CUBIC_TORUS, ROOMY_TORUS, MADE_UP_NETWORKS } MadeUpNetwork;

// Ranks are numbered through both groups of an intercommunicator, the root's first.
typedef struct {
  Smpi3Collective collective;
  const Choice *choice;
  int ranks;
  int second_group; // how many of them form the second group; 0 on an intracommunicator
  int root;
  Bytes bytes, unit; // of one block, or of the vector
  bool uneven;       // blocks that have counts hold 0, 1 or 2 times `bytes`
  bool in_place, ordered;
  bool exact; // any grouping of the operands gives the same result
  NeighborPattern neighbors;

  // Without a machine, a switch has two nodes and a group two switches.
  const Machine *machine;
  int ranks_per_node;
  bool cyclic;
  MadeUpNetwork network;
} Scenario;

typedef struct {
  int first, count;
} RankRange;

RankRange scenario_own_group(const Scenario *scenario, int rank);
// Those with whom the rank shares data: the other group, or else its own.
RankRange scenario_peers(const Scenario *scenario, int rank);
// The rank that has this number in the schedule of `rank`.
int scenario_member(const Scenario *scenario, int rank, int member);
int scenario_place(const Scenario *scenario, int rank, Smpi3Level level);
Smpi3Hardware scenario_machine(const Scenario *scenario);
int scenario_distance(const Scenario *scenario, int one, int other);

enum { MOST_NEIGHBORS = 6 };

// A rank's call, with all that it points to. It must stay where it is.
typedef struct {
  Smpi3Call call;
  Bytes area_bytes[AREA_COUNT];
  int64_t *offsets[2];
  Smpi3Neighbors neighbors;
  int sources[MOST_NEIGHBORS], destinations[MOST_NEIGHBORS];
} RankCall;

void scenario_describe(const Scenario *scenario, int rank, RankCall *described);
void scenario_release(RankCall *described);

// "5 ranks, root 2, 16 bytes, in place". The caller frees it.
char *scenario_text(const Scenario *scenario, bool with_places);

#endif

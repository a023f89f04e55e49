// What builds a schedule.
#ifndef SMPI3_COLL_SCHEDULE_BUILDER_H
#define SMPI3_COLL_SCHEDULE_BUILDER_H

#include "base/int_map.h"
#include "models/place.h"
#include "smpi3/coll/schedule/kinds.h"
#include "smpi3/coll/schedule/steps.h"

#include <glib.h>
#include <string.h>

// ---- Sorts ranks by the place where they sit. A partition is immutable, so the ranks of a process share one.

// Parts are numbered in the order of their lowest ranks. It is one allocation, for g_free.
typedef struct {
  int count;
  bool consecutive, equal;
  int *part_of, *index_in_part; // by rank
  int *first;                   // by part: where its ranks begin in `members`, and then where the last part's end
  int *members;                 // part by part, as numbers in the communicator
  int *leaders;                 // by part: its first member
  int *lanes, *first_of_lane;   // as `members` and `first`, by index in the part
} Partition;

enum { LEVEL_COUNT = SMPI3_GROUP + 1 };
// A host also tells these, within the node. A rank without a GPU has -1.
#define LEVEL_NIC ((Smpi3Level)LEVEL_COUNT)
#define LEVEL_GPU ((Smpi3Level)(LEVEL_COUNT + 1))

// Each is NULL until asked for.
typedef struct {
  Partition *by_level[LEVEL_COUNT];
  Smpi3Hardware *machine;
  Smpi3Grid *grid;
} Partitions;

void partitions_clear(Partitions *partitions);

// ---- Records the steps that an algorithm describes, and hands them to whoever runs, proves or draws them.

typedef struct Smpi3Builder Builder;
typedef struct Choice Choice;

typedef struct {
  // Takes the steps so far, which end at a fence, and returns once they are no longer needed.
  void (*flush)(Builder *builder);
  int (*place)(Builder *builder, int member, Smpi3Level level);
  Smpi3Hardware (*machine)(Builder *builder);
  int (*distance)(Builder *builder, int member, int other);
  // NULL, or what a call lacks for the switches to take it.
  const char *(*switches_lack)(const Smpi3Call *call);
  // Adds the steps that give them a call which lacks nothing. False if they refuse it after all.
  bool (*in_switches)(const Smpi3Call *call);
  // Where the partitions of the whole communicator are kept between calls.
  Partitions *(*partitions)(Builder *builder);
  // If not NULL, hears which algorithm an inner collective uses. `lack` is NULL unless the one `wanted` could not
  // serve.
  void (*staged)(Builder *builder, const Choice *choice, const Choice *wanted, const char *lack);
} BuilderHost;

enum { NEAR_PEERS = 22 };

struct Smpi3Builder {
  // The host sets these.
  const BuilderHost *host;
  Steps *steps;
  int batch;                     // a fence flushes when there are this many steps
  Bytes area_bytes[AREA_COUNT];  // of the input and the output
  bool user_operation, blocking; // for the selection rules
  bool may_regroup;              // the operation is exact, or the user does not mind

  bool asked_to_regroup, has_regrouped; // an algorithm that regroups was considered; it was used
  bool shuns_switches;                  // while a call that they have refused is built otherwise
  bool fence_pending;
  const Choice *choice; // of the algorithm that is running
  int depth;
  Smpi3Step flushed, fenced; // how many steps came before the present batch, and before the last fence
  char *error;               // the first mistake; no step is added after it
  GSList *allocations;       // for teams
  GHashTable *channels;      // NULL until a step is on one
  struct {
    const int *members;
    int stand_in_for, stand_in;
    const Smpi3Grid *grid;
  } last_grid; // of a team

  // How many messages have gone to and come from each peer. Most schedules have a logarithmic number of peers.
  IntMap far_messages;
  int near_count;
  int32_t near_peers[NEAR_PEERS];
  uint32_t near_messages[NEAR_PEERS][2];
};

static inline void builder_init(Builder *builder, const BuilderHost *host, Steps *steps, int batch) {
  memset(builder, 0, offsetof(Builder, near_peers));
  builder->host = host;
  builder->steps = steps;
  builder->batch = batch;
}

static inline int place_at_level(Place place, Smpi3Level level) {
  if (level >= LEVEL_NIC) return level == LEVEL_NIC ? place.nic : place.gpu;
  return level == SMPI3_NODE ? place.node : level == SMPI3_SWITCH ? place.leaf_switch : place.group;
}

// What is known of how a team lies on the nodes, as its `spread`.
enum { SPREAD_UNKNOWN, SPREAD_ONE_NODE, SPREAD_ONE_EACH };

// Readies a call of the whole communicator for this builder, which is enough to select its algorithm.
static inline void builder_adopt(Builder *builder, Smpi3Call *call) {
  call->team.builder = builder;
  call->team.members = NULL;
  call->team.stand_in_for = -1;
  call->team.spread = call->team.rail = call->team.channel = 0;
}

__attribute__((format(printf, 2, 3), cold)) void builder_fail(Builder *builder, const char *format, ...);

// Frees all but the steps and the error.
void builder_clear(Builder *builder);
// Frees the memory with the builder, and returns it.
void *builder_keep(Builder *builder, void *memory);

// For a host's own kind of step. NULL after a mistake.
Step *builder_append(const Smpi3Call *call, StepKind kind, Smpi3Span read, Smpi3Span written);
// How many messages have gone to and come from a peer on a channel, by StepKind. A host's own keys have bit 62 set.
uint32_t *builder_messages(Builder *builder, int64_t key);

// ---- The channels' part in building, for a call that is on one.

// Notes the newest step, and makes it wait for its channel's last fence.
void channel_admit(const Smpi3Call *call, Step *step);
void channel_fence(const Smpi3Call *call);

// ---- Teams

// Fails the builder if there is no such rank.
bool team_has_rank(const Smpi3Call *call, int rank);

// The number in the communicator of a team's rank.
static inline int team_member(const Smpi3Call *call, int rank) {
  if (rank == call->team.stand_in_for) return call->team.stand_in;
  return call->team.members != NULL ? call->team.members[rank] : rank;
}

// How a call's ranks fall into places. It lasts as long as the builder.
const Partition *team_partition(const Smpi3Call *call, Smpi3Level level);
int team_node_count(const Smpi3Call *call);

#endif

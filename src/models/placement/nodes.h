// The nodes of a job: which node, core, NIC and GPU each rank has.
#ifndef SMPI3_MODELS_PLACEMENT_NODES_H
#define SMPI3_MODELS_PLACEMENT_NODES_H

#include "models/placement/layout.h"
#include "models/topology/topology.h"

typedef struct Seat {
  NodeId node;  // a host file or random placement leaves gaps
  int16_t core; // of a rank with threads, the first of its neighbouring ones
  int8_t nic;   // the nearest to its buffers; ranks that have several equally near take turns
  int8_t gpu;   // that holds its buffers, or -1
} Seat;

// In the seats of a request, where only the nodes are chosen.
enum { ANY_CORE = -1 };

typedef struct {
  int ranks;
  int ranks_per_node;        // 0 for as many as the cores allow
  int helper_cores_per_rank; // for a progress thread on its own core
  int helper_cores_per_node; // for ghosts
  int threads_per_rank;      // 0 for a program that does not say
  const Seat *seats;         // by rank, if they are chosen already
  int spare;                 // how many of `ranks`, at their end, are yet to be spawned
  int successors;            // further ranks, which take the seats of those in turn
} NodesRequest;

typedef struct {
  const Seat *seats; // by rank
  int ranks;
  int used;            // the nodes that hold ranks
  int span;            // the highest node that holds a rank, plus one
  int ranks_per_node;  // on the fullest node
  int cores_per_rank;  // which its threads may use
  int seat_width;      // the same if the program says that it has threads, and otherwise 1
  double cache_share;  // the cores under the first rank's cache, for each rank there
  bool has_rail_seats; // messages may use other NICs, so each rank has one more seat at each of its node's
  NodeLayout layout;
} Nodes;

Nodes *nodes_new(Arena *arena, const Platform *platform, const NodesRequest *request, GError **error);

// What each rank keeps in the caches, if one in a full node keeps so much.
static inline Bytes rank_cache_in(const Nodes *nodes, Bytes of_full_node) {
  return (Bytes)MIN((double)of_full_node * nodes->cache_share, 0x1p62);
}

static inline bool seat_stripes(const Seat *seat, const Settings *settings) {
  return settings->mpi.rails == RAILS_STRIPE || (settings->mpi.rails == RAILS_STRIPE_HOST && seat->gpu < 0);
}

static inline Endpoint nodes_endpoint(const Nodes *nodes, RankId rank) {
  return nodes->seats[rank].node * nodes->layout.nics + nodes->seats[rank].nic;
}

// The same for one end of a message, whose `rail` this is.
static inline Endpoint nodes_endpoint_on(const Nodes *nodes, RankId rank, int rail) {
  return nodes->seats[rank].node * nodes->layout.nics + (rail != 0 ? rail - 1 : nodes->seats[rank].nic);
}

// What stands for the rank, as an index of `seats`, when it uses that NIC.
static inline RankId nodes_seat_at(const Nodes *nodes, RankId rank, int nic) {
  return nodes->ranks + rank * nodes->layout.nics + nic;
}

static inline const Core *nodes_core(const Nodes *nodes, RankId rank) {
  return &nodes->layout.cores[nodes->seats[rank].core];
}

#endif

/* Writes a collective algorithm for smpi3. The shipped algorithms and plug-ins use this same interface.
 *
 * An algorithm is a function that describes one rank's part of one call as steps: sends, receives, copies and
 * reductions on spans of packed bytes. It never sees data or time. The same description is run by MPI_Allreduce,
 * MPI_Iallreduce and MPI_Allreduce_init, proved by `smpi3 verify` and timed by `smpi3 bench`.
 *
 * The function may be suspended at any fence while other ranks run it, so it must keep nothing in static variables.
 * It need not check for errors: a wrong step ends the run, or the proof, with a message. */
#ifndef SMPI3_COLLECTIVE_H
#define SMPI3_COLLECTIVE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define SMPI3_COLLECTIVE_ABI 2

/* One bit each, so that an algorithm can name several. */
typedef enum {
  SMPI3_BARRIER = 1 << 0,
  SMPI3_BCAST = 1 << 1,
  SMPI3_GATHER = 1 << 2,
  SMPI3_GATHERV = 1 << 3,
  SMPI3_SCATTER = 1 << 4,
  SMPI3_SCATTERV = 1 << 5,
  SMPI3_ALLGATHER = 1 << 6,
  SMPI3_ALLGATHERV = 1 << 7,
  SMPI3_ALLTOALL = 1 << 8,
  SMPI3_ALLTOALLV = 1 << 9,
  SMPI3_ALLTOALLW = 1 << 10,
  SMPI3_REDUCE = 1 << 11,
  SMPI3_ALLREDUCE = 1 << 12,
  SMPI3_REDUCE_SCATTER_BLOCK = 1 << 13,
  SMPI3_REDUCE_SCATTER = 1 << 14,
  SMPI3_SCAN = 1 << 15,
  SMPI3_EXSCAN = 1 << 16,
  SMPI3_NEIGHBOR_ALLGATHER = 1 << 17,
  SMPI3_NEIGHBOR_ALLGATHERV = 1 << 18,
  SMPI3_NEIGHBOR_ALLTOALL = 1 << 19,
  SMPI3_NEIGHBOR_ALLTOALLV = 1 << 20,
  SMPI3_NEIGHBOR_ALLTOALLW = 1 << 21
} Smpi3Collective;

/* ---- Data */

/* A run of bytes in the rank's input, output or scratch memory. All zeroes is the empty span. */
typedef struct {
  int64_t start, bytes;
} Smpi3Span;

static inline Smpi3Span smpi3_slice(Smpi3Span span, int64_t offset, int64_t bytes) {
  Smpi3Span slice = {span.start + offset, bytes};
  return slice;
}

/* A span cut into blocks that follow each other without gaps, whatever the program's types and displacements. */
typedef struct {
  int64_t start;
  const int64_t *offsets; /* where each block begins, and where the last ends; or NULL, and then: */
  int64_t bytes, extra;   /* each block has `bytes`, and the first `longer` have `extra` more */
  int longer;
} Smpi3Blocks;

/* Blocks as nearly equal as whole units allow. Some may be empty. */
Smpi3Blocks smpi3_cut(Smpi3Span span, int count, int64_t unit);
Smpi3Span smpi3_block(const Smpi3Blocks *blocks, int index);
Smpi3Span smpi3_blocks(const Smpi3Blocks *blocks, int first, int count);

/* ---- The call */

typedef struct {
  int source_count, destination_count;
  const int *sources, *destinations; /* negative where there is none */
  bool cartesian;                    /* what is sent to destination i arrives from source i ^ 1 */
} Smpi3Neighbors;

/* A call on one rank, or with no data, never reaches an algorithm, unless it is a neighbourhood or intercommunicator
 * call or only some ranks know that it is empty. */
typedef struct Smpi3Call {
  Smpi3Collective collective;
  int rank, size;
  int remote_size; /* 0 except on an intercommunicator, whose remote ranks are numbered from `size` */
  int root;        /* 0 if the collective has none */
  bool commutative;
  int64_t unit; /* a reduction may cut its data only at multiples of this; 1 for other collectives */

  /* The input is read-only. A buffer that this rank lacks is empty. In a broadcast both are the one buffer, which is
   * read-only at the root. */
  Smpi3Span input, output;
  Smpi3Blocks input_blocks, output_blocks; /* for a buffer that holds a block for each rank or neighbour */
  const Smpi3Neighbors *neighbors;

  /* The algorithm's parameters, as the user set them. */
  int radix, window;
  int64_t segment;
  const char *const *stages;

  struct { /* the library's own */
    struct Smpi3Builder *builder;
    const int *members;
    int stand_in, stand_in_for;
    unsigned spread : 2, rail : 7, channel : 23;
  } team;
} Smpi3Call;

/* The value of one of the algorithm's own `parameters`. */
int64_t smpi3_parameter(const Smpi3Call *call, const char *name);

/* ---- Steps. A step starts once the step `after` and all steps before the last fence have finished. */

typedef int64_t Smpi3Step;
#define SMPI3_AT_ONCE ((Smpi3Step)0)

/* A rank's k-th send to a peer on a channel, in the order written, matches that peer's k-th receive from it on that
 * channel, and has its size. A send may not finish until its receive has started. */
Smpi3Step smpi3_send(const Smpi3Call *call, Smpi3Span from, int peer, Smpi3Step after);
Smpi3Step smpi3_receive(const Smpi3Call *call, Smpi3Span into, int peer, Smpi3Step after);

/* Copying a span onto itself is free. */
Smpi3Step smpi3_copy(const Smpi3Call *call, Smpi3Span into, Smpi3Span from, Smpi3Step after);

/* into = left op right, where `left` stands for the lower ranks. `into` may be either operand. */
Smpi3Step smpi3_reduce(const Smpi3Call *call, Smpi3Span into, Smpi3Span left, Smpi3Span right, Smpi3Step after);

/* Finishes when both have. */
Smpi3Step smpi3_join(const Smpi3Call *call, Smpi3Step one, Smpi3Step other);

/* Makes all later steps of this rank wait for all earlier ones. A long schedule is produced a few fences at a time. */
void smpi3_fence(const Smpi3Call *call);

/* Memory that lasts until the algorithm's last step. */
Smpi3Span smpi3_scratch(const Smpi3Call *call, int64_t bytes);

/* ---- Channels and rails. Each gives the same call, to be used in its place. Teams that are made of it inherit both.
 */

#define SMPI3_CHANNELS 128

/* Messages on a channel match only each other. A fence on it orders only the steps on it, so that channels run side by
 * side, even with `smpi3_run`; a fence on `call` orders all. A channel may have channels, three deep. */
Smpi3Call smpi3_channel(const Smpi3Call *call, int channel);

/* What it sends to another node leaves by this NIC of the node, and arrives by the same one of the other. The number is
 * taken modulo the NICs. Only the sender's choice counts, and it has no part in matching. */
Smpi3Call smpi3_rail(const Smpi3Call *call, int nic);

/* ---- The machine */

#define SMPI3_MAX_DIMENSIONS 24

typedef struct Smpi3Hardware {
  int nics, gpus; /* in each node */
  int dimensions; /* 0 unless the network is a torus */
  int shape[SMPI3_MAX_DIMENSIONS];
} Smpi3Hardware;

const Smpi3Hardware *smpi3_machine(const Smpi3Call *call);

/* Within the rank's node. The GPU is -1 if its buffers are the host's. */
int smpi3_nic(const Smpi3Call *call, int rank);
int smpi3_gpu(const Smpi3Call *call, int rank);

/* Of the rank's node, in one of the torus's dimensions. */
int smpi3_coordinate(const Smpi3Call *call, int rank, int dimension);

/* The cables on the static route between two ranks' NICs, their own two included; 0 within a node. */
int smpi3_distance(const Smpi3Call *call, int one, int other);

/* The ranks of a call as a torus of their own. If they fill a box of the machine's, equally on each node, it has those
 * of the box's dimensions that are longer than 1, and a node's ranks follow each other in the first. Otherwise it is
 * one ring, in the order of the ranks. Positions count through the first dimension fastest. */
typedef struct {
  int dimensions;
  int sizes[SMPI3_MAX_DIMENSIONS];
  const int *ranks;     /* by position */
  const int *positions; /* by rank */
} Smpi3Grid;

const Smpi3Grid *smpi3_grid(const Smpi3Call *call);

/* ---- Places and teams. A team is a call among some of the ranks, numbered from 0; `rank` is -1 on the others. */

typedef enum { SMPI3_NODE, SMPI3_SWITCH, SMPI3_GROUP } Smpi3Level;

/* The number of the node, the leaf switch, or the pod or dragonfly group where a rank sits. */
int smpi3_place(const Smpi3Call *call, int rank, Smpi3Level level);

/* Whether the ranks of each place have consecutive numbers. */
bool smpi3_consecutive(const Smpi3Call *call, Smpi3Level level);

/* The ranks in this rank's place. Its root is their leader: the call's root if it is there, else the lowest rank. */
Smpi3Call smpi3_within(const Smpi3Call *call, Smpi3Level level);

/* The leaders of all places, in the order of each place's lowest rank. Its root is the call's. */
Smpi3Call smpi3_across(const Smpi3Call *call, Smpi3Level level);

/* The ranks that have the same number in their places as this one has in its own. Its root is the one in the
 * root's place, if there is one. */
Smpi3Call smpi3_lane(const Smpi3Call *call, Smpi3Level level);

/* The given ranks, with the first as root. */
Smpi3Call smpi3_team(const Smpi3Call *call, const int *ranks, int count);

/* Adds a whole collective among a team or a call, between two fences; nothing on a rank that is not a member.
 * `algorithm` is written as in the settings: "ring", "k-nomial(radix=8)", or "auto" for the selection rules' choice.
 * "switches" hands it to the switches that reduce, and leaves it to the rules where they cannot take it.
 * Buffers are cut into equal blocks, but for a collective with counts the team's blocks are used as they stand. */
void smpi3_run(const Smpi3Call *team, Smpi3Collective collective, Smpi3Span input, Smpi3Span output,
               const char *algorithm);

/* ---- Algorithms */

#define SMPI3_MAX_STAGES 3
#define SMPI3_MAX_PARAMETERS 6
#define SMPI3_WHOLE INT64_MAX /* as a segment size: the data is not cut */
#define SMPI3_ALL INT32_MAX   /* as a default window: the call's window is then its number of ranks */

/* A parameter of an algorithm's own, which users set as in "mine(ports=4)", and `verify` and `tune` vary. */
typedef struct {
  const char *name;
  int64_t initial, least, most; /* its default and its range; none is negative */
  bool is_size;                 /* it is written as in 64KiB */
  const char *words; /* or it has no range, and is one of these, as in "short|long"; the value counts them from 0 */
} Smpi3Parameter;

typedef struct {
  const char *name;
  unsigned collectives;
  void (*build)(const Smpi3Call *call);

  bool commutative_only; /* it reorders the operands of a reduction */
  bool in_place;         /* it allows `input` and `output` to overlap; otherwise it is given a copy of the input */
  bool between_groups;   /* it is for intercommunicators, and only for them */
  /* Returns NULL, or what the call lacks, such as "an even number of ranks". All ranks must answer alike. */
  const char *(*needs)(const Smpi3Call *call);

  /* The defaults of the parameters that it takes; 0 for the others. A radix is at least 2 unless its default is 1. */
  int radix, window;
  int64_t segment;
  /* Parameters that name the algorithm of an inner collective. Their texts, "auto" at first, are `call->stages`. */
  struct {
    const char *name;
    Smpi3Collective collective;
  } stages[SMPI3_MAX_STAGES];
  Smpi3Parameter parameters[SMPI3_MAX_PARAMETERS];

  /* The ranks of an allreduce group their operands differently, so rounding may leave them with different results. It
   * then serves only exact operations, unless the user sets collectives.regroup. */
  bool regroups;
} Smpi3Algorithm;

typedef struct {
  int abi, count;
  const Smpi3Algorithm *algorithms;
} Smpi3Plugin;

extern const Smpi3Plugin smpi3_collective_plugin;

/* A plug-in ends with SMPI3_ALGORITHMS({.name = "mine", .collectives = SMPI3_BCAST, .build = build}, ...); */
#define SMPI3_ALGORITHMS(...)                                                                                          \
  static const Smpi3Algorithm smpi3_algorithms[] = {__VA_ARGS__};                                                      \
  const Smpi3Plugin smpi3_collective_plugin = {SMPI3_COLLECTIVE_ABI,                                                   \
                                               sizeof smpi3_algorithms / sizeof *smpi3_algorithms, smpi3_algorithms}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

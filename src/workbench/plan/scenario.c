// Works out what each rank of a scenario would pass to its algorithm.
#include "workbench/plan/scenario.h"

#include "models/machine/outline.h"

#include <inttypes.h>

// In a node of a machine that is made up.
enum { NICS = 3, GPUS = 8 };

RankRange scenario_own_group(const Scenario *scenario, int rank) {
  int first_group = scenario->ranks - scenario->second_group;
  return rank < first_group ? (RankRange){0, first_group} : (RankRange){first_group, scenario->second_group};
}

RankRange scenario_peers(const Scenario *scenario, int rank) {
  bool in_first = scenario_own_group(scenario, rank).first == 0;
  return scenario_own_group(scenario, in_first && scenario->second_group > 0 ? scenario->ranks - 1 : 0);
}

int scenario_member(const Scenario *scenario, int rank, int member) {
  if (scenario->second_group == 0) return member;
  RankRange own = scenario_own_group(scenario, rank);
  return member < own.count ? own.first + member : scenario_peers(scenario, rank).first + member - own.count;
}

static int node_count(const Scenario *scenario) { return divide_up(scenario->ranks, MAX(scenario->ranks_per_node, 1)); }

int scenario_place(const Scenario *scenario, int rank, Smpi3Level level) {
  if (scenario->machine != NULL) return place_at_level(machine_place(scenario->machine, rank), level);
  if (level >= LEVEL_NIC) return rank % (level == LEVEL_NIC ? NICS : GPUS);
  return (scenario->cyclic ? rank % node_count(scenario) : rank / MAX(scenario->ranks_per_node, 1)) >> level;
}

// The largest divisor that is no more than the given root of the number.
static int side_of(int number, int dimensions) {
  int side = 1;
  for (int64_t tried = 2; tried * tried * (dimensions == 3 ? tried : 1) <= number; tried++)
    if (number % tried == 0) side = (int)tried;
  return side;
}

Smpi3Hardware scenario_machine(const Scenario *scenario) {
  if (scenario->machine != NULL) return machine_outline(scenario->machine);
  int nodes = node_count(scenario), side = side_of(nodes, 2), edge = side_of(nodes, 3), rest = side_of(nodes / edge, 2);
  switch (scenario->network) {
  case SQUARE_TORUS: return (Smpi3Hardware){NICS, GPUS, 2, {nodes / side, side}};
  case CUBIC_TORUS: return (Smpi3Hardware){NICS, GPUS, 3, {edge, rest, nodes / edge / rest}};
  case ROOMY_TORUS: return (Smpi3Hardware){NICS, GPUS, 3, {4, 3, nodes / 12 + 2}};
  default: return (Smpi3Hardware){.nics = NICS, .gpus = GPUS};
  }
}

int scenario_distance(const Scenario *scenario, int one, int other) {
  if (scenario->machine != NULL) return machine_distance(scenario->machine, one, other);
  int from = scenario_place(scenario, one, SMPI3_NODE), to = scenario_place(scenario, other, SMPI3_NODE), cables = 2;
  if (from == to) return 0;
  Smpi3Hardware machine = scenario_machine(scenario);
  if (machine.dimensions == 0) return 2 * MIN((int)g_bit_storage((gulong)(from ^ to)), LEVEL_COUNT);
  for (const int *size = machine.shape; size < machine.shape + machine.dimensions; from /= *size, to /= *size++) {
    int apart = ABS(from % *size - to % *size);
    cables += MIN(apart, *size - apart);
  }
  return cables;
}

static void describe_grid(const Scenario *scenario, int rank, RankCall *described) {
  for (int dimension = 0, stride = 1; dimension < 3; dimension++) {
    int rest = scenario->ranks / stride, length = dimension == 2 ? rest : side_of(rest, 3 - dimension);
    for (int side = 0, at = rank / stride % length; side < 2; side++) {
      int next = at + 2 * side - 1, index = 2 * dimension + side;
      bool outside = scenario->neighbors == NEIGHBORS_OPEN_GRID && (next < 0 || next == length);
      described->sources[index] = outside ? -1 : rank + ((next + length) % length - at) * stride;
      described->destinations[index] = described->sources[index];
    }
    stride *= length;
  }
  described->neighbors = (Smpi3Neighbors){6, 6, described->sources, described->destinations, true};
}

// Directed, with a repeated edge and a loop.
static void describe_graph(const Scenario *scenario, int rank, RankCall *described) {
  static const int distances[] = {1, 3, 1, 0};
  int count = G_N_ELEMENTS(distances), ranks = scenario->ranks;
  for (int index = 0; index < count; index++) {
    described->destinations[index] = (rank + distances[index]) % ranks;
    described->sources[index] = (rank + 3 * ranks - distances[index]) % ranks;
  }
  described->neighbors = (Smpi3Neighbors){count, count, described->sources, described->destinations, false};
}

// The size of what one rank has for another.
static Bytes block_bytes(const Scenario *scenario, int from, int to) {
  Smpi3Collective collective = scenario->collective;
  if (from < 0 || to < 0 || collective == SMPI3_BARRIER) return 0;
  // Both groups of an intercommunicator reduce vectors of one length.
  if (collective & REDUCE_SCATTERS && scenario->second_group > 0)
    return scenario->bytes * scenario_peers(scenario, to).count;
  if (!scenario->uneven || !(collective & WITH_COUNTS)) return scenario->bytes;
  if (collective & (ALLTOALLS | NEIGHBOR_ALLTOALLS)) return ((int64_t)from * to + from + to + 1) % 3 * scenario->bytes;
  return ((collective & (SCATTERS | REDUCE_SCATTERS) ? to : from) + 1) % 3 * scenario->bytes;
}

// Returns the size of the whole.
static Bytes cut(const Scenario *scenario, int rank, Area area, RankCall *described) {
  bool is_input = area == AREA_INPUT;
  Smpi3Blocks *blocks = is_input ? &described->call.input_blocks : &described->call.output_blocks;
  *blocks = (Smpi3Blocks){.start = area_span(area, 0).start, .bytes = block_bytes(scenario, rank, rank)};
  if (!(scenario->collective & (is_input ? BLOCKED_INPUTS : BLOCKED_OUTPUTS))) return blocks->bytes;
  RankRange peers = (scenario->collective & REDUCE_SCATTERS ? scenario_own_group : scenario_peers)(scenario, rank);
  const int *listed = described->call.neighbors == NULL ? NULL
                      : is_input                        ? described->destinations
                                                        : described->sources;
  if (listed != NULL) peers.count = described->neighbors.source_count;
  if (listed == NULL && !(scenario->uneven && scenario->collective & WITH_COUNTS)) return blocks->bytes * peers.count;
  int64_t *offsets = described->offsets[is_input] = g_new0(int64_t, peers.count + 1);
  for (int index = 0; index < peers.count; index++) {
    int peer = listed != NULL ? listed[index] : peers.first + index;
    offsets[index + 1] = offsets[index] + block_bytes(scenario, is_input ? rank : peer, is_input ? peer : rank);
  }
  blocks->offsets = offsets;
  return offsets[peers.count];
}

static void describe_buffers(const Scenario *scenario, int rank, RankCall *described) {
  Smpi3Call *call = &described->call;
  Smpi3Collective collective = call->collective;
  bool is_root = rank == scenario->root;
  bool is_leaf = scenario->second_group > 0 ? call->root >= call->size : !is_root || collective != SMPI3_BCAST;
  bool from_root = collective & (SMPI3_BCAST | SCATTERS), rooted = collective & ROOTED;
  if (!rooted || (from_root ? is_root : is_leaf))
    described->area_bytes[AREA_INPUT] = cut(scenario, rank, AREA_INPUT, described);
  if ((!rooted || (from_root ? is_leaf : is_root)) && !(collective == SMPI3_EXSCAN && rank == 0))
    described->area_bytes[AREA_OUTPUT] = cut(scenario, rank, AREA_OUTPUT, described);
  call->input = area_span(AREA_INPUT, described->area_bytes[AREA_INPUT]);
  call->output = area_span(AREA_OUTPUT, described->area_bytes[AREA_OUTPUT]);
  if (collective == SMPI3_BCAST) call->input = call->output = is_root ? call->input : call->output;
}

static void put_in_place(RankCall *described) {
  Smpi3Call *call = &described->call;
  if (call->collective & SCATTERS) {
    call->output = smpi3_block(&call->input_blocks, call->rank);
    described->area_bytes[AREA_OUTPUT] = 0;
    return;
  }
  described->area_bytes[AREA_INPUT] = 0;
  described->area_bytes[AREA_OUTPUT] = MAX(call->input.bytes, call->output.bytes);
  call->input_blocks.start = call->input.start = call->output.start;
  if (call->collective & (GATHERS | ALLGATHERS)) call->input = smpi3_block(&call->output_blocks, call->rank);
}

static int root_for(const Scenario *scenario, int rank) {
  if (!(scenario->collective & ROOTED)) return 0;
  if (scenario->second_group == 0 || rank == scenario->root) return scenario->root;
  return scenario_own_group(scenario, rank).first == 0 ? -1 : scenario->second_group + scenario->root;
}

void scenario_describe(const Scenario *scenario, int rank, RankCall *described) {
  RankRange own = scenario_own_group(scenario, rank);
  *described = (RankCall){.call = {.collective = scenario->collective,
                                   .rank = rank - own.first,
                                   .size = own.count,
                                   .remote_size = scenario->second_group > 0 ? scenario->ranks - own.count : 0,
                                   .root = root_for(scenario, rank),
                                   .commutative = !scenario->ordered,
                                   .unit = scenario->collective & REDUCTIONS ? scenario->unit : 1}};
  if (scenario->collective & NEIGHBORHOODS) {
    (scenario->neighbors == NEIGHBORS_GRAPH ? describe_graph : describe_grid)(scenario, rank, described);
    described->call.neighbors = &described->neighbors;
  }
  describe_buffers(scenario, rank, described);
  if (scenario->in_place && (!(scenario->collective & ROOTED) || rank == scenario->root)) put_in_place(described);
}

void scenario_release(RankCall *described) {
  g_free(described->offsets[0]);
  g_free(described->offsets[1]);
}

char *scenario_text(const Scenario *scenario, bool with_places) {
  static const char *const patterns[] = {"a periodic grid", "an open grid", "a graph"};
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%d rank%s", scenario->ranks, scenario->ranks == 1 ? "" : "s");
  if (scenario->second_group > 0)
    g_string_append_printf(text, ", the last %d as the second group", scenario->second_group);
  if (scenario->collective & ROOTED) g_string_append_printf(text, ", root %d", scenario->root);
  if (scenario->collective != SMPI3_BARRIER) g_string_append_printf(text, ", %" PRId64 " bytes", scenario->bytes);
  if (scenario->collective & REDUCTIONS) g_string_append_printf(text, " in units of %" PRId64, scenario->unit);
  if (scenario->uneven) g_string_append(text, ", uneven blocks");
  if (scenario->in_place) g_string_append(text, ", in place");
  if (scenario->ordered) g_string_append(text, ", an operation that does not commute");
  if (scenario->exact) g_string_append(text, ", an exact operation");
  if (scenario->collective & NEIGHBORHOODS) g_string_append_printf(text, ", on %s", patterns[scenario->neighbors]);
  if (with_places && scenario->machine == NULL)
    g_string_append_printf(text, ", %d to a node%s", scenario->ranks_per_node, scenario->cyclic ? " in turn" : "");
  Smpi3Hardware machine = scenario_machine(scenario);
  for (int dimension = 0; with_places && dimension < machine.dimensions; dimension++)
    g_string_append_printf(text, dimension == 0 ? ", on a torus of %d" : "x%d", machine.shape[dimension]);
  return g_string_free(text, false);
}

// Answers an algorithm's questions about the machine, and lays a call's ranks out on its torus.
#include "smpi3/coll/schedule/builder.h"

const Smpi3Hardware *smpi3_machine(const Smpi3Call *call) {
  Builder *builder = call->team.builder;
  Partitions *kept = builder->host->partitions(builder);
  if (kept->machine != NULL) return kept->machine;
  Smpi3Hardware machine = builder->host->machine(builder);
  return kept->machine = g_memdup2(&machine, sizeof machine);
}

static int part_of_node(const Smpi3Call *call, int rank, Smpi3Level level) {
  Builder *builder = call->team.builder;
  return team_has_rank(call, rank) ? builder->host->place(builder, team_member(call, rank), level) : 0;
}

int smpi3_nic(const Smpi3Call *call, int rank) { return part_of_node(call, rank, LEVEL_NIC); }
int smpi3_gpu(const Smpi3Call *call, int rank) { return part_of_node(call, rank, LEVEL_GPU); }

Smpi3Call smpi3_rail(const Smpi3Call *call, int nic) {
  Smpi3Call on_rail = *call;
  if (nic < 0)
    builder_fail(call->team.builder, "follows a request for rail %d", nic);
  else
    on_rail.team.rail = 1 + (unsigned)(nic % smpi3_machine(call)->nics);
  return on_rail;
}

static int coordinate_of(const Smpi3Hardware *machine, int node, int dimension) {
  for (int lower = 0; lower < dimension; lower++) node /= machine->shape[lower];
  return node % machine->shape[dimension];
}

int smpi3_coordinate(const Smpi3Call *call, int rank, int dimension) {
  const Smpi3Hardware *machine = smpi3_machine(call);
  if (dimension >= 0 && dimension < machine->dimensions)
    return coordinate_of(machine, smpi3_place(call, rank, SMPI3_NODE), dimension);
  builder_fail(call->team.builder, "follows a question about dimension %d, but the network has %d", dimension,
               machine->dimensions);
  return 0;
}

int smpi3_distance(const Smpi3Call *call, int one, int other) {
  Builder *builder = call->team.builder;
  if (!team_has_rank(call, one) || !team_has_rank(call, other)) return 0;
  return builder->host->distance(builder, team_member(call, one), team_member(call, other));
}

// ---- Grids

// Numbers the coordinates that are in use, and moves each rank's position on by its own. Returns how many there are.
static int add_dimension(const Smpi3Call *call, int dimension, int stride, int *positions) {
  int length = smpi3_machine(call)->shape[dimension], count = 0;
  g_autofree int *numbers = g_new0(int, length), *coordinates = g_new(int, call->size);
  for (int rank = 0; rank < call->size; rank++)
    numbers[coordinates[rank] = smpi3_coordinate(call, rank, dimension)] = 1;
  for (int at = 0; at < length; at++) numbers[at] = numbers[at] ? count++ : 0;
  if ((int64_t)stride * count > call->size) return 0;
  for (int rank = 0; rank < call->size; rank++) positions[rank] += stride * numbers[coordinates[rank]];
  return count;
}

// False unless the ranks fill a box.
static bool lay_out_box(const Smpi3Call *call, Smpi3Grid *grid, int *positions) {
  const Partition *nodes = team_partition(call, SMPI3_NODE);
  if (!nodes->equal) return false;
  memcpy(positions, nodes->index_in_part, sizeof(int) * (size_t)call->size);
  int stride = call->size / nodes->count;
  for (int dimension = 0; dimension < smpi3_machine(call)->dimensions; dimension++) {
    int count = add_dimension(call, dimension, stride, positions);
    if (count == 0) return false;
    stride *= count;
    if (count == 1) continue;
    grid->sizes[grid->dimensions] = grid->dimensions == 0 ? stride : count;
    grid->dimensions++;
  }
  return grid->dimensions > 0;
}

// One allocation.
static Smpi3Grid *grid_new(const Smpi3Call *call) {
  Smpi3Grid *grid = g_malloc0(sizeof *grid + 2 * sizeof(int) * (size_t)call->size);
  int *ranks = (int *)(grid + 1), *positions = ranks + call->size;
  if (call->size == 0 || smpi3_machine(call)->dimensions == 0 || !lay_out_box(call, grid, positions)) {
    *grid = (Smpi3Grid){.dimensions = 1, .sizes = {call->size}};
    for (int rank = 0; rank < call->size; rank++) positions[rank] = rank;
  }
  for (int rank = 0; rank < call->size; rank++) ranks[positions[rank]] = rank;
  grid->ranks = ranks;
  grid->positions = positions;
  return grid;
}

// A pipeline asks again for each segment, so the last team's is kept.
static const Smpi3Grid *grid_of_team(const Smpi3Call *call) {
  Builder *builder = call->team.builder;
  __typeof__(builder->last_grid) *last = &builder->last_grid;
  if (last->members != call->team.members || last->stand_in_for != call->team.stand_in_for ||
      last->stand_in != call->team.stand_in)
    *last = (__typeof__(*last)){call->team.members, call->team.stand_in_for, call->team.stand_in,
                                builder_keep(builder, grid_new(call))};
  return last->grid;
}

const Smpi3Grid *smpi3_grid(const Smpi3Call *call) {
  if (call->team.members != NULL) return grid_of_team(call);
  Partitions *kept = call->team.builder->host->partitions(call->team.builder);
  if (kept->grid == NULL) kept->grid = grid_new(call);
  return kept->grid;
}

// Reads a machine's outline from its nodes and its topology.
#include "models/machine/outline.h"

#include "models/platform/lists.h"

G_STATIC_ASSERT(MOST_DIMENSIONS <= SMPI3_MAX_DIMENSIONS);

Smpi3Hardware machine_outline(const Machine *machine) {
  Smpi3Hardware outline = {.nics = machine->nodes->layout.nics, .gpus = machine->nodes->layout.gpus};
  Shape shape;
  if (!machine->topology->is_direct || !shape_parse(machine->topology->facts.shape, &shape, NULL)) return outline;
  outline.dimensions = shape.count;
  memcpy(outline.shape, shape.sizes, sizeof(int) * (size_t)shape.count);
  return outline;
}

int machine_distance(const Machine *machine, RankId one, RankId other) {
  const Nodes *nodes = machine->nodes;
  if (nodes->seats[one].node == nodes->seats[other].node) return 0;
  Trip trip = static_trip(nodes_endpoint(nodes, one), nodes_endpoint(nodes, other));
  g_autofree Hop *hops = g_new(Hop, machine->topology->most_hops);
  return topology_route(machine->topology, &trip, hops);
}

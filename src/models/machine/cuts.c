// Every rate here is at least what the models give, so that no simulation can beat a bound.
#include "models/machine/cuts.h"

#include "models/machine/outline.h"
#include "models/network/loggp.h"
#include "models/node/shared_memory.h"
#include "models/platform/gpu_links.h"

#include <math.h>

static ByteTime with_headers(const Settings *settings, ByteTime each) {
  return each * (1 + (double)settings->network.header / (double)settings->network.mtu);
}

// In bytes a picosecond.
static double rate_of(const Machine *machine, int cable) {
  const Topology *topology = machine->topology;
  if (!topology_has_cable(topology, cable) || topology_is_down(topology, cable)) return 0;
  const LinkClass *class = &topology->classes[topology_cable_class(topology, cable)];
  return class->has_no_queue ? INFINITY : 1 / with_headers(machine->hardware.settings, class->byte_time);
}

static Cut cut_into(const char *name, const int *ranks, const double *rates, int count) {
  Cut cut = {name, .fewest = INT_MAX, .byte_time = INFINITY};
  for (int part = 0; part < count; part++)
    if (ranks[part] > 0)
      cut = (Cut){name,
                  cut.parts + 1,
                  MIN(cut.fewest, ranks[part]),
                  MAX(cut.most, ranks[part]),
                  MIN(cut.byte_time, 1 / rates[part]),
                  false};
  return cut;
}

static Cut by_node(const Machine *machine) {
  const Nodes *nodes = machine->nodes;
  g_autofree int *ranks = g_new0(int, nodes->span);
  g_autofree double *rates = g_new0(double, nodes->span);
  double nic_rate = 1 / least_piece(&machine->hardware.settings->nic.bandwidth);
  for (RankId rank = 0; rank < nodes->ranks; rank++) ranks[nodes->seats[rank].node]++;
  for (Endpoint nic = 0; nic < nodes->span * nodes->layout.nics; nic++)
    rates[nic / nodes->layout.nics] += MIN(rate_of(machine, nic), nic_rate);
  return cut_into("a node's NICs", ranks, rates, nodes->span);
}

// ---- Cuts between switches. The rates are those of the cables that are really cut, so any parting gives a true bound.

enum { NO_PART = -1, SEVERAL_PARTS = -2 };

static int join_parts(int one, int other) { return one == NO_PART || one == other ? other : SEVERAL_PARTS; }

static int end_of(const Topology *topology, int cable, int end) {
  return topology_link_target(topology, link_of(cable, end == 0));
}

// By switch. One without the job's nodes joins the part of those below it, if they have only one. NULL if a switch has
// the nodes of several parts.
static int *parts_of_switches(const Machine *machine, const int *of_nodes) {
  const Topology *topology = machine->topology;
  int count = 0;
  for (int cable = 0; cable < topology->cables; cable++)
    count = MAX(count, MAX(end_of(topology, cable, 0), end_of(topology, cable, 1)) + 1);
  g_autofree int *parts = g_new(int, count);
  g_autofree bool *has_nodes = g_new0(bool, count);
  for (int at = 0; at < count; at++) parts[at] = NO_PART;
  for (Endpoint nic = 0; nic < machine->nodes->span * topology->nics; nic++) {
    int at = topology_switch_of(topology, nic), part = of_nodes[nic / topology->nics];
    if (part == NO_PART) continue;
    if ((parts[at] = join_parts(parts[at], part)) == SEVERAL_PARTS) return NULL;
    has_nodes[at] = true;
  }
  for (int cable = topology->endpoints; cable < topology->cables && !topology->is_direct; cable++) {
    int lower = end_of(topology, cable, 0), upper = end_of(topology, cable, 1);
    if (!has_nodes[upper] && parts[lower] != NO_PART) parts[upper] = join_parts(parts[upper], parts[lower]);
  }
  return g_steal_pointer(&parts);
}

static Cut between_switches(const Machine *machine, const char *name, const int *of_nodes) {
  const Topology *topology = machine->topology;
  const Nodes *nodes = machine->nodes;
  g_autofree int *parts = parts_of_switches(machine, of_nodes);
  if (parts == NULL) return (Cut){0};
  int count = 0;
  for (NodeId node = 0; node < nodes->span; node++) count = MAX(count, of_nodes[node] + 1);
  g_autofree int *ranks = g_new0(int, count);
  g_autofree double *rates = g_new0(double, count);
  for (RankId rank = 0; rank < nodes->ranks; rank++) ranks[of_nodes[nodes->seats[rank].node]]++;
  for (int cable = topology->endpoints; cable < topology->cables; cable++) {
    int ends[2] = {parts[end_of(topology, cable, 0)], parts[end_of(topology, cable, 1)]};
    for (int end = 0; end < 2 && ends[0] != ends[1]; end++)
      if (ends[end] >= 0) rates[ends[end]] += rate_of(machine, cable);
  }
  return cut_into(name, ranks, rates, count);
}

// By node; NO_PART for one that the job does not use.
static int *places_of_nodes(const Machine *machine, Smpi3Level level) {
  const Nodes *nodes = machine->nodes;
  int *places = g_new(int, nodes->span);
  for (NodeId node = 0; node < nodes->span; node++) places[node] = NO_PART;
  for (RankId rank = 0; rank < nodes->ranks; rank++) {
    Place place = machine_place(machine, rank);
    places[place.node] = level == SMPI3_GROUP ? place.group : level == SMPI3_SWITCH ? place.leaf_switch : place.node;
  }
  return places;
}

static Cut by_switch(const Machine *machine) {
  g_autofree int *leaves = places_of_nodes(machine, SMPI3_SWITCH);
  return between_switches(machine, machine->topology->is_direct ? "a node's links" : "a switch's links", leaves);
}

// Turns the places into 0 and 1 at the middle of their range. False if all are the same.
static bool halve(int *places, int count) {
  int least = INT_MAX, most = 0;
  for (const int *place = places; place < places + count; place++)
    if (*place != NO_PART) least = MIN(least, *place), most = MAX(most, *place);
  for (int *place = places; place < places + count; place++)
    if (*place != NO_PART) *place = *place > (least + most) / 2;
  return least < most;
}

// By node, where it lies in the longest dimension.
static int *coordinates_of_nodes(const Machine *machine, const Smpi3Hardware *outline) {
  int *places = places_of_nodes(machine, SMPI3_NODE), length = 1, stride = 1;
  for (int dimension = 0, below = 1; dimension < outline->dimensions; below *= outline->shape[dimension++])
    if (outline->shape[dimension] > length) length = outline->shape[dimension], stride = below;
  for (int *place = places; place < places + machine->nodes->span; place++)
    if (*place != NO_PART) *place = *place / stride % length;
  return places;
}

// Across a torus's longest dimension, or else between groups, or else between leaves. The halves need not be equal.
static Cut in_halves(const Machine *machine) {
  Smpi3Hardware outline = machine_outline(machine);
  g_autofree int *wide =
      outline.dimensions > 0 ? coordinates_of_nodes(machine, &outline) : places_of_nodes(machine, SMPI3_GROUP);
  g_autofree int *leaves = places_of_nodes(machine, SMPI3_SWITCH);
  halve(leaves, machine->nodes->span);
  return between_switches(machine, "the bisection", halve(wide, machine->nodes->span) ? wide : leaves);
}

// ---- Cuts between ranks

static Cut by_gpu(const Machine *machine) {
  const Settings *settings = machine->hardware.settings;
  int gpus = machine->nodes->layout.gpus, most_links = 0;
  GpuLinks links;
  if (machine->nodes->ranks_per_node > gpus || !gpu_links_parse(settings->gpu.links, gpus, &links, NULL))
    return (Cut){0};
  for (int gpu = 0; gpu < gpus; gpu++) {
    int width = 0;
    for (int other = 0; other < links.stops; other++) width += links.widths[gpu][other];
    most_links = MAX(most_links, width);
  }
  double rate = (most_links > 0 ? most_links / settings->gpu.link_bandwidth : 0) + 1 / settings->gpu.bus_bandwidth;
  return (Cut){"a GPU's links", machine->nodes->ranks, 1, 1, 1 / rate, false};
}

// Small messages pass the memory's queue by, as fast as the cores can handle them.
static Cut by_memory(const Machine *machine) {
  const Settings *settings = machine->hardware.settings;
  int ranks = machine->nodes->ranks;
  ByteTime memory = settings->node.rank_cache > 0 ? 0 : least_piece(&settings->node.memory_bandwidth); // none if cached
  double rate = 1 / MAX(memory, least_piece(&settings->node.message_bandwidth));
  if (settings->node.message_rate == 0)
    rate += (double)ranks * UNQUEUED_BYTES / (2 * least_piece(&settings->mpi.shared_overhead));
  return (Cut){"the node's memory", ranks, 1, 1, 1 / rate, true};
}

// A given G spares each message's first byte, which takes g instead. Where that is less, short messages gain, until
// their overheads fill the core.
static ByteTime in_loggp_port(const Machine *machine) {
  const Settings *settings = machine->hardware.settings;
  if (settings->loggp.gap_per_byte == SETTING_AUTO)
    return MAX(with_headers(settings, machine->topology->facts.longest.byte_time),
               least_piece(&settings->nic.bandwidth));
  LogGOPS given = loggp_parameters(settings, machine->topology);
  double gap = (double)given.gap, each = gap;
  if (gap >= given.gap_per_byte) return given.gap_per_byte;
  if (settings->nic.offload == NIC_OFFLOAD_NONE) {
    const Overheads *overheads = &machine->ways[SERVICE_SOFTWARE][REACH_NETWORK].overheads;
    each = MAX(gap, MIN(least_piece(overheads->send.each), least_piece(overheads->receive.each)));
  }
  return given.gap_per_byte * each / (each + given.gap_per_byte - gap);
}

int machine_cuts(const Machine *machine, Cut cuts[MOST_CUTS]) {
  const Settings *settings = machine->hardware.settings;
  int count = 0;
  if (machine->links == NULL) {
    cuts[0] = (Cut){"a rank's port", machine->nodes->ranks, 1, 1, in_loggp_port(machine), false};
    return 1;
  }
  // What the NICs or the switches run takes neither of these ways. No switch lies between the ranks of one NIC.
  bool has_several_nics = machine->nodes->used * machine->nodes->layout.nics > 1;
  bool is_offloaded = settings->nic.offload != NIC_OFFLOAD_NONE ||
                      (settings->network.offload != NETWORK_OFFLOAD_NONE && has_several_nics);
  if (!is_offloaded && settings->placement.buffers == BUFFERS_ON_GPU)
    cuts[count++] = by_gpu(machine);
  else if (!is_offloaded && machine->nodes->used == 1)
    cuts[count++] = by_memory(machine);
  if (machine->nodes->used == 1) return count;
  if (machine->topology->kind == &imported) return count;
  cuts[count++] = by_node(machine);
  cuts[count++] = by_switch(machine);
  cuts[count++] = in_halves(machine);
  return count;
}

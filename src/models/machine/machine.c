// Puts a machine together from its parts, and links their legs into a way for each service and reach:
//
//   between nodes    core -> port -> links -> buses and NICs' latency -> port [-> atomic unit] -> handler
//   inside a node    core -> shared memory -> core
//   through a NIC    core -> port -> loop -> port [-> atomic unit] -> handler
//   under loggp      core -> the sender's port -> the receiver's [-> atomic unit] -> handler
//   to the switches  core -> port -> the tree's leaf, and from the tree -> port -> core
//   to storage       latency -> the node's link and the servers -> the sender
//
// Where ranks have GPUs, those come before the first port and after the last, and in place of shared memory.
#include "models/machine/machine.h"

#include "models/gpu/gpus.h"
#include "models/machine/plugins.h"
#include "models/network/links.h"
#include "models/network/loggp.h"
#include "models/nic/rails.h"
#include "models/node/memory.h"

// The legs that ways are made of, each linked to all that follows it.
typedef struct {
  Plugins *plugins;
  const Leg *arrival, *atomic, *shared_memory;
  Leg send, network, ends, receive; // between two NICs
  Gpus *gpus;                       // NULL if the buffers are the host's
} Parts;

static void arrive(const Leg *leg, Message *message, G_GNUC_UNUSED SimTime time) {
  const MachineJob *job = leg->part;
  job->arrived(job->listener, message);
}

static const Leg *into_nic(Machine *machine, const Parts *parts, const Leg *next) {
  return leg_before(&machine->hardware, plugins_replace(parts->plugins, PLUGIN_RECEIVE, nic_receive_leg(machine->nics)),
                    next);
}

static const Leg *through_nics(Machine *machine, const Parts *parts, Reach reach, const Leg *handler) {
  Hardware *hardware = &machine->hardware;
  if (reach <= REACH_NIC) {
    const Leg *next = leg_before(hardware, nic_loop_leg(), into_nic(machine, parts, handler));
    return leg_before(hardware, plugins_replace(parts->plugins, PLUGIN_SEND, nic_loop_send_leg(machine->nics)), next);
  }
  const Leg *next = parts->gpus != NULL ? gpus_from_nic(parts->gpus, handler) : handler;
  next = leg_before(hardware, plugins_replace(parts->plugins, PLUGIN_RECEIVE, parts->receive), next);
  next = leg_before(hardware, parts->ends, next);
  next = leg_before(hardware, in_network(plugins_replace(parts->plugins, PLUGIN_NETWORK, parts->network)), next);
  next = leg_before(hardware, plugins_replace(parts->plugins, PLUGIN_SEND, parts->send), next);
  return parts->gpus != NULL ? gpus_to_nic(parts->gpus, next) : next;
}

// No core copies what lies in a GPU.
static Overheads network_overheads(const Settings *s, bool cores_copy) {
  const SizePieces *per_byte =
      cores_copy && !is_zero_for_all(&s->mpi.overhead_per_byte) ? &s->mpi.overhead_per_byte : NULL;
  return (Overheads){{&s->mpi.send_overhead, .per_byte = per_byte}, {&s->mpi.receive_overhead, .per_byte = per_byte}};
}

// Atomics of the NIC are not atomic with those of the cores, so a neighbour's go through the NIC like anyone's.
static Way way_by_links(Machine *machine, const Parts *parts, Service service, Reach reach, const Leg *handler) {
  const Settings *settings = machine->hardware.settings;
  if (reach == REACH_NETWORK || service == SERVICE_ATOMIC || service == SERVICE_TRIGGERED || service == SERVICE_SWITCH)
    return (Way){network_overheads(settings, parts->gpus == NULL), through_nics(machine, parts, reach, handler),
                 service};
  Overhead overhead = {.each = &settings->mpi.shared_overhead};
  return (Way){{overhead, overhead}, parts->shared_memory, service == SERVICE_MATCHING ? SERVICE_SOFTWARE : service};
}

static Way way_by_loggp(Machine *machine, Service service, Reach reach, const Leg *handler) {
  Way way = {network_overheads(machine->hardware.settings, true),
             reach == REACH_SELF ? handler : loggp_legs(machine->nics, machine->topology, handler), service};
  loggp_set_overheads(&machine->hardware, machine->topology, &way.overheads);
  return way;
}

// On a machine without latency, a result is due before the library has been asked for it.
static void leave_switches(const Leg *leg, Message *message, SimTime time) {
  leg_leave(leg, message, time_later(time, leg->hardware->events->now));
}

static void lay_ways_of_switches(Machine *machine, const Parts *parts) {
  Hardware *hardware = &machine->hardware;
  const Leg *gather = leg_before(hardware, in_network((Leg){.cross = arrive, .part = &machine->job}), NULL);
  machine->ways[SERVICE_SWITCH][REACH_SELF].first = switches_legs(machine->switches, gather);
  machine->to_switches = leg_before(hardware, delay_leg(hardware, 0), gather);
  Leg leave = in_network((Leg){.cross = leave_switches, .ahead_below = ANY_SIZE});
  machine->from_switches = leg_before(hardware, in_network(delay_leg(hardware, NOTE_LATENCY)), parts->arrival);
  machine->into_nic =
      leg_before(hardware, leave, machine->links != NULL ? into_nic(machine, parts, parts->arrival) : parts->arrival);
}

static void lay_ways(Machine *machine, const Parts *parts) {
  Hardware *hardware = &machine->hardware;
  machine->ways = arena_alloc(hardware->arena, SERVICES * sizeof *machine->ways);
  for (Service service = 0; service < SERVICES; service++)
    for (Reach reach = 0; reach < REACHES; reach++) {
      const Leg *handler = service == SERVICE_ATOMIC ? parts->atomic : parts->arrival;
      machine->ways[service][reach] = machine->links != NULL ? way_by_links(machine, parts, service, reach, handler)
                                                             : way_by_loggp(machine, service, reach, handler);
    }
  // These leave from no rank's port, or reach none.
  for (Reach reach = 0; reach < REACH_NETWORK; reach++) machine->ways[SERVICE_CHECK][reach].first = parts->arrival;
  machine->ways[SERVICE_CHECK][REACH_NETWORK].first =
      leg_before(hardware, delay_leg(hardware, 0),
                 leg_before(hardware, in_network(delay_leg(hardware, NOTE_LATENCY)), parts->arrival));
  machine->ways[SERVICE_STORAGE][REACH_SELF].first = storage_legs(hardware, parts->arrival);
  lay_ways_of_switches(machine, parts);
}

static bool add_gpus(Hardware *hardware, Parts *parts, GError **error) {
  if (hardware->settings->placement.buffers == BUFFERS_ON_HOST) return true;
  parts->gpus =
      gpus_new(hardware, leg_before(hardware, parts->network, leg_before(hardware, parts->ends, NULL)), error);
  if (parts->gpus != NULL) parts->shared_memory = gpus_within_node(parts->gpus, parts->shared_memory);
  return parts->gpus != NULL;
}

static bool add_network(Machine *machine, Parts *parts, GError **error) {
  Hardware *hardware = &machine->hardware;
  if ((machine->links = links_new(hardware, machine->topology, error)) == NULL) return false;
  parts->shared_memory = leg_before(hardware, shared_memory_leg(machine->memory), parts->arrival);
  Leg network =
      hardware->settings->network.model == NETWORK_FLOW ? flow_leg(machine->links, error) : packet_leg(machine->links);
  switches_use_links(machine->switches, machine->links);
  if (network.list == NULL) return false;
  parts->send = rails_through_nics(hardware, nic_send_leg(machine->nics));
  parts->network = rails_through_network(hardware, in_network(network));
  parts->ends =
      rails_through_nics(hardware, in_network(nic_ends_leg(machine->nics, leg_before(hardware, network, NULL))));
  parts->receive = rails_through_nics(hardware, nic_receive_leg(machine->nics));
  return add_gpus(hardware, parts, error) && plugins_load(parts->plugins, hardware, error);
}

// The job's own settings, in which a rank has its share of what the idle cores leave of the caches.
static const Settings *with_caches_shared(Arena *arena, const Settings *settings, const Nodes *nodes) {
  if (settings->node.rank_cache == 0) return settings;
  Settings *own = ARENA_NEW(arena, Settings, 1);
  *own = *settings;
  own->node.rank_cache = rank_cache_in(nodes, settings->node.rank_cache);
  return own;
}

static bool assemble(Machine *machine, Arena *arena, const Platform *platform, GError **error) {
  const Settings *settings = platform_settings(platform);
  Hardware *hardware = &machine->hardware;
  NodesRequest request =
      cores_request(settings, machine->job.ranks, machine->job.ranks_per_node, machine->job.threads_per_rank);
  request.seats = machine->job.seats;
  request.spare = machine->job.spare;
  request.successors = machine->job.successors;
  const Nodes *nodes = machine->nodes = nodes_new(arena, platform, &request, error);
  if (nodes == NULL) return false;
  hardware_init(hardware, with_caches_shared(arena, settings, nodes), nodes, arena, events_new(arena));
  if ((machine->cores = cores_new(hardware, error)) == NULL ||
      (machine->topology = topology_new(arena, settings, nodes->span, nodes->layout.nics, error)) == NULL)
    return false;
  bool has_links = settings->network.model != NETWORK_LOGGP;
  machine->memory = memory_new(hardware);
  machine->nics = nics_new(machine->memory, !has_links);
  machine->switches = switches_new(machine->nics, machine->topology);
  Parts parts = {.plugins = ARENA_NEW(arena, Plugins, 1),
                 .arrival =
                     leg_before(hardware, (Leg){.cross = arrive, .part = &machine->job, .is_at_target = true}, NULL)};
  if (has_links && !add_network(machine, &parts, error)) return false;
  parts.atomic =
      leg_before(hardware, plugins_replace(parts.plugins, PLUGIN_ATOMIC, nic_atomic_leg(machine->nics)), parts.arrival);
  lay_ways(machine, &parts);
  return true;
}

Machine *machine_new(const Platform *platform, const MachineJob *job, GError **error) {
  Arena *arena = arena_new();
  Machine *machine = ARENA_NEW(arena, Machine, 1);
  machine->job = *job;
  if (assemble(machine, arena, platform, error)) return machine;
  arena_free(arena);
  return NULL;
}

void machine_free(Machine *machine) { arena_free(machine->hardware.arena); }

Place machine_place(const Machine *machine, RankId rank) {
  const Topology *topology = machine->topology;
  Place place = nodes_core(machine->nodes, rank)->place;
  const Seat *seat = &machine->nodes->seats[rank];
  place.node = seat->node;
  place.nic = (int16_t)seat->nic;
  place.gpu = (int16_t)seat->gpu;
  place.leaf_switch = topology_switch_of(topology, place.node * topology->nics);
  place.group = topology_group_of(topology, place.leaf_switch);
  return place;
}

double machine_price(const Machine *machine) {
  const Settings *settings = machine->hardware.settings;
  return topology_price(machine->topology, settings) +
         settings->price.gpu * machine->topology->wanted_nodes * machine->nodes->layout.gpus;
}

IdleCost machine_idle_cost(const Machine *machine, const Message *message) {
  const Way *way = machine_way(machine, message);
  IdleCost sum = {0, 0};
  for (const Leg *leg = way->first; leg != NULL; leg = leg->next) {
    IdleCost cost = leg_idle_cost(leg, message);
    sum = (IdleCost){time_sum(sum.latency, cost.latency), time_sum(sum.transfer, cost.transfer)};
  }
  sum.transfer = time_later(sum.transfer - way_head_start(way, message), 0);
  return sum;
}

NicHandler machine_nic_handler(Machine *machine, const Message *message) {
  const Settings *settings = machine->hardware.settings;
  if (message->service == SERVICE_TRIGGERED)
    return (NicHandler){nic_engine(machine->nics, message->target), settings->nic.offload_step_cost,
                        settings->nic.bus_latency};
  if (message->service == SERVICE_MATCHING)
    return (NicHandler){nic_engine(machine->nics, message->target), .step_cost = settings->nic.match_cost};
  return (NicHandler){0};
}

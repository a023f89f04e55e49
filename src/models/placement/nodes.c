// Deals ranks to nodes, then each node's ranks to its cores, NICs and GPUs.
#include "models/placement/nodes.h"

#include "models/placement/hostfile.h"
#include "models/platform/refusal.h"
#include "models/random.h"
#include "models/topology/hosts.h"

enum { DEFAULT_CORES = 64, MOST_RAIL_SEATS = 1 << 28 };

typedef struct {
  const Settings *settings;
  const NodesRequest *request;
  Hosts hosts; // with their own cores only if those count
  int cores;   // of the largest node
  int gpus;    // that hold ranks' buffers
} Offer;

static int cores_of(const Offer *offer, NodeId node) {
  return offer->hosts.cores != NULL && node < offer->hosts.count ? offer->hosts.cores[node] : offer->cores;
}

static int threads_of(const NodesRequest *request) { return CLAMP(request->threads_per_rank, 1, MOST_CORES); }

// How many ranks fit in a node if each has `width` cores, and its helpers' besides.
static int slots_in(const NodesRequest *request, int cores, int width) {
  return (cores - request->helper_cores_per_node) / (width + request->helper_cores_per_rank);
}

// How many ranks a node is dealt. Among hosts that differ, one that is too small for --ppn gets none.
static int share_of(const Offer *offer, NodeId node) {
  int asked = offer->request->ranks_per_node, cores = cores_of(offer, node);
  if (cores < offer->cores && slots_in(offer->request, cores, 1) < MAX(asked, 1)) return 0;
  int most = offer->gpus > 0 ? offer->gpus : G_MAXINT;
  return asked > 0 ? asked : CLAMP(slots_in(offer->request, cores, threads_of(offer->request)), 1, most);
}

// The nodes that the job gets, in the order in which it fills them. Those past the platform's last are refused later.
static GArray *choose_nodes(const Offer *offer) {
  const Settings *settings = offer->settings;
  int ranks = offer->request->ranks, machine = MAX(offer->hosts.count, divide_up(ranks, share_of(offer, G_MAXINT)));
  bool is_random = settings->placement.nodes == PLACEMENT_RANDOM;
  g_autofree NodeId *order = g_new(NodeId, is_random ? machine : 0);
  for (int i = 0; is_random && i < machine; i++) order[i] = i;
  GArray *chosen = g_array_new(false, false, sizeof(NodeId));
  for (int i = 0, seated = 0; seated < ranks; i++) {
    NodeId node = i;
    if (is_random && i < machine) {
      int other = i + (int)(random_from((uint64_t)settings->placement.seed, (uint64_t)i) % (uint64_t)(machine - i));
      node = order[other];
      order[other] = order[i];
    }
    seated += share_of(offer, node);
    if (share_of(offer, node) > 0) g_array_append_val(chosen, node);
  }
  return chosen;
}

// Cyclic placement gives each node with room one rank in a round, and the others fill it.
static void deal_to_nodes(const Offer *offer, Seat *seats) {
  g_autoptr(GArray) chosen = choose_nodes(offer);
  bool is_cyclic = offer->settings->placement.nodes == PLACEMENT_CYCLIC;
  for (int rank = 0, round = 0; rank < offer->request->ranks; round++)
    for (guint i = 0; i < chosen->len; i++) {
      NodeId node = g_array_index(chosen, NodeId, i);
      int count = is_cyclic ? round < share_of(offer, node) : share_of(offer, node);
      for (; count > 0 && rank < offer->request->ranks; count--) seats[rank++].node = node;
    }
}

// The first core of each run of `width` that a rank may have. Ghosts have the node's last cores, and a progress thread
// its rank's last. No run lies across two NUMA domains, unless that would leave fewer than are `needed`.
static GArray *cut_slots(const NodeLayout *layout, int cores, int width, int needed) {
  GArray *slots = g_array_new(false, false, sizeof(int));
  for (int core = 0; core + width <= cores; core++)
    if (layout->cores[core].place.numa == layout->cores[core + width - 1].place.numa) {
      g_array_append_val(slots, core);
      core += width - 1;
    }
  if ((int)slots->len >= needed) return slots;
  g_array_set_size(slots, 0);
  for (int core = 0; core + width <= cores; core += width) g_array_append_val(slots, core);
  return slots;
}

// In the order in which ranks take them.
static int *order_slots(const Settings *settings, const NodeLayout *layout, const int *slots, int count) {
  int *cores = g_memdup2(slots, sizeof(int) * (size_t)count);
  if (settings->placement.cores != BINDING_CYCLIC) return cores;
  g_autofree int *next = g_new0(int, layout->numa_domains);
  for (int taken = 0, numa = 0; taken < count; numa = (numa + 1) % layout->numa_domains) {
    while (next[numa] < count && layout->cores[slots[next[numa]]].place.numa != numa) next[numa]++;
    if (next[numa] < count) cores[taken++] = slots[next[numa]++];
  }
  return cores;
}

// Takes the least used of the devices that are `near`, or of all if none of those has `room` for another user.
static int8_t take_device(int *users, int devices, uint64_t near, int room) {
  int nearest = -1, any = 0;
  for (int device = 0; device < devices; device++) {
    if ((near >> device & 1) != 0 && (nearest < 0 || users[device] < users[nearest])) nearest = device;
    if (users[device] < users[any]) any = device;
  }
  int taken = nearest >= 0 && users[nearest] < room ? nearest : any;
  users[taken]++;
  return (int8_t)taken;
}

// A rank shares a GPU only where all are taken, and uses its GPU's NIC.
static void move_to_gpus(const NodeLayout *layout, Seat *seats, int ranks) {
  int gpu_users[MOST_GPUS] = {0}, nic_users[MOST_NICS] = {0};
  int8_t nics[MOST_GPUS] = {0};
  for (int gpu = 0; gpu < layout->gpus; gpu++)
    nics[gpu] = take_device(nic_users, layout->nics, layout->nics_near_gpu[gpu], G_MAXINT);
  for (Seat *seat = seats; seat < seats + ranks; seat++) {
    seat->gpu =
        take_device(gpu_users, layout->gpus, layout->cores[seat->core].nearest_gpus, divide_up(ranks, layout->gpus));
    seat->nic = nics[seat->gpu];
  }
}

// Every node is laid out like the fullest, so that a rank's core does not depend on how full its own is.
static Seat *seat_one_node(const Settings *settings, const NodeLayout *layout, int ranks, const GArray *slots) {
  g_autofree int *cores = order_slots(settings, layout, (const int *)slots->data, (int)slots->len);
  Seat *seats = g_new0(Seat, ranks);
  int users[MOST_NICS] = {0};
  for (int i = 0; i < ranks; i++) {
    int core = cores[settings->placement.cores == BINDING_SPREAD ? i * (int)slots->len / ranks : i];
    seats[i] =
        (Seat){0, (int16_t)core, take_device(users, layout->nics, layout->cores[core].nearest_nics, G_MAXINT), -1};
  }
  if (settings->placement.buffers == BUFFERS_ON_GPU) move_to_gpus(layout, seats, ranks);
  return seats;
}

static bool refuse_crowding(const NodesRequest *request, int ranks, int cores, GError **error) {
  int needed = ranks * (1 + request->helper_cores_per_rank) + request->helper_cores_per_node;
  return refuse(error,
                "%d ranks on a node need %d cores%s, and it has %d; lower --ppn, or change node.cores or node.topology",
                ranks, needed, needed > ranks ? " with those of mpi.progress" : "", cores);
}

// With --ppn, ranks divide the node between them. Without, each has a core for each thread while there are enough.
static int cores_owned(const NodesRequest *request, int cores, int ranks) {
  int share = (cores - request->helper_cores_per_node) / MAX(ranks, request->ranks_per_node);
  return CLAMP(share - request->helper_cores_per_rank, 1, request->ranks_per_node > 0 ? cores : threads_of(request));
}

static bool count_nodes(const Offer *offer, Nodes *nodes, GError **error) {
  for (RankId rank = 0; rank < nodes->ranks; rank++) nodes->span = MAX(nodes->span, nodes->seats[rank].node + 1);
  if (nodes->span > MOST_NODES) return refuse(error, "%d nodes are past the limit of %d", nodes->span, MOST_NODES);
  g_autofree int *filled = g_new0(int, nodes->span);
  for (RankId rank = 0; rank < nodes->ranks; rank++) nodes->used += filled[nodes->seats[rank].node]++ == 0;
  for (NodeId node = 0; node < nodes->span; node++) {
    if (filled[node] == 0) continue;
    if (filled[node] > slots_in(offer->request, cores_of(offer, node), 1))
      return refuse_crowding(offer->request, filled[node], cores_of(offer, node), error);
    nodes->cores_per_rank =
        MIN(nodes->cores_per_rank, cores_owned(offer->request, cores_of(offer, node), filled[node]));
    nodes->ranks_per_node = MAX(nodes->ranks_per_node, filled[node]);
  }
  return true;
}

static void seat_ranks(const Offer *offer, const Nodes *nodes, Seat *seats) {
  const NodesRequest *request = offer->request;
  int width = nodes->seat_width;
  int needed = threads_of(request) > 1 ? MAX(nodes->ranks_per_node, request->ranks_per_node) : G_MAXINT;
  g_autoptr(GArray) slots = cut_slots(&nodes->layout, offer->cores - request->helper_cores_per_node,
                                      width + request->helper_cores_per_rank, needed);
  g_autofree Seat *pattern = seat_one_node(offer->settings, &nodes->layout, nodes->ranks_per_node, slots);
  g_autofree int *filled = g_new0(int, nodes->span);
  for (Seat *seat = seats; seat < seats + nodes->ranks; seat++) {
    const Seat *model = &pattern[filled[seat->node]++];
    *seat = (Seat){seat->node, model->core, model->nic, model->gpu};
  }
}

// A node that no topology describes has no real number of cores.
static double cache_share(const Settings *settings, const Nodes *nodes) {
  int cache = nodes_core(nodes, 0)->cache, cores = 0, ranks = 0;
  if (settings->node.topology[0] == '\0' || cache < 0) return 1;
  for (int core = 0; core < nodes->layout.core_count; core++) cores += nodes->layout.cores[core].cache == cache;
  for (RankId rank = 0; rank < nodes->ranks; rank++)
    ranks += nodes->seats[rank].node == nodes->seats[0].node && nodes_core(nodes, rank)->cache == cache;
  return MAX((double)cores / ranks, 1);
}

static bool add_rail_seats(Arena *arena, const Settings *settings, Nodes *nodes, GError **error) {
  int nics = nodes->layout.nics;
  bool changes_nics = settings->network.rails == WIRING_PLANES || (has_kernels(settings) && settings->nccl.pxn);
  for (RankId rank = 0; rank < nodes->ranks; rank++) changes_nics |= seat_stripes(&nodes->seats[rank], settings);
  nodes->has_rail_seats = nics > 1 && changes_nics;
  if (!nodes->has_rail_seats) return true;
  if ((int64_t)nodes->ranks * nics > MOST_RAIL_SEATS)
    return refuse(error, "%d ranks on %d rails each are past the limit of %d in all", nodes->ranks, nics,
                  MOST_RAIL_SEATS);
  Seat *seats = ARENA_NEW(arena, Seat, (size_t)nodes->ranks * (size_t)(nics + 1));
  for (RankId rank = 0; rank < nodes->ranks; rank++) {
    Seat own = seats[rank] = nodes->seats[rank];
    for (own.nic = 0; own.nic < nics; own.nic++) seats[nodes_seat_at(nodes, rank, own.nic)] = own;
  }
  nodes->seats = seats;
  return true;
}

// For a platform that does not say: as many as its largest host has, or else enough for the job.
static int cores_wanted(const Offer *offer) {
  const NodesRequest *request = offer->request;
  int most = 0, width = threads_of(request) + request->helper_cores_per_rank;
  // A rank with threads must get its share of the node even if the job does not fill it.
  int ranks = CLAMP(threads_of(request) > 1 ? request->ranks_per_node : MIN(request->ranks_per_node, request->ranks), 1,
                    MOST_CORES);
  for (int host = 0; offer->hosts.cores != NULL && host < offer->hosts.count; host++)
    most = MAX(most, offer->hosts.cores[host]);
  return most > 0 ? most : MAX(ranks * width + request->helper_cores_per_node, DEFAULT_CORES);
}

Nodes *nodes_new(Arena *arena, const Platform *platform, const NodesRequest *request, GError **error) {
  const Settings *settings = platform_settings(platform);
  Offer offer = {.settings = settings, .request = request};
  if (!hosts_read(arena, platform, &offer.hosts, error)) return NULL;
  if (settings->node.cores != SETTING_AUTO || settings->node.topology[0] != '\0') offer.hosts.cores = NULL;
  Seat *seats = ARENA_NEW(arena, Seat, request->ranks + request->successors);
  Nodes *nodes = ARENA_NEW(arena, Nodes, 1);
  *nodes = (Nodes){.seats = seats, .ranks = request->ranks, .cores_per_rank = MOST_CORES};
  g_autofree Settings *wired = g_memdup2(settings, sizeof *settings);
  if (settings->node.nics == SETTING_AUTO && offer.hosts.nics > 0) wired->node.nics = offer.hosts.nics;
  if (!node_layout_read(arena, wired, cores_wanted(&offer), &nodes->layout, error)) return NULL;
  offer.cores = nodes->layout.core_count;
  if (settings->placement.buffers == BUFFERS_ON_GPU) offer.gpus = nodes->layout.gpus;
  if (request->seats != NULL)
    memcpy(seats, request->seats, sizeof *seats * (size_t)request->ranks);
  else if (settings->placement.hostfile[0] == '\0')
    deal_to_nodes(&offer, seats);
  else if (!place_by_hostfile(platform, &offer.hosts, request->ranks, share_of(&offer, G_MAXINT), seats, error))
    return NULL;
  if (!count_nodes(&offer, nodes, error)) return NULL;
  nodes->seat_width = threads_of(request) > 1 ? nodes->cores_per_rank : 1;
  if (request->seats == NULL || request->seats[0].core == ANY_CORE) seat_ranks(&offer, nodes, seats);
  nodes->cache_share = cache_share(settings, nodes);
  for (; nodes->ranks < request->ranks + request->successors; nodes->ranks++)
    seats[nodes->ranks] = seats[nodes->ranks - request->spare];
  return add_rail_seats(arena, settings, nodes, error) ? nodes : NULL;
}

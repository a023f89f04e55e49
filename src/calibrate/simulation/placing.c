// Finds a simulated job that places a series' ranks as the measured ones were.
#include "base/words.h"
#include "calibrate/simulation/simulation.h"
#include "models/machine/machine.h"
#include "models/platform/refusal.h"
#include "smpi3/coll/schedule/kinds.h"

enum { MOST_NODES_SEARCHED = 1 << 14 };

char **series_overrides(const Job *base, const Series *series, char *const *values) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  words_add_all(words, base->overrides);
  words_add_all(words, values);
  if (series->is.between >= SHARE_SWITCH) g_strv_builder_add(words, "placement.nodes=block");
  if (series->is.algorithm != NULL) {
    g_autofree char *forced =
        g_strdup_printf("collectives.%s=%s", collective_name(series->is.collective), series->is.algorithm);
    g_strv_builder_add(words, forced);
  }
  g_auto(GStrv) own = g_strsplit(series->is.settings != NULL ? series->is.settings : "", " ", -1);
  for (char **word = own; *word != NULL; word++)
    if (**word != '\0') g_strv_builder_add(words, *word);
  return g_strv_builder_end(words);
}

static Sharing shared_with_first(const Machine *machine, RankId rank) {
  Place first = machine_place(machine, 0), other = machine_place(machine, rank);
  if (first.node != other.node)
    return first.leaf_switch == other.leaf_switch ? SHARE_SWITCH
           : first.group == other.group           ? SHARE_GROUP
                                                  : SHARE_NETWORK;
  const Nodes *nodes = machine->nodes;
  const Core *cores = nodes->layout.cores;
  int cache = cores[nodes->seats[0].core].cache;
  if (cache >= 0 && cache == cores[nodes->seats[rank].core].cache) return SHARE_CACHE;
  return first.package != other.package ? SHARE_NODE : first.numa == other.numa ? SHARE_NUMA : SHARE_SOCKET;
}

static Machine *build(const Platform *platform, Series *series, GError **error) {
  MachineJob job = {.ranks = series->job_ranks, .ranks_per_node = series->job_ranks_per_node};
  Machine *machine = machine_new(platform, &job, error);
  if (machine != NULL) series->nics = machine->nodes->layout.nics;
  return machine;
}

static bool find_partner(const Machine *machine, Series *series) {
  for (series->partner = 1; series->partner < series->job_ranks; series->partner++)
    if (shared_with_first(machine, series->partner) == series->is.between) return true;
  return false;
}

// The pair keeps its seats, and has the node's caches to itself.
static void leave_pair_alone(const Machine *machine, Series *series) {
  const Seat *seats = machine->nodes->seats;
  if (seats[0].node != seats[series->partner].node) return;
  series->seats = g_memdup2((Seat[]){seats[0], seats[series->partner]}, 2 * sizeof(Seat));
  series->job_ranks = series->job_ranks_per_node = 2;
  series->partner = 1;
}

static bool place_within_node(const Platform *platform, Series *series, GError **error) {
  series->job_ranks = 1;
  g_autoptr(Machine) empty = build(platform, series, error);
  if (empty == NULL) return false;
  const NodeLayout *layout = &empty->nodes->layout;
  series->job_ranks = series->job_ranks_per_node = series->on_gpus ? MAX(layout->gpus, 2) : layout->core_count;
  g_autoptr(Machine) machine = build(platform, series, error);
  if (machine == NULL) return false;
  bool is_found = find_partner(machine, series);
  if (!is_found) series->partner = 1; // what the cores share matters little between GPUs
  leave_pair_alone(machine, series);
  return is_found || series->on_gpus ||
         refuse(error, "no two cores of the platform's node share just a %s; describe the node with node.topology",
                sharing_names[series->is.between]);
}

static bool place_between_nodes(const Platform *platform, Series *series, GError **error) {
  for (series->job_ranks = 2; series->job_ranks <= MOST_NODES_SEARCHED;
       series->job_ranks += (series->job_ranks + 1) / 2) {
    g_autoptr(Machine) machine = build(platform, series, NULL);
    if (machine == NULL) break;
    if (find_partner(machine, series)) return true;
  }
  return refuse(error, "no two of the platform's first nodes share just a %s; describe the network with network.shape",
                sharing_names[series->is.between]);
}

// Ranks 0 and 1 of a full node sit as they do when the node is full. A table counts only the two that took part, so
// they are taken to sit as in the fullest job.
static bool place_in_order(const Platform *platform, Series *series, int fullest, GError **error) {
  if (is_pair(&series->is) && series->is.ranks_per_node == 2 && !series->on_gpus && series->is.settings == NULL)
    series->job_ranks_per_node = MAX(fullest, 2);
  if (is_pair(&series->is)) series->job_ranks = MAX(series->job_ranks, series->job_ranks_per_node);
  g_autoptr(Machine) machine = build(platform, series, error);
  if (machine != NULL && series->job_ranks > 1) series->shared = shared_with_first(machine, 1);
  if (machine != NULL && is_pair(&series->is)) leave_pair_alone(machine, series);
  return machine != NULL;
}

bool series_lacks_gpus(const Job *base, const Series *series) {
  g_auto(GStrv) overrides = series_overrides(base, series, NULL);
  Platform *platform = platform_load(base->platform, (const char *const *)overrides, NULL);
  if (platform == NULL) return false;
  g_autofree Settings *settings = g_memdup2(platform_settings(platform), sizeof(Settings));
  platform_free(platform);
  if (settings->placement.buffers == BUFFERS_ON_HOST) return false;
  settings->placement.buffers = BUFFERS_ON_HOST;
  Arena *arena = arena_new();
  NodeLayout layout;
  bool lacks = node_layout_read(arena, settings, 1, &layout, NULL) && layout.gpus == 0;
  arena_free(arena);
  return lacks;
}

static bool series_place(const Job *base, Series *series, int fullest, GError **error) {
  series->job_ranks = series->is.ranks;
  series->job_ranks_per_node = series->is.ranks_per_node;
  series->partner = 1;
  series->shared = series->is.between;
  g_auto(GStrv) overrides = series_overrides(base, series, NULL);
  Platform *platform = platform_load(base->platform, (const char *const *)overrides, error);
  series->on_gpus = platform != NULL && platform_settings(platform)->placement.buffers == BUFFERS_ON_GPU;
  series->by_kernels =
      platform != NULL && has_kernels(platform_settings(platform)) && series->is.collective & ~SMPI3_BARRIER;
  bool placed = platform != NULL && (series->shared == SHARE_UNSAID ? place_in_order(platform, series, fullest, error)
                                     : series->shared <= SHARE_NODE ? place_within_node(platform, series, error)
                                                                    : place_between_nodes(platform, series, error));
  platform_free(platform);
  return placed || blame(error, "%s: ", series->origin);
}

bool measurements_place(const Job *base, Measurements *all, GError **error) {
  int fullest = 0;
  EACH_SERIES(series, all->series) {
    if (is_pair(&series->is)) continue;
    if (!series_place(base, series, 0, error)) return false;
    if (series->is.loop <= LOOP_COLLECTIVE && series->is.settings == NULL)
      fullest = MAX(fullest, MIN(series->is.ranks_per_node, series->is.ranks));
  }
  EACH_SERIES(series, all->series)
  if (is_pair(&series->is) && !series_place(base, series, fullest, error)) return false;
  return true;
}

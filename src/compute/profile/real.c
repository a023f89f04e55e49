// A rank's nth burst at a site takes the time of a recorded rank's nth. So unlike kernels that share a site keep their
// own times, and the real machine's variation carries over. A visit counts even if its burst was too short to charge.
#include "compute/profile/real.h"

#include "compute/profile/file.h"
#include "engine/workers/merge.h"
#include "report/output/figures.h"
#include "trace/common/sites.h"

static const double telling_share = 0.2; // of the compute

typedef struct {
  const SimTime *times;
  gsize count;
} Series;

typedef struct {
  int number;
  Series *by_rank; // of the trace; NULL if it lacks the site
} Site;

typedef struct {
  IntMap visits; // by the sites' numbers
  int last_call; // as `calls` numbers it
} Visitor;

struct RealBursts {
  Observer observer;
  const char *path, *warning;
  int ranks;
  GHashTable *named;
  IntMap by_burst, by_calls; // to the same sites, or to `unknown`
  Site unknown;
  Sites *calls;
  Visitor *visitors;
  double host_seconds, real_seconds, unknown_seconds;
};

static const Site *site_named(const RealBursts *real, SiteName name) {
  const Site *site = g_hash_table_lookup(real->named, site_name_key(name));
  return site != NULL ? site : &real->unknown;
}

static void on_called(Observer *observer, RankId rank, G_GNUC_UNUSED const Tally *call, G_GNUC_UNUSED Interval when) {
  RealBursts *real = (RealBursts *)observer;
  Visitor *visitor = &real->visitors[rank];
  int from = visitor->last_call, to = visitor->last_call = site_of_rank(real->calls, rank);
  MapValue *known = int_map_at(&real->by_calls, (int64_t)from << 32 | to);
  if (known->pointer == NULL)
    known->pointer =
        (void *)site_named(real, site_name_from(site_call(real->calls, from), site_source(real->calls, from),
                                                site_source(real->calls, to)));
  int_map_at(&visitor->visits, ((const Site *)known->pointer)->number)->number++;
}

// Rank 0 often has work of its own, so it stands for no other rank if it can be helped.
static Series series_for(const RealBursts *real, const Site *site, RankId rank) {
  int others = real->ranks - 1;
  if (rank == 0 && site->by_rank[0].count > 0) return site->by_rank[0];
  for (int turn = 0; turn < others; turn++) {
    Series series = site->by_rank[1 + (MAX(rank - 1, 0) + turn) % others];
    if (series.count > 0) return series;
  }
  return site->by_rank[0];
}

// A longer run goes round the later half, which is past the set-up.
static SimTime time_of_visit(Series series, uint64_t visit) {
  gsize half = series.count / 2;
  return series.times[visit < half ? visit : half + (visit - half) % (series.count - half)];
}

void real_bursts_apply(RealBursts *real, const BurstSite *where, const Rank *rank, const Burst *burst,
                       Estimate *estimate) {
  MapValue *known = int_map_at(&real->by_burst, where->number);
  if (known->pointer == NULL) known->pointer = (void *)site_named(real, site_name_of(rank, burst));
  const Site *site = known->pointer;
  if (site->by_rank == NULL) {
    real->unknown_seconds += time_in_seconds(estimate->time);
    return;
  }
  uint64_t visit = int_map_at(&real->visitors[rank->id].visits, site->number)->number;
  SimTime time = time_of_visit(series_for(real, site, rank->id), visit);
  real->host_seconds += time_in_seconds(estimate->time);
  real->real_seconds += time_in_seconds(time);
  *estimate = (Estimate){time, time, time};
}

static void merge(Observer *observer, Merge *merge) {
  RealBursts *real = (RealBursts *)observer;
  real->host_seconds += THEIRS(merge, real->host_seconds);
  real->real_seconds += THEIRS(merge, real->real_seconds);
  real->unknown_seconds += THEIRS(merge, real->unknown_seconds);
}

static void add_section(void *data, Report *report, json_t *document, G_GNUC_UNUSED const Outcome *outcome) {
  const RealBursts *real = data;
  if (real->warning[0] != '\0') report_warning(report, NO_RANK, (CodeSite){0}, real->warning);
  if (real->real_seconds + real->unknown_seconds == 0) return;
  double unknown = real->unknown_seconds / (real->real_seconds + real->unknown_seconds);
  json_object_set_new(
      document, "profile",
      json_pack("{so si sf}", "trace", document_text(real->path), "ranks", real->ranks, "measured_share", unknown));
  if (real->host_seconds > 0)
    report_note(
        report, "profile",
        "%.0f%% of the compute took the real machine's times: %s, which holds if a rank has the recorded problem",
        100 * (1 - unknown), figure_change(real->real_seconds, real->host_seconds).text);
  if (unknown <= telling_share) return;
  g_autofree char *text = g_strdup_printf(
      "%.0f%% of the compute is at sites that %s lacks, and keeps its own time; record the same calls, with the same "
      "binary or with -g in both builds",
      100 * unknown, real->path);
  report_warning(report, NO_RANK, (CodeSite){0}, text);
}

// The times stay in the mapped file.
static void add_site(RealBursts *real, Arena *arena, const char *key, GVariant *ranks) {
  Site *site = ARENA_NEW(arena, Site, 1);
  *site = (Site){(int)g_hash_table_size(real->named) + 1, ARENA_NEW(arena, Series, real->ranks)};
  for (gsize rank = 0; rank < MIN(g_variant_n_children(ranks), (gsize)real->ranks); rank++) {
    g_autoptr(GVariant) times = g_variant_get_child_value(ranks, rank);
    site->by_rank[rank].times = g_variant_get_fixed_array(times, &site->by_rank[rank].count, sizeof(SimTime));
  }
  g_hash_table_insert(real->named, (void *)g_intern_string(key), site);
}

static void release(RealBursts *real) {
  for (RankId rank = 0; rank < real->observer.simulation->most_ranks; rank++)
    int_map_clear(&real->visitors[rank].visits);
  int_map_clear(&real->by_burst);
  int_map_clear(&real->by_calls);
  g_hash_table_unref(real->named);
}

static GVariant *load(const char *path, Arena *arena) {
  const size_t head = sizeof REAL_BURSTS_MAGIC - 1;
  GMappedFile *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
  if (file == NULL) return NULL;
  const char *bytes = g_mapped_file_get_contents(ARENA_ADOPT(arena, file, g_mapped_file_unref));
  size_t size = g_mapped_file_get_length(file);
  if (size < head || memcmp(bytes, REAL_BURSTS_MAGIC, head) != 0) return NULL;
  return g_variant_new_from_data(G_VARIANT_TYPE(REAL_BURSTS_TYPE), bytes + head, size - head, TRUE, NULL, NULL);
}

RealBursts *real_bursts_begin(Simulation *simulation, const char *path, Report *report) {
  Arena *arena = simulation->arena;
  g_autoptr(GVariant) all = load(path, arena);
  if (all == NULL) return NULL;
  RealBursts *real = ARENA_NEW(arena, RealBursts, 1);
  *real = (RealBursts){{.called = on_called, .merge = merge},
                       .named = g_hash_table_new(NULL, NULL),
                       .calls = sites_new(simulation),
                       .visitors = ARENA_NEW(arena, Visitor, simulation->most_ranks)};
  g_autoptr(GVariantIter) sites = NULL;
  g_variant_get(all, "(&si&sa{saax})", &real->path, &real->ranks, &real->warning, &sites);
  const char *key = NULL;
  for (GVariant *ranks; g_variant_iter_loop(sites, "{&s@aax}", &key, &ranks);) add_site(real, arena, key, ranks);
  simulation_observe(simulation, &real->observer);
  report_add_section(report, add_section, real);
  return ARENA_ADOPT(arena, real, release);
}

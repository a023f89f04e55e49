// A rank's nth burst at a site is taken to be the same in every pass. Its time is the least of the native passes, and
// the simulated one gives the traffic of some. A site's intensity is that of those samples together.
#include "compute/profile/combine.h"

#include "compute/profile/callgrind.h"

#include <math.h>

// Emptying the cache adds at most its size to the traffic, which in a burst of so many times that is a smaller error
// than that of guessing its traffic from its time.
enum { CACHES_IN_A_LONG_BURST = 16 };

// How well a sample stands for the steady state. A site uses the best that it has.
typedef enum { SAMPLE_STEADY, SAMPLE_DISTURBED, SAMPLE_FIRST, SAMPLE_KINDS } SampleKind;

typedef struct {
  double count, seconds, bytes_read, bytes_written;
} Sums;

typedef struct {
  SiteName name;
  GArray *first, *later; // the seconds of bursts
  Sums samples[SAMPLE_KINDS], cold;
  // Of the rank in hand.
  GArray *times;
  guint visits;
  int64_t last_burst;
} Site;

static GArray *numbers_new(void) { return g_array_new(FALSE, FALSE, sizeof(double)); }
static double *numbers_of(const GArray *array) { return &g_array_index(array, double, 0); }
static int by_size(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void site_free(void *data) {
  Site *site = data;
  g_array_unref(site->first);
  g_array_unref(site->later);
  g_array_unref(site->times);
  g_free(site);
}

// The sites of a pass by its own numbers, which several calls on one line may share.
static GPtrArray *sites_of(const Pass *pass, GHashTable *all) {
  GPtrArray *sites = g_ptr_array_new();
  for (guint index = 0; index < pass->sites->len; index++) {
    SiteName name = g_array_index(pass->sites, SiteName, index);
    Site *site = g_hash_table_lookup(all, site_name_key(name));
    if (site == NULL) {
      site = g_memdup2(&(Site){name, numbers_new(), numbers_new(), .times = numbers_new()}, sizeof(Site));
      g_hash_table_insert(all, (void *)site_name_key(name), site);
    }
    g_ptr_array_add(sites, site);
  }
  return sites;
}

static void restart_visits(const GPtrArray *sites) {
  for (guint index = 0; index < sites->len; index++) ((Site *)sites->pdata[index])->visits = 0;
}

// A polling loop makes more bursts in one pass than in another, and those of the first are kept.
static void take_least_times(const GArray *bursts, const GPtrArray *sites, bool is_first) {
  for (guint index = 0; index < bursts->len; index++) {
    PassBurst burst = g_array_index(bursts, PassBurst, index);
    Site *site = sites->pdata[burst.site];
    guint visit = site->visits++;
    if (is_first) g_array_append_val(site->times, burst.seconds);
    if (visit < site->times->len) numbers_of(site->times)[visit] = fmin(numbers_of(site->times)[visit], burst.seconds);
  }
  restart_visits(sites);
}

static void add_to(Sums *sums, const Sample *sample, double seconds) {
  *sums = (Sums){sums->count + 1, sums->seconds + seconds, sums->bytes_read + sample->bytes_read,
                 sums->bytes_written + sample->bytes_written};
}

static void add_sample(Site *site, const Sample *sample, int64_t last_cold, Bytes cache) {
  const GArray *times = site->times;
  if (times->len == 0) return;
  double seconds = numbers_of(times)[MIN(site->visits, times->len - 1)];
  bool is_steady = last_cold <= site->last_burst || sample->bytes_read > CACHES_IN_A_LONG_BURST * (double)cache;
  add_to(&site->samples[site->visits == 0 ? SAMPLE_FIRST
                        : is_steady       ? SAMPLE_STEADY
                                          : SAMPLE_DISTURBED],
         sample, seconds);
  if (sample->is_cold) add_to(&site->cold, sample, seconds);
}

static void add_samples(const GArray *bursts, const GPtrArray *sites, const GArray *samples, Bytes cache) {
  int64_t last_cold = 0;
  for (guint index = 0, next = 0; index < bursts->len && next < samples->len; index++) {
    Site *site = sites->pdata[g_array_index(bursts, PassBurst, index).site];
    const Sample *sample = &g_array_index(samples, Sample, next);
    if (sample->burst == index) {
      if (sample->is_cold) last_cold = index;
      add_sample(site, sample, last_cold, cache);
      next++;
    }
    site->visits++;
    site->last_burst = index;
  }
}

static void end_rank(Site *site) {
  for (guint visit = 0; visit < site->times->len; visit++)
    g_array_append_val(visit == 0 ? site->first : site->later, numbers_of(site->times)[visit]);
  g_array_set_size(site->times, 0);
  site->visits = 0;
}

static double mean_of(const GArray *numbers) {
  double sum = 0;
  for (guint index = 0; index < numbers->len; index++) sum += numbers_of(numbers)[index];
  return sum / numbers->len;
}

static void sort_and_drop_slight(GArray *times) {
  g_array_sort(times, by_size);
  guint slight = 0;
  for (double mean = mean_of(times); is_slight(numbers_of(times)[slight], mean);) slight++;
  g_array_remove_range(times, 0, slight);
}

static void add_profile(GArray *profiles, const Site *site, Bytes cache) {
  const Sums *sums = site->samples;
  while (sums < site->samples + SAMPLE_KINDS && sums->count == 0) sums++;
  if (sums == site->samples + SAMPLE_KINDS) return;
  GArray *times = site->later->len > 0 ? site->later : site->first;
  sort_and_drop_slight(times);
  SiteProfile profile = {site->name, times == site->later, times->len, mean_of(times),
                         .short_seconds = numbers_of(times)[times->len / 4]};
  profile.bytes = (sums->bytes_read + sums->bytes_written) / sums->seconds * profile.seconds;
  if (site->cold.count > 0)
    profile.cached_bytes =
        fmin(fmax(site->cold.bytes_read / site->cold.count - sums->bytes_read / sums->count, 0), (double)cache);
  g_array_append_val(profiles, profile);
}

static int by_falling_time(const void *a, const void *b) {
  const SiteProfile *x = a, *y = b;
  return by_size(&(double){y->bursts * y->seconds}, &(double){x->bursts * x->seconds});
}

GArray *passes_combine(const GPtrArray *native, const Pass *simulated, const char *directory) {
  g_autoptr(GHashTable) all = g_hash_table_new_full(NULL, NULL, NULL, site_free);
  g_autoptr(GPtrArray) native_sites = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  for (guint pass = 0; pass < native->len; pass++) g_ptr_array_add(native_sites, sites_of(native->pdata[pass], all));
  g_autoptr(GPtrArray) simulated_sites = sites_of(simulated, all);
  g_autoptr(GList) sites = g_hash_table_get_values(all);
  for (guint rank = 0; rank < simulated->ranks->len; rank++) {
    for (guint pass = 0; pass < native->len; pass++)
      take_least_times(((Pass *)native->pdata[pass])->ranks->pdata[rank], native_sites->pdata[pass], pass == 0);
    g_autoptr(GArray) samples = callgrind_samples(directory, (RankId)rank);
    add_samples(simulated->ranks->pdata[rank], simulated_sites, samples, simulated->cache);
    for (const GList *site = sites; site != NULL; site = site->next) end_rank(site->data);
  }
  GArray *profiles = g_array_new(FALSE, FALSE, sizeof(SiteProfile));
  for (const GList *site = sites; site != NULL; site = site->next) add_profile(profiles, site->data, simulated->cache);
  g_array_sort(profiles, by_falling_time);
  return profiles;
}

// Gathers times into series, within limits that keep a slip in the input from starting an endless simulation.
#include "calibrate/measurements.h"

#include "models/platform/refusal.h"

enum { MOST_SERIES = 2000, MOST_SIZES = 2000, MOST_REPEATS = 1000, MOST_NOTES = 40 };
#define LARGEST_MESSAGE ((Bytes)G_MAXINT)
#define LONGEST_SECONDS 600.0
#define SHORTEST_SECONDS 1e-10
#define DOUBTFUL_SPREAD 1.5 // between the first and the last tenth of a size's repeats

const char *const sharing_names[] = {"", "cache", "numa", "socket", "node", "switch", "group", "network", NULL};

Measurements measurements_new(void) {
  return (Measurements){g_ptr_array_sized_new(1), g_ptr_array_sized_new(1), g_ptr_array_new_with_free_func(g_free)};
}

static int ascending(const void *one, const void *other) {
  return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double quantile_of_sorted(const GArray *values, double share) {
  double place = share * (values->len - 1);
  guint below = (guint)place, above = MIN(below + 1, values->len - 1);
  double low = g_array_index(values, double, below);
  return low + (place - below) * (g_array_index(values, double, above) - low);
}

double quantile(GArray *values, double share) {
  g_array_sort(values, ascending);
  return quantile_of_sorted(values, share);
}

static void add_repeat(Point *point, double seconds) {
  guint index = point->repeats->len;
  while (index > 0 && g_array_index(point->repeats, double, index - 1) > seconds) index--;
  g_array_insert_val(point->repeats, index, seconds);
  point->seconds = quantile_of_sorted(point->repeats, 0.5);
}

static bool same_experiment(const Experiment *a, const Experiment *b) {
  return a->ranks == b->ranks && a->ranks_per_node == b->ranks_per_node && a->statistic == b->statistic &&
         a->algorithm == b->algorithm && a->settings == b->settings && a->window == b->window &&
         a->between == b->between && a->checks == b->checks && a->pace == b->pace && a->type == b->type &&
         a->sizes_of_blocks == b->sizes_of_blocks && a->one_sided.synchronisation == b->one_sided.synchronisation &&
         a->one_sided.is_allocated == b->one_sided.is_allocated && g_ascii_strcasecmp(a->name, b->name) == 0;
}

static Series *series_of(Measurements *all, const Experiment *experiment, const char *origin) {
  EACH_SERIES(series, all->series) if (same_experiment(&series->is, experiment)) return series;
  Series *added = g_new(Series, 1);
  *added = (Series){.is = *experiment, .origin = g_strdup(origin), .points = g_array_new(false, true, sizeof(Point))};
  g_ptr_array_add(all->series, added);
  return added;
}

static Point *point_of(Series *series, Bytes bytes) {
  guint index = 0;
  while (index < series->points->len && point_at(series, index)->bytes < bytes) index++;
  if (index == series->points->len || point_at(series, index)->bytes != bytes)
    g_array_insert_vals(series->points, index,
                        &(Point){.bytes = bytes, .repeats = g_array_new(false, false, sizeof(double))}, 1);
  return point_at(series, index);
}

static bool check_ranks(const Experiment *experiment, GError **error) {
  const char *name = experiment->name;
  int ranks = experiment->ranks;
  if (experiment->loop <= LOOP_PING_PING && ranks != 2) return refuse(error, "%s is for 2 ranks, not %d", name, ranks);
  if (experiment->loop <= LOOP_TWO_WAY && ranks % 2 != 0)
    return refuse(error, "%s needs an even number of ranks, not %d", name, ranks);
  if (experiment->loop == LOOP_VICTIM && ranks < 3)
    return refuse(error, "%s needs 3 ranks or more, not %d", name, ranks);
  if (experiment->between != SHARE_UNSAID && !is_pair(experiment))
    return refuse(error, "'%s' places a pair of ranks in a point-to-point benchmark, and %s is not one",
                  sharing_names[experiment->between], name);
  return true;
}

bool measurements_add(Measurements *all, const Experiment *experiment, Bytes bytes, double seconds, const char *origin,
                      GError **error) {
  // These calls return at once.
  bool is_empty = experiment->loop == LOOP_COLLECTIVE && experiment->collective != SMPI3_BARRIER && bytes == 0;
  if (is_empty || (experiment->ranks == 1 && experiment->loop != LOOP_MEMORY)) return true;
  if (!check_ranks(experiment, error)) return false;
  if (experiment->collective == SMPI3_REDUCE_SCATTER_BLOCK && !experiment->sizes_of_blocks &&
      bytes / element_bytes(experiment, bytes) < experiment->ranks) {
    measurements_note(all, "%s: sizes with fewer elements than ranks are left out, since their blocks are empty",
                      experiment->name);
    return true;
  }
  if (is_atomic(experiment) && experiment->one_sided.access >= ACCESS_FETCH_AND_OP &&
      (bytes > 8 || __builtin_popcountll(bytes) != 1))
    return refuse(error, "%s is of one element, so its size must be 1, 2, 4 or 8", experiment->name);
  if (bytes > LARGEST_MESSAGE) return refuse(error, "a message must be smaller than 2GiB");
  if (!(seconds >= SHORTEST_SECONDS && seconds <= LONGEST_SECONDS))
    return refuse(error, "a call or message must take from 0.1 ns to 10 minutes, and this one takes %g s", seconds);
  Series *series = series_of(all, experiment, origin);
  Point *point = point_of(series, bytes);
  add_repeat(point, seconds);
  if (all->series->len <= MOST_SERIES && series->points->len <= MOST_SIZES && point->repeats->len <= MOST_REPEATS)
    return true;
  return refuse(error, "past the limit of %d series, %d sizes in each and %d repeats of each", MOST_SERIES, MOST_SIZES,
                MOST_REPEATS);
}

static gboolean has_name(const void *kernel, const void *name) { return ((const Kernel *)kernel)->name == name; }

bool measurements_add_kernel(Measurements *all, const char *name, bool on_host, double seconds, GError **error) {
  guint index = all->kernels->len;
  if (!g_ptr_array_find_with_equal_func(all->kernels, name, has_name, &index)) {
    Kernel added = {name, {g_array_new(false, false, sizeof(double)), g_array_new(false, false, sizeof(double))}};
    g_ptr_array_add(all->kernels, g_memdup2(&added, sizeof added));
  }
  g_array_append_val(((Kernel *)all->kernels->pdata[index])->repeats[on_host], seconds);
  return all->kernels->len <= MOST_SERIES || refuse(error, "past the limit of %d kernels", MOST_SERIES);
}

void measurements_note(Measurements *all, const char *format, ...) {
  if (all->notes->len > MOST_NOTES) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *note = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (g_ptr_array_find_with_equal_func(all->notes, note, g_str_equal, NULL)) return;
  g_ptr_array_add(all->notes, g_strdup(all->notes->len < MOST_NOTES ? note : "and more is left out"));
}

void measurements_doubt_repeats(Measurements *all) {
  EACH_SERIES(series, all->series) {
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(double));
    EACH_POINT(point, series) {
      double ratio = quantile_of_sorted(point->repeats, 0.9) / quantile_of_sorted(point->repeats, 0.1);
      if (point->repeats->len > 1) g_array_append_val(ratios, ratio);
    }
    if (ratios->len > 0 && quantile(ratios, 0.5) > DOUBTFUL_SPREAD)
      measurements_note(all,
                        "%s: the repeats of %s on %dx%d ranks differ by %.0f%%, and their median counts; if they were "
                        "placed differently, give each its own file and @",
                        series->origin, series->is.name, node_count(&series->is),
                        MIN(series->is.ranks_per_node, series->is.ranks), 100 * (quantile(ratios, 0.5) - 1));
  }
}

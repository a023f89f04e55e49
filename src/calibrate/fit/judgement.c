// Judges a fit by runs that it was not given: the largest. A straight line through the others is the baseline.
#include "calibrate/fit/problem.h"

#include <math.h>

enum { ENOUGH_POINTS = 8, SIZES_LEFT_OUT_ONE_IN = 4 };

// A range is set by its spread: the logarithm of the factor within which 90% of the times lie. Few points say little
// of that, so so many count as much as what real machines have shown. Larger jobs also meet more noise and traffic than
// smaller ones showed, so the range leans upwards.
#define POINTS_FOR_HALF 16.0
#define USUAL_SPREAD 0.7
#define LEAN 0.2

static const Experiment *experiment_of(const Row *row) { return &row->subject->series->is; }
// Loops through memory and beside an incast have one value each to give, and say nothing of scale.
static int ranks_of(const Row *row) {
  return experiment_of(row)->loop > LOOP_COLLECTIVE ? 0 : experiment_of(row)->ranks;
}
static int nodes_of(const Row *row) {
  return is_pair(experiment_of(row)) || ranks_of(row) == 0 ? 0 : node_count(experiment_of(row));
}

// The least scale that is left out, or 0 if there is only one.
static int first_left_out(const GArray *rows, int (*scale_of)(const Row *row), int least_kept) {
  int found = 0;
  for (int below = INT_MAX, count = 0; count < ENOUGH_POINTS;) {
    int top = 0, lower = 0;
    for (guint index = 0; index < rows->len; index++) {
      int scale = scale_of(&g_array_index(rows, Row, index));
      if (scale < below) top = MAX(top, scale);
    }
    for (guint index = 0; index < rows->len; index++) {
      int scale = scale_of(&g_array_index(rows, Row, index));
      count += scale == top;
      lower += scale < top && scale >= least_kept;
    }
    if (lower == 0) break;
    found = below = top;
  }
  return found;
}

static bool is_among_largest_sizes(const Row *row) {
  const Series *series = row->subject->series;
  return ranks_of(row) > 0 &&
         row->point >= point_at(series, series->points->len - series->points->len / SIZES_LEFT_OUT_ONE_IN);
}

GArray *judgement_leave_out(Fit *fit, GArray *rows) {
  int nodes = first_left_out(rows, nodes_of, 1), ranks = nodes > 0 ? 0 : first_left_out(rows, ranks_of, 2);
  fit->judgement.runs = nodes > 0   ? g_strdup_printf("the runs on %d nodes or more", nodes)
                        : ranks > 0 ? g_strdup_printf("the runs on %d ranks or more", ranks)
                                    : g_strdup("the largest sizes");
  fit->judgement.is_by_scale = nodes > 0 || ranks > 0;
  GArray *left_out = g_array_new(false, false, sizeof(Row));
  guint kept = 0;
  for (guint index = 0; index < rows->len; index++) {
    Row row = g_array_index(rows, Row, index);
    if (nodes > 0 ? nodes_of(&row) >= nodes : ranks > 0 ? ranks_of(&row) >= ranks : is_among_largest_sizes(&row))
      g_array_append_val(left_out, row);
    else
      g_array_index(rows, Row, kept++) = row;
  }
  g_array_set_size(rows, kept);
  return left_out;
}

typedef struct {
  double count, x, y, xx, xy;
} Sums;

static void add_point(Sums *sums, double x, double y) {
  *sums = (Sums){sums->count + 1, sums->x + x, sums->y + y, sums->xx + x * x, sums->xy + x * y};
}

static bool has_slope(Sums sums) { return sums.count * sums.xx - sums.x * sums.x > 1e-9 * sums.xx; }

// By least squares, and through the origin if it has only one place. NAN without any.
static double line_at(Sums sums, double x) {
  if (!has_slope(sums)) return sums.x > 0 ? sums.y / sums.x * x : NAN;
  double slope = (sums.count * sums.xy - sums.x * sums.y) / (sums.count * sums.xx - sums.x * sums.x);
  return (sums.y - slope * sums.x) / sums.count + slope * x;
}

static double place_of(const Experiment *is) {
  return is->collective & (ALLTOALLS | ALLGATHERS) ? is->ranks : log2(is->ranks);
}

static bool is_smaller_run_of(const Experiment *one, const Experiment *other) {
  return one->name == other->name && one->algorithm == other->algorithm && one->statistic == other->statistic &&
         (one->ranks_per_node == other->ranks_per_node || node_count(one) == node_count(other));
}

// A run on one node is off the line, and is used only for want of others.
static double line_prediction(const GArray *rest, const Row *wanted) {
  Sums all = {0}, across = {0}, sizes = {0};
  for (guint index = rest->len; index-- > 0;) {
    const Row *row = &g_array_index(rest, Row, index);
    const Experiment *is = experiment_of(row);
    if (row->subject == wanted->subject && sizes.count < 2)
      add_point(&sizes, (double)row->point->bytes, row->point->seconds);
    if (row->point->bytes != wanted->point->bytes || !is_smaller_run_of(is, experiment_of(wanted))) continue;
    add_point(&all, place_of(is), row->point->seconds);
    if (node_count(is) > 1) add_point(&across, place_of(is), row->point->seconds);
  }
  if (sizes.count > 0) return line_at(sizes, (double)wanted->point->bytes);
  return line_at(has_slope(across) ? across : all, place_of(experiment_of(wanted)));
}

static void add_number(GArray *numbers, double number) { g_array_append_val(numbers, number); }

static void set_range(Judgement *judgement, double spread) {
  judgement->spread = MIN(spread, 4);
  judgement->low = exp(-(1 - LEAN) * judgement->spread);
  judgement->high = exp((1 + LEAN) * judgement->spread);
}

void judgement_widen(Fit *fit, const GArray *rows) {
  g_autoptr(GArray) factors = g_array_new(false, false, sizeof(double));
  int nodes = first_left_out(rows, nodes_of, 1);
  for (const Row *row = &g_array_index(rows, Row, 0); row < &g_array_index(rows, Row, rows->len); row++)
    if (nodes_of(row) >= nodes) add_number(factors, fabs(log(row->point->simulated / row->point->seconds)));
  if (fit->judgement.points > 0) set_range(&fit->judgement, MAX(fit->judgement.spread, quantile(factors, 0.9)));
}

void judgement_give(Fit *fit, const GArray *rest, const GArray *left_out) {
  g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double)), factors = g_array_copy(errors);
  g_autoptr(GArray) line_errors = g_array_copy(errors), beside_line = g_array_copy(errors);
  for (guint index = 0; index < left_out->len; index++) {
    const Row *row = &g_array_index(left_out, Row, index);
    double share = row->point->simulated / row->point->seconds, line = line_prediction(rest, row);
    add_number(errors, fabs(share - 1));
    add_number(factors, fabs(log(share)));
    if (isnan(line)) continue;
    add_number(line_errors, fabs(line / row->point->seconds - 1));
    add_number(beside_line, fabs(share - 1));
  }
  Judgement *judgement = &fit->judgement;
  judgement->points = (int)errors->len;
  judgement->error = quantile(errors, 0.5);
  double trust = 1 - 1 / (1 + pow(errors->len / POINTS_FOR_HALF, 2));
  double spread = quantile(factors, 0.9);
  // Larger sizes say nothing of larger jobs.
  set_range(judgement,
            judgement->is_by_scale ? MAX(spread, trust * spread + (1 - trust) * USUAL_SPREAD) : USUAL_SPREAD);
  judgement->line_points = (int)line_errors->len;
  if (line_errors->len == 0) return;
  judgement->line_error = quantile(line_errors, 0.5);
  judgement->error_beside_line = quantile(beside_line, 0.5);
}

// Writes every point's measured and simulated time, with the range of the latter, as CSV.
#include "calibrate/output/output.h"
#include "report/output/figures.h"

#include <inttypes.h>

enum { RESIDUALS_FORMAT = 1 };

static const char *metric_of(const Series *series) {
  static const char *const names[] = {"t_avg", "t_max", "t_median"};
  return series->is.loop <= LOOP_TWO_WAY ? "t" : names[series->is.statistic];
}

static const char *use_of(const Series *series, const Point *point) {
  return !series->is_simulated ? "not run" : point->is_estimated ? "estimated" : point->fitted ? "fitted" : "predicted";
}

// The cell of a time that is not known is empty.
static void add_time(Table *table, double seconds) {
  if (seconds > 0)
    table_cell(table, "%.6g", seconds * 1e6);
  else
    table_cell(table, "%s", "");
}

static void add_row(Table *table, const Series *series, const Point *point, ErrorFactors range) {
  const Experiment *is = &series->is;
  double simulated = series->is_simulated ? point->simulated : 0;
  table_row(table);
  table_cells(table, (const char *[]){is->name, is->algorithm != NULL ? is->algorithm : "", NULL});
  table_cell(table, "%d", node_count(is));
  table_cell(table, "%d", MIN(is->ranks_per_node, is->ranks));
  table_cell(table, "%s", sharing_of(series));
  table_cell(table, "%" PRId64, point->bytes);
  table_cell(table, "%s", metric_of(series));
  add_time(table, point->seconds);
  add_time(table, simulated);
  g_autofree char *ratio = g_strdup_printf("%.4f", simulated / point->seconds);
  table_cell(table, "%s", series->is_simulated ? ratio : "");
  table_cell(table, "%u", point->repeats->len);
  table_cell(table, "%s", use_of(series, point));
  table_cell(table, "%d", RESIDUALS_FORMAT);
  add_time(table, range.low * simulated);
  add_time(table, range.high * simulated);
}

char *fit_as_residuals(const Fit *fit) {
  g_autoptr(GPtrArray) table = table_new();
  table_row(table);
  table_cells(table, (const char *[]){"benchmark", "algorithm", "nodes", "ranks_per_node", "between", "bytes", "metric",
                                      "measured_us", "simulated_us", "ratio", "repeats", "use", "format", "low_us",
                                      "high_us", NULL});
  ErrorFactors range = trust_of(fit).range;
  EACH_SERIES(series, fit->measurements->series) EACH_POINT(point, series) add_row(table, series, point, range);
  return table_csv(table);
}

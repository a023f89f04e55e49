// Shows how far the simulated times lie from the measured ones, and what became of each parameter.
#include "calibrate/output/output.h"
#include "models/platform/units.h"
#include "report/output/figures.h"

#include <math.h>

static double error_of(const Point *point) { return point->simulated / point->seconds - 1; }

static void add_error(GArray *errors, const Point *point) {
  g_array_append_vals(errors, &(double){100 * fabs(error_of(point))}, 1);
}

char *errors_text(const Fit *fit, bool fitted) {
  g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
  EACH_SERIES(series, fit->measurements->series)
  EACH_POINT(point, series) if (series->is_simulated && point->fitted == fitted) add_error(errors, point);
  if (errors->len == 0) return NULL;
  return g_strdup_printf("%u point%s: median error %.1f%%, 90th percentile %.1f%%", errors->len, plural(errors->len),
                         quantile(errors, 0.5), quantile(errors, 0.9));
}

static void add_series_row(Table *table, const Series *series) {
  g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
  const Point *worst = point_at(series, 0);
  int fitted = 0;
  EACH_POINT(point, series) {
    add_error(errors, point);
    fitted += point->fitted;
    if (fabs(log1p(error_of(point))) > fabs(log1p(error_of(worst)))) worst = point;
  }
  g_autofree char *size = format_quantity((double)worst->bytes, QUANTITY_SIZE);
  const Experiment *is = &series->is;
  table_row(table);
  table_cell(table, "%s%s", is->name, is->statistic == STATISTIC_SLOWEST ? " (t_max)" : "");
  table_cell(table, "%dx%d %s", node_count(is), MIN(is->ranks_per_node, is->ranks), sharing_of(series));
  table_cell(table, "%d/%u", fitted, errors->len);
  table_cell(table, "%.1f%%", quantile(errors, 0.5));
  table_cell(table, "%+.0f%%", 100 * error_of(worst));
  table_cell(table, "%s", size);
}

static bool is_grossly_missed(const Series *series) {
  guint missed = 0;
  EACH_POINT(point, series) missed += fabs(log2(point->simulated / point->seconds)) > 1;
  return 2 * missed > series->points->len;
}

// The fit gives up on such a series, and the verdicts on the values would not show it.
static void append_misses(GString *text, const Fit *fit) {
  const Series *first = NULL;
  int count = 0;
  EACH_SERIES(series, fit->measurements->series)
  if (series->is_simulated && !series->is.checks && is_grossly_missed(series) && count++ == 0) first = series;
  if (first != NULL)
    g_string_append_printf(text,
                           "Warning: the fit misses %d series by more than a factor of 2, first %s at %s.\n"
                           "  Check the units, where the ranks were, and the base platform's node and network.\n",
                           count, first->is.name, first->origin);
}

static void append_hits(GString *text, const Fit *fit) {
  Trust trust = trust_of(fit);
  int checked = 0, held = 0;
  EACH_SERIES(series, fit->measurements->series) EACH_POINT(point, series) {
    if (!series->is.checks || !series->is_simulated) continue;
    checked++;
    held +=
        point->seconds >= trust.range.low * point->simulated && point->seconds <= trust.range.high * point->simulated;
  }
  if (checked > 0 && trust.range.high > 0)
    g_string_append_printf(text, "Their ranges hold %d of the %d checked times\n", held, checked);
}

static void append_errors(GString *text, const Fit *fit) {
  g_autoptr(GPtrArray) table = table_new();
  table_row(table);
  table_cells(table, (const char *[]){"benchmark", "placed", "fitted", "median", "worst", "at", NULL});
  EACH_SERIES(series, fit->measurements->series) if (series->is_simulated) add_series_row(table, series);
  if (table->len > 1) table_append_text(table, 2, 4, text);
  g_autofree char *fitted = errors_text(fit, true), *others = errors_text(fit, false);
  if (fitted != NULL) g_string_append_printf(text, "Fitted to %s\n", fitted);
  if (others != NULL) g_string_append_printf(text, "Predicted %s\n", others);
  append_hits(text, fit);
  append_misses(text, fit);
}

static void append_judgement(GString *text, const Fit *fit) {
  const Judgement *judgement = &fit->judgement;
  if (trust_of(fit).is_of_base && fit->subjects->len > 0) {
    g_string_append(text, "\nThis adds to the base's calibration, whose error and range stand.\n");
    return;
  }
  if (judgement->points == 0) return;
  g_string_append_printf(text, "\nA fit without %s predicts their %d point%s:\n  median error %.1f%%", judgement->runs,
                         judgement->points, plural(judgement->points), 100 * judgement->error);
  if (judgement->line_points > 0 && judgement->line_points < judgement->points)
    g_string_append_printf(text, ", and %.1f%% on the %d that smaller runs have too",
                           100 * judgement->error_beside_line, judgement->line_points);
  if (judgement->line_points > 0)
    g_string_append_printf(text, "; a straight line's is %.1f%%", 100 * judgement->line_error);
  g_string_append_printf(text, "\n  a range is from %.2f to %.2f times the predicted communication\n", judgement->low,
                         judgement->high);
}

static void append_algorithms(GString *text, const Fit *fit) {
  const char *title = "\nAlgorithms:\n";
  for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
    for (int index = 0; index < fit->guess.decisions[collective].count; index++, title = "") {
      g_autofree char *sizes = rule_sizes(&fit->guess.decisions[collective], index);
      const char *algorithm = rule_algorithm(fit, collective, index), *doubt = fit->doubts[collective][index];
      g_string_append_printf(text, "%s  %s %s%s\n", title, collective_names[collective], sizes,
                             algorithm != NULL ? algorithm : "as the base chooses");
      if (doubt != NULL) g_string_append_printf(text, "    but %s\n", doubt);
    }
}

static void append_findings(GString *text, const GArray *findings, Verdict verdict, const char *title) {
  bool titled = false;
  for (guint index = 0; index < findings->len; index++) {
    const Finding *finding = &g_array_index(findings, Finding, index);
    if (finding->verdict != verdict) continue;
    if (!titled) g_string_append_printf(text, "\n%s\n", title);
    titled = true;
    g_string_append_printf(text, "  %s.%s%s%s  (%s)\n", finding->key->section, finding->key->name,
                           finding->value != NULL ? " = " : "", finding->value != NULL ? finding->value : "",
                           finding->remark);
  }
}

static bool has_fitted(const Fit *fit) {
  EACH_SERIES(series, fit->measurements->series) if (!series->is.checks) return true;
  return fit->measurements->kernels->len > 0;
}

char *fit_as_report(const Fit *fit) {
  GString *text = g_string_new(fit->is_partial ? "These results are partial: the calibration was interrupted.\n" : "");
  append_errors(text, fit);
  if (!has_fitted(fit)) return g_string_free(text, false);
  append_judgement(text, fit);
  append_algorithms(text, fit);
  g_autoptr(GArray) findings = findings_of(fit);
  append_findings(text, findings, VERDICT_DETERMINED, "Determined:");
  append_findings(text, findings, VERDICT_UNFINISHED, "Not final:");
  append_findings(text, findings, VERDICT_UNCERTAIN, "Not determined; other values fit about as well:");
  append_findings(text, findings, VERDICT_UNMEASURED, "Not measured; the base platform's values stand:");
  return g_string_free(text, false);
}

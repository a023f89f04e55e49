// Lays out the results of trials.
#include "report/calibration.h"
#include "report/output/figures.h"
#include "report/output/reasons.h"
#include "report/study/study.h"
#include "workbench/bench/bench.h"

#include <inttypes.h>

// Among those with the first one's ranks and size; NULL if none was timed.
static const Trial *fastest(const GArray *trials, const Trial *first) {
  const Trial *best = NULL;
  for (const Trial *trial = first; trial < &g_array_index(trials, Trial, trials->len); trial++) {
    if (trial->ranks != first->ranks || trial->bytes != first->bytes) break;
    if (trial->state == TRIAL_TIMED && (best == NULL || trial->longest < best->longest)) best = trial;
  }
  return best;
}

static void begin_row(Table *table, const char *name, const Trial *trial) {
  table_row(table);
  table_cell(table, "%s", name);
  table_cell(table, "%s", figure_count(trial->ranks).text);
  table_cell(table, "%s", figure_bytes((double)trial->bytes).text);
}

static bool has_bound(const Trial *trial) { return trial->state == TRIAL_TIMED && trial->bound.seconds > 0; }

static void add_bound(Table *table, const Bench *bench, const Trial *trial) {
  begin_row(table, "lower bound", trial);
  table_cell(table, "%s", figure_seconds(trial->bound.seconds).text);
  for (int column = 0; column < 3 + bench->nonblocking; column++) table_cell(table, "%s", "");
  table_cell(table, "set by %s", trial->bound.limit);
}

static void add_row(Table *table, const Bench *bench, const Trial *trial, const Trial *best) {
  bool timed = trial->state == TRIAL_TIMED;
  begin_row(table, trial->choice->text, trial);
  table_cell(table, "%s", timed ? figure_seconds(trial->longest).text : "-");
  table_cell(table, "%s", timed ? figure_seconds(trial->mean).text : "-");
  if (bench->nonblocking) table_cell(table, timed && trial->overlap >= 0 ? "%.0f%%" : "-", 100 * trial->overlap);
  table_cell(table,
             !timed                            ? "-"
             : trial->longest == best->longest ? "best"
                                               : "%.2fx",
             timed ? trial->longest / MAX(best->longest, 1e-12) : 0);
  table_cell(table, has_bound(trial) ? "%.2fx" : "-", trial->longest / trial->bound.seconds);
  table_cell(table, "%s", trial->note);
}

char *trials_as_table(const Bench *bench, const GArray *trials) {
  g_autoptr(GPtrArray) table = table_new();
  table_row(table);
  table_cells(table, (const char *const[]){"algorithm", "ranks", "size", "maximum", "mean",
                                           bench->nonblocking ? "overlap" : NULL, NULL});
  table_cells(table, (const char *const[]){"to best", "to bound", NULL});
  const Trial *first = NULL, *best = NULL;
  EACH_TRIAL(trial, trials) {
    if (first == NULL || trial->ranks != first->ranks || trial->bytes != first->bytes) {
      if (first != NULL) table_row(table);
      first = trial;
      best = fastest(trials, first);
      if (best != NULL && has_bound(best)) add_bound(table, bench, best);
    }
    add_row(table, bench, trial, best);
  }
  GString *text = g_string_new(bench->is_partial ? "These results are partial: the benchmark was interrupted.\n" : "");
  table_append_text(table, 1, 6 + bench->nonblocking, text);
  return g_string_free(text, false);
}

char *trials_as_reasons(const Bench *bench, const GArray *trials) {
  GString *text = g_string_new(NULL);
  EACH_TRIAL(trial, trials) {
    if (trial->why == NULL || trial->longest == 0) continue;
    g_autofree char *path = path_parts_text(trial->why, trial->longest * bench->iterations);
    g_autofree char *links = link_classes_text(trial->why, trial->longest * bench->iterations);
    g_string_append_printf(text, "\n%s, %s ranks, %s\n  why    %s\n", trial->choice->text,
                           figure_count(trial->ranks).text, figure_bytes((double)trial->bytes).text, path);
    if (*links != '\0') g_string_append_printf(text, "  links  %s\n", links);
  }
  return g_string_free(text, false);
}

static char *full_name(const Bench *bench) {
  return g_strconcat(bench->nonblocking ? "i" : "", collective_name(bench->collective), NULL);
}

static void add_number(Table *table, bool known, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  table_cell(table, "%s", known ? g_ascii_formatd(text, sizeof text, "%.12g", number) : "");
}

char *trials_as_csv(const Bench *bench, const GArray *trials) {
  g_autoptr(GPtrArray) table = table_new();
  g_autofree char *name = full_name(bench);
  table_row(table);
  table_cells(table, (const char *const[]){"collective", "algorithm", "ranks", "bytes", "seconds", "mean_seconds",
                                           "overlap", "note", "bound_seconds", NULL});
  EACH_TRIAL(trial, trials) {
    bool timed = trial->state == TRIAL_TIMED;
    table_row(table);
    table_cells(table, (const char *const[]){name, trial->choice->text, NULL});
    table_cell(table, "%d", trial->ranks);
    table_cell(table, "%" PRId64, trial->bytes);
    add_number(table, timed, trial->longest);
    add_number(table, timed, trial->mean);
    add_number(table, timed && trial->overlap >= 0, trial->overlap);
    table_cell(table, "%s", trial->note);
    add_number(table, has_bound(trial), trial->bound.seconds);
  }
  return table_csv(table);
}

static json_t *trial_as_json(const Bench *bench, const Trial *trial) {
  json_t *result = json_pack("{ss si sI}", "algorithm", trial->choice->text, "ranks", trial->ranks, "bytes",
                             (json_int_t)trial->bytes);
  if (trial->note[0] != '\0') json_object_set_new(result, "note", document_text(trial->note));
  if (trial->state != TRIAL_TIMED) return result;
  json_object_set_new(result, "seconds", json_real(trial->longest));
  json_object_set_new(result, "range_seconds", communication_range(bench->platform, trial->longest));
  Extent extent = {trial->nodes, trial->ranks_per_node, trial->bytes, covers_named(collective_name(bench->collective))};
  json_object_set_new(result, "calibration", calibration_document(bench->platform, extent));
  json_object_set_new(result, "mean_seconds", json_real(trial->mean));
  if (trial->overlap >= 0) json_object_set_new(result, "overlap", json_real(trial->overlap));
  if (has_bound(trial))
    json_object_set_new(result, "lower_bound",
                        json_pack("{sf ss}", "seconds", trial->bound.seconds, "set_by", trial->bound.limit));
  if (trial->why != NULL) json_object_update(result, trial->why);
  return result;
}

// How far to trust the times, or NULL.
static json_t *calibration_note(const Bench *bench, const json_t *results) {
  json_auto_t *doubt = calibration_sentence(results);
  if (!has_known_error(platform_settings(bench->platform))) return json_incref(doubt);
  ErrorFactors error = error_factors(platform_settings(bench->platform));
  return json_sprintf("By the calibration's error, each time ranges from %.0f%% less to %.0f%% more.%s%s",
                      100 * (1 - error.low), 100 * (error.high - 1), doubt != NULL ? " " : "",
                      doubt != NULL ? json_string_value(doubt) : "");
}

json_t *trials_as_document(const Bench *bench, const GArray *trials) {
  json_t *document = document_new("smpi3-bench"), *results = json_array();
  g_autofree char *name = full_name(bench);
  EACH_TRIAL(trial, trials)
  json_array_append_new(results, trial_as_json(bench, trial));
  json_object_update_new(document,
                         json_pack("{ss so so si si si si so}", "collective", name, "platform",
                                   document_text(platform_name(bench->platform)), "settings",
                                   document_texts(bench->job.overrides), "ranks_per_node", bench->job.ranks_per_node,
                                   "root", bench->root, "iterations", bench->iterations, "failed",
                                   trials_in_state(trials, TRIAL_FAILED), "results", results));
  json_t *note = calibration_note(bench, results);
  if (note != NULL)
    json_object_set_new(document, "notes", json_pack("[{ss so}]", "label", "calibration", "text", note));
  if (bench->is_partial) document_mark_partial(document);
  return document;
}

// Keeps a sweep's rows, and lays them out for a terminal and as CSV.

#include "report/output/figures.h"
#include "report/study/study.h"

enum { MOST_PRINTED_ROWS = 100 };

// A row's numbers, and where a run's document has them.
static const struct {
  const char *name, *section;
} columns[] = {
    {"ranks", NULL},         {"nodes", NULL},         {"simulated_seconds", NULL}, {"compute_seconds", "time"},
    {"mpi_seconds", "time"}, {"messages", "traffic"}, {"bytes", "traffic"},        {"price", NULL}};

json_t *sweep_new(json_t *command, json_t *axes, Timing timing, int repeats) {
  json_t *sweep = document_new("smpi3-sweep");
  json_object_update_new(sweep, json_pack("{so s[] s[] si si sb si sO s[]}", "command", command, "answer", "notes",
                                          "failed", 0, "not_run", 0, "measured", timing == TIMING_MEASURED, "repeats",
                                          MAX(repeats, 1), "axes", axes, "points"));
  return sweep;
}

void sweep_add(json_t *sweep, json_t *values, const json_t *run, const char *log) {
  g_autofree char *failure = run_failure(run);
  const char *status = run == NULL ? "not run" : failure != NULL ? "failed" : "ok";
  json_t *row = json_pack("{sO ss}", "values", values, "status", status);
  json_array_append_new(json_object_get(sweep, "points"), row);
  static const char *const copied[] = {"platform", "overrides", "compute", "played_seconds", "recorded_command"};
  for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
    if (json_object_get(run, copied[i]) != NULL) json_object_set(row, copied[i], json_object_get(run, copied[i]));
  if (failure != NULL) {
    const char *counter = run == NULL ? "not_run" : "failed";
    json_object_set_new(sweep, counter, json_integer((json_int_t)number_at(sweep, counter) + 1));
    json_object_update_new(row, json_pack("{ss so}", "error", failure, "log", document_text(log)));
    return;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
    const json_t *section = columns[i].section != NULL ? json_object_get(run, columns[i].section) : run;
    json_t *number = json_object_get(section, columns[i].name);
    if (number != NULL) json_object_set(row, columns[i].name, number);
  }
  limits_gather(json_object_get(sweep, "notes"), run);
  Timing timing = json_is_true(json_object_get(sweep, "measured")) ? TIMING_MEASURED : TIMING_UNMEASURED;
  json_object_update_new(row, ranges_from_run(run, timing, NULL));
  if (run_difference(run) != NULL) json_object_set(row, "difference", run_difference(run));
}

// Begins a row with the values of a point or, for NULL, with the names of the axes.
static void begin_row(Table *table, const json_t *sweep, const json_t *point) {
  table_row(table);
  size_t index = 0;
  const json_t *axis = NULL;
  json_array_foreach(json_object_get(sweep, "axes"), index, axis) {
    const char *name = text_at(axis, "name");
    table_cell(table, "%s", point != NULL ? text_at(json_object_get(point, "values"), name) : name);
  }
}

static void add_text_row(Table *table, const json_t *sweep, const json_t *point) {
  begin_row(table, sweep, point);
  if (json_object_get(point, "error") != NULL) {
    table_cell(table, "%s", text_at(point, "status"));
    for (int i = 0; i < 4; i++) table_cell(table, "%s", "");
    table_cell(table, "%s", text_at(point, "error"));
    return;
  }
  double seconds = number_at(point, "simulated_seconds");
  double deadline = number_at(sweep, "deadline_seconds");
  table_cell(table, "%s", figure_seconds(seconds).text);
  range_cell(table, point);
  double played = number_at(point, "played_seconds") > 0 ? number_at(point, "played_seconds") : seconds;
  table_cell(table, "%.0f%%", played > 0 ? 100 * number_at(point, "mpi_seconds") / played : 0);
  table_cell(table, "%s", figure_count(number_at(point, "nodes")).text);
  table_cell(table, "%s", number_at(point, "price") > 0 ? figure_count(number_at(point, "price")).text : "");
  if (deadline > 0 && seconds > deadline) table_cell(table, "too slow");
  if (json_is_true(json_object_get(point, "chosen"))) table_cell(table, "the choice");
  if (json_object_get(point, "difference") != NULL) table_cell(table, "not combined");
}

char *sweep_text(const json_t *sweep) {
  const json_t *points = json_object_get(sweep, "points");
  size_t count = json_array_size(points);
  bool priced = false;
  for (size_t i = 0; i < count; i++) priced |= number_at(json_array_get(points, i), "price") > 0;
  g_autoptr(GPtrArray) table = table_new();
  begin_row(table, sweep, NULL);
  table_cells(table,
              (const char *const[]){"time", range_title(points), "in MPI", "nodes", priced ? "price" : "", NULL});
  for (size_t i = 0; i < MIN(count, MOST_PRINTED_ROWS); i++) add_text_row(table, sweep, json_array_get(points, i));

  GString *text = g_string_append_c(document_answer(sweep), '\n');
  table_append_text(table, (guint)json_array_size(json_object_get(sweep, "axes")), 5, text);
  if (count > MOST_PRINTED_ROWS)
    g_string_append_printf(text, "and %zu more, which --csv and --json give\n", count - MOST_PRINTED_ROWS);
  limits_append(text, sweep);
  return g_string_free(text, FALSE);
}

// An axis, such as "ranks", takes the place of the column that has its name.
static bool is_axis(const json_t *sweep, const char *name) {
  const json_t *first = json_array_get(json_object_get(sweep, "points"), 0);
  return json_object_get(json_object_get(first, "values"), name) != NULL;
}

// For NULL, the titles.
static void add_csv_row(Table *table, const json_t *sweep, const json_t *point) {
  begin_row(table, sweep, point);
  table_cell(table, "%s", point != NULL ? text_at(point, "status") : "status");
  for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
    if (is_axis(sweep, columns[i].name)) continue;
    g_autofree char *number = document_dump(json_object_get(point, columns[i].name), JSON_ENCODE_ANY);
    table_cell(table, "%s", point == NULL ? columns[i].name : number != NULL ? number : "");
  }
  table_cell(table, "%s", point != NULL ? text_at(point, "error") : "error");
  for (size_t end = RANGE_LOW; end <= RANGE_HIGH; end++) {
    g_autofree char *number =
        document_dump(json_array_get(json_object_get(point, "range_seconds"), end), JSON_ENCODE_ANY);
    table_cell(table, "%s",
               point == NULL    ? (end == RANGE_LOW ? "low_seconds" : "high_seconds")
               : number != NULL ? number
                                : "");
  }
}

char *sweep_csv(const json_t *sweep) {
  g_autoptr(GPtrArray) table = table_new();
  add_csv_row(table, sweep, NULL);
  size_t index = 0;
  const json_t *point = NULL;
  json_array_foreach(json_object_get(sweep, "points"), index, point) add_csv_row(table, sweep, point);
  return table_csv(table);
}

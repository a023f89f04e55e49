// A comparison for a terminal: the answer, a row for each case, then a row for each part of the time.
#include "report/output/figures.h"
#include "report/study/study.h"

static bool any_has(const json_t *cases, bool (*has)(const json_t *one)) {
  for (size_t i = 0; i < json_array_size(cases); i++)
    if (has(json_array_get(cases, i))) return true;
  return false;
}

static double price_of(const json_t *one) { return number_at(json_object_get(one, "run"), "price"); }
static bool has_price(const json_t *one) { return price_of(one) > 0; }

static void append_cases(GString *text, const json_t *cases, size_t baseline) {
  bool priced = any_has(cases, has_price);
  double whole = number_at(json_array_get(cases, baseline), "simulated_seconds");
  g_autoptr(GPtrArray) table = table_new();
  table_row(table);
  table_cells(table,
              (const char *const[]){"", "case", "time", range_title(cases), "change", priced ? "price" : "", NULL});
  size_t index = 0;
  const json_t *one = NULL;
  json_array_foreach(cases, index, one) {
    table_row(table);
    table_cell(table, "%c", (char)('A' + index));
    table_cell(table, "%s", text_at(one, "label"));
    if (json_object_get(one, "run") == NULL) {
      table_cell(table, "%s", text_at(one, "verdict"));
      continue;
    }
    double seconds = number_at(one, "simulated_seconds");
    table_cell(table, "%s", figure_seconds(seconds).text);
    range_cell(table, one);
    g_autofree char *change = g_strdup_printf("%+.1f%%", 100 * (seconds / whole - 1));
    table_cell(table, "%s", index != baseline && whole > 0 ? change : "");
    table_cell(table, "%s", has_price(one) ? figure_count(price_of(one)).text : "");
    table_cell(table, "%s", text_at(one, "verdict"));
  }
  table_append_text(table, 2, 4, g_string_append_c(text, '\n'));
}

static void append_parts(GString *text, const char *title, const json_t *parts, size_t cases, size_t baseline) {
  if (json_array_size(parts) == 0) return;
  g_autoptr(GPtrArray) table = table_new();
  table_row(table);
  table_cell(table, "%s", title);
  for (size_t i = 0; i < cases; i++)
    table_cell(table, i == baseline ? "%c" : "%c - %c", (char)('A' + i), (char)('A' + baseline));
  size_t index = 0;
  const json_t *part = NULL;
  json_array_foreach(parts, index, part) {
    table_row(table);
    table_cell(table, "%s", text_at(part, "name"));
    for (size_t i = 0; i < cases; i++) {
      double seconds = part_seconds(part, i) - (i == baseline ? 0 : part_seconds(part, baseline));
      bool failed = json_is_null(json_array_get(json_object_get(part, "seconds"), i));
      table_cell(table, "%s%s", i != baseline && seconds > 0 ? "+" : "", failed ? "" : figure_seconds(seconds).text);
    }
  }
  table_append_text(table, 1, (guint)cases, g_string_append_c(text, '\n'));
}

char *comparison_text(const json_t *comparison) {
  const json_t *cases = json_object_get(comparison, "cases");
  size_t baseline = (size_t)number_at(comparison, "baseline");
  GString *text = document_answer(comparison);
  append_cases(text, cases, baseline);
  append_parts(text, "mean rank", json_object_get(comparison, "by_call"), json_array_size(cases), baseline);
  append_parts(text, "critical path", json_object_get(comparison, "by_cause"), json_array_size(cases), baseline);
  g_string_append_printf(text, "\n%s\n", text_at(comparison, "method"));
  limits_append(text, comparison);
  return g_string_free(text, FALSE);
}

// Writes the algorithms that were found as a file of selection rules.
#include "calibrate/fit/fit.h"

const char *rule_algorithm(const Fit *fit, int collective, int index) {
  int candidate = fit->guess.decisions[collective].rules[index].candidate;
  return candidate < FIRST_NAMED ? NULL : g_array_index(fit->candidates[collective], Candidate, candidate).choice->text;
}

char *rule_sizes(const Decision *decision, int index) {
  const char *size = decision->by_total ? "total" : "bytes";
  GString *text = g_string_new("");
  g_autofree char *least = index > 0 ? size_text(decision->rules[index - 1].most) : NULL;
  g_autofree char *most = index < decision->count - 1 ? size_text(decision->rules[index].most) : NULL;
  if (least != NULL) g_string_append_printf(text, "%s>%s ", size, least);
  if (most != NULL) g_string_append_printf(text, "%s<=%s ", size, most);
  return g_string_free(text, false);
}

static bool was_run_between_nodes(const Fit *fit, int collective) {
  EACH_SERIES(series, fit->measurements->series)
  if (!series->is.checks && series->is.collective == collective_at(collective) && node_count(&series->is) > 1)
    return true;
  return false;
}

// Returns whether it names an algorithm. Only blocking calls by the MPI library were measured.
static bool append_decision(GString *text, const Fit *fit, int collective) {
  const Decision *decision = &fit->guess.decisions[collective];
  const char *nodes = was_run_between_nodes(fit, collective) ? "" : "nodes<2 ";
  bool has_rule = false;
  for (int index = 0; index < decision->count; index++) {
    g_autofree char *sizes = rule_sizes(decision, index);
    const char *algorithm = rule_algorithm(fit, collective, index), *doubt = fit->doubts[collective][index];
    if (index == 0) g_string_append_printf(text, "\n[%s]\n", collective_names[collective]);
    if (doubt != NULL) g_string_append_printf(text, "# Not determined: %s.\n", doubt);
    if (algorithm != NULL)
      g_string_append_printf(text, "blocking !kernel %s%s%s\n", nodes, sizes, algorithm);
    else
      g_string_append_printf(text, "# %sas the base chooses\n", sizes);
    has_rule |= algorithm != NULL;
  }
  return has_rule;
}

// A platform names one file, so the base's is taken in, less its line with the version.
static void append_base(GString *text, const char *path) {
  g_autofree char *base = NULL;
  if (!g_file_get_contents(path, &base, NULL, NULL)) return;
  g_autoptr(GRegex) heading = g_regex_new("^[^#\\r\\n]*?\\[", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) found = NULL;
  int start = 0;
  if (g_regex_match(heading, base, 0, &found) && g_match_info_fetch_pos(found, 0, &start, NULL))
    g_string_append_printf(text, "\n# The base platform's rules.\n%s", base + start);
}

char *rules_text(const Fit *fit) {
  g_autoptr(GString) text =
      g_string_new("# The algorithms whose times fit best, found by `smpi3 calibrate`.\nversion 1\n");
  bool has_rule = false;
  for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
    has_rule |= append_decision(text, fit, collective);
  if (!has_rule) return NULL;
  append_base(text, platform_settings(fit->platform)->collectives.rules);
  return g_strdup(text->str);
}

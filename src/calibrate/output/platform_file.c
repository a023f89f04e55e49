// Writes the fitted platform: a file that extends the base, with a comment on where each value came from.
#include "calibrate/addition.h"
#include "calibrate/output/output.h"

// A name from the input must not end a comment or a value.
static void append_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void append_line(GString *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_string_append_printf(text, "%s\n", g_strdelimit(line, "\r\n", ' '));
}

// Paths in a platform file start from its own directory.
static char *path_from(const char *file, const char *path) {
  g_autofree char *directory = g_path_get_dirname(file), *absolute = g_canonicalize_filename(path, NULL);
  size_t length = strlen(directory);
  return g_strdup(g_str_has_prefix(absolute, directory) && absolute[length] == '/' ? absolute + length + 1 : absolute);
}

static void append_setting(GString *text, const char *name, const char *value, const char *remark) {
  const char *quote = strpbrk(value, "#;'") != NULL ? "\"" : "";
  append_line(text, "%s = %s%s%s%s%s", name, quote, value, quote, remark[0] != '\0' ? "  # " : "", remark);
}

static void append_heading(GString *text, const Fit *fit) {
  if (fit->is_partial) append_line(text, "# This platform is partial: the calibration was interrupted.");
  g_autofree char *errors = errors_text(fit, true);
  append_line(text, "# Fitted by `smpi3 calibrate`%s%s.", errors != NULL ? " to " : "", errors != NULL ? errors : "");
  g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  EACH_SERIES(series, fit->measurements->series) {
    char *file = g_path_get_basename(series->origin);
    *strrchr(file, ':') = '\0';
    if (g_hash_table_add(named, file) && !series->is.checks) append_line(text, "# From %s", file);
  }
}

static void append_platform_section(GString *text, const Fit *fit, const char *path, const char *description) {
  const char *base = fit->job.platform;
  g_string_append(text, "[platform]\nformat = 1\n");
  if (base != NULL) {
    g_autofree char *name = g_file_test(base, G_FILE_TEST_IS_REGULAR) ? path_from(path, base) : g_strdup(base);
    append_setting(text, "extends", name, "");
  }
  g_autofree char *marked = g_strconcat(description != NULL ? description : "Fitted by smpi3 calibrate",
                                        fit->is_partial ? " (partial)" : "", NULL);
  // The format has no way to escape a double quote.
  append_setting(text, "description", g_strdelimit(marked, "\"", '\''), "");
}

static const Finding *finding_for(const GArray *findings, const Key *key) {
  for (guint index = 0; index < findings->len; index++)
    if (g_array_index(findings, Finding, index).key == key) return &g_array_index(findings, Finding, index);
  return NULL;
}

static void append_given(GString *text, const Key *key, const char *value, const char *path) {
  bool is_path = (key->kind == KIND_Path || key->kind == KIND_PathOrText) && g_file_test(value, G_FILE_TEST_EXISTS);
  g_autofree char *written = is_path ? path_from(path, value) : g_strdup(value);
  append_setting(text, key->name, written, "given with --set");
}

static void append_finding(GString *text, const Finding *finding, const char *base_value) {
  g_autofree char *remark =
      g_strconcat(finding->verdict == VERDICT_UNCERTAIN ? "not determined: " : "", finding->remark, NULL);
  if (finding->value != NULL)
    append_setting(text, finding->key->name, finding->value, remark);
  else
    append_line(text, "# %s stays %s; not measured: %s", finding->key->name, base_value, remark);
}

static void append_error(GString *text, const Judgement *judgement, const Trust *trust) {
  if (trust->is_of_base)
    g_string_append(text, "# As the base's calibration found.\n");
  else
    g_string_append_printf(text, "# From a fit without %s, which then predicted their %d points.\n", judgement->runs,
                           judgement->points);
  g_string_append_printf(text, "low = %.3g\nhigh = %.3g\nerror = %.3f\n", trust->range.low, trust->range.high,
                         trust->error);
  if (trust->line_error >= 0) g_string_append_printf(text, "line_error = %.3f\n", trust->line_error);
}

static void append_changes(GString *text, const Platform *base) {
  g_auto(GStrv) changed = platform_changed_keys(base);
  g_autoptr(GString) list = g_string_new("");
  for (char **name = changed; *name != NULL; name++)
    if (!is_key_of_part(*name)) g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", *name);
  if (list->len > 0) append_setting(text, "changed", list->str, "");
}

// Without any series, the base's calibration stands as it is.
static void append_calibration(GString *text, const Fit *fit) {
  if (fit->subjects->len == 0 || fit->is_unfinished) return;
  Trust trust = trust_of(fit);
  g_string_append(text, "\n[calibration]\n");
  if (trust.range.high > 0) append_error(text, &fit->judgement, &trust);
  g_autofree char *size = size_text(trust.bytes), *kinds = covers_text(trust.covers);
  g_string_append_printf(text, "nodes = %d\nranks_per_node = %d\nbytes = %s\ncovers = %s\n", trust.nodes,
                         trust.ranks_per_node, size, kinds);
  if (adds_to_calibration(fit->measurements, fit->platform)) append_changes(text, fit->platform);
}

char *fit_as_platform(const Fit *fit, const char *path, const char *rules, const char *description) {
  GString *text = g_string_new("");
  append_heading(text, fit);
  append_platform_section(text, fit, path, description);
  g_autoptr(GArray) findings = findings_of(fit);
  if (rules != NULL)
    g_array_append_vals(findings,
                        &(Finding){key_find("collectives.rules", NULL), path_from(path, rules),
                                   g_strdup("the algorithms that fit best"), VERDICT_DETERMINED},
                        1);
  const char *section = NULL;
  for (size_t index = 0; index < key_count(); index++) {
    const Key *key = key_at(index);
    const Finding *finding = finding_for(findings, key);
    SettingView base = platform_setting(fit->platform, index);
    if (finding == NULL && base.source != SOURCE_OVERRIDE) continue;
    if (g_strcmp0(section, key->section) != 0) g_string_append_printf(text, "\n[%s]\n", section = key->section);
    if (finding == NULL)
      append_given(text, key, base.value, path);
    else
      append_finding(text, finding, base.value);
  }
  append_calibration(text, fit);
  return g_string_free(text, false);
}

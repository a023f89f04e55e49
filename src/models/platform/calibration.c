// Reads and writes the kinds of operation, and keeps track of which settings a calibration still speaks for.
#include "models/platform/calibration.h"

#include "models/platform/loading.h"
#include "models/platform/refusal.h"
#include "models/platform/spelling.h"

#include <string.h>

// By bit.
static const char *const kinds[] = {
    "point-to-point", "one-sided", "gpu",       "memory",   "files",  "barrier",   "bcast",
    "gather",         "scatter",   "allgather", "alltoall", "reduce", "allreduce", "reduce_scatter",
    "scan",           "exscan",    "neighbor",  "gpu-only", NULL};

Covers covers_named(const char *name) {
  static const char *const endings[] = {"", "v", "w", "_block", NULL};
  g_autofree char *wanted = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
  if (g_str_has_prefix(wanted, "neighbor_")) wanted[strlen("neighbor")] = '\0';
  for (int bit = 0; kinds[bit] != NULL; bit++) {
    g_autofree char *kind = g_strdelimit(g_strdup(kinds[bit]), "-", '_');
    if (g_str_has_prefix(wanted, kind) && g_strv_contains(endings, wanted + strlen(kind))) return (Covers)(1 << bit);
  }
  return 0;
}

bool covers_parse(const char *text, Covers *covers, GError **error) {
  g_auto(GStrv) words = g_strsplit_set(text, ", \t", -1);
  *covers = 0;
  for (char **word = words; *word != NULL; word++) {
    if (**word != '\0' && covers_named(*word) == 0)
      return refuse(error, "'%s' is no kind of operation; did you mean '%s'?", *word, nearest_spelling(*word, kinds));
    *covers |= covers_named(*word);
  }
  return true;
}

char *covers_text(Covers covers) {
  GString *text = g_string_new("");
  for (int bit = 0; kinds[bit] != NULL; bit++)
    if (covers & 1 << bit) g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", kinds[bit]);
  return g_string_free(text, false);
}

// ---- While a platform is loaded

static bool is_of_calibration(const Key *key) { return strcmp(key->section, "calibration") == 0; }

// The rest describes the job, the size of the machine or the simulator, which a prediction is meant to vary.
static bool bears_on_fit(const char *name) {
  static const char *const others[] = {"calibration.*", "placement.*", "price.*",       "simulation.*",
                                       "storage.*",     "node.speed",  "network.shape", "noise.seed"};
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    if (g_pattern_match_simple(others[i], name)) return false;
  return true;
}

static void forget_calibration(Platform *platform) {
  for (size_t i = 0; i < key_count(); i++) {
    if (!is_of_calibration(key_at(i))) continue;
    key_store(key_at(i), key_at(i)->fallback, NULL, &platform->settings, NULL);
    g_free(platform->given[i].text);
    g_free(platform->given[i].origin);
    platform->given[i] = (GivenValue){0};
  }
  g_ptr_array_set_size(platform->changes, 0);
}

void calibration_before_assignment(Platform *platform, const Key *key, Source source) {
  if (!is_of_calibration(key) || source.file == NULL) return;
  g_autofree char *file = g_canonicalize_filename(source.file, NULL);
  if (g_strcmp0(file, platform->calibration_file) == 0) return;
  forget_calibration(platform);
  g_free(platform->calibration_file);
  platform->calibration_file = g_steal_pointer(&file);
}

bool platform_is_calibrated(const Platform *platform) {
  const Settings *settings = &platform->settings;
  return has_known_error(settings) || settings->calibration.nodes > 0 || settings->calibration.covers[0] != '\0';
}

void calibration_note_change(Platform *platform, const Key *key, Source source) {
  g_autofree char *file = source.file != NULL ? g_canonicalize_filename(source.file, NULL) : NULL;
  g_autofree char *name = g_strjoin(".", key->section, key->name, NULL);
  if (bears_on_fit(name) && (file == NULL || g_strcmp0(file, platform->calibration_file) != 0))
    g_ptr_array_add(platform->changes, g_steal_pointer(&name));
}

bool calibration_check(const Platform *platform, GError **error) {
  double low = platform->settings.calibration.low, high = platform->settings.calibration.high;
  if ((low > 0) != (high > 0)) return refuse(error, "calibration.low and calibration.high must be given together");
  return low <= high || refuse(error, "calibration.low, %g, is above calibration.high, %g", low, high);
}

const char *platform_calibration_file(const Platform *platform) { return platform->calibration_file; }

char **platform_changed_keys(const Platform *platform) {
  g_auto(GStrv) listed = g_strsplit_set(platform->settings.calibration.changed, ", \t", -1);
  GPtrArray *names = g_ptr_array_new();
  for (guint i = 0, count = g_strv_length(listed); i < count + platform->changes->len; i++) {
    const char *name = i < count ? listed[i] : platform->changes->pdata[i - count];
    if (name[0] != '\0' && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      g_ptr_array_add(names, g_strdup(name));
  }
  g_ptr_array_add(names, NULL);
  return (char **)g_ptr_array_free(names, false);
}

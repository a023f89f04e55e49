// Builds a platform from the defaults, its files and the user's overrides, in that order.
#include "models/platform/installation.h"
#include "models/platform/loading.h"
#include "models/platform/refusal.h"
#include "models/platform/spelling.h"
#include "models/platform/text_file.h"

#include <string.h>

enum { DEEPEST_EXTENSION = 16 };
#define TOO_DEEP "platforms extend each other in a circle, or more than 16 deep"

bool platform_assign(Platform *platform, const Key *key, const char *text, Source source, GError **error) {
  g_autofree char *file = g_canonicalize_filename(source.file != NULL ? source.file : "here", NULL);
  g_autofree char *directory = g_path_get_dirname(file);
  calibration_before_assignment(platform, key, source);
  g_autofree void *before = g_memdup2((char *)&platform->settings + key->offset, key->size);
  if (!key_store(key, text, directory, &platform->settings, error))
    return blame(error, "%s.%s: ", key->section, key->name);
  if (platform_is_calibrated(platform) && memcmp(before, (char *)&platform->settings + key->offset, key->size) != 0)
    calibration_note_change(platform, key, source);
  GivenValue *given = &platform->given[key_index(key)];
  g_free(given->text);
  g_free(given->origin);
  // A path is shown as it was resolved, so that it means the same from anywhere.
  if (key->kind == KIND_Path || key->kind == KIND_PathOrText) text = (char *)&platform->settings + key->offset;
  *given = (GivenValue){g_strdup(text), NULL, source.by_user, source.file == NULL};
  given->origin = source.file != NULL ? g_strdup_printf("%s:%d", source.file, source.line) : g_strdup("--set");
  return true;
}

static int compare_names(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

char **platform_shipped_names(void) {
  GPtrArray *names = g_ptr_array_new();
  g_ptr_array_add(names, g_strdup("default"));
  g_autofree char *path = installation_path(SHIPPED_PLATFORMS);
  g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
  for (const char *file = NULL; directory != NULL && (file = g_dir_read_name(directory)) != NULL;)
    if (g_str_has_suffix(file, ".ini")) g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".ini")));
  g_ptr_array_sort(names, compare_names);
  g_ptr_array_add(names, NULL);
  return (char **)g_ptr_array_free(names, false);
}

// A bare word is the name of a shipped platform, unless a file has it.
static char *find_file(const char *name, const char *directory, GError **error) {
  g_autofree char *path = g_path_is_absolute(name) || directory == NULL || strcmp(directory, ".") == 0
                              ? g_strdup(name)
                              : g_build_filename(directory, name, NULL);
  if (strpbrk(name, "/.") != NULL || g_file_test(path, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&path);
  g_autofree char *lower = g_ascii_strdown(name, -1);
  g_auto(GStrv) names = platform_shipped_names();
  if (!g_strv_contains((const char *const *)names, lower)) {
    g_autofree char *all = g_strjoinv(", ", names);
    return refuse_null(error, "no platform or file is named '%s'; did you mean '%s'? The platforms are %s", name,
                       nearest_spelling(name, (const char *const *)names), all);
  }
  g_autofree char *relative = g_strconcat(SHIPPED_PLATFORMS "/", lower, ".ini", NULL);
  return installation_path(relative);
}

static void suggest_neighbour(const char *path, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
  g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
  for (const char *file = NULL; directory != NULL && (file = g_dir_read_name(directory)) != NULL;)
    if (g_str_has_suffix(file, ".ini") || g_str_has_suffix(file, ".xml")) g_ptr_array_add(files, g_strdup(file));
  if (files->len == 0) return;
  g_ptr_array_sort(files, compare_names);
  g_ptr_array_add(files, NULL);
  g_clear_error(error);
  (void)refuse(error, "%s: no such file; did you mean '%s'?", path,
               nearest_spelling(name, (const char *const *)files->pdata));
}

bool platform_read(Platform *platform, const char *name_or_file, const char *directory, int depth, GError **error) {
  if (g_ascii_strcasecmp(name_or_file, "default") == 0) {
    if (depth == 0) platform->description = g_strdup("A 100 Gb/s fat tree of 64-core nodes that grows to fit the job");
    return true;
  }
  platform->is_too_deep = depth > DEEPEST_EXTENSION;
  if (platform->is_too_deep) return refuse(error, TOO_DEEP);
  g_autofree char *path = find_file(name_or_file, directory, error),
                  *shipped = installation_path(SHIPPED_PLATFORMS "/");
  g_autofree char *text = path != NULL ? text_file_read(path, error) : NULL;
  if (text == NULL) {
    if (path != NULL && !g_file_test(path, G_FILE_TEST_EXISTS)) suggest_neighbour(path, error);
    return false;
  }
  g_ptr_array_add(platform->files, g_strdup(path));
  if (text[strspn(text, " \t\r\n")] == '<') return platform_read_simgrid(platform, text, (Source){.file = path}, error);
  Source source = {.file = path, .by_user = !g_str_has_prefix(path, shipped)};
  if (platform_read_ini(platform, text, source, depth, error)) return true;
  // Only the outermost file is named, and not every turn of the circle.
  if (depth > 0 && platform->is_too_deep) {
    g_clear_error(error);
    return refuse(error, TOO_DEEP);
  }
  return false;
}

bool platform_assign_text(Platform *platform, const char *assignment, Source source, GError **error) {
  g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
  if (g_strv_length(sides) != 2) return refuse(error, "'%s' is not SECTION.KEY=VALUE", assignment);
  const Key *key = key_find(g_strstrip(sides[0]), error);
  return key != NULL && platform_assign(platform, key, g_strstrip(sides[1]), source, error);
}

static const char *unmet_condition(const Platform *platform, size_t index) {
  const GivenValue *given = &platform->given[index];
  if (!given->by_user || strcmp(given->text, key_at(index)->fallback) == 0) return NULL;
  return key_unmet_condition(key_at(index), &platform->settings);
}

// Settings that wait for the same condition share a line.
static void collect_warnings(Platform *platform) {
  g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t first = 0; first < key_count(); first++) {
    const char *when = unmet_condition(platform, first);
    if (when == NULL || !g_hash_table_add(told, (void *)when)) continue;
    GString *line = g_string_new("");
    int count = 0;
    for (size_t i = first; i < key_count(); i++)
      if (g_strcmp0(unmet_condition(platform, i), when) == 0)
        g_string_append_printf(line, "%s%s.%s (%s)", count++ > 0 ? ", " : "", key_at(i)->section, key_at(i)->name,
                               platform->given[i].origin);
    g_string_append_printf(
        line, count > 1 ? " have no effect: they count only %s" : " has no effect: it counts only %s", when);
    g_ptr_array_add(platform->warnings, g_string_free(line, false));
  }
  g_ptr_array_add(platform->warnings, NULL);
}

static bool resolve(Platform *platform, const char *name_or_file, const char *const *overrides, GError **error) {
  for (size_t i = 0; i < key_count(); i++)
    if (!key_store(key_at(i), key_at(i)->fallback, NULL, &platform->settings, error))
      return blame(error, "the default of %s.%s: ", key_at(i)->section, key_at(i)->name);
  if (!platform_read(platform, name_or_file, NULL, 0, error)) return false;
  for (; overrides != NULL && *overrides != NULL; overrides++)
    if (!platform_assign_text(platform, *overrides, (Source){.by_user = true}, error)) return blame(error, "--set: ");
  g_ptr_array_add(platform->files, NULL);
  collect_warnings(platform);
  return calibration_check(platform, error);
}

Platform *platform_load(const char *name_or_file, const char *const *overrides, GError **error) {
  if (name_or_file == NULL) name_or_file = "default";
  Platform *platform = g_new0(Platform, 1);
  platform->name = g_filename_display_basename(name_or_file);
  char *extension = strrchr(platform->name, '.');
  if (extension != NULL && extension > platform->name) *extension = '\0';
  platform->given = g_new0(GivenValue, key_count());
  platform->files = g_ptr_array_new_with_free_func(g_free);
  platform->warnings = g_ptr_array_new_with_free_func(g_free);
  platform->changes = g_ptr_array_new_with_free_func(g_free);
  GError *trouble = NULL;
  if (resolve(platform, name_or_file, overrides, &trouble)) return platform;
  g_strdelimit(trouble->message, "\r\n", ' '); // it quotes the user's text, and must stay one line
  g_propagate_error(error, trouble);
  platform_free(platform);
  return NULL;
}

void platform_free(Platform *platform) {
  if (platform == NULL) return;
  for (size_t i = 0; i < key_count(); i++) {
    g_free(platform->given[i].text);
    g_free(platform->given[i].origin);
  }
  g_free(platform->host_names);
  g_ptr_array_unref(platform->files);
  g_ptr_array_unref(platform->warnings);
  g_ptr_array_unref(platform->changes);
  g_free(platform->calibration_file);
  g_free(platform->given);
  g_free(platform->name);
  g_free(platform->description);
  g_free(platform);
}

const char *platform_name(const Platform *platform) { return platform->name; }
const char *platform_description(const Platform *platform) {
  return platform->description ? platform->description : "";
}
const Settings *platform_settings(const Platform *platform) { return &platform->settings; }
const HostNames *platform_host_names(const Platform *platform) { return platform->host_names; }
const char *const *platform_files(const Platform *platform) { return (const char *const *)platform->files->pdata; }
const char *const *platform_warnings(const Platform *platform) {
  return (const char *const *)platform->warnings->pdata;
}

size_t platform_setting_count(G_GNUC_UNUSED const Platform *platform) { return key_count(); }

SettingView platform_setting(const Platform *platform, size_t index) {
  const Key *key = key_at(index);
  const GivenValue *given = &platform->given[index];
  return (SettingView){.section = key->section,
                       .name = key->name,
                       .value = given->text != NULL ? given->text : key->fallback,
                       .origin = given->text != NULL ? given->origin : "default",
                       .description = key->description,
                       .source = given->text == NULL  ? SOURCE_DEFAULT
                                 : given->is_override ? SOURCE_OVERRIDE
                                                      : SOURCE_FILE};
}

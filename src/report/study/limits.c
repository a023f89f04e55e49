// Gathers from the notes of a study's runs those that say why their times may be wrong.
#include "report/study/study.h"

static size_t find_last(const json_t *notes, const char *label) {
  size_t index = json_array_size(notes);
  while (index > 0 && strcmp(text_at(json_array_get(notes, index - 1), "label"), label) != 0) index--;
  return index;
}

// It goes after the others of its label, unless it is among them.
static void add_note(json_t *notes, const char *label, const char *text) {
  json_auto_t *note = json_pack("{ss ss}", "label", label, "text", text);
  for (size_t i = 0; i < json_array_size(notes); i++)
    if (json_equal(json_array_get(notes, i), note)) return;
  size_t place = find_last(notes, label);
  json_array_insert(notes, place > 0 ? place : json_array_size(notes), note);
}

static bool is_warned_of(const json_t *run, const char *text) {
  const json_t *warnings = json_object_get(run, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++)
    if (json_is_string(json_array_get(warnings, i)) &&
        g_str_has_suffix(json_string_value(json_array_get(warnings, i)), text))
      return true;
  return false;
}

static bool is_limit(const json_t *notes, const char *label) {
  static const char *const always[] = {"left out", "not held", "trace", "failed", "assumed",
                                       "grid",     "tried",    "steps", NULL};
  // These have other figures in each run, so the first stands for all.
  if (g_strv_contains((const char *const[]){"busy host", "crowding", NULL}, label)) return find_last(notes, label) == 0;
  return g_strv_contains(always, label);
}

// In place of a run's own first line on its steps, which has its time.
static char *steps_text(const json_t *run) {
  const json_t *phases = json_object_get(run, "phases");
  double steps = number_at(phases, "steps");
  return g_strdup_printf("times are for %s step%s, from %s simulated", figure_count(steps).text, plural(steps),
                         figure_count(number_at(phases, "played_steps")).text);
}

void limits_gather(json_t *notes, const json_t *run) {
  const char *label = "";
  size_t index = 0;
  const json_t *note = NULL;
  json_array_foreach(json_object_get(run, "notes"), index, note) {
    if (*text_at(note, "label") != '\0') label = text_at(note, "label");
    if (!is_limit(notes, label) || is_warned_of(run, text_at(note, "text"))) continue;
    g_autofree char *steps = strcmp(text_at(note, "label"), "steps") == 0 ? steps_text(run) : NULL;
    add_note(notes, label, steps != NULL ? steps : text_at(note, "text"));
  }
}

void limits_append(GString *text, const json_t *study) {
  size_t index = 0;
  const json_t *note = NULL;
  json_array_foreach(json_object_get(study, "notes"), index, note) {
    g_string_append_printf(text, "%s%s: %s\n", index == 0 ? "\n" : "", text_at(note, "label"), text_at(note, "text"));
  }
}

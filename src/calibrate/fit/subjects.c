// Keeps each series' sketches, one for each size and each algorithm that it may have run, and estimates times from
// them.
#include "calibrate/fit/problem.h"
#include "smpi3/coll/selection/selection.h"

enum { RANKS_THAT_TELL = 4 }; // a tree from a ring

static bool sets(const Series *series, const char *name) {
  g_auto(GStrv) words = g_strsplit(series->is.settings != NULL ? series->is.settings : "", " ", -1);
  for (char **word = words; *word != NULL; word++) {
    (*word)[strcspn(*word, "=")] = '\0';
    if (key_find(*word, NULL) == key_find(name, NULL)) return true;
  }
  return false;
}

static bool leaves_algorithm_open(const Subject *subject) {
  const Experiment *is = &subject->series->is;
  if (subject->seating == NULL || is->loop != LOOP_COLLECTIVE || is->algorithm != NULL) return false;
  g_autofree char *key = g_strconcat("collectives.", collective_name(is->collective), NULL);
  return !selection_is_forced(is->collective) && !sets(subject->series, key) &&
         !sets(subject->series, "collectives.rules") && !sets(subject->series, "collectives.preset");
}

static void list_candidates(Fit *fit, Smpi3Collective collective) {
  bool is_open = false, has_full_nodes = false;
  int ranks = 0;
  EACH_SUBJECT(subject, fit) {
    if (subject->series->is.collective != collective || !leaves_algorithm_open(subject)) continue;
    is_open = true;
    ranks = MAX(ranks, subject->series->is.ranks);
    has_full_nodes |= subject->series->is.ranks_per_node > 1;
  }
  if (!is_open) return;
  GArray *candidates = fit->candidates[collective_index(collective)] = candidates_new(collective, has_full_nodes);
  g_autofree char *key = g_strconcat("collectives.", collective_name(collective), NULL);
  if (ranks < RANKS_THAT_TELL || fit_keeps(fit, "collectives.rules") || fit_keeps(fit, key))
    g_array_set_size(candidates, FIRST_NAMED);
  EACH_SUBJECT(subject, fit)
  if (subject->series->is.collective == collective && leaves_algorithm_open(subject)) subject->candidates = candidates;
}

void subjects_new(Fit *fit) {
  fit->subjects = g_ptr_array_sized_new(1);
  EACH_SERIES(series, fit->measurements->series) {
    if (series->is.checks) continue;
    Subject subject = {series, .seating = seating_new(&fit->job, series)};
    EACH_PARAMETER(parameter, fit)
    subject.own_values |= (uint64_t)sets(series, parameter->kind->name) << parameter->number;
    for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++)
      subject.has_own_threshold[threshold] =
          threshold_kinds[threshold].name != NULL && sets(series, threshold_kinds[threshold].name);
    g_ptr_array_add(fit->subjects, g_memdup2(&subject, sizeof subject));
  }
  for (int index = 0; index < COLLECTIVE_COUNT; index++) list_candidates(fit, collective_at(index));
}

const char *other_preset(const Fit *fit) {
  if (fit_keeps(fit, "collectives.preset")) return NULL;
  int preset = platform_settings(fit->platform)->collectives.preset;
  return preset == PRESET_MPICH ? "openmpi" : preset == PRESET_OPENMPI ? "mpich" : NULL;
}

static void trace_candidate(Subject *subject, int candidate, const Choice *choice) {
  guint count = subject->series->points->len;
  g_autofree Sketch *sketches = g_new(Sketch, count);
  sketches_trace(subject->seating, choice, sketches);
  for (guint index = 0; index < count; index++)
    *estimate_at(subject, candidate, index) = (Estimate){sketches[index], .correction = 1};
}

// Algorithms read the settings that the selection was prepared with.
void subject_trace(const Fit *fit, Subject *subject) {
  if (subject->seating == NULL || subject->is_traced) return;
  subject->is_traced = true;
  guint count = subject->candidates != NULL ? subject->candidates->len : 1;
  subject->estimates = g_new0(Estimate, (size_t)count * subject->series->points->len);
  Settings *settings = subject->seating->settings;
  if (count > 1 && other_preset(fit) != NULL) {
    int preset = settings->collectives.preset;
    settings->collectives.preset = preset == PRESET_MPICH ? PRESET_OPENMPI : PRESET_MPICH;
    g_free(selection_prepare(settings));
    trace_candidate(subject, BY_OTHER_PRESET, NULL);
    settings->collectives.preset = preset;
  }
  g_autofree char *fault = selection_prepare(settings);
  if (fault == NULL) trace_candidate(subject, BY_PRESET, NULL);
  for (guint index = FIRST_NAMED; fault == NULL && index < count && interrupt_signal() == 0; index++)
    trace_candidate(subject, (int)index, g_array_index(subject->candidates, Candidate, index).choice);
  g_free(selection_prepare(platform_settings(fit->platform)));
}

void subjects_apply(const Fit *fit, const Parameter *only) {
  EACH_SUBJECT(subject, fit) {
    if (subject->seating == NULL) continue;
    Settings *settings = subject->seating->settings;
    for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++) {
      Bytes size = fit->guess.thresholds[threshold];
      if (threshold_kinds[threshold].name == NULL || subject->has_own_threshold[threshold]) continue;
      *(Bytes *)((char *)settings + threshold_kinds[threshold].offset) =
          threshold == UP_TO_CACHE ? rank_cache_in(subject->seating->machines[0]->nodes, size) : size;
    }
    EACH_PARAMETER(parameter, fit)
    if ((only == NULL || parameter == only) && !(subject->own_values >> parameter->number & 1))
      parameter_apply(fit, parameter, settings);
  }
}

bool row_is_sketched(const Row *row) {
  const Subject *subject = row->subject;
  return subject->estimates != NULL && row_estimate(row, BY_PRESET)->sketch.terms != NULL &&
         !seating_offloads(subject->seating, row->point->bytes);
}

int row_resolve(const Fit *fit, const Row *row, int candidate) {
  if (row->subject->candidates == NULL) return BY_PRESET;
  const Sketch *named = &row_estimate(row, candidate)->sketch;
  if (candidate >= FIRST_NAMED && !named->cannot_serve) return named->terms != NULL ? candidate : -1;
  if (!fit->guess.has_other_preset) return BY_PRESET;
  return row_estimate(row, BY_OTHER_PRESET)->sketch.terms != NULL ? BY_OTHER_PRESET : -1;
}

double row_seconds(const Fit *fit, const Row *row, int candidate) {
  const Estimate *estimate = row_estimate(row, candidate);
  return estimate->correction * sketch_seconds(&estimate->sketch, row->subject->seating, fit->guess.node_order);
}

// Says where the data cannot tell an algorithm from another, and looks for a run that would.
#include "calibrate/fit/problem.h"
#include "smpi3/coll/selection/selection.h"

#include <math.h>

#define AS_GOOD 2.0 // the loss within which a rival fits as well
#define TELLING 1.2 // the ratio of two times that one run tells apart
enum { MOST_NAMED = 6, MOST_TRIALS = 6, MOST_GROWTH = 16, GROWTH = 4 };

typedef struct {
  int nodes, ranks_per_node;
  Bytes bytes;
  double ratio; // of the longer time to the shorter
} Trial;

static const Choice *choice_of(const Fit *fit, int collective, int candidate) {
  return g_array_index(fit->candidates[collective], Candidate, candidate).choice;
}

// Compares the sketches of two algorithms on a job that was not measured. The ratio stays 0 if there is none.
static void compare(const Fit *fit, const Row *row, const Choice *choices[2], Trial *trial) {
  g_autoptr(GArray) points = g_array_new(false, true, sizeof(Point));
  g_array_append_vals(points, &(Point){.bytes = trial->bytes}, 1);
  Series series = {row->subject->series->is, .points = points, .job_ranks_per_node = trial->ranks_per_node};
  series.is.ranks_per_node = trial->ranks_per_node;
  series.is.ranks = series.job_ranks = trial->nodes * trial->ranks_per_node;
  series.is.settings = NULL;
  g_autoptr(Seating) seating = seating_new(&fit->job, &series);
  if (seating == NULL) return;
  *seating->settings = *row->subject->seating->settings;
  double times[2];
  for (int side = 0; side < 2; side++) {
    Sketch sketch;
    sketches_trace(seating, choices[side], &sketch);
    times[side] = sketch.terms != NULL ? sketch_seconds(&sketch, seating, fit->guess.node_order) : NAN;
    sketch_clear(&sketch);
  }
  if (!isnan(times[0] + times[1])) trial->ratio = MAX(times[0] / times[1], times[1] / times[0]);
}

// The least run that tells them apart, or else the one that comes nearest.
static Trial telling_trial(const Fit *fit, const Row *row, const Choice *choices[2]) {
  const Decision *decision = &fit->guess.decisions[collective_index(row->subject->series->is.collective)];
  const Experiment *is = &row->subject->series->is;
  bool has_blocks = decision->by_total && is->collective & (BLOCKED_INPUTS | BLOCKED_OUTPUTS) &&
                    (is->sizes_of_blocks || !(is->collective & REDUCE_SCATTERS));
  Trial best = {0};
  for (int growth = GROWTH; growth <= MOST_GROWTH && best.ratio < TELLING; growth *= GROWTH)
    for (int each = 1; best.ratio < TELLING; each = is->ranks_per_node) {
      Trial trial = {node_count(is) * growth, each, .bytes = row->point->bytes};
      if (has_blocks) trial.bytes = MAX(trial.bytes * is->ranks / (trial.nodes * each), 1);
      compare(fit, row, choices, &trial);
      if (trial.ratio > best.ratio) best = trial;
      if (each == is->ranks_per_node) break;
    }
  return best;
}

// Of the middle size, in the rule's largest run.
static const Row *typical_row(const Problem *problem, int collective, int rule) {
  const Row *first = NULL;
  int count = 0;
  EACH_ROW(row, problem) {
    if (!rule_covers(problem->fit, collective, rule, row)) continue;
    if (first == NULL || row->subject->series->is.ranks > first->subject->series->is.ranks) first = row, count = 0;
    count += row->subject == first->subject;
  }
  return first != NULL ? first + count / 2 : NULL;
}

// One that is like the chosen on the measured jobs may differ on larger ones, which its trial then shows.
static bool is_new(GArray *named, double likeness, double ratio) {
  double mark = likeness != 0 ? likeness : round(100 * MAX(ratio, 1)) / 100;
  for (guint index = 0; index < named->len; index++)
    if (g_array_index(named, double, index) == mark) return false;
  g_array_append_val(named, mark);
  return mark != 1;
}

// The one that a run would tell from the chosen comes first.
static char *doubt_on_algorithm(const Problem *problem, int collective, int rule) {
  const Fit *fit = problem->fit;
  const Row *row = typical_row(problem, collective, rule);
  g_autoptr(GArray) rivals = rule_rivals(problem, collective, rule), marks = g_array_new(false, false, sizeof(double));
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const Choice *choices[2] = {choice_of(fit, collective, fit->guess.decisions[collective].rules[rule].candidate)};
  Trial telling = {0};
  for (guint index = 0, trials = 0; row != NULL && index < rivals->len && names->len < MOST_NAMED; index++) {
    const Rival *rival = &g_array_index(rivals, Rival, index);
    if (rival->loss > problem->caution * AS_GOOD) break;
    if ((choices[1] = choice_of(fit, collective, rival->candidate)) == NULL) continue;
    bool is_tried = (rival->likeness == 0 || telling.ratio == 0) && trials++ < MOST_TRIALS;
    Trial trial = is_tried ? telling_trial(fit, row, choices) : (Trial){.ratio = 1};
    if (!is_new(marks, rival->likeness, trial.ratio)) continue;
    bool tells = trial.ratio >= TELLING && telling.ratio == 0;
    if (tells) telling = trial;
    g_ptr_array_insert(names, tells ? 0 : -1, (char *)choices[1]->text);
  }
  if (names->len == 0) return NULL;
  int count = (int)names->len;
  g_ptr_array_add(names, NULL);
  g_autofree char *list = g_strjoinv(" or ", (char **)names->pdata), *size = size_text(telling.bytes);
  if (telling.ratio == 0) return g_strdup_printf("%s fits as well; only a run that forces one would tell", list);
  return g_strdup_printf("%s fits as well; a run of %s on %dx%d ranks would tell%s, where they differ by %.0f%%", list,
                         size, telling.nodes, telling.ranks_per_node, count > 1 ? " the first" : "",
                         100 * (telling.ratio - 1));
}

// How far the end of a rule can move, by that factor at a time, and still fit as well.
static Bytes furthest_end(Problem *problem, Decision *decision, int rule, double factor) {
  Bytes *end = &decision->rules[rule].most, found = *end, furthest = found;
  Bytes least = rule > 0 ? decision->rules[rule - 1].most : 0, most = MIN(decision->rules[rule + 1].most, found << 8);
  double limit = problem_loss(problem) + problem->caution * AS_GOOD;
  while ((*end = (Bytes)((double)furthest * factor)) > least && *end < most && problem_loss(problem) < limit)
    furthest = *end;
  *end = found;
  return furthest;
}

static char *doubt_on_end(Problem *problem, int collective, int rule) {
  Decision *decision = &problem->fit->guess.decisions[collective];
  if (rule == decision->count - 1) return NULL;
  Bytes least = furthest_end(problem, decision, rule, 0.5), most = furthest_end(problem, decision, rule, 2);
  g_autofree char *from = size_text(least), *to = size_text(most);
  return least < most ? g_strdup_printf("it may end anywhere from %s to %s", from, to) : NULL;
}

static char *doubt_on(Problem *problem, int collective, int rule) {
  g_autofree char *algorithm = doubt_on_algorithm(problem, collective, rule),
                  *end = doubt_on_end(problem, collective, rule);
  return algorithm != NULL && end != NULL ? g_strjoin("; and ", algorithm, end, NULL)
                                          : g_strdup(algorithm != NULL ? algorithm : end);
}

void doubts_give(Problem *problem) {
  Fit *fit = problem->fit;
  problem->unverified = 0;
  g_autofree Settings *settings = g_memdup2(platform_settings(fit->platform), sizeof(Settings));
  if (fit->guess.has_other_preset)
    settings->collectives.preset = settings->collectives.preset == PRESET_MPICH ? PRESET_OPENMPI : PRESET_MPICH;
  g_free(selection_prepare(settings));
  for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
    for (int rule = 0; rule < fit->guess.decisions[collective].count && interrupt_signal() == 0; rule++)
      fit->doubts[collective][rule] = doubt_on(problem, collective, rule);
  g_free(selection_prepare(platform_settings(fit->platform)));
}

// Simulates what the search has chosen, and keeps the ratio of each time to its sketch's (space mapping: Bandler and
// others, 1994). Sizes that the effort does not reach take the ratio of the nearest that it does.
#include "calibrate/fit/problem.h"

#include <math.h>

// All series together get the effort of so many. An algorithm's first size may cost several efforts.
enum {
  SERIES_AT_FULL_EFFORT = 12,
  EFFORTS_FOR_A_FIRST = 4,
  MORE_RIVALS = 2,
  MOST_RIVALS = 400,
  PASSES_UNTIL_STALE = 2,
  FAR = 100
};
enum { LEAST_WORK = 1000, TURNS = 2, BYTES_AS_COSTLY_AS_A_MESSAGE = 64 << 10 };
#define OTHER_PRESET_MUST_LEAVE 0.9 // of the loss, since it also decides for what was not measured
#define CLOSE 8.0                   // the loss that a correction often makes up for
#define VOTES_FOR_NO_CORRECTION 0.5

// Some sizes of a series under one algorithm.
typedef struct {
  Subject *subject;
  int candidate;
  GPtrArray *rows;
} Wish;

typedef struct {
  Problem *problem;
  GArray *wishes, *evaluations; // side by side
  double effort;
  int rivals;
} Pass;

static guint index_of(const Row *row) { return (guint)(row->point - point_at(row->subject->series, 0)); }

// In messages.
static double work_of(const Row *row, int candidate) {
  const Sketch *sketch = &row_estimate(row, candidate)->sketch;
  const Settings *settings = row->subject->seating->settings;
  double bytes = sketch->mean_bytes, ranks = row->subject->series->is.ranks;
  double each = 1 + 3 * (bytes > (double)settings->mpi.eager_limit) + bytes / BYTES_AS_COSTLY_AS_A_MESSAGE;
  return MAX((runs_once(&row->subject->series->is) ? 1 : TURNS) * (sketch->messages * each + 4 * ranks), LEAST_WORK);
}

// In sizes, from the nearest that was simulated; each pass since then counts as one.
static int distance_from_known(const Pass *pass, const Wish *wish, guint index) {
  int least = FAR;
  for (guint other = 0; other < wish->subject->series->points->len; other++) {
    int known = estimate_at(wish->subject, wish->candidate, other)->simulated_in;
    int age = pass->problem->fit->pass - known;
    if (known > 0) least = MIN(least, abs((int)other - (int)index) * 2 + MIN(age, 1));
  }
  return least;
}

static const Row *most_wanted(const Pass *pass, const Wish *wish, double effort) {
  const Row *best = NULL;
  double most = 0;
  for (guint index = 0; index < wish->rows->len; index++) {
    const Row *row = wish->rows->pdata[index];
    int distance = distance_from_known(pass, wish, index_of(row));
    double work = work_of(row, wish->candidate), worth = distance / sqrt(work);
    bool is_first = distance == FAR && wish->candidate == row->candidate && work <= EFFORTS_FOR_A_FIRST * pass->effort;
    if (worth > most && (work <= effort || is_first)) best = row, most = worth;
  }
  return best;
}

// Returns the work that it adds.
static double grant(Pass *pass, Wish wish, double effort) {
  Evaluation *evaluation = NULL;
  double work = 0;
  for (const Row *row; (row = most_wanted(pass, &wish, effort - work)) != NULL;) {
    work += work_of(row, wish.candidate);
    if (evaluation == NULL)
      evaluation = evaluations_add(pass->evaluations, pass->problem->fit, wish.subject->series,
                                   rules_setting(pass->problem->fit));
    evaluation->timings[index_of(row)].is_wanted = true;
    row_estimate(row, wish.candidate)->simulated_in = pass->problem->fit->pass;
  }
  if (evaluation != NULL) g_array_append_val(pass->wishes, wish);
  return work;
}

// The series' effort is shared out by the number of sizes. Returns what is left of it.
static double grant_chosen(Pass *pass, Subject *subject) {
  double left = is_pair(&subject->series->is) ? INFINITY : pass->effort;
  int rows_left = 0;
  EACH_ROW(row, pass->problem) rows_left += row->subject == subject;
  for (int candidate = 0; rows_left > 0; candidate++) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    EACH_ROW(row, pass->problem) if (row->subject == subject && row->candidate == candidate) g_ptr_array_add(rows, row);
    if (rows->len > 0) left -= grant(pass, (Wish){subject, candidate, rows}, left * rows->len / rows_left);
    rows_left -= (int)rows->len;
  }
  return left;
}

// It takes the rule's place, since the barrier between two calls may have stages that follow the rules.
static void grant_rival(Pass *pass, int collective, int rule, int candidate, double *efforts) {
  Fit *fit = pass->problem->fit;
  int *named = &fit->guess.decisions[collective].rules[rule].candidate, chosen = *named;
  if (pass->rivals++ >= MOST_RIVALS) return;
  *named = candidate;
  EACH_SUBJECT(subject, fit) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    int running = candidate == BY_PRESET && fit->guess.has_other_preset ? BY_OTHER_PRESET : candidate;
    EACH_ROW(row, pass->problem)
    if (row->subject == subject && rule_covers(fit, collective, rule, row) &&
        row_resolve(fit, row, candidate) == running &&
        row_estimate(row, running)->simulated_in <= MAX(fit->pass - PASSES_UNTIL_STALE, 0))
      g_ptr_array_add(rows, row);
    *efforts -= grant(pass, (Wish){subject, running, rows}, *efforts / 4);
    efforts++;
  }
  *named = chosen;
}

static bool fits_badly(const Problem *problem, int collective, int rule) {
  double excess = 0;
  EACH_ROW(row, problem)
  if (rule_covers(problem->fit, collective, rule, row))
    excess += loss_of_share(row->point->simulated / row->point->seconds) - problem->caution * LOSS_OF_NOISE;
  return excess > 0;
}

static bool repeats_another(const GArray *rivals, guint index) {
  const Rival *all = &g_array_index(rivals, Rival, 0);
  for (guint other = 0; other < index; other++)
    if (all[other].likeness == all[index].likeness) return true;
  return all[index].likeness == 0;
}

// Many names may mean one schedule on so few ranks, and only the first takes a turn.
static void grant_nearest(Pass *pass, int collective, int rule, int count, double *efforts) {
  g_autoptr(GArray) rivals = rule_rivals(pass->problem, collective, rule);
  bool is_bad = fits_badly(pass->problem, collective, rule);
  for (guint index = 0, place = 0; index < rivals->len; index++) {
    if (repeats_another(rivals, index)) continue;
    const Rival *rival = &g_array_index(rivals, Rival, index);
    const Choice *choice =
        g_array_index(pass->problem->fit->candidates[collective], Candidate, rival->candidate).choice;
    bool is_flat = choice == NULL || choice->algorithm->stages[0].name == NULL;
    int places = count * (is_bad && is_flat ? 3 * MORE_RIVALS : is_bad || rival->loss < CLOSE ? MORE_RIVALS : 1);
    if ((int)place++ < places) grant_rival(pass, collective, rule, rival->candidate, efforts);
  }
}

// The algorithms of the sizes on either side come first, since they might spare a rule.
static void grant_rivals(Pass *pass, int count, double *efforts) {
  for (int collective = 0; collective < COLLECTIVE_COUNT; collective++) {
    const Decision *decision = &pass->problem->fit->guess.decisions[collective];
    for (int rule = 0; rule < decision->count; rule++) {
      for (int other = MAX(rule - 1, 0); other <= MIN(rule + 1, decision->count - 1); other++)
        if (other != rule) grant_rival(pass, collective, rule, decision->rules[other].candidate, efforts);
      grant_nearest(pass, collective, rule, count, efforts);
    }
  }
}

static void correct(const Fit *fit, const Wish *wish, const Evaluation *evaluation) {
  guint count = wish->subject->series->points->len;
  Estimate *estimates = estimate_at(wish->subject, wish->candidate, 0);
  for (guint index = 0; index < count; index++) {
    if (!evaluation->timings[index].is_wanted) continue;
    double sketched = sketch_seconds(&estimates[index].sketch, wish->subject->seating, fit->guess.node_order);
    if (evaluation->is_done)
      estimates[index].correction = evaluation->timings[index].seconds / sketched;
    else
      estimates[index].simulated_in = 0;
    g_debug("%s %dx%d %ld B, algorithm %d: %.3f", wish->subject->series->is.name,
            node_count(&wish->subject->series->is), wish->subject->series->is.ranks_per_node,
            point_at(wish->subject->series, index)->bytes, wish->candidate, estimates[index].correction);
  }
  for (guint index = 0; index < count; index++)
    for (guint apart = 0; apart < 2 * count; apart++) {
      guint other = apart % 2 == 0 ? index + apart / 2 : index - apart / 2 - 1;
      if (other >= count || estimates[other].simulated_in == 0) continue;
      estimates[index].correction = estimates[other].correction;
      break;
    }
}

static bool is_known(const Subject *subject, int candidate) {
  for (guint index = 0; index < subject->series->points->len; index++)
    if (estimate_at(subject, candidate, index)->simulated_in > 0) return true;
  return false;
}

static double uncorrected(const Fit *fit, const Subject *subject, int candidate, guint index) {
  const Sketch *sketch = &estimate_at(subject, candidate, index)->sketch;
  return sketch->terms != NULL ? sketch_seconds(sketch, subject->seating, fit->guess.node_order) : NAN;
}

// Much of a correction is the same for all algorithms, such as that for ranks which leave the barrier out of step.
// All of it is, for two whose sketches take the same time.
static void correct_unknown(const Fit *fit, const Subject *subject) {
  int count = (int)subject->candidates->len;
  bool known[count];
  for (int candidate = 0; candidate < count; candidate++) known[candidate] = is_known(subject, candidate);
  for (guint index = 0; index < subject->series->points->len; index++) {
    double sum = 0, votes = VOTES_FOR_NO_CORRECTION, times[count];
    for (int candidate = 0; candidate < count; candidate++) {
      const Estimate *estimate = estimate_at(subject, candidate, index);
      if (estimate->simulated_in > 0) sum += log(estimate->correction), votes++;
      times[candidate] = uncorrected(fit, subject, candidate, index);
    }
    for (int candidate = 0; candidate < count; candidate++) {
      if (known[candidate]) continue;
      double *correction = &estimate_at(subject, candidate, index)->correction;
      *correction = exp(sum / votes);
      for (int like = 0; like < count; like++)
        if (known[like] && fabs(times[like] / times[candidate] - 1) < 1e-6)
          *correction = estimate_at(subject, like, index)->correction;
    }
  }
}

static void run_pass(Pass pass, int rivals) {
  Fit *fit = pass.problem->fit;
  g_autoptr(GArray) wishes = pass.wishes = g_array_new(false, false, sizeof(Wish));
  g_autoptr(GArray) evaluations = pass.evaluations = evaluations_new();
  g_autofree double *efforts = g_new(double, fit->subjects->len);
  int crowds = 0;
  EACH_SUBJECT(subject, fit) crowds += !is_pair(&subject->series->is);
  pass.effort *= (double)fit->effort * SERIES_AT_FULL_EFFORT / MAX(crowds, SERIES_AT_FULL_EFFORT);
  fit->pass++;
  problem_loss(pass.problem);
  for (guint index = 0; index < fit->subjects->len; index++)
    efforts[index] = grant_chosen(&pass, fit->subjects->pdata[index]);
  if (rivals > 0) grant_rivals(&pass, rivals, efforts);
  evaluations_run(fit, evaluations);
  for (guint index = 0; index < wishes->len; index++)
    correct(fit, &g_array_index(wishes, Wish, index), &g_array_index(evaluations, Evaluation, index));
  EACH_SUBJECT(subject, fit) if (subject->candidates != NULL && subject->is_traced) correct_unknown(fit, subject);
  problem_evaluate(pass.problem);
}

void corrections_update(Problem *problem, int rivals) { run_pass((Pass){problem, .effort = 1}, rivals); }

static size_t estimate_count(const Subject *subject) {
  return subject->estimates == NULL
             ? 0
             : (size_t)(subject->candidates != NULL ? subject->candidates->len : 1) * subject->series->points->len;
}

void snapshot_take(Snapshot *snapshot, const Fit *fit) {
  snapshot_clear(snapshot);
  *snapshot = (Snapshot){fit->guess, g_array_new(false, false, sizeof(Estimate))};
  EACH_SUBJECT(subject, fit)
  g_array_append_vals(snapshot->estimates, subject->estimates, (guint)estimate_count(subject));
}

void snapshot_restore(const Snapshot *snapshot, Fit *fit) {
  fit->guess = snapshot->guess;
  const Estimate *next = (Estimate *)(void *)snapshot->estimates->data;
  EACH_SUBJECT(subject, fit)
  for (size_t index = 0; index < estimate_count(subject); index++) subject->estimates[index] = *next++;
}

void snapshot_clear(Snapshot *snapshot) { g_clear_pointer(&snapshot->estimates, g_array_unref); }

// A preset also chooses the barrier between a benchmark's calls, which no sketch has. So only simulations compare two.
void corrections_try_other_preset(Problem *problem) {
  Fit *fit = problem->fit;
  g_auto(Snapshot) before = {0};
  snapshot_take(&before, fit);
  double loss = problem_descend(problem, problem->open, 2);
  EACH_SUBJECT(subject, fit) {
    for (size_t index = 0; subject->series->is.loop == LOOP_COLLECTIVE && index < estimate_count(subject); index++)
      subject->estimates[index].simulated_in = 0;
  }
  fit->guess.has_other_preset = !before.guess.has_other_preset;
  decisions_find(problem);
  corrections_update(problem, 0);
  double share = before.guess.has_other_preset ? 1 / OTHER_PRESET_MUST_LEAVE : OTHER_PRESET_MUST_LEAVE;
  if (!(problem_descend(problem, problem->open, 3) < share * loss)) snapshot_restore(&before, fit);
}

void corrections_conclude(Problem *problem, double efforts) {
  run_pass((Pass){problem, .effort = efforts}, 0);
  EACH_ROW(row, problem)
  row->point->is_estimated = row_estimate(row, row->candidate)->simulated_in != problem->fit->pass;
}

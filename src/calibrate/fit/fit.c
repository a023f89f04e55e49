// The order of a fit. Pairs of ranks settle the protocols first. Then all runs but the largest are fitted, and predict
// those, which gives the error. Then all are.
#include "calibrate/fit/problem.h"

#include <math.h>

enum { LEAPS_FOR_PAIRS = 8, FIRST_LEAPS = 160, LATER_LEAPS = 12, RIVALS = 3, SIMULATED_STEPS = 7, LAST_EFFORTS = 2 };

// A ping-pong between nodes measures single parameters, so the many collectives must not outvote it.
#define PING_PONG_WEIGHT 2.0
// A run of STREAM is one point where a series has many.
#define MEMORY_WEIGHT 10.0
// Predictions are of large runs, so one on an eighth of the nodes counts a quarter.
#define GROWTH_OF_WEIGHT (2.0 / 3)

#define CLEARLY_WORSE 1.05 // times the loss

// By pass, what a point must gain by an algorithm that has not been simulated there.
static const double unverified[] = {0, 0.03, 0.1, 0.3};

static GArray *rows_of(const Fit *fit) {
  GArray *rows = g_array_new(false, false, sizeof(Row));
  EACH_SUBJECT(subject, fit)
  EACH_POINT(point, subject->series) g_array_append_vals(rows, &(Row){subject, .point = point}, 1);
  return rows;
}

static void weigh(GArray *rows) {
  int most = 1;
  for (guint index = 0; index < rows->len; index++)
    most = MAX(most, node_count(&g_array_index(rows, Row, index).subject->series->is));
  for (Row *row = &g_array_index(rows, Row, 0); row < &g_array_index(rows, Row, rows->len); row++) {
    const Experiment *is = &row->subject->series->is;
    row->weight = !is_pair(is) ? pow((double)node_count(is) / most, GROWTH_OF_WEIGHT)
                  : is->loop == LOOP_PING_PONG && node_count(is) > 1 ? PING_PONG_WEIGHT
                                                                     : 1;
  }
}

static bool is_sketched_pair(const Row *row) { return is_pair(&row->subject->series->is) && row_is_sketched(row); }
static bool is_unsketched(const Row *row) { return !row_is_sketched(row); }

static Problem problem_of(Fit *fit, const GArray *rows, bool (*is_wanted)(const Row *row)) {
  GArray *chosen = g_array_new(false, false, sizeof(Row));
  for (guint index = 0; index < rows->len; index++)
    if (is_wanted(&g_array_index(rows, Row, index))) g_array_append_val(chosen, g_array_index(rows, Row, index));
  return problem_new(fit, chosen, is_wanted != is_sketched_pair && is_wanted != row_is_sketched);
}

// The critical paths of the larger runs depend on the eager limit, so they are traced after this.
static void fit_pairs(Fit *fit, const GArray *rows) {
  guess_begin(fit);
  subjects_apply(fit, NULL);
  EACH_SUBJECT(subject, fit) if (is_pair(&subject->series->is)) subject_trace(fit, subject);
  g_auto(Problem) pairs = problem_of(fit, rows, is_sketched_pair);
  search_open(&pairs);
  search_run(&pairs, LEAPS_FOR_PAIRS);
  subjects_apply(fit, NULL);
  EACH_SUBJECT(subject, fit) subject_trace(fit, subject);
}

static bool has_collective(const Problem *problem) {
  EACH_ROW(row, problem) if (row->subject->candidates != NULL) return true;
  return false;
}

// One measure for all passes, whose prices differ.
static double loss_of_pass(const Problem *problem, double caution) {
  Problem plain = *problem;
  plain.unverified = 0, plain.caution = caution;
  return problem_loss(&plain);
}

// A pass may trust a sketch that its simulations then refute, so the best is kept, and not the last.
static void fit_sketched(Problem *problem) {
  g_auto(Snapshot) best = {0};
  double least = INFINITY, caution = 0;
  search_open(problem);
  for (size_t pass = 0; pass < G_N_ELEMENTS(unverified) && problem->row_count > 0 && interrupt_signal() == 0; pass++) {
    problem->unverified = unverified[pass];
    search_run(problem, pass == 0 ? FIRST_LEAPS : LATER_LEAPS);
    if (pass == 0 && other_preset(problem->fit) != NULL && has_collective(problem)) {
      corrections_update(problem, 0);
      corrections_try_other_preset(problem);
    }
    corrections_update(problem, pass + 1 < G_N_ELEMENTS(unverified) ? RIVALS : 0);
    if (pass == 0) continue;
    if (pass == 1) caution = problem->caution;
    double loss = loss_of_pass(problem, caution);
    if (loss < CLEARLY_WORSE * least) snapshot_take(&best, problem->fit);
    least = MIN(least, loss);
  }
  if (best.estimates != NULL) snapshot_restore(&best, problem->fit);
  problem_descend(problem, problem->open, SIMULATED_STEPS);
}

// Keeps every n-th size of each series, for the least n that the effort allows.
static void thin_out(Problem *problem) {
  g_autoptr(GArray) evaluations = evaluations_new();
  const char *rules = rules_setting(problem->fit);
  Evaluation *last = NULL;
  EACH_ROW(row, problem) {
    Series *series = row->subject->series;
    if (last == NULL || last->series != series) last = evaluations_add(evaluations, problem->fit, series, rules);
    last->timings[row->point - point_at(series, 0)].is_wanted = true;
  }
  evaluations_run(problem->fit, evaluations);
  int kept = 0;
  last = &g_array_index(evaluations, Evaluation, 0);
  EACH_ROW(row, problem) {
    if (last->series != row->subject->series) last++;
    double work = 0, effort = problem->fit->effort;
    for (guint index = 0; index < last->series->points->len; index++) work += MIN(last->timings[index].work, effort);
    ptrdiff_t index = row->point - point_at(last->series, 0);
    row->point->fitted = index % MAX((int)ceil(work / effort), 1) == 0 && last->timings[index].work <= effort;
    if (row->point->fitted) problem->rows[kept++] = *row;
  }
  problem->row_count = kept;
}

// Hardware that no sketch describes is fitted last, by simulations alone, with the values that are still open.
static void fit_rows(Fit *fit, GArray *rows, bool is_final) {
  weigh(rows);
  fit_pairs(fit, rows);
  g_auto(Problem) sketched = problem_of(fit, rows, row_is_sketched), others = problem_of(fit, rows, is_unsketched);
  fit_sketched(&sketched);
  if (is_final) {
    search_judge_thresholds(&sketched);
    verdicts_give(&sketched);
    doubts_give(&sketched);
  }
  others.open &= ~sketched.open;
  if (others.row_count > 0) {
    search_open(&others);
    thin_out(&others);
    search_simulated(&others, SIMULATED_STEPS);
    if (is_final) verdicts_give(&others);
  }
}

static bool is_of_memory(const Row *row) { return row->subject->series->is.loop == LOOP_MEMORY; }

// The loops through memory measure it far better than any message does.
static void fit_memory(Fit *fit) {
  g_autoptr(GArray) rows = rows_of(fit);
  for (guint index = 0; index < rows->len; index++) g_array_index(rows, Row, index).weight = MEMORY_WEIGHT;
  g_auto(Problem) memory = problem_of(fit, rows, is_of_memory);
  if (memory.row_count == 0) return;
  search_open(&memory);
  problem_descend(&memory, memory.open, 2 * SIMULATED_STEPS);
  verdicts_give(&memory);
  EACH_PARAMETER(parameter, fit)
  parameter->is_settled = problem_opens(&memory, parameter) && parameter->verdict != VERDICT_UNMEASURED;
}

static void predict(Fit *fit, const GArray *rows, double efforts) {
  g_auto(Problem) sketched = problem_of(fit, rows, row_is_sketched), others = problem_of(fit, rows, is_unsketched);
  corrections_conclude(&sketched, efforts);
  problem_evaluate(&others);
}

static void judge(Fit *fit) {
  g_autoptr(GArray) rest = rows_of(fit);
  g_autoptr(GArray) left_out = judgement_leave_out(fit, rest);
  if (left_out->len == 0) return;
  fit_rows(fit, rest, false);
  predict(fit, left_out, 1);
  if (interrupt_signal() == 0) judgement_give(fit, rest, left_out);
}

static void check(Fit *fit) {
  g_autoptr(GArray) evaluations = evaluations_new();
  const char *rules = rules_setting(fit);
  EACH_SERIES(series, fit->measurements->series) {
    Evaluation *evaluation = series->is.checks ? evaluations_add(evaluations, fit, series, rules) : NULL;
    for (guint index = 0; evaluation != NULL && index < series->points->len; index++)
      evaluation->timings[index].is_wanted = true;
  }
  evaluations_run(fit, evaluations);
  for (guint each = 0; each < evaluations->len; each++) {
    const Evaluation *evaluation = &g_array_index(evaluations, Evaluation, each);
    evaluation->series->is_simulated = evaluation->is_done;
    EACH_POINT(point, evaluation->series)
    point->simulated = evaluation->timings[point - point_at(evaluation->series, 0)].seconds;
  }
}

// The geometric mean, over the pieces of work that both machines did.
static void fit_speed(Fit *fit) {
  double sum = 0, least = INFINITY, most = 0;
  for (guint index = 0; index < fit->measurements->kernels->len; index++) {
    const Kernel *kernel = fit->measurements->kernels->pdata[index];
    if (kernel->repeats[0]->len == 0 || kernel->repeats[1]->len == 0) continue;
    double speed = quantile(kernel->repeats[1], 0.5) / quantile(kernel->repeats[0], 0.5);
    sum += log(speed), least = fmin(least, speed), most = fmax(most, speed);
    fit->speed_kernels++;
  }
  if (fit->speed_kernels == 0) return;
  fit->speed = CLAMP(exp(sum / fit->speed_kernels), 1e-6, 1e6);
  fit->speed_spread = most / least;
}

void fit_run(Fit *fit) {
  interrupt_catch();
  fit->chosen = g_array_new(false, false, sizeof(Chosen));
  rails_choose(fit);
  fit->parameters = parameters_new(fit);
  if (!fit_keeps(fit, "node.speed")) fit_speed(fit);
  subjects_new(fit);
  guess_begin(fit);
  fit_memory(fit);
  judge(fit);
  g_autoptr(GArray) rows = rows_of(fit);
  for (guint index = 0; index < rows->len; index++) g_array_index(rows, Row, index).point->fitted = true;
  if (interrupt_signal() == 0) fit_rows(fit, rows, true);
  if (interrupt_signal() == 0) buffer_choose(fit);
  fit->is_unfinished = rows->len > 0 && interrupt_signal() != 0;
  if (!fit->is_unfinished) predict(fit, rows, LAST_EFFORTS);
  if (interrupt_signal() == 0) judgement_widen(fit, rows);
  EACH_SUBJECT(subject, fit) subject->series->is_simulated = interrupt_signal() == 0;
  check(fit);
  EACH_SERIES(series, fit->measurements->series) fit->is_partial |= !series->is_simulated;
}

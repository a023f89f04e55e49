// What the parts of a fit share.
#ifndef SMPI3_CALIBRATE_FIT_PROBLEM_H
#define SMPI3_CALIBRATE_FIT_PROBLEM_H

#include "calibrate/fit/fit.h"

// ---- parameters.c

static inline Bytes threshold_of_base(const Fit *fit, Threshold threshold) {
  const ThresholdKind *kind = &threshold_kinds[threshold];
  return kind->name == NULL ? kind->usual
                            : *(const Bytes *)((const char *)platform_settings(fit->platform) + kind->offset);
}

// Those that have effect on the platform.
GArray *parameters_new(const Fit *fit);
bool parameter_counts_in(const Parameter *parameter, const Series *series);
bool parameter_has_piece(const Parameter *parameter, int piece);

// What a piece would be if it were not fitted.
double parameter_prior(const Fit *fit, const Parameter *parameter, int piece);

// Gives the settings the values of the guess, of one parameter or of all.
void parameter_apply(const Fit *fit, const Parameter *parameter, Settings *settings);

// ---- subjects.c

// One point under one algorithm.
typedef struct {
  Sketch sketch;
  double correction; // the simulated time over the sketch's, here or at the nearest size
  int simulated_in;  // the number of a pass, or 0
} Estimate;

// A series that takes part in the fit.
typedef struct {
  Series *series;
  Seating *seating;    // NULL if it has no sketches
  GArray *candidates;  // NULL unless it leaves a collective's algorithm open
  Estimate *estimates; // by candidate, then point
  uint64_t own_values; // a bit for each parameter that the series' settings give
  bool has_own_threshold[THRESHOLDS];
  bool is_traced;
} Subject;

#define EACH_SUBJECT(subject, fit)                                                                                     \
  for (Subject **subject##_at = (Subject **)(fit)->subjects->pdata, *subject = NULL;                                   \
       subject##_at < (Subject **)(fit)->subjects->pdata + (fit)->subjects->len && (subject = *subject##_at) != NULL;  \
       subject##_at++)

typedef struct {
  Subject *subject;
  Point *point;
  double weight;
  int candidate; // that the guess gives it
} Row;

void subjects_new(Fit *fit);
void subject_trace(const Fit *fit, Subject *subject);

// Gives the subjects' settings the guess's values: of one parameter or, with NULL, all.
void subjects_apply(const Fit *fit, const Parameter *only);

static inline Estimate *estimate_at(const Subject *subject, int candidate, guint index) {
  return &subject->estimates[(guint)candidate * subject->series->points->len + index];
}

static inline Estimate *row_estimate(const Row *row, int candidate) {
  return estimate_at(row->subject, candidate, (guint)(row->point - point_at(row->subject->series, 0)));
}

bool row_is_sketched(const Row *row);

// The candidate that would run if the rules named this one, or -1 if that has no sketch.
int row_resolve(const Fit *fit, const Row *row, int candidate);
double row_seconds(const Fit *fit, const Row *row, int candidate);

// ---- problem.c and descent.c

// One number to find: a piece of a parameter.
typedef struct {
  Parameter *parameter;
  int piece;
} Unknown;

typedef struct {
  Fit *fit;
  Row *rows;
  int row_count;
  bool simulates;    // for times and slopes, since the rows have no sketches
  uint64_t open;     // a bit for each parameter that it may move
  double unverified; // what a row must gain by an algorithm that was not simulated for its series
  double caution;    // the factor on all prices and pulls, which grows with what the model cannot explain

  Unknown unknowns[MOST_PARAMETERS * PIECES];
  int unknown_count;
  double *slopes; // by row, then unknown: of the time as a share of the measured one
} Problem;

#define EACH_ROW(row, problem) for (Row *row = (problem)->rows; row < (problem)->rows + (problem)->row_count; row++)

// It takes over the rows.
Problem problem_new(Fit *fit, GArray *rows, bool simulates);
void problem_clear(Problem *problem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

static inline bool problem_opens(const Problem *problem, const Parameter *parameter) {
  return problem->open >> parameter->number & 1;
}

static inline double *unknown_value(const Problem *problem, const Unknown *unknown) {
  return &problem->fit->guess.values[unknown->parameter->number][unknown->piece];
}

// The size against which a change of the unknown is large.
static inline double unknown_scale(const Problem *problem, const Unknown *unknown) {
  return *unknown_value(problem, unknown) + unknown->parameter->kind->typical / 4;
}

static inline double *slopes_of_row(const Problem *problem, int row) {
  return problem->slopes + (ptrdiff_t)row * problem->unknown_count;
}

// Gives the points their times under the guess.
void problem_evaluate(Problem *problem);

// The unknowns are then the pieces in use of the parameters in the mask.
void problem_find_slopes(Problem *problem, uint64_t mask);

// Evaluates, and returns what the fit minimises. After an interrupt that is infinite, so no step is taken.
double problem_loss(Problem *problem);

// Takes at most so many Gauss-Newton steps with the parameters in the mask, and returns the loss.
double problem_descend(Problem *problem, uint64_t mask, int steps);

// Of a time that is so many times the measured one. An error of 9% counts 1.
double loss_of_share(double share);
#define LOSS_OF_NOISE 0.35 // the mean, where errors are about 5%
// How much a row with this logarithm of its error still counts: 1 near zero, and less for an outlier.
double loss_leverage(double error);

// ---- candidates.c and decisions.c

GArray *candidates_new(Smpi3Collective collective, bool has_full_nodes);

// Gives each collective the rules that fit best under the guess's values. Then `decisions_apply` is due.
void decisions_find(Problem *problem);
// Gives the rows their candidates, and returns the price of the rules.
double decisions_apply(Problem *problem);

// What a rule's rows lose under another algorithm, whether or not it was simulated.
typedef struct {
  int candidate;
  double loss;
  double likeness; // equal for those whose sketches take the same times there; 0 for the chosen one's
} Rival;
// The least loss comes first. The caller frees the array.
GArray *rule_rivals(const Problem *problem, int collective, int rule);
bool rule_covers(const Fit *fit, int collective, int rule, const Row *row);

// ---- The rest

void guess_begin(Fit *fit);
// Frees every value that the rows bear on, and every piece.
void search_open(Problem *problem);
// Tries so many leaps, and ends with the best guess, less the pieces and limits that do not pay.
void search_run(Problem *problem, int leaps);
// The same without leaps, for rows that are simulated.
void search_simulated(Problem *problem, int steps);
void search_judge_thresholds(Problem *problem);

// Simulates the rows' algorithms, and `rivals` others for each rule, as far as the effort allows, and corrects their
// sketches.
void corrections_update(Problem *problem, int rivals);
// A guess with the corrections that were made for it.
typedef struct {
  Guess guess;
  GArray *estimates;
} Snapshot;
void snapshot_take(Snapshot *snapshot, const Fit *fit);
void snapshot_restore(const Snapshot *snapshot, Fit *fit);
void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)
void corrections_try_other_preset(Problem *problem);
// Gives the rows their times under the whole guess, with its rules: simulated as far as `efforts` allow.
void corrections_conclude(Problem *problem, double efforts);

// One simulation: a series under the guess's values, with `word` as one more setting. None of its points is wanted yet.
GArray *evaluations_new(void);
Evaluation *evaluations_add(GArray *evaluations, const Fit *fit, Series *series, const char *word);
void evaluations_run(const Fit *fit, GArray *evaluations);
// The setting that names the guess's rules, or NULL. It holds until `evaluations_run` returns.
const char *rules_setting(const Fit *fit);

// Those of the rows that are the largest runs are moved to the array that is returned.
GArray *judgement_leave_out(Fit *fit, GArray *rows);
// From the times of those, and a line through the rest.
void judgement_give(Fit *fit, const GArray *rest, const GArray *left_out);

// The range must also hold the runs that the final fit was given.
void judgement_widen(Fit *fit, const GArray *rows);

// From the bandwidths of one pair and of many, before anything is fitted.
void rails_choose(Fit *fit);
// By simulating the victims of incasts under the guess.
void buffer_choose(Fit *fit);

void verdicts_give(Problem *problem);
void doubts_give(Problem *problem);

#endif

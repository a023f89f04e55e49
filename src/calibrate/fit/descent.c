// The loss of a guess, and Gauss-Newton steps in a trust region: NLopt minimises the loss of the linear model that the
// slopes make.
//
// A row's loss is quadratic in the logarithm of a small error, and flattens out, so that points which the model cannot
// explain do not bend the rest. A pull to the base platform settles what the data leave open, and every departure
// from its structure has a price.
#include "calibrate/fit/problem.h"
#include "calibrate/nlopt/module.h"
#include "models/platform/installation.h"

#include <gmodule.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define OUTLIER 0.05 // the error beyond which the loss grows linearly
#define HOPELESS 8.0 // the loss beyond which it grows as a logarithm
#define PULL 0.2     // the loss of a value that is e times its prior
#define FIRM_PULL 1.0
#define PULL_INTO_ORDER                                                                                                \
  10.0 // of a longer way or message that would be quicker, or a copy that would cost less than none
#define PRICE_OF_A_PIECE 1.0 // or of a cost or limit that the base does not have
#define PRICE_OF_A_PRESET 4.0
#define PRICE_OF_A_HABIT 1.0 // another limit or order of nodes
#define LEAST_SHARE 0.05     // of a measured time that the linear model may predict
#define LEAST_PROGRESS 0.003 // of the loss, for a step to earn another
enum { WIDEST_REACH = 2, TRIES = 3 };

static Minimize *load_minimizer(void) {
  static void *minimize;
  if (minimize != NULL) return minimize;
  g_autofree char *path = installation_path("lib/smpi3/libsmpi3_nlopt.so");
  GModule *module = g_module_open(path, G_MODULE_BIND_LOCAL);
  if (module != NULL && g_module_symbol(module, "smpi3_minimize", &minimize)) return minimize;
  fprintf(stderr, "smpi3: cannot load NLopt: %s\n", g_module_error());
  exit(EXIT_FAILURE);
}

double loss_leverage(double error) {
  double size = sqrt(1 + error * error / (OUTLIER * OUTLIER));
  return 1 / size / (1 + (size - 1) / HOPELESS);
}

static double loss_of_error(double error) {
  return HOPELESS * log1p((sqrt(1 + error * error / (OUTLIER * OUTLIER)) - 1) / HOPELESS);
}

double loss_of_share(double share) { return loss_of_error(log(share)); }

static double loss_of_row(double share, double *slope) {
  double bounded = fmax(share, LEAST_SHARE), error = log(bounded) + (share - bounded) / bounded;
  *slope = error * loss_leverage(error) / bounded / (OUTLIER * OUTLIER);
  return loss_of_error(error);
}

static double loss_of_value(const Fit *fit, const Parameter *parameter, int piece, double value, double *slope) {
  double prior = parameter_prior(fit, parameter, piece), floor = parameter->kind->typical / 4;
  double distance = log((value + floor) / ((prior > 0 ? prior : parameter->kind->typical) + floor));
  bool must_grow = piece == 0 ? prior > parameter->start.pieces[0].value
                              : piece <= 1 + UP_TO_COPIED && parameter->key->kind == KIND_TimeBySize;
  bool must_fall = piece > 0 && parameter->key->kind == KIND_ByteTimeBySize;
  bool is_out_of_order = ((must_grow && distance < 0) || (must_fall && distance > 0)) && !parameter->kind->keeps_sizes;
  bool is_firm =
      parameter->kind->is_firm || (piece > 0 && !parameter->kind->keeps_sizes && parameter->kind->is_sketched);
  double pull = is_out_of_order ? PULL_INTO_ORDER : is_firm ? FIRM_PULL : PULL;
  *slope = 2 * pull * distance / (value + floor);
  return pull * distance * distance;
}

// Each of `moves` is a share of its unknown's scale.
static double linear_loss(unsigned count, const double *moves, double *gradient, void *context) {
  const Problem *problem = context;
  double changes[count], sums[count], loss = 0, slope = 0;
  for (unsigned column = 0; column < count; column++) {
    const Unknown *unknown = &problem->unknowns[column];
    changes[column] = moves[column] * unknown_scale(problem, unknown);
    loss += problem->caution * loss_of_value(problem->fit, unknown->parameter, unknown->piece,
                                             *unknown_value(problem, unknown) + changes[column], &sums[column]);
    sums[column] *= problem->caution;
  }
  EACH_ROW(row, problem) {
    const double *slopes = slopes_of_row(problem, (int)(row - problem->rows));
    double share = row->point->simulated / row->point->seconds;
    for (unsigned column = 0; column < count; column++) share += slopes[column] * changes[column];
    loss += row->weight * loss_of_row(share, &slope);
    for (unsigned column = 0; column < count; column++) sums[column] += row->weight * slope * slopes[column];
  }
  // Near to 1, as SLSQP's first step expects.
  double unit = problem->row_count / (8 * OUTLIER);
  for (unsigned column = 0; gradient != NULL && column < count; column++)
    gradient[column] = sums[column] * unknown_scale(problem, &problem->unknowns[column]) / unit;
  return loss / unit;
}

static double loss_of_guess(const Fit *fit) {
  const Guess *guess = &fit->guess;
  double loss = PRICE_OF_A_PRESET * guess->has_other_preset + PRICE_OF_A_HABIT * (guess->node_order != NODES_AS_GIVEN);
  for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++)
    if (threshold_kinds[threshold].name != NULL)
      loss += PRICE_OF_A_HABIT * (guess->thresholds[threshold] != threshold_of_base(fit, threshold));
  EACH_PARAMETER(parameter, fit) for (int piece = 0; piece < PIECES; piece++) {
    double value = guess->values[parameter->number][piece];
    if (value == 0) continue;
    loss += loss_of_value(fit, parameter, piece, value, &(double){0});
    loss += piece > 0 || parameter->start.pieces[0].value == 0 ? PRICE_OF_A_PIECE : 0;
  }
  return loss;
}

double problem_loss(Problem *problem) {
  double loss = problem->caution * loss_of_guess(problem->fit) + (problem->simulates ? 0 : decisions_apply(problem));
  if (isinf(loss)) return loss;
  problem_evaluate(problem);
  if (interrupt_signal() != 0) return INFINITY;
  EACH_ROW(row, problem) loss += row->weight * loss_of_share(row->point->simulated / row->point->seconds);
  return loss;
}

static void move_unknowns(const Problem *problem, double reach) {
  int count = problem->unknown_count;
  double least[count], most[count], moves[count];
  for (int column = 0; column < count; column++) {
    const Unknown *unknown = &problem->unknowns[column];
    double value = *unknown_value(problem, unknown), scale = unknown_scale(problem, unknown);
    least[column] = CLAMP((unknown->parameter->least - value) / scale, -reach / (1 + reach), 0);
    most[column] = CLAMP((unknown->parameter->most - value) / scale, 0, reach);
    moves[column] = 0;
  }
  load_minimizer()(&(Minimization){(unsigned)count, least, most, linear_loss, (void *)problem}, moves);
  for (int column = 0; column < count; column++) {
    const Unknown *unknown = &problem->unknowns[column];
    double *value = unknown_value(problem, unknown);
    *value = CLAMP(*value + moves[column] * unknown_scale(problem, unknown), unknown->parameter->least,
                   unknown->parameter->most);
  }
}

// Narrows the region until the step really is one downhill.
static double step_down(Problem *problem, double loss, double *reach) {
  Guess before = problem->fit->guess;
  g_autofree double *times = g_new(double, problem->row_count);
  EACH_ROW(row, problem) times[row - problem->rows] = row->point->simulated;
  for (int try = 0; try < TRIES; try++) {
    move_unknowns(problem, *reach);
    double trial = problem_loss(problem);
    if (trial < loss) return trial;
    *reach /= 4;
    problem->fit->guess = before;
    EACH_ROW(row, problem) row->point->simulated = times[row - problem->rows];
  }
  subjects_apply(problem->fit, NULL);
  return loss;
}

double problem_descend(Problem *problem, uint64_t mask, int steps) {
  double loss = problem_loss(problem), reach = WIDEST_REACH;
  for (int step = 0; step < steps && isfinite(loss); step++) {
    problem_find_slopes(problem, mask);
    if (interrupt_signal() != 0 || problem->unknown_count == 0) break;
    double before = loss;
    loss = step_down(problem, loss, &reach);
    reach = MIN(reach * 2, WIDEST_REACH);
    if (before - loss <= LEAST_PROGRESS * before) break;
  }
  return loss;
}

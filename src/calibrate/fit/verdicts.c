// Says how well the data determine each parameter, from the covariance of the linear model at the fit.
#include "calibrate/fit/problem.h"

#include <math.h>

#define LEAST_NOISE 0.02 // the relative error that a measured time is taken to have, however well it fits
#define WIDEST 10.0      // the standard error of a parameter that no data bear on, as a share of its scale
#define UNCERTAIN 0.3    // the standard error above which it counts as not determined
#define TIED 0.7         // the correlation above which two trade against each other
#define NO_EFFECT 1e-3   // the most that doubling a parameter without effect changes any time

static double log_error(const Row *row) { return log(row->point->simulated / row->point->seconds); }

static double noise_of(const Problem *problem) {
  g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
  for (int row = 0; row < problem->row_count; row++)
    g_array_append_vals(errors, &(double){fabs(log_error(&problem->rows[row]))}, 1);
  // The standard deviation of a normal distribution with that median.
  return fmax(1.48 * quantile(errors, 0.5), LEAST_NOISE);
}

// A fault of the model runs through neighbouring sizes, so that so many points say only as much as one.
static double points_for_one(const Problem *problem) {
  double products = 0, squares = LEAST_NOISE * LEAST_NOISE, before = 0;
  EACH_ROW(row, problem) {
    double error = log_error(row) * sqrt(loss_leverage(log_error(row)));
    if (row > problem->rows && row->subject == row[-1].subject) products += error * before;
    squares += error * error, before = error;
  }
  double correlation = CLAMP(products / squares, 0, 0.9);
  return (1 + correlation) / (1 - correlation);
}

// Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting.
static void invert(int count, double matrix[count][count]) {
  for (int pivot = 0; pivot < count; pivot++) {
    double inverse = 1 / matrix[pivot][pivot];
    matrix[pivot][pivot] = 1;
    for (int column = 0; column < count; column++) matrix[pivot][column] *= inverse;
    for (int row = 0; row < count; row++) {
      if (row == pivot) continue;
      double factor = matrix[row][pivot];
      matrix[row][pivot] = 0;
      for (int column = 0; column < count; column++) matrix[row][column] -= factor * matrix[pivot][column];
    }
  }
}

static double scaled_slope(const Problem *problem, int row, int column) {
  return slopes_of_row(problem, row)[column] * unknown_scale(problem, &problem->unknowns[column]);
}

static void find_covariance(const Problem *problem, int count, double matrix[count][count]) {
  double noise = noise_of(problem) * sqrt(points_for_one(problem));
  for (int row = 0; row < problem->row_count; row++) {
    const Point *point = problem->rows[row].point;
    double weight = loss_leverage(log_error(&problem->rows[row])) / pow(noise * point->simulated / point->seconds, 2);
    for (int one = 0; one < count; one++)
      for (int other = 0; other < count; other++)
        matrix[one][other] += weight * scaled_slope(problem, row, one) * scaled_slope(problem, row, other);
  }
  for (int column = 0; column < count; column++) matrix[column][column] += 1 / (WIDEST * WIDEST);
  invert(count, matrix);
}

static bool has_effect(const Problem *problem, int column) {
  for (int row = 0; row < problem->row_count; row++)
    if (fabs(scaled_slope(problem, row, column)) > NO_EFFECT) return true;
  return false;
}

static const Parameter *most_tied(const Problem *problem, int count, double covariance[count][count], int one) {
  const Parameter *tied = NULL;
  double strongest = TIED;
  for (int other = 0; other < count; other++) {
    double correlation = fabs(covariance[one][other]) / sqrt(covariance[one][one] * covariance[other][other]);
    if (problem->unknowns[other].parameter == problem->unknowns[one].parameter || correlation <= strongest) continue;
    strongest = correlation;
    tied = problem->unknowns[other].parameter;
  }
  return tied;
}

// One standard error of a value, which one near zero is judged against its scale.
static double uncertainty_of(const Problem *problem, const Unknown *unknown, double variance) {
  return sqrt(variance) * unknown_scale(problem, unknown) /
         fmax(*unknown_value(problem, unknown), unknown->parameter->kind->typical / 4);
}

// Where a file states a link's bandwidth, that bounds the fit's.
static bool hides_rails(const Fit *fit, const Parameter *parameter) {
  if (!g_pattern_match_simple("network.*bandwidth", parameter->kind->name) ||
      platform_setting(fit->platform, key_index(parameter->key)).source != SOURCE_DEFAULT)
    return false;
  for (guint index = 0; index < fit->chosen->len; index++) {
    const Chosen *chosen = &g_array_index(fit->chosen, Chosen, index);
    if (g_str_equal(chosen->name, "mpi.rails")) return chosen->verdict == VERDICT_UNMEASURED;
  }
  return false;
}

// A time is judged by its first piece, and a bandwidth by its best one. A value without effect is given up.
void verdicts_give(Problem *problem) {
  problem_loss(problem);
  problem_find_slopes(problem, problem->open);
  int count = problem->unknown_count;
  if (count == 0 || interrupt_signal() != 0) return;
  g_autofree void *memory = g_new0(double, (size_t)count *count);
  double(*covariance)[count] = memory;
  find_covariance(problem, count, covariance);
  for (int column = 0; column < count; column++) {
    const Unknown *unknown = &problem->unknowns[column];
    Parameter *parameter = unknown->parameter;
    double value = *unknown_value(problem, unknown),
           uncertainty = uncertainty_of(problem, unknown, covariance[column][column]);
    if (!has_effect(problem, column)) continue;
    bool is_later_time = unknown->piece > 0 && parameter->key->kind == KIND_TimeBySize;
    if (parameter->verdict != VERDICT_UNMEASURED && (is_later_time || uncertainty >= parameter->uncertainty)) continue;
    parameter->uncertainty = uncertainty;
    parameter->is_at_bound = value < 1.002 * parameter->least || value > 0.998 * parameter->most;
    parameter->hides_rails = hides_rails(problem->fit, parameter);
    parameter->verdict = uncertainty > UNCERTAIN || parameter->is_at_bound || parameter->hides_rails
                             ? VERDICT_UNCERTAIN
                             : VERDICT_DETERMINED;
    parameter->tied_with = most_tied(problem, count, covariance, column);
  }
  EACH_PARAMETER(parameter, problem->fit)
  if (problem_opens(problem, parameter) && parameter->verdict == VERDICT_UNMEASURED)
    memset(problem->fit->guess.values[parameter->number], 0, sizeof(double[PIECES]));
}

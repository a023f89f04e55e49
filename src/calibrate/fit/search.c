// Searches the guesses. Values and algorithms are fitted in turn, which finds the nearest valley; seeded leaps from the
// best so far find the others (iterated local search).
#include "calibrate/fit/problem.h"

#include <math.h>

enum { TURNS = 8, TURNS_AFTER_LEAP = 3, LEAPS_BETWEEN_SCANS = 40, NEAREST_RIVALS = 8, SEED = 1 };
enum { MOST_TURNS = 12, TURNS_OF_HOPE = 4, STARTS = 4 };
#define LEAST_GAIN 0.003 // of the loss, for a turn to earn another
#define EVERY_PARAMETER UINT64_MAX
#define CLEARLY_WORSE 3.0       // a loss by which a threshold is told from its neighbours
#define LOSS_OF_EXACT_DATA 0.08 // a mean below which the data outvote the base more easily
#define LEAST_CAUTION 0.3
#define MOST_CAUTION 2.5
#define FAR_WORSE 40.0 // and one that no step will make up for

void guess_begin(Fit *fit) {
  Guess before = fit->guess;
  fit->guess = (Guess){0};
  EACH_PARAMETER(parameter, fit)
  if (parameter->is_settled)
    memcpy(fit->guess.values[parameter->number], before.values[parameter->number], sizeof *before.values);
  for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++)
    fit->guess.thresholds[threshold] = threshold_of_base(fit, threshold);
}

// The parameters that a threshold bears on, if it is open itself.
static uint64_t mask_of(const Problem *problem, Threshold threshold) {
  if (threshold_kinds[threshold].name != NULL && fit_keeps(problem->fit, threshold_kinds[threshold].name)) return 0;
  uint64_t mask = 0;
  EACH_PARAMETER(parameter, problem->fit) {
    bool is_of_level = threshold == UP_TO_EAGER && parameter->kind->level != SHARE_UNSAID;
    mask |= (uint64_t)(parameter->kind->thresholds >> threshold & 1 || is_of_level) << parameter->number;
  }
  return mask & problem->open;
}

static bool is_optional(const Parameter *parameter, int piece) {
  return parameter_has_piece(parameter, piece) && !parameter->kind->keeps_sizes &&
         (piece > 0 || parameter->start.pieces[0].value == 0);
}

static void open_piece(Fit *fit, const Parameter *parameter, int piece) {
  double prior = parameter_prior(fit, parameter, piece), *value = &fit->guess.values[parameter->number][piece];
  if (*value == 0 && parameter_has_piece(parameter, piece))
    *value = CLAMP(prior > 0 ? prior : parameter->kind->typical, parameter->least, parameter->most);
}

// Without sketches no threshold is sought, so only the eager limit cuts.
void search_open(Problem *problem) {
  Fit *fit = problem->fit;
  EACH_PARAMETER(parameter, fit)
  for (int piece = 0; piece < PIECES && problem_opens(problem, parameter); piece++)
    if (!problem->simulates || piece == 1 + UP_TO_EAGER || parameter->kind->keeps_sizes ||
        (piece == 0 && !(is_optional(parameter, 0) && parameter->kind->is_ceiling)))
      open_piece(fit, parameter, piece);
  if (!problem->simulates && fit->guess.thresholds[UP_TO_CACHE] == 0 && mask_of(problem, UP_TO_CACHE) != 0)
    fit->guess.thresholds[UP_TO_CACHE] = threshold_kinds[UP_TO_CACHE].usual;
}

static double settle(Problem *problem, int turns) {
  double loss = INFINITY;
  for (int turn = 0; turn < turns; turn++) {
    double before = loss;
    decisions_find(problem);
    loss = problem_descend(problem, EVERY_PARAMETER, 1);
    if (!(loss < (1 - LEAST_GAIN) * before)) break;
  }
  return loss;
}

// The same, for as long as it falls fast enough to pass the loss that it must beat.
static double settle_below(Problem *problem, double goal) {
  double loss = settle(problem, 1), gain = INFINITY;
  for (int turn = 1; turn < MOST_TURNS && loss - TURNS_OF_HOPE * gain < goal && gain > LEAST_GAIN * loss; turn++) {
    double before = loss;
    loss = settle(problem, 1);
    gain = before - loss;
  }
  return loss;
}

// The best guess so far.
typedef struct {
  Problem *problem;
  Guess guess;
  double loss;
} Best;

static Best best_of(Problem *problem) { return (Best){problem, problem->fit->guess, problem_loss(problem)}; }

// Takes the fit's guess if it is better, and otherwise puts the best back.
static bool offer(Best *best, double loss) {
  bool is_better = loss < best->loss;
  if (is_better) *best = (Best){best->problem, best->problem->fit->guess, loss};
  best->problem->fit->guess = best->guess;
  return is_better;
}

// They may mimic the protocol whose limit is tried in their place.
static void close_pieces(const Problem *problem, Threshold threshold) {
  EACH_PARAMETER(parameter, problem->fit)
  if (mask_of(problem, threshold) >> parameter->number & 1)
    problem->fit->guess.values[parameter->number][1 + threshold] = 0;
}

static void scan_threshold(Best *best, Threshold threshold) {
  uint64_t mask = mask_of(best->problem, threshold);
  Guess *guess = &best->problem->fit->guess, before = *guess;
  for (Bytes size = threshold_kinds[threshold].least; mask != 0 && size <= threshold_kinds[threshold].most; size *= 2) {
    if (size == before.thresholds[threshold]) continue;
    *guess = before;
    guess->thresholds[threshold] = size;
    if (threshold == UP_TO_EAGER && size == guess->thresholds[UP_TO_COPIED]) close_pieces(best->problem, UP_TO_COPIED);
    offer(best, problem_descend(best->problem, mask, 2));
  }
}

// A ceiling that does not bind has no slope to follow.
static void scan_ceiling(Best *best, const Parameter *parameter, int piece) {
  double *value = &best->problem->fit->guess.values[parameter->number][piece];
  for (int step = 0; *value > 0 && parameter->least * (1 << step) < parameter->most; step++) {
    *value = parameter->least * (1 << step);
    offer(best, problem_loss(best->problem));
  }
}

// What was given up under other algorithms may pay now. A ceiling is lowered until it is felt.
static void revive(Best *best, const Parameter *parameter, int piece) {
  Problem *problem = best->problem;
  open_piece(problem->fit, parameter, piece);
  double *value = &problem->fit->guess.values[parameter->number][piece], loss = problem_loss(problem);
  while (parameter->kind->is_ceiling && *value * 2 < parameter->most && fabs(problem_loss(problem) / loss - 1) < 0.03)
    *value *= 2;
  offer(best, settle_below(problem, best->loss));
}

static void scan(Best *best) {
  for (Threshold threshold = THRESHOLDS; threshold-- > 0;) scan_threshold(best, threshold);
  EACH_PARAMETER(parameter, best->problem->fit)
  for (int piece = 0; piece < PIECES && parameter->kind->is_ceiling && problem_opens(best->problem, parameter); piece++)
    scan_ceiling(best, parameter, piece);
  EACH_PARAMETER(parameter, best->problem->fit)
  for (int piece = 0; piece < PIECES && problem_opens(best->problem, parameter); piece++)
    if (is_optional(parameter, piece) && best->guess.values[parameter->number][piece] == 0)
      revive(best, parameter, piece);
  offer(best, settle(best->problem, TURNS));
}

// ---- Leaps

static void leap_in_values(Problem *problem, GRand *chance, int one_in, double reach) {
  EACH_PARAMETER(parameter, problem->fit) {
    if (!problem_opens(problem, parameter) || g_rand_int_range(chance, 0, one_in) != 0) continue;
    double factor = exp(g_rand_double_range(chance, -reach, reach));
    for (int piece = 0; piece < PIECES; piece++) {
      double *value = &problem->fit->guess.values[parameter->number][piece];
      if (one_in > 1) open_piece(problem->fit, parameter, piece);
      if (*value > 0) *value = CLAMP(*value * factor, parameter->least, parameter->most);
    }
  }
}

// A value that has grown to mimic an algorithm holds the search there.
static void leap_to_base(Problem *problem, GRand *chance) {
  EACH_PARAMETER(parameter, problem->fit) {
    if (!problem_opens(problem, parameter) || parameter->kind->needs & NEEDS_NETWORK || g_rand_boolean(chance))
      continue;
    memset(problem->fit->guess.values[parameter->number], 0, sizeof(double[PIECES]));
    if (!is_optional(parameter, 0)) open_piece(problem->fit, parameter, 0);
  }
}

static bool has_open_algorithms(const Problem *problem, int *collective, GRand *chance) {
  int count = 0;
  for (int each = 0; each < COLLECTIVE_COUNT; each++)
    if (problem->fit->guess.decisions[each].count > 0 && g_rand_int_range(chance, 0, ++count) == 0) *collective = each;
  return count > 0;
}

// The values follow another algorithm before it must prove itself.
static void leap_in_algorithm(Problem *problem, GRand *chance, int collective) {
  Decision *decision = &problem->fit->guess.decisions[collective];
  int rule = g_rand_int_range(chance, 0, decision->count);
  g_autoptr(GArray) rivals = rule_rivals(problem, collective, rule);
  if (rivals->len == 0) return;
  int count = (int)(g_rand_boolean(chance) ? rivals->len : MIN(rivals->len, NEAREST_RIVALS));
  decision->rules[rule].candidate = g_array_index(rivals, Rival, g_rand_int_range(chance, 0, count)).candidate;
  problem_descend(problem, EVERY_PARAMETER, 2);
}

// So they do for all the choices of one preset.
static void leap_to_preset(Problem *problem, GRand *chance) {
  Guess *guess = &problem->fit->guess;
  if (other_preset(problem->fit) != NULL && problem->unverified == 0)
    guess->has_other_preset = !guess->has_other_preset;
  if (g_rand_boolean(chance)) return;
  for (Decision *decision = guess->decisions; decision < guess->decisions + COLLECTIVE_COUNT; decision++)
    if (decision->count > 0) *decision = (Decision){1, .rules = {{INT64_MAX, BY_PRESET}}};
  problem_descend(problem, EVERY_PARAMETER, TURNS_AFTER_LEAP);
}

// A large overhead mimics receipts, and so hides them.
static void leap_to_receipts(Problem *problem, GRand *chance) {
  Guess *guess = &problem->fit->guess;
  guess->thresholds[UP_TO_UNRECEIPTED] = threshold_kinds[UP_TO_UNRECEIPTED].least << g_rand_int_range(chance, 0, 3);
  EACH_PARAMETER(parameter, problem->fit) {
    if (!(mask_of(problem, UP_TO_UNRECEIPTED) >> parameter->number & 1)) continue;
    memset(guess->values[parameter->number], 0, sizeof(double[PIECES]));
    open_piece(problem->fit, parameter, 0);
  }
  problem_descend(problem, mask_of(problem, UP_TO_UNRECEIPTED), TURNS);
}

static bool may_scatter(const Fit *fit) {
  const Settings *base = platform_settings(fit->platform);
  return platform_setting(fit->platform, key_index(key_find("placement.nodes", NULL))).source == SOURCE_DEFAULT &&
         !fit_keeps(fit, "placement.nodes") && base->placement.hostfile[0] == '\0' &&
         (base->network.fabric[0] != '\0' || strcasestr(base->network.shape, "auto") == NULL) &&
         base->network.topology != TOPOLOGY_TORUS && base->network.topology != TOPOLOGY_TOFU;
}

static void leap(Problem *problem, GRand *chance, int number) {
  Guess *guess = &problem->fit->guess;
  int collective = 0;
  bool has_algorithms = has_open_algorithms(problem, &collective, chance);
  Threshold threshold = g_rand_int_range(chance, 0, THRESHOLDS);
  Bytes nearby = (threshold_size(guess, threshold) << 2) >> g_rand_int_range(chance, 0, 5);
  if (number % 16 == 0 && may_scatter(problem->fit))
    guess->node_order = NODES_SCATTERED - guess->node_order;
  else if (number % 16 == 1 && has_algorithms)
    leap_to_preset(problem, chance);
  else if (number % 16 == 3 && mask_of(problem, UP_TO_UNRECEIPTED) != 0)
    leap_to_receipts(problem, chance);
  else if (number % 2 == 1 && has_algorithms)
    leap_in_algorithm(problem, chance, collective);
  else if (number % 8 == 2 && mask_of(problem, threshold) != 0)
    guess->thresholds[threshold] = CLAMP(nearby, threshold_kinds[threshold].least, threshold_kinds[threshold].most);
  else if (number % 8 == 0 || number % 8 == 6)
    leap_to_base(problem, chance);
  else
    leap_in_values(problem, chance, number % 8 == 4 ? 1 : 6, number % 8 == 4 ? 1 : 2);
}

// ---- Giving up what does not pay

static bool try_without(Best *best, double *value) {
  *value = 0;
  double loss = problem_loss(best->problem);
  bool may_recover = loss >= best->loss && loss < best->loss + FAR_WORSE;
  return offer(best, may_recover ? problem_descend(best->problem, EVERY_PARAMETER, 2) : loss);
}

static void prune(Best *best) {
  Fit *fit = best->problem->fit;
  for (int piece = PIECES; piece-- > 0;) EACH_PARAMETER(parameter, fit) {
      double *value = &fit->guess.values[parameter->number][piece];
      if (*value > 0 && is_optional(parameter, piece) && problem_opens(best->problem, parameter))
        try_without(best, value);
    }
  for (Threshold threshold = UP_TO_TWO_COPIES; threshold < THRESHOLDS; threshold++) {
    if (threshold_kinds[threshold].name == NULL || mask_of(best->problem, threshold) == 0 ||
        fit->guess.thresholds[threshold] == threshold_of_base(fit, threshold))
      continue;
    fit->guess.thresholds[threshold] = threshold_of_base(fit, threshold);
    offer(best, problem_descend(best->problem, EVERY_PARAMETER, 2));
  }
}

static double mean_loss(Problem *problem) {
  double loss = 0;
  problem_loss(problem);
  EACH_ROW(row, problem) loss += loss_of_share(row->point->simulated / row->point->seconds) / problem->row_count;
  return loss;
}

// Errors of the model run through whole series, so the larger they are, the less a point's vote is worth.
static void set_caution(Problem *problem) {
  double loss = mean_loss(problem);
  problem->caution = CLAMP(loss / LOSS_OF_NOISE, 1, MOST_CAUTION) * CLAMP(loss / LOSS_OF_EXACT_DATA, LEAST_CAUTION, 1);
}

static void wander(Best *best, GRand *chance, int leaps) {
  for (int number = 0; number < leaps && interrupt_signal() == 0; number++) {
    if (number % LEAPS_BETWEEN_SCANS == 0) scan(best);
    leap(best->problem, chance, number);
    offer(best, settle_below(best->problem, best->loss));
  }
}

// One walk seldom leaves the valley in which it began. No other is needed once that leaves only noise.
static void try_starts(Best *best, GRand *chance, int leaps) {
  Problem *problem = best->problem;
  Guess start = best->guess;
  for (int each = 0; each < STARTS && (each == 0 || mean_loss(problem) > LOSS_OF_NOISE); each++) {
    problem->fit->guess = start;
    if (each > 0) leap_in_values(problem, chance, 1, 1.5), settle(problem, TURNS);
    Best own = best_of(problem);
    wander(&own, chance, leaps / STARTS);
    offer(best, own.loss);
  }
}

void search_run(Problem *problem, int leaps) {
  if (problem->row_count == 0) return;
  g_autoptr(GRand) chance = g_rand_new_with_seed(SEED + (guint32)problem->fit->pass);
  settle(problem, TURNS);
  set_caution(problem);
  Best best = best_of(problem);
  int on_starts = problem->unverified == 0 ? leaps / 2 : 0;
  if (on_starts > 0) try_starts(&best, chance, on_starts);
  wander(&best, chance, on_starts > 0 && mean_loss(problem) < LOSS_OF_NOISE ? on_starts / 2 : leaps - on_starts);
  prune(&best);
  offer(&best, settle(problem, TURNS));
  g_debug("%d points, %d leaps: loss %g", problem->row_count, leaps, problem_loss(problem));
}

// Lowers the one ceiling that gains the most.
static void lower_a_ceiling(Best *best) {
  Problem *problem = best->problem;
  Guess before = best->guess;
  EACH_PARAMETER(parameter, problem->fit) {
    if (!parameter->kind->is_ceiling || parameter->kind->is_sketched || !problem_opens(problem, parameter)) continue;
    for (int step = 0; parameter->most / (1 << step) > parameter->least; step++) {
      problem->fit->guess = before;
      problem->fit->guess.values[parameter->number][0] = parameter->most / (1 << step);
      offer(best, problem_loss(problem));
    }
  }
}

// Ceilings come first, or a link's bandwidth would fall in their stead.
void search_simulated(Problem *problem, int steps) {
  Best best = best_of(problem);
  for (int round = 0; round < 2; round++) {
    lower_a_ceiling(&best);
    offer(&best, problem_descend(problem, problem->open, steps));
  }
  EACH_PARAMETER(parameter, problem->fit) for (int piece = PIECES; piece-- > 0;) {
    double *value = &problem->fit->guess.values[parameter->number][piece];
    if (*value == 0 || !is_optional(parameter, piece) || !problem_opens(problem, parameter)) continue;
    *value = 0;
    offer(&best, problem_loss(problem));
  }
}

// One is determined if it does clearly better than both its neighbours.
void search_judge_thresholds(Problem *problem) {
  Fit *fit = problem->fit;
  Best best = best_of(problem);
  for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++) {
    uint64_t mask = mask_of(problem, threshold);
    if (threshold_kinds[threshold].name == NULL || mask == 0 || fit->guess.thresholds[threshold] <= 0) continue;
    fit->threshold_verdicts[threshold] = VERDICT_DETERMINED;
    for (int shift = 0; shift <= 2; shift += 2) {
      fit->guess.thresholds[threshold] = MAX(best.guess.thresholds[threshold] << shift >> 1, 1);
      if (problem_descend(problem, mask, 2) < best.loss + CLEARLY_WORSE)
        fit->threshold_verdicts[threshold] = VERDICT_UNCERTAIN;
      fit->guess = best.guess;
    }
  }
}

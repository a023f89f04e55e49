// Chooses each collective's algorithms and the sizes at which they switch, as the cheapest path through the measured
// sizes (Viterbi, 1967), and writes them as rules.
#include "calibrate/fit/problem.h"

#include <math.h>

#define PRICE_OF_A_RULE 2.0
#define SHARE_FOR_A_FIRST_RULE 0.25 // which needs no switch
#define OTHER_SIZE_MUST_LEAVE 0.75  // of the loss
#define PRICE_OF_AN_ODD_SIZE 0.25   // for each point, and each doubling beyond where libraries use the algorithm
#define MOST_DOUBLINGS 6

static bool is_of(const Row *row, int collective) {
  return row->subject->candidates != NULL && row->subject->series->is.collective == collective_at(collective);
}

// What the rules' `bytes` or `total` is.
static Bytes size_for_rules(const Row *row, bool by_total) {
  const Experiment *is = &row->subject->series->is;
  Bytes bytes = row->point->bytes;
  if (!(is->collective & SIZE_IS_SHARED)) return 0;
  if (is->collective & REDUCE_SCATTERS && !is->sizes_of_blocks) return by_total ? bytes : bytes / is->ranks;
  return by_total && is->collective & (BLOCKED_INPUTS | BLOCKED_OUTPUTS) ? bytes * is->ranks : bytes;
}

static int rule_for(const Decision *decision, const Row *row) {
  int index = 0;
  while (index < decision->count - 1 && size_for_rules(row, decision->by_total) > decision->rules[index].most) index++;
  return index;
}

bool rule_covers(const Fit *fit, int collective, int rule, const Row *row) {
  return is_of(row, collective) && rule_for(&fit->guess.decisions[collective], row) == rule;
}

static double price_of(const Problem *problem, const Row *row, int candidate) {
  const Candidate *named = &g_array_index(row->subject->candidates, Candidate, candidate);
  Bytes size = row->subject->series->is.collective & ALLTOALLS ? row->point->bytes : size_for_rules(row, true);
  double outside = MAX((double)named->least / (double)MAX(size, 1), (double)size / (double)MAX(named->most, 1));
  double doublings = outside > 1 ? MIN(ceil(log2(outside)), MOST_DOUBLINGS) : 0;
  return problem->caution * (named->oddness + doublings * PRICE_OF_AN_ODD_SIZE) +
         (row_estimate(row, candidate)->simulated_in == 0) * problem->unverified;
}

static double loss_under(const Problem *problem, const Row *row, int candidate) {
  int running = row_resolve(problem->fit, row, candidate);
  if (running < 0) return INFINITY;
  double loss = loss_of_share(row_seconds(problem->fit, row, running) / row->point->seconds);
  return row->weight * (loss + price_of(problem, row, running));
}

// The preset switches with the ranks too. That says little of a library which departs from it at other sizes.
static double price_of_mixing(const Problem *problem, const Decision *decision) {
  for (int index = 0; decision->count > 1 && index < MIN(decision->count, MOST_RULES); index++)
    if (decision->rules[index].candidate == BY_PRESET) return problem->caution * PRICE_OF_A_RULE;
  return 0;
}

double decisions_apply(Problem *problem) {
  const Guess *guess = &problem->fit->guess;
  double price = 0;
  for (const Decision *decision = guess->decisions; decision < guess->decisions + COLLECTIVE_COUNT; decision++)
    price += price_of_mixing(problem, decision) +
             problem->caution * PRICE_OF_A_RULE *
                 (MAX(decision->count - 1, 0) + (decision->rules[0].candidate != BY_PRESET) * SHARE_FOR_A_FIRST_RULE);
  EACH_ROW(row, problem) {
    if (row->subject->candidates == NULL) continue;
    const Decision *decision = &guess->decisions[collective_index(row->subject->series->is.collective)];
    int candidate = row_resolve(problem->fit, row, decision->rules[rule_for(decision, row)].candidate);
    row->candidate = MAX(candidate, BY_PRESET);
    price += candidate >= 0 ? row->weight * price_of(problem, row, candidate) : INFINITY;
  }
  return price;
}

// ---- Finding them

typedef struct {
  Bytes size;
  const double *losses; // by candidate
} Entry;

static int by_size(const void *one, const void *other) {
  Bytes a = ((const Entry *)one)->size, b = ((const Entry *)other)->size;
  return (a > b) - (a < b);
}

// The switch lies somewhere between two measured sizes.
static Bytes size_between(Bytes below, Bytes above) {
  Bytes middle = (Bytes)1 << (g_bit_storage((gulong)sqrt((double)below * (double)above)) - 1);
  return CLAMP(middle, below, above - 1);
}

static int least_of(const double *losses, int count) {
  int best = 0;
  for (int index = 1; index < count; index++)
    if (losses[index] < losses[best]) best = index;
  return best;
}

// Returns the loss. The decision's count may pass MOST_RULES, and it is then of no use.
static double cheapest_path(const GArray *entries, int count, double price, double of_preset, Decision *decision) {
  const Entry *entry = &g_array_index(entries, Entry, 0);
  g_autofree int *came_from = g_new(int, (size_t)entries->len *count);
  g_autofree double *sums = g_new(double, count);
  for (int candidate = 0; candidate < count; candidate++)
    sums[candidate] = candidate == BY_PRESET ? 0 : price * SHARE_FOR_A_FIRST_RULE;
  for (guint index = 0; index < entries->len; index++) {
    int best = least_of(sums, count);
    double by_switch = index > 0 && entry[index].size > entry[index - 1].size ? sums[best] + price : INFINITY;
    for (int candidate = 0; candidate < count; candidate++) {
      came_from[index * count + candidate] = by_switch < sums[candidate] ? best : candidate;
      sums[candidate] =
          MIN(sums[candidate], by_switch) + entry[index].losses[candidate] + (candidate == BY_PRESET ? of_preset : 0);
    }
  }
  int last = least_of(sums, count);
  Decision backwards = {1, .rules = {{INT64_MAX, last}}};
  for (int index = (int)entries->len - 1, candidate = last; index > 0; index--) {
    if (came_from[index * count + candidate] == candidate) continue;
    candidate = came_from[index * count + candidate];
    if (backwards.count++ >= MOST_RULES) continue;
    backwards.rules[backwards.count - 1].most = size_between(entry[index - 1].size, entry[index].size);
    backwards.rules[backwards.count - 1].candidate = candidate;
  }
  decision->count = backwards.count;
  for (int index = 0; backwards.count <= MOST_RULES && index < backwards.count; index++)
    decision->rules[index] = backwards.rules[backwards.count - 1 - index];
  return sums[last];
}

// Without the preset, with it throughout, or with it for some sizes.
static double cheapest_decision(const Problem *problem, const GArray *entries, int count, double price,
                                Decision *decision) {
  double loss = cheapest_path(entries, count, price, 0, decision);
  if (price_of_mixing(problem, decision) == 0) return loss;
  loss += price_of_mixing(problem, decision);
  Decision named = *decision;
  double of_named = cheapest_path(entries, count, price, INFINITY, &named), of_preset = 0;
  for (guint index = 0; index < entries->len; index++)
    of_preset += g_array_index(entries, Entry, index).losses[BY_PRESET];
  if (of_named < loss) *decision = named, loss = of_named;
  if (of_preset < loss) *decision = (Decision){1, decision->by_total, {{INT64_MAX, BY_PRESET}}}, loss = of_preset;
  return loss;
}

static double decide_by(const Problem *problem, int collective, const double *losses, Decision *decision) {
  int count = (int)problem->fit->candidates[collective]->len;
  g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
  EACH_ROW(row, problem)
  if (is_of(row, collective))
    g_array_append_vals(entries,
                        &(Entry){size_for_rules(row, decision->by_total), losses + (size_t)entries->len * count}, 1);
  g_array_sort(entries, by_size);
  for (int prices = 1;; prices *= 2) {
    double loss = cheapest_decision(problem, entries, count, prices * problem->caution * PRICE_OF_A_RULE, decision);
    if (decision->count <= MOST_RULES) return loss;
  }
}

// MPICH switches an allgather or a reduce-scatter by all its blocks, and others by one. That settles a tie.
static void decide(const Problem *problem, int collective) {
  int count = (int)problem->fit->candidates[collective]->len;
  g_autoptr(GArray) losses = g_array_new(false, false, sizeof(double));
  EACH_ROW(row, problem)
  for (int candidate = 0; is_of(row, collective) && candidate < count; candidate++)
    g_array_append_vals(losses,
                        &(double){candidate == BY_OTHER_PRESET ? INFINITY : loss_under(problem, row, candidate)}, 1);
  if (losses->len == 0) return;
  Decision usual = {.by_total = collective_at(collective) & (ALLGATHERS | REDUCE_SCATTERS)},
           other = {.by_total = !usual.by_total};
  double loss = decide_by(problem, collective, (double *)(void *)losses->data, &usual);
  bool is_other = decide_by(problem, collective, (double *)(void *)losses->data, &other) <
                  OTHER_SIZE_MUST_LEAVE * loss - PRICE_OF_A_RULE;
  problem->fit->guess.decisions[collective] = is_other ? other : usual;
}

void decisions_find(Problem *problem) {
  subjects_apply(problem->fit, NULL);
  for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
    if (problem->fit->candidates[collective] != NULL) decide(problem, collective);
}

static int by_loss(const void *one, const void *other) {
  double a = ((const Rival *)one)->loss, b = ((const Rival *)other)->loss;
  return (a > b) - (a < b);
}

static double log_of_sketch(const Fit *fit, const Row *row, int candidate) {
  int running = row_resolve(fit, row, candidate);
  return running < 0
             ? 0
             : log(sketch_seconds(&row_estimate(row, running)->sketch, row->subject->seating, fit->guess.node_order));
}

GArray *rule_rivals(const Problem *problem, int collective, int rule) {
  const Fit *fit = problem->fit;
  Problem trusting = *problem;
  trusting.unverified = 0;
  GArray *rivals = g_array_new(false, false, sizeof(Rival));
  int chosen = fit->guess.decisions[collective].rules[rule].candidate;
  subjects_apply(fit, NULL);
  for (int candidate = 0; candidate < (int)fit->candidates[collective]->len; candidate++) {
    if (candidate == chosen || candidate == BY_OTHER_PRESET) continue;
    Rival rival = {.candidate = candidate};
    EACH_ROW(row, problem) {
      if (!rule_covers(fit, collective, rule, row)) continue;
      rival.loss += loss_under(&trusting, row, candidate) - loss_under(&trusting, row, chosen);
      rival.likeness += log_of_sketch(fit, row, candidate) - log_of_sketch(fit, row, chosen);
    }
    rival.likeness = round(rival.likeness * 1e5);
    if (isfinite(rival.loss)) g_array_append_val(rivals, rival);
  }
  g_array_sort(rivals, by_loss);
  return rivals;
}

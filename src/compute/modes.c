#include "compute/modes.h"

#include <glib.h>
#include <math.h>

enum { FEWEST_TO_TELL = 8, ROUNDS_TO_MOVE = 16, FEWEST_TO_MOVE = 512 };
// Noise that lengthens one burst in eight threefold is not told from work.
enum { FEWEST_IN_A_MODE = 8, RAREST_MODE = 8 };
static const float modes_apart = 3, plainly_shorter = 1.5F, tolerance = 1.05F, precision = 0.03F;

// ---- Quantiles

// It moves by big steps at first. Later it takes several rounds of all ranks, so a slow spell of the host leaves it.
static float step_after(int64_t count, const Program *program) {
  return 4 / (float)MIN(count, MAX((int64_t)ROUNDS_TO_MOVE * program->ranks, FEWEST_TO_MOVE));
}

static void follow(float *quantile, float share, float burst, float step) {
  *quantile =
      burst > *quantile ? MIN(*quantile * (1 + step * share), burst) : MAX(*quantile / (1 + step * (1 - share)), burst);
}

// A round takes its longest burst, so even the first few must be judged by sound quantiles.
static void add_exactly(Spread *spread, float burst) {
  int64_t place = spread->count++;
  for (; place > 0 && spread->first[place - 1] > burst; place--) spread->first[place] = spread->first[place - 1];
  spread->first[place] = burst;
  spread->median = spread->first[(spread->count - 1) / 2];
  spread->lowest_tenth = spread->first[spread->count / 10];
}

static void add(Spread *spread, float burst, const Program *program) {
  if (spread->count < EXACT_SAMPLES) {
    add_exactly(spread, burst);
    return;
  }
  float step = step_after(++spread->count, program);
  follow(&spread->median, 0.5F, burst, step);
  follow(&spread->lowest_tenth, 0.1F, burst, 2 * step);
}

// ---- Which mode

// Noise only lengthens a burst, so it belongs to the shortest mode that is near.
static Mode *mode_of(Modes *site, float burst) {
  Mode *above = NULL, *longest = site->modes;
  for (Mode *mode = site->modes; mode < site->modes + site->count; mode++) {
    if (burst <= modes_apart * mode->centre && (above == NULL || mode->centre < above->centre)) above = mode;
    if (mode->centre > longest->centre) longest = mode;
  }
  if (above != NULL && above->centre <= modes_apart * burst) return above;
  if (site->count == MOST_MODES) return above != NULL ? above : longest;
  site->modes[site->count] = (Mode){burst, .since = site->bursts};
  return &site->modes[site->count++];
}

// A mode that has become too rare must prove itself anew.
static void count_in(Modes *site, Mode *mode) {
  if ((mode->count + 1) * RAREST_MODE < site->bursts - mode->since) {
    mode->count = 0;
    mode->since = site->bursts;
  }
  mode->count++;
  site->bursts++;
}

// The most frequent of the shorter modes, unless the burst's own is better known.
static const Mode *shorter_mode(const Modes *site, const Mode *own) {
  const Mode *found = own;
  for (const Mode *mode = site->modes; mode < site->modes + site->count; mode++)
    if (mode->centre < own->centre && mode->count >= (found == own ? MIN(own->count, FEWEST_IN_A_MODE) : found->count))
      found = mode;
  return found;
}

// ---- What is usual

static float width(const Spread *spread) { return spread->median / spread->lowest_tenth; }

// A wider spread needs more bursts for its median.
static bool is_known(const Spread *spread) {
  float error = (width(spread) - 1) / precision;
  return spread->count >= FEWEST_TO_TELL && (float)spread->count >= error * error;
}

static bool knows_both(const Mode *mode) { return is_known(&mode->quiet) && is_known(&mode->slowed); }

static float program_slowdown(const Program *program) {
  return program->quiet > 0 ? MAX((float)(program->slowed / program->quiet), 1) : 1;
}

// A neighbour's load varies, so bursts that vary little beside it suffer little.
static float slowdown_of(const Mode *mode, const Program *program) {
  if (knows_both(mode)) return MAX(mode->slowed.median / mode->quiet.median, 1);
  float spread = mode->slowed.count >= FEWEST_TO_TELL ? width(&mode->slowed) : INFINITY;
  return MIN(program_slowdown(program), spread * spread * spread);
}

// The spread below the median is the program's own, and as much above it is too. For an even spread, `longest` is the
// upper end.
static Usual usual_of(const Modes *site, const Mode *mode, const Program *program) {
  bool is_guess = !is_known(&mode->quiet) && mode->quiet.count < mode->slowed.count;
  float slowdown = slowdown_of(mode, program);
  float median = is_guess ? mode->slowed.median / slowdown : mode->quiet.median;
  float lowest_tenth = is_guess ? mode->slowed.lowest_tenth / slowdown : mode->quiet.lowest_tenth;
  float longest = MAX(median + 1.25F * (median - lowest_tenth), tolerance * median);
  return (Usual){(int)(mode - site->modes), lowest_tenth, median, longest, slowdown, knows_both(mode)};
}

// What passed for quiet before the host's true speed was seen was a slow spell.
static void catch_up(Modes *site, const Program *program) {
  for (Mode *mode = site->modes; mode < site->modes + site->count; mode++) {
    if (mode->quiet.count > mode->slowed.count) mode->slowed = mode->quiet;
    mode->quiet = (Spread){0};
  }
  site->speedups = program->speedups;
}

Usual modes_learn(Modes *site, Program *program, float burst, bool is_slowed) {
  if (site->speedups != program->speedups) catch_up(site, program);
  float work = is_slowed ? burst / program_slowdown(program) : burst;
  Mode *own = mode_of(site, work);
  count_in(site, own);
  add(is_slowed ? &own->slowed : &own->quiet, burst, program);
  follow(&own->centre, 0.5F, work, step_after(own->quiet.count + own->slowed.count, program));
  if (is_slowed && knows_both(own)) {
    program->quiet += own->quiet.median;
    program->slowed += own->slowed.median;
  }
  // Bursts that are too few for a kernel, or too short for this one, may be a shorter one's with a delay.
  Usual usual = usual_of(site, own, program);
  bool is_kernel = own->count >= FEWEST_IN_A_MODE && plainly_shorter * work >= usual.lowest_tenth;
  return is_kernel ? usual : usual_of(site, shorter_mode(site, own), program);
}

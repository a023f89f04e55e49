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

// Of its median, as a share.
static float error_of(const Spread *spread) { return (width(spread) - 1) / sqrtf((float)spread->count); }

static bool is_known(const Spread *spread) { return spread->count >= FEWEST_TO_TELL && error_of(spread) <= precision; }

static bool knows_both(const Times *times) { return is_known(&times->quiet) && is_known(&times->slowed); }

static float seen_slowdown(const Times *times) { return times->slowed.median / times->quiet.median; }

// The most that these bursts allow. A neighbour's load varies, so those that vary little beside it suffer little.
static float most_slowdown(const Times *times) {
  if (times->slowed.count < FEWEST_TO_TELL) return INFINITY;
  float spread = width(&times->slowed), most = spread * spread * spread;
  if (times->quiet.count < FEWEST_TO_TELL) return most;
  return fminf(most, seen_slowdown(times) * (1 + error_of(&times->quiet) + error_of(&times->slowed)));
}

// That of the program's other bursts.
static float guessed_slowdown(const Times *times, const Program *program) {
  return program->quiet > 0 ? fmaxf(fminf((float)(program->slowed / program->quiet), most_slowdown(times)), 1) : 1;
}

// The spread below the median is the program's own, and as much above it is too. For an even spread, this is the upper
// end.
static float longest_of(const Spread *spread) {
  return MAX(spread->median + 1.25F * (spread->median - spread->lowest_tenth), tolerance * spread->median);
}

static Usual usual_of(const Modes *site, const Mode *mode, const Program *program) {
  const Times *times = &mode->times;
  bool is_guess = !is_known(&times->quiet) && times->quiet.count < times->slowed.count;
  float slowdown = knows_both(times) ? MAX(seen_slowdown(times), 1) : guessed_slowdown(times, program);
  const Spread *spread = is_guess ? &times->slowed : &times->quiet;
  float excess = is_guess ? slowdown : 1, longest = longest_of(spread) / excess;
  float longest_in_spell = times->slowed.count >= FEWEST_TO_TELL ? longest_of(&times->slowed) : INFINITY;
  return (Usual){.mode = (int)(mode - site->modes),
                 .lowest_tenth = spread->lowest_tenth / excess,
                 .median = spread->median / excess,
                 .longest = longest,
                 .stretch = fmaxf(longest_in_spell / longest, 1),
                 .slowdown = slowdown,
                 .is_known = knows_both(times)};
}

// ---- Learning

static void take_quiet_for_slowed(Times *times) {
  if (times->quiet.count > times->slowed.count) times->slowed = times->quiet;
  times->quiet = (Spread){0};
}

// The host has turned out to be faster since the site's last burst.
static void catch_up(Modes *site, const Program *program) {
  take_quiet_for_slowed(&site->times);
  for (int mode = 0; mode < site->count; mode++) take_quiet_for_slowed(&site->modes[mode].times);
  site->speedups = program->speedups;
}

Usual modes_learn(Modes *site, Program *program, float burst, bool is_slowed) {
  if (site->speedups != program->speedups) catch_up(site, program);
  add(is_slowed ? &site->times.slowed : &site->times.quiet, burst, program);
  // Too high a guess would put the burst among shorter ones, where it would seem to prove that guess.
  float work = is_slowed ? burst / guessed_slowdown(&site->times, program) : burst;
  Mode *own = mode_of(site, work);
  Times *times = &own->times;
  count_in(site, own);
  add(is_slowed ? &times->slowed : &times->quiet, burst, program);
  follow(&own->centre, 0.5F, work, step_after(times->quiet.count + times->slowed.count, program));
  if (is_slowed && knows_both(times)) {
    program->quiet += times->quiet.median;
    program->slowed += times->slowed.median;
  }
  // Bursts that are too few for a kernel, or too short for this one, may be a shorter one's with a delay.
  Usual usual = usual_of(site, own, program);
  bool is_kernel = own->count >= FEWEST_IN_A_MODE && plainly_shorter * work >= usual.lowest_tenth;
  return is_kernel ? usual : usual_of(site, shorter_mode(site, own), program);
}

// Every synchronisation takes the slowest rank's burst, so at scale the host's noise would pass for imbalance.
//
// A site's usual spread is the program's own. So is whatever recurs on a rank. A burst that is longer than both is cut
// back if a fixed loop suffers the like: if the host is as much slower at that moment, or if delays of that size take
// no more of the site's time than the loop's.
#include "compute/noise.h"

#include "compute/modes.h"
#include "compute/reference.h"

#include <math.h>

#define SHORTEST_CORRECTED (2 * MICROSECOND)
#define LONGEST_INTERRUPT (64 * MICROSECOND)

enum {
  RECENT_BURSTS = 16,
  FEWEST_RECURRENCES = 3,
  LIMITS_IN_A_STALL = 4,
  LIMITS_IN_A_FREEZE = 32,
  DELAYS_BY_CHANCE = 4,
  RUNS_THAT_OUTVOTE_INTERRUPTS = 3
};
static const float tolerance = 1.05F, plainly_longer = 1.5F;
static const float least_slowdown = 1.3F, most_slowdown = 2.5F; // by a neighbour on the same core
static const float spells_differ = 2;                           // the worst from the usual
static const double least_chance = 0.02, most_chance = 0.25, false_alarms_a_round = 0.02;

// It fills with the delays of one size, and drains as fast as noise would fill it.
typedef struct {
  double level, drained_at;
  int64_t count; // with those of slow spells
} Bucket;

// By how much the bursts of one mode have exceeded the usual.
typedef struct {
  int64_t bursts;
  double measured;
  Bucket buckets[DELAY_CLASSES]; // those that came with no sign of a slow host
  IntMap ranks;                  // to Recent
} Delays;

typedef struct {
  float bursts[RECENT_BURSTS], removed[RECENT_BURSTS];
  uint32_t count;
  bool stood_out; // the last of them
} Recent;

typedef struct {
  Modes modes;
  Delays *delays[MOST_MODES];
  RankId previewed_rank;
  int previews; // of that rank's bursts
} SiteHistory;

struct Noise {
  const Simulation *simulation;
  Reference reference;
  SimTime quiet_turn; // of the loop, for the bursts that passed for quiet
  Program program;
  double judged, judged_in_spells; // host time
  IntMap sites;                    // by their keys
};

// Each worker judges the bursts of its own ranks.
static int ranks_seen(const Noise *noise) { return noise->simulation->rank_count / noise->simulation->worker_count; }

static SimTime limit_of(const Noise *noise) { return noise->simulation->settings->simulation.host_noise_limit; }

Noise *noise_new(const Simulation *simulation) {
  Noise *noise = ARENA_NEW(simulation->arena, Noise, 1);
  noise->simulation = simulation;
  ARENA_ADOPT(simulation->arena, &noise->sites, int_map_clear);
  return noise;
}

static void *made_at(const Noise *noise, IntMap *map, int64_t key, size_t size) {
  MapValue *place = int_map_at(map, key);
  return place->pointer != NULL ? place->pointer : (place->pointer = arena_alloc(noise->simulation->arena, size));
}

static Delays *delays_of(const Noise *noise, SiteHistory *site, int mode) {
  if (site->delays[mode] != NULL) return site->delays[mode];
  Delays *delays = site->delays[mode] = ARENA_NEW(noise->simulation->arena, Delays, 1);
  ARENA_ADOPT(noise->simulation->arena, &delays->ranks, int_map_clear);
  return delays;
}

// ---- What recurs

// The share of the bursts that have had such a delay or a longer one.
static double share_delayed(const Delays *delays, float delay) {
  int64_t count = 0;
  for (int class = delay_class((SimTime)delay); class < DELAY_CLASSES; class ++) count += delays->buckets[class].count;
  return CLAMP((double)count / (double)delays->bursts, least_chance, most_chance);
}

// The longest time that the rank's recent bursts have reached too often for chance. Among thousands of ranks, some are
// interrupted several times running.
static float recurring(const Delays *delays, const Recent *recent, float usual, int ranks) {
  float longest[RECENT_BURSTS];
  int count = 0, bursts = (int)MIN(recent->count, RECENT_BURSTS);
  for (const float *burst = recent->bursts; burst < recent->bursts + bursts; burst++) {
    if (*burst <= usual) continue;
    int place = count++;
    for (; place > 0 && longest[place - 1] < *burst; place--) longest[place] = longest[place - 1];
    longest[place] = *burst;
  }
  double choices = ranks;
  for (int times = 1; times <= count; times++) {
    choices *= (double)(bursts - times + 1) / times;
    if (times >= FEWEST_RECURRENCES &&
        choices * pow(share_delayed(delays, longest[times - 1] - usual), times) <= false_alarms_a_round)
      return longest[times - 1];
  }
  return 0;
}

// Long bursts that turn out to recur were no noise, so what was cut from them is charged now.
static float restore(Recent *recent, float recurring_time) {
  float restored = 0;
  for (int index = 0; index < RECENT_BURSTS; index++) {
    if (recent->removed[index] == 0 || recent->bursts[index] > plainly_longer * recurring_time) continue;
    restored += MAX(recent->removed[index] - MAX(recent->bursts[index] - recurring_time, 0), 0);
    recent->removed[index] = 0;
  }
  return restored;
}

// ---- What is noise

// The loop runs too little to meet rare delays, so these shares of the time stand for them. They are a few times what
// a busy virtual machine loses to interrupts, to slow spells that the loop misses, and to stalls.
static double share_taken_for_noise(const Noise *noise, SimTime delay, float usual) {
  double unseen = delay < LONGEST_INTERRUPT                    ? 0.04
                  : (float)delay < (most_slowdown - 1) * usual ? 0.01
                  : delay < limit_of(noise)                    ? 0.004
                                                               : 0.002;
  return unseen + 2 * reference_interrupted(&noise->reference, delay_class(delay));
}

static bool is_rare(const Noise *noise, Delays *delays, SimTime delay, float usual) {
  Bucket *bucket = &delays->buckets[delay_class(delay)];
  double share = share_taken_for_noise(noise, delay, usual), round = (double)usual * ranks_seen(noise);
  double level = fmax(bucket->level - share * (delays->measured - bucket->drained_at), 0) + (double)delay;
  // A few may come close together, but a short run has no time for them.
  double room = fmin(share * round + DELAYS_BY_CHANCE * (double)delay, 2 * share * (delays->measured + round));
  bucket->level = fmin(level, room + (double)delay);
  bucket->drained_at = delays->measured;
  return level <= room;
}

// A burst beside what its site usually takes.
typedef struct {
  BurstTiming timing;
  Usual usual;
  bool met_spell;      // by the loop's reading
  float most_slowdown; // by which a slow spell may have lengthened it, or 1
  float own_longest;   // that is known to be the program's
} Case;

// The loop's reading is of one moment, which says nothing of a long burst.
static bool reading_holds(const Noise *noise, SimTime time) {
  return time >= SHORTEST_CORRECTED && (float)time / LIMITS_IN_A_STALL <= most_slowdown * (float)limit_of(noise);
}

// Code that waits for a clock or for memory does not.
static bool suffers_slow_spells(Usual usual) { return !usual.is_known || usual.slowdown > tolerance; }

// What passed for quiet before the host's true speed was seen was a slow spell.
static void note_speedup(Noise *noise, SimTime turn) {
  if (noise->quiet_turn > 0 && least_slowdown * (float)turn >= (float)noise->quiet_turn) return;
  noise->quiet_turn = turn;
  noise->program.speedups++;
  noise->judged_in_spells = noise->judged;
}

static Case learn(Noise *noise, SiteHistory *site, BurstTiming timing) {
  noise->program.ranks = ranks_seen(noise); // the workers begin after the preview
  note_speedup(noise, timing.turn);
  float slowdown = reference_slowdown(&noise->reference, timing.turn);
  bool met_spell = slowdown > least_slowdown, is_slowed = met_spell && reading_holds(noise, timing.typical);
  Usual usual =
      modes_learn(&site->modes, &noise->program, (float)(is_slowed ? timing.typical : timing.time), is_slowed);
  // A program may suffer more than the loop does.
  return (Case){timing, usual, met_spell,
                is_slowed && suffers_slow_spells(usual) ? fminf(slowdown * slowdown, most_slowdown) : 1, usual.longest};
}

// No burst is interrupted in all of three runs. Among enough ranks, though, some meet a mild spell that the loop
// misses, or an interrupt in one run and slow spells in the others.
static bool may_be_in_every_run(Noise *noise, const Case *burst) {
  static const double missed_share = 0.1, worth_heeding = 0.1;
  if (burst->timing.runs < RUNS_THAT_OUTVOTE_INTERRUPTS) return true;
  bool was_slowed = reference_slowdown(&noise->reference, burst->timing.slowest_turn) > least_slowdown &&
                    suffers_slow_spells(burst->usual);
  return (float)burst->timing.time < plainly_longer * burst->own_longest * (was_slowed ? most_slowdown : 1) &&
         noise->simulation->rank_count * pow(missed_share, burst->timing.runs) > worth_heeding;
}

// The least that the burst may take on a quiet host. All bursts may have been slowed, if both they and the loop vary.
static SimTime lowest(const Noise *noise, const Case *burst) {
  float time = (float)burst->timing.time, usual = burst->own_longest;
  float most_delay = (most_slowdown - 1) * usual + (float)LONGEST_INTERRUPT;
  double spread = 1 - burst->usual.lowest_tenth / burst->usual.median;
  double slowed = MIN(reference_slowed(&noise->reference), MAX(spread, 0));
  return (SimTime)((time - usual > most_delay ? time - most_delay : MIN(time, usual)) * (float)(1 - slowed));
}

// The burst as it counts towards what recurs. Any one may have met the worst of a spell, but a rank that stands out
// from the others in such spells time after time has more work.
static float least_work(Recent *recent, const Case *burst) {
  float time = (float)burst->timing.time;
  float slowdown = MIN(burst->usual.stretch, burst->most_slowdown);
  bool stood_out = recent->stood_out;
  recent->stood_out = time > slowdown * burst->usual.longest;
  return time / (stood_out ? slowdown : burst->most_slowdown);
}

// Less what a slow spell usually adds. Long bursts lose that too, or they would outgrow the others.
static SimTime without_spell(const Noise *noise, const Case *burst) {
  float work = (float)burst->timing.typical / MIN(burst->usual.slowdown, burst->most_slowdown);
  SimTime time = MIN(burst->timing.time, (SimTime)MAX(work, burst->usual.lowest_tenth));
  return (burst->timing.time - time) / LIMITS_IN_A_STALL <= limit_of(noise)
             ? time
             : burst->timing.time - LIMITS_IN_A_STALL * limit_of(noise);
}

static Estimate cut(Noise *noise, Delays *delays, const Case *burst) {
  SimTime time = burst->timing.time, usual = (SimTime)burst->own_longest, delay = time - usual;
  // A spell does not explain what is far longer than other bursts in spells, but an interrupt may come on top.
  SimTime slowed = (SimTime)(burst->own_longest * MIN(spells_differ * burst->usual.stretch, burst->most_slowdown));
  bool may_be_noise = delay > 0 && delay / LIMITS_IN_A_FREEZE <= limit_of(noise) &&
                      (time <= slowed || (may_be_in_every_run(noise, burst) &&
                                          is_rare(noise, delays, time - slowed, burst->own_longest)));
  Estimate estimate = {time, MIN(lowest(noise, burst), may_be_noise ? usual : time), time};
  // A lone rank waits for nobody, so noise costs it only its mean. To cut a longer stall could lose much real work.
  if (noise->simulation->rank_count == 1) return estimate;
  bool is_noise = may_be_noise && delay / LIMITS_IN_A_STALL <= limit_of(noise);
  estimate.time = MIN(without_spell(noise, burst), is_noise ? usual : time);
  estimate.low = MIN(estimate.low, estimate.time);
  return estimate;
}

BurstTiming noise_time(Noise *noise, SimTime host_time) {
  SimTime turn = limit_of(noise) == 0 ? 0 : reference_keep_watch(&noise->reference, host_time);
  return (BurstTiming){host_time, host_time, 1, turn, turn};
}

// Later bursts would mislead about the first ones, where a program's work changes as it goes.
void noise_preview(Noise *noise, uint32_t site_key, RankId rank, BurstTiming timing) {
  if (limit_of(noise) == 0) return;
  SiteHistory *site = made_at(noise, &noise->sites, site_key, sizeof(SiteHistory));
  site->previews = site->previewed_rank == rank ? site->previews + 1 : 0;
  site->previewed_rank = rank;
  if (site->previews < RECENT_BURSTS) learn(noise, site, timing);
}

Estimate noise_judge(Noise *noise, const BurstSite *place, const Rank *rank, BurstTiming timing) {
  Estimate as_measured = {timing.time, timing.time, timing.time};
  if (limit_of(noise) == 0) return as_measured;
  SiteHistory *site = made_at(noise, &noise->sites, place->key, sizeof(SiteHistory));
  Case burst = learn(noise, site, timing);
  Delays *delays = delays_of(noise, site, burst.usual.mode);
  float time = (float)timing.time, usual = burst.usual.longest, restored = 0;
  noise->judged += time;
  noise->judged_in_spells += burst.met_spell ? time : 0;
  delays->bursts++;
  delays->measured += time;
  if (timing.time < SHORTEST_CORRECTED) return as_measured;

  Recent *recent = made_at(noise, &delays->ranks, rank->id, sizeof(Recent));
  uint32_t slot = recent->count++ % RECENT_BURSTS;
  recent->bursts[slot] = least_work(recent, &burst);
  recent->removed[slot] = 0;
  if (time > usual) {
    delays->buckets[delay_class((SimTime)(time - usual))].count++;
    float own = recurring(delays, recent, usual, noise->simulation->rank_count);
    if (own > plainly_longer * usual) restored = restore(recent, own);
    burst.own_longest = MAX(usual, tolerance * own);
  }
  Estimate estimate = cut(noise, delays, &burst);
  if (timing.runs >= RUNS_THAT_OUTVOTE_INTERRUPTS) {
    bool is_guess = burst.most_slowdown > 1 && !burst.usual.is_known;
    return (Estimate){estimate.time, is_guess ? estimate.low : estimate.time, timing.time};
  }
  recent->removed[slot] = MAX(recent->bursts[slot] - (float)estimate.time, 0);
  return (Estimate){estimate.time + (SimTime)restored, estimate.low + (SimTime)restored, timing.time};
}

double noise_share_in_spells(const Noise *noise) {
  return noise->judged > 0 ? noise->judged_in_spells / noise->judged : 0;
}

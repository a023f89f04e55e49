// The correction of measured compute, on bursts whose noise and imbalance are known.
// links: smpi3_compute
#include "compute/noise.h"
#include "port/notes.h"
#include "unit.h"

enum { RANKS = 4096, ROUNDS = 50, SLOW_RANK = 700 };

#define BURST (100 * MICROSECOND)
#define TURN (300 * NANOSECOND)

static Simulation *simulation;
static Noise *filter;

static void create_with(int ranks, const char *setting) {
  const Platform *platform = platform_load(NULL, (const char *const[]){setting, NULL}, NULL);
  simulation = simulation_new(&(Job){.ranks = ranks}, platform, NULL, ranks, NULL);
  filter = noise_new(simulation);
}

static void create(int ranks) { create_with(ranks, NULL); }

static Estimate judge_at(uint32_t site, RankId rank, SimTime host_time, SimTime turn) {
  return noise_judge(filter, &(BurstSite){.key = site}, &(Rank){.id = rank},
                     (BurstTiming){host_time, host_time, 1, turn, turn});
}

static Estimate judge(RankId rank, SimTime host_time) { return judge_at(0, rank, host_time, TURN); }

// A rank's real work in a round, in bursts.
typedef double Load(RankId rank, int round, GRand *random);

typedef struct {
  int runs;
  double slow_share; // of the time, in which the loop takes twice as long
  double slowdown;   // of the program then
  int slow_start;    // so many of the first bursts are slow in every run
} Host;

// One burst in ten is interrupted for up to 30 us, and one in 5,000 stalls for up to 1 ms. A spell lasts 300 bursts.
static BurstTiming measure(Host host, double work, int burst, GRand *random) {
  BurstTiming timing = {TIME_NEVER, TIME_NEVER, .runs = host.runs};
  for (int run = 0; run < host.runs; run++) {
    bool is_slow = digest_with(digest_with(7, (uint64_t)run), (uint64_t)burst / 300) % 100 < 100 * host.slow_share;
    is_slow |= burst < host.slow_start;
    int dice = g_rand_int_range(random, 0, 5000);
    SimTime noise = g_rand_int_range(random, 0, dice == 0 ? 1000 : dice < 500 ? 30 : 1) * MICROSECOND;
    SimTime time = (SimTime)(BURST * work * (is_slow ? host.slowdown : 1)) + noise;
    SimTime turn = is_slow ? 2 * TURN : TURN;
    if (time < timing.time) timing.turn = turn;
    timing.typical = MIN(timing.typical, MAX(timing.time, time));
    timing.time = MIN(timing.time, time);
    timing.slowest_turn = MAX(timing.slowest_turn, turn);
  }
  if (host.runs < 3) timing.typical = timing.time;
  return timing;
}

static void preview(Host host, int ranks, Load *load, GRand *random) {
  for (RankId rank = 0; rank < ranks; rank++)
    for (int round = 0; round < ROUNDS; round++)
      noise_preview(filter, 0, rank,
                    measure((Host){1, host.slow_share, host.slowdown, 0}, load(rank, round, random),
                            round * ranks + rank, random));
}

// Returns the mean of each round's longest, in bursts.
static double run_on(Host host, int ranks, Load *load) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  SimTime total = 0;
  create(ranks);
  if (host.runs > 1) preview(host, ranks, load, random);
  for (int round = 0; round < ROUNDS; round++) {
    SimTime longest = 0;
    for (RankId rank = 0; rank < ranks; rank++) {
      BurstTiming timing = measure(host, load(rank, round, random), round * ranks + rank, random);
      Estimate estimate = noise_judge(filter, &(BurstSite){0}, &(Rank){.id = rank}, timing);
      ck_assert(estimate.low <= estimate.time && estimate.high == timing.time);
      longest = time_later(longest, estimate.time);
    }
    total += longest;
  }
  return (double)total / (double)(ROUNDS * BURST);
}

static double run_rounds(int ranks, Load *load) { return run_on((Host){.runs = 1}, ranks, load); }

#define LOAD(name) static double name(G_GNUC_UNUSED RankId rank, G_GNUC_UNUSED int round, G_GNUC_UNUSED GRand *random)

LOAD(even) { return 1; }
LOAD(one_slow) { return rank == SLOW_RANK ? 2 : 1; }
LOAD(straggler) { return rank == round * 37 % 64 ? 4 : 1; }
LOAD(rare_straggler) { return rank == round * 37 ? 2 : 1; }
LOAD(scattered) { return g_rand_double_range(random, 0.6, 1.4); }
LOAD(two_kernels) { return round % 2 == 0 ? 10 : 1; }
LOAD(all_slow_at_times) { return round % 5 == 4 ? 4 : 1; }

TEST(interruptions_do_not_pass_for_imbalance) { ck_assert_double_eq_tol(run_rounds(RANKS, even), 1, 0.25); }
TEST(a_rank_that_is_always_slow_stays_slow) { ck_assert_double_eq_tol(run_rounds(RANKS, one_slow), 2, 0.25); }
TEST(a_straggler_that_moves_stays) { ck_assert_double_eq_tol(run_rounds(64, straggler), 4, 0.2); }
TEST(work_that_varies_both_ways_stays) { ck_assert_double_eq_tol(run_rounds(RANKS, scattered), 1.4, 0.2); }

TEST(slow_spells_do_not_pass_for_imbalance) {
  ck_assert_double_eq_tol(run_on((Host){1, 0.5, 2.4, 0}, RANKS, even), 1, 0.25);
  ck_assert_double_eq_tol(run_on((Host){3, 0.5, 2.4, 0}, RANKS, even), 1, 0.1);
}

TEST(a_straggler_loses_a_slow_spell_as_the_others_do) {
  ck_assert_double_eq_tol(run_on((Host){1, 0.5, 1.5, 0}, 64, straggler), 4, 0.4);
}

// The host is quiet for two rounds only. The root has twice the work.
TEST(a_rank_that_is_always_slow_stays_slow_in_a_long_spell) {
  SimTime root = 0;
  create(64);
  for (int round = 0; round < ROUNDS; round++) {
    SimTime burst = round < 2 ? BURST : 3 * BURST / 2, turn = round < 2 ? TURN : 2 * TURN;
    for (RankId rank = 1; rank < 64; rank++) judge_at(0, rank, burst, turn);
    root += judge_at(0, 0, 2 * burst, turn).time;
  }
  ck_assert_double_eq_tol((double)root / (double)(ROUNDS * BURST), 2, 0.1);
}

// Too few bursts are quiet to tell what the spell adds, so the straggler is held against the others.
TEST(a_straggler_that_moves_stays_in_a_long_spell) {
  SimTime longest = 0, others = 0;
  create(64);
  judge(0, BURST);
  for (int round = 0; round < ROUNDS; round++) {
    for (RankId rank = 1; rank < 64; rank++) others += judge_at(0, (round + rank) % 64, 2 * BURST, 2 * TURN).time;
    longest += judge_at(0, round, 8 * BURST, 2 * TURN).time;
  }
  ck_assert_double_eq_tol((double)longest / ((double)others / 63), 4, 0.4);
}

TEST(a_rare_straggler_stays_if_it_repeats) {
  ck_assert_double_eq_tol(run_on((Host){3, 0, 1, 0}, RANKS, rare_straggler), 2, 0.1);
}

TEST(slow_spells_take_nothing_from_code_that_they_do_not_slow) {
  ck_assert_double_eq_tol(run_on((Host){3, 0.8, 1, 0}, RANKS, rare_straggler), 2, 0.1);
}

// The first kernel takes twice as long in a spell. The second waits for memory, and has up to twice the work.
TEST(a_kernel_does_not_lose_what_spells_add_to_another) {
  enum { FEW = 8 };
  SimTime work = 0, charged = 0;
  create(FEW);
  for (int round = 0; round < ROUNDS; round++)
    for (RankId rank = 0; rank < FEW; rank++) {
      int slowdown = round % 4 == 0 ? 1 : 2;
      SimTime own = BURST + BURST * rank / (FEW - 1);
      judge_at(0, rank, slowdown * BURST, slowdown * TURN);
      work += own;
      charged += judge_at(1, rank, own, slowdown * TURN).time;
    }
  ck_assert_double_eq_tol((double)charged / (double)work, 1, 0.15);
}

static double share_in_spells(int quiet_before, int slow, int quiet_after) {
  create(4);
  for (int burst = 0; burst < quiet_before + slow + quiet_after; burst++)
    judge_at(0, burst % 4, BURST, burst >= quiet_before && burst < quiet_before + slow ? 2 * TURN : TURN);
  return noise_share_in_spells(filter);
}

TEST(a_slow_spell_is_counted_wherever_it_falls) {
  ck_assert_double_eq(share_in_spells(100, 0, 0), 0);
  ck_assert_double_eq_tol(share_in_spells(10, 80, 10), 0.8, 1e-6);
  ck_assert_double_eq_tol(share_in_spells(0, 80, 20), 0.8, 1e-6);
}

TEST(kernels_that_share_a_site_are_judged_apart) {
  ck_assert_double_eq_tol(run_on((Host){3, 0.5, 2, 0}, RANKS, two_kernels), (10 + 1) / 2.0, 0.5);
}

// Nothing tells that the first four rounds are slow, so they keep their time.
TEST(a_slow_start_does_not_spoil_the_rest_of_a_run) {
  ck_assert_double_eq_tol(run_on((Host){1, 0.5, 2, 4 * RANKS}, RANKS, even), (4 * 2 + ROUNDS - 4.0) / ROUNDS, 0.1);
}

TEST(an_earlier_run_tells_what_a_slow_start_hides) {
  ck_assert_double_eq_tol(run_on((Host){3, 0.5, 2, 20 * RANKS}, RANKS, even), 1, 0.1);
}

// Such a step keeps its noise too, so this is only a floor.
TEST(a_step_that_is_long_on_all_ranks_stays) { ck_assert_double_ge(run_rounds(RANKS, all_slow_at_times), 1.6); }

TEST(a_long_or_weighty_burst_stays_although_it_happens_once) {
  create(4);
  for (RankId rank = 0; rank < 3; rank++) judge(rank, BURST);
  ck_assert_int_eq(judge(3, 4 * BURST).time, 4 * BURST);
  for (int round = 0; round < 10000; round++) judge(0, BURST);
  Estimate long_stall = judge(1, 3 * MILLISECOND);
  ck_assert(long_stall.time == 3 * MILLISECOND && long_stall.low < 2 * BURST);
}

TEST(a_rare_stall_is_cut_and_left_in_the_range) {
  create(RANKS);
  for (int burst = 0; burst < RANKS * ROUNDS; burst++) judge(burst % RANKS, BURST);
  Estimate stalled = judge(SLOW_RANK, MILLISECOND);
  ck_assert(stalled.time < 1.1 * BURST && stalled.high == MILLISECOND);
}

TEST(any_limit_and_any_burst_give_an_ordered_range) {
  const char *const limits[] = {"simulation.host_noise_limit=1ps", "simulation.host_noise_limit=500us",
                                "simulation.host_noise_limit=1h"};
  const SimTime times[] = {0, 1, NANOSECOND, MICROSECOND, 5 * MICROSECOND, BURST, 20 * BURST, SECOND, 86400 * SECOND};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  for (size_t limit = 0; limit < G_N_ELEMENTS(limits); limit++) {
    create_with(4, limits[limit]);
    for (int burst = 0; burst < 20000; burst++) {
      SimTime time = times[g_rand_int_range(random, 0, G_N_ELEMENTS(times))];
      Estimate estimate = judge_at((uint32_t)burst / 100, burst % 4, time, g_rand_int_range(random, 1, 3) * TURN);
      ck_assert(0 <= estimate.low && estimate.low <= estimate.time && estimate.high == time);
    }
  }
}

TEST(margins_follow_whichever_could_be_later) {
  Margins later = margins_of_later(100, (Margins){-50, 0}, 80, (Margins){-10, 40});
  ck_assert(later.low == 70 - 100 && later.high == 120 - 100);
}

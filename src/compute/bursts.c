// A burst is freed of the host's noise, and then runs on the rank's cores.
#include "compute/bursts.h"

#include "compute/crowding.h"
#include "compute/noise.h"
#include "compute/profile/pass.h"
#include "compute/profile/profile.h"
#include "engine/workers/merge.h"
#include "report/output/figures.h"

enum { PAGE_OFFSET_BITS = 12 };

static const double worth_a_note = 0.001, telling_share = 0.5; // of the measured compute

struct Bursts {
  Observer observer;
  IntMap sites;
  Noise *noise;
  Crowding *crowding;
  ProfileUse *profile; // these three may be NULL
  PassWriter *pass;
  Repeats *repeats;
  Estimate *judged;         // each rank's sum
  double measured, removed; // host seconds, over all ranks
  int64_t count, corrected;
};

// Processes load their code at different addresses, but at the same offsets within pages.
static const BurstSite *site_of(Bursts *bursts, const Rank *rank, const void *end_site) {
  const uintptr_t offset = (1U << PAGE_OFFSET_BITS) - 1;
  uint32_t offsets =
      (uint32_t)(((uintptr_t)rank->call_site & offset) << PAGE_OFFSET_BITS | ((uintptr_t)end_site & offset));
  MapValue *known = int_map_at(&bursts->sites, (int64_t)(rank->call != NULL ? rank->call->id : 0) << 32 | offsets);
  if (known->pointer != NULL) return known->pointer;
  BurstSite *site = known->pointer = ARENA_NEW(rank->simulation->arena, BurstSite, 1);
  *site = (BurstSite){(int)bursts->sites.count - 1,
                      g_str_hash(rank->call != NULL ? rank->call->name : "") * 0x9E3779B1U + offsets};
  return site;
}

bool bursts_may_park(const Bursts *bursts) { return bursts->profile != NULL; }

static Estimate as_given(SimTime time) { return (Estimate){time, time, time}; }

static Estimate judge(Bursts *bursts, const BurstSite *site, const Rank *rank, const Burst *burst) {
  if (rank->simulation->company != COMPANY_UNKNOWN) crowding_note(bursts->crowding, site, rank, burst->time);
  BurstTiming timing = noise_time(bursts->noise, burst->time);
  Estimate estimate = burst->is_slice           ? as_given(burst->time)
                      : bursts->repeats != NULL ? repeats_judge(bursts->repeats, bursts->noise, site, rank, timing)
                                                : noise_judge(bursts->noise, site, rank, timing);
  Estimate *sum = &bursts->judged[rank->id];
  *sum = (Estimate){time_sum(sum->time, estimate.time), time_sum(sum->low, estimate.low),
                    time_sum(sum->high, estimate.high)};
  bursts->count++;
  bursts->corrected += estimate.time < burst->time;
  bursts->measured += time_in_seconds(burst->time);
  bursts->removed += time_in_seconds(burst->time - estimate.time);
  return estimate;
}

// Its samples were among the rank's judged bursts, so it is as doubtful as those.
static Estimate inherit(const Estimate *judged, SimTime time) {
  if (judged->time == 0) return as_given(time);
  double share = (double)time / (double)judged->time;
  return (Estimate){time, MIN(time_bounded(share * (double)judged->low), time),
                    MAX(time_bounded(share * (double)judged->high), time)};
}

bool bursts_charge(Bursts *bursts, Rank *rank, Burst burst) {
  const BurstSite *site = site_of(bursts, rank, burst.end_site);
  if (bursts->pass != NULL) pass_add(bursts->pass, site, rank, &burst);
  Estimate estimate =
      burst.is_skipped ? inherit(&bursts->judged[rank->id], burst.time) : judge(bursts, site, rank, &burst);
  Bytes traffic = bursts->profile != NULL ? profile_apply(bursts->profile, site, rank, &burst, &estimate) : 0;
  rank_doubt(rank, estimate.low - estimate.time, estimate.high - estimate.time);
  return rank_compute_measured(rank, (Work){estimate.time, traffic, burst.threads});
}

Work bursts_replayed(Bursts *bursts, const Rank *rank, Work work, const void *end_site) {
  if (bursts->profile != NULL && work.traffic > 0) profile_skip(bursts->profile);
  if (bursts->profile == NULL || work.traffic > 0) return work;
  Estimate estimate = as_given(work.time);
  Bytes traffic = profile_apply(bursts->profile, site_of(bursts, rank, end_site), rank,
                                &(Burst){work.time, work.threads, .end_site = end_site}, &estimate);
  return (Work){estimate.time, traffic, work.threads};
}

static void merge(Observer *observer, Merge *merge) {
  Bursts *bursts = (Bursts *)observer;
  bursts->measured += THEIRS(merge, bursts->measured);
  bursts->removed += THEIRS(merge, bursts->removed);
  bursts->count += THEIRS(merge, bursts->count);
  bursts->corrected += THEIRS(merge, bursts->corrected);
  if (bursts->profile != NULL) profile_merge(bursts->profile, merge);
}

static void add_section(void *data, Report *report, G_GNUC_UNUSED json_t *document,
                        G_GNUC_UNUSED const Outcome *outcome) {
  const Bursts *bursts = data;
  if (bursts->removed > worth_a_note * bursts->measured)
    report_note(report, "host noise", "%.2g%% of the measured compute was removed, from %s of %s bursts",
                100 * bursts->removed / bursts->measured, figure_count((double)bursts->corrected).text,
                figure_count((double)bursts->count).text);
  double in_spells = noise_share_in_spells(bursts->noise); // the first worker's ranks stand for all
  if (in_spells > telling_share)
    report_note(report, "busy host",
                "%.0f%% of the compute was measured while the host's core was shared or slowed, so it may be too long",
                100 * in_spells);
}

Bursts *bursts_new(Simulation *simulation, const Job *job, Report *report, Repeats *repeats) {
  Bursts *bursts = ARENA_NEW(simulation->arena, Bursts, 1);
  bursts->noise = noise_new(simulation);
  bursts->judged = ARENA_NEW(simulation->arena, Estimate, simulation->most_ranks);
  bursts->repeats = repeats;
  if (repeats != NULL) repeats_preview(repeats, bursts->noise);
  bursts->observer.merge = merge;
  simulation_observe(simulation, &bursts->observer);
  ARENA_ADOPT(simulation->arena, &bursts->sites, int_map_clear);
  report_add_section(report, add_section, bursts);
  bursts->crowding = crowding_new(simulation, job, report);
  if (job->profile_path != NULL) bursts->profile = profile_begin(simulation, job, report);
  if (job->pass_path != NULL) bursts->pass = pass_begin(simulation, job, report);
  return bursts;
}

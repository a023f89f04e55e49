// Hosts the ranks of all the jobs as fibers. They know one thing that no packet tells them: when the jobs that have an
// end are over. That stops the endless ones, and so a mix runs on one worker.
#include "replay/mix.h"

#include "ranks/common/program.h"
#include "ranks/fibers/fibers.h"
#include "replay/replay.h"
#include "smpi3/core/library.h"

#include <mpi.h>

static struct {
  Job whole;
  ReplayRules rules;
  const MixedJob *jobs;
  MixedResult *results;
  int *job_of; // by rank
  int awaited; // ranks of the jobs that have an end
} mix;

static void enter_world(RankId rank) {
  const MixedJob *job = &mix.jobs[mix.job_of[rank]];
  this_job.given.world_first = job->first;
  this_job.given.world_size = job->ranks;
}

// In the end, every rank finishes the last round that any has begun.
static void play_pattern(const MixedJob *job, int rank, MixedResult *result) {
  PMPI_Init(NULL, NULL);
  for (int64_t round = 0; round < MAX(MAX(job->rounds, result->rounds), 1) || (job->rounds == 0 && mix.awaited > 0);
       round++) {
    result->rounds = MAX(result->rounds, round + 1);
    pattern_play(job, rank, round);
  }
  PMPI_Finalize();
}

static int run_rank(RankId rank) {
  const MixedJob *job = &mix.jobs[mix.job_of[rank]];
  MixedResult *result = &mix.results[mix.job_of[rank]];
  if (job->is_absent) return 0;
  if (job->start > 0) program_pass_time(core_sleep, job->start);
  if (job->script != NULL)
    replay_rank(job->script, &mix.rules, rank - job->first);
  else
    play_pattern(job, rank - job->first, result);
  result->end = time_later(result->end, core_now());
  result->range = range_of_later(result->range, rank_range(fibers_rank()));
  core_catch_up();
  mix.awaited -= !mixed_is_endless(job);
  return 0;
}

static void begin(G_GNUC_UNUSED JobRun *run) { program_rules.measures = false; }

static void finish(G_GNUC_UNUSED JobRun *run) { stand_in_files_remove(); }

void mix_run(Job whole, const MixedJob *jobs, int count, MixedResult *results) {
  whole.size_only = true;
  whole.recorded_command = g_new0(char *, 1);
  whole.is_mix = true;
  mix.whole = whole;
  mix.rules.drops_bursts = whole.compute == COMPUTE_NONE;
  mix.jobs = jobs;
  mix.results = results;
  mix.job_of = g_new0(int, whole.ranks);
  for (const MixedJob *job = jobs; job < jobs + count; job++) {
    for (int rank = 0; rank < job->ranks; rank++) mix.job_of[job->first + rank] = (int)(job - jobs);
    if (!job->is_absent && !mixed_is_endless(job)) mix.awaited += job->ranks;
    if (job->script != NULL) replay_name_sources(job->script);
  }
  trace_at_refusal(stand_in_files_remove);
  fibers_run(&mix.whole, &(FiberProgram){.main = run_rank, .arrive = enter_world, .finish = finish, .begin = begin});
}

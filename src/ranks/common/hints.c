// The functions of smpi3/hints.h.
#include "compute/profile/probe.h"
#include "ranks/common/program.h"
#include "ranks/common/stopwatch.h"

#include <glib.h>
#include <smpi3/hints.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_TRAFFIC 0x1p62

// A statement that is sampled, as one rank knows it.
typedef struct Samples {
  struct Samples *next;
  const char *file;
  int line, taken;
  SimTime total, began;
  // What the total is made of, so that a replay on other cores can scale it: the host's time, and stated work.
  SimTime measured, stated;
  double traffic;
  const void *end_site;
  bool open, is_profiled; // a profile must see the statement's traffic, so it never skips it
} Samples;

static void pause_and_measure(const void *site) {
  SimTime host_time = program_rules.measures && here->samples != NULL ? stopwatch_read() : 0;
  program_pause(site);
  for (Samples *samples = here->samples; samples != NULL; samples = samples->next)
    if (samples->open) samples->measured += host_time;
}

static void compute_for(SimTime time, double traffic) {
  for (Samples *samples = here->samples; samples != NULL; samples = samples->next)
    if (samples->open) {
      samples->stated = time_sum(samples->stated, time);
      samples->traffic += traffic;
    }
  program_note_time();
  core_compute((Work){time, (Bytes)MIN(traffic, MOST_TRAFFIC), 1});
}

// A skipped statement ends where its samples did, so that a profile gives it their traffic.
static void work_measured(SimTime host_time) {
  core_burst((Burst){host_time, 1, .is_skipped = true, .end_site = here->samples->end_site});
}

// Takes the mean time of the samples. What was neither measured nor stated, such as a sleep, is idle time.
static void skip(const Samples *samples) {
  SimTime mean = samples->total / samples->taken, stated = samples->stated / samples->taken, end = core_now() + mean;
  // Host noise may have been cut from the total.
  double most = (double)(mean - stated) * program_rules.settings->node.speed;
  SimTime measured = (SimTime)MIN((double)samples->measured / samples->taken, most);
  for (Samples *outer = here->samples; outer != NULL; outer = outer->next)
    if (outer->open) outer->measured += MAX(measured, 0);
  if (measured > 0) program_pass_time(work_measured, measured);
  if (stated > 0 || samples->traffic > 0) compute_for(stated, samples->traffic / samples->taken);
  if (core_now() < end) program_pass_time(core_idle, end - core_now());
}

static atomic_bool has_lost_work;

bool hints_have_lost_work(void) { return has_lost_work; }

static void work_at(const void *site, double seconds, double bytes) {
  if (!(seconds >= 0 && bytes >= 0))
    program_warn(site, "states work that is negative or not a number, which counts as 0");
  if (!(seconds > 0 || bytes >= 1)) return;
  if (!core_runs_rank()) {
    if (!program_rules.measures && gettid() != getpid()) has_lost_work = true;
    return;
  }
  bool was_in_program = in_program;
  if (was_in_program) pause_and_measure(site);
  compute_for(seconds > 0 ? time_bounded(seconds * (double)SECOND + 0.5) : 0, bytes > 0 ? bytes : 0);
  program_heed_time_limit();
  if (was_in_program) program_resume();
}

void smpi3_compute(double seconds) { work_at(__builtin_return_address(0), seconds, 0); }
void smpi3_work(double seconds, double memory_bytes) { work_at(__builtin_return_address(0), seconds, memory_bytes); }

// The statement's record moves to the front, so the innermost open one is the first that is open.
static Samples *samples_of(const char *file, int line) {
  Samples **place = &here->samples;
  while (*place != NULL && ((*place)->line != line || (*place)->file != file)) place = &(*place)->next;
  Samples *samples = *place;
  if (samples != NULL) {
    *place = samples->next;
  } else {
    samples = g_new(Samples, 1);
    *samples = (Samples){.file = file, .line = line, .is_profiled = getenv(PROFILING_VARIABLE) != NULL};
  }
  samples->next = here->samples;
  return here->samples = samples;
}

void samples_free(Samples *samples) {
  for (Samples *next; samples != NULL; samples = next) {
    next = samples->next;
    g_free(samples);
  }
}

// The records are the rank's, so its other threads run the statement each time.
static bool takes_samples(void) { return in_program && (program_rules.threads == NULL || gettid() == getpid()); }

int smpi3_sample_begin(const char *file, int line, int times) {
  if (!takes_samples()) return true;
  pause_and_measure(__builtin_return_address(0));
  Samples *samples = samples_of(file, line);
  samples->open = samples->is_profiled || samples->taken < MAX(times, 1);
  if (samples->open)
    samples->began = core_now();
  else
    skip(samples);
  program_resume();
  return samples->open;
}

int smpi3_sample_end(void) {
  if (!takes_samples()) return false;
  pause_and_measure(__builtin_return_address(0));
  Samples *samples = here->samples;
  while (!samples->open) samples = samples->next;
  samples->open = false;
  samples->end_site = __builtin_return_address(0);
  samples->taken++;
  samples->total += core_now() - samples->began;
  program_resume();
  return false;
}

// For the allocator of --fold-memory.
EXPORTED size_t smpi3_fold_threshold(void) {
  return in_program ? (size_t)program_rules.settings->simulation.fold_threshold : SIZE_MAX;
}

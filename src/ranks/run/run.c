// Joins the platform, the engine and the report.
#include "ranks/run/run.h"

#include "engine/workers/workers.h"
#include "ranks/run/split.h"
#include "trace/path/path.h"
#include "trace/phases/phases.h"
#include "trace/record/writer.h"
#include "trace/timeline/lanes.h"
#include "trace/timeline/timeline.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { STATUS_REFUSED = 2 };

void run_refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "smpi3: %s\n", g_strdup_vprintf(format, arguments));
  va_end(arguments);
  fflush(NULL);
  _exit(STATUS_REFUSED);
}

void run_require_memory(const Job *job, Bytes each) {
  int ranks = job->ranks / MAX(job->hosts, 1);
  struct sysinfo host;
  sysinfo(&host);
  double memory = (double)host.totalram * host.mem_unit, allowed = limit_on_memory();
  double has = MIN(memory, allowed) + (double)host.totalswap * host.mem_unit, needed = (double)ranks * (double)each;
  if (needed > has)
    run_refuse("%d ranks of this program need at least %.1f GB of memory, and %s %.1f GB", ranks, needed / 1e9,
               allowed < memory ? "the job's control group allows" : "this host has", has / 1e9);
}

static void add_observers(JobRun *run) {
  const Job *job = run->job;
  run->report = report_new(run->simulation, job, run->platform);
  run->last_lines = last_lines_new(run->simulation);
  run->repeats = repeats_new(run->simulation, job, run->report);
  run->bursts = bursts_new(run->simulation, job, run->report, run->repeats);
  Sites *sites = sites_new(run->simulation);
  if (job->record_path != NULL) run->trace = writer_begin(run->simulation, sites, job, run->platform);
  if (job->timeline_path != NULL) run->timeline = timeline_begin(run->simulation, sites);
  // The calls and the path's route cost more than all the rest of a JSON file, and only a page shows them.
  bool keeps_calls = job->report_path != NULL || (job->why && job->json_path != NULL);
  if (job->why || job->json_path != NULL || keeps_calls) path_begin(run->simulation, sites, run->report, keeps_calls);
  if (keeps_calls) lanes_begin(run->simulation, sites, run->report);
  run->phases = phases_begin(run->simulation, job, run->report);
}

JobRun *run_begin(const Job *job, const RankDriver *driver, int universe_size) {
  GError *error = NULL;
  Platform *platform = platform_load(job->platform, (const char *const *)job->overrides, &error);
  if (platform == NULL) run_refuse("%s", error->message);
  const Settings *settings = platform_settings(platform);
  if (settings->simulation.universe_size > 0) universe_size = (int)MAX(settings->simulation.universe_size, job->ranks);
  Simulation *simulation = simulation_new(job, platform, driver, universe_size, &error);
  if (simulation == NULL) run_refuse("%s", error->message);
  JobRun *run = g_new(JobRun, 1);
  *run = (JobRun){job, platform, .simulation = simulation};
  run->port_job = (PortJob){.settings = simulation->settings,
                            .world_size = job->ranks,
                            .universe_size = universe_size,
                            .check = job->check,
                            .check_seed = job->check_seed,
                            .size_only = job->size_only,
                            .records = job->record_path != NULL,
                            .lists_bursts = job->pass_path != NULL,
                            .repeats = job->repeat_log != NULL,
                            .folded = job->fold_memory};
  add_observers(run);
  if (job->fold_memory)
    report_warning(
        run->report, NO_RANK, (CodeSite){0},
        "large allocations are folded and large messages carry no data, so measured compute reads low and the "
        "program's results are not valid");
  return run;
}

void run_free(JobRun *run) {
  simulation_free(run->simulation);
  platform_free(run->platform);
  g_free(run);
}

static void show_progress(void *report) { report_progress(report); }

Outcome run_events(JobRun *run) {
  return (run->simulation->workers != NULL ? workers_run : simulation_run)(run->simulation, show_progress, run->report);
}

static char *suspect(const Job *job, Ending ending) {
  if (ending == ENDING_FINISHED || ending == ENDING_INTERRUPTED || ending == ENDING_TIME_LIMIT) return NULL;
  if (job->fold_memory)
    return g_strdup("--fold-memory is the likely cause, since it spoils the program's data. Record a small run without "
                    "it, and use `smpi3 replay --extrapolate`");
  if (job->shared_state == NULL) return NULL;
  return g_strconcat("state that the fibers share may be the cause, since the program ", job->shared_state, NULL);
}

int run_end(JobRun *run, const Outcome *reached) {
  Outcome outcome = *reached;
  if (run->simulation->workers != NULL)
    outcome = split_end(run, reached);
  else
    memory_stop(run->simulation->machine->memory, outcome.simulated_time);
  last_lines_print(run->last_lines);
  g_autofree char *suspicion = suspect(run->job, outcome.ending);
  outcome.suspicion = suspicion;
  if (run->phases != NULL) phases_end(run->phases, &outcome);
  // A fiber may have set a locale.
  uselocale(newlocale(LC_ALL_MASK, "C", NULL));
  if (run->repeats != NULL && repeats_end(run->repeats, &outcome)) return EXIT_SUCCESS;
  int status = report_end(run->report, &outcome);
  bool saved = run->trace == NULL || writer_save(run->trace, &outcome);
  saved &= run->timeline == NULL || timeline_save(run->timeline, run->job->timeline_path, &outcome);
  return saved || status != 0 ? status : EXIT_FAILURE;
}

void run_describe_signal(int number, char *reason, size_t size) {
  g_snprintf(reason, size, "was killed by signal %d, SIG%s (%s)", number,
             sigabbrev_np(number) != NULL ? sigabbrev_np(number) : "RT", g_strsignal(number));
}

const char *run_describe_early_exit(int status) {
  return g_strdup_printf("exited with status %d without calling MPI_Finalize", status);
}

// `smpi3 compare`: runs a program or a trace on several machines, and says how the time changes and why.
#include "base/process_pool.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/grid/runner.h"
#include "cli/launch/repeats.h"
#include "cli/options/files.h"
#include "report/results.h"
#include "report/study/study.h"

#include <stdlib.h>
#include <unistd.h>

// With five runs each, the times of two equal machines fall apart by chance less than once in a hundred.
enum { DEFAULT_REPEATS = 5 };

static Runner runner;
static int repeats;
static char *trace;

static const Option options[] = {
    {"record", 0, "FILE", "Record the first case here, and replay it for every case", .output = &trace},
    {"repeat", 0, "N", "Runs of each case, combined burst by burst; 5 where compute is measured", .count = &repeats,
     MOST_REPEATS},
    {.table = grid_options},
    {"jobs", 'j', "N", "Runs at once; one a core, or 1 where compute is measured", .count = &runner.jobs, G_MAXINT},
    {"wall-limit", 0, "TIME", "Stop a run that takes the host this long", .time = &runner.wall_limit},
    {0},
};

static void remove_directory(void) {
  runner_clear(&runner);
  rmdir(runner.directory);
}

// Any later option of the same name overrides it. The value is NULL for a flag.
static void prepend_option(Point *point, const char *name, const char *value) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  words_add(words, name, value);
  words_add_all(words, point->options);
  point->options = g_strv_builder_end(words);
}

static void prepend_repeats(Point *point) {
  g_autofree char *count = g_strdup_printf("%d", repeats);
  prepend_option(point, "--repeat", count);
}

static bool has_ppn(const Point *point) { return g_strv_contains((const char *const *)point->options, "--ppn"); }

static json_t *recording_caveat(const json_t *run, Timing timing) {
  if (run_difference(run) != NULL)
    return json_sprintf("The runs of the recording were not combined, because they make different calls, first on %s.",
                        json_string_value(run_difference(run)));
  if (timing == TIMING_UNMEASURED || run_is_combined(run)) return NULL;
  return json_string("The recording is of one run; --repeat 3 removes most of the host's noise from it.");
}

// A replay falls back on the recording's machine, but no case may inherit anything from the first.
// Returns what to say of the recording, or NULL.
static json_t *record_and_use(Grid *grid, Timing timing) {
  Point recording = grid->points[0];
  for (int i = 0; i < grid->count; i++) {
    Point *point = &grid->points[i];
    if (point->is_trace) command_fail("--record is for a program, and \"%s\" is a trace already", point->command[0]);
    if (point->ranks != recording.ranks ||
        !g_strv_equal((const char *const *)point->command, (const char *const *)recording.command))
      command_fail("--record needs the same ranks and arguments in every case");
    if (has_ppn(&recording) && !has_ppn(point)) command_fail("--record needs a ppn in every case if the first has one");
  }
  prepend_option(&recording, "--record", trace);
  prepend_repeats(&recording);
  repeats = 1; // a replay repeats exactly
  recording.name = g_strconcat(recording.name, "-recording", NULL);
  runner_run(&runner, &recording, 1);
  if (interrupt_signal() != 0) return NULL;
  json_auto_t *run = runner_result(&runner, &recording);
  g_autofree char *failure = run_failure(run);
  if (failure != NULL) command_fail("the recording failed: %s", failure);
  results_warn(run);

  char **command = g_strdupv((char *[]){trace, NULL});
  for (int i = 0; i < grid->count; i++) {
    grid->points[i].command = command;
    grid->points[i].is_trace = true;
    prepend_option(&grid->points[i], "--platform", "default");
  }
  return recording_caveat(run, timing);
}

// Each run of a case adds to its log, and the last combines them.
static void combine_runs(const Grid *grid) {
  for (Point *point = grid->points; point < grid->points + grid->count; point++) {
    if (point->is_trace) continue;
    g_autofree char *log = repeats_log_new();
    prepend_option(point, "--repeat-log", log);
    prepend_repeats(point);
  }
}

// The cases take turns, so that a slow spell of the host falls on all of them.
static void run_in_rounds(const Point *points, int count, int round_size) {
  for (int done = 0; done < count; done += round_size) {
    runner.runs_before = done;
    runner.runs_after = count - done - round_size;
    runner_run(&runner, points + done, round_size);
  }
}

// Runs that --steps cuts short cannot be combined.
static json_t *run_cases(const Grid *grid, const Job *job, Timing timing) {
  bool takes_turns = timing == TIMING_MEASURED && repeats > 1, combines = takes_turns && job->steps == 0;
  if (combines) combine_runs(grid);
  int count = grid->count * repeats;
  g_autofree Point *points = g_new(Point, count);
  for (int i = 0; i < count; i++) {
    points[i] = grid->points[i % grid->count];
    points[i].name = g_strdup_printf("%s-%d", points[i].name, i);
    // Of runs that are combined, a page draws the last.
    if (job->report_path != NULL && (!combines || i >= count - grid->count)) prepend_option(&points[i], "--why", NULL);
  }
  run_in_rounds(points, count, takes_turns ? grid->count : count);

  json_t *cases = json_array();
  for (int which = 0; which < grid->count; which++) {
    json_t *runs = json_array();
    for (int i = which; i < count; i += grid->count) {
      json_t *run = runner_result(&runner, &points[i]);
      json_array_append_new(runs, run != NULL ? run : json_null());
    }
    results_warn(json_array_get(runs, 0));
    g_autofree char *label = values_label(grid->points[which].values);
    json_array_append_new(cases, json_pack("{ss so}", "label", label, "runs", runs));
  }
  return cases;
}

static int compare(char **operands) {
  Job job = job_from_options();
  if (operands[0] == NULL)
    command_fail("name a program or a trace, as in `smpi3 compare -n 64 --vary nic.rdma=true,false ./app`");
  job_set_command(&job, operands);
  Grid grid = grid_from_options(&job, MOST_CASES);
  if (grid.count < 2) command_fail("give at least two cases before the program, with --platform, --vary or --case");

  Timing timing = trace != NULL && job.compute != COMPUTE_NONE ? TIMING_RECORDED : grid_timing(&grid, &job);
  if (repeats == 0) repeats = timing == TIMING_MEASURED ? DEFAULT_REPEATS : 1;
  if (runner.jobs == 0 && timing == TIMING_MEASURED) runner.jobs = 1;
  runner.quiet = job.quiet;
  GError *error = NULL;
  runner.directory = g_dir_make_tmp("smpi3-compare-XXXXXX", &error);
  if (runner.directory == NULL) command_fail("%s", error->message);
  atexit(remove_directory);
  json_t *caveat = trace != NULL ? record_and_use(&grid, timing) : NULL;

  json_auto_t *cases = run_cases(&grid, &job, timing);
  json_auto_t *comparison = comparison_new(document_texts(job.command), cases, timing);
  json_array_append_new(json_object_get(comparison, "answer"), caveat);
  g_autofree char *text = comparison_text(comparison);
  if (!job.quiet) files_print(text);
  bool saved = results_save(comparison, (ResultFiles){.json = job.json_path, .page = job.report_path});
  return interrupt_status(saved && number_at(comparison, "failed") == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

COMMAND(compare, .summary = "Run a program or a trace on several machines, side by side",
        .operands = "PROGRAM [ARGS...] | TRACE",
        .description = "Each combination of values is a case, and the first is the baseline.\n" AXIS_HELP,
        .options = options, .options_first = true)

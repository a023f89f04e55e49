// `smpi3 profile`: runs a program a few times, once under a simulated cache, to learn the memory traffic of its sites.
#include "base/process_pool.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/launch/launch.h"
#include "cli/launch/repeats.h"
#include "cli/options/files.h"
#include "cli/options/job.h"
#include "compute/profile/callgrind.h"
#include "compute/profile/combine.h"
#include "compute/profile/probe.h"
#include "compute/profile/refill.h"
#include "compute/profile/summary.h"
#include "report/output/progress_line.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Each is a process under Valgrind, which takes a second to start and 100 MB.
enum { MOST_PROFILED_RANKS = 256 };
// A few runs of a short program may all lie in one slow spell of the host, so it is timed more often.
enum { FEWEST_TIMED_PASSES = 3, MOST_TIMED_PASSES = 30, TIMING_MICROSECONDS = 500000 };
enum { INPUT_WAIT_MS = 2 };

static char *output;
static int ranks;
static bool quiet;

static const Option options[] = {
    {"output", 'o', "FILE", "Write the profile here", .output = &output},
    {"ranks", 'n', "N", "The number of ranks: the fewest that make the program's usual calls", .count = &ranks,
     MOST_PROFILED_RANKS},
    {.table = machine_options},
    {.table = rank_kind_options},
    {"quiet", 'q', NULL, "Print no summary and no progress", .flag = &quiet},
    {0},
};

static struct {
  Job job;
  char *valgrind, *directory;
  pid_t owner; // of the directory
  SharedInput input;
  int number, input_file; // of the pass that runs
  bool is_simulated;      // its cache
  GPtrArray *passes;
} profiling;

static void remove_directory(void) {
  if (getpid() != profiling.owner) return;
  g_autoptr(GDir) files = g_dir_open(profiling.directory, 0, NULL);
  for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
    g_autofree char *path = g_build_filename(profiling.directory, name, NULL);
    unlink(path);
  }
  rmdir(profiling.directory);
}

static void make_directory(void) {
  GError *error = NULL;
  g_autofree char *made = g_dir_make_tmp("smpi3-profile-XXXXXX", &error);
  if (made == NULL) command_fail("%s", error->message);
  profiling.directory = g_canonicalize_filename(made, NULL);
  profiling.owner = getpid();
  atexit(remove_directory);
}

static const Pass *first_pass(void) { return profiling.passes->pdata[0]; }

// Each rank must be a process, to have a cache of its own. A polling loop must not seem to work because it is slower.
static void simulate_cache(Job *job) {
  Bytes cache = callgrind_cache(first_pass()->cache);
  g_setenv(PROBE_VARIABLE, g_strdup_printf("%ld", cache), TRUE);
  job->wrapper = callgrind_command(profiling.valgrind, cache, profiling.directory);
  job->ranks_as = RANKS_AS_PROCESSES;
  g_autoptr(GStrvBuilder) overrides = g_strv_builder_new();
  words_add_all(overrides, job->overrides);
  words_add(overrides, "simulation.shortest_burst=100us");
  job->overrides = g_strv_builder_end(overrides);
}

// The program's output is shown once.
static void start_pass(G_GNUC_UNUSED void *context, void *path, G_GNUC_UNUSED void *result) {
  Job job = profiling.job;
  job.pass_path = path;
  g_setenv(PROFILING_VARIABLE, "1", TRUE);
  dup2(profiling.input_file, STDIN_FILENO);
  if (profiling.input.pipe[1] >= 0) close(profiling.input.pipe[1]);
  if (profiling.number > 0) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  if (profiling.is_simulated) simulate_cache(&job);
  launch(&job);
}

static const char *likely_cause(void) {
  if (profiling.number == 0) return "the program's run failed";
  g_autofree char *messages = callgrind_messages(profiling.directory);
  if (strstr(messages, "unhandled instruction") != NULL)
    return "the program has instructions that Valgrind lacks, such as those of AVX-512 or SVE; build it without them, "
           "as with -march=x86-64-v3";
  fputs(messages, stderr);
  return profiling.is_simulated ? "the program failed under Valgrind" : "the program failed when it was run again";
}

static void end_pass(G_GNUC_UNUSED void *context, void *path, const ChildEnd *end) {
  bool failed = end->exit_status != 0 || end->signal != 0;
  progress_line_erase();
  if (profiling.number == 0 || failed) fputs(end->errors, stderr);
  Pass *pass = failed ? NULL : pass_load(path, NULL);
  if (pass == NULL) {
    fprintf(stderr, "smpi3: no profile was written, because %s\n", likely_cause());
    exit(MAX(end->exit_status, EXIT_FAILURE));
  }
  g_ptr_array_add(profiling.passes, pass);
}

static void attend(G_GNUC_UNUSED void *context) {
  for (struct pollfd awaited; awaited = shared_input_awaited(&profiling.input), poll(&awaited, 1, INPUT_WAIT_MS) > 0;)
    shared_input_advance(&profiling.input);
  if (profiling.number > 0 && progress_line_is_due())
    progress_line_draw("run %d%s", profiling.number + 1,
                       profiling.is_simulated ? ", the last, under Valgrind and many times slower" : "");
}

static void run_passes(void) {
  ProcessPool pool = {.size = 1, .work = start_pass, .ended = end_pass, .waiting = attend};
  profiling.input = shared_input_new();
  if (!quiet) progress_line_begin();
  profiling.passes = g_ptr_array_new();
  gint64 timed_until = g_get_monotonic_time() + TIMING_MICROSECONDS;
  for (; !profiling.is_simulated && interrupt_signal() == 0; profiling.number++) {
    profiling.is_simulated =
        profiling.number >= (g_get_monotonic_time() < timed_until ? MOST_TIMED_PASSES : FEWEST_TIMED_PASSES);
    g_autofree char *path = g_strdup_printf("%s/pass.%d", profiling.directory, profiling.number);
    profiling.input_file = shared_input_begin_run(&profiling.input);
    process_pool_start(&pool, path, NULL, 0);
    process_pool_finish(&pool);
  }
  progress_line_erase();
}

static Job job_for_passes(char **command) {
  Job job = job_from_options();
  job.ranks = ranks;
  job.quiet = true;
  job_set_command(&job, command);
  platform_free(files_platform(job.platform, job.overrides));
  return job;
}

static int profile(char **operands) {
  if (operands[0] == NULL || output == NULL || ranks == 0)
    command_fail("give a file, the ranks and then the program, as in `smpi3 profile -o app.profile -n 8 ./app`");
  profiling.job = job_for_passes(operands);
  profiling.valgrind = g_find_program_in_path("valgrind");
  if (profiling.valgrind == NULL)
    command_fail(
        "a profile needs Valgrind's cache simulation, and `valgrind` is not on the path; install that package");
  make_directory();
  ProgramIdentity program = program_identify(operands);
  run_passes();
  if (interrupt_signal() != 0) {
    fprintf(stderr, "smpi3: interrupted in run %d, so no profile was written\n", profiling.number);
    return interrupt_status(EXIT_FAILURE);
  }

  const Pass *first = first_pass(), *simulated = g_ptr_array_steal_index(profiling.passes, profiling.passes->len - 1);
  Profile made = {program,
                  operands,
                  ranks,
                  first->platform,
                  first->cache,
                  refill_measure_bandwidth(),
                  passes_combine(profiling.passes, simulated, profiling.directory)};
  if (made.sites->len == 0) command_fail("no profile was written, because Valgrind counted no burst of the program");
  g_autofree char *summary = profile_summary(&made, first->cache_is_assumed), *warnings = profile_warnings(&made);
  fprintf(stderr, "%s%s", warnings, quiet ? "" : summary);
  return profile_save(&made, output) ? EXIT_SUCCESS : EXIT_FAILURE;
}

COMMAND(profile, .summary = "Measure a program's memory traffic, for `run --profile`", .operands = "PROGRAM [ARGS...]",
        .description = "Give each rank the problem size of the large run, but only a few steps; five are enough.\n"
                       "It is timed in three runs, or for half a second if that takes more, and then runs "
                       "under\nValgrind with the platform's caches.",
        .options = options, .options_first = true)

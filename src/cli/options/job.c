// Reads and checks the options that describe one simulation.
#include "cli/options/job.h"

#include "base/words.h"
#include "cli/options/files.h"
#include "cli/options/mpiexec.h"
#include "ranks/hosts/relay.h"

static Job asked = {.overrides = (char *[]){NULL}};
static struct {
  char *compute, *profile, *ranks_as, *timeline, *workers;
  int check_seed;
  bool distributed;
} given;

const Option machine_options[] = {
    {"platform", 0, "NAME|FILE", "The machine; the default grows to fit", .text = &asked.platform},
    {"ppn", 0, "N", "Ranks on each node; by default one a core", .count = &asked.ranks_per_node, MOST_RANKS},
    {"set", 0, "SECTION.KEY=VALUE", "Change one setting; may be repeated", .texts = &asked.overrides},
    {0},
};

const Option rank_kind_options[] = {
    {"ranks-as", 0, "HOW", "How ranks run: auto (the default), fibers or processes", .text = &given.ranks_as},
    {0},
};

const Option simulation_options[] = {
    {"ranks", 'n', "N", "The number of ranks", .count = &asked.ranks, MOST_RANKS},
    {.table = machine_options},
    {"compute", 0, "measured|none", "Count host time between calls (the default) or not", .text = &given.compute},
    {"profile", 0, "FILE", "Give compute the memory traffic that `smpi3 profile` found", .text = &given.profile},
    {"repeat", 0, "N", "Run N times, and combine the runs burst by burst", .count = &asked.repeats, MOST_REPEATS},
    {.table = rank_kind_options},
    {"workers", 0, "N|auto", "Split the nodes among N processes; by default as many as pay", .text = &given.workers},
    {"time-limit", 0, "TIME", "Stop at this simulated time, such as 10s", .time = &asked.time_limit},
    {"steps", 0, "N", "Give the time for N steps; a program is stopped after them", .count = &asked.steps, G_MAXINT},
    {"fold-memory", 0, NULL, "Let large allocations share pages; the program's results are then wrong",
     .flag = &asked.fold_memory},
    {"check", 0, NULL, "Look for wrong uses of MPI", .flag = &asked.check},
    {"check-seed", 0, "N", "As --check, with this seed for its random choices", .count = &given.check_seed, G_MAXINT},
    {0},
};

const Option job_options[] = {
    {.table = simulation_options},
    {"json", 0, "FILE", "Write the results as JSON", .output = &asked.json_path},
    {"report", 0, "FILE.html", "Write the results as a web page", .output = &asked.report_path},
    {"record", 0, "FILE", "Write a trace for `smpi3 replay`", .output = &asked.record_path},
    {"timeline", 0, "FILE.json|FILE.otf2", "Write a timeline for Perfetto, or as OTF2", .text = &given.timeline},
    {"why", 0, NULL, "Show the critical path; with --json, keep a page's calls too", .flag = &asked.why},
    {"distributed", 0, NULL, "Be one of the hosts that mpiexec or srun has started", .flag = &given.distributed},
    {"most-workers", 0, "N", .count = &asked.most_workers, MOST_WORKERS}, // a sweep's share of the cores
    {"quiet", 'q', NULL, "Print no summary and no progress", .flag = &asked.quiet},
    {0},
};

static int workers_given(void) {
  gint64 count = WORKERS_AUTO;
  if (given.workers != NULL && strcmp(given.workers, "auto") != 0 &&
      !g_ascii_string_to_signed(given.workers, 10, 1, MOST_WORKERS, &count, NULL))
    command_fail("--workers takes auto or a number from 1 to %d, not \"%s\"", MOST_WORKERS, given.workers);
  return (int)count;
}

Job job_from_options(void) {
  asked.workers = workers_given();
  asked.compute = option_choice("--compute", given.compute, (const char *const[]){"measured", "none", NULL});
  asked.ranks_as =
      option_choice("--ranks-as", given.ranks_as, (const char *const[]){"auto", "fibers", "processes", NULL});
  if (given.profile != NULL) {
    if (asked.compute == COMPUTE_NONE) command_fail("--profile is for measured compute, and --compute none has none");
    files_input(given.profile);
    asked.profile_path = g_canonicalize_filename(given.profile, NULL);
  }
  asked.check |= given.check_seed != 0;
  asked.check_seed = given.check_seed;
  if (given.distributed && asked.workers > 1)
    command_fail("under --distributed each process of mpiexec is one worker, so start more of those for --workers");
  if (given.distributed && asked.repeats > 1) command_fail("--repeat cannot be used with --distributed");
  if (asked.steps > 0 && asked.repeats > 1) command_fail("--repeat needs runs that end, so it cannot take --steps");
  asked.timeline_path = files_timeline(given.timeline); // after the other files, which must not lie in its directory
  if (given.distributed) relay_start(&asked);
  return asked;
}

// Some programs take a colon as an argument. It is mpiexec's only before a program's file, or `-n N` and any name.
static bool has_second_program(char **command) {
  for (; *command != NULL; command++) {
    bool has_ranks = false;
    const char *program = strcmp(*command, ":") == 0 ? mpiexec_program_after_options(command + 1, &has_ranks) : NULL;
    if (program != NULL && (has_ranks || is_program(program))) return true;
  }
  return false;
}

void job_set_command(Job *job, char **command) {
  if (has_second_program(command))
    command_fail("\":\" begins a second program, and only `run` takes several programs; a trace of them serves here");
  files_inputs(command);
  job->command = command;
}

// The job's command then tells of all, as the command line that would start them.
static void take_programs(Job *job, const GArray *given_programs) {
  g_autoptr(GStrvBuilder) all = g_strv_builder_new();
  int first_ranks = job->ranks;
  job->programs = g_new(JobProgram, given_programs->len);
  job->program_count = (int)given_programs->len;
  job->ranks = 0;
  for (int index = 0; index < job->program_count; index++) {
    const MpiexecProgram *program = &g_array_index(given_programs, MpiexecProgram, index);
    int ranks = program->ranks != NULL ? option_count("-n", program->ranks, MOST_RANKS)
                : index == 0           ? MAX(first_ranks, 1)
                                       : 1;
    if ((job->ranks += ranks) > MOST_RANKS) command_fail("the programs have more than %d ranks together", MOST_RANKS);
    job->programs[index] = (JobProgram){program->command, ranks};
    if (index > 0) words_add(all, ":", "-n", program->ranks != NULL ? program->ranks : "1");
    words_add_all(all, program->command);
  }
  job->command = g_strv_builder_end(all);
  files_inputs(job->command);
}

void job_set_programs(Job *job, char **words, const char *file) {
  if (file == NULL && !has_second_program(words)) {
    job_set_command(job, words);
    return;
  }
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  if (file != NULL) files_input(file);
  words_add(arguments, file != NULL ? "-configfile" : "--", file);
  words_add_all(arguments, words);
  take_programs(job, mpiexec_read(g_strv_builder_end(arguments), NULL));
}

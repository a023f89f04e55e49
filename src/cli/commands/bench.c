// `smpi3 bench`: times collective algorithms by size and rank count, or writes out one schedule.
#include "base/process_pool.h"
#include "cli/command.h"
#include "cli/options/files.h"
#include "cli/options/workbench.h"
#include "report/results.h"
#include "smpi3/coll/selection/catalogue.h"
#include "workbench/exchange/exchange.h"

#include <stdio.h>

static Bench asked = {.iterations = 1};
static struct {
  char *ranks, *sizes, *root, *csv, *json, *report, *goal, *graphviz, *msccl, *pmpi;
  bool why;
} given = {.sizes = "8..2MiBx64", .root = "0"};

static const Option options[] = {
    {"ranks", 'n', "LIST", "The rank counts, such as 64,1024 or 16..4096x4", .text = &given.ranks},
    {"sizes", 0, "LIST", "Sizes of a block or vector; by default 8..2MiBx64", .text = &given.sizes},
    {"root", 0, "RANK", "The root; by default 0", .text = &given.root},
    {"iterations", 0, "N", "Average so many calls, back to back", .count = &asked.iterations, INT_MAX},
    {"why", 0, NULL, "Show each critical path and the links' load, as --json and --report do too", .flag = &given.why},
    {"csv", 0, "FILE", "Write the results as CSV", .output = &given.csv},
    {"json", 0, "FILE", "Write the results as JSON", .output = &given.json},
    {"report", 0, "FILE.html", "Write the results as a web page", .output = &given.report},
    {"goal", 0, "FILE", "Write the schedule for LogGOPSim", .output = &given.goal},
    {"graphviz", 0, "FILE", "Write the schedule as a picture for dot", .output = &given.graphviz},
    {"msccl", 0, "FILE.xml", "Write the schedule for MSCCL", .output = &given.msccl},
    {"pmpi", 0, "FILE.c", "Write the schedule as C that replaces a real MPI's collective", .output = &given.pmpi},
    {.table = trial_options},
    {.table = plugin_options},
    {0},
};

static GPtrArray *choices_from_operands(Smpi3Collective collective, char **operands) {
  GPtrArray *choices = g_ptr_array_new();
  for (char **text = operands; *text != NULL; text++)
    g_ptr_array_add(choices, (void *)choice_from_operand(collective, *text));
  if (choices->len > 0) return choices;
  g_ptr_array_add(choices, (void *)choice_from_operand(collective, "auto"));
  g_autoptr(GPtrArray) algorithms = catalogue_list(collective);
  for (guint index = 0; index < algorithms->len; index++) {
    const Smpi3Algorithm *algorithm = algorithms->pdata[index];
    if (!algorithm->between_groups) g_ptr_array_add(choices, (void *)choice_from_operand(collective, algorithm->name));
  }
  return choices;
}

static int root_from_option(const GArray *rank_counts) {
  gint64 root = 0, fewest = g_array_index(rank_counts, int64_t, 0);
  if (!g_ascii_string_to_signed(given.root, 10, 0, fewest - 1, &root, NULL))
    command_fail("--root is '%s', but must be a rank from 0 to %d", given.root, (int)fewest - 1);
  return (int)root;
}

static char *exported(const char *path, char *write(const Scenario *, char **), const Scenario *scenario) {
  char *error = NULL, *text = path != NULL ? write(scenario, &error) : NULL;
  if (error != NULL) command_fail("cannot write %s: %s", path, error);
  return text;
}

static bool export_schedule(const Scenario *scenario, const Settings *costs) {
  const char *lack = plan_needs(scenario);
  if (lack != NULL) command_fail("%s needs %s", scenario->choice->text, lack);
  char *xml = exported(given.msccl, schedule_as_msccl, scenario);
  char *source = exported(given.pmpi, schedule_as_pmpi, scenario);
  Plan plan;
  char *fault = plan_build(&plan, scenario);
  if (fault != NULL) command_fail("%s", fault);
  if ((xml != NULL || source != NULL) && plan_has_rails(&plan))
    g_printerr("smpi3: warning: the export leaves out the algorithm's choice of rails, so its time will differ\n");
  bool saved = given.goal == NULL || files_save(given.goal, plan_as_goal(&plan, costs));
  saved &= given.graphviz == NULL || files_save(given.graphviz, plan_as_graphviz(&plan));
  saved &= xml == NULL || files_save(given.msccl, xml);
  saved &= source == NULL || files_save(given.pmpi, source);
  plan_clear(&plan);
  return saved;
}

static bool save_results(const Bench *bench, const GArray *trials) {
  g_autofree char *table = trials_as_table(bench, trials);
  files_print(table);
  g_autofree char *reasons = given.why ? trials_as_reasons(bench, trials) : NULL;
  if (reasons != NULL) files_print(reasons);
  bool saved = given.csv == NULL || files_save(given.csv, trials_as_csv(bench, trials));
  json_auto_t *document = trials_as_document(bench, trials);
  // Standard output stays a table, for scripts.
  const json_t *note = json_array_get(json_object_get(document, "notes"), 0);
  if (note != NULL) fprintf(stderr, "smpi3: %s\n", text_at(note, "text"));
  return results_save(document, (ResultFiles){.json = given.json, .page = given.report}) && saved;
}

static int bench(char **operands) {
  if (operands[0] == NULL || given.ranks == NULL)
    command_fail("name a collective and rank counts, as in `smpi3 bench allreduce -n 1024`");
  bench_from_options(&asked);
  asked.asks_why = given.why || given.json != NULL || given.report != NULL;
  asked.collective = collective_from_operand(operands[0], &asked.nonblocking);
  g_autoptr(GPtrArray) choices = choices_from_operands(asked.collective, operands + 1);
  bench_read_lists(&asked, given.ranks, asked.collective == SMPI3_BARRIER ? "0" : given.sizes);
  asked.root = root_from_option(asked.rank_counts);
  g_autoptr(Machine) machine = bench_largest_machine(&asked);
  bench_check_trials(&asked, choices->len);

  bool saved = true;
  g_autoptr(GArray) trials =
      trials_new(choices, asked.rank_counts, asked.sizes, operands[1] != NULL ? 0 : MOST_UNASKED_STEPS);
  if (given.goal != NULL || given.graphviz != NULL || given.msccl != NULL || given.pmpi != NULL) {
    if (trials->len > 1) command_fail("a schedule is of one algorithm, one rank count and one size");
    Scenario scenario = bench_scenario(&asked, &g_array_index(trials, Trial, 0), machine);
    saved = export_schedule(&scenario, platform_settings(asked.platform));
  }
  bench_run(&asked, trials);
  saved &= save_results(&asked, trials);
  bool succeeded = trials_in_state(trials, TRIAL_TIMED) > 0 && trials_in_state(trials, TRIAL_FAILED) == 0;
  return interrupt_conclude(saved && succeeded ? 0 : 1);
}

COMMAND(bench, .summary = "Time collective algorithms", .operands = "COLLECTIVE [ALGORITHM...]",
        .description = "Without an algorithm it times them all; \"auto\" is the one that a program would get.\n"
                       "A non-blocking name, such as iallreduce, also gives the overlap.",
        .options = options)

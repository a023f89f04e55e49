// `smpi3 calibrate`: fits a platform to benchmark results, or checks one against them.
#include "calibrate/addition.h"
#include "calibrate/input/input.h"
#include "calibrate/output/output.h"
#include "cli/command.h"
#include "cli/options/files.h"
#include "cli/options/workbench.h"
#include "report/output/output.h"

#include <stdio.h>

static Fit fit = {.effort = 150000};
static struct { char *output, *residuals, *description, **checks, **kept; } given;

static const Option options[] = {
    {"output", 'o', "FILE.ini", "Write the fitted platform", .output = &given.output},
    {"residuals", 0, "FILE.csv", "Write each measured and simulated time", .output = &given.residuals},
    {"check", 0, "FILE", "Predict these results, unfitted; may be repeated", .texts = &given.checks},
    {"keep", 0, "SECTION.KEY,...", "Do not fit these; may be repeated", .texts = &given.kept},
    {"description", 0, "TEXT", "The fitted platform's description", .text = &given.description},
    {"effort", 0, "N", "The messages to simulate for a series in each pass; by default 150000", .count = &fit.effort,
     G_MAXINT},
    {.table = trial_options},
    {0},
};

static void keep_key(GPtrArray *kept, const char *option, char *name) {
  GError *error = NULL;
  const Key *key = key_find(g_strstrip(name), &error);
  if (key == NULL) command_fail("%s: %s", option, error->message);
  if (given.output != NULL && g_str_equal(key->section, "calibration"))
    command_fail("%s: calibration.%s is what a fit finds; edit the fitted file to change it", option, key->name);
  g_ptr_array_add(kept, (void *)key);
}

// A value that the user sets is known.
static GPtrArray *kept_keys(char **overrides) {
  GPtrArray *kept = g_ptr_array_new();
  for (char **setting = overrides; *setting != NULL; setting++) {
    g_autofree char *name = g_strndup(*setting, strcspn(*setting, "="));
    keep_key(kept, "--set", name);
  }
  for (char **list = given.kept; *list != NULL; list++) {
    g_auto(GStrv) names = g_strsplit(*list, ",", -1);
    for (char **name = names; *name != NULL; name++)
      if (**name != '\0') keep_key(kept, "--keep", *name);
  }
  return kept;
}

// The base's error holds only as long as its messages take the same times.
static void keep_calibrated_messages(GPtrArray *kept) {
  if (!adds_to_calibration(fit.measurements, fit.platform) || platform_settings(fit.platform)->calibration.nodes == 0)
    return;
  for (size_t index = 0; index < key_count(); index++) {
    g_autofree char *name = g_strjoin(".", key_at(index)->section, key_at(index)->name, NULL);
    if (!is_key_of_part(name)) g_ptr_array_add(kept, (void *)key_at(index));
  }
}

static void read_files(Measurements *all, char **operands, Setup setup) {
  for (char **operand = operands; *operand != NULL; operand++) {
    GError *error = NULL;
    g_autofree char *path = g_strdup(*operand);
    files_input(path);
    if (strrchr(path, '@') != NULL) *strrchr(path, '@') = '\0';
    files_input(path);
    if (!input_read(all, *operand, setup, &error)) command_fail("%s", error->message);
  }
}

static void leave_out_gpus(const Job *base, Measurements *all) {
  for (guint index = all->series->len; index-- > 0;) {
    const Series *series = all->series->pdata[index];
    if (!series_lacks_gpus(base, series)) continue;
    measurements_note(all, "%s is left out: the platform has no GPUs; set node.gpus", series->is.name);
    g_ptr_array_remove_index(all->series, index);
  }
}

static void place_series(const Job *base, Measurements *all) {
  leave_out_gpus(base, all);
  measurements_doubt_repeats(all);
  for (guint index = 0; index < all->notes->len; index++)
    fprintf(stderr, "smpi3: %s\n", (char *)all->notes->pdata[index]);
  if (all->series->len + all->kernels->len == 0) command_fail("the files hold nothing that smpi3 can simulate");
  GError *error = NULL;
  if (!measurements_place(base, all, &error)) command_fail("%s", error->message);
}

static const Measurements *read_measurements(const Job *base, char **operands) {
  static Measurements all;
  all = measurements_new();
  read_files(&all, operands, (Setup){.usual_ranks_per_node = base->ranks_per_node});
  read_files(&all, given.checks, (Setup){.usual_ranks_per_node = base->ranks_per_node, .checks = true});
  place_series(base, &all);
  return &all;
}

// The rules lie beside the platform. One that goes to a stream has no such place, so its algorithms stay the base's.
static char *place_for_rules(GPtrArray *kept) {
  if (given.output == NULL) return NULL;
  if (output_is_stream(given.output)) keep_key(kept, "--output", (char[]){"collectives.rules"});
  bool has_open_algorithm = false;
  EACH_SERIES(series, fit.measurements->series)
  has_open_algorithm |= !series->is.checks && series->is.loop == LOOP_COLLECTIVE && series->is.algorithm == NULL;
  if (!has_open_algorithm || fit_keeps(&fit, "collectives.rules")) return NULL;
  int length = (int)(strlen(given.output) - (g_str_has_suffix(given.output, ".ini") ? strlen(".ini") : 0));
  g_autofree char *path = g_strdup_printf("%.*s.fitted.rules", length, given.output);
  return files_output(path);
}

// Without its rules the platform would be of no use.
static bool save_platform(const char *rules_path) {
  char *rules = rules_text(&fit);
  if (rules != NULL && !files_save(rules_path, rules)) return false;
  return files_save(given.output,
                    fit_as_platform(&fit, given.output, rules != NULL ? rules_path : NULL, given.description));
}

static int calibrate(char **operands) {
  if (operands[0] == NULL && given.checks[0] == NULL)
    command_fail("name files of benchmark results, as in `smpi3 calibrate osu_latency.out -o cluster.ini`");
  if (operands[0] == NULL && given.output != NULL)
    command_fail("--check alone fits nothing, so there is no platform to write");
  Bench asked = {0};
  bench_from_options(&asked);
  fit.job = asked.job;
  fit.platform = asked.platform;
  fit.processes = asked.processes;
  if (platform_settings(fit.platform)->network.model == NETWORK_LOGGP && operands[0] != NULL)
    command_fail("network.model=loggp cannot be fitted; fit the default model, from which its parameters follow");
  GPtrArray *kept = kept_keys(fit.job.overrides);
  fit.kept = kept;
  fit.measurements = read_measurements(&fit.job, operands);
  keep_calibrated_messages(kept);
  g_autofree char *rules_path = place_for_rules(kept);
  fit_run(&fit);

  g_autofree char *report = fit_as_report(&fit);
  files_print(report);
  bool saved = given.output == NULL || save_platform(rules_path);
  saved &= given.residuals == NULL || files_save(given.residuals, fit_as_residuals(&fit));
  return interrupt_conclude(saved ? 0 : 1);
}

COMMAND(calibrate, .summary = "Fit a platform to benchmark results", .operands = "FILE[@PLACEMENT]...",
        .description =
            "A FILE is CSV, or output of the OSU or Intel MPI benchmarks, NetPIPE, nccl-tests or STREAM.\n"
            "Add @gpu for GPU buffers, or @all_reduce_perf and the like, if it does not say so. Where it does not\n"
            "say where its ranks were, add @NODESxRANKS_PER_NODE, or what a pair of ranks shared: @cache,\n"
            "@numa, @socket, @node, @switch, @group or @network. --platform and --set give what is known,\n"
            "and --ppn the ranks on each node in the measured jobs.",
        .options = options)

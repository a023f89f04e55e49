// `smpi3 report`: makes a web page from results that --json wrote.
#include "cli/command.h"
#include "cli/options/files.h"
#include "report/results.h"
#include "report/study/study.h"

#include <stdio.h>
#include <stdlib.h>

static char *output;
static SimTime deadline;

static const Option options[] = {
    {"output", 'o', "FILE.html", "The page; by default the first file's name with .html", .text = &output},
    {"deadline", 0, "TIME", "For a sweep, name the cheapest machine that ends in time", .time = &deadline},
    {0},
};

static json_t *load(const char *path) {
  GError *error = NULL;
  json_t *document = document_load(path, &error);
  if (document == NULL) command_fail("%s", error->message);
  if (!page_can_show(document, &error)) command_fail("%s: %s", path, error->message);
  return document;
}

static bool replay_one_recording(const json_t *run, const json_t *other) {
  static const char *const keys[] = {"command", "recorded_command", "compute"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (!json_equal(json_object_get(run, keys[i]), json_object_get(other, keys[i]))) return false;
  return number_at(run, "recorded_seconds") == number_at(other, "recorded_seconds");
}

static json_t *compare_runs(char **paths) {
  int count = (int)g_strv_length(paths);
  if (count > MOST_CASES) command_fail("a page compares at most %d runs", MOST_CASES);
  json_auto_t *cases = json_array();
  const json_t *first = NULL;
  bool is_measured = false, is_one_recording = true;
  for (int i = 0; i < count; i++) {
    json_t *run = load(paths[i]);
    if (strcmp(text_at(run, "format"), "smpi3-run") != 0)
      command_fail("%s: only the results of single runs can share a page", paths[i]);
    if (i == 0) first = run;
    is_measured |= strcmp(text_at(run, "compute"), "none") != 0;
    is_one_recording &= replay_one_recording(run, first);
    json_array_append_new(cases, json_pack("{so s[o]}", "label", document_text(paths[i]), "runs", run));
  }
  Timing timing = !is_measured ? TIMING_UNMEASURED : is_one_recording ? TIMING_RECORDED : TIMING_MEASURED;
  return comparison_new(json_incref(json_object_get(first, "command")), cases, timing);
}

static char *page_beside(const char *path) {
  int stem = (int)(strlen(path) - (g_str_has_suffix(path, ".json") ? strlen(".json") : 0));
  return g_strdup_printf("%.*s.html", stem, path);
}

static int report(char **operands) {
  if (operands[0] == NULL) command_fail("name a file that --json wrote, as in `smpi3 report run.json`");
  json_auto_t *document = operands[1] == NULL ? load(operands[0]) : compare_runs(operands);
  if (deadline > 0) {
    if (strcmp(text_at(document, "format"), "smpi3-sweep") != 0) command_fail("--deadline is for a sweep");
    sweep_conclude(document, time_in_seconds(deadline));
  }
  g_autofree char *name = output != NULL ? g_strdup(output) : page_beside(operands[0]);
  g_autofree char *path = files_output(name);
  files_inputs(operands);
  if (!results_save(document, (ResultFiles){.page = path})) return EXIT_FAILURE;
  fprintf(stderr, "smpi3: wrote %s\n", name);
  return EXIT_SUCCESS;
}

COMMAND(report, .summary = "Make a web page from results", .operands = "FILE.json...",
        .description = "The file holds a run, a comparison, a sweep, a mix or a benchmark. Several runs are "
                       "compared with the first.",
        .options = options)

// `smpi3 tune`: finds the fastest collective algorithms for a machine, and writes selection rules.
#include "workbench/tune/tune.h"
#include "base/process_pool.h"
#include "cli/command.h"
#include "cli/options/files.h"
#include "cli/options/workbench.h"
#include "report/output/figures.h"
#include "report/output/output.h"

#include <stdio.h>

static struct {
  char *ranks, *sizes, *rules, *mpich, *openmpi, **candidates;
  int step_limit;
} given = {.sizes = "8..2MiBx8", .candidates = (char *[]){NULL}, .step_limit = MOST_UNASKED_STEPS};

static const Option options[] = {
    {"ranks", 'n', "LIST", "The rank counts, such as 16..1024x4", .text = &given.ranks},
    {"sizes", 0, "LIST", "Sizes of a block or vector; by default 8..2MiBx8", .text = &given.sizes},
    {"candidates", 0, "LIST", "The algorithms that compete, such as ring,k-nomial(radix=4); by default all",
     .texts = &given.candidates},
    {"step-limit", 0, "N", "Leave out an algorithm where all ranks have more steps; by default 30000000",
     .count = &given.step_limit, INT_MAX},
    {"rules", 0, "FILE", "Write the rules, for collectives.rules, here", .output = &given.rules},
    {"mpich", 0, "FILE.json", "Write a tuning file for MPICH", .output = &given.mpich},
    {"openmpi", 0, "FILE", "Write a rules file for Open MPI", .output = &given.openmpi},
    {.table = trial_options},
    {.table = plugin_options},
    {0},
};

// For our rules, and for each real library's file.
static struct { Tuning ours, mpich, openmpi; } tunings;

static char **candidate_texts(void) {
  g_autofree char *list = g_strjoinv(",", given.candidates);
  return *given.candidates != NULL ? split_outside_parentheses(list, ',') : NULL;
}

// A text need suit only one of the collectives. Returns those that have a candidate.
static unsigned check_candidates(char **texts, unsigned collectives) {
  unsigned served = 0;
  for (; *texts != NULL; texts++) {
    unsigned suited = 0;
    for (int index = 0; index < COLLECTIVE_COUNT; index++) {
      if (!(collectives & collective_at(index))) continue;
      g_autoptr(GArray) candidates = candidates_named(collective_at(index), (char *[]){*texts, NULL});
      suited |= candidates->len > 0 ? collective_at(index) : 0;
    }
    if (suited == 0) choice_from_operand(collective_at(__builtin_ctz(collectives)), *texts);
    if (suited == 0) command_fail("--candidates: '%s' is no algorithm that a rule could choose", *texts);
    served |= suited;
  }
  return served;
}

static unsigned collectives_from_operands(char **operands, char **candidates) {
  unsigned named = 0;
  for (; *operands != NULL; operands++) named |= collective_from_operand(*operands, NULL);
  unsigned collectives = named != 0 ? named : MPICH_COLLECTIVES | SMPI3_BARRIER;
  unsigned served = candidates != NULL ? check_candidates(candidates, collectives) : collectives;
  if (named & ~served)
    command_fail("--candidates has no algorithm for %s", collective_names[__builtin_ctz(named & ~served)]);
  return served | (given.mpich != NULL ? MPICH_COLLECTIVES : 0);
}

static void tune_for(Tuning *tuning, Timings *timings, GArray *candidates) {
  const Bench *bench = timings->bench;
  // Rules cannot ask for a size that only some ranks know, so the middle one stands for all.
  g_autoptr(GArray) one_size = g_array_new(false, false, sizeof(int64_t));
  Bytes middle = bench->collective == SMPI3_BARRIER ? 0 : g_array_index(bench->sizes, int64_t, bench->sizes->len / 2);
  g_array_append_val(one_size, middle);
  bench_check_trials(bench, candidates->len);
  tuning->wins[collective_index(bench->collective)] =
      tune_wins(timings, candidates, bench->collective & SIZE_IS_SHARED ? bench->sizes : one_size);
  g_array_unref(candidates);
}

static void tune_collective(Bench *bench, char **texts) {
  Smpi3Collective collective = bench->collective;
  Timings timings = timings_new(bench, given.step_limit);
  GArray *candidates = texts != NULL ? candidates_named(collective, texts) : candidates_of(collective, NULL);
  guint count = candidates->len;
  tune_for(&tunings.ours, &timings, candidates);
  if (given.mpich != NULL) tune_for(&tunings.mpich, &timings, candidates_of(collective, mpich_has));
  if (given.openmpi != NULL) tune_for(&tunings.openmpi, &timings, candidates_of(collective, openmpi_has));
  if (timings.has_failed || (timings.simulations == 0 && !bench->is_partial))
    command_fail("%s could not be timed%s%s", collective_name(collective), *timings.obstacle != '\0' ? ": " : "",
                 timings.obstacle);
  fprintf(stderr, "smpi3: %s: %s simulations of %u candidates", collective_name(collective),
          figure_count(timings.simulations).text, count);
  fprintf(stderr, timings.too_long > 0 ? "; %d more are over --step-limit\n" : "\n", timings.too_long);
  timings_clear(&timings);
}

static char *subject_of(const Bench *bench) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "platform %s", platform_name(bench->platform));
  if (bench->job.ranks_per_node > 0) g_string_append_printf(text, " --ppn %d", bench->job.ranks_per_node);
  for (char **setting = bench->job.overrides; *setting != NULL; setting++)
    g_string_append_printf(text, " --set %s", *setting);
  g_strdelimit(text->str, "\r\n", ' ');
  if (bench->is_partial) g_string_append(text, "\n# These rules are partial: the tuning was interrupted.");
  return g_string_free(text, false);
}

static int tune(char **operands) {
  if (given.ranks == NULL) command_fail("give the rank counts, as in `smpi3 tune -n 16..1024x4`");
  static Bench bench = {.iterations = 1, .is_strict = true};
  bench_from_options(&bench);
  g_auto(GStrv) candidates = candidate_texts();
  unsigned collectives = collectives_from_operands(operands, candidates);
  bench_read_lists(&bench, given.ranks, given.sizes);
  machine_free(bench_largest_machine(&bench));

  for (int index = 0; index < COLLECTIVE_COUNT; index++) {
    bench.collective = collective_at(index);
    if (collectives & bench.collective && !bench.is_partial) tune_collective(&bench, candidates);
  }
  tunings.ours.subject = tunings.mpich.subject = tunings.openmpi.subject = subject_of(&bench);
  if (bench.is_partial) fputs("smpi3: interrupted; the rules are partial\n", stderr);
  g_autofree char *rules = tuning_as_rules(&tunings.ours);
  if (given.rules == NULL) files_print(rules);
  bool saved = given.rules == NULL || output_write(given.rules, rules);
  if (given.mpich != NULL && bench.is_partial)
    output_fail(given.mpich, "MPICH's file must cover every collective, and cannot be marked as partial");
  else if (given.mpich != NULL)
    saved &= files_save(given.mpich, tuning_for_mpich(&tunings.mpich));
  saved &= given.openmpi == NULL || files_save(given.openmpi, tuning_for_openmpi(&tunings.openmpi));
  return interrupt_conclude(saved ? 0 : 1);
}

COMMAND(tune, .summary = "Find the fastest collective algorithms for a machine", .operands = "[COLLECTIVE...]",
        .description = "By default it tunes barrier, bcast, reduce, allreduce, allgather, alltoall and\n"
                       "reduce_scatter_block. Without --rules, the rules go to standard output.",
        .options = options)

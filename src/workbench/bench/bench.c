// Lists the trials, and runs each in a child process.
#include "workbench/bench/bench.h"

#include "base/process_pool.h"
#include "report/results.h"

#include <stdio.h>

// Larger trials run alone, for the memory that they take.
enum { MOST_RANKS_SIDE_BY_SIDE = 1 << 17 };

static void clear_trial(void *trial) { json_decref(((Trial *)trial)->why); }

GArray *trials_new(const GPtrArray *choices, const GArray *rank_counts, const GArray *sizes, double most_steps) {
  GArray *trials = g_array_new(false, false, sizeof(Trial));
  g_array_set_clear_func(trials, clear_trial);
  for (guint count = 0; count < rank_counts->len; count++)
    for (guint size = 0; size < sizes->len; size++)
      for (guint index = 0; index < choices->len; index++) {
        Trial trial = {.choice = choices->pdata[index],
                       .ranks = (int)g_array_index(rank_counts, int64_t, count),
                       .bytes = g_array_index(sizes, int64_t, size),
                       .most_steps = most_steps,
                       .overlap = -1};
        g_array_append_val(trials, trial);
      }
  return trials;
}

int trials_in_state(const GArray *trials, TrialState state) {
  int count = 0;
  EACH_TRIAL(trial, trials) count += trial->state == state;
  return count;
}

// The first pass times the pending trials. The second lets the timed ones compute for as long as the call took.
static void simulate(void *bench, G_GNUC_UNUSED void *task, void *result) {
  const Trial *trial = &((TrialResult *)result)->trial;
  trial_simulate(bench, result, trial->state == TRIAL_TIMED ? MAX((SimTime)(trial->longest * SECOND), 1) : 0);
}

// The trials would all give the same warnings, so each line is passed on only once.
static void pass_on(const char *errors) {
  static const char warning[] = "smpi3: warning: ";
  static GHashTable *seen;
  if (seen == NULL) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_auto(GStrv) lines = g_strsplit(errors, "\n", 0);
  for (char **line = lines; *line != NULL; line++)
    if (g_str_has_prefix(*line, warning))
      results_warn_of(*line + strlen(warning));
    else if (**line != '\0' && g_hash_table_add(seen, g_strdup(*line)))
      fprintf(stderr, "%s\n", *line);
}

typedef struct {
  Trial *trial;
  TrialResult result;
} Task;

static void on_ended(G_GNUC_UNUSED void *bench, void *data, const ChildEnd *end) {
  g_autofree Task *task = data;
  Trial *trial = task->trial;
  pass_on(end->errors);
  *trial = task->result.trial;
  if (task->result.why[0] != '\0') trial->why = json_loads(task->result.why, 0, NULL);
  if (end->exit_status == 0 && end->signal == 0) return;
  trial->state = TRIAL_FAILED;
  g_strlcpy(trial->note, end->signal != 0 ? g_strsignal(end->signal) : "the simulation failed", sizeof trial->note);
}

static void run_pass(Bench *bench, GArray *trials, TrialState state) {
  ProcessPool pool = {.context = bench, .work = simulate, .ended = on_ended};
  EACH_TRIAL(trial, trials) {
    pool.size = trial->ranks > MOST_RANKS_SIDE_BY_SIDE ? 1 : bench->processes;
    if (trial->state != state || interrupt_signal() != 0) continue;
    Task *task = g_memdup2(&(Task){trial, {.trial = *trial}}, sizeof *task);
    process_pool_start(&pool, task, &task->result, sizeof task->result);
  }
  process_pool_finish(&pool);
}

void bench_run(Bench *bench, GArray *trials) {
  run_pass(bench, trials, TRIAL_PENDING);
  if (bench->nonblocking) run_pass(bench, trials, TRIAL_TIMED);
  EACH_TRIAL(trial, trials) {
    bool lacks_overlap = bench->nonblocking && trial->state == TRIAL_TIMED && trial->overlap < 0;
    if (trial->state != TRIAL_PENDING && !lacks_overlap) continue;
    bench->is_partial = true;
    if (trial->note[0] != '\0') g_strlcat(trial->note, "; ", sizeof trial->note);
    g_strlcat(trial->note, lacks_overlap ? "overlap not run" : "not run", sizeof trial->note);
  }
}

Scenario bench_scenario(const Bench *bench, const Trial *trial, const Machine *machine) {
  return (Scenario){.collective = bench->collective,
                    .choice = trial->choice,
                    .ranks = trial->ranks,
                    .root = bench->collective & ROOTED ? bench->root : 0,
                    .bytes = bench->collective == SMPI3_BARRIER ? 0 : trial->bytes,
                    .unit = trial->bytes % 8 == 0   ? 8
                            : trial->bytes % 4 == 0 ? 4
                                                    : 1,
                    .machine = machine};
}

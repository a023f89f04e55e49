// Runs simulations under the values of a guess, side by side.
#include "base/words.h"
#include "calibrate/fit/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TRIAL_DIGITS = 6 };

static char **current_values(const Fit *fit, const char *word) {
  GPtrArray *words = g_ptr_array_new();
  const Guess *guess = &fit->guess;
  for (Threshold threshold = 0; threshold < THRESHOLDS; threshold++)
    if (threshold_kinds[threshold].name != NULL && guess->thresholds[threshold] != threshold_of_base(fit, threshold))
      g_ptr_array_add(words,
                      g_strdup_printf("%s=%" PRId64, threshold_kinds[threshold].name, guess->thresholds[threshold]));
  EACH_PARAMETER(parameter, fit) {
    if (!parameter_has_moved(fit, parameter)) continue;
    g_autofree char *text = parameter_text(fit, parameter, TRIAL_DIGITS);
    g_ptr_array_add(words, g_strconcat(parameter->kind->name, "=", text, NULL));
    if (parameter->kind->twin != NULL) g_ptr_array_add(words, g_strconcat(parameter->kind->twin, "=", text, NULL));
  }
  if (guess->has_other_preset) g_ptr_array_add(words, g_strconcat("collectives.preset=", other_preset(fit), NULL));
  if (guess->node_order == NODES_SCATTERED) g_ptr_array_add(words, g_strdup("placement.nodes=random"));
  if (word != NULL) g_ptr_array_add(words, g_strdup(word));
  g_ptr_array_add(words, NULL);
  return (char **)g_ptr_array_free(words, false);
}

// Each text gets a file in memory, which lasts until the next simulations are over.
static GHashTable *rules_files;

static void close_rules(void *setting) {
  close(atoi(strrchr(setting, '/') + 1)); // NOLINT(cert-err34-c): it was printed here
  g_free(setting);
}

const char *rules_setting(const Fit *fit) {
  g_autofree char *text = rules_text(fit);
  if (text == NULL) return NULL;
  if (rules_files == NULL) rules_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_rules);
  char *setting = g_hash_table_lookup(rules_files, text);
  if (setting != NULL) return setting;
  int file = memfd_create("rules", MFD_CLOEXEC);
  if (write(file, text, strlen(text)) != (ssize_t)strlen(text)) {
    perror("smpi3: cannot hold the rules");
    exit(EXIT_FAILURE);
  }
  setting = g_strdup_printf("collectives.rules=/proc/self/fd/%d", file);
  g_hash_table_insert(rules_files, g_steal_pointer(&text), setting);
  return setting;
}

static void clear_evaluation(void *element) {
  g_strfreev(((Evaluation *)element)->values);
  g_free(((Evaluation *)element)->timings);
}

GArray *evaluations_new(void) {
  GArray *evaluations = g_array_new(false, false, sizeof(Evaluation));
  g_array_set_clear_func(evaluations, clear_evaluation);
  return evaluations;
}

Evaluation *evaluations_add(GArray *evaluations, const Fit *fit, Series *series, const char *word) {
  Evaluation evaluation = {series, current_values(fit, word), g_new0(Timing, series->points->len), false};
  g_array_append_val(evaluations, evaluation);
  return &g_array_index(evaluations, Evaluation, evaluations->len - 1);
}

static void simulate(void *base, void *evaluation, void *timings) { evaluation_simulate(base, evaluation, timings); }

// The warnings of each trial value would drown the user's own, so only a failure is passed on. It ends the program.
static void on_ended(G_GNUC_UNUSED void *base, void *task, const ChildEnd *end) {
  Evaluation *evaluation = task;
  evaluation->is_done = end->exit_status == 0 && end->signal == 0;
  if (evaluation->is_done) return;
  const char *cause = *end->errors == '\0' && end->signal != 0 ? g_strsignal(end->signal) : end->errors;
  fprintf(stderr, "smpi3: %s: the simulation of %s failed\n%s%s", evaluation->series->origin,
          evaluation->series->is.name, cause, g_str_has_suffix(cause, "\n") ? "" : "\n");
  exit(EXIT_FAILURE);
}

void evaluations_run(const Fit *fit, GArray *evaluations) {
  ProcessPool pool = {.size = fit->processes, .context = (void *)&fit->job, .work = simulate, .ended = on_ended};
  for (guint index = 0; index < evaluations->len; index++) {
    Evaluation *each = &g_array_index(evaluations, Evaluation, index);
    process_pool_start(&pool, each, each->timings, each->series->points->len * sizeof(Timing));
  }
  process_pool_finish(&pool);
  g_clear_pointer(&rules_files, g_hash_table_unref);
}

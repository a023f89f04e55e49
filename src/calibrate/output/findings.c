// Puts each parameter's value and verdict into words, for the report and for the platform file's comments.
#include "calibrate/output/output.h"
#include "models/platform/units.h"

#include <math.h>

enum { WRITTEN_DIGITS = 3 };

static void clear_finding(void *element) {
  g_free(((Finding *)element)->value);
  g_free(((Finding *)element)->remark);
}

// It takes over both texts.
static void add(GArray *findings, const char *name, Verdict verdict, char *value, char *remark) {
  if (verdict == VERDICT_UNMEASURED) g_clear_pointer(&value, g_free);
  g_array_append_vals(findings, &(Finding){key_find(name, NULL), value, remark, verdict}, 1);
}

static void append_causes(GString *text, const Fit *fit, const Parameter *parameter) {
  SizePieces pieces = parameter_pieces(fit, parameter);
  for (int index = 1; index < pieces.count && !parameter->kind->keeps_sizes; index++)
    for (Threshold threshold = UP_TO_CACHE; threshold-- > 0;) {
      Bytes last = threshold_size(&fit->guess, threshold);
      if (!(parameter->kind->thresholds >> threshold & 1) || last + 1 != pieces.pieces[index].from) continue;
      g_autofree char *size = size_text(last);
      g_string_append_printf(text, "; %s above %s", threshold_kinds[threshold].above, size);
      break;
    }
}

static char *remark_on(const Fit *fit, const Parameter *parameter) {
  GString *text = g_string_new("");
  if (parameter->verdict == VERDICT_DETERMINED)
    g_string_printf(text, "fitted, within %.0f%%", ceil(100 * parameter->uncertainty));
  else if (parameter->verdict == VERDICT_UNMEASURED && parameter_has_moved(fit, parameter))
    g_string_append(text, "no quicker than between nearer cores; ");
  else if (parameter->is_at_bound)
    g_string_append(text, "at the limit of what the machine can have; ");
  else if (parameter->hides_rails)
    g_string_append(text, "trades against mpi.rails; ");
  else if (parameter->tied_with != NULL)
    g_string_printf(text, "trades against %s; ", parameter->tied_with->kind->name);
  // A cost or limit that the base lacks may have been sought where it shows, and not found.
  bool is_absent = parameter->start.pieces[0].value == 0 && !parameter_has_moved(fit, parameter);
  if (parameter->verdict != VERDICT_DETERMINED)
    g_string_append_printf(text, "%s %s", is_absent ? "no sign of it; it would show in" : "needs",
                           parameter->kind->advice);
  append_causes(text, fit, parameter);
  return g_string_free(text, false);
}

static void add_parameter(GArray *findings, const Fit *fit, const Parameter *parameter) {
  bool has_moved = parameter_has_moved(fit, parameter);
  if (parameter->verdict == VERDICT_KEPT || (fit->is_unfinished && !has_moved)) return;
  const ParameterKind *kind = parameter->kind;
  Verdict verdict = fit->is_unfinished ? VERDICT_UNFINISHED
                    : has_moved        ? MAX(parameter->verdict, VERDICT_UNCERTAIN)
                                       : VERDICT_UNMEASURED;
  add(findings, kind->name, verdict, parameter_text(fit, parameter, WRITTEN_DIGITS),
      fit->is_unfinished ? g_strdup("the best so far") : remark_on(fit, parameter));
  if (kind->twin != NULL && verdict != VERDICT_UNMEASURED)
    add(findings, kind->twin, verdict, parameter_text(fit, parameter, WRITTEN_DIGITS),
        g_strconcat("taken to equal ", kind->name, NULL));
}

// `remarks` are for one that was not measured, and for one that is not determined.
static void add_threshold(GArray *findings, const Fit *fit, Threshold threshold, const char *const remarks[2]) {
  Bytes size = fit->guess.thresholds[threshold];
  if (fit_keeps(fit, threshold_kinds[threshold].name) || (fit->is_unfinished && size <= 0)) return;
  Verdict verdict = fit->is_unfinished ? VERDICT_UNFINISHED : fit->threshold_verdicts[threshold];
  add(findings, threshold_kinds[threshold].name, verdict, size_text(size),
      g_strdup(fit->is_unfinished              ? "the best so far"
               : verdict == VERDICT_DETERMINED ? "fitted, to a power of two"
                                               : remarks[verdict]));
}

static void add_habits(GArray *findings, const Fit *fit) {
  Verdict verdict = fit->is_unfinished ? VERDICT_UNFINISHED : VERDICT_DETERMINED;
  if (fit->guess.has_other_preset)
    add(findings, "collectives.preset", verdict, g_strdup(other_preset(fit)), g_strdup("its choices fit better"));
  if (fit->guess.node_order == NODES_SCATTERED)
    add(findings, "placement.nodes", verdict, g_strdup("random"),
        g_strdup("the jobs had the times of scattered nodes; set block for one that asks for near ones"));
}

static void add_speed(GArray *findings, const Fit *fit) {
  if (fit_keeps(fit, "node.speed")) return;
  int kernels = fit->speed_kernels;
  char *remark = kernels == 0   ? g_strdup("needs rows compute/NAME and host-compute/NAME")
                 : kernels == 1 ? g_strdup("for this host only, from 1 timed kernel")
                                : g_strdup_printf("for this host only, from %d timed kernels, which differ by %.0f%%",
                                                  kernels, 100 * (fit->speed_spread - 1));
  add(findings, "node.speed", kernels > 0 ? VERDICT_DETERMINED : VERDICT_UNMEASURED,
      g_strdup_printf("%.3g", fit->speed), remark);
}

static int in_table_order(const void *one, const void *other) {
  return (int)key_index(((const Finding *)one)->key) - (int)key_index(((const Finding *)other)->key);
}

GArray *findings_of(const Fit *fit) {
  GArray *findings = g_array_new(false, false, sizeof(Finding));
  g_array_set_clear_func(findings, clear_finding);
  EACH_PARAMETER(parameter, fit) add_parameter(findings, fit, parameter);
  add_threshold(findings, fit, UP_TO_EAGER,
                (const char *[]){"needs a ping-pong", "other limits fit about as well; see the MPI library's manual"});
  add_threshold(findings, fit, UP_TO_TWO_COPIES,
                (const char *[]){"needs a ping-pong in a node that shows another", "other limits fit about as well"});
  add_threshold(findings, fit, UP_TO_CACHE,
                (const char *[]){"needs messages that outgrow the cache", "other sizes fit about as well"});
  add_threshold(findings, fit, UP_TO_REUSED,
                (const char *[]){"needs an allreduce of some hundred MiB", "other sizes fit about as well"});
  add_threshold(findings, fit, UP_TO_UNRECEIPTED,
                (const char *[]){"needs exchanges that are slower than a ping-pong", "other sizes fit about as well"});
  add_habits(findings, fit);
  for (guint index = 0; index < fit->chosen->len; index++) {
    const Chosen *chosen = &g_array_index(fit->chosen, Chosen, index);
    add(findings, chosen->name, chosen->verdict, g_strdup(chosen->value), g_strdup(chosen->remark));
  }
  add_speed(findings, fit);
  g_array_sort(findings, in_table_order);
  return findings;
}

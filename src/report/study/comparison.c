// Reduces each case's runs to a time and a range, judges it against the baseline, and words the answer.

#include "report/output/figures.h"
#include "report/study/study.h"

#include <math.h>
#include <stdlib.h>

// Fewer runs than this say nothing of the spread.
enum { LEAST_REPEATS = 3 };

static double seconds_of(const json_t *run_or_case) { return number_at(run_or_case, "simulated_seconds"); }

static int by_time(const void *a, const void *b) {
  double difference = seconds_of(*(json_t *const *)a) - seconds_of(*(json_t *const *)b);
  return (difference > 0) - (difference < 0);
}

static double compute_of(const json_t *run, const char *key) { return number_at(json_object_get(run, "time"), key); }

// Whole runs overstate the noise of a combined one, since each waits for its slowest rank's. What combining cannot
// remove is a change in the speed of the whole host, and that shows in the mean rank's compute.
static json_t *combined_range(const json_t *combined, json_t *const *runs, size_t count) {
  double time = seconds_of(combined), mean = compute_of(combined, "compute_seconds"), low = time, high = time;
  for (size_t i = 0; i < count && mean > 0; i++) {
    double change = compute_of(combined, "most_compute_seconds") * (compute_of(runs[i], "compute_seconds") / mean - 1);
    low = MIN(low, time + change);
    high = MAX(high, time + change);
  }
  // The whole runs have more noise than this one in any case.
  return json_pack("[ff]", MAX(low, MIN(time, seconds_of(runs[0]))), MIN(high, seconds_of(runs[count - 1])));
}

static json_t *reduce(const json_t *given, Timing timing) {
  const json_t *runs = json_object_get(given, "runs");
  size_t count = 0;
  g_autofree json_t **sorted = g_new(json_t *, json_array_size(runs));
  json_auto_t *samples = json_array();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    json_t *run = json_array_get(runs, i);
    if (json_is_null(run)) continue;
    sorted[count++] = run;
    g_autofree char *failure = run_failure(run);
    if (failure != NULL)
      return json_pack("{ss ss ss}", "label", text_at(given, "label"), "verdict", "failed", "error", failure);
    json_array_append_new(samples, json_real(seconds_of(run)));
  }
  if (count == 0)
    return json_pack("{ss ss ss}", "label", text_at(given, "label"), "verdict", "not run", "error", "it has not run");
  json_t *last = sorted[count - 1];
  qsort(sorted, count, sizeof(json_t *), by_time);
  json_t *run = run_is_combined(last) ? last : sorted[(count - 1) / 2];
  double least = seconds_of(sorted[0]), most = seconds_of(sorted[count - 1]);
  // A single run keeps the range that it found for itself.
  json_t *noise = count == 1              ? NULL
                  : run_is_combined(last) ? combined_range(last, sorted, count)
                                          : json_pack("[ff]", least, most);
  json_t *one =
      json_pack("{ss sn sf}", "label", text_at(given, "label"), "verdict", "simulated_seconds", seconds_of(run));
  json_object_update_new(one, ranges_from_run(run, timing, noise));
  json_object_update_new(one, json_pack("{sf sf sO sb sO* sO}", "least_seconds", least, "most_seconds", most, "samples",
                                        samples, "combined", run_is_combined(last), "difference", run_difference(last),
                                        "run", run));
  return one;
}

static double spread(const json_t *one) { return noise_end(one, RANGE_HIGH) - noise_end(one, RANGE_LOW); }

// Under measured compute a difference counts only if the two ranges of noise lie apart, and it is larger than either.
static const char *verdict(const json_t *one, const json_t *baseline, Timing timing) {
  double change = seconds_of(one) - seconds_of(baseline);
  if (one == baseline) return "baseline";
  if (timing == TIMING_MEASURED) {
    if (json_array_size(json_object_get(one, "samples")) < LEAST_REPEATS) return "noise unknown";
    bool apart = noise_end(one, RANGE_LOW) > noise_end(baseline, RANGE_HIGH) ||
                 noise_end(one, RANGE_HIGH) < noise_end(baseline, RANGE_LOW);
    if (!apart || fabs(change) <= MAX(spread(one), spread(baseline))) return "within noise";
  }
  if (change == 0) return "same";
  return is_surely_faster(one, baseline) ? "faster" : is_surely_faster(baseline, one) ? "slower" : "within error";
}

static bool has_verdict(const json_t *one, const char *word) { return strcmp(text_at(one, "verdict"), word) == 0; }

static bool has_time(const json_t *one) { return json_object_get(one, "run") != NULL; }

// Appends the part that moved most in the direction of the whole.
static void append_cause(GString *text, const char *before, const json_t *parts, size_t which, size_t baseline,
                         double change) {
  const json_t *cause = NULL;
  double largest = 0;
  size_t index = 0;
  const json_t *part = NULL;
  json_array_foreach(parts, index, part) {
    double moved = copysign(1, change) * (part_seconds(part, which) - part_seconds(part, baseline));
    if (moved <= largest) continue;
    largest = moved;
    cause = part;
  }
  if (cause != NULL)
    g_string_append_printf(text, "%s%s (%s %s)", before, text_at(cause, "name"), figure_seconds(largest).text,
                           change < 0 ? "less" : "more");
}

static json_t *sentence_for(const json_t *comparison, size_t which) {
  size_t first = (size_t)number_at(comparison, "baseline");
  const json_t *one = json_array_get(json_object_get(comparison, "cases"), which);
  const json_t *baseline = json_array_get(json_object_get(comparison, "cases"), first);
  const char *label = text_at(one, "label");
  const char *other = text_at(baseline, "label");
  if (has_verdict(one, "failed")) return json_sprintf("%s failed: %s.", label, text_at(one, "error"));
  if (!has_time(one)) return json_sprintf("%s has not run.", label);
  if (has_verdict(one, "same")) return json_sprintf("%s takes the same time as %s.", label, other);
  if (has_verdict(one, "within noise"))
    return json_sprintf("%s and %s differ by no more than the host's noise.", label, other);

  double change = seconds_of(one) - seconds_of(baseline);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s takes %s, %s than %s", label, figure_seconds(seconds_of(one)).text,
                  figure_change(seconds_of(one), seconds_of(baseline)).text, other);
  if (has_verdict(one, "noise unknown")) return json_sprintf("%s, which may be the host's noise.", text->str);
  if (has_verdict(one, "within error")) return json_sprintf("%s, which is within the calibration's error.", text->str);
  append_cause(text, ". The largest change is in ", json_object_get(comparison, "by_call"), which, first, change);
  append_cause(text, " and, on the critical path, in ", json_object_get(comparison, "by_cause"), which, first, change);
  return json_sprintf("%s.", text->str);
}

static json_t *headline(const json_t *cases, Timing timing, bool is_partial) {
  const json_t *best = NULL;
  size_t index = 0;
  const json_t *one = NULL;
  json_array_foreach(cases, index, one) {
    if (has_time(one) && (best == NULL || seconds_of(one) < seconds_of(best))) best = one;
  }
  if (best == NULL) return json_string(is_partial ? "No case has a time yet." : "Every case failed.");
  g_autoptr(GString) equals = g_string_new(NULL);
  json_array_foreach(cases, index, one) {
    if (one != best && has_time(one) && strcmp(verdict(one, best, timing), "slower") != 0)
      g_string_append_printf(equals, " and %s", text_at(one, "label"));
  }
  Figure time = figure_seconds(seconds_of(best));
  if (equals->len == 0) return json_sprintf("%s is the fastest, at %s.", text_at(best, "label"), time.text);
  if (timing == TIMING_MEASURED && json_array_size(json_object_get(best, "samples")) < LEAST_REPEATS)
    return json_sprintf("No case is clearly the fastest: it takes %d runs to rule out the host's noise.",
                        LEAST_REPEATS);
  return json_sprintf("No case is clearly the fastest: %s%s cannot be told apart, at %s%s.", text_at(best, "label"),
                      equals->str, timing == TIMING_MEASURED || *range_title(cases) != '\0' ? "about " : "", time.text);
}

static json_t *method(const json_t *cases, Timing timing, size_t repeats, bool is_partial) {
  if (timing == TIMING_UNMEASURED) return json_string("Compute was not measured, so the host's noise plays no part.");
  if (timing == TIMING_RECORDED) return json_string("Every case has the compute times of one recording.");
  if (json_object_get(json_object_get(json_array_get(cases, 0), "run"), "recorded_command") != NULL)
    return json_string("The cases replay different traces.");
  if (repeats < LEAST_REPEATS) return json_string("Compute was measured, in too few runs to know the host's noise.");
  size_t combined = 0, whole = 0;
  for (size_t i = 0; i < json_array_size(cases); i++) {
    bool is_combined = json_is_true(json_object_get(json_array_get(cases, i), "combined"));
    combined += is_combined;
    whole += !is_combined && has_time(json_array_get(cases, i));
  }
  if (combined == 0)
    return json_sprintf("Compute was measured. Each time is the median of %s%zu runs.", is_partial ? "up to " : "",
                        repeats);
  return json_sprintf("Compute was measured. Each time is of %zu runs, combined burst by burst%s.", repeats,
                      whole > 0 ? "; or their median, which has more noise, where they could not be combined" : "");
}

static void add_differences(json_t *answer, const json_t *cases) {
  size_t index = 0;
  const json_t *one = NULL;
  json_array_foreach(cases, index, one) {
    if (json_object_get(one, "difference") != NULL)
      json_array_append_new(answer, json_sprintf("The runs of %s were not combined, because they make different calls, "
                                                 "first on %s.",
                                                 text_at(one, "label"), text_at(one, "difference")));
  }
}

static size_t count_not_run(const json_t *given) {
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(given); i++) {
    const json_t *runs = json_object_get(json_array_get(given, i), "runs");
    for (size_t repeat = 0; repeat < json_array_size(runs); repeat++)
      count += json_is_null(json_array_get(runs, repeat));
  }
  return count;
}

json_t *comparison_new(json_t *command, const json_t *given, Timing timing) {
  json_t *cases = json_array(), *notes = json_array();
  int failed = 0;
  int first = -1; // the baseline is the first case that did not fail
  for (size_t i = 0; i < json_array_size(given); i++) {
    json_t *one = reduce(json_array_get(given, i), timing);
    json_array_append_new(cases, one);
    failed += has_verdict(one, "failed");
    if (!has_time(one)) continue;
    limits_gather(notes, json_object_get(one, "run"));
    if (first < 0) first = (int)i;
    json_object_set_new(one, "verdict", json_string(verdict(one, json_array_get(cases, (size_t)first), timing)));
  }
  size_t not_run = count_not_run(given);
  json_t *answer = json_pack("[o]", headline(cases, timing, not_run > 0));
  size_t repeats = json_array_size(json_object_get(json_array_get(given, 0), "runs"));
  json_t *comparison = document_new("smpi3-comparison");
  json_object_update_new(comparison,
                         json_pack("{so? so so so si si so so so}", "command", command, "answer", answer, "method",
                                   method(cases, timing, repeats, not_run > 0), "notes", notes, "failed", failed,
                                   "baseline", MAX(first, 0), "by_call", breakdown_by_call(cases), "by_cause",
                                   breakdown_by_cause(cases), "cases", cases));
  for (size_t i = 0; i < json_array_size(cases); i++)
    if ((int)i != first) json_array_append_new(answer, sentence_for(comparison, i));
  add_differences(answer, cases);
  json_array_append_new(answer, calibration_sentence(cases));
  json_array_append_new(answer, recorded_noise_sentence(cases));
  if (not_run == 0) return comparison;
  document_mark_partial(comparison);
  size_t runs = repeats * json_array_size(given);
  json_array_insert_new(answer, 0,
                        json_sprintf("These results are partial: %zu of %zu runs were made.", runs - not_run, runs));
  return comparison;
}

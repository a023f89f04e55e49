// Parts each prediction's range by its two causes, and tells which differences the ranges support.
#include "report/calibration.h"
#include "report/kinds.h"
#include "report/study/study.h"

// Margins are floats, so ends that should be equal may differ by this share.
static const double rounding = 1e-5;

static double seconds_of(const json_t *prediction) { return number_at(prediction, "simulated_seconds"); }
static double real_at(const json_t *array, size_t index) { return json_real_value(json_array_get(array, index)); }

static double growth_by_steps(const json_t *run) {
  return number_at(run, "played_seconds") > 0 ? seconds_of(run) / number_at(run, "played_seconds") : 1;
}

// With --steps, the path is that of the steps that were played.
static double communication_on_path(const json_t *run) {
  double seconds = 0;
  size_t index = 0;
  const json_t *part = NULL;
  json_array_foreach(json_object_get(json_object_get(run, "critical_path"), "parts"), index, part) {
    if (strcmp(text_at(part, "name"), "compute") != 0) seconds += number_at(part, "seconds");
  }
  return seconds * growth_by_steps(run);
}

// How far the calibration's error moves that end. A run carries it as one with the host's noise, if there is any, and
// then the critical path tells them apart.
static double error_at(const json_t *run, Timing timing, size_t end) {
  double whole = range_end(run, end) - seconds_of(run);
  if (timing != TIMING_MEASURED) return whole;
  double factor = number_at(json_object_get(run, "calibration"), end == RANGE_LOW ? "low" : "high");
  double moved = factor > 0 ? (factor - 1) * communication_on_path(run) : 0;
  return end == RANGE_LOW ? CLAMP(moved, whole, 0) : CLAMP(moved, 0, whole);
}

// The brackets keep it exactly at the prediction where there is no noise.
static double noise_at(const json_t *run, Timing timing, size_t end) {
  return seconds_of(run) + ((range_end(run, end) - seconds_of(run)) - error_at(run, timing, end));
}

// Of a tally's name, such as "bcast: binomial".
static Covers kind_of_algorithm(const char *name) {
  g_autofree char *collective = g_strndup(name, strcspn(name, ":"));
  return covers_named(collective);
}

// Each algorithm that ran, with the mean rank's time in calls of its collective.
static json_t *algorithms_of(const json_t *run) {
  KindTimes times = kind_times(run);
  json_t *algorithms = json_object();
  const char *name = NULL;
  const json_t *count = NULL;
  json_object_foreach(json_object_get(json_object_get(run, "tallies"), "algorithms"), name, count) {
    Covers kind = kind_of_algorithm(name);
    if (kind != 0)
      json_object_set_new(algorithms, name, json_real(times.seconds[__builtin_ctz(kind)] * growth_by_steps(run)));
  }
  return algorithms;
}

json_t *ranges_from_run(const json_t *run, Timing timing, json_t *noise) {
  json_t *range = noise == NULL || timing != TIMING_MEASURED
                      ? json_pack("[ff]", range_end(run, RANGE_LOW), range_end(run, RANGE_HIGH))
                      : json_pack("[ff]", MAX(real_at(noise, RANGE_LOW) + error_at(run, timing, RANGE_LOW), 0),
                                  real_at(noise, RANGE_HIGH) + error_at(run, timing, RANGE_HIGH));
  if (noise == NULL) noise = json_pack("[ff]", noise_at(run, timing, RANGE_LOW), noise_at(run, timing, RANGE_HIGH));
  json_t *calibration = json_object_get(run, "calibration");
  return json_pack("{sO* sO* so so sO? so* sO*}", "ranks", json_object_get(run, "ranks"), "nodes",
                   json_object_get(run, "nodes"), "range_seconds", range, "noise_range_seconds", noise, "calibration",
                   calibration, "algorithms", number_at(calibration, "error") > 0 ? algorithms_of(run) : NULL,
                   "recorded_noise", json_object_get(run, "recorded_noise"));
}

static bool share_error(const json_t *one, const json_t *other) {
  const json_t *first = json_object_get(one, "calibration"), *second = json_object_get(other, "calibration");
  return json_equal(json_object_get(first, "source"), json_object_get(second, "source")) &&
         number_at(first, "low") == number_at(second, "low") && number_at(first, "high") == number_at(second, "high");
}

// The time with the calibration's error at one end, and the host's noise at one.
static double time_at(const json_t *prediction, size_t error, size_t noise) {
  return range_end(prediction, error) - noise_end(prediction, error) + noise_end(prediction, noise);
}

// The time that the calibration's error bears on.
static double communication_of(const json_t *prediction) {
  const json_t *calibration = json_object_get(prediction, "calibration");
  double width = MAX(number_at(calibration, "high"), 1) - MIN(number_at(calibration, "low"), 1);
  return width > 0 ? (time_at(prediction, RANGE_HIGH, RANGE_LOW) - time_at(prediction, RANGE_LOW, RANGE_LOW)) / width
                   : 0;
}

// The part of it that the other does not have, and whose error is therefore its own.
static double own_communication(const json_t *prediction, const json_t *other) {
  if (number_at(prediction, "ranks") != number_at(other, "ranks") ||
      number_at(prediction, "nodes") != number_at(other, "nodes"))
    return communication_of(prediction);
  double own = 0;
  Covers counted = 0;
  const char *name = NULL;
  const json_t *seconds = NULL;
  json_object_foreach(json_object_get(prediction, "algorithms"), name, seconds) {
    if (json_object_get(json_object_get(other, "algorithms"), name) != NULL || counted & kind_of_algorithm(name))
      continue;
    counted |= kind_of_algorithm(name);
    own += json_real_value(seconds);
  }
  return MIN(own, communication_of(prediction));
}

bool is_surely_faster(const json_t *prediction, const json_t *other) {
  if (noise_end(prediction, RANGE_HIGH) >= noise_end(other, RANGE_LOW)) return false;
  if (!share_error(prediction, other)) return range_end(prediction, RANGE_HIGH) < range_end(other, RANGE_LOW);
  for (size_t error = RANGE_LOW; error <= RANGE_HIGH; error++)
    if (time_at(prediction, error, RANGE_HIGH) > (1 + rounding) * time_at(other, error, RANGE_LOW)) return false;
  double own = MAX(own_communication(prediction, other), own_communication(other, prediction));
  return seconds_of(other) - seconds_of(prediction) >
         own * number_at(json_object_get(prediction, "calibration"), "error");
}

// A case has its platform in its run.
static char *uncalibrated_platforms(const json_t *predictions) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(predictions, index, each) {
    const char *name = text_at(json_object_get(each, "run") != NULL ? json_object_get(each, "run") : each, "platform");
    if (json_is_null(json_object_get(each, "calibration")) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      g_ptr_array_add(names, (char *)name);
  }
  g_ptr_array_add(names, NULL);
  return g_strjoinv(", ", (char **)names->pdata);
}

// Of the predictions that lie outside, the one that asks the most is quoted.
json_t *calibration_sentence(const json_t *predictions) {
  size_t index = 0, timed = 0, uncalibrated = 0, doubted = 0;
  g_autofree char *longest = NULL;
  double its_ranks = 0;
  const json_t *each = NULL;
  json_array_foreach(predictions, index, each) {
    const json_t *calibration = json_object_get(each, "calibration");
    timed += calibration != NULL;
    uncalibrated += json_is_null(calibration);
    g_autofree char *caveat = json_is_object(calibration) ? calibration_caveat(calibration) : NULL;
    doubted += caveat != NULL;
    if (caveat == NULL || (longest != NULL && strlen(caveat) < strlen(longest))) continue;
    if (longest != NULL && strlen(caveat) == strlen(longest) && number_at(each, "ranks") < its_ranks) continue;
    its_ranks = number_at(each, "ranks");
    g_free(longest);
    longest = g_steal_pointer(&caveat);
  }
  if (uncalibrated + doubted == 0) return NULL;
  if (uncalibrated == timed)
    return json_string("No platform here is calibrated, so the error of these times is unknown.");
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *names = uncalibrated_platforms(predictions);
  if (uncalibrated > 0)
    g_string_printf(text, "For %zu of %zu times the platform (%s) is not calibrated, so their error is unknown.",
                    uncalibrated, timed, names);
  if (doubted == timed)
    g_string_printf(text, "The calibration does not vouch for these times (%s).", longest);
  else if (doubted > 0)
    g_string_append_printf(text, "%sThe calibration does not vouch for %zu of %zu times (%s).",
                           text->len > 0 ? " " : "", doubted, timed, longest);
  return json_string(text->str);
}

json_t *recorded_noise_sentence(const json_t *predictions) {
  for (size_t i = 0; i < json_array_size(predictions); i++)
    if (json_object_get(json_array_get(predictions, i), "recorded_noise") != NULL)
      return json_string("The recorded compute times have noise, which is in no range and can hide a difference.");
  return NULL;
}

static bool has_width(const json_t *prediction) {
  return range_end(prediction, RANGE_HIGH) > range_end(prediction, RANGE_LOW);
}

const char *range_title(const json_t *predictions) {
  for (size_t i = 0; i < json_array_size(predictions); i++)
    if (has_width(json_array_get(predictions, i))) return "range";
  return "";
}

void range_cell(Table *table, const json_t *prediction) {
  if (has_width(prediction))
    table_cell(table, "%s to %s", figure_seconds(range_end(prediction, RANGE_LOW)).text,
               figure_seconds(range_end(prediction, RANGE_HIGH)).text);
  else
    table_cell(table, "%s", "");
}

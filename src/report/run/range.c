// How far to trust a run's time: its range, and what it asks that was not calibrated.
#include "engine/workers/merge.h"
#include "report/calibration.h"
#include "report/kinds.h"
#include "report/output/figures.h"
#include "report/run/sections.h"

// As shares of the run's time.
static const double worth_a_note = 0.005, worth_a_caveat = 0.02, worth_repeating = 0.05;

typedef struct {
  Observer observer;
  const Job *job;
  const Platform *platform;
  Bytes largest; // of the sizes above the calibration's
} Range;

static void on_counted(Observer *observer, G_GNUC_UNUSED RankId rank, const Tally *tally, int64_t amount) {
  Range *range = (Range *)observer;
  if (amount > range->largest && strcmp(tally->group, UNCALIBRATED_SIZES) == 0) range->largest = amount;
}

static void merge(Observer *observer, Merge *merge) {
  Range *range = (Range *)observer;
  Bytes theirs = THEIRS(merge, range->largest);
  range->largest = MAX(range->largest, theirs);
}

// Those that take enough of the time to matter.
static Covers kinds_of_run(const json_t *run) {
  KindTimes times = kind_times(run);
  Covers kinds = 0;
  for (int bit = 0; bit < MOST_KINDS; bit++)
    if (times.seconds[bit] > worth_a_caveat * number_at(run, "simulated_seconds")) kinds |= 1U << bit;
  return kinds;
}

static json_t *calibration_of_run(const Range *range, const json_t *run) {
  if (!platform_is_calibrated(range->platform)) return json_null();
  return calibration_document(range->platform, (Extent){(int)number_at(run, "nodes"),
                                                        range->observer.simulation->machine->nodes->ranks_per_node,
                                                        range->largest, kinds_of_run(run)});
}

// The two causes are carried as one, so the noise is what the calibration's error could hardly explain.
static void note_range(const Range *range, Report *report, const json_t *run, double low, double high, double scale) {
  const Simulation *simulation = range->observer.simulation;
  ErrorFactors error = simulation->error;
  double whole = number_at(run, "simulated_seconds");
  double communication = whole - number_at(json_object_get(run, "time"), "most_compute_seconds");
  double noise = high - low - (error.high - error.low) * communication;
  bool has_error = error.low < error.high, is_measured = range->job->compute != COMPUTE_NONE && !range->job->size_only;
  // Repeated runs may differ in their work too.
  const char *of_host = has_error && !is_measured         ? ""
                        : range->job->repeats > 1         ? "what differs between the runs"
                        : noise > worth_repeating * whole ? "the host's noise; --repeat 3 tells noise from imbalance"
                                                          : "the host's noise";
  report_note(report, "range", "%s to %s, for %s%s%s", figure_seconds(scale * low).text,
              figure_seconds(scale * high).text, has_error ? "the calibration's error" : "",
              has_error && of_host[0] != '\0' ? " and " : "", of_host);
}

static void add_section(void *data, Report *report, json_t *document, const Outcome *outcome) {
  const Range *range = data;
  const Simulation *simulation = range->observer.simulation;
  if (outcome->ending > ENDING_STEPS) return;
  SimTime end = outcome->simulated_time;
  double low = time_in_seconds(CLAMP(simulation->end_range.begin, 0, end));
  double high = time_in_seconds(time_later(simulation->end_range.end, end));
  json_object_set_new(document, "range_seconds", json_pack("[ff]", low, high));
  if (has_known_error(simulation->settings) || high - low > worth_a_note * time_in_seconds(end))
    note_range(range, report, document, low, high,
               outcome->steps_time > 0 ? (double)outcome->steps_time / (double)end : 1);
  json_object_set_new(document, "calibration", calibration_of_run(range, document));
  g_autofree char *caveat = calibration_caveat(json_object_get(document, "calibration"));
  if (caveat != NULL) report_note(report, "calibration", "%s", caveat);
}

void range_begin(Report *report, Simulation *simulation, const Job *job, const Platform *platform) {
  Range *range = ARENA_NEW(simulation->arena, Range, 1);
  *range = (Range){{.counted = on_counted, .merge = merge}, .job = job, .platform = platform};
  if (simulation->settings->calibration.bytes == 0) range->observer.counted = NULL;
  simulation_observe(simulation, &range->observer);
  report_add_section(report, add_section, range);
}

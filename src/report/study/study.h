// Comparisons and sweeps, which are made from the documents of several runs.
#ifndef SMPI3_REPORT_STUDY_STUDY_H
#define SMPI3_REPORT_STUDY_STUDY_H

#include "report/output/document.h"
#include "report/output/figures.h"

// Where compute times came from, which decides whether a small difference means anything.
typedef enum { TIMING_MEASURED, TIMING_UNMEASURED, TIMING_RECORDED } Timing;

// Why the run gives no prediction, or NULL if it does. `run` is NULL if there was none.
char *run_failure(const json_t *run);

// Whether its bursts were combined with those of earlier runs; and the call that prevented it, or NULL.
bool run_is_combined(const json_t *run);
json_t *run_difference(const json_t *run);

// "small, nic.rdma=false with 64 ranks", from the values that set a run apart from the others.
char *values_label(json_t *values);

// ---- Limits: the `notes` of a comparison or a sweep.

// Adds those of the run's notes that say why its time may be wrong, but none twice.
void limits_gather(json_t *notes, const json_t *run);
void limits_append(GString *text, const json_t *study);

// ---- Ranges. A prediction is a case of a comparison or a point of a sweep.

enum { RANGE_LOW, RANGE_HIGH };

static inline double range_end(const json_t *prediction, size_t end) {
  return json_number_value(json_array_get(json_object_get(prediction, "range_seconds"), end));
}

static inline double noise_end(const json_t *prediction, size_t end) {
  return json_number_value(json_array_get(json_object_get(prediction, "noise_range_seconds"), end));
}

// The members of a prediction that say how far to trust it, from its run. It takes the reference to `noise`, which is
// the range for the host's noise if repeats have shown it, or else NULL.
json_t *ranges_from_run(const json_t *run, Timing timing, json_t *noise);

// Whether it takes less time than the other wherever in their ranges the truth lies. Predictions that rest on one
// calibration share its error, so they are compared low end with low end and high with high. Where they differ in
// ranks, nodes or algorithms, they must also lie further apart than the median error on that communication.
bool is_surely_faster(const json_t *prediction, const json_t *other);

// Says in one sentence, or with NULL, where the predictions lack a calibration or lie outside theirs.
json_t *calibration_sentence(const json_t *predictions);

// The same for the noise in the traces that they replay.
json_t *recorded_noise_sentence(const json_t *predictions);

// A column of a table. It is empty unless some range has a width.
const char *range_title(const json_t *predictions);
void range_cell(Table *table, const json_t *prediction);

// ---- Splits the time of each case of a comparison into the same parts, which sum to it.

// Both give [{"name", "seconds": [one for each case; null for one that failed]}].
// The mean rank's compute, its costliest calls and the rest.
json_t *breakdown_by_call(const json_t *cases);
// The parts of the critical path; empty unless every case has one.
json_t *breakdown_by_cause(const json_t *cases);

static inline double part_seconds(const json_t *part, size_t which_case) {
  return json_number_value(json_array_get(json_object_get(part, "seconds"), which_case));
}

// ---- The document of a comparison: how the time of each case differs from the first one's, and in which parts.

enum { MOST_CASES = 24 };

// `given` is [{"label", "runs": [the document of each repeat]}]. It takes the reference to `command`.
// A repeat that has not run is null, and makes the comparison partial.
json_t *comparison_new(json_t *command, const json_t *given, Timing timing);

// For a terminal.
char *comparison_text(const json_t *comparison);

// ---- The document of a sweep: a row for each point, and the answer that they give.

// It takes the reference to `command`. `axes` is [{"name", "kind", "values"}].
json_t *sweep_new(json_t *command, json_t *axes, Timing timing, int repeats);

// `run` is NULL for a point that has not run. `log` is the file that holds what it printed.
void sweep_add(json_t *sweep, json_t *values, const json_t *run, const char *log);

// Adds the answer, once all points are there. The deadline is in seconds, or 0.
void sweep_conclude(json_t *sweep, double deadline);

char *sweep_text(const json_t *sweep);
char *sweep_csv(const json_t *sweep);

// ---- The document of a mix: how much longer each job takes among the others than alone.

// It takes the references to `jobs`, which lack only their slowdowns, and to the `run` of them all.
json_t *mix_document(const char *path, json_t *jobs, json_t *run);
char *mix_text(const json_t *mix);

#endif

// What a calibration writes. The caller frees each text.
#ifndef SMPI3_CALIBRATE_OUTPUT_OUTPUT_H
#define SMPI3_CALIBRATE_OUTPUT_OUTPUT_H

#include "calibrate/fit/fit.h"

// A platform file that will lie at `path`. `rules` is the file of the rules that were found; it and
// `description` may be NULL.
char *fit_as_platform(const Fit *fit, const char *path, const char *rules, const char *description);

// The errors of each series, and the parameters with their verdicts.
char *fit_as_report(const Fit *fit);

// Every point's measured and simulated time, as CSV.
char *fit_as_residuals(const Fit *fit);

// ---- Within output/

typedef struct {
  const Key *key;
  char *value; // NULL where the base platform's stands
  char *remark;
  Verdict verdict;
} Finding;

// One for each key that was open to the fit.
GArray *findings_of(const Fit *fit);

// What the fitted platform's [calibration] says.
typedef struct {
  ErrorFactors range;       // both 0 if it is not known
  double error, line_error; // the latter is negative if no line could be drawn
  bool is_of_base;          // those three
  int nodes, ranks_per_node;
  Bytes bytes;
  Covers covers;
} Trust;

Trust trust_of(const Fit *fit);

static inline const char *sharing_of(const Series *series) {
  return is_pair(&series->is) ? sharing_names[series->shared] : "";
}

// "120 points: median error 3.1%, 90th percentile 12%", or NULL if there is none.
char *errors_text(const Fit *fit, bool fitted);

#endif

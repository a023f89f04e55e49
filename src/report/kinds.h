// Sorts a run's time by the kinds of operation that a calibration may cover.
#ifndef SMPI3_REPORT_KINDS_H
#define SMPI3_REPORT_KINDS_H

#include "models/platform/calibration.h"
#include "report/output/document.h"

enum { MOST_KINDS = 32 };

// The mean rank's, by the bit in Covers. Waiting counts for each kind that may have been awaited.
typedef struct {
  double seconds[MOST_KINDS];
} KindTimes;

KindTimes kind_times(const json_t *run);

#endif

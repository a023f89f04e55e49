// Messages between hosts replace a base's calibration. The other parts add to it: memory, one-sided accesses and GPUs.
#ifndef SMPI3_CALIBRATE_ADDITION_H
#define SMPI3_CALIBRATE_ADDITION_H

#include "calibrate/measurements.h"
#include "models/platform/calibration.h"
#include "models/platform/platform.h"

// The series must have been placed.
bool adds_to_calibration(const Measurements *all, const Platform *base);

// Whether a key, as SECTION.KEY, describes one of those parts or the speed of a core.
bool is_key_of_part(const char *name);

#endif

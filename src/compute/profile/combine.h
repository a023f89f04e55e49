// Makes a profile's sites from its passes.
#ifndef SMPI3_COMPUTE_PROFILE_COMBINE_H
#define SMPI3_COMPUTE_PROFILE_COMBINE_H

#include "compute/profile/pass.h"

// `simulated` ran under Callgrind, whose files are in the directory. The sites that take the most time come first.
GArray *passes_combine(const GPtrArray *native, const Pass *simulated, const char *directory);

#endif

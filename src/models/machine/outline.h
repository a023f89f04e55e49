// What collective algorithms may know of the machine, beyond where each rank sits.
#ifndef SMPI3_MODELS_MACHINE_OUTLINE_H
#define SMPI3_MODELS_MACHINE_OUTLINE_H

#include "models/machine/machine.h"

#include <smpi3/collective.h>

Smpi3Hardware machine_outline(const Machine *machine);

// As `smpi3_distance`.
int machine_distance(const Machine *machine, RankId one, RankId other);

#endif

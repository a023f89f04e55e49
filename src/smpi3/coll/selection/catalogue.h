// The algorithms that can be named: those that are shipped, and those of plug-ins.
#ifndef SMPI3_COLL_SELECTION_CATALOGUE_H
#define SMPI3_COLL_SELECTION_CATALOGUE_H

#include "smpi3/coll/schedule/kinds.h"

#include <glib.h>

// For the shipped algorithms, before any plug-in is loaded.
void catalogue_add(const Smpi3Algorithm *algorithms, size_t count);

// Loads a shared object, once, and adds its algorithms. NULL, with a text to free, if it cannot.
const Smpi3Plugin *catalogue_load(const char *path, char **error);

// Takes out the plug-ins that came after the catalogue had `size` algorithms. False if there were none.
bool catalogue_truncate(unsigned size);
unsigned catalogue_size(void);

// Whether it is of letters, digits, hyphens and underscores.
bool is_name(const char *name);
// Letter case does not matter, nor whether '_' stands for '-'.
bool same_name(const char *one, const char *other);

// NULL if the collective has none of this name.
const Smpi3Algorithm *catalogue_find(Smpi3Collective collective, const char *name);

// The algorithms for any of the collectives, by name. The caller frees the array.
GPtrArray *catalogue_list(unsigned collectives);

#endif

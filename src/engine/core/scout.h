// Among thousands of ranks an event finds none of its state in the host's caches, and would wait for each link of a
// chain of pointers in turn. The scout fetches for several coming events at once, link by link. It changes nothing.
#ifndef SMPI3_ENGINE_CORE_SCOUT_H
#define SMPI3_ENGINE_CORE_SCOUT_H

#include "engine/core/simulation.h"

enum { SCOUT_DEPTHS = 5 };

// The rank is about to run, or to handle the packet if that is not NULL. Each depth may read what earlier ones fetched.
// Returns whether it has so much to fetch that this pays even where ranks run in the order of their memory.
typedef bool RankFetcher(RankId rank, const Packet *packet, int depth);

// Returns false if the ranks are too few for it to pay.
bool scout_begin(Simulation *simulation, RankFetcher *fetch);

#endif

// What becomes of a call whose buffers outgrow the rank's share of the caches.
#ifndef SMPI3_MODELS_NODE_CACHE_H
#define SMPI3_MODELS_NODE_CACHE_H

#include "models/platform/settings.h"

// The share of a call's data that comes from memory.
typedef uint8_t Misses;
enum { ALL_MISSES = 63 };

// A copy reads a line, allocates another and writes that back.
enum { TRAFFIC_OF_A_COPY = 3 };

// A sweep over the buffers evicts what it needs next, so misses set in steeply. `footprint` is all their bytes.
static inline Misses cache_misses(const Settings *settings, Bytes footprint) {
  Bytes cache = settings->node.rank_cache;
  if (__builtin_expect(cache == 0, 1) || footprint <= cache) return 0;
  return footprint - cache >= cache ? ALL_MISSES : (Misses)(ALL_MISSES * (double)(footprint - cache) / (double)cache);
}

// A call that passes on what it has just received finds that in the cache, and so spares the first of a copy's three.
static inline Misses misses_of_call(const Settings *settings, Bytes footprint, bool passes_on) {
  return (Misses)(cache_misses(settings, footprint) * (TRAFFIC_OF_A_COPY - passes_on) / TRAFFIC_OF_A_COPY);
}

// A copy has two buffers of its own size, whatever else its call has.
static inline Misses misses_of_copy(const Settings *settings, Bytes bytes, Misses of_call) {
  if (__builtin_expect(settings->node.rank_cache == 0, 1)) return 0;
  Misses own = cache_misses(settings, bytes < INT64_MAX / 2 ? 2 * bytes : INT64_MAX);
  return own > of_call ? own : of_call;
}

static inline ByteTime byte_time_with(Misses misses, ByteTime cached, ByteTime uncached) {
  return misses > 0 && uncached > cached ? cached + (uncached - cached) * misses / ALL_MISSES : cached;
}

// For how long each byte of a message inside a node would keep all its memory domains busy.
static inline ByteTime node_byte_time(const Settings *settings, Bytes bytes, Misses misses) {
  ByteTime memory = piece_for(&settings->node.memory_bandwidth, bytes);
  if (settings->node.rank_cache > 0) memory *= (double)(TRAFFIC_OF_A_COPY * misses) / ALL_MISSES;
  ByteTime caches = piece_for(&settings->node.message_bandwidth, bytes);
  return memory > caches ? memory : caches;
}

#endif

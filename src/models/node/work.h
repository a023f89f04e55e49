// What a core, a GPU or a NIC spends on work that is no part of a message's way.
#ifndef SMPI3_MODELS_NODE_WORK_H
#define SMPI3_MODELS_NODE_WORK_H

#include "models/node/cache.h"

// A stretch of a program's computation.
typedef struct {
  SimTime time;  // alone on its node
  Bytes traffic; // to and from memory; 0 if it is not known
  float threads; // the mean number of cores that it keeps busy
} Work;

static inline bool is_on_gpu(const Settings *settings, Bytes bytes) {
  return __builtin_expect(settings->placement.buffers == BUFFERS_ON_GPU, 0) && bytes > 0;
}

static inline SimTime time_to_launch(const Settings *settings, Bytes bytes, ByteTime each) {
  return time_sum(settings->gpu.launch_cost, time_for_bytes(bytes, each));
}

// `misses` are those of the call that the work is a step of.
static inline SimTime time_of_copy_step(const Settings *settings, Bytes bytes, Misses misses) {
  if (is_on_gpu(settings, bytes)) return time_to_launch(settings, bytes, settings->gpu.copy_bandwidth);
  return time_for_bytes(bytes, byte_time_with(misses_of_copy(settings, bytes, misses), settings->node.copy_bandwidth,
                                              settings->node.uncached_copy_bandwidth));
}

static inline SimTime time_of_reduce_step(const Settings *settings, Bytes bytes, Misses misses, bool on_nic) {
  if (on_nic) return time_for_bytes(bytes, settings->nic.offload_bandwidth);
  if (is_on_gpu(settings, bytes)) return time_to_launch(settings, bytes, settings->gpu.reduce_bandwidth);
  return time_for_bytes(bytes, byte_time_with(misses_of_copy(settings, bytes, misses), settings->node.reduce_bandwidth,
                                              settings->node.uncached_reduce_bandwidth));
}

static inline SimTime time_to_copy(const Settings *settings, Bytes bytes) {
  return time_of_copy_step(settings, bytes, 0);
}

static inline SimTime time_to_reduce(const Settings *settings, Bytes bytes, bool on_nic) {
  return time_of_reduce_step(settings, bytes, 0, on_nic);
}

// An allocator gives a large block back to the kernel, so every call faults its pages in again.
static inline SimTime time_to_fault_in(const Settings *settings, Bytes scratch) {
  Bytes limit = settings->collectives.scratch_limit;
  if (__builtin_expect(limit == 0, 1) || scratch <= limit || is_on_gpu(settings, scratch)) return 0;
  return time_for_bytes(scratch, settings->collectives.page_bandwidth);
}

static inline SimTime time_to_register(const Settings *settings, Bytes bytes) {
  return settings->nic.registration_cost + time_for_bytes(bytes, settings->nic.registration_bandwidth);
}

#endif

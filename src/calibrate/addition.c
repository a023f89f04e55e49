// Tells the measurements and the keys of the parts from those of messages.
#include "calibrate/addition.h"

bool adds_to_calibration(const Measurements *all, const Platform *base) {
  EACH_SERIES(series, all->series) {
    const Experiment *is = &series->is;
    if (!is->checks && !series->on_gpus && is->loop != LOOP_MEMORY && is->loop != LOOP_ONE_SIDED) return false;
  }
  return platform_is_calibrated(base);
}

bool is_key_of_part(const char *name) {
  static const char *const patterns[] = {"gpu.*", "nccl.*",      "node.gpus", "node.*memory_bandwidth",
                                         "rma.*", "nic.atomic*", "node.speed"};
  for (size_t index = 0; index < G_N_ELEMENTS(patterns); index++)
    if (g_pattern_match_simple(patterns[index], name)) return true;
  return false;
}

// Says what a fit vouches for: the runs that it saw and its error, with those of a calibrated base that it adds to.
#include "calibrate/addition.h"
#include "calibrate/output/output.h"

static Covers kind_of(const Experiment *is) {
  return is->loop == LOOP_COLLECTIVE  ? covers_named(collective_name(is->collective))
         : is->loop == LOOP_ONE_SIDED ? COVERS_ONE_SIDED
         : is->loop == LOOP_MEMORY    ? COVERS_MEMORY
                                      : COVERS_POINT_TO_POINT;
}

// A loop through memory sends nothing, so its ranks vouch for no messages. Returns the kinds with buffers on the host.
static Covers take_in_series(Trust *trust, const Fit *fit) {
  Covers on_host = 0;
  EACH_SERIES(series, fit->measurements->series) {
    const Experiment *is = &series->is;
    if (is->checks) continue;
    trust->covers |= kind_of(is) | (series->on_gpus ? COVERS_GPU : 0);
    if (is->loop == LOOP_MEMORY) continue;
    if (!series->on_gpus) on_host |= kind_of(is);
    trust->nodes = MAX(trust->nodes, node_count(is));
    trust->ranks_per_node = MAX(trust->ranks_per_node, MIN(is->ranks_per_node, is->ranks));
    trust->bytes = MAX(trust->bytes, point_at(series, series->points->len - 1)->bytes);
  }
  return on_host;
}

// As in one fit to all the measurements, the runs on the most nodes give the error.
static void take_in_base(Trust *trust, const Settings *base) {
  trust->is_of_base = has_known_error(base) && (trust->range.high == 0 || base->calibration.nodes >= trust->nodes);
  if (trust->is_of_base) {
    trust->range = error_factors(base);
    trust->error = base->calibration.error;
    trust->line_error = base->calibration.line_error > 0 ? base->calibration.line_error : -1;
  }
  trust->nodes = MAX(trust->nodes, (int)base->calibration.nodes);
  trust->ranks_per_node = MAX(trust->ranks_per_node, (int)base->calibration.ranks_per_node);
  trust->bytes = MAX(trust->bytes, base->calibration.bytes);
}

Trust trust_of(const Fit *fit) {
  const Judgement *judgement = &fit->judgement;
  Trust trust = {{judgement->low, judgement->high},
                 judgement->error,
                 .line_error = judgement->line_points > 0 ? judgement->line_error : -1};
  Covers on_host = take_in_series(&trust, fit), gpu_only = covers_named("gpu-only"), of_base = 0;
  const Settings *base = platform_settings(fit->platform);
  if (adds_to_calibration(fit->measurements, fit->platform)) {
    take_in_base(&trust, base);
    covers_parse(base->calibration.covers, &of_base, NULL);
  }
  if (!(of_base & gpu_only)) on_host |= of_base & ~COVERS_MEMORY;
  trust.covers |= of_base & ~gpu_only;
  if (trust.covers & COVERS_GPU && on_host == 0) trust.covers |= gpu_only;
  return trust;
}

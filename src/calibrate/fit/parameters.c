// The table of what can be fitted, and the way between a setting's text and its numbers.
#include "calibrate/fit/problem.h"
#include "models/platform/units.h"

#include <math.h>

#define NS 1e3
#define US 1e6
#define AT_GB_PER_SECOND(speed) (1e3 / (speed))
#define GB_PER_SECOND(slowest, fastest) AT_GB_PER_SECOND(fastest), AT_GB_PER_SECOND(slowest)
#define BY(threshold) (1U << UP_TO_##threshold)
#define SKETCHED .is_sketched = true
#define IN_NODE(prefix, sharing, where)                                                                                \
  {"node." prefix "_latency",                                                                                          \
   300 * NS,                                                                                                           \
   NEEDS_NEIGHBORS,                                                                                                    \
   "a ping-pong " where,                                                                                               \
   20 * NS,                                                                                                            \
   20 * US,                                                                                                            \
   sharing,                                                                                                            \
   BY(TWO_COPIES),                                                                                                     \
   SKETCHED},                                                                                                          \
  {                                                                                                                    \
    "node." prefix "_bandwidth", AT_GB_PER_SECOND(20), NEEDS_NEIGHBORS, "a ping-pong " where, GB_PER_SECOND(0.3, 80),  \
        sharing, BY(TWO_COPIES), SKETCHED                                                                              \
  }

const ThresholdKind threshold_kinds[THRESHOLDS] = {
    [UP_TO_INLINE] = {"no longer inline", NULL, 16, 128, 1 << 10, 0},
    [UP_TO_COPIED] = {"sent without a copy", NULL, 256, 2 << 10, 64 << 10, 0},
    [UP_TO_EAGER] = {"by rendezvous", "mpi.eager_limit", 1 << 10, 0, 256 << 10, offsetof(Settings, mpi.eager_limit)},
    [UP_TO_TWO_COPIES] = {"copied once", "mpi.shared_eager_limit", 256, 0, 256 << 10,
                          offsetof(Settings, mpi.shared_eager_limit)},
    [UP_TO_BUFFERED] = {"read in place", NULL, 1 << 10, 32 << 10, 1 << 20, 0},
    [UP_TO_CACHE] = {"out of the cache", "node.rank_cache", 256 << 10, 2 << 20, 32 << 20,
                     offsetof(Settings, node.rank_cache)},
    [UP_TO_REUSED] = {"in fresh pages", "collectives.scratch_limit", 8 << 20, 0, 256 << 20,
                      offsetof(Settings, collectives.scratch_limit)},
    [UP_TO_UNRECEIPTED] = {"sent against a receipt", "mpi.buffered_limit", 64, 0, 16 << 10,
                           offsetof(Settings, mpi.buffered_limit)},
};

// clang-format off
static const ParameterKind kinds[] = {
    IN_NODE("cache", SHARE_CACHE, "under one cache"),
    IN_NODE("numa", SHARE_NUMA, "in one NUMA domain"),
    IN_NODE("socket", SHARE_SOCKET, "between the NUMA domains of a socket"),
    IN_NODE("cross_socket", SHARE_NODE, "between sockets"),
    {"node.memory_bandwidth", AT_GB_PER_SECOND(200), NEEDS_NEIGHBORS | NEEDS_CROWD, "a large alltoall in a full node",
     GB_PER_SECOND(10, 2000), .thresholds = BY(CACHE), SKETCHED, .is_ceiling = true, .is_specified = true,
     .is_of_memory = true},
    {"node.core_memory_bandwidth", AT_GB_PER_SECOND(20), NEEDS_MEMORY_LOOP, "STREAM on one core and on many",
     GB_PER_SECOND(0.5, 200), .is_of_memory = true},
    {"node.message_rate", 10 * NS, NEEDS_NEIGHBORS | NEEDS_CROWD, "a ring of short messages in a full node",
     0.5 * NS, 1 * US, SKETCHED, .is_ceiling = true},
    {"node.message_bandwidth", AT_GB_PER_SECOND(300), NEEDS_NEIGHBORS | NEEDS_CROWD, "a ring in a full node",
     GB_PER_SECOND(5, 2000), .thresholds = BY(TWO_COPIES), SKETCHED, .is_ceiling = true},
    {"node.source_bandwidth", AT_GB_PER_SECOND(50), NEEDS_NEIGHBORS | NEEDS_COLLECTIVE,
     "a linear broadcast in a full node", GB_PER_SECOND(2, 400), .thresholds = BY(BUFFERED), SKETCHED, .is_ceiling = true},
    {"node.copy_bandwidth", AT_GB_PER_SECOND(20), NEEDS_COLLECTIVE, "Bruck's alltoall with large blocks",
     GB_PER_SECOND(0.5, 80), .thresholds = BY(CACHE), SKETCHED},
    {"node.reduce_bandwidth", AT_GB_PER_SECOND(10), NEEDS_REDUCTION, "a large allreduce",
     GB_PER_SECOND(0.2, 80), .thresholds = BY(CACHE), SKETCHED},
    {"node.uncached_copy_bandwidth", AT_GB_PER_SECOND(6), 0, "messages that outgrow the cache",
     GB_PER_SECOND(0.3, 50), .thresholds = BY(CACHE), SKETCHED, .is_ceiling = true},
    {"node.uncached_reduce_bandwidth", AT_GB_PER_SECOND(3), NEEDS_REDUCTION, "an allreduce that outgrows the cache",
     GB_PER_SECOND(0.2, 50), .thresholds = BY(CACHE), SKETCHED, .is_ceiling = true},
    {"network.bandwidth", AT_GB_PER_SECOND(25), NEEDS_NETWORK, "large messages between nodes",
     GB_PER_SECOND(0.01, 200), SKETCHED, .is_specified = true},
    {"network.node_bandwidth", AT_GB_PER_SECOND(25), NEEDS_NETWORK, "large messages between nodes",
     GB_PER_SECOND(0.01, 200), SKETCHED, .is_specified = true},
    {"network.latency", 100 * NS, NEEDS_NETWORK, "ping-pongs over different numbers of switches",
     20 * NS, 100 * US, SKETCHED, .is_firm = true},
    {"network.offload_post_cost", 500 * NS, NEEDS_NETWORK | NEEDS_COLLECTIVE,
     .advice = "an offloaded allreduce on several node counts"},
    {"network.offload_step_cost", 100 * NS, NEEDS_NETWORK | NEEDS_COLLECTIVE,
     .advice = "an offloaded allreduce on several node counts"},
    {"nic.latency", 200 * NS, NEEDS_NETWORK, "a ping-pong and a message rate between nodes",
     20 * NS, 200 * US, .thresholds = BY(INLINE) | BY(COPIED) | BY(EAGER) | BY(UNRECEIPTED), SKETCHED},
    {"nic.message_rate", 10 * NS, NEEDS_NETWORK | NEEDS_CROWD | NEEDS_FULL_NODES, "the message rate of many pairs",
     1 * NS, 10 * US, SKETCHED, .is_ceiling = true},
    {"mpi.send_overhead", 200 * NS, NEEDS_NETWORK, "the message rate of one pair",
     20 * NS, 50 * US, .thresholds = BY(UNRECEIPTED), SKETCHED, .is_firm = true,
     .twin = "mpi.receive_overhead"},
    {"mpi.overhead_per_byte", AT_GB_PER_SECOND(20), NEEDS_NETWORK, "a ping-pong with messages of a few KiB",
     GB_PER_SECOND(0.2, 1000), .thresholds = BY(COPIED), SKETCHED},
    {"mpi.shared_overhead", 100 * NS, NEEDS_NEIGHBORS, "the message rate of one pair inside a node",
     10 * NS, 10 * US, SKETCHED},
    {"collectives.step_cost", 200 * NS, NEEDS_COLLECTIVE, "a small allreduce and a message rate",
     10 * NS, 20 * US, SKETCHED},
    {"collectives.copy_cost", 20 * NS, NEEDS_COLLECTIVE, "Bruck's alltoall with small blocks",
     2 * NS, 2 * US, SKETCHED, .is_firm = true},
    {"collectives.page_bandwidth", AT_GB_PER_SECOND(2), NEEDS_COLLECTIVE, "an allreduce of some hundred MiB",
     GB_PER_SECOND(0.3, 30), .thresholds = BY(REUSED), SKETCHED},
    {"rma.access_cost", 100 * NS, NEEDS_ONE_SIDED, "the latency and the rate of puts", .least = 1 * NS, .most = 20 * US},
    {"rma.flush_cost", 300 * NS, NEEDS_ONE_SIDED, "the latency and the rate of puts", .least = 1 * NS, .most = 50 * US},
    {"nic.atomic_time", 400 * NS, NEEDS_ONE_SIDED | NEEDS_ATOMICS,
     "the latency of puts, and of atomics that nic.atomics offers", .least = 10 * NS, .most = 20 * US},
    {"gpu.link_latency", 2 * US, NEEDS_GPU_MPI | NEEDS_NEIGHBORS, "a ping-pong between a node's GPUs",
     200 * NS, 200 * US, .thresholds = BY(EAGER)},
    {"gpu.link_bandwidth", AT_GB_PER_SECOND(100), NEEDS_GPUS | NEEDS_NEIGHBORS, "a ping-pong between a node's GPUs",
     GB_PER_SECOND(2, 2000), .is_specified = true},
    {"gpu.bus_latency", 500 * NS, NEEDS_GPU_MPI | NEEDS_NETWORK, "ping-pongs between nodes, of hosts and GPUs",
     5 * NS, 200 * US, .thresholds = BY(EAGER)},
    {"gpu.bus_bandwidth", AT_GB_PER_SECOND(25), NEEDS_GPUS | NEEDS_NETWORK,
     "ping-pongs between nodes, of hosts and GPUs",
     GB_PER_SECOND(1, 128), .is_ceiling = true, .is_specified = true},
    {"gpu.launch_cost", 5 * US, NEEDS_GPU_MPI | NEEDS_COLLECTIVE, "a small allreduce by MPI on GPUs",
     .least = 200 * NS, .most = 200 * US},
    {"gpu.reduce_bandwidth", AT_GB_PER_SECOND(100), NEEDS_GPU_MPI | NEEDS_REDUCTION, "a large allreduce by MPI on GPUs",
     GB_PER_SECOND(0.5, 4000), .level = SHARE_UNSAID},
    {"nccl.launch_cost", 6 * US, NEEDS_KERNELS, "NCCL's small collectives in one node",
     .least = 1 * US, .most = 200 * US},
    {"nccl.link_latency", 1 * US, NEEDS_KERNELS | NEEDS_NEIGHBORS, "NCCL's allreduce in one node", 100 * NS, 100 * US,
     .keeps_sizes = true},
    {"nccl.network_latency", 4 * US, NEEDS_KERNELS | NEEDS_NETWORK, "NCCL's allreduce between nodes", 200 * NS, 200 * US,
     .keeps_sizes = true},
    {"nccl.proxy_cost", 1 * US, NEEDS_SENDS | NEEDS_NETWORK, "NCCL's small alltoalls between nodes",
     50 * NS, 50 * US, .is_firm = true},
    {"nccl.bandwidth", AT_GB_PER_SECOND(200), NEEDS_KERNELS | NEEDS_NEIGHBORS, "NCCL's large collectives in one node",
     GB_PER_SECOND(16, 1024), .is_ceiling = true},
    {"nccl.send_bandwidth", AT_GB_PER_SECOND(10), NEEDS_SENDS | NEEDS_NETWORK, "NCCL's large alltoalls between nodes",
     GB_PER_SECOND(1, 64), .is_ceiling = true},
};
// clang-format on
G_STATIC_ASSERT(G_N_ELEMENTS(kinds) <= MOST_PARAMETERS);

bool fit_keeps(const Fit *fit, const char *name) {
  return g_ptr_array_find((GPtrArray *)fit->kept, key_find(name, NULL), NULL);
}

static bool is_inverse(const Key *key) {
  return key->kind == KIND_Rate || key->kind == KIND_Bandwidth || key->kind == KIND_BandwidthBySize;
}

static bool is_whole(const Key *key) { return key->kind == KIND_Time || key->kind == KIND_Rate; }
static bool goes_by_size(const Key *key) { return key->kind >= KIND_TimeBySize; }

static SizePieces read_pieces(const Key *key, const Settings *settings) {
  const void *place = (const char *)settings + key->offset;
  if (goes_by_size(key)) return *(const SizePieces *)place;
  return (SizePieces){1, {{0, is_whole(key) ? (double)*(const SimTime *)place : *(const ByteTime *)place}}};
}

static void write_pieces(const Key *key, const SizePieces *pieces, Settings *settings) {
  void *place = (char *)settings + key->offset;
  if (goes_by_size(key))
    *(SizePieces *)place = *pieces;
  else if (is_whole(key))
    *(SimTime *)place = llround(pieces->pieces[0].value);
  else
    *(ByteTime *)place = pieces->pieces[0].value;
}

static Needs parts_of(const Series *series) {
  const Experiment *is = &series->is;
  return (is->loop == LOOP_ONE_SIDED ? NEEDS_ONE_SIDED : 0) | (is_atomic(is) ? NEEDS_ATOMICS : 0) |
         (series->on_gpus ? NEEDS_GPUS | (series->by_kernels ? NEEDS_KERNELS : NEEDS_GPU_MPI) : 0) |
         (series->by_kernels && is->collective & (ALLTOALLS | GATHERS | SCATTERS) ? NEEDS_SENDS : 0);
}

// The host's own costs are a small part of a time on GPUs, and would only trade against theirs.
static bool bears_on_gpus(const ParameterKind *kind, const Series *series) {
  if (kind->needs >= NEEDS_ONE_SIDED || g_pattern_match_simple("network.*bandwidth", kind->name)) return true;
  return !series->by_kernels && g_str_equal(kind->name, "mpi.send_overhead");
}

bool parameter_counts_in(const Parameter *parameter, const Series *series) {
  const Experiment *is = &series->is;
  const ParameterKind *kind = parameter->kind;
  if (is->loop > LOOP_COLLECTIVE) return is->loop == LOOP_MEMORY && kind->is_of_memory;
  if (series->on_gpus && !bears_on_gpus(kind, series)) return false;
  bool between_nodes = node_count(is) > 1, streams_across = is->loop == LOOP_STREAM && node_count(is) == 2;
  Needs has = (between_nodes ? NEEDS_NETWORK : 0) | (is->ranks_per_node > 1 ? NEEDS_FULL_NODES : 0) |
              (is->ranks_per_node > 1 && !streams_across ? NEEDS_NEIGHBORS : 0) | (is_pair(is) ? 0 : NEEDS_CROWD) |
              (is->loop == LOOP_COLLECTIVE ? NEEDS_COLLECTIVE : 0) |
              (is->collective & REDUCTIONS ? NEEDS_REDUCTION : 0) | parts_of(series);
  return (kind->needs & ~has) == 0 && (kind->level == SHARE_UNSAID || is->ranks > 2 || kind->level == series->shared);
}

static bool is_seen_by_ping_pong(const Fit *fit, const Parameter *parameter) {
  EACH_SERIES(series, fit->measurements->series)
  if (!series->is.checks && series->is.loop == LOOP_PING_PONG && parameter_counts_in(parameter, series)) return true;
  return false;
}

// A pair that was faster than the specification overrules it.
static double least_by_specification(const Fit *fit, const Parameter *parameter) {
  double least = parameter->start.pieces[parameter->start.count - 1].value;
  EACH_SERIES(series, fit->measurements->series) {
    if (series->is.checks || series->is.loop > LOOP_STREAM || !parameter_counts_in(parameter, series)) continue;
    if (series->is.loop == LOOP_ONE_SIDED) continue; // a put may return before it has left
    const Settings *settings = platform_settings(fit->platform);
    double rails = settings->mpi.rails == RAILS_NEAREST ? 1
                   : settings->mpi.most_rails > 0       ? (double)settings->mpi.most_rails
                                                        : series->nics;
    EACH_POINT(point, series)
    if (rails * point->seconds * SECOND < 0.97 * least * (double)point->bytes) return 0;
  }
  return least;
}

static void set_bounds(const Fit *fit, Parameter *parameter) {
  const ParameterKind *kind = parameter->kind;
  double start = parameter->start.pieces[0].value;
  parameter->least = kind->least > 0 ? kind->least : kind->typical / 30;
  parameter->most = MAX(kind->most > 0 ? kind->most : kind->typical * 100, start);
  if (start > 0) parameter->least = MIN(parameter->least, start);
  if (kind->is_specified && platform_setting(fit->platform, key_index(parameter->key)).source == SOURCE_FILE &&
      !platform_is_calibrated(fit->platform))
    parameter->least = MAX(parameter->least, least_by_specification(fit, parameter));
}

// A link without a limit stays so, and sizes that a base tells apart are replaced only from a ping-pong.
static bool can_be_fitted(const Fit *fit, const Parameter *parameter, const Settings *settings) {
  double start = parameter->start.pieces[0].value;
  if (key_unmet_condition(parameter->key, settings) != NULL || start == SETTING_AUTO) return false;
  if (start == 0 && is_inverse(parameter->key) && (!parameter->kind->is_ceiling || parameter->kind->is_specified))
    return false;
  return parameter->start.count == 1 || parameter->kind->keeps_sizes || is_seen_by_ping_pong(fit, parameter);
}

static bool has_gpu_series(const Fit *fit) {
  EACH_SERIES(series, fit->measurements->series) if (!series->is.checks && series->on_gpus) return true;
  return false;
}

GArray *parameters_new(const Fit *fit) {
  g_autofree Settings *settings = g_memdup2(platform_settings(fit->platform), sizeof(Settings));
  if (!fit_keeps(fit, "node.rank_cache")) settings->node.rank_cache = 1;
  if (!fit_keeps(fit, "collectives.scratch_limit")) settings->collectives.scratch_limit = 1;
  bool has_gpus = has_gpu_series(fit);
  if (has_gpus) settings->placement.buffers = BUFFERS_ON_GPU;
  GArray *parameters = g_array_sized_new(false, true, sizeof(Parameter), MOST_PARAMETERS);
  for (const ParameterKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
    Parameter parameter = {kind, key_find(kind->name, NULL), kind->twin != NULL ? key_find(kind->twin, NULL) : NULL,
                           .number = (int)parameters->len};
    parameter.start = read_pieces(parameter.key, settings);
    bool is_of_gpus = kind->needs & (NEEDS_GPUS | NEEDS_GPU_MPI | NEEDS_KERNELS | NEEDS_SENDS);
    if (!can_be_fitted(fit, &parameter, settings) || (is_of_gpus && !has_gpus)) continue;
    bool is_kept = fit_keeps(fit, kind->name) || (kind->twin != NULL && fit_keeps(fit, kind->twin));
    parameter.verdict = is_kept ? VERDICT_KEPT : VERDICT_UNMEASURED;
    set_bounds(fit, &parameter);
    for (guint index = 0; kind->level != SHARE_UNSAID && !is_kept && index < parameters->len; index++) {
      const Parameter *other = &g_array_index(parameters, Parameter, index);
      if (other->kind->level != SHARE_UNSAID && other->key->kind == parameter.key->kind) parameter.nearer = other;
    }
    g_array_append_val(parameters, parameter);
  }
  return parameters;
}

// ---- Under a guess

bool parameter_has_piece(const Parameter *parameter, int piece) {
  if (parameter->kind->keeps_sizes) return piece < parameter->start.count;
  return piece == 0 || (goes_by_size(parameter->key) && parameter->kind->thresholds >> (piece - 1) & 1);
}

static double first_value(const Fit *fit, const Parameter *parameter) {
  double value = fit->guess.values[parameter->number][0];
  return value > 0 ? value : parameter_prior(fit, parameter, 0);
}

static bool is_fitted_or_raised(const Fit *fit, const Parameter *parameter) {
  return fit->guess.values[parameter->number][0] > 0 || first_value(fit, parameter) != parameter->start.pieces[0].value;
}

// Cores that are further apart are no quicker than nearer ones.
double parameter_prior(const Fit *fit, const Parameter *parameter, int piece) {
  const double *values = fit->guess.values[parameter->number];
  if (parameter->kind->keeps_sizes) return parameter->start.pieces[piece].value;
  for (int before = piece - 1; before > 0; before--)
    if (values[before] > 0) return values[before];
  if (piece > 0) return first_value(fit, parameter);
  const Parameter *nearer = parameter->nearer;
  double start = parameter->start.pieces[0].value;
  return nearer != NULL && is_fitted_or_raised(fit, nearer) ? MAX(start, first_value(fit, nearer)) : start;
}

// A protocol that would end after the next has no piece.
SizePieces parameter_pieces(const Fit *fit, const Parameter *parameter) {
  const Guess *guess = &fit->guess;
  SizePieces pieces = {1, {{0, first_value(fit, parameter)}}};
  for (int piece = 1; piece < PIECES; piece++) {
    if (guess->values[parameter->number][piece] == 0) continue;
    Bytes from =
        parameter->kind->keeps_sizes ? parameter->start.pieces[piece].from : threshold_size(guess, piece - 1) + 1;
    while (pieces.pieces[pieces.count - 1].from >= from) pieces.count--;
    pieces.pieces[pieces.count].from = from;
    pieces.pieces[pieces.count++].value = guess->values[parameter->number][piece];
  }
  return pieces.count > 1 || is_fitted_or_raised(fit, parameter) ? pieces : parameter->start;
}

bool parameter_has_moved(const Fit *fit, const Parameter *parameter) {
  return parameter_pieces(fit, parameter).count > parameter->start.count || is_fitted_or_raised(fit, parameter);
}

void parameter_apply(const Fit *fit, const Parameter *parameter, Settings *settings) {
  if (parameter->verdict == VERDICT_KEPT) return;
  SizePieces pieces = parameter_pieces(fit, parameter);
  write_pieces(parameter->key, &pieces, settings);
  if (parameter->twin == NULL) return;
  if (!parameter_has_moved(fit, parameter)) pieces = read_pieces(parameter->twin, platform_settings(fit->platform));
  write_pieces(parameter->twin, &pieces, settings);
}

static char *number_text(const Key *key, double time, int digits) {
  if (is_inverse(key) && time == 0) return g_strdup("unlimited");
  double value = is_inverse(key) ? SECOND / time : time;
  double unit = value > 0 ? pow(10, floor(log10(value)) + 1 - digits) : 1;
  return format_quantity(round(value / unit) * unit, !is_inverse(key)         ? QUANTITY_TIME
                                                     : key->kind == KIND_Rate ? QUANTITY_RATE
                                                                              : QUANTITY_BANDWIDTH);
}

char *size_text(Bytes bytes) {
  int shift = bytes % (1 << 20) == 0 ? 2 : bytes % (1 << 10) == 0;
  return g_strdup_printf("%ld%s", bytes >> 10 * shift, (const char *[]){"B", "KiB", "MiB"}[shift]);
}

char *parameter_text(const Fit *fit, const Parameter *parameter, int digits) {
  SizePieces value = parameter_pieces(fit, parameter);
  GString *text = g_string_new("");
  for (int index = 0; index < value.count; index++) {
    g_autofree char *number = number_text(parameter->key, value.pieces[index].value, digits);
    g_autofree char *from = size_text(value.pieces[index].from);
    if (index > 0) g_string_append_printf(text, ", %s: ", from);
    g_string_append(text, number);
  }
  return g_string_free(text, false);
}

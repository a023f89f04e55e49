// Builds the schedules that sketches are traced from, and no more of them than it must: one size stands for its
// neighbours, and where all ranks do alike, one node stands for all.
#include "calibrate/sketch/sketch.h"
#include "smpi3/coll/selection/selection.h"

// A plan of more steps than the first two stands for sizes up to 8 and 256 times its own.
enum { FEW_STEPS = 1000, MANY_STEPS = 20000, MOST_STEPS = 1200000, MOST_STEPS_IF_SCALABLE = 60000 };

static bool is_described(const Settings *s, const Series *series) {
  return s->placement.buffers == BUFFERS_ON_HOST && s->network.model != NETWORK_LOGGP &&
         s->network.topology != TOPOLOGY_SIMGRID && s->network.plugin[0] == '\0' && s->nic.plugin[0] == '\0' &&
         (series->is.loop == LOOP_COLLECTIVE || loop_as_schedule(series, &(double){0}) != NULL);
}

Seating *seating_new(const Job *base, const Series *series) {
  g_autoptr(Seating) seating = g_new0(Seating, 1);
  seating->series = series;
  MachineJob job = {.ranks = series->job_ranks, .ranks_per_node = series->job_ranks_per_node, .seats = series->seats};
  for (int order = 0; order < NODE_ORDERS; order++) {
    char *scattering[] = {order == NODES_SCATTERED ? "placement.nodes=random" : NULL, NULL};
    g_auto(GStrv) overrides = series_overrides(base, series, scattering);
    Platform *platform = seating->platforms[order] =
        platform_load(base->platform, (const char *const *)overrides, NULL);
    if (platform == NULL || !is_described(platform_settings(platform), series)) return NULL;
    if ((seating->machines[order] = machine_new(platform, &job, NULL)) == NULL) return NULL;
  }
  seating->settings = g_memdup2(platform_settings(seating->platforms[0]), sizeof(Settings));
  seating->settings->node.rank_cache = seating->machines[0]->hardware.settings->node.rank_cache;
  return g_steal_pointer(&seating);
}

void seating_free(Seating *seating) {
  for (int order = 0; order < NODE_ORDERS; order++) {
    g_clear_pointer(&seating->machines[order], machine_free);
    g_clear_pointer(&seating->platforms[order], platform_free);
  }
  g_free(seating->settings);
  g_free(seating);
}

bool seating_offloads(const Seating *seating, Bytes bytes) {
  const Settings *s = seating->settings;
  const Experiment *is = &seating->series->is;
  if (is->loop != LOOP_COLLECTIVE) return false;
  bool by_switches = s->network.offload == NETWORK_OFFLOAD_REDUCE && bytes <= s->network.offload_largest &&
                     is->collective & (SMPI3_BARRIER | SMPI3_BCAST | SMPI3_REDUCE | SMPI3_ALLREDUCE);
  return (by_switches && is->algorithm == NULL) ||
         (s->nic.offload == NIC_OFFLOAD_TRIGGERED && s->nic.offload_blocking && bytes <= s->nic.offload_largest);
}

static Scenario scenario_of(const Seating *seating, const Choice *choice, Bytes bytes) {
  const Experiment *is = &seating->series->is;
  Scenario scenario = {choice->collective, choice,    seating->series->job_ranks,
                       .bytes = bytes + 1, .unit = 1, .machine = seating->machines[0]};
  if (is->loop != LOOP_COLLECTIVE) return scenario;
  scenario.unit = is->collective & REDUCTIONS ? element_bytes(is, bytes) : 1;
  bool is_cut = is->collective & REDUCE_SCATTERS && !is->sizes_of_blocks;
  scenario.bytes = MAX(bytes / scenario.unit / (is_cut ? is->ranks : 1), 1) * scenario.unit;
  return scenario;
}

// ---- One node for all

static int count_of(const Plan *plan, int rank, StepKind kind, GArray *indexes) {
  for (int index = 0; index < plan->ranks[rank].steps.count; index++)
    if (plan_step(plan, (StepId){rank, index})->kind == kind) g_array_append_val(indexes, index);
  return (int)indexes->len;
}

// A rank's n-th receive takes the n-th send of the rank that sits on the first node as its peer does on its own.
static bool match_in_order(Plan *plan, int ranks) {
  g_autoptr(GArray) sends = g_array_new(false, false, sizeof(int));
  for (int rank = 0; rank < ranks; rank++) count_of(plan, rank, STEP_SEND, sends);
  guint each = sends->len / (guint)ranks;
  plan->partners = g_new(StepId, plan->step_count);
  for (int rank = 0; rank < ranks; rank++) {
    g_autoptr(GArray) receives = g_array_new(false, false, sizeof(int));
    if ((guint)count_of(plan, rank, STEP_RECEIVE, receives) * (guint)ranks != sends->len) return false;
    for (guint turn = 0; turn < each; turn++) {
      StepId receive = {rank, g_array_index(receives, int, turn)}, send = {plan_step(plan, receive)->peer % ranks, 0};
      int *index = &g_array_index(sends, int, (guint)send.rank *each + turn);
      send.index = *index;
      if (send.index == NO_STEP || send.index >= plan->ranks[send.rank].steps.count) return false;
      plan->partners[plan_number(plan, send)] = receive;
      plan->partners[plan_number(plan, receive)] = send;
      *index = NO_STEP;
    }
  }
  return true;
}

static bool build_first_node(Plan *plan, const Scenario *scenario, int ranks) {
  *plan = (Plan){scenario, .ranks = g_new0(RankPlan, scenario->ranks)};
  for (int rank = 0; rank < ranks; rank++) {
    g_autofree char *fault = plan_build_rank(plan, rank);
    if (fault != NULL) return false;
  }
  return match_in_order(plan, ranks);
}

// ---- One size for its neighbours

// What the first rank, the first of the second node and the last show of a plan.
typedef struct {
  const Choice *choice;
  int root_steps, leader_steps, other_steps;
  bool is_even;
  Bytes bytes, footprint, scratch;
} Glance;

static Glance glance_at(const Scenario *scenario) {
  Plan plan = {scenario, .ranks = g_new0(RankPlan, scenario->ranks)};
  int last = scenario->ranks - 1, leader = MIN(scenario->machine->nodes->ranks_per_node, last);
  g_free(plan_build_rank(&plan, 0));
  g_free(plan_build_rank(&plan, leader));
  if (last > leader) g_free(plan_build_rank(&plan, last));
  int root = plan.ranks[0].steps.count, second = plan.ranks[leader].steps.count, other = plan.ranks[last].steps.count;
  const Bytes *areas = plan.ranks[0].described.area_bytes;
  Glance glance = {plan.choice,
                   root,
                   second,
                   other,
                   MAX(abs(root - second), abs(root - other)) <= 2 + root / 2,
                   scenario->bytes,
                   areas[AREA_OUTPUT] + (scenario->collective == SMPI3_BCAST ? 0 : areas[AREA_INPUT]),
                   MAX(plan.ranks[0].steps.scratch_bytes,
                       MAX(plan.ranks[leader].steps.scratch_bytes, plan.ranks[last].steps.scratch_bytes))};
  plan_clear(&plan);
  return glance;
}

static void count_messages(const Plan *plan, int ranks, Sketch *sketch) {
  double count = 0, bytes = 0;
  for (StepId id = {0, 0}; id.rank < ranks; id.rank++)
    for (id.index = 0; id.index < plan->ranks[id.rank].steps.count; id.index++)
      if (plan_step(plan, id)->kind == STEP_SEND) count++, bytes += (double)plan_step(plan, id)->bytes;
  sketch->messages = count * plan->scenario->ranks / MAX(ranks, 1);
  sketch->mean_bytes = bytes / MAX(count, 1);
}

// Returns how many steps it took.
static int trace(const Seating *seating, const Scenario *scenario, Glance glance, int most_steps, Sketch *sketch) {
  const Nodes *nodes = seating->machines[0]->nodes;
  int ranks = scenario->ranks, in_node = nodes->ranks_per_node;
  double steps = (double)glance.other_steps * ranks + glance.root_steps +
                 (double)glance.leader_steps * (glance.is_even ? 0 : nodes->used);
  bool folds = steps > MANY_STEPS && glance.is_even && !(scenario->collective & ROOTED) && ranks % in_node == 0 &&
               nodes->seats[in_node - 1].node == nodes->seats[0].node && steps / nodes->used <= most_steps;
  Plan plan = {0};
  if (folds && build_first_node(&plan, scenario, in_node)) {
    ranks = in_node;
  } else {
    if (folds) plan_clear(&plan);
    if (steps > most_steps) return 0;
    g_autofree char *fault = plan_build(&plan, scenario);
    if (fault != NULL) ranks = 0;
  }
  count_messages(&plan, ranks, sketch);
  if (ranks > 0) sketch->terms = path_trace(&plan, ranks, seating, sketch);
  int count = plan.step_count;
  plan_clear(&plan);
  return count;
}

// A longer schedule of one algorithm has more segments.
static Sketch scaled(const Sketch *sketch, Glance traced, Glance glance, bool has_extra_byte) {
  double longer = (double)glance.root_steps / MAX(traced.root_steps, 1);
  double larger = (double)(glance.bytes - has_extra_byte) / (double)MAX(traced.bytes - has_extra_byte, 1);
  return (Sketch){g_array_ref(sketch->terms),    larger / longer,
                  sketch->weight_scale * longer, glance.footprint,
                  sketch->messages * longer,     .mean_bytes = sketch->mean_bytes * larger / longer};
}

static bool is_near(const Seating *seating, Glance traced, Glance glance, int steps) {
  const Settings *s = seating->settings;
  Bytes reach = steps <= FEW_STEPS ? 1 : steps <= MANY_STEPS ? 8 : 256;
  return traced.root_steps == glance.root_steps && traced.bytes > 1 && glance.bytes <= traced.bytes * reach &&
         is_eager_at(s, traced.bytes, SHARE_NODE) == is_eager_at(s, glance.bytes, SHARE_NODE) &&
         is_eager_at(s, traced.bytes, SHARE_NETWORK) == is_eager_at(s, glance.bytes, SHARE_NETWORK);
}

void sketches_trace(const Seating *seating, const Choice *choice, Sketch *sketches) {
  const Series *series = seating->series;
  bool is_loop = series->is.loop != LOOP_COLLECTIVE;
  double turns = 1;
  if (choice == NULL)
    choice = is_loop ? loop_as_schedule(series, &turns) : choice_named(series->is.collective, "auto", NULL);
  const Sketch *last = NULL;
  Glance traced = {0};
  int steps = 0;
  for (guint index = 0; index < series->points->len; index++) {
    Scenario scenario = scenario_of(seating, choice, point_at(series, index)->bytes);
    Sketch *sketch = &sketches[index];
    *sketch = (Sketch){.cannot_serve = plan_needs(&scenario) != NULL};
    if (sketch->cannot_serve) continue;
    Glance glance = glance_at(&scenario);
    bool is_scalable = last != NULL && glance.choice == traced.choice && traced.bytes > 1;
    if (!is_scalable || !is_near(seating, traced, glance, steps)) {
      *sketch = (Sketch){NULL, 1, 1 / turns, .footprint = glance.footprint};
      bool has_grown = is_scalable && glance.root_steps > traced.root_steps && traced.bytes > 64 << 10;
      int taken = trace(seating, &scenario, glance, has_grown ? MOST_STEPS_IF_SCALABLE : MOST_STEPS, sketch);
      if (sketch->terms != NULL) last = sketch, traced = glance, steps = taken;
    }
    if (sketch->terms == NULL && is_scalable) *sketch = scaled(last, traced, glance, is_loop);
    sketch->scratch = glance.scratch;
  }
}

void sketch_clear(Sketch *sketch) { g_clear_pointer(&sketch->terms, g_array_unref); }

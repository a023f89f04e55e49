// Runs an algorithm for every rank, and matches the messages.
#include "workbench/plan/plan.h"

#include "smpi3/coll/selection/selection.h"

#include <inttypes.h>

enum { SAMPLES = 8, BATCH_STEPS = 1024, BYTES_A_STEP = 128 };

typedef struct {
  Builder builder;
  Plan *plan;
  int rank;
  double enough_steps; // of a sample, which then stops
} PlanBuilder;

static void forget(Builder *builder) {
  if ((double)builder->flushed > ((PlanBuilder *)builder)->enough_steps) builder_fail(builder, "is enough");
}

static int place(Builder *builder, int member, Smpi3Level level) {
  PlanBuilder *host = (PlanBuilder *)builder;
  host->plan->asked |= ASKED_PLACES;
  return scenario_place(host->plan->scenario, scenario_member(host->plan->scenario, host->rank, member), level);
}

static Smpi3Hardware machine(Builder *builder) {
  Plan *plan = ((PlanBuilder *)builder)->plan;
  plan->asked |= ASKED_PLACES | ASKED_NETWORK;
  return scenario_machine(plan->scenario);
}

static int distance(Builder *builder, int member, int other) {
  PlanBuilder *host = (PlanBuilder *)builder;
  const Scenario *scenario = host->plan->scenario;
  host->plan->asked |= ASKED_PLACES | ASKED_NETWORK;
  return scenario_distance(scenario, scenario_member(scenario, host->rank, member),
                           scenario_member(scenario, host->rank, other));
}

// A machine that is made up has switches that take all but a program's own operations.
static const char *switches_lack(const Smpi3Call *call) {
  const Scenario *scenario = ((PlanBuilder *)call->team.builder)->plan->scenario;
  if (scenario->ordered && call->collective & REDUCTIONS) return "a predefined operation";
  return scenario->machine != NULL ? switches_lack_by_settings(scenario->machine->hardware.settings, call) : NULL;
}

// The team's first rank stands in for the switches: it hears from all, reduces in their order, and answers all.
static void stand_in_for_switches(const Smpi3Call *call) {
  bool reduces = call->collective & REDUCTIONS;
  Smpi3Span total = smpi3_scratch(call, call->input.bytes), incoming = smpi3_scratch(call, reduces ? total.bytes : 0);
  Smpi3Call other = *call;
  smpi3_copy(call, total, call_contribution(call), SMPI3_AT_ONCE);
  for (other.rank = 1; other.rank < call->size; other.rank++) {
    smpi3_fence(call);
    Smpi3Span into = smpi3_slice(reduces ? incoming : total, 0, call_contribution(&other).bytes);
    Smpi3Step received = smpi3_receive(call, into, other.rank, SMPI3_AT_ONCE);
    if (reduces) smpi3_reduce(call, total, total, incoming, received);
  }
  smpi3_fence(call);
  other.output = total;
  for (other.rank = 1; other.rank < call->size; other.rank++)
    smpi3_send(call, call_result(&other), other.rank, SMPI3_AT_ONCE);
  if (call_result(call).bytes > 0) smpi3_copy(call, call->output, total, SMPI3_AT_ONCE);
}

static bool in_switches(const Smpi3Call *call) {
  ((PlanBuilder *)call->team.builder)->plan->in_switches = true;
  if (call->rank == 0)
    stand_in_for_switches(call);
  else
    smpi3_receive(call, call_result(call), 0, smpi3_send(call, call_contribution(call), 0, SMPI3_AT_ONCE));
  return true;
}

static Partitions *partitions(Builder *builder) {
  PlanBuilder *host = (PlanBuilder *)builder;
  return &host->plan->partitions[scenario_own_group(host->plan->scenario, host->rank).first > 0];
}

static void open_builder(PlanBuilder *host, Plan *plan, int rank, RankPlan *part, Smpi3Call *call) {
  static const BuilderHost callbacks = {forget, place, machine, distance, switches_lack, in_switches, partitions, NULL};
  scenario_describe(plan->scenario, rank, &part->described);
  builder_init(&host->builder, &callbacks, &part->steps, INT_MAX);
  memcpy(host->builder.area_bytes, part->described.area_bytes, sizeof host->builder.area_bytes);
  host->builder.blocking = true;
  host->builder.user_operation = plan->scenario->ordered;
  host->builder.may_regroup = plan->scenario->exact || selection_settings()->collectives.regroup;
  host->plan = plan;
  host->rank = rank;
  host->enough_steps = G_MAXDOUBLE;
  *call = part->described.call;
  builder_adopt(&host->builder, call);
}

const char *plan_needs(const Scenario *scenario) { return plan_needs_asking(scenario, &(Asked){0}); }

const char *plan_needs_asking(const Scenario *scenario, Asked *asked) {
  Plan plan = {.scenario = scenario};
  RankPlan part = {0};
  PlanBuilder host;
  Smpi3Call call;
  open_builder(&host, &plan, scenario->root, &part, &call);
  bool is_free = scenario->choice->algorithm == NULL || call_is_trivial(&call);
  const char *lack = is_free ? NULL : choice_needs(scenario->choice, &call);
  *asked |= plan.asked;
  scenario_release(&part.described);
  plan_clear(&plan);
  return lack;
}

// Leaves the plan's `choice` at what the root's rules chose.
static char *run_algorithm(PlanBuilder *host, Smpi3Call *call) {
  const Choice *choice = host->plan->scenario->choice;
  if (choice->algorithm == NULL && !call_is_trivial(call)) choice = selection_by_settings(call, true);
  if (host->rank == host->plan->scenario->root) host->plan->choice = choice;
  return builder_build(call, choice);
}

// Counts the steps of one of a few ranks, up to a little over `enough`, and the other memory that its plan takes.
static double sample_steps(Plan *plan, int64_t sample, double enough, size_t *other_bytes) {
  const Scenario *scenario = plan->scenario;
  RankPlan part = {0};
  PlanBuilder host;
  Smpi3Call call;
  open_builder(&host, plan, (int)((scenario->root + 1 + sample * 1000003) % scenario->ranks), &part, &call);
  host.builder.batch = BATCH_STEPS;
  host.enough_steps = enough;
  g_free(run_algorithm(&host, &call));
  int lists = call.neighbors == NULL ? (part.described.offsets[0] != NULL) + (part.described.offsets[1] != NULL) : 0;
  *other_bytes = sizeof part + sizeof(int64_t) * (size_t)lists * (size_t)scenario->ranks;
  double steps = (double)(host.builder.flushed + part.steps.count);
  scenario_release(&part.described);
  steps_clear(&part.steps);
  return steps;
}

double plan_estimate_steps(const Scenario *scenario) {
  Plan plan = {.scenario = scenario};
  double steps = 0;
  for (int sample = 1; sample <= SAMPLES; sample++) steps += sample_steps(&plan, sample, G_MAXDOUBLE, &(size_t){0});
  plan_clear(&plan);
  return steps / SAMPLES * scenario->ranks;
}

// Whether every sample has more than its share of the limit or, as the leaders of nodes may, several have far more.
// It spares the time and memory of building up to the limit.
static bool is_plainly_too_large(const Scenario *scenario) {
  enum { SEVERAL = 3, FAR_MORE = 4, MANY_RANKS = 1024 };
  Plan plan = {.scenario = scenario};
  double share = (double)MOST_PLAN_STEPS / scenario->ranks;
  int over = 0, far_over = 0;
  for (int sample = 1; sample <= SAMPLES && far_over < SEVERAL; sample++) {
    size_t other_bytes = 0;
    double steps = sample_steps(&plan, sample, FAR_MORE * share, &other_bytes);
    steps = MAX(steps, (double)other_bytes / BYTES_A_STEP);
    over += steps > share;
    far_over += steps > FAR_MORE * share;
    if (over < sample && scenario->ranks < MANY_RANKS) break; // samples would slow the many small proofs
  }
  plan_clear(&plan);
  return over == SAMPLES || far_over == SEVERAL;
}

static char *refuse_size(Plan *plan) {
  plan->too_large = true;
  return g_strdup_printf("the schedules of %d ranks have over %d steps together, which is the limit",
                         plan->scenario->ranks, MOST_PLAN_STEPS);
}

char *plan_build_rank(Plan *plan, int rank) {
  PlanBuilder host;
  Smpi3Call call;
  RankPlan *part = &plan->ranks[rank];
  open_builder(&host, plan, rank, part, &call);
  g_autofree char *error = run_algorithm(&host, &call);
  if (host.builder.asked_to_regroup) plan->asked |= ASKED_EXACTNESS;
  plan->regroups |= host.builder.has_regrouped;
  part->first = plan->step_count;
  plan->step_count += part->steps.count;
  if (plan->step_count > MOST_PLAN_STEPS) return refuse_size(plan);
  return error != NULL ? g_strdup_printf("rank %d, %s", rank, error) : NULL;
}

char *plan_step_text(const Plan *plan, StepId id) {
  Step step = *plan_step(plan, id);
  if (step.kind <= STEP_RECEIVE) step.peer = scenario_member(plan->scenario, id.rank, step.peer);
  g_autofree char *text = step_text(&step);
  return g_strdup_printf("rank %d, step %d (%s)", id.rank, id.index + 1, text);
}

// ---- Matching. Until a transfer is matched, its entry in `partners` links it to the next in a list.

static const StepId no_step = {NO_STEP, NO_STEP};

static void push(Plan *plan, StepId *list, StepId id) {
  plan->partners[plan_number(plan, id)] = *list;
  *list = id;
}

// Adds a rank's sends, or its receives, to a list for each peer, in the order written.
static void list_by_peer(Plan *plan, int rank, StepKind kind, StepId *lists) {
  for (StepId id = {rank, plan->ranks[rank].steps.count - 1}; id.index >= 0; id.index--)
    if (plan_step(plan, id)->kind == kind)
      push(plan, &lists[scenario_member(plan->scenario, rank, plan_step(plan, id)->peer)], id);
}

static char *unmatched(const Plan *plan, StepId id) {
  g_autofree char *text = plan_step_text(plan, id);
  return g_strdup_printf("%s is unmatched: that rank has no %s for it", text,
                         plan_step(plan, id)->kind == STEP_SEND ? "receive" : "send");
}

static char *different_sizes(const Plan *plan, StepId send, StepId receive) {
  g_autofree char *one = plan_step_text(plan, send), *other = plan_step_text(plan, receive);
  return g_strdup_printf("%s is matched by %s, of another size", one, other);
}

// The link, in a list of receives, that leads to the first on the send's channel; or the link that ends the list.
static StepId *link_for(Plan *plan, StepId *link, StepId send) {
  while (link->rank != NO_STEP && plan_step(plan, *link)->channel != plan_step(plan, send)->channel)
    link = &plan->partners[plan_number(plan, *link)];
  return link;
}

static char *match_at(Plan *plan, int target, StepId send, StepId *receives) {
  list_by_peer(plan, target, STEP_RECEIVE, receives);
  while (send.rank != NO_STEP) {
    StepId *link = link_for(plan, &receives[send.rank], send), receive = *link, next = plan_partner(plan, send);
    if (receive.rank == NO_STEP) return unmatched(plan, send);
    if (plan_step(plan, send)->bytes != plan_step(plan, receive)->bytes) return different_sizes(plan, send, receive);
    *link = plan_partner(plan, receive);
    plan->partners[plan_number(plan, send)] = receive;
    plan->partners[plan_number(plan, receive)] = send;
    send = next;
  }
  for (StepId id = {target, 0}; id.index < plan->ranks[target].steps.count; id.index++) {
    const Step *step = plan_step(plan, id);
    StepId left_over =
        step->kind == STEP_RECEIVE ? receives[scenario_member(plan->scenario, target, step->peer)] : no_step;
    if (left_over.rank != NO_STEP) return unmatched(plan, left_over);
  }
  return NULL;
}

static char *match(Plan *plan) {
  int ranks = plan->scenario->ranks;
  g_autofree StepId *sends = g_new(StepId, (guint)ranks), *receives = g_new(StepId, (guint)ranks);
  for (int rank = 0; rank < ranks; rank++) sends[rank] = receives[rank] = no_step;
  plan->partners = g_new(StepId, plan->step_count);
  for (int rank = ranks - 1; rank >= 0; rank--) list_by_peer(plan, rank, STEP_SEND, sends);
  char *fault = NULL;
  for (int rank = 0; rank < ranks && fault == NULL; rank++) fault = match_at(plan, rank, sends[rank], receives);
  return fault;
}

char *plan_build(Plan *plan, const Scenario *scenario) {
  *plan = (Plan){.scenario = scenario};
  if (is_plainly_too_large(scenario)) return refuse_size(plan);
  plan->ranks = g_new0(RankPlan, scenario->ranks);
  char *fault = NULL;
  for (int rank = 0; rank < scenario->ranks && fault == NULL; rank++) fault = plan_build_rank(plan, rank);
  return fault != NULL ? fault : match(plan);
}

void plan_clear(Plan *plan) {
  for (int rank = 0; plan->ranks != NULL && rank < plan->scenario->ranks; rank++) {
    scenario_release(&plan->ranks[rank].described);
    steps_clear(&plan->ranks[rank].steps);
  }
  g_free(plan->ranks);
  g_free(plan->partners);
  partitions_clear(&plan->partitions[0]);
  partitions_clear(&plan->partitions[1]);
}

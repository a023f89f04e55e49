// Finds a plan's critical path. The schedules advance in rounds, each with the messages whose two ends have begun, and
// those of a round queue for each other. Every step extends the path that held it up longest.
#include "calibrate/sketch/sketch.h"
#include "smpi3/coll/schedule/frontier.h"

#include <math.h>

enum { NO_LINK = -1, NOT_BEGUN = -2 };

// A path is its last link, which is a term and the path before it.
typedef struct {
  double time;
  int before;
  Term term;
} Link;

typedef struct {
  Frontier frontier;
  int path;               // to the end of its steps so far
  int begun[2], sends[2]; // of its sends inside the node and beyond: so far, and in the round
  bool is_due;
} Tracer;

typedef struct {
  StepId send, receive;
  int turn, order;
  bool is_far;
  int *counters[QUEUES + 1]; // the last is the receiver's NIC
} Transfer;

typedef struct {
  const Plan *plan;
  const Seating *seating;
  const Sketch *sketch;
  Tracer *ranks;
  int *begun, *turns; // by step: the path to its start, and its place among its rank's sends
  GArray *links, *due, *round;
  int *counters; // for each rank, NIC, domain and node: the load of the round, and the last place given
  Hop *hops;
} Trace;

static double time_of(const Trace *trace, int path) {
  return path == NO_LINK ? 0 : g_array_index(trace->links, Link, path).time;
}

// The rank takes the new path if that is longer than the one it has. Scattered nodes tell more routes apart.
static void extend(Trace *trace, int rank, int before, Term term) {
  double time = time_of(trace, before) + term_cost(&term, trace->sketch, trace->seating, NODES_SCATTERED) + 1;
  if (time <= time_of(trace, trace->ranks[rank].path)) return;
  trace->ranks[rank].path = (int)trace->links->len;
  g_array_append_vals(trace->links, &(Link){time, before, term}, 1);
}

static void add_work(Trace *trace, int rank, Term work[2]) {
  for (TermKind kind = TERM_COPIES; kind <= TERM_REDUCTION; kind++) {
    if (work[kind].copies > 0) extend(trace, rank, trace->ranks[rank].path, work[kind]);
    work[kind] = (Term){.kind = kind};
  }
}

static bool is_far(const Trace *trace, StepId id) {
  const Seat *seats = trace->seating->machines[0]->nodes->seats;
  return seats[plan_step(trace->plan, id)->peer].node != seats[id.rank].node;
}

static void begin_transfer(Trace *trace, StepId id, bool sends) {
  StepId partner = plan_partner(trace->plan, id);
  trace->begun[plan_number(trace->plan, id)] = trace->ranks[id.rank].path;
  if (sends) trace->turns[plan_number(trace->plan, id)] = trace->ranks[id.rank].begun[is_far(trace, id)]++;
  if (trace->begun[plan_number(trace->plan, partner)] == NOT_BEGUN) return;
  Transfer transfer = {sends ? id : partner, sends ? partner : id, .order = (int)trace->round->len};
  transfer.turn = trace->turns[plan_number(trace->plan, transfer.send)];
  transfer.is_far = is_far(trace, transfer.receive);
  g_array_append_val(trace->round, transfer);
}

static void begin_steps(Trace *trace, int rank) {
  Tracer *own = &trace->ranks[rank];
  const Steps *steps = &trace->plan->ranks[rank].steps;
  Term work[2] = {{.kind = TERM_COPIES}, {.kind = TERM_REDUCTION}};
  own->is_due = false;
  own->begun[0] = own->begun[1] = 0;
  for (Step *step; (step = frontier_next(&own->frontier, steps)) != NULL;) {
    if (step->kind <= STEP_RECEIVE) {
      add_work(trace, rank, work);
      begin_transfer(trace, (StepId){rank, (int)(step - steps_at(steps, 0))}, step->kind == STEP_SEND);
      continue;
    }
    if (step->kind != STEP_JOIN) {
      work[step->kind == STEP_REDUCE].bytes += (float)step->bytes;
      work[step->kind == STEP_REDUCE].copies++;
    }
    frontier_finish(&own->frontier, steps, step);
  }
  add_work(trace, rank, work);
}

static Sharing distance_between(const Nodes *nodes, RankId one, RankId other) {
  if (nodes->seats[one].node != nodes->seats[other].node) return SHARE_NETWORK;
  const Core *a = nodes_core(nodes, one), *b = nodes_core(nodes, other);
  if (a == b || (a->cache == b->cache && a->cache >= 0)) return SHARE_CACHE;
  return a->place.package != b->place.package ? SHARE_NODE : a->place.numa == b->place.numa ? SHARE_NUMA : SHARE_SOCKET;
}

enum { BY_READER, BY_RECEIVER, BY_SOURCE, BY_NIC_OUT, BY_NIC_IN, BY_DOMAIN, BY_NODE_INSIDE, BY_NODE_OUT, COUNTERS };

static int most_parts(const Nodes *nodes) {
  return MAX(nodes->ranks, nodes->span * MAX(nodes->layout.nics, nodes->layout.numa_domains));
}

static int *counter(const Trace *trace, int by, int64_t part) { return trace->counters + 2 * (part * COUNTERS + by); }

static void join_queues(const Trace *trace, Transfer *transfer) {
  const Nodes *nodes = trace->seating->machines[0]->nodes;
  RankId from = transfer->send.rank, to = transfer->receive.rank;
  bool is_far = transfer->is_far;
  int **counters = transfer->counters;
  counters[QUEUE_READER] = counter(trace, is_far ? BY_RECEIVER : BY_READER, to);
  counters[QUEUE_NODE] = counter(trace, is_far ? BY_NODE_OUT : BY_NODE_INSIDE, nodes->seats[from].node);
  counters[QUEUE_PORT] = is_far ? counter(trace, BY_NIC_OUT, nodes_endpoint(nodes, from))
                                : counter(trace, BY_DOMAIN, (int64_t)memory_domain_of(nodes, to));
  counters[QUEUE_SOURCE] = is_far ? NULL : counter(trace, BY_SOURCE, from);
  counters[QUEUES] = is_far ? counter(trace, BY_NIC_IN, nodes_endpoint(nodes, to)) : NULL;
  for (int queue = 0; queue <= QUEUES; queue++)
    if (counters[queue] != NULL) counters[queue][0]++;
}

static void count_hops(const Trace *trace, Term *term, RankId from, RankId to) {
  for (int order = 0; order < NODE_ORDERS; order++) {
    const Machine *machine = trace->seating->machines[order];
    Trip trip = static_trip(nodes_endpoint(machine->nodes, from), nodes_endpoint(machine->nodes, to));
    for (int hop = topology_route(machine->topology, &trip, trace->hops) - 2; hop > 0; hop--)
      (trace->hops[hop].class == CLASS_GLOBAL ? term->global_hops : term->local_hops)[order]++;
  }
}

static Term term_of(const Trace *trace, const Transfer *transfer) {
  const Step *receive = plan_step(trace->plan, transfer->receive);
  RankId to = transfer->receive.rank;
  Term term = {TERM_ARRIVAL, distance_between(trace->seating->machines[0]->nodes, receive->peer, to),
               .bytes = (float)receive->bytes, .turn = (float)transfer->turn,
               .sends = (float)trace->ranks[to].sends[transfer->is_far]};
  if (term.distance == SHARE_NETWORK) count_hops(trace, &term, receive->peer, to);
  for (int index = 0; index <= QUEUES; index++) {
    int *counts = transfer->counters[index], queue = index % QUEUES;
    int load = counts != NULL ? counts[0] : 1, place = counts != NULL ? ++counts[1] : 1;
    if (counts != NULL && place == load) counts[0] = counts[1] = 0;
    if ((float)load > term.load[queue]) term.load[queue] = (float)load, term.place[queue] = (float)place;
  }
  return term;
}

static void finish_step(Trace *trace, StepId id) {
  Tracer *own = &trace->ranks[id.rank];
  frontier_finish(&own->frontier, &trace->plan->ranks[id.rank].steps, plan_step(trace->plan, id));
  if (!own->is_due) g_array_append_val(trace->due, id.rank);
  own->is_due = true;
}

static void finish_transfer(Trace *trace, const Transfer *transfer) {
  int sent = trace->begun[plan_number(trace->plan, transfer->send)];
  int posted = trace->begun[plan_number(trace->plan, transfer->receive)];
  Term term = term_of(trace, transfer);
  extend(trace, transfer->receive.rank, sent, term);
  term.kind = TERM_DEPARTURE;
  extend(trace, transfer->send.rank, sent, term);
  term.kind = TERM_TAKING;
  if (time_of(trace, posted) > time_of(trace, sent)) {
    extend(trace, transfer->receive.rank, posted, term);
    term.sends = MAX(term.sends, 1); // so that it waits for the answer
    if (!is_eager_at(trace->seating->settings, (Bytes)term.bytes, term.distance))
      extend(trace, transfer->send.rank, posted, term);
  }
  finish_step(trace, transfer->send);
  finish_step(trace, transfer->receive);
}

static int by_turn(const void *one, const void *other) {
  const Transfer *a = one, *b = other;
  return a->turn != b->turn ? a->turn - b->turn : a->order - b->order;
}

static void run_round(Trace *trace) {
  g_array_set_size(trace->round, 0);
  for (guint index = 0; index < trace->due->len; index++) begin_steps(trace, g_array_index(trace->due, int, index));
  g_array_set_size(trace->due, 0);
  Transfer *first = &g_array_index(trace->round, Transfer, 0), *end = first + trace->round->len;
  bool has_turns = false;
  for (Transfer *transfer = first; transfer < end; transfer++) {
    join_queues(trace, transfer);
    trace->ranks[transfer->send.rank].sends[transfer->is_far]++;
    has_turns |= transfer->turn > 0;
  }
  if (has_turns) qsort(first, trace->round->len, sizeof *first, by_turn);
  for (const Transfer *transfer = first; transfer < end; transfer++) finish_transfer(trace, transfer);
  for (const Transfer *transfer = first; transfer < end; transfer++)
    trace->ranks[transfer->send.rank].sends[transfer->is_far] = 0;
}

// ---- From the paths to a few terms

// The benchmark's statistic says whose paths count.
static void weigh_ends(const Trace *trace, int ranks) {
  const Experiment *is = &trace->seating->series->is;
  bool of_all = is->statistic == STATISTIC_MEAN && is->loop >= LOOP_SENDRECV;
  bool by_links = is_long_ring(is) && trace->plan->scenario->bytes - 1 > trace->seating->settings->mpi.eager_limit;
  int stride = by_links ? is->ranks_per_node : 1, longest = NO_LINK, count = 0;
  for (int rank = 0; rank < ranks; rank += stride) {
    count += trace->ranks[rank].path != NO_LINK;
    if (time_of(trace, trace->ranks[rank].path) > time_of(trace, longest)) longest = trace->ranks[rank].path;
  }
  if (is->loop == LOOP_PING_PONG) longest = trace->ranks[0].path;
  for (int rank = 0; rank < ranks; rank += stride)
    if (trace->ranks[rank].path != NO_LINK)
      g_array_index(trace->links, Link, of_all ? trace->ranks[rank].path : longest).term.weight += 1.0F / (float)count;
}

// Terms that are alike to within a factor of four, and in size of two, become their mean.
static int64_t likeness(const Term *term) {
  int64_t key = (term->kind * 8 + term->distance) * 2 + (term->sends > 0);
  key =
      key * 64 + g_bit_storage((gulong)ceilf(term->bytes) * 2 - (term->bytes > 0) * 2) * (term->kind > TERM_REDUCTION);
  for (Queue queue = 0; queue < QUEUES; queue++) key = key * 16 + g_bit_storage((gulong)term->load[queue]) / 2;
  return key;
}

static void merge_term(Term *into, const Term *term) {
  into->weight += term->weight;
  for (size_t index = 0; index < G_N_ELEMENTS(term->numbers); index++)
    into->numbers[index] += (term->numbers[index] - into->numbers[index]) * (term->weight / into->weight);
}

static GArray *gather_terms(const Trace *trace) {
  GArray *terms = g_array_new(false, false, sizeof(Term));
  IntMap places = {0};
  for (guint index = trace->links->len; index-- > 0;) {
    const Link *link = &g_array_index(trace->links, Link, index);
    if (link->term.weight == 0) continue;
    if (link->before != NO_LINK) g_array_index(trace->links, Link, link->before).term.weight += link->term.weight;
    MapValue *place = int_map_at(&places, likeness(&link->term));
    if (place->number == 0)
      place->number = g_array_append_val(terms, link->term)->len;
    else
      merge_term(&g_array_index(terms, Term, place->number - 1), &link->term);
  }
  int_map_clear(&places);
  return terms;
}

GArray *path_trace(const Plan *plan, int ranks, const Seating *seating, const Sketch *sketch) {
  Machine *const *machines = seating->machines;
  g_autofree Tracer *tracers = g_new(Tracer, ranks);
  g_autofree int *begun = g_new(int, plan->step_count), *turns = g_new(int, plan->step_count);
  g_autofree int *counters = g_new0(int, (size_t)2 * COUNTERS * most_parts(machines[0]->nodes));
  g_autofree Hop *hops = g_new(Hop, MAX(machines[0]->topology->most_hops, machines[1]->topology->most_hops));
  g_autoptr(GArray) links = g_array_sized_new(false, false, sizeof(Link), (guint)plan->step_count);
  g_autoptr(GArray) due = g_array_new(false, false, sizeof(int)),
                    round = g_array_sized_new(false, false, sizeof(Transfer), 1);
  Trace trace = {plan, seating, sketch, tracers, begun, turns, links, due, round, counters, hops};
  for (int step = 0; step < plan->step_count; step++) begun[step] = NOT_BEGUN;
  for (int rank = 0; rank < ranks; rank++) {
    tracers[rank] = (Tracer){FRONTIER_AT_START, .path = NO_LINK};
    g_array_append_val(due, rank);
  }
  while (due->len > 0) run_round(&trace);
  weigh_ends(&trace, ranks);
  return gather_terms(&trace);
}

// What the terms of a sketch cost. These formulas follow the stages in models/, for a round whose messages begin
// together.
#include "calibrate/sketch/sketch.h"
#include "models/node/shared_memory.h"
#include "models/node/work.h"

#include <math.h>

enum { SHARED_CHUNK_BYTES = 64 << 10, PACKETS_OF_A_RENDEZVOUS = 4 };

// The parts of one message's time.
typedef struct {
  double overhead_out, overhead_in; // of each packet, at the cores
  double copy;                      // what the data adds to each
  double latency, control_latency;
  double transfer, wait;
  double answer;                // the match of a rendezvous
  double receipt, receipt_work; // from an eager message's end to that of its send, and the core's part in that
} Flight;

// Messages of several chunks take turns, and so all end late.
static double ahead_in(const Term *term, Queue queue, double bytes, double chunk) {
  double later = term->load[queue] - term->place[queue];
  return term->load[queue] - 1 - (bytes > chunk ? later * chunk / bytes : later);
}

static int rails_of(const Settings *s, int nics, bool is_eager) {
  return is_eager || s->mpi.rails == RAILS_NEAREST ? 1
         : s->mpi.most_rails > 0                   ? MIN((int)s->mpi.most_rails, nics)
                                                   : nics;
}

static double links_latency(const Term *term, const Settings *s, const Machine *machine, int order) {
  double local = (double)s->network.latency;
  double node = s->network.node_latency >= 0   ? (double)s->network.node_latency
                : machine->topology->is_direct ? 0
                                               : local;
  double global = s->network.global_latency >= 0 ? (double)s->network.global_latency : local;
  return 2 * node + term->local_hops[order] * local + term->global_hops[order] * global;
}

static Flight between_nodes(const Term *term, Bytes size, const Seating *seating, int order) {
  const Settings *s = seating->settings;
  bool is_eager = size <= s->mpi.eager_limit;
  int nics = seating->machines[0]->nodes->layout.nics, rails = rails_of(s, nics, is_eager);
  double bytes = (double)size, mtu = (double)s->network.mtu;
  double wire = (bytes + (double)s->network.header * MAX(bytes / mtu, 1)) / rails;
  double port = MAX(s->network.node_bandwidth >= 0 ? s->network.node_bandwidth : s->network.bandwidth,
                    piece_for(&s->nic.bandwidth, size));
  double links = links_latency(term, s, seating->machines[0], order), bus = (double)s->nic.bus_latency;
  double ahead = ahead_in(term, QUEUE_PORT, bytes, (double)s->network.chunk);
  if (rails > 1)
    ahead = MAX(ahead, (ahead_in(term, QUEUE_NODE, bytes, (double)s->network.chunk) + 1) * rails / nics - 1);
  double gap = (double)s->nic.message_rate * (is_eager ? 1 : PACKETS_OF_A_RENDEZVOUS);
  bool by_software = is_eager || !s->nic.rdma;
  Flight flight = {piece_for(&s->mpi.send_overhead, by_software ? size : 0),
                   piece_for(&s->mpi.receive_overhead, by_software ? size : 0),
                   .copy = by_software ? bytes * piece_for(&s->mpi.overhead_per_byte, size) : 0,
                   .latency = links + (by_software ? 2 : 1) * bus + 2 * piece_for(&s->nic.latency, size),
                   .control_latency = links + 2 * bus + 2 * piece_for(&s->nic.latency, 0),
                   .transfer = wire * (term->local_hops[order] > 0 ? MAX(port, s->network.bandwidth) : port),
                   .wait = ahead * MAX(wire * port, gap)};
  bool by_nic = s->nic.matching == MATCHING_ON_NIC;
  flight.answer = by_nic ? 2 * (double)s->nic.match_cost : flight.overhead_in + flight.overhead_out;
  if (is_eager && s->nic.rdma && s->mpi.buffered_limit > 0 && size > s->mpi.buffered_limit) {
    flight.receipt_work = flight.overhead_out + flight.overhead_in;
    flight.receipt = 2 * flight.control_latency - bus + flight.receipt_work;
    flight.wait = ahead * MAX(wire * port, 3 * gap);
  }
  if (is_eager && by_nic && seating->series->is.loop != LOOP_COLLECTIVE)
    flight.overhead_out += flight.copy, flight.overhead_in = (double)s->nic.match_cost, flight.copy = 0;
  return flight;
}

static Flight inside_node(const Term *term, Bytes size, Misses misses, const Seating *seating) {
  const Settings *s = seating->settings;
  const SizePieces *levels[][2] = {[SHARE_CACHE] = {&s->node.cache_latency, &s->node.cache_bandwidth},
                                   [SHARE_NUMA] = {&s->node.numa_latency, &s->node.numa_bandwidth},
                                   [SHARE_SOCKET] = {&s->node.socket_latency, &s->node.socket_bandwidth},
                                   [SHARE_NODE] = {&s->node.cross_socket_latency, &s->node.cross_socket_bandwidth}};
  const SizePieces *latency = levels[term->distance][0];
  double bytes = (double)size, overhead = piece_for(&s->mpi.shared_overhead, size);
  double copying =
      bytes * byte_time_with(misses, piece_for(levels[term->distance][1], size), s->node.uncached_copy_bandwidth);
  double in_memory = bytes * node_byte_time(s, size, misses) * seating->machines[0]->nodes->layout.numa_domains;
  double transfer = MAX(copying, in_memory);
  double holds[QUEUES] = {[QUEUE_PORT] = in_memory,
                          [QUEUE_NODE] = (double)s->node.message_rate *
                                         (is_eager_at(s, size, SHARE_NODE) ? 1 : PACKETS_OF_A_RENDEZVOUS),
                          [QUEUE_READER] = copying,
                          [QUEUE_SOURCE] = bytes * piece_for(&s->node.source_bandwidth, size)};
  double wait = 0;
  for (Queue queue = 0; queue < QUEUES && (size > UNQUEUED_BYTES || s->node.message_rate > 0); queue++) {
    double own = ahead_in(term, queue, bytes, SHARED_CHUNK_BYTES) * holds[queue];
    wait = MAX(wait, own - (bytes > SHARED_CHUNK_BYTES ? transfer - holds[queue] : 0));
  }
  // A ping-pong's next message from a rank waits until the last has left its memory.
  if (seating->series->is.loop == LOOP_PING_PONG && size > UNQUEUED_BYTES)
    wait = MAX(holds[QUEUE_SOURCE] / 2 - transfer - piece_for(latency, size) - 2 * overhead, 0);
  return (Flight){
      overhead, overhead, 0, piece_for(latency, size), piece_for(latency, 0), transfer, wait, .answer = 2 * overhead};
}

static double eager_cost(const Term *term, Flight flight, double step) {
  double out = flight.overhead_out + flight.copy + step, in = flight.overhead_in + flight.copy + step;
  double core = term->sends * (out + flight.receipt_work) + term->place[QUEUE_READER] * in;
  double leaves = out + MAX(term->turn * (out + flight.receipt_work / 2), flight.wait);
  double ends = flight.receipt > 0 ? leaves + flight.transfer + flight.receipt : 0;
  if (term->kind == TERM_DEPARTURE) return MAX(MAX(leaves, flight.transfer), ends);
  if (term->sends > 0) core = MAX(core, ends);
  if (term->kind == TERM_TAKING) return core;
  double taken = MAX(leaves, out + (term->place[QUEUE_READER] - 1) * in) + flight.transfer + flight.latency + in;
  return MAX(taken, core);
}

static double rendezvous_cost(const Term *term, Flight flight, double step) {
  double out = flight.overhead_out + step, answer = flight.answer;
  double in = flight.overhead_in + step + flight.copy;
  double asking = term->kind == TERM_TAKING ? 0 : out + flight.control_latency;
  double wait = MAX(MAX(term->turn * out, flight.wait), (term->place[QUEUE_READER] - 1) * (answer + in));
  double taken = asking + answer + flight.control_latency + wait + flight.copy + flight.transfer + flight.latency + in;
  double told = taken + MAX(flight.control_latency - step, 0);
  double core = term->sends * (out + flight.overhead_in) + term->place[QUEUE_READER] * (answer + in);
  return MAX(term->kind == TERM_DEPARTURE || term->sends > 0 ? told : taken, core);
}

double term_cost(const Term *term, const Sketch *sketch, const Seating *seating, int node_order) {
  const Settings *s = seating->settings;
  double bytes = term->bytes * sketch->byte_scale;
  Bytes size = (Bytes)(bytes + 0.5);
  Misses of_call = misses_of_call(s, sketch->footprint, seating->series->is.collective & ALLGATHERS);
  Misses misses = misses_of_copy(s, term->kind <= TERM_REDUCTION ? 0 : size, of_call);
  if (term->kind == TERM_REDUCTION)
    return bytes * byte_time_with(misses, s->node.reduce_bandwidth, s->node.uncached_reduce_bandwidth);
  if (term->kind == TERM_COPIES)
    return term->copies * (double)s->collectives.copy_cost +
           bytes * byte_time_with(misses, s->node.copy_bandwidth, s->node.uncached_copy_bandwidth);
  Flight flight = term->distance > SHARE_NODE ? between_nodes(term, size, seating, node_order)
                                              : inside_node(term, size, misses, seating);
  bool is_step = seating->series->is.loop == LOOP_COLLECTIVE;
  double step = (double)(is_step ? s->collectives.step_cost : s->mpi.call_cost);
  return is_eager_at(s, size, term->distance) ? eager_cost(term, flight, step) : rendezvous_cost(term, flight, step);
}

// One turn of the rank that passes a ring's messages on to the next node.
static double pace_of_link(const Term *term, const Sketch *sketch, const Seating *seating, int node_order) {
  const Settings *s = seating->settings;
  Bytes size = (Bytes)(term->bytes * sketch->byte_scale + 0.5);
  if (term->distance <= SHARE_NODE) return 0;
  Flight flight = between_nodes(term, size, seating, node_order);
  if (size > s->mpi.eager_limit)
    return rendezvous_cost(&(Term){TERM_DEPARTURE, .place[QUEUE_READER] = 1}, flight, (double)s->mpi.call_cost);
  double core = flight.overhead_out + flight.copy + piece_for(&s->mpi.shared_overhead, size) + (double)s->mpi.call_cost;
  return flight.receipt > 0 ? core + flight.transfer + flight.receipt : MAX(core, flight.transfer);
}

double sketch_seconds(const Sketch *sketch, const Seating *seating, int node_order) {
  double sum = 0, least = NANOSECOND;
  bool has_pace = is_long_ring(&seating->series->is);
  for (guint index = 0; index < sketch->terms->len; index++) {
    const Term *term = &g_array_index(sketch->terms, Term, index);
    sum += term->weight * term_cost(term, sketch, seating, node_order);
    if (has_pace) least = fmax(least, pace_of_link(term, sketch, seating, node_order));
  }
  return (MAX(sum * sketch->weight_scale, least) + (double)time_to_fault_in(seating->settings, sketch->scratch)) /
         SECOND;
}

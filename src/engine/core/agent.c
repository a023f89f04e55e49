// Sends packets for the current agent, and gives each arriving packet to the agent that must handle it.
#include "engine/core/agent.h"

#include "engine/core/simulation.h"
#include "engine/core/spinning.h"

static void charge_send(const Agent *agent, Way *way, Message *message) {
  Simulation *simulation = agent->rank->simulation;
  agent_spend(agent, agent->kind == AGENT_NIC ? agent->step_cost : overhead_of(&way->overheads.send, message));
  agent->rank->sends_ahead += agent->kind == AGENT_CORE;
  message->sent = *agent->clock;
  if (agent->unattended.end > agent->unattended.begin && message->target != message->source) {
    message->overdue.from = (float)(message->sent - agent->unattended.begin);
    message->overdue.until = (float)(message->sent - agent->unattended.end);
  }
  NOTIFY(simulation, sent, message, agent->kind, message->sent);
}

void agent_send(const Agent *agent, Packet *packet) {
  Message *message = &packet->message;
  message->source = agent->rank->id;
  packet->margins = agent->kind == AGENT_CORE ? agent->rank->margins : agent->margins;
  message->overdue.from = 0;
  message->from_nic = agent->kind == AGENT_NIC;
  if (G_UNLIKELY(message->service == SERVICE_SWITCH) && switch_reduction_control(agent, packet)) return;
  Way *way = machine_way(agent->rank->simulation->machine, message);
  if (G_LIKELY(message->service != SERVICE_CHECK)) charge_send(agent, way, message);
  way_send(way, message, *agent->clock);
}

void agent_count(const Agent *agent, Tally *tally, int64_t amount) {
  tally_number(tally);
  NOTIFY(agent->rank->simulation, counted, agent->rank->id, tally, amount);
}

static Handled send_back(const Agent *nic, Packet *packet) {
  packet->message.target = packet->message.source;
  packet->message.service = SERVICE_SOFTWARE;
  packet->message.is_echo = false;
  agent_send(nic, packet);
  return HANDLED;
}

Handled agent_handle_as_current(Simulation *simulation, Packet *packet) {
  Agent *handler = &simulation->agent;
  Message message = packet->message; // the handler may free or reuse the packet
  SimTime *clock = handler->clock, began = *clock;
  AgentKind kind = handler->kind;
  if (kind != AGENT_NIC)
    handler->unattended = (Interval){message.arrived, kind == AGENT_CORE ? handler->rank->call_began : began};
  handler->margins = packet->margins;
  NOTIFY(simulation, handling, &packet->message, kind, began);
  agent_spend(handler, kind == AGENT_NIC
                           ? handler->step_cost
                           : overhead_of(&machine_way(simulation->machine, &message)->overheads.receive, &message));
  Handled handled =
      G_UNLIKELY(message.is_echo) ? send_back(handler, packet) : simulation->driver->handle(handler->rank, packet);
  NOTIFY(simulation, handled, &message, kind, (Interval){began, *clock});
  return handled;
}

Handled agent_handle_unseen(Rank *rank, Packet *packet) {
  Simulation *simulation = rank->simulation;
  simulation->spare_clock = simulation_now(simulation);
  simulation->agent = (Agent){.rank = rank, .clock = &simulation->spare_clock, .kind = AGENT_NIC};
  return simulation->driver->handle(rank, packet);
}

void agent_tell_core(Rank *rank, Handled handled, SimTime time) {
  Simulation *simulation = rank->simulation;
  if (simulation->has_doubts)
    rank->news_margins = margins_of_later(rank->news_time, rank->news_margins, time, simulation->agent.margins);
  rank->news_time = time_later(rank->news_time, time);
  if (rank->state == RANK_SPINNING)
    spinning_wake(rank);
  else if (rank->state == RANK_WAITING && handled == HANDLED_WAKE)
    rank_resume(rank);
}

static void queue_for_software(Rank *rank, Packet *packet) {
  packet->message.arrived = simulation_now(rank->simulation);
  inbox_add(&rank->inbox, packet);
  if (rank->state == RANK_WAITING) rank_advance(rank);
  if (rank->inbox.count == 0) return;
  progress_agent_notice(rank);
  if (rank->state == RANK_SPINNING) spinning_wake(rank);
}

// An engine serves several ranks. If it is busy, the handler runs now, with the clock at which its turn comes.
static void handle_on_nic(Rank *rank, Packet *packet) {
  NicHandler nic = machine_nic_handler(rank->simulation->machine, &packet->message);
  SimTime now = simulation_now(rank->simulation), *clock = &rank->simulation->spare_clock;
  SimTime began = *clock = nic.engine != NULL ? time_later(nic.engine->free_at, now) : now;
  Handled handled = agent_handle((Agent){rank, clock, AGENT_NIC, .step_cost = nic.step_cost}, packet);
  if (nic.engine != NULL) resource_hold(nic.engine, now, *clock - began);
  if (handled != HANDLE_IN_SOFTWARE) {
    agent_tell_core(rank, handled, *clock + (handled == HANDLED_WAKE ? nic.to_core : 0));
    return;
  }
  packet->message.service = SERVICE_SOFTWARE;
  queue_for_software(rank, packet);
}

static void count_overlap(const Rank *rank, const Message *message) {
  AgentTotals *totals = &rank->simulation->agent_totals;
  SimTime now = simulation_now(rank->simulation);
  totals->under_way += time_later(now - message->sent, 0);
  SimTime shared = MIN(now, rank->away.end) - time_later(message->sent, rank->away.begin);
  if (shared > 0) totals->overlapped += shared;
}

// The packet could have left as soon as the one that caused it had come.
static void count_hold_up(Rank *waiter, const Message *message) {
  if (waiter->state != RANK_WAITING && waiter->state != RANK_SPINNING) return;
  Interval lay = {message->sent - (SimTime)message->overdue.from, message->sent - (SimTime)message->overdue.until};
  SimTime since = time_later(lay.begin, time_later(waiter->call_began, waiter->held_up));
  if (since >= lay.end) return;
  waiter->simulation->agent_totals.held_up += lay.end - since;
  waiter->held_up = lay.end;
}

void agent_deliver(Simulation *simulation, Packet *packet) {
  Rank *rank = &simulation->ranks[packet->message.target];
  Service service = packet->message.service;
  if (G_UNLIKELY(service == SERVICE_SWITCH) && switch_reduction_take(simulation, packet)) return;
  if (rank->state == RANK_ENDED && !packet->message.is_echo) {
    packet_free(packet);
    return;
  }
  if (packet->message.overdue.from > 0) count_hold_up(rank, &packet->message);
  if (service != SERVICE_STORAGE && service != SERVICE_CHECK) count_overlap(rank, &packet->message);
  if (service == SERVICE_SOFTWARE || service == SERVICE_SWITCH)
    queue_for_software(rank, packet);
  else if (service != SERVICE_CHECK)
    handle_on_nic(rank, packet);
  else if (agent_handle_unseen(rank, packet) == HANDLED_WAKE)
    agent_tell_core(rank, HANDLED_WAKE, simulation_now(simulation));
}

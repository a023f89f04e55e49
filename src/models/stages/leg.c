// Moves on the messages that must wait, or that go in several chunks.
#include "models/stages/leg.h"

#include "base/container.h"

// A message that stays in a leg for more than one step.
typedef struct {
  Event event;
  const Leg *leg;
  Chunk chunk;
  Bytes chunk_bytes;
  SimTime through; // when the chunks so far have left the leg
} Transit;

const Leg *leg_before(Hardware *hardware, Leg leg, const Leg *next) {
  if (hardware->transits.arena == NULL) hardware->transits = POOL_IN(hardware->arena, Transit);
  leg.hardware = hardware;
  leg.next = next;
  Leg *linked = ARENA_NEW(hardware->arena, Leg, 1);
  *linked = leg;
  g_ptr_array_add(hardware->legs, linked);
  return linked;
}

STAGES(delay, QUEUE_IN_TURN) { chunk_pass(chunk, (Stage){.latency = *(const SimTime *)leg->part}); }

Leg delay_leg(Hardware *hardware, SimTime latency) {
  SimTime *part = ARENA_NEW(hardware->arena, SimTime, 1);
  *part = latency;
  return (Leg){LEG_OF(delay), .part = part};
}

static NodeId node_that_runs(const Leg *leg, const Nodes *nodes, const Message *message) {
  return leg->is_in_network ? THE_NETWORK : nodes->seats[leg->is_at_target ? message->target : message->source].node;
}

static void resume_way(Event *event) {
  Message *message = CONTAINER_OF(event, Message, event);
  message->leg->cross(message->leg, message, message->leg->hardware->events->now);
}

void leg_await(const Leg *leg, Message *message) {
  message->leg = leg;
  message->event.fire = resume_way;
}

const Message *leg_arrival_of(const Event *event) {
  const Message *message = (const Message *)event;
  return event->fire == resume_way && message->leg->is_at_target ? message : NULL;
}

void leg_enter_later(const Leg *leg, Message *message, SimTime time, const Leg *from) {
  const Hardware *hardware = leg->hardware;
  leg_await(leg, message);
  if (from->is_in_network && !leg->is_in_network)
    events_schedule_arrival(hardware->events, &message->event, time, hardware->nodes->seats[message->target].node);
  else
    events_schedule(hardware->events, &message->event, time, node_that_runs(from, hardware->nodes, message));
}

static void wait_until(Transit *transit, SimTime time) {
  const Hardware *hardware = transit->leg->hardware;
  events_schedule(hardware->events, &transit->event, MIN(time, TIME_HORIZON),
                  node_that_runs(transit->leg, hardware->nodes, transit->chunk.message));
}

// Returns when the message is to move again, or TIME_NEVER once it has left the leg.
static SimTime move_chunk(Transit *transit, SimTime now) {
  const Leg *leg = transit->leg;
  Chunk *chunk = &transit->chunk;
  Message *message = chunk->message;
  Bytes bytes = chunk->bytes = MIN(message->bytes - chunk->offset, transit->chunk_bytes);
  chunk->now = chunk->head = now;
  chunk->latency = chunk->listed = 0;
  leg->list(leg, chunk);
  if (chunk->crossed < chunk->listed) return chunk->head;
  SimTime through = transit->through = time_later(transit->through, chunk_through(chunk));
  chunk->offset += bytes;
  chunk->crossed = 0;
  chunk->queueing = QUEUE_AT_ONCE;
  if (chunk->offset < message->bytes) return time_later(chunk->head, chunk->paced);
  pool_give(&leg->hardware->transits, transit);
  leg_leave(leg, message, through);
  return TIME_NEVER;
}

// The network schedules nothing for the present, so all its own events come before the messages that enter it then.
static void move(Transit *transit, SimTime now) {
  SimTime next = move_chunk(transit, now);
  while (next == now && transit->leg->is_in_network) next = move_chunk(transit, now);
  if (next != TIME_NEVER) wait_until(transit, next);
}

static void resume_transit(Event *event) {
  Transit *transit = CONTAINER_OF(event, Transit, event);
  move(transit, transit->leg->hardware->events->now);
}

void leg_cross_in_chunks(const Leg *leg, Message *message, SimTime time, Queueing queueing) {
  Bytes reach = leg->chunk_bytes * leg->most_chunks;
  Transit *transit = pool_take(&leg->hardware->transits);
  *transit = (Transit){{resume_transit},
                       leg,
                       {message, .queueing = queueing, .tail = time},
                       .chunk_bytes = leg->chunk_bytes * (reach > 0 ? (message->bytes - 1) / reach + 1 : 1)};
  move(transit, time);
}

void leg_cross_after_wait(const Leg *leg, Chunk chunk) {
  Transit *transit = pool_take(&leg->hardware->transits);
  *transit = (Transit){{resume_transit}, leg, chunk, .chunk_bytes = ANY_SIZE};
  wait_until(transit, chunk.head);
}

IdleCost leg_idle_cost(const Leg *leg, const Message *message) {
  Chunk whole = {(Message *)message, message->bytes, .queueing = QUEUE_NOWHERE};
  if (leg->list != NULL) leg->list(leg, &whole);
  return (IdleCost){whole.latency, whole.tail};
}

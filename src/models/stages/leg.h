// A message's way is a list of stages, each of which may hold one resource. The list comes in legs: the stages of a leg
// are worked out together, when the message gets there, and crossed in one step unless it must wait. So a way that is
// idle costs one event where the message leaves its core, and one where it reaches the target's node.
//
// A part of the machine provides legs, and the machine links them into ways.
#ifndef SMPI3_MODELS_STAGES_LEG_H
#define SMPI3_MODELS_STAGES_LEG_H

#include "models/message.h"
#include "models/stages/hardware.h"

typedef struct {
  Resource *resource; // NULL if nothing is shared
  SimTime hold;       // for how long it is closed to others
  SimTime transfer;   // from the first byte's turn to the last byte's leaving; the transfers of a leg overlap
  SimTime latency;    // added once the leg is crossed
  bool paces;         // the message's next chunk waits until this one has left
  bool trails;        // it has worked on the bytes as they came, so the hold lies before the message's turn
  bool has_no_queue;  // everyone gets the whole of it
} Stage;

typedef enum {
  QUEUE_IN_TURN, // at each stage when the one before lets it go
  QUEUE_AT_ONCE, // at all stages together
  // In turn for the first chunk, which makes no reservation far ahead. Later ones follow through a full pipeline.
  QUEUE_AS_PIPELINE,
  QUEUE_NOWHERE, // only its cost on an idle machine is asked for, so nothing may change
} Queueing;

// The part of a message that is crossing a leg.
typedef struct {
  Message *message;
  Bytes bytes;  // a leg may add its headers
  Bytes offset; // of the first, in the message
  Queueing queueing;
  int listed, crossed; // stages of a pipeline; it lists them again after a wait
  uint32_t memo[3];    // the leg's own, for as long as the message is in it; zero at first
  SimTime now, head;   // when it is listed, and when its first byte has had its turn at the stages so far
  SimTime tail;        // when the message's last byte so far leaves its slowest stage
  SimTime paced;       // when the next chunk may follow
  SimTime latency;
} Chunk;

typedef struct Leg Leg;

struct Leg {
  // Takes the message through, and calls `leg_leave` now or later.
  void (*cross)(const Leg *leg, Message *message, SimTime time);
  // Calls `chunk_pass` for each stage.
  void (*list)(const Leg *leg, Chunk *chunk);
  void *part; // the one that provides it
  Hardware *hardware;
  const Leg *next;
  Bytes
      ahead_below; // a smaller message needs no event to enter, since it cannot pass anything that it would queue with
  Bytes chunk_bytes, most_chunks; // 0 if messages go whole; a message with too many chunks gets larger ones
  bool is_at_target;              // it runs on the target's node, and so do all behind it
  bool is_in_network;             // it belongs to no node, and may read nothing of one that changes
};

#define ANY_SIZE INT64_MAX

// A copy of the leg that leads to `next`.
const Leg *leg_before(Hardware *hardware, Leg leg, const Leg *next);

static inline Leg in_network(Leg leg) {
  leg.is_in_network = true;
  return leg;
}

// A leg that only takes so long, and holds nothing.
Leg delay_leg(Hardware *hardware, SimTime latency);

// What a message takes when nothing is in its way.
typedef struct {
  SimTime latency, transfer;
} IdleCost;

IdleCost leg_idle_cost(const Leg *leg, const Message *message);

// The message will enter the leg when its event fires.
void leg_await(const Leg *leg, Message *message);

// NULL unless the event takes a message on within its target's node.
const Message *leg_arrival_of(const Event *event);

// ---- The rest is inlined into each leg, where most of it falls away. It is the only code that queues messages.

#define INLINED static inline __attribute__((always_inline))

// The first chunk of a pipeline that waits less than this reserves its later stages at once.
#define SHORT_WAIT (10 * NANOSECOND)

// Returns when the first byte has its turn.
INLINED SimTime stage_queue(Stage stage, SimTime time, Bytes bytes) {
  Resource *resource = stage.resource;
  resource->bytes += bytes;
  if (G_UNLIKELY(stage.has_no_queue)) {
    resource->busy = time_sum(resource->busy, stage.hold);
    return time;
  }
  if (!stage.trails) return resource_hold(resource, time, stage.hold);
  if (resource->busy == 0) resource->free_at = time - stage.hold;
  resource_hold(resource, time - stage.hold, stage.hold);
  return resource->free_at;
}

INLINED void chunk_pass(Chunk *chunk, Stage stage) {
  chunk->latency += stage.latency;
  if (chunk->queueing == QUEUE_AS_PIPELINE) {
    if (chunk->listed++ != chunk->crossed || chunk->head > chunk->now + SHORT_WAIT) return;
    chunk->crossed++;
  }
  SimTime start = chunk->queueing == QUEUE_AT_ONCE ? chunk->now : chunk->head;
  if (stage.resource != NULL && chunk->queueing != QUEUE_NOWHERE) start = stage_queue(stage, start, chunk->bytes);
  chunk->head = chunk->queueing == QUEUE_AT_ONCE ? time_later(chunk->head, start) : start;
  chunk->tail = time_later(chunk->tail, start + stage.transfer);
  if (stage.paces) chunk->paced = time_later(chunk->paced, start + stage.transfer);
}

INLINED SimTime chunk_through(const Chunk *chunk) { return time_sum(MIN(chunk->tail, TIME_HORIZON), chunk->latency); }

// For what cannot be done in one step: the message goes on at `time`, or chunk by chunk, or when its wait is over.
void leg_enter_later(const Leg *leg, Message *message, SimTime time, const Leg *from);
void leg_cross_in_chunks(const Leg *leg, Message *message, SimTime time, Queueing queueing);
void leg_cross_after_wait(const Leg *leg, Chunk chunk);

// It stands for what lies before a way.
static const Leg leg_of_sender;

// Queues are joined in order of time, and one node never runs another's part of a way.
INLINED void leg_enter_from(const Leg *leg, Message *message, SimTime time, const Leg *from) {
  if (leg->is_at_target != from->is_at_target ||
      (message->bytes >= leg->ahead_below && time > leg->hardware->events->now))
    leg_enter_later(leg, message, time, from);
  else
    leg->cross(leg, message, time);
}

// Starts the message on its way, at a time that may lie ahead.
INLINED void leg_enter(const Leg *leg, Message *message, SimTime time) {
  leg_enter_from(leg, message, time, &leg_of_sender);
}
INLINED void leg_leave(const Leg *leg, Message *message, SimTime time) {
  leg_enter_from(leg->next, message, time, leg);
}

// Heads the function that lists a leg's stages, from `leg` and `chunk`. LEG_OF(name) then begins such a leg.
#define STAGES(name, how)                                                                                              \
  INLINED void list_##name(const Leg *leg, Chunk *chunk);                                                              \
  static void cross_##name(const Leg *leg, Message *message, SimTime time) {                                           \
    if ((how) != QUEUE_IN_TURN && message->bytes > leg->chunk_bytes && leg->chunk_bytes > 0) {                         \
      leg_cross_in_chunks(leg, message, time, how);                                                                    \
      return;                                                                                                          \
    }                                                                                                                  \
    Chunk chunk = {message, message->bytes, .queueing = (how), .now = time, .head = time, .tail = time};               \
    list_##name(leg, &chunk);                                                                                          \
    if (chunk.crossed < chunk.listed)                                                                                  \
      leg_cross_after_wait(leg, chunk);                                                                                \
    else                                                                                                               \
      leg_leave(leg, message, chunk_through(&chunk));                                                                  \
  }                                                                                                                    \
  INLINED void list_##name(const Leg *leg, Chunk *chunk)

#define LEG_OF(name) cross_##name, list_##name

#endif

// A clock and its queue of future events.
//
// Events fire in order of time, then of the node that caused them, then in the order in which that node scheduled them.
// The network counts as a node before all others, and what it brings to a node comes just before that node's own.
// One that is scheduled for the present waits for all that were queued for it before the present began, or for the
// round before its own. So the order does not depend on how the work of different nodes was interleaved.
#ifndef SMPI3_BASE_EVENTS_H
#define SMPI3_BASE_EVENTS_H

#include "base/arena.h"
#include "base/quantities.h"

// Embed one in whatever happens. It is in the queue at most once and cannot be taken out again.
typedef struct Event {
  void (*fire)(struct Event *event);
} Event;

typedef struct {
  SimTime now;
  uint32_t round; // among those of the present
} Events;

#define THE_NETWORK ((NodeId)-1)

Events *events_new(Arena *arena);

// `time` must not lie in the past.
void events_schedule(Events *events, Event *event, SimTime time, NodeId cause);
void events_schedule_arrival(Events *events, Event *event, SimTime time, NodeId target);

// Moves the clock on to a time before which no event lies.
static inline void events_skip_to(Events *events, SimTime time) {
  if (time > events->now) *events = (Events){time, 0};
}

// TIME_NEVER when the queue is empty.
SimTime events_next_time(const Events *events);

// Fires events until none is left at or before `limit`, or until it has fired `most`. Returns whether it has.
bool events_run(Events *events, SimTime limit, int most);

typedef struct {
  Event *event;
  SimTime time;
  NodeId node;
  bool is_arrival;
} TakenEvent;

// Between rounds: removes the events up to `limit` and appends them, each node's in order. The clock moves to the last.
void events_take(Events *events, SimTime limit, GArray *taken);

// Puts the clock of an empty queue back before all time. Events that are then scheduled after `limit` go to `beyond`.
void events_reset(Events *events, SimTime limit, Events *beyond);

enum { MOST_SCOUTED = 64, USUAL_SCOUTED = MOST_SCOUTED / 2 };

// It is shown events shortly before they fire, to fetch their state. It returns false if that would not pay for more
// of the same round.
typedef bool EventScout(void *data, Event *const *coming, int count);
void events_set_scout(Events *events, EventScout *scout, void *data);
// Shows it events that are in no queue yet.
void events_scout(const Events *events, const TakenEvent *coming, int count);

// A simulator with a clock of its own, such as SimGrid, that runs in step with this one. Before time moves on to
// `next` (possibly TIME_NEVER), it runs up to then, or up to the first time at which it schedules an event here.
void events_set_companion(Events *events, void (*run_until)(void *companion, SimTime next), void *companion);

#endif

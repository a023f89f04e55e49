// The event queue, the integer map and payloads.
#include "base/events.h"
#include "base/int_map.h"
#include "base/payload.h"
#include "unit.h"

#include <glib.h>

typedef struct {
  Event event;
  SimTime time;
  NodeId cause;
  int order;
} Timed;

static Events *queue;
static const Timed *last_fired;
static int fired;

static bool precedes(const Timed *a, const Timed *b) {
  return a->time != b->time ? a->time < b->time : a->cause != b->cause ? a->cause < b->cause : a->order < b->order;
}

static void check_order(Event *event) {
  const Timed *timed = (Timed *)event;
  ck_assert_int_eq(queue->now, timed->time);
  if (last_fired != NULL && !precedes(last_fired, timed)) ck_abort_msg("event %d is out of order", timed->order);
  last_fired = timed;
  fired++;
}

// Some times have a few events and some have hundreds, caused by nodes with few bits and with many.
TEST(events_fire_by_time_then_by_node_and_then_in_the_order_of_scheduling) {
  static Timed events[20000];
  Arena *arena = arena_new();
  queue = events_new(arena);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int early = 0;
  for (int order = 0; order < (int)G_N_ELEMENTS(events); order++) {
    SimTime time = g_rand_int_range(random, 0, order % 2 ? 1000 : 20);
    events[order] = (Timed){{check_order}, time, g_rand_int_range(random, 0, 2 << time % 24), order};
    events_schedule(queue, &events[order].event, time, events[order].cause);
    early += time <= 499;
  }
  ck_assert(events_run(queue, 499, 10));
  ck_assert(!events_run(queue, 499, G_MAXINT));
  ck_assert_int_eq(fired, early);
  events_run(queue, TIME_NEVER, G_MAXINT);
  ck_assert_int_eq(fired, G_N_ELEMENTS(events));
  ck_assert_int_eq(events_next_time(queue), TIME_NEVER);
  arena_free(arena);
}

static bool note_shown(void *shown, Event *const *coming, int count) {
  for (int index = 0; index < count; index++) {
    const Timed *timed = (Timed *)coming[index];
    if (last_fired != NULL && !precedes(last_fired, timed)) ck_abort_msg("event %d has fired", timed->order);
    ((bool *)shown)[timed->order] = true;
  }
  return true;
}

// A fired event may have been freed. Half are scattered, and half come in large rounds.
TEST(a_scout_is_shown_most_events_and_none_that_has_fired) {
  static Timed events[20000];
  static bool shown[G_N_ELEMENTS(events)];
  Arena *arena = arena_new();
  events_set_scout(queue = events_new(arena), note_shown, shown);
  last_fired = NULL;
  fired = 0;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int order = 0; order < (int)G_N_ELEMENTS(events); order++) {
    SimTime time = (SimTime)g_rand_int_range(random, 0, order % 2 ? 1 << 30 : 16) << (order % 2 ? 0 : 26);
    events[order] = (Timed){{check_order}, time, g_rand_int_range(random, 0, 100), order};
    events_schedule(queue, &events[order].event, time, events[order].cause);
  }
  events_run(queue, TIME_NEVER, G_MAXINT);
  ck_assert_int_eq(fired, G_N_ELEMENTS(events));
  int count = 0;
  for (int order = 0; order < fired; order++) count += shown[order];
  ck_assert_int_gt(count, fired / 20 * 19);
  arena_free(arena);
}

TEST(the_map_agrees_with_an_array) {
  enum { KEYS = 300, SPREAD = 1 << 20 };
  uint64_t expected[KEYS] = {0};
  IntMap map = {0};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (uint64_t step = 1; step < 20000; step++) {
    int64_t key = g_rand_int_range(random, 0, KEYS);
    const MapValue *found = int_map_find(&map, key * SPREAD);
    ck_assert_uint_eq(found != NULL ? found->number : 0, expected[key]);
    if (found != NULL && g_rand_boolean(random)) {
      int_map_remove(&map, key * SPREAD);
      expected[key] = 0;
    } else {
      int_map_at(&map, key * SPREAD)->number = expected[key] = step;
    }
  }
  int_map_clear(&map);
}

TEST(payloads_of_any_size_do_not_overlap) {
  for (Bytes bytes = 1; bytes < 1 << 20; bytes += bytes / 9 + 1) {
    Payload *first = payload_new(bytes), *second = payload_new(bytes);
    memset(second->data, 2, (size_t)bytes);
    memset(first->data, 1, (size_t)bytes);
    payload_unref(payload_ref(second));
    ck_assert(second->bytes == bytes && second->references == 1 && second->data[0] == 2 && first->data[bytes - 1] == 1);
    payload_unref(first);
    payload_unref(second);
  }
}

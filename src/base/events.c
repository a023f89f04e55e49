// The event queue: a 4-ary heap of batches, each a list of events that share a time.
// Ranks of one program run in lock-step, so most events join an open batch and never touch the heap. When a time comes,
// its batches make one round, and a stable sort by node puts that in order.
#include "base/events.h"

#include "base/pool.h"
#include "base/prefetch.h"

enum { ARITY = 4, OPEN_BATCH_BITS = 8, BLOCK_EVENTS = 4, MOST_RADIX_BITS = 11, FEW_TO_SORT = 24, PREFETCH_AHEAD = 4 };
enum { CACHED_BATCHES = 256 }; // the top of the heap, which stays in the host's caches

// One cache line of a batch.
typedef struct Block {
  struct Block *next;
  Event *events[BLOCK_EVENTS];
  NodeId causes[BLOCK_EVENTS];
  int32_t count;
  uint32_t serial; // of its batch, if it is the first; it may wrap round
} Block;

typedef struct {
  SimTime time;
  Block *first;
} Batch;

// The end of the newest batch for a time. A collision only closes a batch early: its successor has a later serial.
typedef struct {
  SimTime time;
  Block *last;
} OpenBatch;

typedef struct {
  Event *event;
  NodeId cause;
} Due;

typedef struct Queue {
  Events shown;
  Due *round, *spare; // `spare` has as much room, for sorting
  size_t fired, due, room;
  NodeId causes; // the bits that any has had
  Batch *heap;   // ARITY more than `count` follow, at TIME_NEVER
  size_t count, capacity;
  uint32_t batches_made;
  Pool blocks;
  GPtrArray *batches; // that share the present
  void (*run_companion)(void *companion, SimTime next);
  void *companion;
  EventScout *scout;
  void *scout_data;
  SimTime scouted, stride; // up to when it has been shown the events, and how far ahead it looks
  size_t unscouted;        // the first of the round that it is yet to be shown
  SimTime last_kept;       // later events go to `beyond`
  struct Queue *beyond;
  OpenBatch open[1 << OPEN_BATCH_BITS];
} Queue;

static void release(Queue *queue) {
  g_free(queue->round);
  g_free(queue->spare);
}

// ---- The heap

// The arena has huge pages, and aligns this so that siblings share a cache line.
static void grow_heap(Queue *queue) {
  queue->capacity = 2 * queue->capacity + 64;
  Batch *heap = ARENA_NEW(queue->blocks.arena, Batch, queue->capacity + 2 * (size_t)ARITY) + ARITY - 1;
  queue->heap = queue->count > 0 ? memcpy(heap, queue->heap, queue->count * sizeof(Batch)) : heap;
  for (size_t index = queue->count; index < queue->capacity + ARITY; index++) queue->heap[index].time = TIME_NEVER;
}

static void push_batch(Queue *queue, Block *first, SimTime time) {
  if (queue->count == queue->capacity) grow_heap(queue);
  size_t hole = queue->count++;
  for (; hole > 0 && time < queue->heap[(hole - 1) / ARITY].time; hole = (hole - 1) / ARITY)
    queue->heap[hole] = queue->heap[(hole - 1) / ARITY];
  first->serial = queue->batches_made++;
  queue->heap[hole] = (Batch){time, first};
}

static Block *pop_batch(Queue *queue) {
  Batch *heap = queue->heap;
  Block *first = heap[0].first;
  size_t hole = 0, count = --queue->count;
  Batch moved = heap[count];
  heap[count].time = TIME_NEVER;
  for (size_t eldest = 1; eldest < count; eldest = hole * ARITY + 1) {
    if (G_UNLIKELY(eldest > CACHED_BATCHES))
      prefetch_range(heap + MIN(eldest * ARITY + 1, count), 0, (ARITY - 1) * CACHE_LINE + 1);
    size_t left = eldest + (heap[eldest + 1].time < heap[eldest].time);
    size_t right = eldest + 2 + (heap[eldest + 3].time < heap[eldest + 2].time);
    size_t least = heap[right].time < heap[left].time ? right : left;
    if (heap[least].time >= moved.time) break;
    heap[hole] = heap[least];
    hole = least;
  }
  if (count > 0) heap[hole] = moved;
  return first;
}

Events *events_new(Arena *arena) {
  Queue *queue = ARENA_NEW(arena, Queue, 1);
  queue->blocks = POOL_IN(arena, Block);
  queue->batches = ARENA_ADOPT(arena, g_ptr_array_new(), g_ptr_array_unref);
  queue->last_kept = queue->scouted = TIME_NEVER;
  grow_heap(queue);
  return &ARENA_ADOPT(arena, queue, release)->shown;
}

static OpenBatch *open_batch(Queue *queue, SimTime time) {
  return &queue->open[((uint64_t)time * 0x9E3779B97F4A7C15U) >> (64 - OPEN_BATCH_BITS)];
}

static inline void schedule(Events *events, Event *event, SimTime time, NodeId cause) {
  Queue *queue = (Queue *)events;
  g_assert(time >= events->now);
  if (G_UNLIKELY(time > queue->last_kept)) queue = queue->beyond;
  OpenBatch *open = open_batch(queue, time);
  Block *last = open->time == time ? open->last : NULL;
  if (last == NULL || last->count == BLOCK_EVENTS) {
    Block *block = pool_take(&queue->blocks);
    block->next = NULL;
    block->count = 0;
    if (last != NULL)
      last->next = block;
    else
      push_batch(queue, block, time);
    *open = (OpenBatch){time, last = block};
  }
  queue->causes |= cause;
  last->events[last->count] = event;
  last->causes[last->count++] = cause;
}

void events_schedule(Events *events, Event *event, SimTime time, NodeId cause) {
  schedule(events, event, time, 2 * cause + 2);
}

void events_schedule_arrival(Events *events, Event *event, SimTime time, NodeId target) {
  schedule(events, event, time, 2 * target + 1);
}

// ---- Rounds

static void sort_few(Due *round, size_t count) {
  for (size_t next = 1; next < count; next++) {
    Due moved = round[next];
    size_t hole = next;
    for (; hole > 0 && round[hole - 1].cause > moved.cause; hole--) round[hole] = round[hole - 1];
    round[hole] = moved;
  }
}

static void sort_by_digit(Queue *queue, int shift, int bits) {
  uint32_t starts[1 << MOST_RADIX_BITS], digits = 1U << bits, sum = 0;
  memset(starts, 0, digits * sizeof *starts);
  Due *from = queue->round, *end = from + queue->due, *to = queue->spare;
  for (const Due *due = from; due < end; due++) starts[due->cause >> shift & (digits - 1)]++;
  for (uint32_t digit = 0; digit < digits; digit++) {
    uint32_t count = starts[digit];
    starts[digit] = sum;
    sum += count;
  }
  for (const Due *due = from; due < end; due++) to[starts[due->cause >> shift & (digits - 1)]++] = *due;
  queue->round = to;
  queue->spare = from;
}

// A digit has about as many values as the round has events.
static void sort_round(Queue *queue) {
  if (queue->due <= FEW_TO_SORT) {
    sort_few(queue->round, queue->due);
    return;
  }
  const Due *due = queue->round + 1, *end = queue->round + queue->due;
  while (due < end && due[-1].cause <= due->cause) due++;
  if (due == end) return;
  int bits = (int)g_bit_storage((gulong)queue->causes),
      widest = MIN((int)g_bit_storage(queue->due) + 1, MOST_RADIX_BITS);
  int passes = (bits + widest - 1) / widest, width = (bits + passes - 1) / passes;
  for (int shift = 0; shift < bits; shift += width) sort_by_digit(queue, shift, width);
}

static inline void add_to_round(Queue *queue, Block *block) {
  for (Block *next; block != NULL; block = next) {
    if (G_UNLIKELY(queue->due + BLOCK_EVENTS > queue->room)) {
      queue->room = 2 * queue->room + 64;
      queue->round = g_renew(Due, queue->round, queue->room);
      queue->spare = g_renew(Due, queue->spare, queue->room);
    }
    Due *due = queue->round + queue->due;
#pragma GCC unroll 4
    for (int index = 0; index < BLOCK_EVENTS; index++) due[index] = (Due){block->events[index], block->causes[index]};
    queue->due += (size_t)block->count;
    next = block->next;
    pool_give(&queue->blocks, block);
  }
}

static int oldest_first(const void *a, const void *b) {
  return (int32_t)((*(Block *const *)a)->serial - (*(Block *const *)b)->serial);
}

static void add_all_to_round(Queue *queue, Block *first) {
  g_ptr_array_add(queue->batches, first);
  while (queue->heap[0].time == queue->shown.now) g_ptr_array_add(queue->batches, pop_batch(queue));
  g_ptr_array_sort(queue->batches, oldest_first);
  for (guint index = 0; index < queue->batches->len; index++) add_to_round(queue, queue->batches->pdata[index]);
  g_ptr_array_set_size(queue->batches, 0);
}

// Returns the round's first event. Many rounds have no other.
static Event *begin_round(Queue *queue) {
  SimTime now = queue->heap[0].time;
  queue->shown = (Events){now, now == queue->shown.now ? queue->shown.round + 1 : 0};
  OpenBatch *open = open_batch(queue, now);
  if (open->time == now) open->last = NULL;
  Block *first = pop_batch(queue);
  if (first->count == 1 && queue->heap[0].time != now) {
    Event *only = first->events[0];
    pool_give(&queue->blocks, first);
    return only;
  }
  queue->due = 0;
  if (queue->heap[0].time == now)
    add_all_to_round(queue, first);
  else
    add_to_round(queue, first);
  sort_round(queue);
  queue->fired = 1;
  queue->unscouted = queue->scout != NULL ? 1 : 0;
  return queue->round[0].event;
}

// ---- Looking ahead

// The batches up to a time lie at the top of the heap. The stride adapts, so that they fill half of the list.
static G_GNUC_NO_INLINE void look_ahead(Queue *queue) {
  const Batch *heap = queue->heap;
  SimTime until = queue->scouted = heap[0].time + queue->stride;
  size_t found[MOST_SCOUTED + ARITY] = {0}, count = 1;
  for (size_t next = 0; next < count && count < MOST_SCOUTED; next++) {
    size_t eldest = found[next] * ARITY + 1;
    __builtin_prefetch(heap[found[next]].first);
    for (size_t child = eldest; eldest < queue->count && child < eldest + ARITY; child++) {
      found[count] = child;
      count += heap[child].time <= until;
    }
  }
  queue->stride = count > USUAL_SCOUTED ? queue->stride / 4 * 3 : MIN(queue->stride / 4 * 5 + 4, SECOND);
  Event *coming[MOST_SCOUTED];
  count = MIN(count, MOST_SCOUTED);
  for (size_t index = 0; index < count; index++) coming[index] = heap[found[index]].first->events[0];
  queue->scout(queue->scout_data, coming, (int)count);
}

static G_GNUC_NO_INLINE void look_along_round(Queue *queue) {
  Event *coming[USUAL_SCOUTED];
  size_t count = MIN(queue->due - queue->fired, USUAL_SCOUTED);
  for (size_t index = 0; index < count; index++) coming[index] = queue->round[queue->fired + index].event;
  if (queue->scout(queue->scout_data, coming, (int)count)) queue->unscouted += count;
}

void events_set_scout(Events *events, EventScout *scout, void *data) {
  Queue *queue = (Queue *)events;
  queue->scout = scout;
  queue->scout_data = data;
  queue->scouted = 0;
}

void events_scout(const Events *events, const TakenEvent *coming, int count) {
  const Queue *queue = (const Queue *)events;
  Event *shown[MOST_SCOUTED];
  for (int index = 0; index < count; index++) shown[index] = coming[index].event;
  if (queue->scout != NULL) queue->scout(queue->scout_data, shown, count);
}

// ---- Running

SimTime events_next_time(const Events *events) {
  const Queue *queue = (const Queue *)events;
  return queue->fired < queue->due ? events->now : queue->heap[0].time;
}

bool events_run(Events *events, SimTime limit, int most) {
  Queue *queue = (Queue *)events;
  for (int fired = 0; fired < most; fired++) {
    Event *event = NULL;
    if (queue->fired < queue->due) {
      if (G_UNLIKELY(queue->fired == queue->unscouted)) look_along_round(queue);
      if (queue->fired + PREFETCH_AHEAD < queue->due)
        __builtin_prefetch(queue->round[queue->fired + PREFETCH_AHEAD].event);
      event = queue->round[queue->fired++].event;
    } else {
      if (queue->companion != NULL && queue->heap[0].time > events->now)
        queue->run_companion(queue->companion, queue->heap[0].time);
      if (queue->count == 0 || queue->heap[0].time > limit) return false;
      if (G_UNLIKELY(queue->heap[0].time > queue->scouted)) look_ahead(queue);
      event = begin_round(queue);
    }
    event->fire(event);
  }
  return true;
}

// ---- Moving events between queues

void events_take(Events *events, SimTime limit, GArray *taken) {
  Queue *queue = (Queue *)events;
  for (SimTime time; (time = queue->heap[0].time) <= limit; queue->fired = queue->due = 0) {
    if (open_batch(queue, time)->time == time) open_batch(queue, time)->last = NULL;
    events_skip_to(events, time);
    queue->due = 0;
    add_all_to_round(queue, pop_batch(queue));
    guint count = taken->len;
    TakenEvent *next = &g_array_index(g_array_set_size(taken, count + (guint)queue->due), TakenEvent, count);
    for (const Due *due = queue->round; due < queue->round + queue->due; due++)
      *next++ = (TakenEvent){due->event, time, (due->cause - 1) / 2, .is_arrival = due->cause % 2 == 1};
  }
}

void events_reset(Events *events, SimTime limit, Events *beyond) {
  Queue *queue = (Queue *)events;
  queue->shown = (Events){-1, 0};
  queue->last_kept = limit;
  queue->beyond = (Queue *)beyond;
}

void events_set_companion(Events *events, void (*run_until)(void *companion, SimTime next), void *companion) {
  Queue *queue = (Queue *)events;
  queue->run_companion = run_until;
  queue->companion = companion;
}

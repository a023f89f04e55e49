// Within a window no node can affect another. So a few nodes are run to its end before the next few begin, and their
// ranks' state is fetched into the host's caches once for the window, not once for each event.
#include "engine/workers/state.h"

enum { RANKS_IN_A_BLOCK = 64, FEWEST_RANKS = 4096, FEWEST_EVENTS = 1024 };

typedef struct Blocks {
  Events *events; // of the block that is running
  int node_bits;  // a block has so many nodes, as a power of two
  GArray *taken, *sorted;
  guint *ends, count; // of each block's events, among the sorted
} Blocks;

Blocks *blocks_new(const Simulation *simulation) {
  if (simulation->rank_count / simulation->worker_count < FEWEST_RANKS) return NULL;
  Arena *arena = simulation->arena;
  const Nodes *nodes = simulation->machine->nodes;
  Blocks *blocks = ARENA_NEW(arena, Blocks, 1);
  int node_bits = (int)g_bit_storage((gulong)MAX(RANKS_IN_A_BLOCK / nodes->ranks_per_node, 1)) - 1;
  guint count = (guint)(nodes->span >> node_bits) + 1;
  *blocks = (Blocks){events_new(arena),
                     node_bits,
                     ARENA_ADOPT(arena, g_array_new(false, false, sizeof(TakenEvent)), g_array_unref),
                     ARENA_ADOPT(arena, g_array_new(false, false, sizeof(TakenEvent)), g_array_unref),
                     ARENA_NEW(arena, guint, count + 1),
                     count};
  return blocks;
}

static void sort_by_block(Blocks *blocks) {
  const TakenEvent *taken = (const TakenEvent *)blocks->taken->data, *end = taken + blocks->taken->len;
  TakenEvent *sorted = (TakenEvent *)g_array_set_size(blocks->sorted, blocks->taken->len)->data;
  guint *ends = memset(blocks->ends, 0, (blocks->count + 1) * sizeof *ends);
  for (const TakenEvent *each = taken; each < end; each++) ends[(each->node >> blocks->node_bits) + 1]++;
  for (guint block = 1; block < blocks->count; block++) ends[block] += ends[block - 1];
  for (const TakenEvent *each = taken; each < end; each++) sorted[ends[each->node >> blocks->node_bits]++] = *each;
}

// Shows the scout the events from `first` up to `end` at least. Returns how far it has come.
static guint scout_up_to(const Simulation *simulation, const GArray *events, guint first, guint end) {
  for (guint count; first < end; first += count) {
    count = MIN(events->len - first, USUAL_SCOUTED);
    events_scout(simulation->events, &g_array_index(events, TakenEvent, first), (int)count);
  }
  return first;
}

static void run_block(Simulation *simulation, Events *block, const TakenEvent *taken, guint count, SimTime limit) {
  if (count == 0) return;
  Events *all = simulation->events;
  events_reset(block, limit, all);
  for (const TakenEvent *each = taken; each < taken + count; each++) {
    __builtin_prefetch(each->event);
    (each->is_arrival ? events_schedule_arrival : events_schedule)(block, each->event, each->time, each->node);
  }
  simulation_use_events(simulation, block);
  while (events_run(block, limit, EVENTS_PER_TICK) && simulation->interruption == 0) continue;
  simulation_use_events(simulation, all);
  events_skip_to(all, block->now);
}

void blocks_run(Blocks *blocks, Simulation *simulation, SimTime limit) {
  events_take(simulation->events, limit, g_array_set_size(blocks->taken, 0));
  if (blocks->taken->len < FEWEST_EVENTS) {
    scout_up_to(simulation, blocks->taken, 0, blocks->taken->len);
    run_block(simulation, blocks->events, (const TakenEvent *)blocks->taken->data, blocks->taken->len, limit);
    return;
  }
  sort_by_block(blocks);
  for (guint block = 0, first = 0, scouted = 0; block < blocks->count && simulation->interruption == 0;
       first = blocks->ends[block++]) {
    // A block with more events than ranks soon has them all at hand.
    scouted = scout_up_to(simulation, blocks->sorted, MAX(scouted, first),
                          MIN(blocks->ends[block], first + RANKS_IN_A_BLOCK));
    run_block(simulation, blocks->events, &g_array_index(blocks->sorted, TakenEvent, first),
              blocks->ends[block] - first, limit);
  }
}

// Finds the ranks that events concern.
#include "engine/core/scout.h"

#include "base/prefetch.h"
#include "models/stages/leg.h"

enum { FEWEST_RANKS = 2048 };

typedef struct {
  const Simulation *simulation;
  RankFetcher *fetch;
} Scout;

typedef struct {
  RankId rank;
  const Packet *packet;
} Visit;

static Visit visit_of(const Simulation *simulation, const Event *event) {
  size_t offset = (uintptr_t)event - (uintptr_t)simulation->ranks;
  if (offset < sizeof(Rank) * (size_t)simulation->most_ranks) return (Visit){(RankId)(offset / sizeof(Rank)), NULL};
  const Message *message = leg_arrival_of(event);
  return (Visit){message != NULL ? message->target : NO_RANK, (const Packet *)message};
}

// A packet for a rank that is busy only joins its inbox. Returns whether more will happen.
static bool goes_deeper(const Rank *rank, Visit *visit) {
  if (visit->packet == NULL) {
    visit->packet = rank->inbox.count > 0 ? rank->inbox.first : NULL;
    return true;
  }
  if (rank->inbox.count > 0) __builtin_prefetch(rank->inbox.last);
  return rank->state == RANK_WAITING || visit->packet->message.service != SERVICE_SOFTWARE;
}

static bool scout_events(void *data, Event *const *coming, int count) {
  const Scout *scout = data;
  const Rank *ranks = scout->simulation->ranks;
  Visit visits[MOST_SCOUTED], *end = visits, *deep = visits;
  for (int index = 0; index < count; index++) prefetch_range(coming[index], 0, sizeof(Packet));
  for (int index = 0; index < count; index++) {
    if ((*end = visit_of(scout->simulation, coming[index])).rank == NO_RANK) continue;
    PREFETCH(&ranks[end->rank]);
    scout->fetch(end++->rank, NULL, 0);
  }
  for (Visit *each = visits; each < end; each++)
    if (goes_deeper(&ranks[each->rank], each)) *deep++ = *each;
  bool pays = false;
  for (int depth = 1; depth < SCOUT_DEPTHS; depth++)
    for (const Visit *each = visits; each < deep; each++) pays |= scout->fetch(each->rank, each->packet, depth);
  return pays;
}

bool scout_begin(Simulation *simulation, RankFetcher *fetch) {
  if (simulation->rank_count / simulation->worker_count < FEWEST_RANKS) return false;
  Scout *scout = ARENA_NEW(simulation->arena, Scout, 1);
  *scout = (Scout){simulation, fetch};
  events_set_scout(simulation->events, scout_events, scout);
  return true;
}

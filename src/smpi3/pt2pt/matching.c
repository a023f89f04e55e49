// Two hash tables keyed by envelope. A receive is filed under its own envelope, wildcards and all, and a message
// looks up each pattern that receives have used. An unexpected message is filed under each of those patterns.
#include "smpi3/pt2pt/matching.h"

#include "base/container.h"
#include "base/prefetch.h"

#include <glib.h>
#include <mpi.h>

enum { WILD_SOURCE = 1, WILD_TAG = 2, ENVELOPES_PER_BUCKET = 4, MOST_BUCKETS_WALKED = 512 };

static int pattern_of(const Envelope *envelope) {
  return (envelope->source == MPI_ANY_SOURCE ? WILD_SOURCE : 0) | (envelope->tag == MPI_ANY_TAG ? WILD_TAG : 0);
}

static Envelope with_pattern(Envelope envelope, int pattern) {
  if (pattern & WILD_SOURCE) envelope.source = MPI_ANY_SOURCE;
  if (pattern & WILD_TAG) envelope.tag = MPI_ANY_TAG;
  return envelope;
}

static bool same_envelope(const Envelope *a, const Envelope *b) {
  return a->source == b->source && a->tag == b->tag && a->context == b->context;
}

static MatchLink **bucket_of(MatchTable *table, const Envelope *envelope) {
  if (table->mask == 0) return &table->buckets.only;
  const uint64_t mixer = 0x9E3779B97F4A7C15U;
  uint64_t hash = ((envelope->context * mixer + (uint64_t)envelope->tag) * mixer + (uint32_t)envelope->source);
  return &table->buckets.all[((hash ^ hash >> 32) * mixer >> 32) & table->mask];
}

// Where the oldest link with this envelope is, or the NULL at the end of its bucket.
static MatchLink **place_of(MatchTable *table, const Envelope *envelope) {
  MatchLink **place = bucket_of(table, envelope);
  while (*place != NULL && !same_envelope(&(*place)->envelope, envelope)) place = &(*place)->next_in_bucket;
  return place;
}

static void grow(MatchTable *table) {
  MatchTable old = *table;
  table->mask = 8 * (old.mask + 1) - 1;
  table->buckets.all = g_new0(MatchLink *, table->mask + 1);
  MatchLink **old_buckets = old.mask == 0 ? &old.buckets.only : old.buckets.all;
  for (uint32_t index = 0; index <= old.mask; index++)
    for (MatchLink *link = old_buckets[index], *next; link != NULL; link = next) {
      MatchLink **bucket = bucket_of(table, &link->envelope);
      next = link->next_in_bucket;
      link->next_in_bucket = *bucket;
      *bucket = link;
    }
  if (old.mask != 0) g_free((void *)old_buckets);
}

static void table_add(MatchTable *table, MatchLink *link) {
  MatchLink **place = place_of(table, &link->envelope), *oldest = *place;
  if (oldest != NULL) {
    link->younger = oldest;
    link->older = oldest->older;
    link->older->younger = oldest->older = link;
    return;
  }
  link->next_in_bucket = NULL;
  *place = link->younger = link->older = link;
  if (++table->envelopes > ENVELOPES_PER_BUCKET * (table->mask + 1)) grow(table);
}

static void remove_at(MatchTable *table, MatchLink **place, MatchLink *link) {
  if (link->younger == link) {
    *place = link->next_in_bucket;
    table->envelopes--;
    return;
  }
  link->older->younger = link->younger;
  link->younger->older = link->older;
  if (*place != link) return;
  link->younger->next_in_bucket = link->next_in_bucket;
  *place = link->younger;
}

static void table_remove(MatchTable *table, MatchLink *link) {
  remove_at(table, place_of(table, &link->envelope), link);
}

static bool uses(const Matching *matching, int pattern) { return matching->patterns_used & 1 << pattern; }

static void file_message(Matching *matching, UnexpectedMessage *message, int pattern) {
  message->links[pattern].envelope = with_pattern(message->links[0].envelope, pattern);
  table_add(&matching->unexpected, &message->links[pattern]);
}

static void begin_to_use(Matching *matching, int pattern) {
  if (pattern == 0 || uses(matching, pattern)) return;
  matching->patterns_used |= (uint8_t)(1 << pattern);
  for (UnexpectedMessage *message = matching->oldest; message != NULL; message = message->younger)
    file_message(matching, message, pattern);
}

void matching_post(Matching *matching, PostedReceive *receive) {
  begin_to_use(matching, pattern_of(&receive->link.envelope));
  receive->order = matching->posts++;
  table_add(&matching->posted, &receive->link);
}

void matching_unpost(Matching *matching, PostedReceive *receive) { table_remove(&matching->posted, &receive->link); }

static uint64_t order_of(const MatchLink *link) { return link != NULL ? ((PostedReceive *)link)->order : UINT64_MAX; }

PostedReceive *matching_take_receive(Matching *matching, const Envelope *envelope) {
  MatchLink **best = place_of(&matching->posted, envelope);
  for (int pattern = 1; matching->patterns_used != 0 && pattern < MATCH_PATTERNS; pattern++) {
    if (!uses(matching, pattern)) continue;
    Envelope wild = with_pattern(*envelope, pattern);
    MatchLink **place = place_of(&matching->posted, &wild);
    if (order_of(*place) < order_of(*best)) best = place;
  }
  MatchLink *link = *best;
  if (link != NULL) remove_at(&matching->posted, best, link);
  return (PostedReceive *)link;
}

// A link lies in the middle of its request.
void matching_prefetch(const Matching *matching, const Envelope *envelope, int depth) {
  MatchLink *const *place = bucket_of((MatchTable *)&matching->posted, envelope);
  for (; depth > 1 && *place != NULL; depth--) place = &(*place)->next_in_bucket;
  if (depth == 0)
    __builtin_prefetch(place);
  else if (*place != NULL)
    prefetch_range(*place, -CACHE_LINE / 2, (ptrdiff_t)2 * CACHE_LINE);
}

bool matching_has_receive(Matching *matching, const Envelope *envelope) {
  return *place_of(&matching->posted, envelope) != NULL;
}

static bool visit_ring(const MatchLink *oldest, bool (*visit)(const PostedReceive *receive)) {
  const MatchLink *link = oldest;
  while (visit((const PostedReceive *)link))
    if ((link = link->younger) == oldest) return true;
  return false;
}

bool matching_visit_posted(Matching *matching, bool (*visit)(const PostedReceive *receive)) {
  MatchTable *table = &matching->posted;
  MatchLink **bucket = table->mask == 0 ? &table->buckets.only : table->buckets.all;
  if (table->envelopes > 0 && table->mask >= MOST_BUCKETS_WALKED) return false;
  for (uint32_t left = table->envelopes; left > 0; bucket++)
    for (const MatchLink *link = *bucket; link != NULL; link = link->next_in_bucket, left--)
      if (!visit_ring(link, visit)) return false;
  return true;
}

void matching_keep(Matching *matching, UnexpectedMessage *message, const Envelope *envelope) {
  message->links[0].envelope = *envelope;
  table_add(&matching->unexpected, &message->links[0]);
  for (int pattern = 1; pattern < MATCH_PATTERNS; pattern++)
    if (uses(matching, pattern)) file_message(matching, message, pattern);
  message->younger = NULL;
  message->older = matching->youngest;
  *(message->older != NULL ? &message->older->younger : &matching->oldest) = message;
  matching->youngest = message;
}

void matching_drop(Matching *matching, UnexpectedMessage *message) {
  for (int pattern = 0; pattern < MATCH_PATTERNS; pattern++)
    if (pattern == 0 || uses(matching, pattern)) table_remove(&matching->unexpected, &message->links[pattern]);
  *(message->older != NULL ? &message->older->younger : &matching->oldest) = message->younger;
  *(message->younger != NULL ? &message->younger->older : &matching->youngest) = message->older;
}

UnexpectedMessage *matching_find_message(Matching *matching, const Envelope *wanted) {
  if (matching->oldest == NULL) return NULL;
  int pattern = pattern_of(wanted);
  begin_to_use(matching, pattern);
  MatchLink *link = *place_of(&matching->unexpected, wanted);
  return link != NULL ? CONTAINER_OF(link - pattern, UnexpectedMessage, links) : NULL;
}

void matching_clear(Matching *matching) {
  if (matching->posted.mask != 0) g_free((void *)matching->posted.buckets.all);
  if (matching->unexpected.mask != 0) g_free((void *)matching->unexpected.buckets.all);
  *matching = (Matching){0};
}

// Pairs messages with receives in constant time, however many of either are waiting.
#ifndef SMPI3_PT2PT_MATCHING_H
#define SMPI3_PT2PT_MATCHING_H

#include <stdbool.h>
#include <stdint.h>

// In a receive, `source` may be MPI_ANY_SOURCE and `tag` MPI_ANY_TAG.
typedef struct {
  uint64_t context;
  int64_t tag;
  int32_t source; // the sender's rank in the communicator
} Envelope;

// Which of source and tag are wildcards: a bit each.
enum { MATCH_PATTERNS = 4 };

// A member of a table. The oldest with its envelope sits in a bucket's chain, and the younger in a ring behind it.
typedef struct MatchLink {
  Envelope envelope;
  struct MatchLink *next_in_bucket, *younger, *older;
} MatchLink;

typedef struct {
  union {
    MatchLink *only; // while `mask` is 0
    MatchLink **all;
  } buckets;
  uint32_t mask, envelopes;
} MatchTable;

typedef struct {
  MatchLink link;
  uint64_t order;
} PostedReceive;

// A message that came before its receive. It is filed under every pattern that this rank's receives have used.
typedef struct UnexpectedMessage {
  MatchLink links[MATCH_PATTERNS];
  struct UnexpectedMessage *younger, *older;
} UnexpectedMessage;

typedef struct {
  MatchTable posted, unexpected;
  uint64_t posts;
  uint8_t patterns_used; // a bit for each pattern with a wildcard
  UnexpectedMessage *oldest, *youngest;
} Matching;

void matching_post(Matching *matching, PostedReceive *receive); // with `link.envelope` set
void matching_unpost(Matching *matching, PostedReceive *receive);
// Removes and returns the oldest receive that takes a message with this envelope, or NULL.
PostedReceive *matching_take_receive(Matching *matching, const Envelope *envelope);

// For that: the bucket at depth 0, and then one receive of its chain after another.
void matching_prefetch(const Matching *matching, const Envelope *envelope, int depth);

// Whether one is posted with this very envelope.
bool matching_has_receive(Matching *matching, const Envelope *envelope);
// In no order. It gives up and returns false when `visit` does, or if the table has grown too large for a quick walk.
bool matching_visit_posted(Matching *matching, bool (*visit)(const PostedReceive *receive));

void matching_keep(Matching *matching, UnexpectedMessage *message, const Envelope *envelope);
void matching_drop(Matching *matching, UnexpectedMessage *message);
// The oldest message that a receive with this envelope would take, or NULL.
UnexpectedMessage *matching_find_message(Matching *matching, const Envelope *wanted);

// Frees the tables, and touches none of their members.
void matching_clear(Matching *matching);

#endif

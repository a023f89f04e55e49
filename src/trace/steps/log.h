// What a step finder keeps: the calls that tell something, and how often each pattern has come.
#ifndef SMPI3_TRACE_STEPS_LOG_H
#define SMPI3_TRACE_STEPS_LOG_H

#include "trace/steps/finder.h"

#include <stddef.h>

typedef enum {
  KIND_IGNORED, // how often a rank polls or asks depends on time
  KIND_WAIT,    // prolongs the call before
  KIND_MESSAGE,
  KIND_REDUCTION,
  KIND_BROADCAST,
  KIND_OTHER,
  KIND_MARK,
} CallKind;

// Each call is three patterns: itself; itself after the call before, which tells apart the uses of one site; and that
// with the sizes of both.
enum { ALONE, PAIRED, SIZED, FORMS };
enum { NONE = -1, NAME_SLOTS = 64 };

typedef struct {
  uint64_t key;
  const char *name;
  int64_t count;
  int64_t first, last; // among all calls, also those past the log
  int64_t left, next;  // after its last: when the familiar calls ended, and when a new one began
  int32_t logged;      // its last in the log
  int32_t open;        // the next pattern that has come since the last new call
  uint8_t kind, form;
  bool is_open;
} Pattern;

typedef struct {
  int64_t begin, end, size;
  int32_t patterns[FORMS], earlier[FORMS]; // each, and where it came before
} Entry;

struct StepFinder {
  Entry *log;
  Pattern *patterns;
  int32_t *table; // with twice the patterns' room
  int32_t length, room, pattern_count, pattern_room, first_open;
  int64_t calls, last_end;
  uint64_t last_key;
  int64_t last_size;
  bool is_marked, marks_steps, is_off;
  int64_t on_time, off_time;

  int64_t wanted;
  int64_t busiest;              // the highest count of the last call's patterns
  int64_t due_calls, due_count; // when to look again: after so many calls, or so many of the pattern
  int32_t watched;
  struct {
    const char *name;
    CallKind kind;
  } names[NAME_SLOTS];
};

void *steps_allocate(void *memory, size_t count, size_t size);

// The loop whose turns are steps.
typedef struct {
  int32_t anchor; // a pattern that comes once in each, or NONE
  int32_t first;  // where it does in the first
  int64_t count;  // how often it has come since, with that one
  int64_t calls;  // in a usual turn
  int64_t turns;  // of the innermost loop in it
  int64_t stages; // the turns of the loop just inside it, if each of its own has as many; or 0
  bool only_broadcasts;
  bool may_be_solver, has_solver_signs;
  bool may_be_level; // of a cycle that has yet to show
  bool may_be_setup;
} Loop;

Loop loop_find(const StepFinder *finder);

static inline bool entry_is(const StepFinder *finder, int32_t at, int32_t pattern) {
  return finder->log[at].patterns[finder->patterns[pattern].form] == pattern;
}

// The log's length if it does not come again.
static inline int32_t next_of(const StepFinder *finder, int32_t pattern, int32_t at) {
  while (++at < finder->length && !entry_is(finder, at, pattern)) {
  }
  return at;
}

static inline const Pattern *pattern_at(const StepFinder *finder, int32_t at, int form) {
  return &finder->patterns[finder->log[at].patterns[form]];
}

#endif

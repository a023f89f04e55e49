// Chooses the loop whose turns are steps. A pattern that recurs at like distances stands for a loop. Of those that take
// most of the time, the innermost is taken, and then the one around it for as long as it looks like a part of a step.
//
// The calls alone cannot tell a solver in each step from steps with a rebuild or output now and then. But people choose
// round numbers for those, while a solver goes on until a reduction says that it has converged.
#include "trace/steps/log.h"

#include <stdlib.h>

enum { ROUND = 10, LEVEL_CHANGES = 4, LEAST_COUNT = 3, LEAST_SOLVES = 4, MOST_REHEARSALS = 3 };

typedef struct {
  int32_t index;
  const Pattern *pattern;
  int64_t calls; // in a usual turn
  double time;   // of all turns, if each were usual
} Candidate;

typedef struct {
  const StepFinder *finder;
  Candidate *candidates; // the most frequent first
  int32_t count;
  const Candidate *sized_end; // those with sizes follow the others
  int64_t *turns;             // by entry: how many the inner loop has made by then
  int64_t *scratch;           // as long as the log
} Search;

typedef struct {
  int64_t low, middle, high; // the quartiles
  int32_t count;
} Gaps;

static int by_size(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

typedef enum { IN_CALLS, IN_TIME, IN_TURNS } Measure;

static int64_t position(const Search *search, int32_t at, Measure measure) {
  return measure == IN_CALLS ? at : measure == IN_TIME ? search->finder->log[at].begin : search->turns[at];
}

static Gaps gaps_of(const Search *search, const Pattern *pattern, Measure measure) {
  int64_t *gaps = search->scratch;
  int32_t count = 0;
  for (int32_t at = pattern->logged, earlier; (earlier = search->finder->log[at].earlier[pattern->form]) != NONE;
       at = earlier)
    gaps[count++] = position(search, at, measure) - position(search, earlier, measure);
  if (count == 0) return (Gaps){0};
  qsort(gaps, (size_t)count, sizeof *gaps, by_size);
  return (Gaps){gaps[count / 4], gaps[(count - 1) / 2], gaps[count - 1 - count / 4], count};
}

// ---- The nest of loops that takes most of the time

static bool is_sized(const Candidate *loop) { return loop->pattern->form == SIZED; }

static int most_frequent_first(const void *first, const void *second) {
  const Candidate *a = first, *b = second;
  if (is_sized(a) != is_sized(b)) return is_sized(a) - is_sized(b);
  if (a->pattern->count != b->pattern->count) return a->pattern->count > b->pattern->count ? -1 : 1;
  return a->pattern->first != b->pattern->first ? by_size(&a->pattern->first, &b->pattern->first) : b->index - a->index;
}

static double calls_covered(const Candidate *loop) { return (double)loop->calls * (double)(loop->pattern->count - 1); }

static bool belongs_to(const Candidate *loop, const Candidate *longest) {
  const Pattern *a = loop->pattern, *b = longest->pattern;
  int64_t shared = (a->last < b->last ? a->last : b->last) - (a->first > b->first ? a->first : b->first);
  return 4 * shared >= b->last - b->first && 20 * loop->time >= longest->time &&
         4 * calls_covered(loop) >= calls_covered(longest);
}

static void find_nest(Search *search) {
  const StepFinder *finder = search->finder;
  Candidate longest = {.time = -1};
  int32_t count = 0;
  for (int32_t index = 0; index < finder->pattern_count; index++) {
    const Pattern *pattern = &finder->patterns[index];
    Gaps calls = gaps_of(search, pattern, IN_CALLS);
    if (calls.count < LEAST_COUNT - 1) continue;
    double time = (double)gaps_of(search, pattern, IN_TIME).middle * (double)(pattern->count - 1);
    search->candidates[count++] = (Candidate){index, pattern, calls.middle, time};
    if (time > longest.time && pattern->form != SIZED) longest = search->candidates[count - 1];
  }
  Candidate *kept = search->candidates;
  for (const Candidate *each = kept; each < search->candidates + count; each++) {
    if (!belongs_to(each, &longest)) continue;
    search->count += !is_sized(each);
    *kept++ = *each;
  }
  search->sized_end = kept;
  qsort(search->candidates, (size_t)(kept - search->candidates), sizeof(Candidate), most_frequent_first);
}

// ---- Inner and outer loops

#define FOR_CANDIDATES(search, each)                                                                                   \
  for (const Candidate *each = (search)->candidates; each < (search)->candidates + (search)->count; each++)

static bool is_rarer(const Pattern *pattern, const Candidate *inner) {
  return 3 * pattern->count <= 2 * inner->pattern->count;
}

// The most frequent of that kind among those that come in most of the loop's turns.
static const Candidate *in_each_turn(const Search *search, const Candidate *loop, CallKind kind) {
  FOR_CANDIDATES(search, each)
  if (each->pattern->kind == kind && !is_rarer(each->pattern, loop)) return each;
  return NULL;
}

static void count_turns(const Search *search, const Candidate *inner) {
  int64_t turns = 0;
  for (int32_t at = 0; at < search->finder->length; at++)
    search->turns[at] = turns += entry_is(search->finder, at, inner->index);
}

static bool is_round(Gaps turns) { return turns.low == turns.high && turns.low > 0 && turns.low % ROUND == 0; }

// The sizes of the loop's own call in all its turns, the last first. They lie in the scratch.
static int32_t list_sizes(const Search *search, const Pattern *pattern) {
  int32_t count = 0;
  for (int32_t at = pattern->logged; at != NONE; at = search->finder->log[at].earlier[pattern->form])
    search->scratch[count++] = search->finder->log[at].size;
  return count;
}

// The share of the turns whose size is not that of so many turns earlier.
static double share_changed(const Search *search, const Candidate *loop, int64_t distance) {
  int32_t count = list_sizes(search, loop->pattern), changed = 0;
  for (int64_t turn = distance; turn < count; turn++)
    changed += search->scratch[turn] != search->scratch[turn - distance];
  return count > distance ? (double)changed / (double)(count - distance) : 1;
}

// Turns that differ only in their sizes, in a cycle, are a step's fields or a multigrid's levels. But a long cycle in
// which the size leaves its usual value only once is of steps with an interruption.
static const Candidate *cycle_around(const Search *search, const Candidate *inner) {
  if (in_each_turn(search, inner, KIND_REDUCTION) != NULL) return NULL;
  for (const Candidate *outer = search->candidates + search->count; outer < search->sized_end; outer++) {
    if (!is_rarer(outer->pattern, inner)) continue;
    Gaps turns = gaps_of(search, outer->pattern, IN_TURNS);
    if (turns.low < 2 || turns.low != turns.high || 4 * turns.low * outer->pattern->count < 3 * inner->pattern->count ||
        share_changed(search, inner, turns.low) > 1.0 / 3)
      continue;
    double changes = share_changed(search, inner, 1) * (double)turns.low;
    return changes + 0.5 >= (turns.low < ROUND ? 2 : LEVEL_CHANGES) ? outer : NULL;
  }
  return NULL;
}

// The loop that the inner one is a part of a turn of, or NULL.
static const Candidate *loop_around(const Search *search, const Candidate *inner) {
  count_turns(search, inner);
  const Candidate *cycle = cycle_around(search, inner);
  if (cycle != NULL) return cycle;
  bool may_solve = (inner->calls == 1 && inner->pattern->kind != KIND_BROADCAST) ||
                   in_each_turn(search, inner, KIND_REDUCTION) != NULL;
  bool has_messages = in_each_turn(search, inner, KIND_MESSAGE) != NULL;
  const Candidate *solves = NULL;
  FOR_CANDIDATES(search, outer) {
    if (!is_rarer(outer->pattern, inner)) continue;
    Gaps turns = gaps_of(search, outer->pattern, IN_TURNS);
    if (turns.low < 2) continue;
    bool is_fixed = turns.low == turns.high;
    if ((is_fixed && turns.low < ROUND) || (!has_messages && outer->pattern->kind == KIND_MESSAGE))
      return solves != NULL ? solves : outer;
    if (is_round(turns)) return NULL;
    if (!may_solve || solves != NULL || outer->pattern->count < LEAST_SOLVES) continue;
    if (is_fixed) return outer;
    solves = outer;
  }
  return solves;
}

// ---- The chosen loop

// Set-up often makes a step's calls too, and then some that no step makes.
static void skip_rehearsals(const StepFinder *finder, Loop *loop) {
  int64_t count = loop->count;
  for (int32_t turn = 1, at = loop->first; turn <= MOST_REHEARSALS && turn <= (count + 1) / 4; turn++) {
    int32_t next = next_of(finder, loop->anchor, at);
    if (next == finder->length) return;
    for (; at < next; at++) {
      if (pattern_at(finder, at + 1, PAIRED)->last > next) continue;
      loop->first = next;
      loop->count = count - turn;
    }
  }
}

// Whether its last call has neighbours that it never has in the loop.
static bool ends_astray(const Search *search, const Pattern *pattern) {
  FOR_CANDIDATES(search, each) {
    int64_t distance = each->pattern->last - pattern->last;
    if (each->pattern->form == PAIRED && (distance == 0 || distance == 1)) return false;
  }
  return true;
}

// The end often makes a step's call too. Another call of the same turns then counts them better.
static const Candidate *without_encores(const Search *search, const Candidate *loop) {
  for (const Candidate *each = loop; each < search->candidates + search->count && !is_rarer(each->pattern, loop);
       each++)
    if (!ends_astray(search, each->pattern)) return each;
  return loop;
}

// A solver begins with its residual, or follows its step's messages; and it ends after no round number of turns.
static bool has_solver_signs(const Search *search, const Loop *loop) {
  const StepFinder *finder = search->finder;
  int32_t at = loop->first;
  while (at > 0 && 2 * pattern_at(finder, at, PAIRED)->count > loop->count) at--;
  bool has_signs = at > 0 && (pattern_at(finder, at - 1, ALONE)->kind == KIND_MESSAGE ||
                              pattern_at(finder, at - 1, ALONE)->kind == KIND_REDUCTION);
  int64_t before = search->turns[loop->first] - 1;
  for (const Pattern *each = finder->patterns; each < finder->patterns + finder->pattern_count; each++) {
    int64_t turns = search->turns[each->logged] - before;
    if (each->form != ALONE || turns < 2) continue;
    Gaps gaps = each->count > 1 ? gaps_of(search, each, IN_TURNS) : (Gaps){turns, turns, turns, 0};
    if (is_round(gaps) && each->count >= LEAST_COUNT) return false;
    has_signs |= !is_round(gaps) && each->count < LEAST_SOLVES;
  }
  return has_signs;
}

// Its size has twice in a row fallen by a third or more, as on the way down a multigrid's levels.
static bool has_descended(const Search *search, const Pattern *pattern) {
  const int64_t *sizes = search->scratch;
  int falls = 0;
  for (int32_t turn = list_sizes(search, pattern) - 1; turn > 0 && falls < 2; turn--)
    if (sizes[turn - 1] != sizes[turn]) falls = sizes[turn - 1] <= sizes[turn] / 3 * 2 ? falls + 1 : 0;
  return falls == 2;
}

static Loop loop_in_nest(const Search *search) {
  const Candidate *step = in_each_turn(search, search->candidates, KIND_MESSAGE);
  if (step == NULL) step = search->candidates;
  bool holds_solver = false;
  int64_t stages = 0;
  for (const Candidate *outer; (outer = loop_around(search, step)) != NULL; step = outer) {
    Gaps turns = gaps_of(search, outer->pattern, IN_TURNS);
    holds_solver |= turns.high > 2;
    stages = turns.low == turns.high ? turns.low : 0;
  }
  step = without_encores(search, step);
  const Pattern *anchor = step->pattern;
  Loop loop = {
      step->index,     (int32_t)anchor->first, anchor->count, step->calls, .turns = search->candidates->pattern->count,
      .stages = stages};
  if (!search->finder->is_marked) skip_rehearsals(search->finder, &loop);
  loop.only_broadcasts = true;
  FOR_CANDIDATES(search, each)
  loop.only_broadcasts &= each->pattern->kind == KIND_BROADCAST || is_rarer(each->pattern, step);
  loop.may_be_solver = !holds_solver && in_each_turn(search, step, KIND_REDUCTION) != NULL;
  loop.has_solver_signs = loop.may_be_solver && has_solver_signs(search, &loop);
  loop.may_be_level = has_descended(search, anchor);
  // Collectives that have taken little of the time so far cost little to watch for longer.
  loop.may_be_setup =
      in_each_turn(search, step, KIND_MESSAGE) == NULL && 4 * step->time < (double)search->finder->last_end;
  return loop;
}

// A mark begins each step if it says so, or if it comes again.
static Loop marked_loop(const Search *search) {
  const StepFinder *finder = search->finder;
  Loop loop = {.anchor = NONE, .count = finder->marks_steps ? 0 : 1};
  for (int32_t index = 0; index < finder->pattern_count; index++) {
    const Pattern *each = &finder->patterns[index];
    if (each->kind == KIND_MARK && each->form == ALONE && each->count > loop.count)
      loop =
          (Loop){index, (int32_t)each->first, each->count,
                 .calls = (each->count > 1 ? gaps_of(search, each, IN_CALLS).middle : finder->calls - each->first) - 1};
  }
  return loop;
}

Loop loop_find(const StepFinder *finder) {
  size_t length = (size_t)finder->length;
  Search search = {finder,
                   steps_allocate(NULL, (size_t)finder->pattern_count, sizeof(Candidate)),
                   0,
                   NULL,
                   steps_allocate(NULL, length, sizeof(int64_t)),
                   steps_allocate(NULL, length, sizeof(int64_t))};
  Loop loop = marked_loop(&search);
  if (loop.anchor == NONE) find_nest(&search);
  if (search.count > 0) loop = loop_in_nest(&search);
  free(search.candidates);
  free(search.turns);
  free(search.scratch);
  return loop;
}

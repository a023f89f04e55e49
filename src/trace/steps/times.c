// Finds where the loop's steps begin and end, and when a step that was not made would have ended.
#include "trace/steps/log.h"

#include <stdlib.h>

// Where one step meets the next.
typedef struct {
  const StepFinder *finder;
  Loop loop;
  int32_t opener;  // the loop's first entry
  int32_t closer;  // the pattern before that when it comes again, or NONE
  int64_t pause;   // between those two
  bool is_leading; // the pause belongs to the step that follows it
} Seam;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

// Steps that show only in their sizes must be told apart by them.
static int pairing(const Seam *seam) {
  return seam->finder->patterns[seam->loop.anchor].form == SIZED ? SIZED : PAIRED;
}

static bool opens(const Seam *seam, int32_t at) {
  const Entry *log = seam->finder->log;
  return log[at].patterns[ALONE] == log[seam->opener].patterns[ALONE] &&
         (seam->opener == seam->loop.first
              ? entry_is(seam->finder, at, seam->loop.anchor)
              : at + 1 < seam->finder->length &&
                    log[at + 1].patterns[pairing(seam)] == log[seam->opener + 1].patterns[pairing(seam)]);
}

// Whether the pattern comes after the entry `from`, and before the last step's anchor. The end may make it too.
static bool comes_in_steps(const Seam *seam, const Pattern *pattern, int32_t from) {
  const Pattern *anchor = &seam->finder->patterns[seam->loop.anchor];
  if (pattern->last <= anchor->last) return pattern->last > from;
  int32_t at = pattern->logged;
  while (at > anchor->logged) at = seam->finder->log[at].earlier[pattern->form];
  return at > from;
}

// The first step goes back from its anchor for as long as the calls follow each other as they do later.
static Seam find_seam(const StepFinder *finder, Loop loop) {
  Seam seam = {finder, loop, loop.first, NONE, 0, false};
  if (finder->patterns[loop.anchor].kind == KIND_MARK) return seam;
  while (seam.opener > 0 && comes_in_steps(&seam, pattern_at(finder, seam.opener, pairing(&seam)), loop.first) &&
         !entry_is(finder, seam.opener - 1, loop.anchor))
    seam.opener--;
  int32_t again = next_of(finder, loop.anchor, loop.first);
  again -= again == finder->length;
  while (again > loop.first && !opens(&seam, again)) again--;
  if (again == loop.first) return seam;
  seam.closer = finder->log[again - 1].patterns[ALONE];
  seam.pause = finder->log[again].begin - finder->log[again - 1].end;
  return seam;
}

// The last step goes on from its anchor for as long as the calls follow each other as they did in earlier steps. Past
// the log, the first call that is new to the whole run ends it.
static void find_last_pause(const Seam *seam, int64_t *left, int64_t *next) {
  const StepFinder *finder = seam->finder;
  const Pattern *anchor = &finder->patterns[seam->loop.anchor];
  *left = anchor->is_open ? finder->last_end : anchor->left;
  *next = !anchor->is_open ? anchor->next : finder->is_off ? finder->off_time : *left;
  if (finder->calls > finder->length || anchor->kind == KIND_MARK) return;
  const Entry *each = &finder->log[anchor->logged + 1], *end = finder->log + finder->length;
  while (each < end && comes_in_steps(seam, &finder->patterns[each->patterns[PAIRED]], seam->opener)) each++;
  if (each < end) *left = each[-1].end, *next = each->begin;
}

// There is one pause fewer than steps. The last lies before the first call, unless it fits much better after the last.
static void find_span(Seam *seam, bool was_cut, Steps *steps) {
  const StepFinder *finder = seam->finder;
  const Entry *first = &finder->log[seam->opener];
  int64_t left = 0, next = 0;
  find_last_pause(seam, &left, &next);
  int64_t before = first->begin - (seam->opener > 0 ? first[-1].end : 0), after = was_cut ? 0 : next - left;
  bool fits_after =
      4 * llabs(after - seam->pause) < seam->pause && llabs(after - seam->pause) < llabs(before - seam->pause);
  seam->is_leading = seam->closer != NONE && 2 * before >= seam->pause && !fits_after;
  steps->begin = first->begin - (seam->is_leading ? least(before, seam->pause) : 0);
  steps->end = left + (seam->is_leading ? 0 : least(after, seam->pause));
}

// ---- Each step by itself

typedef struct {
  int64_t *starts; // and the last one's end
  uint64_t *kinds; // a digest of each one's calls
  int32_t count;   // of those that have both
} Timetable;

// The entry at which the step begins that has its anchor at `anchor`.
static int32_t opening_of(const Seam *seam, int32_t last_anchor, int32_t anchor) {
  for (int32_t at = anchor; at > last_anchor; at--)
    if (opens(seam, at)) return at;
  for (int32_t at = anchor; at > last_anchor; at--)
    if (seam->finder->log[at - 1].patterns[ALONE] == seam->closer) return at;
  return anchor;
}

// Calls between two usual steps may belong to either. The pause that is most like the usual one parts them.
static int64_t time_of_seam(const Seam *seam, int32_t last_anchor, int32_t opening) {
  const Entry *log = seam->finder->log, *best = &log[opening];
  int32_t first = opening;
  while (first > last_anchor && log[first - 1].patterns[ALONE] != seam->closer) first--;
  for (const Entry *each = &log[first]; first > last_anchor && each < &log[opening]; each++)
    if (llabs(each->begin - each[-1].end - seam->pause) < llabs(best->begin - best[-1].end - seam->pause)) best = each;
  return seam->is_leading ? best[-1].end : best->begin;
}

static Timetable make_timetable(const Seam *seam, int64_t begin) {
  const StepFinder *finder = seam->finder;
  size_t room = (size_t)least(seam->loop.count, finder->length) + 1;
  Timetable table = {steps_allocate(NULL, room, sizeof(int64_t)), steps_allocate(NULL, room, sizeof(uint64_t)), 0};
  table.starts[0] = begin;
  for (int32_t last = seam->loop.first, from = seam->opener, at = last + 1; at < finder->length; at++) {
    if (!entry_is(finder, at, seam->loop.anchor)) continue;
    uint64_t kind = 0;
    for (int32_t opening = opening_of(seam, last, at); from < opening; from++)
      kind = (kind + (uint64_t)finder->log[from].patterns[ALONE] + 1) * 0x9E3779B97F4A7C15U;
    table.kinds[table.count++] = kind;
    table.starts[table.count] = time_of_seam(seam, last, from);
    last = at;
  }
  return table;
}

// The shortest period, by Knuth, Morris and Pratt's table. It counts if what repeats is more than the usual step.
static int32_t cycle_of(const uint64_t *kinds, int32_t count) {
  if (count == 0) return 0;
  int32_t *borders = steps_allocate(NULL, (size_t)count, sizeof(int32_t)), border = borders[0] = 0;
  for (int32_t at = 1; at < count; at++) {
    while (border > 0 && kinds[at] != kinds[border]) border = borders[border - 1];
    borders[at] = border += kinds[at] == kinds[border];
  }
  free(borders);
  bool is_shown = count - border == 1;
  for (int32_t at = 1; at < border; at++) is_shown |= kinds[at] != kinds[0];
  return is_shown ? count - border : 0;
}

// The time of the steps from `from` up to `to`. Each takes the mean of those at its place in the cycle.
static double time_of_further(const Timetable *table, int32_t warm, int32_t cycle, int64_t from, int64_t to) {
  double time = 0;
  for (int32_t place = warm; place < warm + cycle; place++) {
    int64_t sum = 0, seen = 0;
    for (int32_t step = place; step < table->count; step += cycle, seen++)
      sum += table->starts[step + 1] - table->starts[step];
    int64_t further = (to - place + cycle - 1) / cycle - (from - place + cycle - 1) / cycle;
    time += (double)sum / (double)seen * (double)further;
  }
  return time;
}

// The first step pays for cold caches and new connections, so it stands for no other.
static void project(const Seam *seam, bool was_cut, Steps *steps) {
  int64_t wanted = seam->finder->wanted;
  Timetable table = make_timetable(seam, steps->begin);
  if (was_cut) {
    steps->steps = table.count;
    steps->end = table.starts[table.count];
  }
  int32_t warm = table.count > 1;
  steps->cycle = cycle_of(table.kinds + warm, table.count - warm);
  if (steps->cycle == 0) steps->cycle = cycle_of(table.kinds, table.count);
  int32_t cycle = steps->cycle > 0 ? (int32_t)steps->cycle : 1;
  if (wanted <= table.count)
    steps->wanted_end = (double)table.starts[wanted];
  else if (wanted < steps->steps)
    steps->wanted_end = (double)table.starts[table.count] + time_of_further(&table, warm, cycle, table.count, wanted);
  else
    steps->wanted_end = (double)steps->end + time_of_further(&table, warm, cycle, steps->steps, wanted);
  free(table.starts);
  free(table.kinds);
}

Steps step_finder_steps(const StepFinder *finder, bool was_cut) {
  Loop loop = loop_find(finder);
  if (was_cut && loop.only_broadcasts) loop.anchor = NONE;
  Steps steps = {.end = finder->last_end, .opener = "MPI_Pcontrol", .is_marked = finder->is_marked};
  Seam seam = {0};
  if (loop.anchor != NONE) {
    seam = find_seam(finder, loop);
    find_span(&seam, was_cut, &steps);
    steps.steps = was_cut && loop.count == 1 ? 0 : loop.count;
    steps.calls = loop.calls;
    steps.stages = loop.stages;
    steps.opener = pattern_at(finder, seam.opener, ALONE)->name;
    steps.may_be_solver = was_cut && loop.may_be_solver;
  } else if (finder->is_marked && !was_cut) {
    steps.steps = 1;
    steps.calls = finder->calls - 1;
  }
  if (finder->is_marked) steps.begin = finder->on_time;
  if (finder->is_marked && finder->is_off) steps.end = finder->off_time;
  if (finder->wanted > 0 && steps.steps > 1)
    project(&seam, was_cut, &steps);
  else
    steps.wanted_end = (double)steps.begin + (double)(steps.end - steps.begin) * (double)finder->wanted;
  return steps;
}

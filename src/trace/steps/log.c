// Takes in the calls, and says when a run has made enough steps.
#include "trace/steps/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Past the log's end, the patterns that it has are still counted.
enum { FIRST_ROOM = 64, SHORT_LOG = 1 << 14, LONG_LOG = 1 << 26 };
// A loop of fewer turns may be part of a step; and a solver may make this many before it shows itself by ending.
enum { LEAST_TURNS = 10, SOLVER_TURNS = 200 };

void *steps_allocate(void *memory, size_t count, size_t size) {
  memory = realloc(memory, count * size + 1);
  if (memory == NULL) abort();
  return memory;
}

StepFinder *step_finder_new(int64_t wanted) {
  StepFinder *finder = steps_allocate(NULL, 1, sizeof *finder);
  *finder = (StepFinder){.first_open = NONE, .wanted = wanted, .watched = NONE};
  return finder;
}

static void forget_calls(StepFinder *finder) {
  free(finder->log);
  free(finder->patterns);
  free(finder->table);
  *finder = (StepFinder){.first_open = NONE, .wanted = finder->wanted, .watched = NONE};
}

void step_finder_free(StepFinder *finder) {
  forget_calls(finder);
  free(finder);
}

// ---- Kinds

// The first that a name holds, in small letters and with a space behind it.
static const struct {
  const char *part;
  CallKind kind;
} kinds[] = {
    {"mpi_init ", KIND_OTHER},      {"_init_thread", KIND_OTHER}, {"_finalize ", KIND_OTHER},
    {"_init", KIND_IGNORED},        {"_local", KIND_IGNORED},     {"send", KIND_MESSAGE},
    {"neighbor_all", KIND_MESSAGE}, {"mpi_start", KIND_MESSAGE},  {"_pready", KIND_MESSAGE},
    {"put ", KIND_MESSAGE},         {"mpi_get ", KIND_MESSAGE},   {"_rget ", KIND_MESSAGE},
    {"accumulate", KIND_MESSAGE},   {"_and_", KIND_MESSAGE},      {"alltoall", KIND_MESSAGE},
    {"allreduce", KIND_REDUCTION},  {"bcast", KIND_BROADCAST},    {"reduce", KIND_OTHER},
    {"barrier", KIND_OTHER},        {"gather", KIND_OTHER},       {"scatter", KIND_OTHER},
    {"scan", KIND_OTHER},           {"_fence", KIND_OTHER},       {"write", KIND_OTHER},
    {"file_read", KIND_OTHER},      {"file_iread", KIND_OTHER},   {"_wait", KIND_WAIT},
    {"_recv ", KIND_WAIT},          {"_mrecv ", KIND_WAIT},       {"win_flush", KIND_WAIT},
    {"_unlock", KIND_WAIT},         {"win_complete", KIND_WAIT},
};

static CallKind kind_named(const char *name) {
  char small[64] = "";
  size_t length = 0;
  for (; name[length] != '\0' && length < sizeof small - 2; length++) small[length] = (char)tolower(name[length]);
  small[length] = ' ';
  for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++)
    if (strstr(small, kinds[index].part) != NULL) return kinds[index].kind;
  return KIND_IGNORED;
}

static uint64_t mixed(uint64_t key, uint64_t more) {
  key = (key ^ key >> 29) * 0xBF58476D1CE4E5B9U + more;
  return (key ^ key >> 32) * 0x9E3779B97F4A7C15U;
}

static CallKind kind_of(StepFinder *finder, const char *name) {
  size_t slot = (mixed(0, (uintptr_t)name) >> 32) % NAME_SLOTS;
  for (int tried = 0; finder->names[slot].name != name; tried++) {
    if (finder->names[slot].name == NULL || tried == NAME_SLOTS / 8) {
      finder->names[slot].name = name;
      return finder->names[slot].kind = kind_named(name);
    }
    slot = (slot + 1) % NAME_SLOTS;
  }
  return finder->names[slot].kind;
}

// ---- Patterns

static int32_t *slot_for(const StepFinder *finder, uint64_t key) {
  uint32_t mask = 2 * (uint32_t)finder->pattern_room - 1, slot = (uint32_t)(key >> 32) & mask;
  while (finder->table[slot] != NONE && finder->patterns[finder->table[slot]].key != key) slot = (slot + 1) & mask;
  return &finder->table[slot];
}

static void make_room(StepFinder *finder) {
  if (finder->length == finder->room) {
    finder->room = finder->room > 0 ? 2 * finder->room : FIRST_ROOM;
    finder->log = steps_allocate(finder->log, (size_t)finder->room, sizeof(Entry));
  }
  if (finder->pattern_count + FORMS <= finder->pattern_room) return;
  size_t room = (size_t)(finder->pattern_room = finder->pattern_room > 0 ? 2 * finder->pattern_room : FIRST_ROOM);
  finder->patterns = steps_allocate(finder->patterns, room, sizeof(Pattern));
  finder->table = memset(steps_allocate(finder->table, 2 * room, sizeof(int32_t)), NONE, 2 * room * sizeof(int32_t));
  for (int32_t index = 0; index < finder->pattern_count; index++)
    *slot_for(finder, finder->patterns[index].key) = index;
}

static void close_patterns(StepFinder *finder, int64_t time) {
  while (finder->first_open != NONE) {
    Pattern *pattern = &finder->patterns[finder->first_open];
    pattern->left = finder->last_end;
    pattern->next = time;
    pattern->is_open = false;
    finder->first_open = pattern->open;
  }
}

static void count(StepFinder *finder, int32_t index) {
  Pattern *pattern = &finder->patterns[index];
  pattern->last = finder->calls;
  if (++pattern->count > finder->busiest) finder->busiest = pattern->count;
  if (pattern->is_open) return;
  pattern->is_open = true;
  pattern->open = finder->first_open;
  finder->first_open = index;
}

static void add_call(StepFinder *finder, const char *name, CallKind kind, uint64_t place, Entry entry) {
  bool is_logged = finder->length < (finder->wanted > 0 ? LONG_LOG : SHORT_LOG);
  if (is_logged) make_room(finder);
  uint64_t key = mixed((uintptr_t)name, place), keys[FORMS] = {key, mixed(finder->last_key, key)};
  keys[SIZED] = mixed(mixed(keys[PAIRED], (uint64_t)finder->last_size), (uint64_t)entry.size);
  finder->busiest = 0;
  for (int form = SIZED; form >= ALONE; form--) {
    int32_t *slot = slot_for(finder, keys[form]);
    if (*slot == NONE && form == PAIRED) close_patterns(finder, entry.begin);
    if (*slot == NONE && is_logged)
      finder->patterns[ *slot = finder->pattern_count++] =
          (Pattern){keys[form], name, .first = finder->calls, .logged = NONE, .kind = kind, .form = (uint8_t)form};
    if (*slot != NONE) count(finder, *slot);
    if (!is_logged) continue;
    entry.patterns[form] = *slot;
    entry.earlier[form] = finder->patterns[*slot].logged;
    finder->patterns[*slot].logged = finder->length;
  }
  if (is_logged) finder->log[finder->length++] = entry;
  finder->calls++;
  finder->last_key = key;
  finder->last_size = entry.size;
  finder->last_end = entry.end;
}

void step_finder_note(StepFinder *finder, const char *name, uint64_t place, int64_t size, int64_t begin, int64_t end) {
  CallKind kind = kind_of(finder, name);
  if (kind == KIND_IGNORED || finder->is_off) return;
  if (kind != KIND_WAIT) {
    add_call(finder, name, kind, place, (Entry){begin, end, .size = size});
    return;
  }
  finder->last_end = end;
  if (finder->length > 0 && finder->length == finder->calls) finder->log[finder->length - 1].end = end;
}

// The standard gives 0, 1 and 2 the meanings off, on and flush, and leaves other levels to the tool.
void step_finder_control(StepFinder *finder, int level, uint64_t place, int64_t time) {
  if (level == 0 && !finder->is_off) {
    finder->is_off = true;
    finder->off_time = time;
  }
  if (level != 1 && level != LEVEL_OF_STEP) return;
  if (!finder->is_marked || (level == LEVEL_OF_STEP && !finder->marks_steps)) {
    forget_calls(finder);
    finder->marks_steps = level == LEVEL_OF_STEP;
    finder->is_marked = true;
    finder->on_time = time;
  }
  finder->is_off = false;
  if (level == LEVEL_OF_STEP || !finder->marks_steps)
    add_call(finder, "MPI_Pcontrol", KIND_MARK, place, (Entry){time, .end = time});
}

// ---- Stopping

// How many more turns the loop must make.
static int64_t turns_lacking(const StepFinder *finder, const Loop *loop) {
  int64_t lacking = finder->wanted + 2 - loop->count;
  if (finder->patterns[loop->anchor].kind == KIND_MARK || lacking > 0) return lacking;
  // A program that reads its input broadcasts it line by line.
  if (loop->only_broadcasts) return loop->count / 4 + 1;
  bool is_doubtful = loop->has_solver_signs || loop->may_be_level || loop->may_be_setup;
  return loop->turns < LEAST_TURNS || (is_doubtful && loop->count < SOLVER_TURNS);
}

// Looking takes as long as the log is, so it is put off until the answer can have changed.
bool step_finder_has_enough(StepFinder *finder) {
  if (finder->wanted == 0 || finder->busiest < finder->wanted + 2) return false;
  if (finder->calls < finder->due_calls &&
      (finder->watched == NONE || finder->patterns[finder->watched].count < finder->due_count))
    return false;
  Loop loop = loop_find(finder);
  finder->due_calls = finder->calls + finder->calls / 8 + 1;
  finder->watched = loop.anchor;
  if (loop.anchor == NONE) return false;
  int64_t lacking = turns_lacking(finder, &loop);
  finder->due_count = finder->patterns[loop.anchor].count + lacking;
  return lacking <= 0;
}

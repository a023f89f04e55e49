// A polling loop makes thousands of equal lines, so a cycle of lines that change nothing is written once and counted.
#include "trace/record/lines.h"

#include "engine/workers/merge.h"
#include "trace/common/format.h"

// The last idle lines, since one that was not.
typedef struct {
  GString *lines[LONGEST_CYCLE];
  int64_t count;
  int period;      // of the cycle that is under way, or 0
  int64_t repeats; // lines of it that are not written yet
} Cycle;

typedef struct RankLines {
  GString *call; // the line of the current call, once the rank has told of it
  int32_t key;
  bool is_idle;
  SimTime nap;
  IntMap gaps; // from keys to places in the spool
  Cycle *cycle;
} RankLines;

static void put(Lines *lines, RankId rank, const GString *text) {
  line_spool_add(lines->packed, rank, text->str, text->len, 0);
}

// ---- A gap must be able to change, so its line holds one filler, and its own text follows with two letters in a byte.

static const char gap_letters[] = {RECORD_FILLER, ' ', '?', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '\0'};

typedef struct {
  uint8_t pairs[RECORD_GAP_BYTES / 2];
} Gap;

static Gap gap_packed(const char *text) {
  Gap gap = {0};
  for (int at = 0; at < RECORD_GAP_BYTES; at++)
    gap.pairs[at / 2] |= (uint8_t)((strchr(gap_letters, text[at]) - gap_letters) << at % 2 * 4);
  return gap;
}

static void put_with_gap(Lines *lines, RankId rank, GString *text, int32_t key) {
  const char *start = strchr(text->str, RECORD_FILLER);
  Gap gap = gap_packed(start);
  put(lines, rank, g_string_erase(text, start + 1 - text->str, RECORD_GAP_BYTES - 1));
  line_spool_flush(lines->packed, rank);
  int_map_at(&lines->ranks[rank].gaps, key)->number = (uint64_t)spool_length(lines->spool, rank);
  spool_write(lines->spool, rank, &gap, sizeof gap);
}

bool lines_read(Lines *lines, RankId rank, GString *text) {
  const LineBuffer *line = line_spool_next(lines->packed, rank, &(int64_t){0});
  if (line == NULL) return false;
  const char *gap = memchr(line->data, RECORD_FILLER, line->length);
  add_bytes(text, line->data, gap != NULL ? (size_t)(gap - line->data) : line->length);
  if (gap == NULL) return true;
  for (int at = 0, pair = 0; at < RECORD_GAP_BYTES; at++, pair >>= 4) {
    if (at % 2 == 0) pair = line_spool_take_byte(lines->packed, rank);
    if (pair % 16 != 0) g_string_append_c(text, gap_letters[pair % 16]);
  }
  g_string_append(text, gap + 1);
  return true;
}

// ---- Lines

static GString *line_before(const Cycle *cycle, int64_t distance) {
  return cycle->lines[(cycle->count - distance) % LONGEST_CYCLE];
}

static void remember(Cycle *cycle, const GString *text) {
  GString **slot = &cycle->lines[cycle->count++ % LONGEST_CYCLE];
  if (*slot != text) *slot = *slot != NULL ? g_string_assign(*slot, text->str) : g_string_new(text->str);
}

// A single repeat is written out, and the lines before it can still be part of a longer cycle.
static void end_cycle(Lines *lines, RankId rank, Cycle *cycle) {
  if (cycle->repeats == 1) {
    const GString *text = line_before(cycle, cycle->period);
    put(lines, rank, text);
    remember(cycle, text);
  } else if (cycle->repeats > 1) {
    char text[48];
    int length = g_snprintf(text, sizeof text, "again %d %ld\n", cycle->period, cycle->repeats);
    line_spool_add(lines->packed, rank, text, (size_t)length, 0);
    cycle->count = 0;
  }
  cycle->repeats = cycle->period = 0;
}

static void add_idle(Lines *lines, RankId rank, const GString *text) {
  RankLines *own = &lines->ranks[rank];
  Cycle *cycle = own->cycle != NULL ? own->cycle : (own->cycle = g_new0(Cycle, 1));
  if (cycle->period > 0 && g_string_equal(text, line_before(cycle, cycle->period - cycle->repeats % cycle->period))) {
    cycle->repeats++;
    return;
  }
  end_cycle(lines, rank, cycle);
  for (int period = 1; period <= MIN(cycle->count, LONGEST_CYCLE); period++) {
    if (!g_string_equal(text, line_before(cycle, period))) continue;
    cycle->period = period;
    cycle->repeats = 1;
    return;
  }
  put(lines, rank, text);
  remember(cycle, text);
}

static void add(Lines *lines, RankId rank, GString *text, int32_t key) {
  RankLines *own = &lines->ranks[rank];
  if (own->cycle != NULL) {
    end_cycle(lines, rank, own->cycle);
    own->cycle->count = 0;
  }
  if (key != 0)
    put_with_gap(lines, rank, text, key);
  else
    put(lines, rank, text);
}

void add_count(GString *text, int64_t count) {
  char digits[20], *first = digits + sizeof digits;
  do *--first = (char)('0' + count % 10);
  while ((count /= 10) > 0);
  add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

// Such as picoseconds, in nanoseconds.
static void add_thousandths(GString *text, int64_t count) {
  add_count(text, count / 1000);
  if (count % 1000 == 0) return;
  size_t point = text->len;
  add_count(text, 1000 + count % 1000);
  text->str[point] = '.';
}

// A reading of the C library's clock idles for as long as a call costs.
static void on_passed(Observer *observer, RankId rank, Elapsed how, Work work) {
  SimTime amount = work.time;
  Lines *lines = (Lines *)observer;
  static const char *const words[] = {
      [ELAPSED_BURST] = "burst ", [ELAPSED_WORK] = "compute ", [ELAPSED_IDLE] = "sleep ", [ELAPSED_NAP] = "nap "};
  RankLines *own = &lines->ranks[rank];
  if (how == ELAPSED_NAP && own->call != NULL && own->call->len > 0) {
    own->nap = amount;
  } else if (how == ELAPSED_IDLE && amount == observer->simulation->settings->mpi.call_cost) {
    add_idle(lines, rank, g_string_assign(lines->scratch, "clock\n"));
  } else {
    add_thousandths(g_string_assign(lines->scratch, words[how]), amount);
    if (work.traffic > 0) add_count(g_string_append(lines->scratch, " bytes="), work.traffic);
    if (work.threads > 1)
      add_thousandths(g_string_append(lines->scratch, " threads="), (int64_t)(1000 * work.threads + 0.5F));
    lines->has_traffic |= work.traffic > 0 || work.threads > 1;
    g_string_append_c(lines->scratch, '\n');
    if (how == ELAPSED_NAP)
      add_idle(lines, rank, lines->scratch);
    else
      add(lines, rank, lines->scratch, 0);
  }
}

static void fill_gap(Lines *lines, RankId rank, int32_t key, const char *text) {
  RankLines *own = &lines->ranks[rank];
  const MapValue *place = int_map_find(&own->gaps, key);
  if (place != NULL) {
    Gap gap = gap_packed(text);
    spool_change(lines->spool, rank, (int64_t)place->number, &gap, sizeof gap);
    int_map_remove(&own->gaps, key);
  } else {
    memcpy(strchr(own->call->str, RECORD_FILLER), text, RECORD_GAP_BYTES);
  }
}

static void on_recorded(Observer *observer, RankId rank, RecordKind kind, int32_t key, const char *text) {
  Lines *lines = (Lines *)observer;
  RankLines *own = &lines->ranks[rank];
  lines->has_levels |= kind == RECORD_CONTROL;
  if (text == NULL) return;
  addresses_note(&lines->addresses, rank, text);
  if (kind == RECORD_MATCH) {
    fill_gap(lines, rank, key, text);
  } else if (kind == RECORD_LINE) {
    add(lines, rank, g_string_append_c(g_string_assign(lines->scratch, text), '\n'), key);
  } else {
    if (own->call == NULL) own->call = g_string_new(NULL);
    own->call->len = 0;
    add_bytes(own->call, text, strlen(text));
    own->key = key;
    own->is_idle = kind == RECORD_IDLE_CALL;
  }
}

// A rank says nothing of a call that failed.
static void on_called(Observer *observer, RankId rank, const Tally *call, G_GNUC_UNUSED Interval when) {
  Lines *lines = (Lines *)observer;
  RankLines *own = &lines->ranks[rank];
  if (own->call == NULL || own->call->len == 0) {
    on_recorded(observer, rank, RECORD_IDLE_CALL, 0, call->name + strlen("MPI_"));
    g_string_append(own->call, " failed");
  }
  if (own->nap > 0) add_thousandths(g_string_append(own->call, " nap="), own->nap);
  if (observer->simulation->ranks[rank].call_site != NULL) {
    int site = site_of_rank(lines->sites, rank);
    numbering_note(&lines->numbering, rank, site);
    add_count(add_bytes(own->call, " @", 2), site);
  }
  g_string_append_c(own->call, '\n');
  if (own->is_idle)
    add_idle(lines, rank, own->call);
  else
    add(lines, rank, own->call, own->key);
  g_string_truncate(own->call, 0);
  own->nap = 0;
}

void lines_end(Lines *lines) {
  for (RankId rank = 0; rank < lines->observer.simulation->rank_count; rank++) {
    if (lines->ranks[rank].cycle != NULL) end_cycle(lines, rank, lines->ranks[rank].cycle);
    line_spool_close(lines->packed, rank);
  }
}

static void merge(Observer *observer, Merge *merge) {
  Lines *lines = (Lines *)observer;
  if (merge->is_sending) lines_end(lines);
  lines->has_traffic |= THEIRS(merge, lines->has_traffic);
  lines->has_levels |= THEIRS(merge, lines->has_levels);
  addresses_merge(&lines->addresses, merge);
  numbering_merge(&lines->numbering, merge);
  spool_merge(lines->spool, merge);
}

static void free_text(GString *text) {
  if (text != NULL) g_string_free(text, TRUE);
}

static void release(Lines *lines) {
  for (RankLines *own = lines->ranks; own < lines->ranks + lines->observer.simulation->rank_count; own++) {
    for (int line = 0; own->cycle != NULL && line < LONGEST_CYCLE; line++) free_text(own->cycle->lines[line]);
    free_text(own->call);
    g_free(own->cycle);
    int_map_clear(&own->gaps);
  }
  free_text(lines->scratch);
  line_spool_free(lines->packed);
}

Lines *lines_begin(Simulation *simulation, Sites *sites) {
  Arena *arena = simulation->arena;
  int ranks = simulation->most_ranks;
  Lines *lines = ARENA_NEW(arena, Lines, 1);
  *lines = (Lines){{.passed = on_passed, .recorded = on_recorded, .called = on_called, .merge = merge},
                   sites,
                   spool_new(ranks),
                   addresses_new(arena, ranks),
                   numbering_new(arena, sites),
                   ARENA_NEW(arena, RankLines, ranks),
                   .scratch = g_string_new(NULL)};
  lines->packed = line_spool_new(lines->spool, ranks);
  simulation_observe(simulation, &lines->observer);
  return ARENA_ADOPT(arena, lines, release);
}

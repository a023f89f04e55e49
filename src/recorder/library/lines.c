// A polling loop makes millions of calls that change nothing. So one that repeats a line of the same loop is not
// written. The time of such turns becomes a nap, which a replay may cut short; or a burst, if they only asked
// questions.
#include "recorder/library/lines.h"

#include "recorder/recording.h"

// A longer burst ends a loop. It is the default of simulation.shortest_burst.
enum { SHORTEST_WORK = 250, LONGEST_LOOP = 16 };

typedef struct {
  Words line;
  int site;
} Turn;

static struct {
  int64_t reached; // the time up to which there are lines
  int64_t time;
  Turn turns[LONGEST_LOOP];
  int turn_count;
  const Turn *poll;             // the last that was left out, or NULL
  int64_t left_out, loop_start; // the time of such turns without the recorder's own; and when the first began
  int64_t loop_end;
} lines;

static void add_remark(Words *line, const char *name, int64_t time) {
  words_put_text(line, name);
  spell_number(line, time);
}

static void add_burst(int64_t time) {
  static Words line;
  add_remark(words_clear(&line), "burst ", time);
  lines.time += time;
  part_add(&line, NULL);
}

static int64_t add_timed(Words *line, Timing timing, int site) {
  spell_site(line, site);
  lines.time += timing.burst + timing.took;
  return part_add(line, &timing);
}

// The wait went on while the recorder worked, so a nap has that time too.
static void add_left_out(void) {
  static Words line;
  if (lines.poll != NULL) {
    words_put(words_clear(&line), lines.poll->line.bytes, lines.poll->line.length);
    add_remark(&line, " nap=", lines.loop_end - lines.loop_start);
    add_timed(&line, (Timing){.took = lines.loop_end - lines.loop_start}, lines.poll->site);
  } else if (lines.left_out > 0) {
    add_burst(lines.left_out);
  }
  lines.poll = NULL;
  lines.left_out = 0;
}

static void end_loop(void) {
  add_left_out();
  lines.turn_count = 0;
}

int64_t lines_time(void) { return lines.time; }

void lines_resume(int64_t now) { lines.reached = now; }

// Another thread's call may have ended later.
void lines_end_burst(int64_t now) {
  add_left_out();
  if (now > lines.reached) add_burst(now - lines.reached);
  lines.reached = MAX(lines.reached, now);
}

int64_t lines_add(const Words *line) {
  end_loop();
  return part_add(line, NULL);
}

static const Turn *find_turn(const Words *line, int site) {
  for (const Turn *turn = lines.turns; turn < lines.turns + lines.turn_count; turn++)
    if (turn->site == site && turn->line.length == line->length &&
        memcmp(turn->line.bytes, line->bytes, line->length) == 0)
      return turn;
  return NULL;
}

static void add_turn(const Words *line, int site) {
  if (lines.turn_count == LONGEST_LOOP) lines.turn_count = 0;
  Turn *turn = &lines.turns[lines.turn_count++];
  words_put(words_clear(&turn->line), line->bytes, line->length);
  turn->site = site;
}

int64_t lines_add_call(Words *line, LineEffect effect, CallTimes times, int site) {
  int64_t burst = MAX(times.arrived - lines.reached, 0), took = MAX(times.ended - MAX(times.began, lines.reached), 0);
  if (effect == LINE_CHANGES || burst >= SHORTEST_WORK) end_loop();
  const Turn *turn = find_turn(line, site);
  if (turn != NULL) {
    if (lines.left_out == 0) lines.loop_start = lines.reached;
    if (effect == LINE_POLLS) lines.poll = turn;
    lines.left_out += MAX(burst + took, 1);
    lines.loop_end = MAX(times.ended, lines.reached);
    return 0;
  }
  add_left_out();
  lines.reached += burst;
  if (effect != LINE_CHANGES) add_turn(line, site);
  return add_timed(line, (Timing){burst, took}, site);
}

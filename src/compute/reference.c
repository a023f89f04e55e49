// The loop runs in short turns. A neighbour on the same core slows them all, while an interrupt lengthens only one.
#include "compute/reference.h"

#include "base/host_clock.h"

#include <glib.h>

#define BETWEEN_WATCHES MILLISECOND
// The host's speed changes over milliseconds.
#define STALE_AFTER (100 * MICROSECOND)
#define LEAST_INTERRUPTION (2 * MICROSECOND)

// A host whose clock has slowed for good is not in a slow spell, so the best time fades.
enum { WATCHES_TO_FORGET = 50000 };
enum { WORDS = 128, PASSES = 12, TURNS_AT_A_GLANCE = 3, TURNS_IN_A_WATCH = 24 };

// Independent operations on little data: it needs all the core's units, and leaves the program its cache.
static void one_turn(void) {
  double words[WORDS] = {0};
  for (int pass = 0; pass < PASSES; pass++) {
    for (int index = 0; index < WORDS; index++) words[index] = words[index] * 0.5 + 1;
    __asm__ volatile("" : : "r"(words) : "memory");
  }
}

// Sorts the turns' times, and returns their median.
static SimTime run(Reference *reference, SimTime *turns, int count) {
  int64_t before = host_clock(CLOCK_MONOTONIC);
  for (int turn = 0; turn < count; turn++) {
    one_turn();
    int64_t now = host_clock(CLOCK_MONOTONIC);
    SimTime took = MAX(now - before, 1) * NANOSECOND;
    int place = turn;
    for (; place > 0 && turns[place - 1] > took; place--) turns[place] = turns[place - 1];
    turns[place] = took;
    before = now;
  }
  SimTime median = turns[count / 2];
  if (reference->fastest == 0 || median < reference->fastest) reference->fastest = median;
  reference->earlier_turn = reference->since_run < BETWEEN_WATCHES / 2 ? reference->turn : 0;
  reference->turn = median;
  reference->since_run = 0;
  return median;
}

float reference_slowdown(Reference *reference, SimTime turn) {
  if (reference->fastest == 0 || turn < reference->fastest) reference->fastest = turn;
  return (float)turn / (float)reference->fastest;
}

// One interruption of a class says nothing of how often they come.
static void watch(Reference *reference) {
  SimTime turns[TURNS_IN_A_WATCH], total = 0;
  int64_t began = host_clock(CLOCK_THREAD_CPUTIME_ID);
  SimTime median = run(reference, turns, TURNS_IN_A_WATCH);
  for (int turn = 0; turn < TURNS_IN_A_WATCH; turn++) total += turns[turn];
  // Another process has had the core, and bursts do not count such time.
  if (total > (host_clock(CLOCK_THREAD_CPUTIME_ID) - began) * NANOSECOND + LEAST_INTERRUPTION) return;
  reference->fastest += reference->fastest / WATCHES_TO_FORGET;
  reference->watched += (double)median * TURNS_IN_A_WATCH;
  reference->slowed += (double)(median - reference->fastest) * TURNS_IN_A_WATCH;
  for (int turn = TURNS_IN_A_WATCH - 1; turns[turn] > median + LEAST_INTERRUPTION; turn--) {
    int class = delay_class(turns[turn] - median);
    if (reference->has_seen[class]) reference->interrupted[class] += (double)(turns[turn] - median);
    reference->has_seen[class] = true;
  }
}

SimTime reference_keep_watch(Reference *reference, SimTime burst) {
  SimTime turns[TURNS_AT_A_GLANCE];
  reference->since_run = time_sum(reference->since_run, burst);
  if ((reference->since_watch += burst) >= BETWEEN_WATCHES) {
    reference->since_watch = 0;
    watch(reference);
  }
  if (reference->since_run > STALE_AFTER || reference->turn == 0) run(reference, turns, TURNS_AT_A_GLANCE);
  return MAX(reference->turn, reference->earlier_turn);
}

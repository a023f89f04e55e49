// A rank's lines, and the file that takes them. Times are nanoseconds.
#ifndef SMPI3_RECORDER_LIBRARY_LINES_H
#define SMPI3_RECORDER_LIBRARY_LINES_H

#include "recorder/packing.h"

#include <stdbool.h>
#include <time.h>

// ---- The rank's part of the recording. What is put in before it is open waits in memory.

void part_open(const char *path);
// `timing` is NULL unless it is a timed call. Returns where the first of the line's gaps lies, if it has any.
int64_t part_add(const Words *line, const Timing *timing);
void part_fill(int64_t place, Gap gap);
void part_close(void);
// Then it has said why, and takes no more.
bool part_has_failed(void);

// ---- Calls, and the bursts between them. The recorder's own time is in neither.

static inline int64_t clock_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// The program's next burst begins now.
void lines_resume(int64_t now);
// Its burst has ended.
void lines_end_burst(int64_t now);

// Of all the lines so far.
int64_t lines_time(void);

// A line that has no time of its own. This and `lines_add_call` return what `part_add` does.
int64_t lines_add(const Words *line);

typedef enum { LINE_CHANGES, LINE_POLLS, LINE_ASKS } LineEffect;

typedef struct {
  int64_t arrived, began, ended;
} CallTimes;

// The burst before a call, and its line, to which it adds the site.
int64_t lines_add_call(Words *line, LineEffect effect, CallTimes times, int site);

#endif

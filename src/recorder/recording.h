// A recording under a real MPI. While its job runs, FILE holds a few lines, and each rank writes its own part in the
// directory FILE.parts. At the end these are joined into a trace that replaces FILE. docs/recording.md has the formats.
#ifndef SMPI3_RECORDER_RECORDING_H
#define SMPI3_RECORDER_RECORDING_H

#include "smpi3/record/words.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define RECORDING_MAGIC "smpi3-recording"
#define PARTS_SUFFIX ".parts"

enum { TEXT_RECORDING_VERSION = 1, RECORDING_VERSION = 2 }; // since then the parts are packed

// ---- Starting one

// How the launcher tells the library in the program's process what to do.
#define OUTPUT_VARIABLE "SMPI3_RECORD_OUTPUT"
#define COMMAND_VARIABLE "SMPI3_RECORD_COMMAND"
#define PROCESS_VARIABLE "SMPI3_RECORD_PROCESS"
#define STEPS_VARIABLE "SMPI3_RECORD_STEPS"

typedef struct {
  char *output, *join; // either may be NULL
  int steps;           // or 0
} RecordOrder;

// Joins, or replaces this process by the command with the recorder in it. Returns NULL, or what went wrong.
char *recording_perform(const RecordOrder *order, char *const *command);

// ---- Joining its parts

#define PREEMPTED_WARNING                                                                                              \
  "a rank of the recording waited for a core for %d%% of its time, which spoils its times; record with a core for "    \
  "each rank and thread"

// All zeroes at first.
typedef struct {
  int ranks, unfinished_ranks;
  int preempted;                  // the percentage of its time for which a rank lacked a core, at most; or 0 if little
  int64_t steps;                  // after which the job was ended, or 0
  int64_t nanoseconds;            // of those steps, or else of the longest rank
  int64_t calls, own_nanoseconds; // the recorder's, in all ranks that finished
  Words unrecorded;               // the names of such calls, each after a space
} Joined;

// Both return NULL, or what went wrong. The second puts the trace in the recording's place, and tells the user.
char *recording_join(const char *path, FILE *output, Joined *joined);
char *recording_replace(const char *path);

// Starts a program of the system, with `input` unless that is negative. Returns -1 if it cannot.
pid_t tool_start(char *const *words, int input, int output, bool is_silent);

// ---- Call sites

typedef struct {
  char *file;       // a program or library
  uint64_t address; // within the call, as the file numbers it
  char *name;       // as report/run/source_line.h gives it
} CallPlace;

static inline void spell_site(Words *line, int site) {
  if (site == 0) return;
  words_put_text(line, " @");
  spell_number(line, site);
}

// From the files, if they are still there.
void places_name(CallPlace *places, size_t count);

// Whether it is a program without a loader, into which no library can be preloaded.
bool is_static_program(const char *path);

#endif

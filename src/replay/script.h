// Traces as files, and as scripts that are ready to be replayed.
#ifndef SMPI3_REPLAY_SCRIPT_H
#define SMPI3_REPLAY_SCRIPT_H

#include "base/int_map.h"
#include "base/quantities.h"
#include "trace/common/line_spool.h"
#include "trace/common/refusal.h"

#include <stdbool.h>

// ---- Reads a trace's file line by line, whether or not it is compressed.

typedef struct {
  Position position; // of the last line
  size_t length;     // likewise
  struct gzFile_s *file;
  char *buffer;
  size_t capacity, next, end;
} Input;

// These refuse a file that they cannot read. The path must last.
Input input_open(const char *path);
Input input_of(int file, const char *path); // it takes over the descriptor
void input_rewind(Input *input);
void input_close(Input *input);

// The next line that holds more than a comment, with single spaces between its words; or NULL at the end.
// The caller may change it, until it asks for another.
char *input_line(Input *input);

// ---- Words

// Cuts the first word off a line; NULL if there is none.
char *word_take(char **rest);

// `what` names the word in a refusal, which is also made if it is NULL.
int64_t word_integer(Position position, const char *word, const char *what, int64_t least, int64_t most);
SimTime word_nanoseconds(Position position, const char *word);
// A quoted text, for the caller to free.
char *word_text(Position position, const char *word, const char *what);

// ---- A trace that is ready to be replayed, whatever its format was.

enum { MOST_TRACE_RANKS = 1 << 24 };

// The run that a trace was recorded from.
typedef struct {
  bool is_real;                    // it ran on a real machine, so it has no platform
  bool is_measured;                // it has bursts that a simulation measured on its host
  char **command;                  // or NULL
  char *platform;                  // or NULL
  char *unrecorded;                // the names of calls that it lacks, or NULL
  GPtrArray *settings, *overrides; // SECTION.KEY=VALUE, from the platform's files and from --set
  int ranks_per_node, threads_per_rank;
  SimTime time;         // or 0
  ByteTime core_memory; // node.core_memory_bandwidth, if the trace has traffic
  char *partial;        // why its run did not finish, or NULL
  int steps;            // that a partial trace is sure to hold, and that its time is for; or 0
  int preempted;        // the percentage of its time for which a real rank lacked a core
  GPtrArray *gaps;      // what the trace of a real machine does not hold; or NULL
} Origin;

// The calls of one name that have `took=`, over all ranks.
typedef struct {
  int64_t count;
  TimeSum time;
} Took;

typedef struct {
  const char *path;
  int ranks;
  Origin origin;
  Spool *spool;             // each rank's lines, in our own format
  LineSpool *lines;         // packs them; made with the first
  const char **files;       // where they came from, by rank; NULL if all came from `path`
  IntMap sites;             // to interned texts
  struct Goal *goal;        // in place of the lines
  GPtrArray *smpi_warnings; // NULL unless the trace is SMPI's
  GArray *nodes;            // a NodeId for each rank, if its hosts are not filled one after another; or NULL
  GHashTable *took;         // from a call's name without "MPI_" to its Took; NULL if no call has one
  // In place of the spool, for lines that are made as they are asked for.
  char *(*make_line)(void *maker, RankId rank, Position *position);
  void *maker;
} Script;

// It reads the whole file, and refuses one that is truncated or corrupt.
Script *script_load(const char *path);

// The line lasts until another rank asks for one. NULL after the last.
char *script_next_line(Script *script, RankId rank, Position *position);

// ---- For the readers of the formats.

void script_add_line(Script *script, RankId rank, int64_t number, const char *text, size_t length);
// Frees the memory that adding the rank's lines took.
void script_end_rank(Script *script, RankId rank);
// Counts the line's `took=`, if it has one, that many times.
void script_add_took(Script *script, Position position, const char *line, int64_t times);
// Places the ranks as their hosts say. The names are interned.
void script_set_hosts(Script *script, const char *const *hosts);
void script_read_native(Script *script, Input *input);
void script_read_smpi(Script *script, Input *input);
void script_read_smpi_index(Script *script, Input *input);
void script_read_goal(Script *script, Input *input);
#define OTF2_ENDING ".otf2"
void script_read_otf2(Script *script);

// Where an entry of an SMPI index is, for the caller to free; or NULL.
char *smpi_find_entry(const char *index, const char *entry);

#endif

// Gathers each rank's lines while the run lasts: its calls, as it tells of them, and the time between them.
#ifndef SMPI3_TRACE_RECORD_LINES_H
#define SMPI3_TRACE_RECORD_LINES_H

#include "trace/common/line_spool.h"
#include "trace/common/sites.h"

#include <string.h>

// Gives a trace's buffers addresses that do not depend on where the host put them. Buffers that overlap keep their
// distances, since a cache of registrations goes by them; any others lie far apart, in the order of their first use.
typedef struct {
  Arena *arena;
  GTree **trees; // by rank
  uint64_t uses;
} Addresses;

Addresses addresses_new(Arena *arena, int ranks);

// Takes note of the buffers in one of the rank's lines, as smpi3/record/address_words.h spells them.
void addresses_note(Addresses *addresses, RankId rank, const char *line);

// Once all are noted: appends whole lines of the rank to `renamed`, as the trace holds them.
void addresses_rename(const Addresses *addresses, RankId rank, const char *lines, GString *renamed);

// Takes in the buffers of the sender's ranks.
void addresses_merge(Addresses *addresses, Merge *merge);

// Gives a trace's sites numbers that do not depend on the order in which ranks ran: that of their first use in its
// text.
typedef struct {
  Sites *sites;
  GArray *first_uses; // by site
  int uses;
  int *numbers;     // by site, once they are settled
  GArray *numbered; // the sites, from number 1 on
} Numbering;

Numbering numbering_new(Arena *arena, Sites *sites);
void numbering_note(Numbering *numbering, RankId rank, int site);
void numbering_merge(Numbering *numbering, Merge *merge);
void numbering_settle(Numbering *numbering, Arena *arena);

// Appends whole lines that hold a worker's own numbers to `renamed`, with the trace's.
void numbering_rename(const Numbering *numbering, int worker, const char *lines, GString *renamed);

typedef struct {
  Observer observer;
  Sites *sites;
  Spool *spool;
  Addresses addresses;
  Numbering numbering;
  struct RankLines *ranks;
  GString *scratch;
  LineSpool *packed; // in the spool, with the host's addresses
  bool has_traffic;
  bool has_levels; // of MPI_Pcontrol
} Lines;

// They last as long as the simulation.
Lines *lines_begin(Simulation *simulation, Sites *sites);

// GLib's own is not inlined, and would take a tenth of a recording's time.
static inline GString *add_bytes(GString *text, const char *bytes, size_t length) {
  if (text->len + length >= text->allocated_len) return g_string_append_len(text, bytes, (gssize)length);
  *(char *)mempcpy(text->str + text->len, bytes, length) = '\0';
  text->len += length;
  return text;
}

// The next word of a line that begins with the mark, or NULL. A quoted text may hold the mark, but no space.
static inline char *next_marked(const char *text, char mark) {
  char *found = *text != '\0' ? strchr(text + 1, mark) : NULL;
  while (found != NULL && found[-1] != ' ') found = strchr(found + 1, mark);
  return found;
}

void add_count(GString *text, int64_t count);

// Completes the streams, whether or not their ranks have ended.
void lines_end(Lines *lines);

// After that: appends the rank's next line, or returns false.
bool lines_read(Lines *lines, RankId rank, GString *text);

#endif

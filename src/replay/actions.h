// How the lines of a trace become calls.
#ifndef SMPI3_REPLAY_ACTIONS_H
#define SMPI3_REPLAY_ACTIONS_H

#include "replay/script.h"
#include "smpi3/record/calls.h"

// ---- The values that make a call, and the names that a trace gives to a rank's handles.

// All zeroes is empty.
typedef struct {
  int *requests; // by their numbers while those are small, which keeps them together; 0 for one that has not been made
  int request_room;
  IntMap handles; // the others
  IntMap arrays;  // that a request's operation may still read
} Names;

// The name of a handle that the program made, or NO_NAME for a predefined one.
typedef int64_t Name;
enum { NO_NAME = -1 };

typedef struct {
  const Field *fields;
  int field_count;
  bool free_wildcards; // they are not to be bound to what they matched
  // Up to here the caller fills it in.
  bool flag; // true unless the call has one that says no
  bool matches_nothing;
  Value values[MOST_FIELDS];
  struct {
    Name one, *all;
    int64_t count;
  } names[MOST_FIELDS];
} Arguments;

void arguments_read(Arguments *arguments, const Names *names, Position position, char **rest);

// After the call: names the handles that it made, and frees what nothing needs any more.
void arguments_finish(Arguments *arguments, Names *names);

// A mark that goes when the name is given anew.
bool name_is_marked(const Names *names, Name name);
void name_mark(Names *names, Name name, bool mark);

// ---- Most calls are simply made. Those whose outcome depends on timing are held to the recorded one.

typedef struct Action Action;

typedef struct {
  const Action *action;
  Arguments arguments;
  Names *names;
  bool is_overdue; // a poll that had failed would now succeed
} ReplayedCall;

struct Action {
  Tally tally;
  const TracedCall *traced;
  const Field *fields; // in a trace
  int field_count;
  int (*perform)(ReplayedCall *replayed); // NULL if it only takes its time. Returns an error code or a MISFIT.
};

// By the name in a trace, which lacks "MPI_". It refuses an unknown one.
Action *action_named(Position position, const char *name);

// Gives a persistent receive the source and tag for its next start.
int action_match(ReplayedCall *replayed);
extern const Field match_fields[3];

#endif

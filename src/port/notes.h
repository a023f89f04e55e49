// What the library tells the user: counts, lines of a trace, warnings and faults. None of it takes simulated time.
#ifndef SMPI3_PORT_NOTES_H
#define SMPI3_PORT_NOTES_H

#include "base/quantities.h"

#include <sys/types.h>

// Something that the summary counts: a call ("calls", "MPI_Send") or a fact ("algorithms", "bcast: binomial").
// It lives as long as the process and is shared by its ranks.
typedef struct {
  const char *group, *name;
  int id; // 0 until the port numbers it
} Tally;

void port_count(Tally *tally, int64_t amount);

// The group of a tally whose amounts are sizes above calibration.bytes. Only the largest is reported.
#define UNCALIBRATED_SIZES "uncalibrated sizes"

typedef enum {
  RECORD_CALL,      // the line of the call that is about to end
  RECORD_IDLE_CALL, // the same, for one that changed nothing, and may be a turn of a polling loop
  RECORD_LINE,      // a line of its own
  RECORD_MATCH,     // what fills the gap that has this key
  // These have no text, and let runs be compared. Their key is a digest.
  RECORD_STEP,       // a call that must be the same in every run, with its peer and size or what it fetched
  RECORD_CHOICE,     // a test, a probe or a wildcard, with the sender that a probe found
  RECORD_COMPLETION, // of a request, with the sender if it is a receive
  // These have no text either, and let steps be found.
  RECORD_PEER,    // the rank that the current call of rank 0 sends to
  RECORD_SIZE,    // and how many bytes
  RECORD_CONTROL, // the level of MPI_Pcontrol
} RecordKind;

// What a wildcard matches may become known long after its call. So a text with a key other than 0 holds a gap: this
// many bytes, which begin with the filler and are padded with it.
enum { RECORD_GAP_BYTES = 28, RECORD_FILLER = '\1' };

// It depends on the order of the numbers.
static inline uint32_t digest_with(uint32_t digest, uint64_t number) {
  return (uint32_t)((((uint64_t)digest << 32 ^ number) + 1) * 0x9E3779B97F4A7C15U >> 32) + (digest >> 7);
}

// Adds to the rank's part of the trace.
void port_record(RecordKind kind, int32_t key, const char *text);

// Both print the text with the rank and the source line of its current call. A warning appears once in a run.
void port_warn(const char *text);
_Noreturn void port_abort(int status, const char *text);

// An address in a rank's code.
typedef struct {
  pid_t process;
  const void *address; // a return address, or NULL if unknown
} CodeSite;

// In place of a process: the address is that of the source line's text.
enum { SITE_IS_TEXT = -1 };

// One of the parties to a fault that the correctness mode found.
typedef struct {
  RankId rank;
  CodeSite site;
  char text[160];
} Witness;

// Where the program made the current call.
CodeSite port_call_site(void);
// Reported once for each title and set of sites. The run goes on, and ends with a failure.
void port_finding(const char *title, const Witness *witnesses, int count);

#endif

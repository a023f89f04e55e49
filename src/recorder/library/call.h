// The program's MPI calls, as they pass through the recorder. One thread at a time is in the recorder's own code.
#ifndef SMPI3_RECORDER_LIBRARY_CALL_H
#define SMPI3_RECORDER_LIBRARY_CALL_H

#include "recorder/library/names.h"

typedef struct Call Call;

typedef enum {
  TREATED_AS_QUESTION, // a trace holds just its name
  TREATED_AS_MADE,
  TREATED_AS_LASTING, // later calls depend on it, so it is written even while MPI_Pcontrol has paused the recording
  TREATED_AS_UNRECORDED,
} Treatment;

// The generated table has one for each function, with or without large counts.
typedef struct {
  const char *symbol, *name; // "MPI_Send_c" and "MPI_Send"
  Treatment treatment;
  int field_count;
  const Field *fields;
  const Constants *const *constants; // by field; NULL for a plain number
  uint16_t wide;                     // a bit for each field whose numbers have 64 bits
  void (*measure)(Call *call);       // sets the lengths that are not 1; or NULL
  bool tells_time;
  // From its first call on.
  void *real;
  CallShape shape;
  int held; // the field whose value before the call counts, or -1
  int peer; // the field of its destination, or -1
  int size; // of the count that it sends there, or -1
  bool is_persistent, is_named_unrecorded;
  enum { PLAIN, INITIALISES, FINALISES, CONTROLS } purpose;
} Function;

enum { FEW_HELD = 32, LONGEST_STATUS = 32 };

struct Call {
  Function *function;
  Word *words;
  const Call *outer;             // inside which a callback has made it, or NULL
  int site;                      // 0 if it is unknown
  int64_t arrived, began, ended; // in the recorder, and in the library
  int64_t lengths[MOST_FIELDS];  // 0 for an argument that does not count in this call
  // What the held field was.
  int64_t held_number, held_count;
  Name **held, *few_held[FEW_HELD];
  void *statuses; // if the recorder has allocated them
  Word status[LONGEST_STATUS / sizeof(Word)];
};

// What each exported function does. The result of one that tells the time is a double's bits.
Word intercept(Function *function, Word *words, const void *return_address);

// ---- Arguments

int64_t call_number(const Call *call, int field, int64_t at);
Word call_handle(const Call *call, int field, int64_t at);
const void *call_address(const Call *call, int field); // with our own MPI_IN_PLACE

typedef struct {
  int handle; // our own, if it is predefined
} Op;
Op call_op(const Call *call, int field);

// Before the call, and after all else.
void call_hold(Call *call);
void call_release(Call *call);

// After it. Returns false if it was given a handle without a name; otherwise it names those that it has made.
bool call_read(Call *call, CallOperand *operands);

// ---- Its line

void call_write(Call *call, int result, bool is_paused);

// ---- Its site. `frame` lies in that of the exported function.

enum { SITE_IN_LIBRARY = -1 }; // the library's own call, inside one of the program's
int site_of(const void *return_address, const Word *frame, bool is_nested);

#endif

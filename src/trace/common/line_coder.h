// Packs one rank's lines of a trace into a few bytes each, for temporary files. It needs only the C library.
// A killed job's parts hold these bytes, so a change to the code needs a new RECORDING_VERSION.
//
// A program makes the same calls in each step, so most lines are known but for their times, and follow the line that
// they followed before. That holds only if a new request gets the lowest number that is free.
#ifndef SMPI3_TRACE_COMMON_LINE_CODER_H
#define SMPI3_TRACE_COMMON_LINE_CODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All zeroes is empty. It grows as needed, and its user frees `data`. Without memory, the process aborts.
typedef struct {
  char *data;
  size_t length, capacity;
} LineBuffer;

enum { LINE_CALL_SLOTS = 16, LINE_MOST_KNOWN = 1 << 14, LINE_LONGEST_NUMBER = 10 };

// All zeroes is the start of a stream, to encode or to decode.
typedef struct {
  struct KnownLine *known; // numbered from 1
  LineBuffer texts;
  int64_t number; // of the last line
  uint16_t count, room;
  uint16_t previous, work; // the last line other than work, and the last work
  uint8_t run, code;       // foreseen lines that are not written or not read yet, and what follows them
  uint16_t *table;         // to find known lines
  uint16_t by_call[LINE_CALL_SLOTS];
} LineCoder;

// Returns it to the start of a stream.
void line_coder_clear(LineCoder *coder);

// Appends to `packed`, perhaps nothing yet. The line must not hold the byte 2. Its `number` comes back with
// it, and costs nothing if it is 0 each time or one more each time. The coder forgets its lines when they fill
// `memory`.
void line_encode(LineCoder *coder, const char *line, size_t length, int64_t number, size_t memory, LineBuffer *packed);

// Appends what has been held back. More lines may follow, as may bytes of the caller's own.
void line_flush(LineCoder *coder, LineBuffer *packed);

// For a caller that foresees better. Both sides must give the same number, which `previous` has had.
void line_foresee(LineCoder *coder, unsigned line);

// For a caller that flushes each line, and can say more briefly that one came as foreseen. The first follows
// `line_encode` and returns whether it did; the second then goes before `line_decode`.
static inline bool line_drop_foreseen(LineCoder *coder) { return coder->run > 0 && coder->run-- > 0; }
static inline void line_add_foreseen(LineCoder *coder) { coder->run = 1; }

// Seven bits to a byte. Returns the end.
static inline char *line_number_put(char *end, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *end++ = (char)(number | 0x80);
  *end++ = (char)number;
  return end;
}

// Bytes to decode. `refill` supplies at least one more, or returns false.
typedef struct LineSource {
  const unsigned char *next, *end;
  bool (*refill)(struct LineSource *source);
} LineSource;

// The next byte, or -1.
static inline int line_source_take(LineSource *source) {
  return source->next < source->end || source->refill(source) ? *source->next++ : -1;
}

static inline bool line_number_take(LineSource *source, uint64_t *number) {
  *number = 0;
  for (int shift = 0, byte; shift < 64 && (byte = line_source_take(source)) >= 0; shift += 7) {
    *number |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

// Puts the next line in `line`, with a null byte behind it, and its number in `coder->number`. Returns false at the
// end, which may cut a line short, and at bytes that `line_encode` cannot have made.
bool line_decode(LineCoder *coder, LineSource *source, LineBuffer *line);

#endif

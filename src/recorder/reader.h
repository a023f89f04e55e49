// Reads the stub of a recording, or one of its parts, as lines of text.
#ifndef SMPI3_RECORDER_READER_H
#define SMPI3_RECORDER_READER_H

#include "recorder/packing.h"

#include <stdio.h>

// Its user gives `file` and `is_packed`, and zeroes for the rest.
typedef struct {
  LineSource source;
  FILE *file;
  bool is_packed;
  bool is_damaged; // that is why it has ended
  char *line;      // the last
  int64_t number;  // of that
  char *buffer;
  size_t capacity;
  Packing packing;
  Words burst, call;
  bool has_call; // that follows the burst
} Reader;

// Without comments and extra spaces. NULL at the end.
char *reader_next(Reader *reader);
void reader_close(Reader *reader);

#endif

// Packs the lines of a rank's part. Each becomes a record that holds nothing back, so a killed rank loses none.
//
// A record begins with a byte other than 0. A call's has its times, as changes from those of the last equal line. Then
// comes the line in trace/common/line_coder.h's code, unless that has foreseen it; and a word for each of its gaps.
#ifndef SMPI3_RECORDER_PACKING_H
#define SMPI3_RECORDER_PACKING_H

#include "smpi3/record/words.h"
#include "trace/common/line_coder.h"

// A gap is a word that a later call may overrule, such as a wildcard. The mark goes before it.
enum { GAP_MARK = '\1' };
typedef uint32_t Gap;
enum { GAP_OPEN, GAP_UNMATCHED, GAP_FAILED, GAP_MATCHED }; // the last is added to a rank or tag

// In nanoseconds.
typedef struct {
  int64_t burst, took;
} Timing;

enum { PACKING_CONTEXTS = 1 << 12 };

// All zeroes is the start of a part, to pack or to unpack.
typedef struct {
  LineCoder coder;
  LineBuffer coded;
  Timing *last;                         // by the coder's numbers of the lines
  uint32_t context;                     // a digest of the last calls' sites
  uint16_t followers[PACKING_CONTEXTS]; // the line that came after such a context
  Words record;                         // or the line that was unpacked
} Packing;

void packing_clear(Packing *packing);

// `timing` is NULL for a line without times. The record lasts until the next; its open gaps are its last bytes.
const Words *pack_line(Packing *packing, const Words *line, const Timing *timing, int gaps);

typedef enum { UNPACKED_LINE, UNPACKED_CALL, UNPACKED_NOTHING, UNPACKED_DAMAGE } Unpacked;

// Puts the next line in `packing->record`, with its gaps filled. Only a call sets `timing`.
Unpacked unpack_line(Packing *packing, LineSource *source, Timing *timing);

#endif

// Every setting of a run, resolved. The files in keys/ are the one table that declares them.
// The structure holds no pointers, so a copy of it serves a rank in another process.
#ifndef SMPI3_MODELS_PLATFORM_SETTINGS_H
#define SMPI3_MODELS_PLATFORM_SETTINGS_H

#include "base/quantities.h"

enum { SETTING_TEXT_MAX = 1024, SETTING_PIECES_MAX = 8 };

// How each kind of value is kept.
typedef SimTime SettingTime;       // 250ns
typedef SimTime SettingRate;       // 150M/s, as the time between two
typedef Bytes SettingSize;         // 8KiB
typedef ByteTime SettingBandwidth; // 100Gb/s, as the time a byte takes
typedef ByteTime SettingByteTime;  // 0.08ns
typedef int64_t SettingCount;      // 16
typedef double SettingFactor;      // 1.5
typedef bool SettingFlag;          // true
typedef char SettingText[SETTING_TEXT_MAX];
typedef char SettingPath[SETTING_TEXT_MAX]; // relative to the file that gives it
typedef char SettingPathOrText[SETTING_TEXT_MAX];

// A value that changes with the size of a message: `100ns, 64B: 150ns, 8KiB: 1us`. One plain value will do.
typedef struct {
  int count;
  struct {
    Bytes from;
    double value;
  } pieces[SETTING_PIECES_MAX];
} SizePieces;
typedef SizePieces SettingTimeBySize;      // in picoseconds
typedef SizePieces SettingBandwidthBySize; // as the time a byte takes
typedef SizePieces SettingByteTimeBySize;

static inline double piece_for(const SizePieces *pieces, Bytes bytes) {
  if (__builtin_expect(pieces->count == 1, 1)) return pieces->pieces[0].value;
  int index = pieces->count - 1;
  while (index > 0 && bytes < pieces->pieces[index].from) index--;
  return pieces->pieces[index].value;
}

static inline double least_piece(const SizePieces *pieces) {
  double least = pieces->pieces[0].value;
  for (int index = 1; index < pieces->count; index++)
    if (pieces->pieces[index].value < least) least = pieces->pieces[index].value;
  return least;
}

static inline bool is_zero_for_all(const SizePieces *pieces) {
  return pieces->count == 1 && pieces->pieces[0].value == 0;
}

// A number whose default is "auto" holds this until something works it out. Rates, bandwidths and whatever is so by
// default may be "unlimited", which is kept as 0.
enum { SETTING_AUTO = -1 };

// A row of the table is one of
//   KEY(name, Kind, "default", "description")
//   CHOICE(name, "default", "description", OPTION(CONSTANT, "spelling") OPTION(...) ...)
// and after it may come
//   RANGE(name, "least", "most")                    as a user would type them
//   CHECKED_BY(name, function)                      bool function(const char *text, GError **), declared in checks.h
//   USED_IF(name, condition, "when it has effect")  a condition on `const Settings *s`; a user who sets it is warned
//   SHAPES_LOGGP(name, parameter)                   the same, for a key that loggp uses only if that parameter is auto
#define SHAPES_LOGGP(name, parameter)
#define RANGE(name, least, most)
#define CHECKED_BY(name, function)
#define USED_IF(name, condition, when)
#define KEY(name, Kind, fallback, description) Setting##Kind name;
#define CHOICE(name, fallback, description, options) enum { options } name;
#define OPTION(constant, spelling) constant,
#define SECTION_BEGIN struct {
#define SECTION_END                                                                                                    \
  }                                                                                                                    \
  SECTION;

typedef struct {
#include "models/platform/sections.def"
} Settings;

// The largest message that the cores of a node pass eagerly through its memory.
static inline Bytes eager_limit_in_node(const Settings *settings) {
  return settings->mpi.shared_eager_limit == SETTING_AUTO ? settings->mpi.eager_limit
                                                          : settings->mpi.shared_eager_limit;
}

// Whether collectives are run by kernels on the GPUs.
static inline bool has_kernels(const Settings *settings) {
  return settings->placement.buffers == BUFFERS_ON_GPU && settings->collectives.preset == PRESET_NCCL;
}

#endif

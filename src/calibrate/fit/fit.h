// Fits a platform to measurements. Sketches guide the search among algorithms and values, and the simulator corrects
// them.
#ifndef SMPI3_CALIBRATE_FIT_FIT_H
#define SMPI3_CALIBRATE_FIT_FIT_H

#include "base/process_pool.h"
#include "calibrate/sketch/sketch.h"
#include "models/platform/calibration.h"
#include "models/platform/table.h"

// ---- The settings that can be fitted. Each is held as a time in picoseconds, for a message or a byte, because
// simulated times are piecewise linear in those.

// What a series must have for a parameter to count in it.
typedef enum {
  NEEDS_NETWORK = 1,
  NEEDS_NEIGHBORS = 2, // two ranks in a node
  NEEDS_CROWD = 4,     // more than a pair
  NEEDS_COLLECTIVE = 8,
  NEEDS_REDUCTION = 16,
  NEEDS_FULL_NODES = 32, // several ranks on a node, whether or not they talk to each other
  NEEDS_ONE_SIDED = 64,
  NEEDS_ATOMICS = 128,
  NEEDS_GPUS = 256,
  NEEDS_GPU_MPI = 512, // and not NCCL's kernels
  NEEDS_KERNELS = 1024,
  NEEDS_SENDS = 2048, // a kernel that is made of them
  NEEDS_MEMORY_LOOP = 4096,
} Needs;

// The only causes for which a value changes with the size. Each is the last size of a protocol, a cache's or an
// allocator's.
typedef enum {
  UP_TO_INLINE,
  UP_TO_COPIED,
  UP_TO_EAGER,
  UP_TO_TWO_COPIES,
  UP_TO_BUFFERED,
  UP_TO_CACHE, // this one and the rest may be absent, and cut no value into pieces
  UP_TO_REUSED,
  UP_TO_UNRECEIPTED,
  THRESHOLDS
} Threshold;

typedef struct {
  const char *above; // what becomes of larger messages
  const char *name;  // of its key, if it has one
  Bytes least, usual, most;
  size_t offset; // of that key, in the settings
} ThresholdKind;

extern const ThresholdKind threshold_kinds[THRESHOLDS];

typedef struct {
  const char *name;
  double typical; // sets the steps of the search
  Needs needs;
  const char *advice;  // what would measure it
  double least, most;  // that a machine can have; by default a 30th of `typical`, and 100 times it
  Sharing level;       // within a node: the one that it is for
  unsigned thresholds; // a bit for each that may cut it, or else that it depends on
  bool is_sketched;    // sketch/costs.c knows it; simulations give the slopes of the others
  bool is_ceiling;     // it has no effect until it binds
  bool is_firm;        // large runs magnify it, so where the data cannot tell, others move first
  bool is_specified;   // a platform file's value is the hardware's limit
  bool keeps_sizes;    // its pieces are those of the base, which follow protocols that no threshold names
  bool is_of_memory;   // a loop through memory settles it, before all else
  const char *twin;    // a key that gets the same value
} ParameterKind;

typedef enum { VERDICT_UNMEASURED, VERDICT_UNCERTAIN, VERDICT_DETERMINED, VERDICT_KEPT, VERDICT_UNFINISHED } Verdict;

typedef struct Parameter {
  const ParameterKind *kind;
  const Key *key, *twin;
  int number;
  SizePieces start;               // the base platform's; 0 for a cost or a limit that it does not have
  double least, most;             // for this fit
  const struct Parameter *nearer; // the same for the level before

  Verdict verdict;
  bool is_settled; // by measurements of its own, so that no others move it
  bool is_at_bound;
  bool hides_rails;                  // a striped message would give it a multiple of a link's bandwidth
  double uncertainty;                // one standard error, as a share of the value
  const struct Parameter *tied_with; // the one that the data best trade it against, or NULL
} Parameter;

// ---- What is sought

enum { MOST_PARAMETERS = 64, PIECES = 1 + UP_TO_CACHE, MOST_RULES = 10 };

// The algorithms of one collective, by size.
typedef struct {
  int count;
  bool by_total; // of all blocks, and not by the size of one
  struct {
    Bytes most;
    int candidate;
  } rules[MOST_RULES];
} Decision;

typedef struct {
  // The first value, and those above each threshold. With 0, the base's stands, or the one for smaller sizes.
  double values[MOST_PARAMETERS][PIECES];
  Bytes thresholds[THRESHOLDS];
  bool has_other_preset;
  int node_order;
  Decision decisions[COLLECTIVE_COUNT];
} Guess;

// Inside a node, the eager limit is the same unless it is set.
static inline Bytes threshold_size(const Guess *guess, Threshold threshold) {
  return guess->thresholds[guess->thresholds[threshold] == SETTING_AUTO ? UP_TO_EAGER : threshold];
}

// The first two follow the base's rules: under its preset, and under the other one.
enum { BY_PRESET, BY_OTHER_PRESET, FIRST_NAMED };

typedef struct {
  const Choice *choice; // NULL for those two
  Bytes least, most;    // the sizes at which libraries use it
  double oddness;       // what a point must gain by it
} Candidate;

// How well the runs that were left out of a fit were predicted. Errors are medians, as shares.
typedef struct {
  int points, line_points;
  char *runs;       // "the runs on 16 nodes or more"
  bool is_by_scale; // and not by size, for want of runs on more ranks
  double error, line_error, error_beside_line;
  double spread, low, high;
} Judgement;

// A setting that is chosen from a few, outside the search. The job then has it as an override.
typedef struct {
  const char *name;
  char *value, *remark;
  Verdict verdict;
} Chosen;

typedef struct {
  Job job;
  int processes; // that simulate at once; 0 for one a core
  const Measurements *measurements;
  const Platform *platform;
  const GPtrArray *kept; // of Key
  int effort;            // the messages that one series may cost in each pass

  GArray *parameters;
  GArray *candidates[COLLECTIVE_COUNT]; // of Candidate; NULL where no run leaves the algorithm open
  GPtrArray *subjects;
  int pass; // of simulations
  Guess guess;

  GArray *chosen; // of Chosen
  Verdict threshold_verdicts[THRESHOLDS];
  char *doubts[COLLECTIVE_COUNT][MOST_RULES]; // on each rule, where another algorithm fits as well
  Judgement judgement;
  double speed; // 0 unless some work was timed on both machines
  int speed_kernels;
  double speed_spread; // the largest ratio over the least
  bool is_unfinished;  // an interrupt stopped the search, and the values are the best so far
  bool is_partial;     // it stopped that, or the simulations that give the errors
} Fit;

// Afterwards the parameters have their verdicts, and every point its simulated time.
void fit_run(Fit *fit);

bool fit_keeps(const Fit *fit, const char *name);

#define EACH_PARAMETER(parameter, fit)                                                                                 \
  for (Parameter *parameter = (Parameter *)(void *)(fit)->parameters->data;                                            \
       parameter < (Parameter *)(void *)(fit)->parameters->data + (fit)->parameters->len; parameter++)

// Under the present guess. The texts are as a user would type them, and the caller frees them.
SizePieces parameter_pieces(const Fit *fit, const Parameter *parameter);
bool parameter_has_moved(const Fit *fit, const Parameter *parameter);
char *parameter_text(const Fit *fit, const Parameter *parameter, int digits);
char *size_text(Bytes bytes);
const char *other_preset(const Fit *fit);

// The found rules before the base's, or NULL if none was found.
char *rules_text(const Fit *fit);
// The conditions, each with a space after it: "bytes>2KiB bytes<=64KiB ".
char *rule_sizes(const Decision *decision, int index);
const char *rule_algorithm(const Fit *fit, int collective, int index); // NULL for the preset's

#endif

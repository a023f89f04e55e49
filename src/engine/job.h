// What the user asked to run, and how the launcher passes it to the process that hosts the engine.
#ifndef SMPI3_ENGINE_JOB_H
#define SMPI3_ENGINE_JOB_H

#include "base/quantities.h"

#include <glib.h>

#define JOB_VARIABLE "SMPI3_JOB"

typedef enum { COMPUTE_MEASURED, COMPUTE_NONE } ComputeMode;
typedef enum { RANKS_AS_AUTO, RANKS_AS_FIBERS, RANKS_AS_PROCESSES } RanksAs;

enum { WORKERS_AUTO = -1, MOST_WORKERS = 1024 };

typedef struct {
  char **command;
  int ranks;
} JobProgram;

typedef struct {
#define FIELD(type, name) type name;
#include "engine/job.def"
#undef FIELD
  char **command;       // the program and its arguments
  JobProgram *programs; // if there are several, and `command` only tells of them; their ranks are processes
  int program_count;
  const struct Seat *seats; // by rank, in a mix or as a real machine had them; it stays in this process
} Job;

// Puts the job in the environment, for a program that is about to be executed.
void job_export(const Job *job);

// Takes it out again, so that programs which the ranks start do not inherit it.
// A program started without the launcher gets one quiet rank on the default platform.
Job job_import(char **command);

#endif

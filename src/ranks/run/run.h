// The course of a run, whatever its ranks are: from a job to a simulation, and from its outcome to a report.
#ifndef SMPI3_RANKS_RUN_RUN_H
#define SMPI3_RANKS_RUN_RUN_H

#include "compute/bursts.h"

#include <stdio.h>

typedef struct LastLines LastLines;

// A job's simulation, with all that listens to it.
typedef struct JobRun {
  const Job *job;
  Platform *platform;
  Simulation *simulation;
  PortJob port_job; // what the ranks' libraries must know
  Bursts *bursts;
  Repeats *repeats; // NULL for a single run
  Report *report;
  LastLines *last_lines;
  struct TraceWriter *trace; // these two are NULL unless asked for
  struct Tracks *timeline;
  struct Phases *phases; // or NULL
} JobRun;

// Creates the simulation on a machine with room for `universe_size` ranks.
JobRun *run_begin(const Job *job, const RankDriver *driver, int universe_size);
// If the run is to have several workers, this returns in each of them. It comes before any rank or thread is started.
void run_split(JobRun *run);
Outcome run_events(JobRun *run);
// Reports, writes the files, and returns the exit status.
int run_end(JobRun *run, const Outcome *reached);
void run_free(JobRun *run);

// Both end the process, for a job that cannot start: always, or if the host has too little memory.
_Noreturn void run_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);
void run_require_memory(const Job *job, Bytes each);

// Whether standard output and standard error are one file.
bool run_streams_are_one(void);

// The lines that ranks have left unfinished. They last as long as the simulation.
LastLines *last_lines_new(Simulation *simulation);
void last_lines_add(LastLines *last, RankId rank, int descriptor, const char *text, size_t length);
void last_lines_print(LastLines *last);

// Reasons for an outcome.
void run_describe_signal(int number, char *reason, size_t size);
const char *run_describe_early_exit(int status);

// The first SIGINT, SIGTERM or SIGHUP sets `first` to its number and calls `notice`, in the signal's handler.
// A second ends the process at once.
void interruption_catch(volatile sig_atomic_t *first, void (*notice)(void));
void interruption_release(void);
// If `status` is that signal's, the process dies of it, since only then does a shell stop its script. Else it is
// returned.
int interruption_conclude(int status);
// A worker gets each signal from its supervisor too, so only that one heeds a second.
void interruption_leave_to_supervisor(void);

// ---- What the kernel allows this process and its children. It is infinite where there is no limit.

// The number in a file of the kernel's.
double limit_in_file(const char *path);

// The lowest limit of the process's control group and those above it.
double limit_on_memory(void);
double limit_on_processes(void);

// How many cores this process may use and would have to itself; at least 1.
int idle_cores(void);

#endif

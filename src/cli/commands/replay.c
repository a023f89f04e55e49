// `smpi3 replay`: runs a trace on one simulated machine.
#include "replay/replay.h"
#include "cli/command.h"
#include "cli/options/extrapolation.h"
#include "cli/options/files.h"
#include "cli/options/job.h"
#include "replay/extrapolate/extrapolate.h"

static char *wildcards;

static const Option options[] = {
    {"wildcards", 0, "recorded|free", "Match what they matched in the recording (the default), or what comes first",
     .text = &wildcards},
    {.table = extrapolation_options},
    {.table = job_options},
    {0},
};

static Script *load(const char *path) {
  if (is_program(path)) command_fail("\"%s\" is a program; record it with `smpi3 run --record`", path);
  Script *script = script_load(path);
  files_input(script->path);
  for (int rank = 0; script->files != NULL && rank < script->ranks; rank++) files_input(script->files[rank]);
  return script;
}

static _Noreturn void extrapolate(Job job, const RankGrid *grid, ReplayRules rules) {
  if (rules.free_wildcards) command_fail("--extrapolate needs the wildcards to match as they were recorded");
  GPtrArray *scripts = g_ptr_array_new();
  for (char **path = job.command; *path != NULL; path++) g_ptr_array_add(scripts, load(*path));
  extrapolate_run(job, scripts, grid, rules);
}

static int replay(char **operands) {
  Job job = job_from_options();
  ReplayRules rules = {.free_wildcards =
                           option_choice("--wildcards", wildcards, (const char *const[]){"recorded", "free", NULL}),
                       .drops_bursts = job.compute == COMPUTE_NONE};
  ExtrapolationOptions extrapolation = extrapolation_from_options(job.ranks);
  if (operands[0] == NULL || (operands[1] != NULL && !extrapolation.is_asked))
    command_fail("name one trace, as in `smpi3 replay app.trace`; only --extrapolate takes several");
  job_set_command(&job, operands);
  job.fold_memory = false;
  if (job.ranks_as == RANKS_AS_PROCESSES) command_fail("a replay has no program, so its ranks are always fibers");
  if (extrapolation.is_asked) {
    job.ranks = extrapolation.ranks;
    extrapolate(job, &extrapolation.grid, rules);
  }

  Script *script = load(job.command[0]);
  if (job.ranks != 0 && job.ranks != script->ranks)
    command_fail("\"%s\" is a trace of %d ranks, and cannot run with %d unless you add --extrapolate", job.command[0],
                 script->ranks, job.ranks);
  if (script->goal != NULL && job.record_path != NULL) command_fail("a GOAL schedule has no MPI calls to record");
  replay_run(job, script, rules);
}

COMMAND(replay, .summary = "Run a trace on simulated hardware", .operands = "TRACE | --extrapolate -n RANKS TRACE...",
        .description = "TRACE is from `smpi3 run --record` or `smpi3 record`, an OTF2 archive, a GOAL schedule\n"
                       "or a trace of SMPI. Without --platform it runs on the one that it was recorded on.",
        .options = options)

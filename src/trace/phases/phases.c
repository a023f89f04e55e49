// Gives the step finder the calls of rank 0. --steps ends a run by bringing its time limit forward.
#include "trace/phases/phases.h"

#include "engine/workers/merge.h"
#include "report/output/figures.h"
#include "trace/common/sites.h"
#include "trace/steps/finder.h"

enum { LEADER = 0, NO_LEVEL = INT32_MIN };

struct Phases {
  Observer observer;
  Simulation *simulation;
  const Job *job;
  StepFinder *finder;
  Sites *sites;   // NULL if addresses will do
  uint32_t peers; // a digest of those that the current call sends to
  int64_t bytes;  // that it sends
  int32_t level;  // that it gives to MPI_Pcontrol
  bool has_stopped;
  double low, high; // the leader's range at its last call, as shares of its time
  Steps steps;      // once the run is over
};

// A trace knows a site by its source line, and a replay must find the steps that its recording found.
static uint64_t site_of_call(const Phases *phases) {
  if (phases->sites == NULL) return (uintptr_t)phases->simulation->ranks[LEADER].call_site;
  return (uintptr_t)site_source(phases->sites, site_of_rank(phases->sites, LEADER));
}

static void on_recorded(Observer *observer, RankId rank, RecordKind kind, int32_t key, G_GNUC_UNUSED const char *text) {
  Phases *phases = (Phases *)observer;
  if (rank != LEADER) return;
  if (kind == RECORD_PEER) phases->peers = digest_with(phases->peers, (uint64_t)key);
  if (kind == RECORD_SIZE) phases->bytes += key;
  if (kind == RECORD_CONTROL) phases->level = key;
}

static G_GNUC_NO_INLINE void note_call(Phases *phases, const Tally *call, Interval when) {
  Simulation *simulation = phases->simulation;
  if (phases->has_stopped) return;
  uint64_t place = site_of_call(phases) ^ (uint64_t)phases->peers << 32;
  if (phases->level != NO_LEVEL)
    step_finder_control(phases->finder, phases->level, place, when.begin);
  else
    step_finder_note(phases->finder, call->name, place, phases->bytes, when.begin, when.end);
  phases->peers = 0;
  phases->bytes = 0;
  phases->level = NO_LEVEL;
  if (!simulation->limit_may_fall) return;
  Interval range = rank_range(&simulation->ranks[LEADER]);
  phases->low = (double)range.begin / (double)MAX(when.end, 1);
  phases->high = (double)range.end / (double)MAX(when.end, 1);
  phases->has_stopped = when.end <= simulation->time_limit && step_finder_has_enough(phases->finder);
  if (phases->has_stopped) simulation->time_limit = when.end;
}

static void on_called(Observer *observer, RankId rank, const Tally *call, Interval when) {
  if (rank == LEADER) note_call((Phases *)observer, call, when);
}

// ---- The end

static bool is_standstill(Ending ending) { return ending == ENDING_DEADLOCK || ending == ENDING_LIVELOCK; }

// The ranks of a partial trace wait where their lines end.
static void find_steps(Phases *phases, Ending ending) {
  if (!simulation_holds(phases->simulation, LEADER)) return;
  bool has_run_out = phases->job->partial_steps > 0 && is_standstill(ending);
  bool was_cut = has_run_out || (phases->has_stopped && (ending == ENDING_TIME_LIMIT || is_standstill(ending)));
  if (was_cut || ending == ENDING_FINISHED) phases->steps = step_finder_steps(phases->finder, was_cut);
  if (has_run_out && !phases->has_stopped && phases->steps.steps < phases->job->partial_steps) phases->steps.steps = 0;
}

static void merge(Observer *observer, Merge *merge) {
  Phases *phases = (Phases *)observer;
  if (merge->worker != simulation_worker_of(phases->simulation, LEADER)) return;
  if (merge->is_sending) find_steps(phases, merge->outcome->ending);
  const char *opener = merge_text(merge, phases->steps.opener);
  phases->steps = THEIRS(merge, phases->steps);
  phases->steps.opener = opener;
  phases->low = THEIRS(merge, phases->low);
  phases->high = THEIRS(merge, phases->high);
}

void phases_end(Phases *phases, Outcome *outcome) {
  find_steps(phases, outcome->ending);
  if (phases->steps.steps == 0) {
    if (phases->job->partial_steps > 0 && is_standstill(outcome->ending))
      outcome->suspicion = "the trace is partial, and may hold too few steps";
    return;
  }
  double time = (double)outcome->simulated_time;
  bool has_end = outcome->ending == ENDING_FINISHED;
  if (phases->job->steps > 0)
    outcome->steps_time = time_bounded(phases->steps.wanted_end + (has_end ? time - (double)phases->steps.end : 0));
  if (has_end) return;
  outcome->ending = ENDING_STEPS;
  outcome->exit_status = 0;
  phases->simulation->end_range = (Interval){time_bounded(time * phases->low), time_bounded(time * phases->high)};
}

// ---- The report

// The document's other figures stay those of what was simulated.
static void predict(json_t *document, double picoseconds) {
  double played = number_at(document, "simulated_seconds"), seconds = picoseconds / (double)SECOND;
  json_object_update_new(document, json_pack("{sf sf}", "simulated_seconds", seconds, "played_seconds", played));
  size_t index = 0;
  json_t *bound = NULL;
  json_array_foreach(json_object_get(document, "range_seconds"), index, bound) {
    if (played > 0) json_real_set(bound, json_real_value(bound) * seconds / played);
  }
}

static void note_basis(const Phases *phases, Report *report, const Outcome *outcome) {
  const Steps *steps = &phases->steps;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "each has %s call%s, from %s", figure_count((double)steps->calls).text,
                  plural((double)steps->calls), steps->opener);
  if (steps->cycle > 1) g_string_append_printf(text, ", in a cycle of %ld", steps->cycle);
  g_string_append_printf(text, "; the other figures are of the %s that were simulated, in %s",
                         figure_count((double)steps->steps).text,
                         figure_seconds(time_in_seconds(outcome->simulated_time)).text);
  report_note(report, "steps", "%s", text->str);
  if (phases->job->steps > steps->steps)
    report_note(report, "", "%s",
                steps->cycle > 0 ? "further steps are taken to repeat those, so whatever comes less often is left out"
                                 : "their calls differ in no cycle that shows, so each further step takes their mean");
  if (steps->stages > 0)
    report_note(report, "",
                "each has %ld turns of an inner loop; if those are the steps, begin each with MPI_Pcontrol(3)",
                steps->stages);
  if (steps->may_be_solver)
    report_note(report, "", "if this loop is a solver within one step, begin each step with MPI_Pcontrol(3)");
}

static void add_section(void *data, Report *report, json_t *document, const Outcome *outcome) {
  const Phases *phases = data;
  const Steps *steps = &phases->steps;
  int wanted = phases->job->steps;
  bool has_end = outcome->ending == ENDING_FINISHED;
  if (steps->steps == 0 && wanted > 0 && has_end)
    report_warning(report, NO_RANK, (CodeSite){0},
                   "--steps had no effect, since rank 0 repeats no calls; begin each step with MPI_Pcontrol(3)");
  if (steps->steps == 0) return;
  double count = wanted > 0 ? wanted : (double)steps->steps, setup = (double)steps->begin;
  double all = (wanted > 0 ? steps->wanted_end : (double)steps->end) - setup;
  double end = has_end ? (double)(outcome->simulated_time - steps->end) : 0;
  json_object_set_new(document, "phases",
                      json_pack("{so sI so so so* sI sI ss sb}", "setup_seconds", document_seconds(setup), "steps",
                                (json_int_t)count, "step_seconds", document_seconds(all / count), "steps_seconds",
                                document_seconds(all), "end_seconds", has_end ? document_seconds(end) : NULL,
                                "played_steps", (json_int_t)steps->steps, "step_calls", (json_int_t)steps->calls,
                                "first_call", steps->opener, "marked", steps->is_marked));
  report_note(report, "phases", "set-up %s, %s step%s of %s%s, end %s", figure_seconds(setup / SECOND).text,
              figure_count(count).text, plural(count), figure_seconds(all / count / SECOND).text,
              steps->is_marked ? " as MPI_Pcontrol marks them" : "",
              has_end ? figure_seconds(end / SECOND).text : "not reached, and left out");
  if (wanted == 0 || (has_end && wanted == steps->steps)) return;
  predict(document, setup + all + end);
  note_basis(phases, report, outcome);
}

Phases *phases_begin(Simulation *simulation, const Job *job, Report *report) {
  if (job->quiet && job->json_path == NULL && job->report_path == NULL && job->steps == 0) return NULL;
  if (job->is_mix) return NULL; // jobs that share a machine have no steps in common
  Arena *arena = simulation->arena;
  Phases *phases = ARENA_NEW(arena, Phases, 1);
  bool is_replay = job->recorded_command != NULL;
  *phases = (Phases){{.recorded = on_recorded, .called = on_called, .merge = merge},
                     simulation,
                     job,
                     ARENA_ADOPT(arena, step_finder_new(job->steps), step_finder_free),
                     !is_replay && (job->steps > 0 || job->record_path != NULL) ? sites_new(simulation) : NULL,
                     .level = NO_LEVEL};
  // A whole trace is played to its end, which is part of the time.
  simulation->limit_may_fall = job->steps > 0 && (!is_replay || job->partial_steps > 0);
  simulation_observe(simulation, &phases->observer);
  report_add_section(report, add_section, phases);
  return phases;
}

// The library tells each rank's steps, and these must be the same in every run. From the first that is not, no burst
// is combined.
#include "compute/repeats.h"

#include "compute/repeats_match.h"
#include "compute/repeats_summary.h"
#include "engine/workers/merge.h"
#include "engine/workers/workers.h"
#include "report/output/figures.h"
#include "report/output/output.h"
#include "report/run/source_line.h"
#include "trace/common/refusal.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { PAGE_OFFSET_MASK = 0xFFF };

static const char end_of_rank[] = "nothing more";

// Where a rank is in the live run.
typedef struct {
  LogEntry place; // of its next burst
  bool has_chosen;
  int64_t steps;
} Course;

typedef struct {
  char *text; // NULL if there is none
  RankId rank;
  CodeSite site;
} Difference;

struct Repeats {
  Observer observer;
  const Job *job;
  Simulation *simulation;
  const Report *report;
  RepeatLog *log;
  int followed;        // how many earlier runs; all but the last run only check themselves against the first
  Follower *followers; // so many for each rank
  Course *courses;
  Spool *entries; // NULL in the last run
  json_t *functions;
  IntMap keys; // of functions, by their tallies
  Difference difference;
  double measured, matched; // host time; the second, of bursts that another run has too
};

static bool is_last(const Repeats *repeats) { return repeats->entries == NULL; }
static Follower *followers_of(Repeats *repeats, RankId rank) {
  return &repeats->followers[(size_t)rank * (size_t)repeats->followed];
}

// ---- Steps

static const char *function_with_key(const LoggedRun *run, const LogEntry *step) {
  size_t index = 0;
  const json_t *name = NULL;
  json_array_foreach(json_object_get(run->facts, "functions"), index, name) {
    if (step != NULL && g_str_hash(json_string_value(name)) == step->key) return json_string_value(name);
  }
  return end_of_rank;
}

// A source line is dear to find on a fiber's stack, but another process may be gone later.
static void place_difference(Difference *difference) {
  g_autofree char *text = difference->text;
  difference->text = source_placed(difference->rank, difference->site, text);
  difference->rank = NO_RANK;
  difference->site = (CodeSite){0};
}

static void note_difference(Repeats *repeats, const Rank *rank, const char *function, int run, const LogEntry *step) {
  const char *other = function_with_key(&repeats->log->runs[run], step);
  const char *how = !g_str_equal(function, other)           ? NULL
                    : g_str_has_prefix(function, "MPI_Win") ? "fetches another value"
                                                            : "has another peer or size";
  int own = repeats->log->count + 1;
  g_autofree char *what = how != NULL
                              ? g_strdup_printf("%s %s in run %d than in run %d", function, how, own, run + 1)
                              : g_strdup_printf("%s in run %d, but %s in run %d", function, own, other, run + 1);
  double steps = (double)repeats->courses[rank->id].steps;
  repeats->difference =
      (Difference){g_strdup_printf("%s, after %s equal step%s", what, figure_count(steps).text, plural(steps)),
                   rank->id, function != end_of_rank ? rank_site(rank) : (CodeSite){0}};
  if (repeats->difference.site.process != getpid()) place_difference(&repeats->difference);
  repeats->followed = 0;
  for (int worker = 0; worker < repeats->simulation->worker_count; worker++)
    if (worker != repeats->simulation->worker) workers_letter(&repeats->observer, worker);
}

// Another worker has found a difference.
static void on_told(Observer *observer, G_GNUC_UNUSED int from, G_GNUC_UNUSED Parcel *letter) {
  ((Repeats *)observer)->followed = 0;
}

static uint32_t key_of_function(Repeats *repeats, const Tally *call) {
  MapValue *key = int_map_at(&repeats->keys, call->id);
  if (key->number == 0) {
    key->number = g_str_hash(call->name);
    json_array_append_new(repeats->functions, json_string(call->name));
  }
  return (uint32_t)key->number;
}

// `call` is NULL at the rank's end.
static void take_step(Repeats *repeats, RankId rank, const Tally *call, uint32_t arguments) {
  Course *course = &repeats->courses[rank];
  LogEntry step = {TURN_OF_STEP, call != NULL ? key_of_function(repeats, call) : 0, .receipts = course->place.receipts,
                   .arguments = arguments};
  if (!is_last(repeats)) spool_write(repeats->entries, rank, &step, sizeof step);
  for (int run = 0; run < repeats->followed; run++) {
    const LogEntry *earlier = follower_step(&followers_of(repeats, rank)[run], &step);
    if (earlier == NULL || earlier->key != step.key || earlier->arguments != step.arguments)
      note_difference(repeats, &repeats->simulation->ranks[rank], call != NULL ? call->name : end_of_rank, run,
                      earlier);
  }
  *course = (Course){.place.receipts = step.receipts, .steps = course->steps + 1};
}

static void on_ended(Observer *observer, RankId rank, G_GNUC_UNUSED SimTime time) {
  take_step((Repeats *)observer, rank, NULL, 0);
}

// ---- What happens between steps

static void extend_path(Course *course, uint64_t event) {
  course->place.path = (uint16_t)digest_with(course->place.path, event);
}

static void take_turn(Course *course, uint64_t event) {
  course->place.turn += course->place.turn < TURN_OF_STEP - 1;
  extend_path(course, event);
}

static void on_called(Observer *observer, RankId rank, G_GNUC_UNUSED const Tally *call, G_GNUC_UNUSED Interval when) {
  take_turn(&((Repeats *)observer)->courses[rank],
            (uintptr_t)observer->simulation->ranks[rank].call_site & PAGE_OFFSET_MASK);
}

// A reading of the C library's clocks shows as idle time.
static void on_passed(Observer *observer, RankId rank, Elapsed how, G_GNUC_UNUSED Work amount) {
  if (how != ELAPSED_BURST) take_turn(&((Repeats *)observer)->courses[rank], how);
}

static void on_recorded(Observer *observer, RankId rank, RecordKind kind, int32_t key, G_GNUC_UNUSED const char *text) {
  Repeats *repeats = (Repeats *)observer;
  Course *course = &repeats->courses[rank];
  if (kind == RECORD_STEP) take_step(repeats, rank, observer->simulation->ranks[rank].call, (uint32_t)key);
  if (kind == RECORD_CHOICE) course->has_chosen = true;
  if (kind == RECORD_COMPLETION) course->place.receipts += (uint16_t)key;
  if (kind == RECORD_COMPLETION || (kind == RECORD_CHOICE && key != 0)) extend_path(course, (uint32_t)key);
}

// ---- Bursts

static void preview_rank(const LoggedRun *run, RankId rank, Noise *noise) {
  for (const LogEntry *entry = run->entries + run->starts[rank]; entry < run->entries + run->starts[rank + 1];
       entry++) {
    if (entry->turn == TURN_OF_STEP) continue;
    SimTime time = (SimTime)entry->time, turn = (SimTime)entry->loop_turn;
    noise_preview(noise, entry->key, rank, (BurstTiming){time, time, 1, turn, turn});
  }
}

void repeats_preview(const Repeats *repeats, Noise *noise) {
  if (!is_last(repeats)) return;
  for (const LoggedRun *run = repeats->log->runs; run < repeats->log->runs + repeats->followed; run++)
    for (RankId rank = 0; rank < run->ranks; rank++) preview_rank(run, rank, noise);
}

// Gives the timing its least time, and returns the second least.
static SimTime consult(Repeats *repeats, RankId rank, const LogEntry *burst, BurstTiming *timing) {
  SimTime host_time = timing->time, second = TIME_NEVER;
  for (int run = 0; run < repeats->followed; run++) {
    Match match = follower_match(&followers_of(repeats, rank)[run], burst, repeats->courses[rank].has_chosen);
    if (match.kind == MATCH_NONE) continue;
    if (match.kind == MATCH_BOUND) match.time = MIN(match.time, host_time);
    second = MIN(second, MAX(timing->time, match.time));
    if (match.time < timing->time && match.loop_turn > 0) timing->turn = (SimTime)match.loop_turn;
    timing->time = MIN(timing->time, match.time);
    timing->slowest_turn = MAX(timing->slowest_turn, (SimTime)match.loop_turn);
    timing->runs += match.kind == MATCH_SAME;
  }
  timing->typical = timing->runs > 2 ? second : timing->time;
  repeats->measured += (double)host_time;
  repeats->matched += second != TIME_NEVER ? (double)host_time : 0;
  return second != TIME_NEVER ? second : host_time;
}

Estimate repeats_judge(Repeats *repeats, Noise *noise, const BurstSite *site, const Rank *rank, BurstTiming timing) {
  LogEntry burst = repeats->courses[rank->id].place;
  burst.key = site->key;
  burst.time = (float)timing.time;
  burst.loop_turn = (float)timing.turn;
  if (!is_last(repeats)) {
    spool_write(repeats->entries, rank->id, &burst, sizeof burst);
    return noise_judge(noise, site, rank, timing);
  }
  SimTime second = consult(repeats, rank->id, &burst, &timing);
  if (timing.time == 0) return (Estimate){0, 0, second};
  Estimate estimate = noise_judge(noise, site, rank, timing);
  if (timing.runs > 1) estimate.high = MAX(estimate.high, second);
  return estimate;
}

// ---- The end of a run

static void merge(Observer *observer, Merge *merge) {
  Repeats *repeats = (Repeats *)observer;
  if (repeats->difference.text != NULL) place_difference(&repeats->difference);
  const char *difference = merge_text(merge, repeats->difference.text);
  if (repeats->difference.text == NULL) repeats->difference = (Difference){g_strdup(difference), .rank = NO_RANK};
  repeats->measured += THEIRS(merge, repeats->measured);
  repeats->matched += THEIRS(merge, repeats->matched);
  if (is_last(repeats)) return;
  g_autofree char *functions = json_dumps(repeats->functions, JSON_COMPACT);
  json_auto_t *theirs = json_loads(merge_text(merge, functions), 0, NULL);
  json_array_extend(repeats->functions, theirs);
  spool_merge(repeats->entries, merge);
}

static void span_runs(const Repeats *repeats) {
  Interval *range = &repeats->simulation->end_range;
  for (int run = 0; run < repeats->log->count; run++) {
    SimTime time = (SimTime)(number_at(repeats->log->runs[run].facts, "seconds") * (double)SECOND);
    *range = (Interval){MIN(range->begin, time), MAX(range->end, time)};
  }
}

static void add_to_log(const Repeats *repeats, const Outcome *outcome) {
  json_auto_t *facts =
      json_pack("{so sO so}", "seconds", document_seconds((double)outcome->simulated_time), "functions",
                repeats->functions, "difference", document_text(repeats->difference.text));
  output_survive(SIGXFSZ);
  if (!repeat_log_add(repeats->job->repeat_log, repeats->entries, repeats->simulation->rank_count, facts))
    trace_refuse("cannot keep the bursts of a run in %s: %s; set TMPDIR to a directory with room", g_get_tmp_dir(),
                 g_strerror(errno));
}

static bool went_well(const Repeats *repeats, const Outcome *outcome) {
  return outcome->ending == ENDING_FINISHED && outcome->exit_status == 0 && !report_has_findings(repeats->report);
}

bool repeats_end(Repeats *repeats, const Outcome *outcome) {
  if (repeats->difference.text != NULL) place_difference(&repeats->difference);
  if (is_last(repeats) && repeats->difference.text != NULL && outcome->ending == ENDING_FINISHED) span_runs(repeats);
  if (is_last(repeats) || !went_well(repeats, outcome)) return false;
  add_to_log(repeats, outcome);
  return repeats->job->rehearses;
}

static void add_section(void *data, Report *report, json_t *document, const Outcome *outcome) {
  const Repeats *repeats = data;
  RepeatsResult result = {repeats->job, repeats->log, repeats->difference.text,
                          .matched_share = repeats->measured > 0 ? repeats->matched / repeats->measured : 1,
                          .has_combined = repeats->matched > 0};
  repeats_describe(&result, report, document, outcome);
}

static void note_needless(G_GNUC_UNUSED void *data, Report *report, G_GNUC_UNUSED json_t *document,
                          G_GNUC_UNUSED const Outcome *outcome) {
  report_note(report, "repeats", "one run is enough, since no compute is measured");
}

// ---- The start of a run

static void release(Repeats *repeats) {
  if (repeats->entries != NULL) spool_free(repeats->entries);
  repeat_log_close(repeats->log);
  json_decref(repeats->functions);
  int_map_clear(&repeats->keys);
  g_free(repeats->difference.text);
}

static void follow_earlier_runs(Repeats *repeats) {
  const RepeatLog *log = repeats->log;
  if (log->count == 0) return;
  const char *difference = json_string_value(json_object_get(log->runs[log->count - 1].facts, "difference"));
  repeats->difference = (Difference){g_strdup(difference), .rank = NO_RANK};
  repeats->followed = difference != NULL ? 0 : is_last(repeats) ? log->count : 1;
  int ranks = repeats->simulation->most_ranks;
  repeats->followers = ARENA_NEW(repeats->simulation->arena, Follower, (size_t)ranks * (size_t)repeats->followed);
  for (RankId rank = 0; rank < ranks; rank++)
    for (int run = 0; run < repeats->followed; run++)
      followers_of(repeats, rank)[run] = follower_new(&log->runs[run], rank);
}

Repeats *repeats_new(Simulation *simulation, const Job *job, Report *report) {
  if (job->repeats > 1 && job->repeat_log == NULL) report_add_section(report, note_needless, NULL);
  if (job->repeat_log == NULL) return NULL;
  GError *error = NULL;
  RepeatLog *log = repeat_log_open(job->repeat_log, &error);
  if (log == NULL) trace_refuse("cannot read the bursts of the earlier runs: %s", error->message);
  Repeats *repeats = ARENA_ADOPT(simulation->arena, ARENA_NEW(simulation->arena, Repeats, 1), release);
  *repeats = (Repeats){{.passed = on_passed,
                        .recorded = on_recorded,
                        .called = on_called,
                        .ended = on_ended,
                        .told = on_told,
                        .merge = merge},
                       job,
                       simulation,
                       report,
                       log,
                       .courses = ARENA_NEW(simulation->arena, Course, simulation->most_ranks),
                       .entries = log->count + 1 < job->repeats ? spool_new(simulation->most_ranks) : NULL,
                       .functions = json_array()};
  follow_earlier_runs(repeats);
  simulation_observe(simulation, &repeats->observer);
  report_add_section(report, add_section, repeats);
  return repeats;
}

// Reads the parts of a recording, and compares a replay with what was recorded.
#include "replay/real.h"

#include "recorder/recording.h"
#include "report/output/figures.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { MOST_CALLS = 5 };

static const double worth_a_line = 0.005; // of the recorded time

typedef struct {
  const char *path;
  FILE *output;
} Joiner;

static void *join(void *data) {
  const Joiner *joiner = data;
  Joined joined = {0};
  char *error = recording_join(joiner->path, joiner->output, &joined);
  if (error != NULL) trace_refuse("%s", error);
  fclose(joiner->output);
  g_free(joined.unrecorded.bytes);
  return NULL;
}

// Through a pipe, since the text is many times as large as the parts.
void script_read_recording(Script *script, G_GNUC_UNUSED Input *head) {
  int ends[2] = {-1, -1};
  Input input = input_of(pipe2(ends, O_CLOEXEC) == 0 ? ends[0] : -1, script->path);
  Joiner joiner = {script->path, fdopen(ends[1], "w")};
  GThread *thread = g_thread_new("join", join, &joiner);
  script_read_native(script, &input);
  g_thread_join(thread);
  input_close(&input);
}

// ---- The comparison

// A replay may have skipped every call of a name.
static json_t *call_named(json_t *calls, const char *name) {
  size_t index = 0;
  json_t *call = NULL;
  json_array_foreach(calls, index, call) {
    if (g_str_equal(text_at(call, "name"), name)) return call;
  }
  json_array_append_new(calls, call = json_pack("{ss si sf}", "name", name, "count", 0, "seconds", 0.0));
  return call;
}

static double longer_time(const json_t *call) {
  return fmax(number_at(call, "seconds"), number_at(call, "recorded_seconds"));
}

static int longest_first(const void *a, const void *b) {
  double first = longer_time(*(json_t *const *)a), second = longer_time(*(json_t *const *)b);
  return (first < second) - (first > second);
}

// A replay that was cut short is compared with as many calls of the mean recorded duration.
static void compare_calls(const Script *script, Report *report, json_t *calls, bool is_whole) {
  g_autoptr(GPtrArray) compared = g_ptr_array_new();
  g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(script->took), (GCompareFunc)strcmp);
  for (const GList *each = names; each != NULL; each = each->next) {
    const Took *took = g_hash_table_lookup(script->took, each->data);
    g_autofree char *name = g_strconcat("MPI_", each->data, NULL);
    json_t *call = call_named(calls, name);
    json_object_set_new(call, "recorded_count", json_integer(took->count));
    double share = is_whole ? 1 : number_at(call, "count") / (double)MAX(took->count, 1);
    json_object_set_new(call, "recorded_seconds", document_seconds(share * (double)took->time / script->ranks));
    g_ptr_array_add(compared, call);
  }
  g_ptr_array_sort(compared, longest_first);
  for (guint index = 0; index < MIN(compared->len, MOST_CALLS); index++) {
    const json_t *call = compared->pdata[index];
    if (index > 0 && longer_time(call) < worth_a_line * time_in_seconds(script->origin.time)) break;
    report_note(report, "recorded", "%s %s; this replay: %s", text_at(call, "name"),
                figure_seconds(number_at(call, "recorded_seconds")).text,
                figure_seconds(number_at(call, "seconds")).text);
  }
}

void comparison_add(const Script *script, int steps, Report *report, json_t *document, const Outcome *outcome) {
  const Origin *origin = &script->origin;
  if (origin->unrecorded != NULL) {
    g_autofree char *text =
        g_strdup_printf("the trace lacks calls of %s, whose time counts as computation", origin->unrecorded);
    report_warning(report, NO_RANK, (CodeSite){0}, text);
  }
  if (origin->preempted > 0) {
    g_autofree char *text = g_strdup_printf(PREEMPTED_WARNING, origin->preempted);
    report_warning(report, NO_RANK, (CodeSite){0}, text);
  }
  if (origin->time == 0) return;
  if (origin->partial == NULL || origin->steps == steps) {
    SimTime time = outcome->ending == ENDING_STEPS ? outcome->steps_time : outcome->simulated_time;
    json_object_set_new(document, "recorded_seconds", document_seconds((double)origin->time));
    report_note(report, "recorded", "%s%s; this replay: %s", figure_seconds(time_in_seconds(origin->time)).text,
                origin->is_real ? " on the real machine" : "",
                time == origin->time ? "the same" : figure_change((double)time, (double)origin->time).text);
  }
  if (script->took != NULL)
    compare_calls(script, report, json_object_get(document, "calls"), outcome->ending == ENDING_FINISHED);
}

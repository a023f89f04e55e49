// Draws the answer from a sweep's rows: the fastest machine, how far it scales, and the cheapest that is fast enough.
// Points that differ only in a seed are one machine, which is as slow as the slowest of them.
#include "report/output/figures.h"
#include "report/study/study.h"

typedef struct {
  char *label;
  char *family; // what it shares with the same machine at other numbers of ranks
  char *work;   // the program's arguments: only machines that do the same work compete
  double seconds, price, ranks, nodes;
  double high;           // of its points' ranges
  const json_t *slowest; // of its points
  bool failed;
  GPtrArray *points;
} Candidate;

static void candidate_free(void *data) {
  Candidate *candidate = data;
  g_free(candidate->label);
  g_free(candidate->family);
  g_free(candidate->work);
  g_ptr_array_unref(candidate->points);
  g_free(candidate);
}

// The label of the point's values on the axes of the given kinds.
static char *label_by(const json_t *sweep, const json_t *point, const char *kinds) {
  json_auto_t *values = json_object();
  size_t index = 0;
  const json_t *axis = NULL;
  json_array_foreach(json_object_get(sweep, "axes"), index, axis) {
    const char *name = text_at(axis, "name");
    if (strstr(kinds, text_at(axis, "kind")) != NULL)
      json_object_set(values, name, json_object_get(json_object_get(point, "values"), name));
  }
  return values_label(values);
}

static GPtrArray *candidates_of(const json_t *sweep) {
  GPtrArray *candidates = g_ptr_array_new_with_free_func(candidate_free);
  g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
  size_t index = 0;
  json_t *point = NULL;
  json_array_foreach(json_object_get(sweep, "points"), index, point) {
    g_autofree char *label = label_by(sweep, point, "platform case setting argument ppn ranks");
    Candidate *candidate = g_hash_table_lookup(by_label, label);
    if (candidate == NULL) {
      candidate = g_new(Candidate, 1);
      *candidate = (Candidate){.label = g_steal_pointer(&label),
                               .family = label_by(sweep, point, "platform case setting argument ppn"),
                               .work = label_by(sweep, point, "argument"),
                               .price = number_at(point, "price"),
                               .ranks = number_at(point, "ranks"),
                               .nodes = number_at(point, "nodes"),
                               .points = g_ptr_array_new()};
      g_ptr_array_add(candidates, candidate);
      g_hash_table_insert(by_label, candidate->label, candidate);
    }
    if (number_at(point, "simulated_seconds") >= candidate->seconds) candidate->slowest = point;
    candidate->high = MAX(candidate->high, range_end(point, RANGE_HIGH));
    candidate->seconds = MAX(candidate->seconds, number_at(point, "simulated_seconds"));
    candidate->failed |= json_object_get(point, "error") != NULL;
    json_object_del(point, "chosen");
    g_ptr_array_add(candidate->points, point);
  }
  return candidates;
}

static const char *name_of(const Candidate *candidate) {
  return *candidate->label != '\0' ? candidate->label : "the one machine";
}

// A machine without a price is never taken for a free one.
static bool is_cheaper(const Candidate *a, const Candidate *b) {
  if ((a->price > 0) != (b->price > 0)) return a->price > 0;
  if (a->price != b->price) return a->price < b->price;
  return a->price == 0 && a->nodes != b->nodes ? a->nodes < b->nodes : a->seconds < b->seconds;
}

static bool has_error(const Candidate *candidate) {
  return number_at(json_object_get(candidate->slowest, "calibration"), "high") > 0;
}

// A range that is narrow only because the machine's error is unknown makes no safer choice.
static void add_doubt(json_t *answer, const GPtrArray *rivals, const Candidate *choice, double deadline) {
  if (choice->high <= deadline) return;
  const Candidate *safe = NULL;
  for (guint i = 0; i < rivals->len; i++) {
    const Candidate *rival = rivals->pdata[i];
    if (has_error(choice) && !has_error(rival)) continue;
    if (rival->high <= deadline && (safe == NULL || is_cheaper(rival, safe))) safe = rival;
  }
  g_autofree char *other = safe == NULL
                               ? g_strdup("So may every other")
                               : g_strconcat("The choice that meets it over its whole range is ", name_of(safe), NULL);
  json_array_append_new(answer, json_sprintf("But its range reaches %s, so it may miss the deadline. %s.",
                                             figure_seconds(choice->high).text, other));
}

static void add_choice(json_t *answer, const GPtrArray *rivals, double deadline) {
  const Candidate *choice = NULL;
  int unpriced = 0;
  for (guint i = 0; i < rivals->len; i++) {
    const Candidate *rival = rivals->pdata[i];
    if (rival->seconds > deadline) continue;
    unpriced += rival->price == 0;
    if (choice == NULL || is_cheaper(rival, choice)) choice = rival;
  }
  Figure limit = figure_seconds(deadline);
  if (choice == NULL) {
    const char *work = ((const Candidate *)rivals->pdata[0])->work;
    json_array_append_new(answer, json_sprintf("No machine meets the deadline of %s%s%s.", limit.text,
                                               *work != '\0' ? " with " : "", work));
    return;
  }
  for (guint i = 0; i < choice->points->len; i++) json_object_set_new(choice->points->pdata[i], "chosen", json_true());
  Figure time = figure_seconds(choice->seconds);
  if (choice->price == 0)
    json_array_append_new(answer, json_sprintf("The machine with the fewest nodes that meets the deadline of %s is %s: "
                                               "it takes %s. Set price.node and its kin to choose by cost.",
                                               limit.text, name_of(choice), time.text));
  else
    json_array_append_new(
        answer, json_sprintf("The cheapest machine that meets the deadline of %s is %s: it costs %s and takes %s.",
                             limit.text, name_of(choice), figure_count(choice->price).text, time.text));
  add_doubt(answer, rivals, choice, deadline);
  if (choice->price > 0 && unpriced > 0)
    json_array_append_new(answer, json_sprintf("The deadline is also met by %d with no price.", unpriced));
}

static void add_scaling(json_t *answer, const GPtrArray *rivals, const Candidate *fastest) {
  const Candidate *least = fastest;
  const Candidate *most = fastest;
  for (guint i = 0; i < rivals->len; i++) {
    const Candidate *rival = rivals->pdata[i];
    if (strcmp(rival->family, fastest->family) != 0) continue;
    if (rival->ranks < least->ranks) least = rival;
    if (rival->ranks > most->ranks) most = rival;
  }
  if (least != fastest && fastest->seconds > 0)
    json_array_append_new(answer,
                          json_sprintf("That is %.3g times as fast as with %.0f rank%s, for %.3g times as many.",
                                       least->seconds / fastest->seconds, least->ranks, plural(least->ranks),
                                       fastest->ranks / least->ranks));
  if (most != fastest && is_surely_faster(fastest->slowest, most->slowest))
    json_array_append_new(answer, json_sprintf("More ranks do not make it faster: %.0f take %s, %s.", most->ranks,
                                               figure_seconds(most->seconds).text,
                                               figure_change(most->seconds, fastest->seconds).text));
}

static json_t *name_fastest(const GPtrArray *rivals, const Candidate *fastest) {
  enum { MOST_NAMED = 3 };
  g_autoptr(GString) equals = g_string_new(NULL);
  int count = 0;
  for (guint i = 0; i < rivals->len; i++) {
    const Candidate *rival = rivals->pdata[i];
    if (rival != fastest && !is_surely_faster(fastest->slowest, rival->slowest) && ++count <= MOST_NAMED)
      g_string_append_printf(equals, " and %s", name_of(rival));
  }
  if (count > MOST_NAMED) g_string_append_printf(equals, " and %d more", count - MOST_NAMED);
  Figure time = figure_seconds(fastest->seconds);
  const char *seed = fastest->points->len > 1 ? " on its worst seed" : "";
  if (count == 0) return json_sprintf("The fastest is %s, at %s%s.", name_of(fastest), time.text, seed);
  return json_sprintf("No machine is clearly the fastest: %s%s cannot be told apart. The first takes %s%s.",
                      name_of(fastest), equals->str, time.text, seed);
}

static void add_verdicts(json_t *answer, const GPtrArray *rivals, double deadline, bool brief) {
  const Candidate *fastest = rivals->pdata[0];
  for (guint i = 1; i < rivals->len; i++)
    if (((const Candidate *)rivals->pdata[i])->seconds < fastest->seconds) fastest = rivals->pdata[i];
  if (deadline > 0) add_choice(answer, rivals, deadline);
  if (deadline > 0 && brief) return;
  json_array_append_new(answer, name_fastest(rivals, fastest));
  if (!brief) add_scaling(answer, rivals, fastest);
}

// Each contest is judged, and told whole or not at all.
static json_t *answer_for(const GPtrArray *contests, double deadline) {
  enum { ENOUGH_SENTENCES = 8 };
  json_t *answer = json_array();
  json_auto_t *untold = json_array();
  int more = 0;
  for (guint i = 0; i < contests->len; i++) {
    bool is_told = json_array_size(answer) < ENOUGH_SENTENCES;
    add_verdicts(is_told ? answer : untold, contests->pdata[i], deadline, contests->len > 1);
    more += !is_told;
  }
  if (more > 0)
    json_array_append_new(answer, json_sprintf("The table has %d more set%s of arguments.", more, plural(more)));
  return answer;
}

static json_t *how_measured(const json_t *sweep) {
  double repeats = number_at(sweep, "repeats");
  if (repeats <= 1)
    return json_string("Compute was measured once a point, so small differences may be the host's noise; "
                       "--repeat 3 removes most of it.");
  const json_t *points = json_object_get(sweep, "points");
  size_t whole = 0;
  for (size_t i = 0; i < json_array_size(points); i++)
    whole += json_object_get(json_array_get(points, i), "difference") != NULL;
  if (whole == 0) return json_sprintf("Compute was measured in %.0f runs a point, combined burst by burst.", repeats);
  return json_sprintf("Compute was measured in %.0f runs a point. At %zu of %zu points they make different calls, so "
                      "the time there is of one run, with the host's noise.",
                      repeats, whole, json_array_size(points));
}

static void add_caveats(json_t *answer, json_t *sweep) {
  size_t count = json_array_size(json_object_get(sweep, "points"));
  if (number_at(sweep, "failed") > 0)
    json_array_append_new(answer, json_sprintf("%.0f of %zu points failed.", number_at(sweep, "failed"), count));
  if (number_at(sweep, "not_run") > 0) {
    document_mark_partial(sweep);
    json_array_insert_new(
        answer, 0,
        json_sprintf("These results are partial: %.0f of %zu points did not run; the same command runs them.",
                     number_at(sweep, "not_run"), count));
  }
  json_t *noise = recorded_noise_sentence(json_object_get(sweep, "points"));
  if (noise == NULL && json_is_true(json_object_get(sweep, "measured"))) noise = how_measured(sweep);
  json_array_append_new(answer, noise);
  json_array_append_new(answer, calibration_sentence(json_object_get(sweep, "points")));
}

void sweep_conclude(json_t *sweep, double deadline) {
  g_autoptr(GPtrArray) candidates = candidates_of(sweep);
  g_autoptr(GPtrArray) contests = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GHashTable) by_work = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < candidates->len; i++) {
    Candidate *candidate = candidates->pdata[i];
    if (candidate->failed) continue;
    if (!g_hash_table_contains(by_work, candidate->work)) {
      g_ptr_array_add(contests, g_ptr_array_new());
      g_hash_table_insert(by_work, candidate->work, contests->pdata[contests->len - 1]);
    }
    g_ptr_array_add(g_hash_table_lookup(by_work, candidate->work), candidate);
  }
  json_t *answer = answer_for(contests, deadline);
  add_caveats(answer, sweep);
  json_object_set_new(sweep, "answer", answer);
  if (deadline > 0) json_object_set_new(sweep, "deadline_seconds", json_real(deadline));
}

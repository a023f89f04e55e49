// Makes the line of a call that has ended, and those that must go before it.
#include "recorder/library/call.h"
#include "recorder/library/lines.h"
#include "recorder/recording.h"

#include <mpi.h>

static Words line;
static CallOperand operands[MOST_FIELDS];

static const int *result_at(const Call *call, int field) {
  return field >= 0 ? word_pointer(call->words[field]) : NULL;
}

// A nested call comes before the line of the one that it is in, but after that one's burst.
static int64_t add_untimed(const Call *call, const Words *text, bool is_paused) {
  while (call->outer != NULL) call = call->outer;
  if (!is_paused) lines_end_burst(call->arrived);
  return lines_add(text);
}

// ---- Wildcards

static void spell_party(Words *text, int asked, int any) {
  if (asked == any) words_put_char(text, GAP_MARK);
  asked == any ? words_put_text(text, "ANY") : spell_number(text, asked);
}

// If the match is never learnt, the replay takes any message too.
static void spell_open_gap(Words *text, Sender asked) {
  spell_party(text, asked.source, MPI_ANY_SOURCE);
  words_put_char(text, ' ');
  spell_party(text, asked.tag, MPI_ANY_TAG);
}

static void fill_gap(const Name *request, const Sender *found) {
  bool has_source = request->asked.source == MPI_ANY_SOURCE;
  if (has_source) part_fill(request->gap, found != NULL ? GAP_MATCHED + (Gap)found->source : GAP_UNMATCHED);
  if (request->asked.tag != MPI_ANY_TAG) return;
  part_fill(request->gap + has_source * (int64_t)sizeof(Gap),
            found != NULL ? GAP_MATCHED + (Gap)found->tag : GAP_UNMATCHED);
}

// Returns the request whose gap the line has, or NULL. Only a call that makes a request lacks a status.
static Name *read_sender(const Call *call, bool has_found) {
  const Function *function = call->function;
  CallOperand *source = &operands[function->shape.source];
  Sender asked = {(int)source[0].numbers[0], (int)source[1].numbers[0]};
  if (!sender_is_wild(asked) || !has_found) {
    spell_sender(&source->spelled, asked, NULL);
  } else if (function->shape.status >= 0) {
    spell_sender(&source->spelled, asked, (Sender[]){status_sender(result_at(call, function->shape.status))});
  } else {
    Name *request = name_find(HANDLE_REQUEST, call_handle(call, function->field_count - 1, 0));
    request->is_wild = true;
    request->asked = asked;
    function->is_persistent ? spell_sender(&source->spelled, asked, NULL) : spell_open_gap(&source->spelled, asked);
    return function->is_persistent ? NULL : request;
  }
  return NULL;
}

// ---- Requests

static void start(const Call *call, Name *request) {
  request->is_active = true;
  if (!request->is_wild) return;
  words_put_text(words_clear(&line), "match ");
  spell_handle(&line, HANDLE_REQUEST, request->code);
  words_put_char(&line, ' ');
  spell_open_gap(&line, request->asked);
  request->gap = add_untimed(call, &line, false);
}

// A cancellation that failed must not succeed in a replay, so the call's argument lies in a gap.
static void spell_cancelled(Words *text, const Name *request) {
  words_put_char(text, GAP_MARK);
  spell_handle(text, HANDLE_REQUEST, request->code);
}

static void learn_outcome(Name *request, const void *status) {
  bool is_cancelled = status_says_cancelled(status);
  Sender found = status_sender(status);
  if (request->gap != 0 && (is_cancelled || (found.source >= 0 && found.tag >= 0)))
    fill_gap(request, is_cancelled ? NULL : &found);
  if (request->cancel_gap != 0 && !is_cancelled) part_fill(request->cancel_gap, GAP_FAILED);
  request->gap = request->cancel_gap = 0;
}

// The statuses come in the order of the chosen requests.
static void learn_outcomes(const Call *call, const Chosen *chosen) {
  const char *statuses = word_pointer(call->words[call->function->shape.status]);
  for (int64_t at = 0; at < chosen->count; at++) {
    Name *request = call->held[chosen_at(chosen, at)];
    if (request == NULL) continue;
    if (call->function->fields[call->function->held].direction == DIRECTION_INOUT) request->is_active = false;
    if (request->gap != 0 || request->cancel_gap != 0)
      learn_outcome(request, statuses + (size_t)at * real_mpi.status_bytes);
  }
}

// A cancelled request may be freed without a status. If one comes, it decides.
static void follow_requests(const Call *call, const Chosen *chosen) {
  const CallShape *shape = &call->function->shape;
  if (call->held_count == 0) return;
  for (int64_t at = 0; shape->starts && at < call->held_count; at++) start(call, call->held[at]);
  if (shape->cancels && call->held[0]->gap != 0) fill_gap(call->held[0], NULL);
  if (shape->cancels) spell_cancelled(&operands[0].spelled, call->held[0]);
  if (shape->status >= 0 && chosen->found) learn_outcomes(call, chosen);
}

// While the recording is paused, what was begun before must still end.
static bool is_needed_later(const Call *call, const Chosen *chosen) {
  const Function *function = call->function;
  if (function->treatment == TREATED_AS_LASTING) return true;
  if (function->field_count == 0 || !chosen->found) return false;
  for (int64_t at = 0; at < chosen->count; at++)
    if (call->held[chosen_at(chosen, at)] != NULL && call->held[chosen_at(chosen, at)]->is_active) return true;
  return false;
}

// ---- Other lines

// The old communicator is the call's first argument, and the new one its last.
static void announce_reordering(const Call *call, bool is_paused) {
  int last = call->function->field_count - 1, likeness = 0;
  if (operands[last - 1].numbers[0] == 0 || operands[last].numbers[0] == NULL_CODE) return;
  REAL(Comm_compare, call_handle(call, 0, 0), call_handle(call, last, 0), (Word)&likeness);
  if (constant_as_own(&comparison_constants, likeness) != MPI_SIMILAR) return;
  words_put_text(words_clear(&line), "reordered ");
  spell_number(&line, real_comm(call_handle(call, last, 0)).rank);
  add_untimed(call, &line, is_paused);
}

// Its time counts as computation.
static void name_unrecorded(const Call *call, bool is_paused) {
  Function *function = call->function;
  if (is_paused) return;
  if (call->outer == NULL) lines_end_burst(call->ended);
  if (function->is_named_unrecorded) return;
  function->is_named_unrecorded = true;
  words_put_text(words_clear(&line), "unrecorded ");
  words_put_text(&line, function->name);
  part_add(&line, NULL);
}

// A call that failed has done nothing, unless a message was too long for it.
static bool had_effect(int result) {
  int class = MPI_SUCCESS;
  if (result != MPI_SUCCESS) REAL(Error_class, (Word)result, (Word) & class);
  class = class != MPI_SUCCESS ? (int)constant_as_own(&error_constants, class) : class;
  return result == MPI_SUCCESS || class == MPI_ERR_TRUNCATE || class == MPI_ERR_IN_STATUS;
}

static int64_t add_call(const Call *call, LineEffect effect, bool is_paused) {
  if (call->outer == NULL && !is_paused)
    return lines_add_call(&line, effect, (CallTimes){call->arrived, call->began, call->ended}, call->site);
  if (call->outer == NULL) spell_site(&line, call->site);
  return add_untimed(call, &line, is_paused);
}

static void write_idle(const Call *call, const char *remark) {
  words_put_text(words_clear(&line), call->function->name + strlen("MPI_"));
  words_put_text(&line, remark);
  add_call(call, LINE_ASKS, false);
}

static void write_made(Call *call, int result, bool is_paused) {
  const CallShape *shape = &call->function->shape;
  Chosen chosen = chosen_among(call->held_count, result_at(call, shape->flag), result_at(call, shape->outcount),
                               result_at(call, shape->indices));
  if (is_paused && !is_needed_later(call, &chosen)) return;
  if (!call_read(call, operands)) {
    name_unrecorded(call, is_paused);
    return;
  }
  follow_requests(call, &chosen);
  if (shape->may_reorder) announce_reordering(call, is_paused);
  Name *receive = shape->source >= 0 ? read_sender(call, chosen.found) : NULL;
  words_put_text(words_clear(&line), call->outer != NULL ? "+" : "");
  bool is_idle = spell_call(&line, shape, operands, &chosen);
  if (result != MPI_SUCCESS && !is_idle) words_put_text(&line, " truncated");
  int64_t place = add_call(call, is_idle ? LINE_POLLS : LINE_CHANGES, is_paused);
  if (receive != NULL) receive->gap = place;
  if (shape->cancels) call->held[0]->cancel_gap = place;
}

void call_write(Call *call, int result, bool is_paused) {
  Treatment treatment = call->function->treatment;
  if (treatment == TREATED_AS_UNRECORDED)
    name_unrecorded(call, is_paused);
  else if (treatment != TREATED_AS_QUESTION && had_effect(result))
    write_made(call, result, is_paused);
  else if (call->outer == NULL && !is_paused)
    write_idle(call, treatment == TREATED_AS_QUESTION ? "" : " failed");
}

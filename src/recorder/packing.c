// A record's first number has its kind in the low bits, and a call's burst above them.
#include "recorder/packing.h"

#include <glib.h>

enum { KIND_END, KIND_FORESEEN_CALL, KIND_CALL, KIND_LINE, KIND_BITS = 2 };
enum { KNOWN_BYTES = 256 << 10 };

void packing_clear(Packing *packing) {
  line_coder_clear(&packing->coder);
  g_free(packing->coded.data);
  g_free(packing->last);
  g_free(packing->record.bytes);
}

// One call, such as MPI_Wait, has many followers, so a call is foreseen from the sites of the last eight.
static uint16_t *follower(Packing *packing) {
  return &packing->followers[packing->context * 0x9E3779B1U / (UINT32_MAX / PACKING_CONTEXTS + 1)];
}

// Learns the call that the coder has just passed, and returns its last times.
static Timing *pass_call(Packing *packing, const char *line, size_t length) {
  *follower(packing) = packing->coder.previous;
  uint32_t site = 0;
  while (length > 0 && line[--length] != ' ') site = 31 * site + (unsigned char)line[length];
  packing->context = packing->context << 4 ^ site;
  if (packing->last == NULL) packing->last = g_new0(Timing, LINE_MOST_KNOWN);
  return &packing->last[packing->coder.previous];
}

// ---- Packing

static uint64_t change_from(int64_t old, int64_t time) {
  return time < old ? 2 * (uint64_t)(old - time) - 1 : 2 * (uint64_t)(time - old);
}

const Words *pack_line(Packing *packing, const Words *line, const Timing *timing, int gaps) {
  LineBuffer *coded = &packing->coded;
  coded->length = 0;
  if (timing != NULL) line_foresee(&packing->coder, *follower(packing));
  line_encode(&packing->coder, line->bytes, line->length, 0, KNOWN_BYTES, coded);
  char head[2 * LINE_LONGEST_NUMBER] = {KIND_LINE}, *end = head + 1;
  if (timing != NULL) {
    Timing *last = pass_call(packing, line->bytes, line->length);
    unsigned kind = line_drop_foreseen(&packing->coder) ? KIND_FORESEEN_CALL : KIND_CALL;
    end = line_number_put(head, change_from(last->burst, timing->burst) << KIND_BITS | kind);
    end = line_number_put(end, change_from(last->took, timing->took));
    *last = *timing;
  }
  line_flush(&packing->coder, coded);
  Words *record = words_clear(&packing->record);
  words_put(record, head, (size_t)(end - head));
  if (coded->length > 0) words_put(record, coded->data, coded->length);
  while (gaps-- > 0) words_put(record, (const char *)&(Gap){GAP_OPEN}, sizeof(Gap));
  return record;
}

// ---- Unpacking

static int64_t changed(int64_t old, uint64_t change) {
  return (int64_t)((change % 2 == 1 ? (uint64_t)old - change / 2 - 1 : (uint64_t)old + change / 2) & INT64_MAX);
}

static bool take_gap(LineSource *source, Gap *gap) {
  *gap = 0;
  for (int shift = 0, byte; (byte = line_source_take(source)) >= 0; shift += 8) {
    *gap |= (Gap)byte << shift;
    if (shift == 8 * (sizeof(Gap) - 1)) return true;
  }
  return false;
}

static bool fill_gaps(Words *line, const char *text, LineSource *source) {
  for (const char *mark; (mark = strchr(text, GAP_MARK)) != NULL;) {
    Gap gap = GAP_OPEN;
    if (!take_gap(source, &gap)) return false;
    words_put(line, text, (size_t)(mark - text));
    text = mark + (gap == GAP_OPEN ? 1 : strcspn(mark, " "));
    if (gap != GAP_OPEN) words_put_text(line, gap == GAP_FAILED ? "failed" : "?");
    if (gap >= GAP_MATCHED) spell_number(line, gap - GAP_MATCHED);
  }
  words_put_text(line, text);
  return true;
}

// A file that was cut short may end within a record.
static Unpacked why_unreadable(LineSource *source) {
  return line_source_take(source) < 0 ? UNPACKED_NOTHING : UNPACKED_DAMAGE;
}

Unpacked unpack_line(Packing *packing, LineSource *source, Timing *timing) {
  uint64_t first = 0, took = 0;
  if (!line_number_take(source, &first)) return why_unreadable(source);
  unsigned kind = first % (1 << KIND_BITS);
  if (kind == KIND_END) return first == 0 ? UNPACKED_NOTHING : UNPACKED_DAMAGE;
  if (kind != KIND_LINE) line_foresee(&packing->coder, *follower(packing));
  if (kind == KIND_FORESEEN_CALL) line_add_foreseen(&packing->coder);
  if ((kind != KIND_LINE && !line_number_take(source, &took)) ||
      !line_decode(&packing->coder, source, &packing->coded) ||
      !fill_gaps(words_clear(&packing->record), packing->coded.data, source))
    return why_unreadable(source);
  if (kind == KIND_LINE) return UNPACKED_LINE;
  Timing *last = pass_call(packing, packing->coded.data, packing->coded.length);
  *timing = *last = (Timing){changed(last->burst, first >> KIND_BITS), changed(last->took, took)};
  return UNPACKED_CALL;
}

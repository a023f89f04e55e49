// Both sides keep the lines that they have seen, with a mark in place of each time, and which line followed each.
// A record's first byte counts the lines that came as foreseen and have no times, and says what comes after them.
#include "trace/common/line_coder.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
  CODE_NOTHING,
  CODE_FORESEEN, // its times follow, as after the next three
  CODE_WORK,     // as the last work
  CODE_KNOWN,    // its number follows
  CODE_NEW,      // the number of a similar line or 0, its length, and the differences
  CODE_JUMP,     // how the next line's number differs from the expected one
  CODE_FORGET,
} Code;

enum { CODE_BITS = 3, LONGEST_RUN = 31, MOST_TEXT = 1 << 30, FIRST_ROOM = 16 };
enum { TIME_MARK = 2, MOST_DIGITS = 17, LONGEST_TIME = 20 + 4 };

typedef struct KnownLine {
  uint32_t start, length;
  uint16_t successor;
  bool has_times, is_work;
} KnownLine;

// ---- Buffers

static void *resized(void *memory, size_t size) {
  memory = realloc(memory, size);
  if (memory == NULL) abort();
  return memory;
}

// Returns the end, behind which `size` bytes are free.
static inline char *reserve(LineBuffer *buffer, size_t size) {
  if (buffer->length + size >= buffer->capacity) {
    buffer->capacity = buffer->length + size + buffer->capacity / 4 + 64;
    buffer->data = resized(buffer->data, buffer->capacity);
  }
  return buffer->data + buffer->length;
}

static inline void append(LineBuffer *buffer, const char *bytes, size_t size) {
  memcpy(reserve(buffer, size), bytes, size);
  buffer->length += size;
}

static inline void put_number(LineBuffer *packed, uint64_t number) {
  const char *end = line_number_put(reserve(packed, LINE_LONGEST_NUMBER), number);
  packed->length = (size_t)(end - packed->data);
}

// ---- What both sides know. Line 0 is empty, and stands for none.

static const char *text_of(const LineCoder *coder, const KnownLine *line) { return coder->texts.data + line->start; }

// Work, such as `burst 12`, comes and goes between the calls, so it foretells nothing.
static bool may_be_work(const char *line) { return line[0] >= 'a' && line[0] <= 'z'; }

static void begin(LineCoder *coder) {
  coder->known = resized(NULL, sizeof(KnownLine) * (coder->room = FIRST_ROOM));
  coder->known[0] = (KnownLine){0};
  reserve(&coder->texts, 0);
}

// Its text lies behind the end of the others.
static unsigned learn(LineCoder *coder, size_t length, unsigned similar) {
  if (++coder->count == coder->room) coder->known = resized(coder->known, sizeof(KnownLine) * (coder->room *= 2));
  const char *text = coder->texts.data + coder->texts.length;
  bool has_times = memchr(text, TIME_MARK, length) != NULL;
  coder->known[coder->count] = (KnownLine){(uint32_t)coder->texts.length, (uint32_t)length,
                                           coder->known[similar].successor, has_times, has_times && may_be_work(text)};
  coder->texts.length += length;
  return coder->count;
}

static inline unsigned foreseen(const LineCoder *coder) { return coder->known[coder->previous].successor; }

void line_foresee(LineCoder *coder, unsigned line) {
  if (line > 0 && line <= coder->count) coder->known[coder->previous].successor = (uint16_t)line;
}

static inline void pass(LineCoder *coder, unsigned line) {
  if (coder->known[line].is_work)
    coder->work = (uint16_t)line;
  else
    coder->previous = coder->known[coder->previous].successor = (uint16_t)line;
}

void line_coder_clear(LineCoder *coder) {
  free(coder->known);
  free(coder->texts.data);
  free(coder->table);
  *coder = (LineCoder){0};
}

static void forget(LineCoder *coder) {
  int64_t number = coder->number;
  line_coder_clear(coder);
  coder->number = number;
  begin(coder);
}

static bool ends_word(char byte) { return byte == ' ' || byte == ','; }

static size_t word_end(const char *text, size_t at, size_t length) {
  while (at < length && !ends_word(text[at])) at++;
  return at;
}

// ---- Times: the number after each `=`, and the second word of work.

static bool is_digit(const char *at, const char *end) { return at < end && *at >= '0' && *at <= '9'; }

// Returns how much of the text it has taken, which is as much as will be spelt the same again.
static size_t put_time(LineBuffer *packed, const char *text, const char *end) {
  const char *at = text;
  uint64_t whole = 0;
  while (is_digit(at, end) && at < text + (*text == '0' ? 1 : MOST_DIGITS))
    whole = 10 * whole + (uint64_t)(*at++ - '0');
  if (at == text) return 0;
  bool has_fraction =
      end - at >= 4 && *at == '.' && is_digit(at + 1, end) && is_digit(at + 2, end) && is_digit(at + 3, end);
  put_number(packed, 2 * whole + has_fraction);
  if (has_fraction) put_number(packed, (uint64_t)(100 * (at[1] - '0') + 10 * (at[2] - '0') + at[3] - '0'));
  return (size_t)(at - text) + 4 * has_fraction;
}

static bool take_time(LineSource *source, LineBuffer *line) {
  uint64_t number = 0, fraction = 0;
  if (!line_number_take(source, &number) || (number % 2 == 1 && !line_number_take(source, &fraction))) return false;
  char digits[LONGEST_TIME], *first = digits + sizeof digits;
  if (number % 2 == 1) {
    for (int place = 0; place < 3; place++, fraction /= 10) *--first = (char)('0' + fraction % 10);
    *--first = '.';
  }
  number /= 2;
  do *--first = (char)('0' + number % 10);
  while ((number /= 10) > 0);
  append(line, first, (size_t)(digits + sizeof digits - first));
  return true;
}

// Puts the line with marks behind the known texts, and returns its length.
static size_t take_out_times(LineCoder *coder, const char *line, size_t length, LineBuffer *times) {
  const char *end = line + length;
  char *start = reserve(&coder->texts, length), *kept = start;
  for (char sign = length > 0 && may_be_work(line) ? ' ' : '='; line < end; sign = '=') {
    const char *found = memchr(line, sign, (size_t)(end - line)), *time = found != NULL ? found + 1 : end;
    memcpy(kept, line, (size_t)(time - line));
    kept += time - line;
    line = time + (time < end ? put_time(times, time, end) : 0);
    if (line > time) *kept++ = TIME_MARK;
  }
  return (size_t)(kept - start);
}

static inline bool spell(const LineCoder *coder, const KnownLine *known, LineSource *source, LineBuffer *line) {
  const char *text = text_of(coder, known), *end = text + known->length;
  line->length = 0;
  for (const char *mark; known->has_times && (mark = memchr(text, TIME_MARK, (size_t)(end - text))) != NULL;) {
    append(line, text, (size_t)(mark - text));
    if (!take_time(source, line)) return false;
    text = mark + 1;
  }
  append(line, text, (size_t)(end - text));
  line->data[line->length] = '\0';
  return true;
}

// ---- Differences: how many bytes are as in the similar line, and then new ones. These replace as many, or the rest of
// a word.

static void put_differences(LineBuffer *packed, const char *text, size_t length, const char *old, size_t old_length) {
  for (size_t at = 0, from = 0; at < length;) {
    size_t same = 0;
    while (at < length && from < old_length && text[at] == old[from]) same++, at++, from++;
    put_number(packed, same);
    if (at == length) break;
    size_t size = (from < old_length ? word_end(text, at + ends_word(old[from]), length) : length) - at;
    size_t old_size = word_end(old, from, old_length) - from;
    bool is_as_long = size == old_size;
    while (is_as_long && text[at + size - 1] == old[from + size - 1]) size--;
    put_number(packed, 2 * size + is_as_long);
    append(packed, text + at, size);
    at += size;
    from += is_as_long ? size : old_size;
  }
}

static bool take_differences(LineSource *source, char *text, size_t length, const char *old, size_t old_length) {
  for (size_t at = 0, from = 0; at < length;) {
    uint64_t same = 0, change = 0;
    if (!line_number_take(source, &same) || same > length - at || from + same > old_length) return false;
    memcpy(text + at, old + from, same);
    from += same;
    if ((at += same) == length) break;
    if (!line_number_take(source, &change) || change / 2 > length - at) return false;
    for (size_t end = at + change / 2; at < end;) {
      int byte = line_source_take(source);
      if (byte < 0) return false;
      text[at++] = (char)byte;
    }
    from = change % 2 == 1 ? from + change / 2 : word_end(old, from, old_length);
  }
  return true;
}

// ---- Encoding

static uint32_t digest_of(const char *text, size_t length) {
  uint64_t digest = length, word = 0;
  for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
    memcpy(&word, text, sizeof word);
    digest = ((digest ^ digest >> 32) + word) * 0x9E3779B97F4A7C15U;
  }
  while (length > 0) digest = (digest + (unsigned char)text[--length]) * 0x9E3779B97F4A7C15U;
  return (uint32_t)(digest >> 32);
}

static inline bool is_known_as(const LineCoder *coder, unsigned line, const char *text, size_t length) {
  const KnownLine *known = &coder->known[line];
  return known->length == length && line != 0 && memcmp(text_of(coder, known), text, length) == 0;
}

// The table has twice the room of the lines. Returns the slot that has this one, or an empty slot for it.
static uint16_t *slot_for(const LineCoder *coder, const char *text, size_t length) {
  uint32_t mask = 2U * coder->room - 1, slot = digest_of(text, length) & mask;
  while (coder->table[slot] != 0 && !is_known_as(coder, coder->table[slot], text, length)) slot = (slot + 1) & mask;
  return &coder->table[slot];
}

static void make_table(LineCoder *coder) {
  size_t size = sizeof *coder->table * 2 * coder->room;
  coder->table = memset(resized(coder->table, size), 0, size);
  for (uint16_t line = 1; line <= coder->count; line++)
    *slot_for(coder, text_of(coder, &coder->known[line]), coder->known[line].length) = line;
}

static void put_code(LineCoder *coder, Code code, LineBuffer *packed) {
  *reserve(packed, 1) = (char)(coder->run << CODE_BITS | code);
  packed->length++;
  coder->run = 0;
}

void line_flush(LineCoder *coder, LineBuffer *packed) {
  if (coder->run > 0) put_code(coder, CODE_NOTHING, packed);
}

static size_t put_like(const LineCoder *coder, unsigned similar, size_t length, LineBuffer *packed) {
  const KnownLine *known = &coder->known[similar];
  put_number(packed, similar);
  put_number(packed, length);
  put_differences(packed, coder->texts.data + coder->texts.length, length, text_of(coder, known), known->length);
  return packed->length;
}

// It is like the line that was foreseen, or like the last one of its call.
static unsigned put_new(LineCoder *coder, size_t length, uint16_t *slot, LineBuffer *packed) {
  const char *text = coder->texts.data + coder->texts.length;
  uint16_t *last = &coder->by_call[digest_of(text, word_end(text, 0, length)) % LINE_CALL_SLOTS];
  put_code(coder, CODE_NEW, packed);
  size_t start = packed->length, middle = put_like(coder, foreseen(coder), length, packed);
  size_t second = put_like(coder, *last, length, packed) - middle;
  bool is_second_shorter = second < middle - start;
  if (is_second_shorter) memmove(packed->data + start, packed->data + middle, second);
  packed->length = is_second_shorter ? start + second : middle;
  unsigned room = coder->room;
  *slot = *last = (uint16_t)learn(coder, length, is_second_shorter ? *last : foreseen(coder));
  if (coder->room != room) make_table(coder);
  return coder->count;
}

// The line is behind the known texts.
static unsigned put_line(LineCoder *coder, size_t length, LineBuffer *packed) {
  const char *text = coder->texts.data + coder->texts.length;
  bool is_foreseen = is_known_as(coder, foreseen(coder), text, length);
  if (is_foreseen || is_known_as(coder, coder->work, text, length)) {
    put_code(coder, is_foreseen ? CODE_FORESEEN : CODE_WORK, packed);
    return is_foreseen ? foreseen(coder) : coder->work;
  }
  uint16_t *slot = slot_for(coder, text, length);
  if (*slot == 0) return put_new(coder, length, slot, packed);
  put_code(coder, CODE_KNOWN, packed);
  put_number(packed, *slot);
  return *slot;
}

static void put_jump(LineCoder *coder, int64_t number, LineBuffer *packed) {
  int64_t jump = number - (coder->number + (coder->number != 0));
  put_code(coder, CODE_JUMP, packed);
  put_number(packed, jump < 0 ? 2 * (uint64_t)-jump - 1 : 2 * (uint64_t)jump);
}

void line_encode(LineCoder *coder, const char *line, size_t length, int64_t number, size_t memory, LineBuffer *packed) {
  static _Thread_local LineBuffer times;
  if (coder->known == NULL || coder->texts.length > memory || coder->count == LINE_MOST_KNOWN - 1) {
    if (coder->known != NULL) put_code(coder, CODE_FORGET, packed);
    forget(coder);
    make_table(coder);
  }
  if (number != coder->number + (coder->number != 0)) put_jump(coder, number, packed);
  if (coder->run < LONGEST_RUN && is_known_as(coder, foreseen(coder), line, length)) {
    coder->run++;
    pass(coder, foreseen(coder));
  } else {
    times.length = 0;
    pass(coder, put_line(coder, take_out_times(coder, line, length, &times), packed));
    if (times.length > 0) append(packed, times.data, times.length);
  }
  coder->number = number;
}

// ---- Decoding

static unsigned take_new(LineCoder *coder, LineSource *source) {
  uint64_t similar = 0, length = 0;
  if (!line_number_take(source, &similar) || !line_number_take(source, &length)) return 0;
  if (similar > coder->count || coder->count == LINE_MOST_KNOWN - 1 || length > MOST_TEXT - coder->texts.length)
    return 0;
  char *text = reserve(&coder->texts, length);
  const KnownLine *old = &coder->known[similar];
  if (!take_differences(source, text, length, text_of(coder, old), old->length)) return 0;
  return learn(coder, length, (unsigned)similar);
}

// Returns 0 at the end.
static inline unsigned take_line(LineCoder *coder, LineSource *source, int64_t *number) {
  while (coder->run == 0) {
    Code code = (Code)coder->code;
    coder->code = CODE_NOTHING;
    uint64_t value = 0;
    if ((code == CODE_KNOWN || code == CODE_JUMP) && !line_number_take(source, &value)) return 0;
    switch (code) {
    case CODE_FORESEEN: return foreseen(coder);
    case CODE_WORK: return coder->work;
    case CODE_KNOWN: return value <= coder->count ? (unsigned)value : 0;
    case CODE_NEW: return take_new(coder, source);
    case CODE_JUMP: *number = (int64_t)((uint64_t)*number + (value % 2 == 1 ? ~(value / 2) : value / 2)); break;
    case CODE_FORGET: forget(coder); break;
    case CODE_NOTHING: break;
    default: return 0;
    }
    int byte = line_source_take(source);
    if (byte < 0) return 0;
    coder->run = (uint8_t)(byte >> CODE_BITS);
    coder->code = byte & ((1 << CODE_BITS) - 1);
  }
  coder->run--;
  return foreseen(coder);
}

bool line_decode(LineCoder *coder, LineSource *source, LineBuffer *line) {
  if (coder->known == NULL) begin(coder);
  int64_t number = coder->number + (coder->number != 0);
  unsigned found = take_line(coder, source, &number);
  if (found == 0) return false;
  pass(coder, found);
  coder->number = number;
  return spell(coder, &coder->known[found], source, line);
}

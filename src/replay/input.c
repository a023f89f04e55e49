// Splits a file into lines, and lines into words.
#include "replay/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <zlib.h>

enum { FIRST_CAPACITY = 64 << 10, LONGEST_LINE = 256 << 20, AT_ONCE = 16, SPARE = 2 * AT_ONCE };

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

Input input_of(int file, const char *path) {
  Input input = {.position.file = path, .file = file >= 0 ? gzdopen(file, "rb") : NULL, .capacity = FIRST_CAPACITY};
  if (input.file == NULL) trace_refuse("cannot read \"%s\": %s", path, g_strerror(errno));
  input.buffer = g_malloc(input.capacity + SPARE);
  return input;
}

Input input_open(const char *path) {
  if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    trace_refuse("cannot read \"%s\": a trace must be a regular file", path);
  return input_of(open(path, O_RDONLY | O_CLOEXEC), path);
}

void input_rewind(Input *input) {
  gzrewind(input->file);
  input->position.line = 0;
  input->next = input->end = 0;
}

void input_close(Input *input) {
  gzclose(input->file);
  g_free(input->buffer);
}

static _Noreturn void refuse_next_line(const Input *input, const char *text) {
  trace_refuse_at((Position){input->position.file, input->position.line + 1}, "%s", text);
}

// Keeps what is unread, and returns whether more came.
static bool refill(Input *input) {
  input->end -= input->next;
  memmove(input->buffer, input->buffer + input->next, input->end);
  input->next = 0;
  if (input->end >= LONGEST_LINE) refuse_next_line(input, "the line is longer than 256 MiB");
  if (input->end == input->capacity) input->buffer = g_realloc(input->buffer, (input->capacity *= 2) + SPARE);
  int count = gzread(input->file, input->buffer + input->end, (unsigned)(input->capacity - input->end)), code = Z_OK;
  if (count <= 0) gzerror(input->file, &code);
  if (code == Z_ERRNO) refuse_next_line(input, g_strerror(errno));
  if (code != Z_OK)
    refuse_next_line(input,
                     code == Z_BUF_ERROR ? "the compressed file is truncated" : "the compressed data is corrupt");
  input->end += (size_t)count;
  return count > 0;
}

static char *next_raw_line(Input *input) {
  char *end = NULL;
  while ((end = memchr(input->buffer + input->next, '\n', input->end - input->next)) == NULL && refill(input)) {
  }
  if (end == NULL && input->next == input->end) return NULL;
  char *line = input->buffer + input->next;
  input->length = end != NULL ? (size_t)(end - line) : input->end - input->next;
  input->next += input->length + (end != NULL);
  line[input->length] = '\0';
  if (input->position.line++ == 0 && g_str_has_prefix(line, BYTE_ORDER_MARK))
    memset(line, ' ', strlen(BYTE_ORDER_MARK));
  return line;
}

static void check_blank(const Input *input, const char *blank, const char *end) {
  if (*blank == '\r' && blank + strspn(blank, " \t\r") < end)
    trace_refuse_at(input->position, "lines must end with LF or CR LF, and not with CR alone");
  if (*blank != '\t' && *blank != '\r')
    trace_refuse_at(input->position, "the line holds the byte 0x%02x; a trace is text, in UTF-8", *blank);
}

// Nearly every line is, and to look at its bytes one by one would be a tenth of a replay's time.
static bool is_tidy(const char *line, size_t length) {
  typedef unsigned char Piece __attribute__((vector_size(AT_ONCE)));
  Piece faults = {0}, these, next, places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  for (size_t at = 0; at < length; at += AT_ONCE) {
    memcpy(&these, line + at, AT_ONCE);
    memcpy(&next, line + at + 1, AT_ONCE);
    faults |= (Piece)(((these < ' ') | (these == '#') | ((these == ' ') & (next <= ' '))) &
                      (places < (unsigned char)MIN(length - at, AT_ONCE)));
  }
  uint64_t halves[2];
  memcpy(halves, &faults, sizeof halves);
  return (halves[0] | halves[1]) == 0 && line[0] != ' ';
}

static void tidy(Input *input, char *line) {
  char *kept = line;
  const char *end = line + input->length;
  bool is_between = true;
  for (const char *each = line; each < end; each++) {
    if (G_LIKELY((unsigned char)*each > '#')) {
      *kept++ = *each;
      is_between = false;
    } else if (*each == '#' && is_between) {
      if (strchr(each, '\r') != NULL) check_blank(input, strchr(each, '\r'), end);
      break;
    } else {
      if (*each < ' ') check_blank(input, each, end);
      if (*each > ' ' || !is_between) *kept++ = MAX(*each, ' ');
      is_between = *each <= ' ';
    }
  }
  kept -= is_between && kept > line;
  *kept = '\0';
  input->length = (size_t)(kept - line);
}

char *input_line(Input *input) {
  for (char *line; (line = next_raw_line(input)) != NULL;) {
    if (!is_tidy(line, input->length)) tidy(input, line);
    if (input->length > 0) return line;
  }
  return NULL;
}

char *word_take(char **rest) {
  char *word = *rest, *end = word;
  if (*word == '\0') return NULL;
  while (*end != ' ' && *end != '\0') end++;
  *rest = end + (*end == ' ');
  *end = '\0';
  return word;
}

// The C library's conversion would be a fifth of a replay's time.
int64_t word_integer(Position position, const char *word, const char *what, int64_t least, int64_t most) {
  if (word == NULL) trace_refuse_at(position, "%s is missing", what);
  int64_t value = 0, sign = *word == '-' ? -1 : 1;
  const char *digit = word + (sign < 0);
  bool is_bad = *digit == '\0';
  for (; !is_bad && *digit != '\0'; digit++)
    is_bad = *digit < '0' || *digit > '9' || __builtin_mul_overflow(value, 10, &value) ||
             __builtin_add_overflow(value, sign * (*digit - '0'), &value);
  if (is_bad || value < least || value > most)
    trace_refuse_at(position, "%s is '%.40s', but must be a whole number from %ld to %ld", what, word, least, most);
  return value;
}

char *word_text(Position position, const char *word, const char *what) {
  size_t length = word != NULL ? strlen(word) : 0;
  bool is_quoted = length >= 2 && word[0] == '"' && word[length - 1] == '"';
  char *text = is_quoted ? g_uri_unescape_segment(word + 1, word + length - 1, NULL) : NULL;
  if (text == NULL) trace_refuse_at(position, "%s must be a text in double quotes, with %%20 for a space", what);
  return text;
}

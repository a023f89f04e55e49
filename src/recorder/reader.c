// A packed call gives two lines: its burst, and itself with its duration.
#include "recorder/reader.h"

#include <glib.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 64 << 10, PADDING = '\1' };

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// ---- Text

// As a trace's reader would, so that the checksums agree.
static void tidy(char *line) {
  char *kept = line;
  for (const char *each = line + (g_str_has_prefix(line, BYTE_ORDER_MARK) ? 3 : 0); *each != '\0'; each++) {
    bool is_between = kept == line || kept[-1] == ' ';
    if (*each == '#' && is_between) break;
    if ((unsigned char)*each > ' ')
      *kept++ = *each;
    else if (*each != PADDING && !is_between)
      *kept++ = ' ';
  }
  kept[kept > line && kept[-1] == ' ' ? -1 : 0] = '\0';
}

// The part of a rank that was killed ends in null bytes, perhaps within a line.
static char *next_of_text(Reader *reader) {
  for (ssize_t length; (length = getline(&reader->buffer, &reader->capacity, reader->file)) > 0;) {
    char *line = reader->buffer;
    bool is_whole = line[length - 1] == '\n' && strlen(line) == (size_t)length;
    tidy(line);
    reader->number++;
    if (!is_whole && !g_str_has_prefix(line, "end ") && !g_str_has_prefix(line, "command ")) break;
    if (line[0] != '\0') return line;
  }
  return NULL;
}

// ---- Records

static bool refill(LineSource *source) {
  Reader *reader = (Reader *)source;
  source->next = (const unsigned char *)reader->buffer;
  source->end = source->next + fread(reader->buffer, 1, BLOCK_BYTES, reader->file);
  return source->next < source->end;
}

// The duration goes before the site.
static void spell_times(Reader *reader, const Words *line, Timing timing) {
  const char *site = strstr(line->bytes, " @");
  words_put(words_clear(&reader->call), line->bytes, site != NULL ? (size_t)(site - line->bytes) : line->length);
  words_put_text(&reader->call, " took=");
  spell_number(&reader->call, timing.took);
  if (site != NULL) words_put_text(&reader->call, site);
  words_put_text(words_clear(&reader->burst), "burst ");
  spell_number(&reader->burst, timing.burst);
}

static char *next_of_records(Reader *reader) {
  if (reader->buffer == NULL) reader->buffer = g_realloc(NULL, BLOCK_BYTES);
  reader->source.refill = refill;
  Timing timing = {0};
  Unpacked found = reader->has_call ? UNPACKED_CALL : unpack_line(&reader->packing, &reader->source, &timing);
  reader->is_damaged = found == UNPACKED_DAMAGE;
  if (found != UNPACKED_LINE && found != UNPACKED_CALL) return NULL;
  reader->number++;
  if (found == UNPACKED_LINE) return reader->packing.record.bytes;
  if (!reader->has_call) spell_times(reader, &reader->packing.record, timing);
  reader->has_call = timing.burst > 0;
  return reader->has_call ? reader->burst.bytes : reader->call.bytes;
}

char *reader_next(Reader *reader) {
  return reader->line = (reader->is_packed ? next_of_records : next_of_text)(reader);
}

void reader_close(Reader *reader) {
  if (reader->file != NULL) fclose(reader->file);
  free(reader->buffer);
  packing_clear(&reader->packing);
  g_free(reader->burst.bytes);
  g_free(reader->call.bytes);
}

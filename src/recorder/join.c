// Joins the parts of a recording into a trace. They are read twice, since the header needs their sites and times.
#include "base/int_map.h"
#include "recorder/reader.h"
#include "recorder/recording.h"
#include "trace/common/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_RANKS = 1 << 24, MOST_SITES = 1 << 24 };
enum { LEAST_PREEMPTED = 5 }; // per cent; less is any machine's noise

typedef struct {
  const char *path;
  Joined *joined;
  int version;
  char *command;
  int64_t steps_time;
  int64_t *line_counts; // by rank, since the job may still be writing
  CallPlace *places;
  size_t place_count;
  IntMap place_numbers; // by a digest of file and address
  int *site_numbers;    // by place; those with one name have one number
  IntMap own_places;    // by the numbers of the rank in hand
  FILE *output;
  uint32_t checksum;
} Join;

// ---- Reading

#define CLOSED __attribute__((cleanup(reader_close)))

static char *read_head(Join *join) {
  CLOSED Reader reader = {.file = fopen(join->path, "re")};
  if (reader.file == NULL) return g_strdup_printf("cannot read \"%s\": %s", join->path, strerror(errno));
  int *ranks = &join->joined->ranks;
  if (reader_next(&reader) == NULL || sscanf(reader.line, RECORDING_MAGIC " %9d", &join->version) != 1)
    return g_strdup_printf("\"%s\" does not begin with '" RECORDING_MAGIC " VERSION', so it has no parts to join",
                           join->path);
  if (join->version < TEXT_RECORDING_VERSION || join->version > RECORDING_VERSION)
    return g_strdup_printf("\"%s\" is a recording of version %d, and this smpi3 reads up to %d", join->path,
                           join->version, RECORDING_VERSION);
  if (reader_next(&reader) == NULL || sscanf(reader.line, "ranks %9d", ranks) != 1 || *ranks < 1 || *ranks > MOST_RANKS)
    return g_strdup_printf("%s:%" PRId64 ": expected 'ranks N', with N from 1 to %d", join->path, reader.number,
                           MOST_RANKS);
  if (reader_next(&reader) == NULL || !g_str_has_prefix(reader.line, "command "))
    return g_strdup_printf("%s:%" PRId64 ": expected 'command TEXT...'", join->path, reader.number);
  join->command = g_strdup(reader.line);
  return NULL;
}

static char *open_part(Join *join, int rank, Reader *reader) {
  g_autofree char *path = g_strdup_printf("%s" PARTS_SUFFIX "/%d", join->path, rank);
  int_map_clear(&join->own_places);
  reader->is_packed = join->version > TEXT_RECORDING_VERSION;
  if ((reader->file = fopen(path, "re")) != NULL) return NULL;
  return g_strdup_printf("cannot read \"%s\": %s. Every rank has a part there, so all hosts must share that directory, "
                         "and it must move with the recording",
                         path, strerror(errno));
}

// ---- Sites

static int64_t digest_of(const char *text) {
  uint64_t digest = 0xCBF29CE484222325U;
  for (; *text != '\0'; text++) digest = (digest ^ (unsigned char)*text) * 0x100000001B3U;
  return (int64_t)(digest >> 2);
}

static char *unquoted(const char *text) {
  char *plain = g_strdup(text), *end = plain;
  for (; *text != '\0'; text++) {
    unsigned char code = (unsigned char)*text;
    int length = 0;
    if (code == '%' && sscanf(text + 1, "%2hhx%n", &code, &length) == 1) text += length;
    if (length > 0 || code != '"') *end++ = (char)code;
  }
  *end = '\0';
  return plain;
}

// "site NUMBER ADDRESS FILE". One that cannot be read leaves its calls without a site.
static void read_site(Join *join, const char *line) {
  char *rest = NULL;
  long number = strtol(line + strlen("site "), &rest, 10);
  if (number < 0 || number > MOST_SITES) return;
  MapValue *known = int_map_at(&join->place_numbers, digest_of(rest));
  if (known->number == 0) {
    join->places = g_realloc(join->places, (known->number = ++join->place_count) * sizeof(CallPlace));
    uint64_t address = strtoull(rest, &rest, 16);
    join->places[known->number - 1] = (CallPlace){unquoted(rest + (*rest == ' ')), .address = address};
  }
  int_map_at(&join->own_places, number)->number = known->number;
}

// ---- The first reading

static int64_t count_at(const char *text) { return MIN(MAX(strtoll(text, NULL, 10), 0), INT64_MAX >> 12); }
static void add_to(int64_t *sum, const char *count) { *sum = MIN(*sum + count_at(count), INT64_MAX / 2); }

static void note_unrecorded(Words *names, const char *name) {
  for (const char *each = names->bytes; each != NULL && (each = strstr(each, name)) != NULL; each++)
    if (each[strlen(name)] == ' ' || each[strlen(name)] == '\0') return;
  words_put_text(names, name);
}

static void note_preempted(Joined *joined, int64_t percent) {
  if (percent >= LEAST_PREEMPTED) joined->preempted = MAX(joined->preempted, (int)MIN(percent, 100));
}

static char *survey_part(Join *join, int rank) {
  Joined *joined = join->joined;
  CLOSED Reader reader = {0};
  char *error = open_part(join, rank, &reader), *line = NULL;
  if (error != NULL) return error;
  int64_t time = 0;
  for (; (line = reader_next(&reader)) != NULL && !g_str_has_prefix(line, "end "); join->line_counts[rank]++) {
    const char *took = strstr(line, " took=");
    if (took != NULL) add_to(&time, took + strlen(" took="));
    if (g_str_has_prefix(line, "burst ")) add_to(&time, line + strlen("burst "));
    if (g_str_has_prefix(line, "site ")) read_site(join, line);
    if (g_str_has_prefix(line, "unrecorded ")) note_unrecorded(&joined->unrecorded, line + strlen("unrecorded"));
    if (g_str_has_prefix(line, "preempted ")) note_preempted(joined, count_at(line + strlen("preempted ")));
    if (g_str_has_prefix(line, "steps ")) {
      joined->steps = count_at(line + strlen("steps "));
      join->steps_time = count_at(strrchr(line, ' '));
    }
  }
  if (reader.is_damaged)
    return g_strdup_printf("\"%s" PARTS_SUFFIX "/%d\" is damaged after its line %" PRId64, join->path, rank,
                           reader.number);
  joined->nanoseconds = joined->steps > 0 ? join->steps_time : MAX(joined->nanoseconds, time);
  joined->unfinished_ranks += line == NULL;
  if (line != NULL) add_to(&joined->calls, line + strlen("end "));
  if (line != NULL) add_to(&joined->own_nanoseconds, strrchr(line, ' '));
  return NULL;
}

// ---- Writing

static uint32_t checksum_with(uint32_t checksum, const char *bytes, size_t length) {
  static uint32_t table[256];
  for (uint32_t index = 0; table[255] == 0; index++) {
    uint32_t value = index;
    for (int bit = 0; bit < 8; bit++) value = value >> 1 ^ (value & 1 ? 0xEDB88320U : 0);
    table[index] = value;
  }
  checksum = ~checksum;
  while (length-- > 0) checksum = checksum >> 8 ^ table[(checksum ^ (unsigned char)*bytes++) & 255];
  return ~checksum;
}

static void put(Join *join, const char *bytes, size_t length) {
  join->checksum = checksum_with(join->checksum, bytes, length);
  fwrite_unlocked(bytes, 1, length, join->output);
}

static G_GNUC_PRINTF(2, 3) void print(Join *join, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  put(join, text, strlen(text));
}

static void print_sites(Join *join) {
  places_name(join->places, join->place_count);
  join->site_numbers = g_new0(int, join->place_count + 1);
  IntMap by_name = {0};
  Words name = {0};
  for (size_t index = 0; index < join->place_count; index++) {
    spell_quoted(words_clear(&name), join->places[index].name);
    MapValue *number = int_map_at(&by_name, digest_of(name.bytes));
    if (number->number == 0) print(join, "site %" PRIu64 " %s\n", number->number = by_name.count, name.bytes);
    join->site_numbers[index] = (int)number->number;
  }
  int_map_clear(&by_name);
  g_free(name.bytes);
}

static void print_header(Join *join) {
  const Joined *joined = join->joined;
  print(join, TRACE_MAGIC " %d\nreal\n", TRACE_VERSION);
  if (joined->steps > 0)
    print(join, "partial steps\nsteps %" PRId64 "\n", joined->steps);
  else if (joined->unfinished_ranks > 0)
    print(join, "partial killed\n");
  print(join, "ranks %d\n%s\ntime %" PRId64 "\n", joined->ranks, join->command, joined->nanoseconds);
  if (joined->unrecorded.length > 0) print(join, "unrecorded%s\n", joined->unrecorded.bytes);
  if (joined->preempted > 0) print(join, "preempted %d\n", joined->preempted);
  print_sites(join);
}

static void print_line(Join *join, const char *line, Words *text) {
  const char *site = strstr(line, " @");
  const MapValue *place = site != NULL ? int_map_find(&join->own_places, count_at(site + strlen(" @"))) : NULL;
  words_put(words_clear(text), line, site != NULL ? (size_t)(site - line) : strlen(line));
  if (place != NULL) spell_site(text, join->site_numbers[place->number - 1]);
  words_put_char(text, '\n');
  put(join, text->bytes, text->length);
}

static bool is_for_header(const char *line) {
  return g_str_has_prefix(line, "unrecorded ") || g_str_has_prefix(line, "steps ") ||
         g_str_has_prefix(line, "preempted ");
}

static char *print_part(Join *join, int rank) {
  CLOSED Reader reader = {0};
  char *error = open_part(join, rank, &reader), *line = NULL;
  if (error != NULL) return error;
  print(join, "rank %d\n", rank);
  Words text = {0};
  size_t place_count = join->place_count;
  for (int64_t left = join->line_counts[rank]; left > 0 && (line = reader_next(&reader)) != NULL; left--) {
    if (g_str_has_prefix(line, "site "))
      read_site(join, line);
    else if (!is_for_header(line))
      print_line(join, line, &text);
    if (join->place_count > place_count) line = NULL, left = 0;
  }
  g_free(text.bytes);
  return line == NULL && join->line_counts[rank] > 0
             ? g_strdup_printf("another job has replaced the parts of \"%s\"", join->path)
             : NULL;
}

static void join_free(Join *join) {
  for (size_t index = 0; index < join->place_count; index++) {
    g_free(join->places[index].file);
    g_free(join->places[index].name);
  }
  int_map_clear(&join->place_numbers);
  int_map_clear(&join->own_places);
  g_free(join->places);
  g_free(join->site_numbers);
  g_free(join->line_counts);
  g_free(join->command);
}

char *recording_join(const char *path, FILE *output, Joined *joined) {
  Join join = {path, joined, .output = output};
  char *error = read_head(&join);
  if (error == NULL) join.line_counts = g_new0(int64_t, joined->ranks);
  for (int rank = 0; error == NULL && rank < joined->ranks; rank++) error = survey_part(&join, rank);
  if (error == NULL) print_header(&join);
  for (int rank = 0; error == NULL && rank < joined->ranks; rank++) error = print_part(&join, rank);
  if (error == NULL) fprintf(output, "end %08" PRIx32 "\n", join.checksum);
  if (error == NULL && (fflush(output) != 0 || ferror(output)))
    error = g_strdup_printf("cannot write the trace of \"%s\": %s", path, strerror(errno));
  join_free(&join);
  return error;
}

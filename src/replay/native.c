// Reads our own format: its header, its ranks in order, and its checksum. The calls are understood as they are
// replayed.
#include "replay/actions.h"
#include "trace/common/format.h"

#include <zlib.h>

enum { SUMMED_AT_ONCE = 32 << 10 };

typedef struct {
  Script *script;
  Input *input;
  GString *unsummed;
  uLong checksum;
  int version;
  const char **hosts; // by rank; NULL until one is named
  // The rank's last lines, since its last `again`.
  GString *recent[LONGEST_CYCLE];
  int64_t numbers[LONGEST_CYCLE], recent_count;
} Reading;

static bool begins_with(const char *line, const char *word) {
  size_t length = strlen(word);
  return line[0] == word[0] && strncmp(line, word, length) == 0 && (line[length] == ' ' || line[length] == '\0');
}

// GLib's own would be a call for each line.
static void put_at(GString *text, size_t at, const char *line, size_t length) {
  if (at + length >= text->allocated_len) g_string_set_size(text, at + length);
  memcpy(text->str + at, line, length);
  text->str[text->len = at + length] = '\0';
}

static void sum_up(Reading *reading) {
  reading->checksum = crc32_z(reading->checksum, (const Bytef *)reading->unsummed->str, reading->unsummed->len);
  g_string_truncate(reading->unsummed, 0);
}

static char *next_line(Reading *reading) {
  char *line = input_line(reading->input);
  if (line == NULL) trace_refuse_at(reading->input->position, "the trace is truncated: its last line must be 'end'");
  if (begins_with(line, "end")) return line;
  put_at(reading->unsummed, reading->unsummed->len, line, reading->input->length);
  g_string_append_c(reading->unsummed, '\n');
  if (reading->unsummed->len > SUMMED_AT_ONCE) sum_up(reading);
  return line;
}

static void expect_no_more(Position position, const char *rest) {
  if (*rest != '\0') trace_refuse_at(position, "'%.40s' is one word too many", rest);
}

static int read_version(Position position, char *rest) {
  if (!g_str_equal(word_take(&rest), TRACE_MAGIC)) trace_refuse_at(position, "expected '" TRACE_MAGIC " VERSION'");
  int64_t version = word_integer(position, word_take(&rest), "the version", 1, INT32_MAX);
  if (version > TRACE_VERSION)
    trace_refuse_at(position, "the trace is of version %ld, and this smpi3 reads up to %d; use a newer smpi3", version,
                    TRACE_VERSION);
  expect_no_more(position, rest);
  return (int)version;
}

static void read_setting(GPtrArray *list, Position position, char **rest) {
  const char *key = word_take(rest);
  g_autofree char *value = word_text(position, word_take(rest), "the setting's value");
  g_ptr_array_add(list, g_strconcat(key, "=", value, NULL));
}

static void read_site(Script *script, Position position, char **rest) {
  int64_t number = word_integer(position, word_take(rest), "the site's number", 0, INT32_MAX);
  g_autofree char *source = word_text(position, word_take(rest), "the site's source");
  int_map_at(&script->sites, number)->pointer = (void *)g_intern_string(source);
}

// It only names the program, so a trace that was written by hand may leave out the quotes.
static char **read_command(char **rest) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (char *word; (word = word_take(rest)) != NULL;) {
    g_autofree char *text = g_uri_unescape_string(g_strstrip(g_strdelimit(word, "\"", ' ')), NULL);
    g_strv_builder_add(words, text != NULL ? text : word);
  }
  return g_strv_builder_end(words);
}

// They are only quoted in messages.
static char *read_names(char **rest, size_t longest) {
  char *names = g_strcanon(g_strndup(*rest, longest), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " -_", '?');
  *rest += strlen(*rest);
  return names;
}

static void read_header_line(Script *script, Position position, char *rest) {
  Origin *origin = &script->origin;
  const char *key = word_take(&rest);
  if (g_str_equal(key, "partial"))
    origin->partial = read_names(&rest, 40);
  else if (g_str_equal(key, "steps"))
    origin->steps = (int)word_integer(position, word_take(&rest), "the number of steps", 1, INT32_MAX);
  else if (g_str_equal(key, "command"))
    origin->command = read_command(&rest);
  else if (g_str_equal(key, "real"))
    origin->is_real = true;
  else if (g_str_equal(key, "unrecorded"))
    origin->unrecorded = read_names(&rest, 2000);
  else if (g_str_equal(key, "preempted"))
    origin->preempted = (int)word_integer(position, word_take(&rest), "the percentage", 0, 100);
  else if (g_str_equal(key, "ranks"))
    script->ranks = (int)word_integer(position, word_take(&rest), "the number of ranks", 1, MOST_TRACE_RANKS);
  else if (g_str_equal(key, "ppn"))
    origin->ranks_per_node = (int)word_integer(position, word_take(&rest), "ppn", 1, MOST_TRACE_RANKS);
  else if (g_str_equal(key, "threads"))
    origin->threads_per_rank = (int)word_integer(position, word_take(&rest), "threads", 1, INT32_MAX);
  else if (g_str_equal(key, "time"))
    origin->time = word_nanoseconds(position, word_take(&rest));
  else if (g_str_equal(key, "core-memory"))
    origin->core_memory =
        (double)word_integer(position, word_take(&rest), "the time of 1,000 bytes", 0, INT64_MAX) / 1000;
  else if (g_str_equal(key, "platform"))
    origin->platform = word_text(position, word_take(&rest), "the platform");
  else if (g_str_equal(key, "setting") || g_str_equal(key, "set"))
    read_setting(g_str_equal(key, "set") ? origin->overrides : origin->settings, position, &rest);
  else if (g_str_equal(key, "site"))
    read_site(script, position, &rest);
  else
    trace_refuse_at(position, "'%.40s' does not belong in the header, which ends at 'rank 0'", key);
  expect_no_more(position, rest);
}

// The lines that it repeats are stored again behind it, so that a rank need not keep any.
static void read_again(Reading *reading, RankId rank, char *rest) {
  Position position = reading->input->position;
  word_take(&rest);
  int64_t period = word_integer(position, word_take(&rest), "the length of the cycle", 1, LONGEST_CYCLE);
  if (period > reading->recent_count)
    trace_refuse_at(position, "it repeats %ld lines, but only %ld follow the last 'rank' or 'again'", period,
                    reading->recent_count);
  int64_t count = word_integer(position, rest, "the number of lines", 0, INT64_MAX);
  for (int64_t turn = 0; turn < period; turn++) {
    int64_t index = reading->recent_count - period + turn;
    const GString *text = reading->recent[index % LONGEST_CYCLE];
    script_add_took(reading->script, position, text->str, count / period + (turn < count % period));
    script_add_line(reading->script, rank, reading->numbers[index % LONGEST_CYCLE], text->str, text->len);
  }
  reading->recent_count = 0;
}

static void read_host(Reading *reading, RankId rank, char *rest) {
  Position position = reading->input->position;
  if (reading->hosts == NULL) reading->hosts = g_new0(const char *, reading->script->ranks);
  if (reading->hosts[rank] != NULL) trace_refuse_at(position, "rank %d has a host already", rank);
  word_take(&rest);
  g_autofree char *name = word_text(position, word_take(&rest), "the host");
  reading->hosts[rank] = g_intern_string(name);
  expect_no_more(position, rest);
}

static void place_on_hosts(const Reading *reading) {
  for (RankId rank = 0; rank < reading->script->ranks; rank++)
    if (reading->hosts[rank] == NULL)
      trace_refuse_at(reading->input->position, "rank %d has no line 'host', although other ranks have", rank);
  script_set_hosts(reading->script, reading->hosts);
}

// Only a real machine's recorder pauses.
static void note_pause(Origin *origin, const char *line) {
  if (!origin->is_real || origin->gaps != NULL || !begins_with(line, "Pcontrol 0")) return;
  origin->gaps = g_ptr_array_new();
  g_ptr_array_add(origin->gaps,
                  g_strdup("the work and messages while MPI_Pcontrol(0) paused the recording: they take no time"));
}

// Returns the line that ends the rank's part.
static char *read_rank(Reading *reading, RankId rank) {
  const Input *input = reading->input;
  reading->recent_count = 0;
  for (;;) {
    char *line = next_line(reading);
    if (begins_with(line, "rank") || begins_with(line, "end")) return line;
    if (begins_with(line, "host")) {
      read_host(reading, rank, line);
      continue;
    }
    note_pause(&reading->script->origin, line);
    if (reading->script->origin.platform != NULL && begins_with(line, "burst"))
      reading->script->origin.is_measured = true;
    if (reading->version >= TRACE_VERSION) script_add_took(reading->script, input->position, line, 1);
    script_add_line(reading->script, rank, input->position.line, line, input->length);
    if (begins_with(line, "again")) {
      read_again(reading, rank, line);
      continue;
    }
    int64_t slot = reading->recent_count++ % LONGEST_CYCLE;
    put_at(reading->recent[slot], 0, line, input->length);
    reading->numbers[slot] = input->position.line;
  }
}

static void expect_rank(Position position, char *rest, RankId rank, int ranks) {
  if (g_str_equal(word_take(&rest), "end"))
    trace_refuse_at(position, "the trace ends after %d of its %d ranks", rank, ranks);
  if (word_integer(position, word_take(&rest), "the rank", 0, ranks - 1) != rank)
    trace_refuse_at(position, "expected 'rank %d', since the ranks come in order", rank);
  expect_no_more(position, rest);
}

static void read_end(Reading *reading, char *rest) {
  Position position = reading->input->position;
  if (!g_str_equal(word_take(&rest), "end"))
    trace_refuse_at(position, "expected 'end', since the trace has %d ranks", reading->script->ranks);
  sum_up(reading);
  g_autofree char *checksum = g_strdup_printf("%08lx", reading->checksum);
  if (*rest != '\0' && g_ascii_strcasecmp(rest, checksum) != 0)
    trace_refuse_at(position, "the trace is corrupt: its checksum does not match the lines before. If you have changed "
                              "them, leave just 'end' on this line");
  if (input_line(reading->input) != NULL)
    trace_refuse_at(reading->input->position, "the trace goes on after its 'end'");
}

void script_read_native(Script *script, Input *input) {
  Reading reading = {script, input, .unsummed = g_string_new(NULL)};
  for (int slot = 0; slot < LONGEST_CYCLE; slot++) reading.recent[slot] = g_string_new(NULL);
  char *line = next_line(&reading);
  reading.version = read_version(input->position, line);
  while (line = next_line(&reading), !begins_with(line, "rank") && !begins_with(line, "end"))
    read_header_line(script, input->position, line);
  if (script->ranks == 0) trace_refuse_at(input->position, "the header lacks its line 'ranks N'");
  if (script->origin.partial == NULL) script->origin.steps = 0;
  script->spool = spool_new(script->ranks);
  for (RankId rank = 0; rank < script->ranks; rank++) {
    expect_rank(input->position, line, rank, script->ranks);
    line = read_rank(&reading, rank);
    script_end_rank(script, rank);
  }
  read_end(&reading, line);
  if (reading.hosts != NULL) place_on_hosts(&reading);
  g_free(reading.hosts);
  for (int slot = 0; slot < LONGEST_CYCLE; slot++) g_string_free(reading.recent[slot], TRUE);
  g_string_free(reading.unsummed, TRUE);
}

// Finds the benchmarks' tables among whatever a job script adds, places their ranks, and reads their rows.
#include "calibrate/input/tables.h"

#include "models/platform/refusal.h"
#include "models/platform/units.h"
#include "smpi3/coll/schedule/kinds.h"

#include <string.h>

enum { LONGEST_TABLE_LINE = 4000 };

char **words_of(const char *line) {
  static GRegex *spaces;
  if (spaces == NULL) spaces = g_regex_new("\\s+", G_REGEX_RAW, 0, NULL);
  return g_regex_split(spaces, line, 0);
}

int column_named(char **words, const char *name) {
  for (int index = 0; words[index] != NULL; index++)
    if (g_ascii_strcasecmp(words[index], name) == 0) return index;
  return NO_COLUMN;
}

bool read_count(const char *text, int most, int *count, GError **error) {
  guint64 number = 0;
  if (!g_ascii_string_to_unsigned(text, 10, 1, (guint64)most, &number, NULL))
    return refuse(error, "%s is not from 1 to %d", text, most);
  *count = (int)number;
  return true;
}

bool table_leave_out(Reader *reader, const char *reason) {
  if (reader->table.title != NULL)
    measurements_note(reader->input->all, "%s: '%s' is left out: %s", reader->input->path, reader->table.title, reason);
  reader->table = (Table){0};
  return true;
}

void table_end(Reader *reader) {
  if (reader->table.rows > 0) reader->table.title = NULL;
  table_leave_out(reader, "no heading with rows under it follows the title");
}

bool table_begin(Reader *reader, const char *benchmark, const char *title) {
  table_end(reader);
  reader->table = (Table){.experiment.name = g_intern_string(benchmark), .title = g_intern_string(title)};
  if (benchmark_named(benchmark, &reader->table.experiment)) return true;
  table_leave_out(reader, "smpi3 does not simulate that benchmark");
  return false;
}

bool table_set_type(Reader *reader, const char *name) {
  static const struct {
    const char *name;
    MPI_Datatype type;
    int bytes;
  } types[] = {{"MPI_CHAR", MPI_CHAR, 1},     {"MPI_INT", MPI_INT, 4},   {"MPI_FLOAT", MPI_FLOAT, 4},
               {"MPI_DOUBLE", MPI_DOUBLE, 8}, {"MPI_LONG", MPI_LONG, 8}, {"MPI_LONG_LONG_INT", MPI_LONG_LONG, 8}};
  Experiment *experiment = &reader->table.experiment;
  if (!(experiment->collective & REDUCTIONS) && !is_atomic(experiment)) return true;
  for (size_t index = 0; index < G_N_ELEMENTS(types); index++) {
    if (g_ascii_strcasecmp(name, types[index].name) != 0) continue;
    experiment->type = types[index].type;
    experiment->element_bytes = types[index].bytes;
    return true;
  }
  g_autofree char *reason = g_strdup_printf("smpi3 does not simulate it with %.40s", name);
  return table_leave_out(reader, reason);
}

// Pairs that are fewer than the job's ranks had a launch of their own, on two nodes if there were two.
static int ranks_on_a_node(const Reader *reader, int ranks) {
  const Setup *setup = &reader->input->setup;
  if (reader->table.is_split && setup->nodes > 1 && ranks < setup->nodes * setup->ranks_per_node) return ranks / 2;
  if (setup->nodes > 0) return setup->ranks_per_node;
  if (reader->job_nodes == 1) return ranks;
  if (reader->job_nodes > 0 && ranks == reader->job_ranks) return (ranks - 1) / reader->job_nodes + 1;
  return reader->table.is_split ? ranks / 2 : setup->usual_ranks_per_node;
}

// The operand's word comes first, then the job script's, then --ppn.
bool table_place(Reader *reader, GError **error) {
  const Setup *setup = &reader->input->setup;
  Experiment *experiment = &reader->table.experiment;
  if (experiment->ranks == 0) experiment->ranks = reader->table.is_split ? 2 : setup->nodes * setup->ranks_per_node;
  if (experiment->ranks == 0) experiment->ranks = reader->job_ranks;
  int job_ranks = experiment->ranks + reader->table.waiting, each = ranks_on_a_node(reader, job_ranks);
  if (setup->nodes > 0 && job_ranks > setup->nodes * setup->ranks_per_node)
    return refuse(error, "the job had %d ranks, which is more than @%dx%d", job_ranks, setup->nodes,
                  setup->ranks_per_node);
  experiment->ranks_per_node = each;
  experiment->between = setup->between;
  if (experiment->ranks > 0 && (each > 0 || setup->between != SHARE_UNSAID)) return true;
  return refuse(error, "%s does not say where its ranks were; name the file as %s@NODESxRANKS_PER_NODE%s",
                experiment->name, reader->input->path, experiment->ranks > 0 ? ", or give --ppn" : "");
}

bool table_read_row(Reader *reader, char **words, GError **error) {
  const Table *table = &reader->table;
  Bytes bytes = 0;
  double value = 0;
  if ((table->size_column != NO_COLUMN && !parse_count(words[table->size_column], &bytes, error)) ||
      !parse_quantity(words[table->value_column], QUANTITY_NUMBER, &value, error))
    return false;
  // Two decimals make 0.00 of a slow enough bandwidth.
  if (table->unit == IN_MEGABYTES_A_SECOND && (bytes == 0 || value == 0)) return true;
  double seconds = table->unit == IN_MICROSECONDS        ? value * 1e-6
                   : table->unit == IN_MESSAGES_A_SECOND ? stream_seconds(&table->experiment, 1, value)
                                                         : stream_seconds(&table->experiment, bytes, value * 1e6);
  return input_add(reader->input, &table->experiment, bytes, seconds, error);
}

// Such as a size that ran out of memory or failed its validation, or a row that another line broke into.
bool table_skip_row(Reader *reader, const char *line) {
  const Input *input = reader->input;
  g_auto(GStrv) words = words_of(line);
  g_autofree char *row = g_strjoinv(" ", words), *shown = g_strescape(row, "\"\\");
  measurements_note(input->all, "%s:%d: '%.50s' is left out: it is no sound row of %s", input->path, input->line, shown,
                    reader->table.experiment.name);
  return true;
}

static bool on_broken_row(Reader *reader, char **found, G_GNUC_UNUSED GError **error) {
  return reader->table.read_row == NULL || table_skip_row(reader, found[0]);
}

static bool on_row(Reader *reader, char **found, GError **error) {
  Table *table = &reader->table;
  if (table->read_row == NULL) return true;
  g_auto(GStrv) words = words_of(found[0]);
  if ((int)g_strv_length(words) != table->columns) return on_broken_row(reader, found, error);
  table->rows++;
  return table->read_row(reader, words, error);
}

// The rows of an unknown benchmark must not join the table before.
static bool on_other_title(Reader *reader, char **found, G_GNUC_UNUSED GError **error) {
  table_begin(reader, "", found[1]);
  return true;
}

static bool on_other_heading(Reader *reader, G_GNUC_UNUSED char **found, G_GNUC_UNUSED GError **error) {
  reader->table.read_row = NULL;
  if (reader->table.rows > 0)
    measurements_note(reader->input->all, "%s:%d: the table is left out: it has no title", reader->input->path,
                      reader->input->line);
  return true;
}

static bool on_job_nodes(Reader *reader, char **found, GError **error) {
  return read_count(found[1], MOST_MEASURED_RANKS, &reader->job_nodes, error);
}

static bool on_job_ranks(Reader *reader, char **found, GError **error) {
  return read_count(found[1], MOST_MEASURED_RANKS, &reader->job_ranks, error);
}

static const LineKind other_lines[] = {
    {"^[-+]?\\d[\\d.,]*+(\\s++([-+]?\\d[\\d.,e+-]*+|pass))*+$", on_row},
    {"^\\d+\\s.*", on_broken_row},
    {"^#\\s*((?:OSU|OMB)\\s.*)", on_other_title},
    {"^#\\s*(?:Size|bytes)\\s", on_other_heading},
    {"^\\W*+(?:SLURM_(?:JOB_NUM_|N))?nodes\\s*[=:]\\s*([1-9]\\d*)$", on_job_nodes},
    {"^\\W*+(?:SLURM_N)?(?:processes|ranks|tasks)\\s*[=:]\\s*([1-9]\\d*)$", on_job_ranks},
    {0},
};

static const GRegex *compiled(const char *pattern) {
  static GHashTable *all;
  if (all == NULL) all = g_hash_table_new(NULL, NULL);
  if (!g_hash_table_contains(all, pattern))
    g_hash_table_insert(all, (void *)pattern, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  return g_hash_table_lookup(all, pattern);
}

// `srun --label`, `mpiexec -l` and `mpirun --tag-output` put the rank before each line.
static const char *without_label(const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  int end = 0;
  if (g_regex_match(compiled("^(?:\\d+:(?:\\s|$)|\\[[\\d,]+](?:<std(?:out|err)>:)?)\\s*"), line, 0, &match))
    g_match_info_fetch_pos(match, 0, NULL, &end);
  return line + end;
}

static bool read_line(void *reader, char *labelled, GError **error) {
  static const LineKind *const lists[] = {osu_lines, intel_lines, netpipe_lines, nccl_lines, stream_lines, other_lines};
  if (strlen(g_strstrip(labelled)) > LONGEST_TABLE_LINE) return true;
  const char *line = without_label(labelled);
  for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
    for (const LineKind *kind = lists[list]; kind->pattern != NULL; kind++) {
      g_autoptr(GMatchInfo) match = NULL;
      if (!g_regex_match(compiled(kind->pattern), line, 0, &match)) continue;
      g_auto(GStrv) found = g_match_info_fetch_all(match);
      return kind->read(reader, found, error);
    }
  }
  return true;
}

bool input_read_tables(Input *input, GError **error) {
  Reader reader = {.input = input};
  bool is_read = input_each_line(input, read_line, &reader, error) &&
                 (stream_end(&reader, error) || blame(error, "%s: ", input->path));
  table_end(&reader);
  return is_read;
}

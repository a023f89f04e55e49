// Reads mpiexec's arguments, from a command line or from a file with a line for each program.
#include "cli/options/mpiexec.h"

#include "base/words.h"
#include "models/platform/text_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

typedef enum {
  RANKS,
  RANKS_PER_NODE,
  MAP,
  DIRECTORY,
  COMMON_VARIABLE,
  OWN_VARIABLE,
  EXPORT,
  PROGRAM_FILE,
  PASS,   // to `smpi3 run`
  ACCEPT, // it is how every run is
  IGNORE, // with a warning
} Action;

typedef struct {
  const char *names; // each follows one dash or two
  int values;
  Action action;
} Option;

static const Option known[] = {
    {"n np c ranks", 1, RANKS},
    {"ppn npernode N", 1, RANKS_PER_NODE},
    {"pernode", 0, RANKS_PER_NODE},
    {"map-by", 1, MAP},
    {"wdir wd", 1, DIRECTORY},
    {"genv", 2, COMMON_VARIABLE},
    {"env", 2, OWN_VARIABLE},
    {"x", 1, EXPORT},
    {"configfile app", 1, PROGRAM_FILE},
    {"check fold-memory why quiet q", 0, PASS},
    {"envall genvall oversubscribe allow-run-as-root noprefix", 0, ACCEPT},
    {"nooversubscribe nolocal use-hwthread-cpus bynode byslot bycore bind-to-core bind-to-socket bind-to-none "
     "report-bindings display-map display-allocation tag-output timestamp-output merge-stderr-to-stdout prepend-rank l "
     "verbose v",
     0, IGNORE},
    {"f H host hosts hostfile machinefile default-hostfile rankfile rf bind-to rank-by membind cpu-set cpu-list "
     "cpus-per-proc cpus-per-rank npersocket launcher iface prefix tune display output output-filename timeout",
     1, IGNORE},
    {"mca gmca prtemca pmixmca", 2, IGNORE},
};

// One program with its own options.
typedef struct {
  char *ranks, *directory;
  GPtrArray *variables; // NAME=VALUE
  GPtrArray *words;
} Part;

typedef struct {
  GStrvBuilder *options;
  GArray *parts;
  Part part;        // that is being read
  const char *file; // of programs, if one was named
} Reading;

void mpiexec_refuse(const char *subject, const char *reason) {
  fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, subject, reason);
  exit(EXIT_USAGE);
}

// ---- Options

static const Option *known_option(const char *word) {
  for (size_t index = 0; index < G_N_ELEMENTS(known); index++) {
    g_auto(GStrv) names = g_strsplit(known[index].names, " ", 0);
    if (g_strv_contains((const char *const *)names, word + strspn(word, "-"))) return &known[index];
  }
  return NULL;
}

// Any other with two dashes is for `smpi3 run`, and has a value.
static Option option_for(const char *word) {
  const Option *option = known_option(word);
  if (option != NULL) return *option;
  if (!g_str_has_prefix(word, "--")) mpiexec_refuse(word, "there is no such option; see `smpi3run --help`");
  return (Option){word, 1, PASS};
}

static bool is_joined_count(const char *word) { return g_str_has_prefix(word, "-n") && g_ascii_isdigit(word[2]); }

static void pass(const Reading *reading, const char *typed, const char *name, const char *value) {
  if (reading->options == NULL)
    mpiexec_refuse(typed, "an option for the whole job belongs on the command line, before the first program");
  words_add(reading->options, name, value);
}

static void ignore(const char *option) {
  fprintf(stderr, "%s: warning: %s has no effect on a simulated machine\n", program_invocation_short_name, option);
}

static void map(const Reading *reading, char **words) {
  g_auto(GStrv) fields = g_strsplit(words[1], ":", 0);
  if (g_strv_length(fields) < 3 || g_ascii_strcasecmp(fields[0], "ppr") != 0 ||
      g_ascii_strcasecmp(fields[2], "node") != 0) {
    ignore(words[0]);
    return;
  }
  pass(reading, words[0], "--ppn", fields[1]);
  for (char **qualifier = fields + 3; *qualifier != NULL; qualifier++) ignore(*qualifier);
}

static void act(Reading *reading, Option option, char **words) {
  Part *part = &reading->part;
  switch (option.action) {
  case RANKS: part->ranks = g_strdup(words[1]); break;
  case RANKS_PER_NODE: pass(reading, words[0], "--ppn", option.values > 0 ? words[1] : "1"); break;
  case MAP: map(reading, words); break;
  case DIRECTORY: part->directory = g_strdup(words[1]); break;
  case COMMON_VARIABLE: g_setenv(words[1], words[2], TRUE); break;
  case OWN_VARIABLE: g_ptr_array_add(part->variables, g_strconcat(words[1], "=", words[2], NULL)); break;
  case EXPORT:
    if (strchr(words[1], '=') != NULL) g_ptr_array_add(part->variables, g_strdup(words[1]));
    break;
  case PROGRAM_FILE:
    if (reading->file != NULL) mpiexec_refuse(words[0], "a job has only one file of programs");
    reading->file = g_strdup(words[1]);
    break;
  case PASS: pass(reading, words[0], words[0], option.values > 0 ? words[1] : NULL); break;
  case ACCEPT: break;
  case IGNORE: ignore(words[0]); break;
  }
}

// Returns the words after the option and its values. The first value may be joined to it by "=", and so may a
// variable's value to its name.
static char **take_option(Reading *reading, char **words) {
  if (is_joined_count(*words)) {
    reading->part.ranks = g_strdup(*words + 2);
    return words + 1;
  }
  g_auto(GStrv) joined = g_strsplit(*words++, "=", 2);
  char *parts[] = {joined[0], joined[1], NULL};
  Option option = option_for(parts[0]);
  bool is_variable = option.action == COMMON_VARIABLE || option.action == OWN_VARIABLE;
  g_auto(GStrv) assignment = NULL;
  for (int i = 1; i <= option.values; i++) {
    if (parts[i] == NULL) parts[i] = *words++;
    if (parts[i] == NULL) mpiexec_refuse(parts[0], "a value is missing");
    if (i > 1 || !is_variable || strchr(parts[1], '=') == NULL) continue;
    assignment = g_strsplit(parts[1], "=", 2);
    parts[1] = assignment[0];
    parts[2] = assignment[1];
  }
  act(reading, option, parts);
  return words;
}

const char *mpiexec_program_after_options(char **words, bool *has_ranks) {
  *has_ranks = false;
  for (int values = 0; *words != NULL; words++) {
    if (values > 0) {
      values = strchr(*words, '=') != NULL ? 0 : values - 1;
    } else if (**words != '-' || strcmp(*words, "--") == 0) {
      return words[**words == '-'];
    } else {
      g_auto(GStrv) joined = g_strsplit(*words, "=", 2);
      const Option *option = known_option(is_joined_count(*words) ? "-n" : joined[0]);
      if (option == NULL) return NULL;
      *has_ranks |= option->action == RANKS;
      values = joined[1] != NULL || is_joined_count(*words) ? 0 : option->values;
    }
  }
  return NULL;
}

// ---- Programs

static Part part_new(void) { return (Part){.variables = g_ptr_array_new(), .words = g_ptr_array_new()}; }

// Options that no program follows are kept for the next line's.
static void read_parts(Reading *reading, char **words) {
  for (;; words++) {
    while (*words != NULL && **words == '-' && strcmp(*words, "--") != 0) words = take_option(reading, words);
    words += g_strcmp0(*words, "--") == 0;
    for (; *words != NULL && strcmp(*words, ":") != 0; words++) g_ptr_array_add(reading->part.words, g_strdup(*words));
    if (reading->part.words->len > 0) {
      g_array_append_val(reading->parts, reading->part);
      reading->part = part_new();
    } else if (*words != NULL) {
      mpiexec_refuse("\":\"", "a program must come before it");
    }
    if (*words == NULL) return;
  }
}

// A line that ends with a backslash goes on in the next.
static void read_file(Reading *reading) {
  GError *error = NULL;
  g_autofree char *text = text_file_read(reading->file, &error);
  if (text == NULL) mpiexec_refuse("-configfile", error->message);
  text_plain_spaces(text);
  g_auto(GStrv) lines = g_regex_split_simple("\\r\\n?|\\n", text, G_REGEX_RAW, 0);
  g_autoptr(GString) line = g_string_new(NULL);
  for (int index = 0; lines[index] != NULL; index++) {
    if (*g_strstrip(lines[index]) != '#') g_string_append(line, lines[index]);
    bool goes_on = g_str_has_suffix(line->str, "\\");
    if (goes_on) line->str[line->len - 1] = ' ';
    if (goes_on && lines[index + 1] != NULL) continue;
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(line->str, NULL, &words, &error))
      read_parts(reading, words);
    else if (error->code != G_SHELL_ERROR_EMPTY_STRING)
      mpiexec_refuse(g_strdup_printf("%s:%d", reading->file, index + 1), error->message);
    g_clear_error(&error);
    g_string_truncate(line, 0);
  }
}

static void enter_surroundings(const Part *part) {
  if (part->directory != NULL && chdir(part->directory) != 0) mpiexec_refuse(part->directory, g_strerror(errno));
  for (guint index = 0; index < part->variables->len; index++) putenv(part->variables->pdata[index]);
}

// `env` would not look for the program in the working directory, and could not fail before the run begins.
static void wrap_in_surroundings(const Part *part, GStrvBuilder *command) {
  if (part->directory == NULL && part->variables->len == 0) return;
  g_autofree char *directory = g_canonicalize_filename(part->directory != NULL ? part->directory : ".", NULL);
  if (!g_file_test(directory, G_FILE_TEST_IS_DIR)) mpiexec_refuse(directory, "there is no such directory");
  char **program = (char **)part->words->pdata;
  char *found = strchr(*program, '/') == NULL ? g_find_program_in_path(*program) : NULL;
  *program = found != NULL ? found : g_canonicalize_filename(*program, directory);
  if (access(*program, X_OK) != 0) mpiexec_refuse(*program, g_strerror(errno));
  words_add(command, "env", "-C", directory);
  for (guint index = 0; index < part->variables->len; index++) words_add(command, part->variables->pdata[index]);
}

static MpiexecProgram program_of(const Part *part, bool is_alone) {
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  if (is_alone)
    enter_surroundings(part);
  else
    wrap_in_surroundings(part, command);
  for (guint index = 0; index < part->words->len; index++) words_add(command, part->words->pdata[index]);
  return (MpiexecProgram){part->ranks, g_strv_builder_end(command)};
}

GArray *mpiexec_read(char **words, GStrvBuilder *options) {
  Reading reading = {options, g_array_new(FALSE, FALSE, sizeof(Part)), .part = part_new()};
  read_parts(&reading, words);
  if (reading.file != NULL && reading.parts->len > 0)
    mpiexec_refuse(reading.file, "the programs are in this file, so the command line may name none");
  if (reading.file != NULL) read_file(&reading);
  const Part *rest = &reading.part;
  if (reading.parts->len == 0 || rest->ranks != NULL || rest->directory != NULL || rest->variables->len > 0)
    mpiexec_refuse(reading.file != NULL ? reading.file : "the command line", "it ends before it names a program");
  GArray *programs = g_array_new(FALSE, FALSE, sizeof(MpiexecProgram));
  for (guint index = 0; index < reading.parts->len; index++) {
    MpiexecProgram program = program_of(&g_array_index(reading.parts, Part, index), reading.parts->len == 1);
    g_array_append_val(programs, program);
  }
  return programs;
}

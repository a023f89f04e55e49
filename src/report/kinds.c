// Tells a call's kind by its name.
#include "report/kinds.h"

static bool matches(const char *pattern, const char *call) {
  static GHashTable *compiled;
  if (compiled == NULL) compiled = g_hash_table_new(NULL, NULL);
  if (!g_hash_table_contains(compiled, pattern))
    g_hash_table_insert(compiled, (void *)pattern, g_regex_new(pattern, G_REGEX_ANCHORED, 0, NULL));
  return g_regex_match(g_hash_table_lookup(compiled, pattern), call, 0, NULL);
}

static Covers kind_of_call(const char *call) {
  if (matches("MPI_(I?[bsrBSR]?[Ss]end|I?[mM]?([Rr]ecv|[Pp]robe)|Psend|Precv|Parrived)", call))
    return COVERS_POINT_TO_POINT;
  if (matches("MPI_(R?([Pp]ut|[Aa]ccumulate|[Gg]et(_accumulate)?)(_c)?$|Fetch_and_op|Compare_and_swap|"
              "Win_(fence|flush|lock|unlock|post|start|complete|wait|test))",
              call))
    return COVERS_ONE_SIDED;
  if (g_str_has_prefix(call, "MPI_File_")) return COVERS_FILES;
  g_autofree char *collective = g_strdup(call + (matches("MPI_I", call) ? strlen("MPI_I") : strlen("MPI_")));
  if (g_str_has_suffix(collective, "_c")) *strrchr(collective, '_') = '\0';
  if (g_str_has_suffix(collective, "_init")) *strrchr(collective, '_') = '\0';
  return covers_named(collective);
}

KindTimes kind_times(const json_t *run) {
  KindTimes times = {0};
  Covers started = 0;
  double waiting = 0;
  size_t index = 0;
  const json_t *call = NULL;
  json_array_foreach(json_object_get(run, "calls"), index, call) {
    const char *name = text_at(call, "name");
    Covers kind = g_str_has_prefix(name, "MPI_") ? kind_of_call(name) : 0;
    if (kind != 0) times.seconds[__builtin_ctz(kind)] += number_at(call, "seconds");
    if (matches("MPI_(I[a-z]|R(put|get|acc)|.*_init(_c)?$)", name)) started |= kind;
    if (matches("MPI_(Wait|Test|Start|Request_get_status)", name)) waiting += number_at(call, "seconds");
  }
  for (int bit = 0; bit < MOST_KINDS; bit++) times.seconds[bit] += (started >> bit & 1) * waiting;
  times.seconds[__builtin_ctz(COVERS_MEMORY)] = number_at(json_object_get(run, "time"), "contention_seconds");
  return times;
}

// Sorts the bursts of a real machine's trace by their sites, for compute/profile/real.c.
#include "compute/profile/file.h"
#include "compute/profile/real.h"
#include "recorder/recording.h"
#include "replay/real.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_BURSTS = 1 << 16 }; // of a rank at one site
enum { HEAD_BYTES = 4096 };

typedef struct {
  Script *script;
  GHashTable *sites; // from each key to an array of times for each rank
  IntMap by_calls;   // the same, by a digest of the two calls
} Sorting;

typedef struct {
  GQuark name;
  const char *source; // or NULL
} CallAt;

static bool is_trace(const char *path) {
  char head[HEAD_BYTES] = "";
  gzFile file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? gzopen(path, "rbe") : NULL;
  if (file == NULL) return false;
  gzread(file, head, sizeof head - 1);
  gzclose(file);
  return g_regex_match_simple("^(\xEF\xBB\xBF)?[ \t]*smpi3-(trace|recording)", head, G_REGEX_RAW | G_REGEX_MULTILINE,
                              0);
}

static CallAt place_of(const Script *script, Position position, char *rest) {
  char *remark = strstr(rest, " @");
  CallAt place = {g_quark_from_string(word_take(&rest)), NULL};
  if (remark == NULL) return place;
  remark += strlen(" @");
  const MapValue *site =
      int_map_find(&script->sites, word_integer(position, word_take(&remark), "the site", 0, INT32_MAX));
  place.source = site != NULL ? site->pointer : NULL;
  return place;
}

static GPtrArray *site_between(Sorting *sorting, CallAt from, CallAt to) {
  uint64_t digest =
      ((from.name * 0x9E3779B97F4A7C15U ^ (uintptr_t)from.source) * 0xBF58476D1CE4E5B9U ^ (uintptr_t)to.source) *
      0x9E3779B97F4A7C15U;
  MapValue *known = int_map_at(&sorting->by_calls, (int64_t)(digest >> 2));
  if (known->pointer != NULL) return known->pointer;
  GPtrArray *site = known->pointer = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (RankId rank = 0; rank < sorting->script->ranks; rank++)
    g_ptr_array_add(site, g_array_new(FALSE, FALSE, sizeof(SimTime)));
  g_autofree char *after = g_strconcat("MPI_", g_quark_to_string(from.name), NULL);
  g_hash_table_insert(sorting->sites, (void *)site_name_key(site_name_from(after, from.source, to.source)), site);
  return site;
}

// Two calls have no burst between them only where the recording was paused.
static void sort_rank(Sorting *sorting, RankId rank) {
  CallAt last = {0};
  SimTime time = 0;
  Position position;
  for (char *line; (line = script_next_line(sorting->script, rank, &position)) != NULL;) {
    if (g_str_has_prefix(line, "burst ")) {
      word_take(&line);
      time = time_bounded((double)time + (double)word_nanoseconds(position, word_take(&line)));
    } else if (g_ascii_isupper(line[0])) {
      CallAt next = place_of(sorting->script, position, line);
      GArray *times = last.name != 0 && time > 0 ? site_between(sorting, last, next)->pdata[rank] : NULL;
      if (times != NULL && times->len < MOST_BURSTS) g_array_append_val(times, time);
      last = next;
      time = 0;
    }
  }
}

static void add_site(void *key, void *site, void *all) {
  const GPtrArray *ranks = site;
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aax"));
  for (guint rank = 0; rank < ranks->len; rank++) {
    const GArray *times = ranks->pdata[rank];
    g_variant_builder_add_value(
        &builder, g_variant_new_fixed_array(G_VARIANT_TYPE_INT64, times->data, times->len, sizeof(SimTime)));
  }
  g_variant_builder_add(all, "{saax}", key, &builder);
}

// The descriptor stays open in the program that this process becomes.
static char *save(GVariant *bursts) {
  int descriptor = memfd_create("smpi3-bursts", 0);
  FILE *file = descriptor >= 0 ? fdopen(dup(descriptor), "w") : NULL;
  if (file == NULL || fwrite(REAL_BURSTS_MAGIC, sizeof REAL_BURSTS_MAGIC - 1, 1, file) != 1 ||
      fwrite(g_variant_get_data(bursts), g_variant_get_size(bursts), 1, file) != 1 || fclose(file) != 0)
    trace_refuse("--profile: cannot keep the trace's bursts: %s", g_strerror(errno));
  return g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
}

char *profile_prepare(char *path) {
  if (path == NULL || !is_trace(path)) return path;
  Script *script = script_load(path);
  if (!script->origin.is_real)
    trace_refuse("--profile: %s is a trace from the simulator; give one from `smpi3 record`, or a profile", path);
  int preempted = script->origin.preempted;
  g_autofree char *warning = preempted > 0 ? g_strdup_printf("--profile: " PREEMPTED_WARNING, preempted) : g_strdup("");
  g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  Sorting sorting = {script, .sites = sites};
  for (RankId rank = 0; rank < script->ranks; rank++) sort_rank(&sorting, rank);
  int_map_clear(&sorting.by_calls);
  GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{saax}"));
  g_hash_table_foreach(sites, add_site, &all);
  g_autofree char *name = g_utf8_make_valid(path, -1);
  g_autoptr(GVariant) bursts = g_variant_new(REAL_BURSTS_TYPE, name, script->ranks, warning, &all);
  return save(bursts);
}

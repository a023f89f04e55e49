// Keeps the algorithms, and checks what a plug-in declares before it is trusted.
#include "smpi3/coll/selection/catalogue.h"

#include "smpi3/coll/selection/msccl/msccl.h"
#include "smpi3/coll/selection/parameters.h"

#include <gmodule.h>
#include <string.h>

// No plug-in may have these names. It replaces any other shipped algorithm, since it may be older than that one, so
// this list must never grow.
static const char *const reserved[] = {"binary",
                                       "binomial",
                                       "bruck",
                                       "butterfly",
                                       "chain",
                                       "dissemination",
                                       "double-binary",
                                       "gather-bcast",
                                       "intergroup",
                                       "k-nomial",
                                       "linear",
                                       "neighbor-exchange",
                                       "node-aware",
                                       "pairwise",
                                       "rabenseifner",
                                       "recursive-doubling",
                                       "recursive-halving",
                                       "reduce-bcast",
                                       "reduce-scatterv",
                                       "ring",
                                       "scatter-allgather",
                                       "scatter-ring",
                                       "segmented-ring",
                                       "throttled"};

static GPtrArray *catalogue; // the shipped algorithms, and then the plug-ins'
static guint shipped_count;

void catalogue_add(const Smpi3Algorithm *algorithms, size_t count) {
  if (catalogue == NULL) catalogue = g_ptr_array_new();
  for (size_t index = 0; index < count; index++) g_ptr_array_add(catalogue, (void *)&algorithms[index]);
  shipped_count = catalogue->len;
}

unsigned catalogue_size(void) { return catalogue->len; }

bool catalogue_truncate(unsigned size) {
  bool has_more = catalogue->len > size;
  g_ptr_array_set_size(catalogue, (int)size);
  return has_more;
}

static char plain_letter(char letter) { return (char)(letter == '_' ? '-' : g_ascii_tolower(letter)); }

bool same_name(const char *one, const char *other) {
  for (; plain_letter(*one) == plain_letter(*other); one++, other++)
    if (*one == '\0') return true;
  return false;
}

static const Smpi3Algorithm *last_from(guint first, unsigned collectives, const char *name) {
  for (guint index = catalogue->len; index-- > first;) {
    const Smpi3Algorithm *algorithm = catalogue->pdata[index];
    if (algorithm->collectives & collectives && same_name(algorithm->name, name)) return algorithm;
  }
  return NULL;
}

const Smpi3Algorithm *catalogue_find(Smpi3Collective collective, const char *name) {
  return last_from(0, collective, name);
}

static int by_name(const void *one, const void *other) {
  return strcmp((*(const Smpi3Algorithm *const *)one)->name, (*(const Smpi3Algorithm *const *)other)->name);
}

GPtrArray *catalogue_list(unsigned collectives) {
  GPtrArray *list = g_ptr_array_new();
  for (guint index = 0; index < catalogue->len; index++) {
    const Smpi3Algorithm *algorithm = catalogue->pdata[index];
    if (last_from(index, algorithm->collectives & collectives, algorithm->name) == algorithm)
      g_ptr_array_add(list, (void *)algorithm);
  }
  g_ptr_array_sort(list, by_name);
  return list;
}

bool is_name(const char *name) {
  return name != NULL && name[0] != '\0' && name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")] == '\0';
}

static bool is_one_collective(unsigned collectives) {
  return __builtin_popcount(collectives) == 1 && collectives & ALL_COLLECTIVES;
}

static bool is_taken(const Smpi3Algorithm *algorithm) {
  bool is_reserved = false;
  for (size_t index = 0; index < G_N_ELEMENTS(reserved); index++)
    is_reserved |= same_name(algorithm->name, reserved[index]);
  return same_name(algorithm->name, "auto") ||
         last_from(is_reserved ? 0 : shipped_count, algorithm->collectives, algorithm->name) != NULL;
}

static const char *fault_of(const Smpi3Algorithm *algorithm) {
  if (!is_name(algorithm->name)) return "needs a name of letters, digits and hyphens";
  if (algorithm->collectives == 0 || algorithm->collectives & ~ALL_COLLECTIVES) return "names no known collective";
  if (algorithm->build == NULL) return "has no build function";
  if (algorithm->radix < 0 || algorithm->window < 0 || algorithm->segment < 0) return "has a negative default";
  for (int index = 0; index < SMPI3_MAX_STAGES; index++)
    if (algorithm->stages[index].name != NULL && !is_one_collective(algorithm->stages[index].collective))
      return "has a stage that is not one collective";
  if (is_taken(algorithm)) return "has a name that is taken";
  return parameters_fault(algorithm);
}

// Version 1 had the same calls, and descriptors that end before `parameters`.
static const Smpi3Plugin *brought_up_to_date(const Smpi3Plugin *plugin) {
  static GHashTable *known;
  if (plugin->abi != 1) return plugin;
  if (known == NULL) known = g_hash_table_new(NULL, NULL);
  if (g_hash_table_contains(known, plugin)) return g_hash_table_lookup(known, plugin);
  size_t old_size = offsetof(Smpi3Algorithm, parameters);
  Smpi3Algorithm *algorithms = g_new0(Smpi3Algorithm, plugin->count);
  for (int index = 0; index < plugin->count; index++)
    memcpy(&algorithms[index], (const char *)plugin->algorithms + old_size * (size_t)index, old_size);
  Smpi3Plugin *current = g_memdup2(&(Smpi3Plugin){SMPI3_COLLECTIVE_ABI, plugin->count, algorithms}, sizeof *current);
  g_hash_table_insert(known, (void *)plugin, current);
  return current;
}

static char *add_plugin(const char *path, const Smpi3Plugin *plugin) {
  if (plugin->abi != SMPI3_COLLECTIVE_ABI)
    return g_strdup_printf("%s was built for version %d of smpi3/collective.h, and this is version %d; build it again",
                           path, plugin->abi, SMPI3_COLLECTIVE_ABI);
  for (int index = 0; index < plugin->count; index++) {
    const Smpi3Algorithm *algorithm = &plugin->algorithms[index];
    if (g_ptr_array_find(catalogue, algorithm, NULL)) continue;
    const char *fault = fault_of(algorithm);
    if (fault != NULL)
      return g_strdup_printf("%s: algorithm %d (%s) %s", path, index + 1,
                             algorithm->name != NULL ? algorithm->name : "unnamed", fault);
    g_ptr_array_add(catalogue, (void *)algorithm);
  }
  return NULL;
}

const Smpi3Plugin *catalogue_load(const char *path, char **error) {
  g_autofree char *lower_case = g_ascii_strdown(path, -1);
  if (g_str_has_suffix(lower_case, ".xml")) {
    const Smpi3Plugin *schedule = msccl_load(path, error);
    return schedule != NULL && (*error = add_plugin(path, schedule)) == NULL ? schedule : NULL;
  }
  // A bare name would be sought among the system's libraries.
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  GModule *module = g_module_open(absolute, G_MODULE_BIND_LOCAL);
  void *plugin = NULL;
  if (module == NULL)
    *error = g_strdup_printf("cannot load the plug-in: %s", g_module_error());
  else if (!g_module_symbol(module, "smpi3_collective_plugin", &plugin))
    *error = g_strdup_printf("%s is not a collective plug-in: its source lacks SMPI3_ALGORITHMS", path);
  else
    *error = add_plugin(path, plugin = (void *)brought_up_to_date(plugin));
  return *error == NULL ? plugin : NULL;
}

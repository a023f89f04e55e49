// Looks where the dynamic linker would have, had we not come first.
#include "ranks/process/threads/runtimes.h"

#include "ranks/process/threads/crew.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

_Thread_local const void *region_code;

static bool is_ours(const void *address) {
  Dl_info object, own;
  return dladdr(address, &object) != 0 && dladdr((void *)is_ours, &own) != 0 && object.dli_fbase == own.dli_fbase;
}

// In a library and those that it needs. It stays loaded, since we keep the answer.
static void *find_in(const char *path, const char *name) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD), *function = library != NULL ? dlsym(library, name) : NULL;
  if (function != NULL && !is_ours(function)) return function;
  if (library != NULL) dlclose(library);
  return NULL;
}

static void *find_near(const void *address, const char *name) {
  Dl_info object;
  return address != NULL && dladdr(address, &object) != 0 ? find_in(object.dli_fname, name) : NULL;
}

static Entry *entry_new(void *function) {
  Entry entry = {(RuntimeFunction *)function, find_near(function, "__kmpc_fork_call") != NULL};
  return g_memdup2(&entry, sizeof entry);
}

static void *find_anywhere(const char *name) {
  for (const struct link_map *object = _r_debug.r_map; object != NULL; object = object->l_next) {
    void *function = find_in(object->l_name, name);
    if (function != NULL) return function;
  }
  fprintf(stderr, "smpi3: the program calls %s, but no OpenMP runtime is loaded\n", name);
  _exit(127);
}

typedef struct {
  const Symbol *symbol;
  const void *caller, *region;
  const Entry *entry;
} Known;

static guint hash_known(const void *data) {
  const Known *known = data;
  return g_direct_hash(known->symbol) ^ g_direct_hash(known->caller) ^ g_direct_hash(known->region) >> 3;
}

static gboolean known_equal(const void *a, const void *b) { return memcmp(a, b, offsetof(Known, entry)) == 0; }

// The table allocates, so the crew's lock, which the holder of an allocator's may need, cannot guard it.
static const Entry *find_local(const Symbol *symbol, const void *caller) {
  static GHashTable *table;
  static GMutex lock;
  Known wanted = {symbol, caller, region_code, NULL};
  g_mutex_lock(&lock);
  const Known *known = table != NULL ? g_hash_table_lookup(table, &wanted) : NULL;
  g_mutex_unlock(&lock);
  if (known != NULL) return known->entry;
  void *function = find_near(caller, symbol->name);
  if (function == NULL) function = find_near(region_code, symbol->name);
  wanted.entry = entry_new(function != NULL ? function : find_anywhere(symbol->name));
  g_mutex_lock(&lock);
  if (table == NULL) table = g_hash_table_new(hash_known, known_equal);
  g_hash_table_add(table, g_memdup2(&wanted, sizeof wanted));
  g_mutex_unlock(&lock);
  return wanted.entry;
}

// Searching is slow, and no part of the program's work.
const Entry *runtime_find(Symbol *symbol, const void *caller) {
  const Entry *entry = symbol->global;
  if (entry != NULL) return entry;
  bool is_stopped = thread_stop();
  // Before glibc 2.36, RTLD_NEXT gives a function's oldest version.
  void *function = symbol->is_local ? NULL : find_near(dlsym(RTLD_NEXT, symbol->name), symbol->name);
  symbol->is_local = function == NULL;
  entry = function != NULL ? entry_new(function) : find_local(symbol, caller);
  if (function != NULL) symbol->global = entry;
  if (is_stopped) thread_go_on(0);
  return entry;
}

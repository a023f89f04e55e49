// Finds where the program made a call. Fortran's calls come through its bindings, whose frames must be passed.
// Unwinding takes microseconds, so it is done once, and tells how far up the stack each next return address lies.
#include "base/int_map.h"
#include "recorder/library/call.h"
#include "recorder/library/lines.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdlib.h>
#include <unwind.h>

typedef enum { OWNER_PROGRAM, OWNER_BINDINGS, OWNER_LIBRARY } Owner;

// Of a return address.
typedef struct {
  Owner owner;
  int number;         // of the program's site
  ptrdiff_t distance; // for another: in words to the next return address, or 0
} Caller;

static IntMap callers;

static Owner owner_of(const char *path) {
  static const char *const libraries[] = {"libmpi", "libpmpi", "libfmpich", "mca_", "libmca_", "libsmpi3_record"};
  static const char *const bindings[] = {"fort", "fmpich", "mpifh", "usempi", "cxx"};
  const char *name = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
  Owner owner = OWNER_PROGRAM;
  for (size_t index = 0; index < G_N_ELEMENTS(libraries); index++)
    if (g_str_has_prefix(name, libraries[index])) owner = OWNER_LIBRARY;
  for (size_t index = 0; owner == OWNER_LIBRARY && index < G_N_ELEMENTS(bindings); index++)
    if (strstr(name, bindings[index]) != NULL) owner = OWNER_BINDINGS;
  return owner;
}

static int announce_site(const struct link_map *object, Word address) {
  static int count;
  static Words line;
  g_autofree char *path = realpath(object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe", NULL);
  words_put_text(words_clear(&line), "site ");
  spell_number(&line, ++count);
  words_put_char(&line, ' ');
  spell_hexadecimal(&line, address - 1 - object->l_addr);
  words_put_char(&line, ' ');
  spell_quoted(&line, path != NULL ? path : object->l_name);
  part_add(&line, NULL);
  return count;
}

static Caller *known_caller(Word address) {
  const MapValue *known = int_map_find(&callers, (int64_t)(address & INT64_MAX / 2));
  return known != NULL ? known->pointer : NULL;
}

static Caller *caller_at(Word address) {
  Caller *caller = known_caller(address);
  if (caller != NULL) return caller;
  int_map_at(&callers, (int64_t)(address & INT64_MAX / 2))->pointer = caller = g_new0(Caller, 1);
  Dl_info unused;
  struct link_map *object = NULL;
  if (dladdr1(word_pointer(address), &unused, (void **)&object, RTLD_DL_LINKMAP) == 0) return caller;
  caller->owner = owner_of(object->l_name);
  if (caller->owner == OWNER_PROGRAM) caller->number = announce_site(object, address);
  return caller;
}

typedef struct {
  Word first;       // the return address from which on the frames count
  Caller *caller;   // the last of those, or NULL
  const Word *slot; // of its address; for the first, the exported function's frame
} Walk;

// A return address is kept a little below the frame that it returns to.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data) {
  Walk *walk = data;
  Word address = _Unwind_GetIP(context);
  if (walk->caller == NULL) {
    if (address == walk->first) walk->caller = caller_at(address);
    return _URC_NO_REASON;
  }
  const Word *slot = (const Word *)word_pointer(_Unwind_GetCFA(context)) - 1;
  while (slot > walk->slot && *slot != address) slot--;
  walk->caller->distance = MAX(slot - walk->slot, 0);
  walk->slot = slot;
  walk->caller = caller_at(address);
  return walk->caller->owner == OWNER_PROGRAM ? _URC_END_OF_STACK : _URC_NO_REASON;
}

int site_of(const void *return_address, const Word *frame, bool is_nested) {
  const Caller *caller = caller_at((Word)return_address);
  if (is_nested) return caller->owner == OWNER_LIBRARY ? SITE_IN_LIBRARY : 0;
  for (const Word *slot = frame; caller != NULL && caller->owner != OWNER_PROGRAM;)
    caller = caller->distance > 0 ? known_caller(*(slot += caller->distance)) : NULL;
  if (caller != NULL) return caller->number;
  Walk walk = {(Word)return_address, .slot = frame};
  _Unwind_Backtrace(visit_frame, &walk);
  return walk.caller != NULL ? walk.caller->number : 0;
}

// The counterpart of smpi3/record/spelling.c.
#include "replay/actions.h"

// No buffer is touched, so any address serves. Those of a call's fields lie far apart.
#define MADE_UP_ADDRESS(field) ((void *)((uintptr_t)((field) + 1) << 40)) // NOLINT(replayed-no-int-to-ptr)

enum { FEW_REQUESTS = 1024, NAME_BITS = 31, NO_MESSAGE_HAS_TAG = INT32_MAX, FRACTION_DIGITS = 3 };

typedef struct {
  const Names *names;
  Position position;
  const Field *field;
} Context;

SimTime word_nanoseconds(Position position, const char *word) {
  if (word == NULL) trace_refuse_at(position, "the time is missing");
  SimTime time = 0;
  int decimals = -1;
  const char *each = word;
  for (; time <= TIME_HORIZON / 10 && decimals < FRACTION_DIGITS; each++) {
    if (*each == '.' && decimals < 0) {
      decimals = 0;
    } else if (g_ascii_isdigit(*each)) {
      time = 10 * time + (*each - '0');
      decimals += decimals >= 0;
    } else {
      break;
    }
  }
  for (decimals = MAX(decimals, 0); decimals < FRACTION_DIGITS && time <= TIME_HORIZON / 10; decimals++) time *= 10;
  if (*each != '\0' || !g_ascii_isdigit(*word) || decimals < FRACTION_DIGITS)
    trace_refuse_at(position, "the time is '%.40s', but must be nanoseconds, such as 1500 or 12.125, up to 50 days",
                    word);
  return time;
}

static int64_t read_number(const Context *context, const char *word) {
  bool is_wide = context->field->wide;
  return word_integer(context->position, word, context->field->name, is_wide ? INT64_MIN : INT32_MIN,
                      is_wide ? INT64_MAX : INT32_MAX);
}

// ---- Handles

static const PredefinedHandle *find_predefined(HandleKind kind, const char *word) {
  static GHashTable *tables[HANDLE_SESSION + 1];
  static const PredefinedHandle *last[HANDLE_SESSION + 1];
  if (last[kind] != NULL && strcmp(last[kind]->name, word) == 0) return last[kind];
  if (tables[kind] == NULL) {
    tables[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    for (const PredefinedHandle *each = predefined_handles; each->name != NULL; each++)
      if (each->kind == kind) g_hash_table_insert(tables[kind], (void *)each->name, (void *)each);
  }
  return last[kind] = g_hash_table_lookup(tables[kind], word);
}

// FEW_REQUESTS or more for any other name.
static uint64_t request_number(Name name) { return (uint64_t)(name - ((Name)HANDLE_REQUEST << NAME_BITS)); }

static bool find_name(const Names *names, Name name, int *handle) {
  uint64_t number = request_number(name);
  if (number < FEW_REQUESTS) return number < (uint64_t)names->request_room && (*handle = names->requests[number]) != 0;
  const MapValue *known = int_map_find(&names->handles, name);
  if (known != NULL) *handle = (int)known->pair[0];
  return known != NULL;
}

static void give_name(Names *names, Name name, int handle) {
  uint64_t number = request_number(name);
  if (number >= FEW_REQUESTS) {
    if (name != NO_NAME) *int_map_at(&names->handles, name) = (MapValue){.pair = {(uint32_t)handle, 0}};
    return;
  }
  if ((int)number >= names->request_room) {
    int room = 2 * (int)number + 2;
    names->requests = g_renew(int, names->requests, room);
    while (names->request_room < room) names->requests[names->request_room++] = 0;
  }
  names->requests[number] = handle;
}

// Returns the handle, unless the call is to make it.
static int read_handle(const Context *context, const char *word, Name *name) {
  const Field *field = context->field;
  const char *prefix = handle_prefix(field->handle_kind), *digits = word;
  for (; *prefix != '\0' && *digits == *prefix; prefix++) digits++;
  if (*prefix != '\0' || !g_ascii_isdigit(*digits)) {
    const PredefinedHandle *predefined = find_predefined(field->handle_kind, word);
    if (predefined == NULL)
      trace_refuse_at(context->position, "%s is '%.40s', but must be a predefined handle or a name such as %s0",
                      field->name, word, handle_prefix(field->handle_kind));
    *name = NO_NAME;
    return predefined->handle;
  }
  *name = (Name)field->handle_kind << NAME_BITS | word_integer(context->position, digits, field->name, 0, INT32_MAX);
  if (field->direction == DIRECTION_OUT) return 0;
  int handle = 0;
  if (!find_name(context->names, *name, &handle))
    trace_refuse_at(context->position, "%s is %s, which no earlier call has made", field->name, word);
  return handle;
}

bool name_is_marked(const Names *names, Name name) {
  return name != NO_NAME && int_map_find(&names->handles, name)->pair[1];
}

void name_mark(Names *names, Name name, bool mark) {
  if (name != NO_NAME) int_map_at(&names->handles, name)->pair[1] = mark;
}

// ---- Arrays

static int64_t count_elements(const Context *context, const char *word) {
  int64_t count = 1;
  for (const char *each = word; *each != '\0' && count <= LONGEST_ARRAY; each++) {
    if (*each == ',') count++;
    if (*each == '*') count += CLAMP(g_ascii_strtoll(each + 1, NULL, 10), 1, LONGEST_ARRAY + 1) - 1;
  }
  const Field *field = context->field;
  if (count > LONGEST_ARRAY) trace_refuse_at(context->position, "%s has more than 67,108,864 elements", field->name);
  if (count % field->group != 0) trace_refuse_at(context->position, "%s must hold triples of numbers", field->name);
  return count;
}

static void read_array(Arguments *arguments, int index, const Context *context, char *word) {
  const Field *field = context->field;
  Value *value = &arguments->values[index];
  int64_t count = count_elements(context, word), at = 0;
  void *numbers = g_malloc_n((gsize)count, field->wide ? sizeof(int64_t) : sizeof(int));
  Name *names = field->role == ROLE_HANDLE && field->direction != DIRECTION_IN ? g_new(Name, count) : NULL;
  for (char *run; (run = strsep(&word, ",")) != NULL;) {
    const char *element = strsep(&run, "*");
    Name name = NO_NAME;
    int64_t number = field->role == ROLE_HANDLE ? read_handle(context, element, &name) : read_number(context, element);
    int64_t end = at + (run != NULL ? word_integer(context->position, run, "a run's length", 1, count - at) : 1);
    for (; at < end; at++) {
      if (names != NULL) names[at] = name;
      if (field->wide)
        ((int64_t *)numbers)[at] = number;
      else
        ((int *)numbers)[at] = (int)number;
    }
  }
  *value = (Value){.pointer = numbers, .length = count / field->group, .owned = numbers};
  arguments->names[index].all = names;
  arguments->names[index].count = names != NULL ? count : 0;
}

// ---- Single values

static void *read_address(const Context *context, const char *word, int index) {
  if (word[0] == '-' && word[1] == '\0') return MADE_UP_ADDRESS(index);
  uintptr_t address = 0;
  const char *digit = word[0] == '0' && word[1] == 'x' ? word + 2 : word;
  for (const char *first = digit; digit > word && digit < first + 2 * sizeof address && g_ascii_isxdigit(*digit);
       digit++)
    address = address << 4 | (uintptr_t)(*digit <= '9' ? *digit - '0' : (*digit | ('a' - 'A')) - 'a' + 10);
  if (*digit == '\0' && digit > word + 2) return (void *)address; // NOLINT(replayed-no-int-to-ptr)
  if (g_str_equal(word, "IN_PLACE")) return MPI_IN_PLACE;
  if (g_str_equal(word, "AUTOMATIC")) return MPI_BUFFER_AUTOMATIC;
  trace_refuse_at(context->position, "%s is '%.40s', but must be -, IN_PLACE or an address such as 0x1000",
                  context->field->name, word);
}

// A wildcard that matched nothing must not take a message now that another receive is to have.
static int64_t read_party(Arguments *arguments, const Context *context, const char *word) {
  bool is_tag = context->field->role == ROLE_TAG;
  int any = is_tag ? MPI_ANY_TAG : MPI_ANY_SOURCE;
  if (word[0] == '?' && word[1] != '\0') {
    int64_t matched = word_integer(context->position, word + 1, context->field->name, 0, INT32_MAX);
    return arguments->free_wildcards ? any : matched;
  }
  if (word[0] == '?') {
    arguments->matches_nothing = !arguments->free_wildcards;
    return any;
  }
  if (word[0] < 'A') return word_integer(context->position, word, context->field->name, 0, INT32_MAX);
  if (g_str_equal(word, "ANY")) return any;
  if (!is_tag && g_str_equal(word, "NOBODY")) return MPI_PROC_NULL;
  return !is_tag && g_str_equal(word, "ROOT") ? MPI_ROOT : read_number(context, word);
}

static bool read_flag(const Context *context, const char *word) {
  if (!g_str_equal(word, "yes") && !g_str_equal(word, "no"))
    trace_refuse_at(context->position, "the flag is '%.40s', but must be yes or no", word);
  return word[0] == 'y';
}

static void read_word(Arguments *arguments, int index, const Context *context, char *word) {
  Value *value = &arguments->values[index];
  const Field *field = context->field;
  if (field->role == ROLE_WEIGHTS && g_str_equal(word, "UNWEIGHTED")) {
    value->pointer = MPI_UNWEIGHTED;
  } else if (field->group > 0) {
    value->pointer = field->role == ROLE_WEIGHTS ? MPI_WEIGHTS_EMPTY : NULL;
    if (!g_str_equal(word, "-")) read_array(arguments, index, context, word);
  } else if (field->role == ROLE_ADDRESS) {
    value->pointer = read_address(context, word, index);
  } else if (field->role == ROLE_TEXT) {
    value->pointer = value->owned = word_text(context->position, word, field->name);
  } else if (field->role == ROLE_FLAG) {
    arguments->flag = read_flag(context, word);
  } else if (field->role == ROLE_HANDLE) {
    value->number = read_handle(context, word, &arguments->names[index].one);
  } else {
    value->number = field->role == ROLE_NUMBER ? read_number(context, word) : read_party(arguments, context, word);
  }
}

// It stands for a program's operation or a generalised request's callbacks.
static int do_nothing(void) { return MPI_SUCCESS; }

static void *unseen_pointer(Role role) {
  static int64_t unread[MPI_MAX_DATAREP_STRING];
  return role == ROLE_STATUS ? MPI_STATUS_IGNORE : role == ROLE_CALLBACK ? (void *)do_nothing : (void *)unread;
}

void arguments_read(Arguments *arguments, const Names *names, Position position, char **rest) {
  arguments->flag = true;
  arguments->matches_nothing = false;
  for (int index = 0; index < arguments->field_count; index++) {
    Value *value = &arguments->values[index];
    *value = (Value){.pointer = &value->number};
    arguments->names[index].one = NO_NAME;
    arguments->names[index].all = NULL;
    arguments->names[index].count = 0;
  }
  int tag = -1;
  for (int index = 0; index < arguments->field_count; index++) {
    const Field *field = &arguments->fields[index];
    if (field->role >= ROLE_UNSEEN) {
      arguments->values[index].pointer = unseen_pointer(field->role);
      continue;
    }
    char *word = word_take(rest);
    if (word == NULL) trace_refuse_at(position, "the line ends before the call's %s", field->name);
    read_word(arguments, index, &(Context){names, position, field}, word);
    if (field->role == ROLE_TAG) tag = index;
  }
  if (tag >= 0 && arguments->matches_nothing && arguments->flag && arguments->values[tag - 1].number != MPI_PROC_NULL)
    arguments->values[tag].number = NO_MESSAGE_HAS_TAG;
}

// ---- After the call

// The arrays of the request that had this name before can go, unless a trace has left it running.
static void keep_arrays(Arguments *arguments, Names *names, Name request) {
  MapValue *earlier = request != NO_NAME ? int_map_find(&names->arrays, request) : NULL;
  if (earlier != NULL) {
    int handle = 0;
    if (find_name(names, request, &handle) && handle == MPI_REQUEST_NULL) g_slist_free_full(earlier->pointer, g_free);
    int_map_remove(&names->arrays, request);
  }
  GSList *arrays = NULL;
  for (int index = 0; index < arguments->field_count; index++)
    if (arguments->values[index].owned != NULL)
      arrays = g_slist_prepend(arrays, g_steal_pointer(&arguments->values[index].owned));
  if (arrays != NULL && request != NO_NAME) int_map_at(&names->arrays, request)->pointer = arrays;
}

// A datatype's handle may outlive MPI_Type_free, so only requests, messages and sessions lose their names.
static void name_results(Arguments *arguments, Names *names, int index) {
  const Field *field = &arguments->fields[index];
  const Value *value = &arguments->values[index];
  if (field->direction == DIRECTION_INOUT && field->handle_kind < HANDLE_MESSAGE) return;
  Name name = arguments->names[index].one;
  if (field->direction == DIRECTION_OUT && field->handle_kind == HANDLE_REQUEST) keep_arrays(arguments, names, name);
  give_name(names, name, (int)value->number);
  for (int64_t at = 0; at < MIN(arguments->names[index].count, value->length); at++)
    give_name(names, arguments->names[index].all[at], ((const int *)value->pointer)[at]);
}

void arguments_finish(Arguments *arguments, Names *names) {
  for (int index = 0; index < arguments->field_count; index++)
    if (arguments->fields[index].role == ROLE_HANDLE && arguments->fields[index].direction != DIRECTION_IN)
      name_results(arguments, names, index);
  for (int index = 0; index < arguments->field_count; index++) {
    if (arguments->values[index].owned != NULL) g_free(arguments->values[index].owned);
    if (arguments->names[index].all != NULL) g_free(arguments->names[index].all);
  }
}

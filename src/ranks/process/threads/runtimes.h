// Finds the OpenMP runtime's own version of a function that we replace. A process may hold several runtimes, which are
// then outside the global scope, as those of Python's modules are.
#ifndef SMPI3_RANKS_PROCESS_THREADS_RUNTIMES_H
#define SMPI3_RANKS_PROCESS_THREADS_RUNTIMES_H

#include <stdatomic.h>
#include <stdbool.h>

// The runtimes' functions take only integers and pointers, and no more than this. Passing on more words than the caller
// gave does no harm, so one signature serves for all.
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
#define PASS_WORDS_AFTER_TWO c, d, e, f, g, h, i, j, k, l
#define PASS_WORDS a, b, PASS_WORDS_AFTER_TWO

typedef long RuntimeFunction(WORDS);

typedef struct {
  RuntimeFunction *call;
  bool has_tool_interface; // through which it reports its regions, barriers and tasks already
} Entry;

typedef struct {
  const char *name;
  _Atomic(const Entry *) global;
  atomic_bool is_local;
} Symbol;

// For the runtime that the code at `caller` uses.
const Entry *runtime_find(Symbol *symbol, const void *caller);

// Defines a replacement whose `statements` see the runtime's function as `entry`.
#define REPLACE(function, caller, ...)                                                                                 \
  EXPORTED long function(WORDS);                                                                                       \
  EXPORTED __attribute__((no_sanitize("address"))) long function(WORDS) {                                              \
    static Symbol symbol = {.name = #function};                                                                        \
    const Entry *entry = runtime_find(&symbol, caller);                                                                \
    __VA_ARGS__                                                                                                        \
  }

// For a function that deals out work.
#define DEALS(function)                                                                                                \
  REPLACE(function, __builtin_return_address(0),                                                                       \
          return BRACKETED(team_ask_for_work(), entry->call(PASS_WORDS), thread_go_on(0));)

// The code of the region that this thread is in. After a tail call it is all that tells the runtime.
extern _Thread_local const void *region_code;

#endif

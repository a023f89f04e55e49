// Brackets for the C library's functions that wait for another thread, or wake one.
#ifndef SMPI3_RANKS_PROCESS_THREADS_POSIX_H
#define SMPI3_RANKS_PROCESS_THREADS_POSIX_H

#include <stdbool.h>

typedef enum { WAIT_SURELY = 0, WAIT_PERHAPS = 1, WAIT_WITH_TIME_OUT = 2 } WaitKind;

// The end is needed only if the beginning returns true. `mutex` is free during the wait, or is NULL.
bool wait_begin(const void *object, const void *mutex, WaitKind kind);
void wait_end(const void *mutex);
void wait_time_out(const void *mutex); // in its place, if nobody has ended the wait
bool wake_begin(const void *object);
void wake_end(void);
bool lock_begin(const void *lock);
void lock_end(const void *lock);
void read_lock_end(const void *lock);
bool unlock_begin(const void *lock); // it ends with `wake_end`

#define BRACKETED(begin, call, end)                                                                                    \
  __extension__({                                                                                                      \
    bool has_begun = begin;                                                                                            \
    __auto_type outcome = call;                                                                                        \
    if (has_begun) end;                                                                                                \
    outcome;                                                                                                           \
  })

#define WAITING(object, mutex, kind, call) BRACKETED(wait_begin(object, mutex, kind), call, wait_end(mutex))
#define WAKING(object, call) BRACKETED(wake_begin(object), call, wake_end())

#endif

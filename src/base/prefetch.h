// Asks the host to bring memory into its caches. Any address will do.
#ifndef SMPI3_BASE_PREFETCH_H
#define SMPI3_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

static inline __attribute__((always_inline)) void prefetch_range(const void *base, ptrdiff_t from, ptrdiff_t to) {
#pragma GCC unroll 32
  for (ptrdiff_t at = from; at < to - 1 + CACHE_LINE; at += CACHE_LINE)
    __builtin_prefetch(
        (void *)((uintptr_t)base + (uintptr_t)(at < to ? at : to - 1))); // NOLINT(performance-no-int-to-ptr)
}

#define PREFETCH(object) prefetch_range(object, 0, sizeof *(object))

#endif

// Recycles objects of one size, so that the hot path never calls the allocator. Memory stays with its pool.
#ifndef SMPI3_BASE_POOL_H
#define SMPI3_BASE_POOL_H

#include "base/arena.h"

#include <sanitizer/asan_interface.h>

typedef struct {
  size_t object_size;
  Arena *arena; // NULL for a pool that lasts as long as the process
  void *spare;  // each spare object begins with a pointer to the next
} Pool;

#define POOL_OF(Type)                                                                                                  \
  { .object_size = sizeof(Type) }

#define POOL_IN(owner, Type) ((Pool){.object_size = sizeof(Type), .arena = (owner)})

void *pool_grow(Pool *pool);

// The object is not zeroed.
static inline void *pool_take(Pool *pool) {
  void **object = pool->spare;
  if (object == NULL) return pool_grow(pool);
  ASAN_UNPOISON_MEMORY_REGION(object, pool->object_size);
  __builtin_prefetch(pool->spare = *object);
  return object;
}

static inline void pool_give(Pool *pool, void *object) {
  __builtin_memcpy(object, &pool->spare, sizeof pool->spare);
  pool->spare = object;
  ASAN_POISON_MEMORY_REGION(object, pool->object_size);
}

// Zeroed memory that is never freed, for state that lives as long as the process.
void *permanent_alloc(size_t size);

#endif

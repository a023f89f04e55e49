// Carves objects from slabs of the address space.
#include "base/arena.h"

#include "base/memory.h"
#include "base/pool.h"
#include "base/prefetch.h"

#include <sanitizer/lsan_interface.h>
#include <sys/mman.h>

#pragma weak __lsan_register_root_region
#pragma weak __lsan_unregister_root_region

enum { HUGE_PAGE = 2 << 20, SLAB_BYTES = 16 * HUGE_PAGE };

typedef struct {
  char *base;
  size_t used, size;
} Slab;

typedef struct {
  void *object;
  GDestroyNotify release;
} Adopted;

struct Arena {
  Slab *slab; // the newest
  GArray *adopted;
};

Arena *arena_new(void) {
  Arena *arena = g_new(Arena, 1);
  *arena = (Arena){.adopted = g_array_new(false, false, sizeof(Adopted))};
  return arena;
}

void *arena_adopt(Arena *arena, void *object, GDestroyNotify release) {
  g_array_append_vals(arena->adopted, &(Adopted){object, release}, 1);
  return object;
}

void arena_free(Arena *arena) {
  if (arena == NULL) return;
  for (guint index = arena->adopted->len; index-- > 0;) {
    Adopted adopted = g_array_index(arena->adopted, Adopted, index);
    adopted.release(adopted.object);
  }
  g_array_unref(arena->adopted);
  g_free(arena);
}

static void close_slab(Slab *slab) {
  if (__lsan_unregister_root_region != NULL) __lsan_unregister_root_region(slab->base, slab->size);
  ASAN_UNPOISON_MEMORY_REGION(slab->base, slab->used);
  munmap(slab->base, slab->size);
  g_free(slab);
}

// Huge pages make a large simulation markedly faster. The first slab does without, so a small one stays small.
static Slab *open_slab(Arena *arena, size_t at_least) {
  size_t modest = arena->slab == NULL ? HUGE_PAGE / 2 : 0,
         usual = arena->slab == NULL ? modest : MIN(4 * arena->slab->size, SLAB_BYTES);
  Slab *slab = arena->slab = ARENA_ADOPT(arena, g_new0(Slab, 1), close_slab);
  slab->size = MAX(at_least, usual);
  slab->base = mmap(NULL, slab->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slab->base == MAP_FAILED) memory_exhausted();
  // A leak checker must see what our objects point to.
  if (__lsan_register_root_region != NULL) __lsan_register_root_region(slab->base, slab->size);
  madvise(slab->base + modest, slab->size - modest, MADV_HUGEPAGE);
  return slab;
}

static Slab offered;

void arena_offer(void *start, size_t size) { offered = (Slab){start, .size = size}; }

// NULL if it does not fit.
static void *carve(Slab *slab, size_t size) {
  size_t alignment = size % CACHE_LINE == 0 ? CACHE_LINE : _Alignof(max_align_t);
  size_t start = (slab->used + alignment - 1) & ~(alignment - 1);
  if (slab->base == NULL || start + size > slab->size) return NULL;
  slab->used = start + size;
  return slab->base + start;
}

void *arena_alloc(Arena *arena, size_t size) {
  void *object = carve(&offered, size);
  if (object == NULL && arena->slab != NULL) object = carve(arena->slab, size);
  return object != NULL ? object : carve(open_slab(arena, size), size);
}

static Arena *process_arena(void) {
  static Arena *arena;
  if (arena == NULL) arena = arena_new();
  return arena;
}

void *permanent_alloc(size_t size) { return arena_alloc(process_arena(), size); }
void *pool_grow(Pool *pool) {
  return arena_alloc(pool->arena != NULL ? pool->arena : process_arena(), pool->object_size);
}

// A handle holds its kind and an index into the rank's one table. A new one gets the lowest free index, so that each
// step of a program has the same handles, and its trace the same lines.
#include "smpi3/core/library.h"

#include "base/prefetch.h"

// MPICH's predefined handles have the top bit clear, and Fortran programs compare handles as integers.
#define MADE_BY_PROGRAM 0x80000000U
enum { KIND_SHIFT = 26, INDEX_MASK = (1 << KIND_SHIFT) - 1, GROUP = 32 };

struct HandleSlot {
  void *object;
  int handle;     // 0 while the slot is spare
  uint32_t taken; // slot N holds a bit for each slot of group N
};

static void grow(HandleTable *table) {
  int old_capacity = table->capacity;
  if (old_capacity > INDEX_MASK)
    port_abort(1, "holds more than 67,108,864 MPI objects; free those that it is done with");
  table->capacity = MAX(2 * old_capacity, 4);
  table->slots = g_renew(struct HandleSlot, table->slots, table->capacity);
  for (int index = old_capacity; index < table->capacity; index++) table->slots[index] = (struct HandleSlot){0};
}

int handle_new(HandleKind kind, void *object) {
  HandleTable *table = &self->handles;
  if (table->capacity == 0) grow(table);
  unsigned group = (unsigned)table->first_spare / GROUP; // none before it is spare
  while (table->slots[group].taken == UINT32_MAX) group++;
  uint32_t *taken = &table->slots[group].taken;
  int index = table->first_spare = (int)group * GROUP + __builtin_ctz(~*taken);
  *taken |= *taken + 1;
  if (index == table->capacity) grow(table);
  struct HandleSlot *slot = &table->slots[index];
  slot->object = object;
  return slot->handle = (int)(MADE_BY_PROGRAM | (unsigned)kind << KIND_SHIFT | (unsigned)index);
}

static bool is_of_kind(int handle, HandleKind kind) {
  return ((unsigned)handle & ~(unsigned)INDEX_MASK) == (MADE_BY_PROGRAM | (unsigned)kind << KIND_SHIFT);
}

void *handle_object(HandleKind kind, int handle) {
  const HandleTable *table = &self->handles;
  int index = handle & INDEX_MASK;
  if (!is_of_kind(handle, kind) || index >= table->capacity || table->slots[index].handle != handle) return NULL;
  return table->slots[index].object;
}

void handle_release(int handle) {
  HandleTable *table = &self->handles;
  int index = handle & INDEX_MASK;
  table->slots[index].handle = 0;
  table->slots[index / GROUP].taken &= ~(1U << index % GROUP);
  table->first_spare = MIN(table->first_spare, index);
  // Requests mostly end in the order in which they were made, and long after.
  if (index + 2 < table->capacity) prefetch_range(table->slots[index + 2].object, 0, CACHE_LINE);
}

int handle_index(HandleKind kind, int handle) { return is_of_kind(handle, kind) ? handle & INDEX_MASK : -1; }

void handles_visit(HandleKind kind, void (*visit)(void *object, void *data), void *data) {
  for (int index = 0; index < self->handles.capacity; index++)
    if (is_of_kind(self->handles.slots[index].handle, kind)) visit(self->handles.slots[index].object, data);
}

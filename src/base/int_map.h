// A map from non-negative integers to 64-bit values, small enough to keep in every rank. All zeroes is an empty map.
#ifndef SMPI3_BASE_INT_MAP_H
#define SMPI3_BASE_INT_MAP_H

#include <stdint.h>

typedef union {
  uint64_t number;
  uint32_t pair[2];
  void *pointer;
} MapValue;

typedef struct {
  int64_t key_plus_one; // 0 in an empty slot
  MapValue value;
} MapSlot;

typedef struct {
  MapSlot *slots;
  uint32_t capacity, count;
} IntMap;

// Both results are valid until the map next changes.
MapValue *int_map_find(const IntMap *map, int64_t key); // NULL if absent
MapValue *int_map_at(IntMap *map, int64_t key);         // adds a zero value if absent

void int_map_prefetch(const IntMap *map, int64_t key);
void int_map_remove(IntMap *map, int64_t key);
void int_map_clear(IntMap *map);

#endif

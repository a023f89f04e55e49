// Open addressing with linear probing.
#include "base/int_map.h"

#include <glib.h>

static uint32_t home_of(const IntMap *map, int64_t key_plus_one) {
  return (uint32_t)(((uint64_t)key_plus_one * 0x9E3779B97F4A7C15U) >> 32) & (map->capacity - 1);
}

static MapSlot *slot_for(const IntMap *map, int64_t key_plus_one) {
  uint32_t index = home_of(map, key_plus_one);
  while (map->slots[index].key_plus_one != 0 && map->slots[index].key_plus_one != key_plus_one)
    index = (index + 1) & (map->capacity - 1);
  return &map->slots[index];
}

static void grow(IntMap *map) {
  IntMap old = *map;
  map->capacity = MAX(2 * old.capacity, 4);
  map->slots = g_new0(MapSlot, map->capacity);
  for (uint32_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key_plus_one != 0) *slot_for(map, old.slots[i].key_plus_one) = old.slots[i];
  g_free(old.slots);
}

MapValue *int_map_find(const IntMap *map, int64_t key) {
  if (map->count == 0) return NULL;
  MapSlot *slot = slot_for(map, key + 1);
  return slot->key_plus_one != 0 ? &slot->value : NULL;
}

void int_map_prefetch(const IntMap *map, int64_t key) {
  if (map->count > 0) __builtin_prefetch(&map->slots[home_of(map, key + 1)]);
}

MapValue *int_map_at(IntMap *map, int64_t key) {
  MapValue *value = int_map_find(map, key);
  if (value != NULL) return value;
  if (4 * (uint64_t)++map->count > 3 * (uint64_t)map->capacity) grow(map);
  MapSlot *slot = slot_for(map, key + 1);
  *slot = (MapSlot){.key_plus_one = key + 1};
  return &slot->value;
}

// Moves later members of the run back over the hole, so that no tombstones build up.
void int_map_remove(IntMap *map, int64_t key) {
  if (int_map_find(map, key) == NULL) return;
  uint32_t mask = map->capacity - 1, hole = (uint32_t)(slot_for(map, key + 1) - map->slots);
  for (uint32_t next = (hole + 1) & mask; map->slots[next].key_plus_one != 0; next = (next + 1) & mask) {
    if (((next - home_of(map, map->slots[next].key_plus_one)) & mask) < ((next - hole) & mask)) continue;
    map->slots[hole] = map->slots[next];
    hole = next;
  }
  map->slots[hole].key_plus_one = 0;
  map->count--;
}

void int_map_clear(IntMap *map) {
  g_free(map->slots);
  *map = (IntMap){0};
}

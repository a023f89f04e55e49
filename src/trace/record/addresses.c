// Each rank has a tree of extents, which are the unions of its buffers that overlap.
#include "trace/record/lines.h"

#include "engine/workers/merge.h"
#include "smpi3/record/address_words.h"

#include <inttypes.h>

// Extents lie far apart, since the size of a buffer that has an array of counts is not known.
enum { SPACING_BITS = 32, ALIGNMENT = 16 };

typedef struct {
  uint64_t start, end;
  uint64_t first_use; // counted over all ranks
  uint64_t new_start; // 0 until it is laid out
} Extent;

Addresses addresses_new(Arena *arena, int ranks) {
  return (Addresses){arena, .trees = ARENA_NEW(arena, GTree *, ranks)};
}

// Extents that overlap count as equal.
static int by_place(const void *first, const void *second, G_GNUC_UNUSED void *unused) {
  const Extent *a = first, *b = second;
  return a->end <= b->start ? -1 : a->start >= b->end;
}

static GTree *tree_of(Addresses *addresses, RankId rank) {
  GTree **tree = &addresses->trees[rank];
  if (*tree == NULL) *tree = ARENA_ADOPT(addresses->arena, g_tree_new_full(by_place, NULL, g_free, NULL), g_tree_unref);
  return *tree;
}

static void add_buffer(GTree *tree, uint64_t start, uint64_t bytes, uint64_t use) {
  Extent united = {start, start + bytes, .first_use = use};
  for (Extent *other; (other = g_tree_lookup(tree, &united)) != NULL;) {
    if (other->start <= united.start && other->end >= united.end) return;
    united = (Extent){MIN(united.start, other->start), MAX(united.end, other->end),
                      .first_use = MIN(united.first_use, other->first_use)};
    g_tree_remove(tree, other);
  }
  Extent *extent = g_memdup2(&united, sizeof united);
  g_tree_insert(tree, extent, extent);
}

// Reads the number after a mark. The C library's conversions would slow a recording by much.
static uint64_t take_number(char **mark) {
  uint64_t number = 0;
  char *digit = *mark + 1;
  for (; g_ascii_isxdigit(*digit); digit++)
    number = number << 4 | (uint64_t)(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
  *mark = digit;
  return number;
}

static void add_hexadecimal(GString *text, uint64_t number) {
  char digits[18], *first = digits + sizeof digits;
  do *--first = "0123456789abcdef"[number % 16];
  while ((number /= 16) > 0);
  *--first = 'x';
  *--first = '0';
  add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void addresses_note(Addresses *addresses, RankId rank, const char *line) {
  for (char *rest = (char *)line; (rest = next_marked(rest, ADDRESS_MARK)) != NULL;) {
    uint64_t start = take_number(&rest);
    if (*rest != ADDRESS_SIZE_MARK) continue;
    add_buffer(tree_of(addresses, rank), start, take_number(&rest), addresses->uses++);
  }
}

static gboolean collect(void *extent, G_GNUC_UNUSED void *same, void *extents) {
  g_ptr_array_add(extents, extent);
  return FALSE;
}

void addresses_merge(Addresses *addresses, Merge *merge) {
  FOR_THEIR_RANKS(merge, rank) {
    g_autoptr(GPtrArray) extents = g_ptr_array_new();
    if (addresses->trees[rank] != NULL) g_tree_foreach(addresses->trees[rank], collect, extents);
    for (guint index = 0, count = THEIRS(merge, extents->len); index < count; index++) {
      const Extent *extent = merge_item(merge, merge->is_sending ? extents->pdata[index] : NULL, sizeof(Extent));
      if (!merge->is_sending)
        add_buffer(tree_of(addresses, rank), extent->start, extent->end - extent->start, extent->first_use);
    }
  }
}

static int by_first_use(const void *first, const void *second) {
  const Extent *a = *(Extent *const *)first, *b = *(Extent *const *)second;
  return (a->first_use > b->first_use) - (a->first_use < b->first_use);
}

static void lay_out(GTree *tree) {
  g_autoptr(GPtrArray) extents = g_ptr_array_new();
  g_tree_foreach(tree, collect, extents);
  g_ptr_array_sort(extents, by_first_use);
  uint64_t end = 0;
  for (guint index = 0; index < extents->len; index++) {
    Extent *extent = extents->pdata[index];
    extent->new_start = (((end >> SPACING_BITS) + 1) << SPACING_BITS) + extent->start % ALIGNMENT;
    end = extent->new_start + (extent->end - extent->start);
  }
}

// One that is in no buffer stays, as does a displacement that misses its window.
static uint64_t new_address(GTree *tree, uint64_t address) {
  const Extent *extent = tree != NULL ? g_tree_lookup(tree, &(Extent){address, .end = address + 1}) : NULL;
  if (extent == NULL) return address;
  if (extent->new_start == 0) lay_out(tree);
  return extent->new_start + (address - extent->start);
}

void addresses_rename(const Addresses *addresses, RankId rank, const char *lines, GString *renamed) {
  for (char *mark; (mark = next_marked(lines, ADDRESS_MARK)) != NULL; lines = mark) {
    add_bytes(renamed, lines, (size_t)(mark - lines));
    uint64_t address = take_number(&mark);
    bool is_buffer = *mark == ADDRESS_SIZE_MARK;
    uint64_t size_or_owner = take_number(&mark);
    if (is_buffer)
      add_hexadecimal(renamed, new_address(addresses->trees[rank], address));
    else
      g_string_append_printf(renamed, "%" PRId64, new_address(addresses->trees[size_or_owner], address));
  }
  g_string_append(renamed, lines);
}

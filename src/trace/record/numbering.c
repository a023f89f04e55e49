// Sites with one call and one source line get one number, since a trace cannot tell them apart.
#include "engine/workers/merge.h"
#include "trace/record/lines.h"

// Of the lowest rank that has used the site. Both count from 1, so all zeroes is no use.
typedef struct {
  int rank, order;
} FirstUse;

Numbering numbering_new(Arena *arena, Sites *sites) {
  return (Numbering){sites, ARENA_ADOPT(arena, g_array_new(FALSE, TRUE, sizeof(FirstUse)), g_array_unref),
                     .numbered = ARENA_ADOPT(arena, g_array_new(FALSE, FALSE, sizeof(int)), g_array_unref)};
}

static FirstUse *first_use(const Numbering *numbering, int site) {
  if (numbering->first_uses->len <= (guint)site) g_array_set_size(numbering->first_uses, (guint)site + 1);
  return &g_array_index(numbering->first_uses, FirstUse, site);
}

static int compare(FirstUse a, FirstUse b) { return a.rank != b.rank ? a.rank - b.rank : a.order - b.order; }

static bool note_use(Numbering *numbering, int site, FirstUse use) {
  FirstUse *first = first_use(numbering, site);
  if (first->rank != 0 && compare(*first, use) <= 0) return false;
  *first = use;
  return true;
}

void numbering_note(Numbering *numbering, RankId rank, int site) {
  numbering->uses += note_use(numbering, site, (FirstUse){rank + 1, numbering->uses + 1});
}

void numbering_merge(Numbering *numbering, Merge *merge) {
  sites_merge(numbering->sites, merge);
  for (int site = 0, count = (int)THEIRS(merge, numbering->first_uses->len); site < count; site++) {
    FirstUse use = THEIRS(merge, *first_use(numbering, site));
    if (use.rank != 0) note_use(numbering, site_of_worker(numbering->sites, merge->worker, site), use);
  }
}

static int by_first_use(const void *a, const void *b, void *numbering) {
  return compare(*first_use(numbering, *(const int *)a), *first_use(numbering, *(const int *)b));
}

void numbering_settle(Numbering *numbering, Arena *arena) {
  Sites *sites = numbering->sites;
  g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(int));
  for (int site = 1; site < site_count(sites); site++)
    if (first_use(numbering, site)->rank != 0) g_array_append_val(used, site);
  g_array_sort_with_data(used, by_first_use, numbering);
  g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  numbering->numbers = ARENA_NEW(arena, int, site_count(sites));
  for (const int *site = (const int *)used->data; site < (const int *)used->data + used->len; site++) {
    char *name = g_strconcat(site_call(sites, *site), " ", site_source(sites, *site), NULL);
    const int *twin = g_hash_table_lookup(by_name, name);
    numbering->numbers[*site] = twin != NULL ? *twin : (int)g_array_append_val(numbering->numbered, *site)->len;
    g_hash_table_insert(by_name, name, &numbering->numbers[*site]);
  }
}

void numbering_rename(const Numbering *numbering, int worker, const char *lines, GString *renamed) {
  for (const char *mark; (mark = next_marked(lines, '@')) != NULL; lines = mark) {
    add_bytes(renamed, lines, (size_t)(++mark - lines));
    int site = 0;
    for (; g_ascii_isdigit(*mark); mark++) site = 10 * site + *mark - '0';
    add_count(renamed, numbering->numbers[site_of_worker(numbering->sites, worker, site)]);
  }
  g_string_append(renamed, lines);
}

// The records of a real recording's parts, which a killed job leaves for later.
// links: smpi3_recorder
#include "recorder/packing.h"
#include "smpi3/record/words.c" // NOLINT(bugprone-suspicious-include): the rest of the library needs a port
#include "unit.h"

#include <glib.h>

static bool has_no_more(G_GNUC_UNUSED LineSource *source) { return false; }

static char *unpacked(const void *bytes, size_t size) {
  LineSource source = {bytes, (const unsigned char *)bytes + size, has_no_more};
  Packing packing = {0};
  GString *text = g_string_new(NULL);
  Timing timing = {0};
  Unpacked found = UNPACKED_LINE;
  while ((found = unpack_line(&packing, &source, &timing)) == UNPACKED_LINE || found == UNPACKED_CALL) {
    g_string_append(text, packing.record.bytes);
    g_string_append_printf(text, found == UNPACKED_CALL ? " (%ld %ld);" : ";", timing.burst, timing.took);
  }
  packing_clear(&packing);
  return g_string_free(g_string_append(text, found == UNPACKED_DAMAGE ? "damage" : ""), FALSE);
}

// A new line, a known one and a foreseen one; then one without times, whose gap has matched rank 7.
static const char stored[] = "\x2a\x90\x03\4\0\7\0\16Wait r0"
                             "\x06\2\3\1"
                             "\x11\0"
                             "\3\4\0\7\0\16+R \1ANY\12\0\0\0";

TEST(records_of_version_2_keep_their_meaning) {
  g_autofree char *text = unpacked(stored, sizeof stored);
  ck_assert_str_eq(text, "Wait r0 (5 200);Wait r0 (4 201);Wait r0 (6 201);+R ?7;");
}

TEST(times_come_back_while_lines_are_forgotten) {
  g_autoptr(GRand) chance = g_rand_new_with_seed(1);
  g_autoptr(GString) packed = g_string_new(NULL), expected = g_string_new(NULL);
  Packing packing = {0};
  for (int turn = 0; turn < 80000; turn++) {
    g_autofree char *text = g_strdup_printf("Send %d nap=%d", turn % 2 == 0 ? turn : 1, turn % 3);
    Timing timing = {(int64_t)g_rand_int(chance) << turn % 20, g_rand_int_range(chance, 0, 100)};
    const Words *record = pack_line(&packing, &(Words){text, .length = strlen(text)}, &timing, 0);
    g_string_append_len(packed, record->bytes, (gssize)record->length);
    g_string_append_printf(expected, "%s (%ld %ld);", text, timing.burst, timing.took);
  }
  packing_clear(&packing);
  g_autofree char *text = unpacked(packed->str, packed->len);
  ck_assert(g_str_equal(text, expected->str));
}

TEST(damage_spoils_no_earlier_record) {
  enum { FIRST_RECORD = 15 };
  int named = 0;
  for (size_t at = FIRST_RECORD; at < sizeof stored; at++)
    for (int value = 0; value < 256; value++) {
      g_autofree char *bytes = g_memdup2(stored, sizeof stored);
      bytes[at] = (char)value;
      g_autofree char *text = unpacked(bytes, sizeof stored);
      if (!g_str_has_prefix(text, "Wait r0 (5 200);")) ck_abort_msg("%s", text);
      named += g_str_has_suffix(text, "damage");
    }
  ck_assert_int_gt(named, 1000);
}

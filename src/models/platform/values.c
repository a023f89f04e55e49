// Turns the text of a setting into its value, for each kind of key.
#include "models/platform/installation.h"
#include "models/platform/lists.h"
#include "models/platform/refusal.h"
#include "models/platform/spelling.h"
#include "models/platform/table.h"
#include "models/platform/units.h"

#include <math.h>
#include <string.h>

// Past these, the time of a message could overflow.
static const double LEAST_BANDWIDTH = 1e3, LEAST_RATE = 1e-3, LONGEST_TIME = 3600.0 * SECOND;

static Quantity quantity_of(KeyKind kind) {
  switch (kind) {
  case KIND_Time:
  case KIND_ByteTime:
  case KIND_TimeBySize:
  case KIND_ByteTimeBySize: return QUANTITY_TIME;
  case KIND_Bandwidth:
  case KIND_BandwidthBySize: return QUANTITY_BANDWIDTH;
  case KIND_Rate: return QUANTITY_RATE;
  case KIND_Size: return QUANTITY_SIZE;
  default: return QUANTITY_NUMBER;
  }
}

static bool check_range(const Key *key, const char *text, double value, GError **error) {
  double least = 0, most = 0;
  if (key->least == NULL || !parse_quantity(key->least, quantity_of(key->kind), &least, NULL) ||
      !parse_quantity(key->most, quantity_of(key->kind), &most, NULL))
    return true;
  return (value >= least && value <= most) || refuse(error, "'%s' is not from %s to %s", text, key->least, key->most);
}

// The number as it is kept: rates and bandwidths become the time that one message or byte takes.
static bool parse_number(const Key *key, const char *text, double *value, GError **error) {
  Quantity quantity = quantity_of(key->kind);
  bool inverse = quantity == QUANTITY_BANDWIDTH || quantity == QUANTITY_RATE;
  if (is_auto(text) && is_auto(key->fallback)) {
    *value = SETTING_AUTO;
    return true;
  }
  if ((inverse || strcmp(key->fallback, "unlimited") == 0) && g_ascii_strcasecmp(text, "unlimited") == 0) {
    *value = 0;
    return true;
  }
  int64_t whole = 0;
  if (key->kind == KIND_Count && !parse_count(text, &whole, error)) return false;
  if (!parse_quantity(text, quantity, value, error) || !check_range(key, text, *value, error)) return false;
  if ((key->kind == KIND_ByteTime || key->kind == KIND_ByteTimeBySize) && *value > (double)SECOND / LEAST_BANDWIDTH)
    return refuse(error, "'%s' is more than 1ms for a byte", text);
  if (quantity == QUANTITY_TIME && *value > LONGEST_TIME) return refuse(error, "'%s' is past the limit of 1h", text);
  if (!inverse) return true;
  if (*value < (quantity == QUANTITY_RATE ? LEAST_RATE : LEAST_BANDWIDTH))
    return refuse(error, "'%s' is too slow for anything to arrive; for no limit, write 'unlimited'", text);
  *value = (double)SECOND / *value;
  return true;
}

static bool parse_piece(const Key *key, char *text, SizePieces *pieces, GError **error) {
  char *colon = strchr(text, ':');
  Bytes from = 0;
  if (colon != NULL) {
    *colon = '\0';
    if (!parse_size(text, &from, error)) return false;
  }
  if (pieces->count == 0 ? from != 0 : from <= pieces->pieces[pieces->count - 1].from)
    return refuse(error, "write a value, then ascending sizes with theirs: VALUE, 1KiB: VALUE, 64KiB: VALUE");
  if (pieces->count == SETTING_PIECES_MAX) return refuse(error, "more than %d pieces", SETTING_PIECES_MAX);
  pieces->pieces[pieces->count].from = from;
  return parse_number(key, g_strstrip(colon != NULL ? colon + 1 : text), &pieces->pieces[pieces->count++].value, error);
}

static bool parse_pieces(const Key *key, const char *text, SizePieces *pieces, GError **error) {
  *pieces = (SizePieces){.count = 0};
  g_auto(GStrv) parts = g_strsplit(text, ",", -1);
  if (strchr(text, ':') == NULL) {
    pieces->count = 1;
    return parse_number(key, text, &pieces->pieces[0].value, error);
  }
  for (char **part = parts; *part != NULL; part++)
    if (!parse_piece(key, *part, pieces, error)) return false;
  return true;
}

static bool parse_choice(const char *const *options, const char *text, int *chosen, GError **error) {
  g_autofree char *wanted = g_strdelimit(g_strdup(text), "_ ", '-');
  for (*chosen = 0; options[*chosen] != NULL; ++*chosen)
    if (g_ascii_strcasecmp(wanted, options[*chosen]) == 0) return true;
  g_autofree char *all = g_strjoinv(", ", (char **)options);
  return refuse(error, "'%s' is unknown; did you mean '%s'? The choices are %s", text, nearest_spelling(text, options),
                all);
}

static bool parse_flag(const char *text, bool *flag, GError **error) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
  int chosen = 0;
  if (!parse_choice(words, text, &chosen, NULL)) return refuse(error, "'%s' is neither true nor false", text);
  *flag = chosen % 2 == 1;
  return true;
}

// Traces and the output of `describe` name shipped rules in the installation that wrote them, which an upgrade removes.
static char *full_path(const char *text, const char *directory) {
  g_autofree char *path = g_canonicalize_filename(text, directory);
  const char *shipped = strstr(path, "/" SHIPPED_PLATFORMS "/");
  if (shipped == NULL || g_file_test(path, G_FILE_TEST_EXISTS)) return g_steal_pointer(&path);
  g_autofree char *ours = installation_path(shipped + 1);
  return g_file_test(ours, G_FILE_TEST_EXISTS) ? g_steal_pointer(&ours) : g_steal_pointer(&path);
}

static bool store_text(const Key *key, const char *text, const char *directory, char *place, GError **error) {
  g_autofree char *path = NULL;
  if (key->kind != KIND_Text && text[0] != '\0') path = full_path(text, directory);
  bool is_path = path != NULL && (key->kind == KIND_Path || g_str_has_suffix(text, ".xml") ||
                                  strchr(text, '/') != NULL || g_file_test(path, G_FILE_TEST_EXISTS));
  if (g_strlcpy(place, is_path ? path : text, SETTING_TEXT_MAX) >= SETTING_TEXT_MAX)
    return refuse(error, "longer than %d characters", SETTING_TEXT_MAX - 1);
  return key->check == NULL || key->check(place, error);
}

bool key_store(const Key *key, const char *text, const char *directory, Settings *settings, GError **error) {
  void *place = (char *)settings + key->offset;
  double number = 0;
  switch (key->kind) {
  case KIND_Flag: return parse_flag(text, place, error);
  case KIND_Choice: return parse_choice(key->options, text, place, error);
  case KIND_Text:
  case KIND_Path:
  case KIND_PathOrText: return store_text(key, text, directory, place, error);
  case KIND_TimeBySize:
  case KIND_BandwidthBySize:
  case KIND_ByteTimeBySize: return parse_pieces(key, text, place, error);
  case KIND_Bandwidth:
  case KIND_ByteTime:
  case KIND_Factor: return parse_number(key, text, place, error);
  default:
    if (!parse_number(key, text, &number, error)) return false;
    *(int64_t *)place = llround(number);
    return true;
  }
}

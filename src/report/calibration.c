// Compares what a prediction asks with what was measured, and words the difference.
#include "report/calibration.h"

#include "report/output/figures.h"

enum { MOST_NAMED_KEYS = 3 };

static void add_excess(json_t *outside, const char *what, Figure (*figure)(double), int64_t asked, int64_t measured) {
  if (measured > 0 && asked > measured)
    json_array_append_new(
        outside, json_sprintf("%s%s (measured: %s)", figure((double)asked).text, what, figure((double)measured).text));
}

static json_t *outside_of(const Settings *settings, Extent extent) {
  json_t *outside = json_array();
  add_excess(outside, " nodes", figure_count, extent.nodes, settings->calibration.nodes);
  add_excess(outside, " ranks a node", figure_count, extent.ranks_per_node, settings->calibration.ranks_per_node);
  add_excess(outside, " in a call", figure_bytes, extent.bytes, settings->calibration.bytes);
  Covers covers = 0;
  covers_parse(settings->calibration.covers, &covers, NULL);
  Covers asked = extent.kinds | (settings->placement.buffers == BUFFERS_ON_GPU ? COVERS_GPU : 0);
  g_autofree char *lacking = covers_text(asked & ~covers);
  if (covers != 0 && lacking[0] != '\0') json_array_append_new(outside, json_sprintf("%s (not measured)", lacking));
  if (covers & covers_named("gpu-only") && !(asked & COVERS_GPU) && asked & ~(COVERS_MEMORY | COVERS_FILES))
    json_array_append_new(outside, json_string("buffers on the host (not measured)"));
  return outside;
}

json_t *calibration_document(const Platform *platform, Extent extent) {
  if (!platform_is_calibrated(platform)) return json_null();
  const Settings *settings = platform_settings(platform);
  const char *file = platform_calibration_file(platform);
  g_auto(GStrv) changed = platform_changed_keys(platform);
  json_t *calibration = json_pack("{so so so}", "source", document_text(file != NULL ? file : platform_name(platform)),
                                  "outside", outside_of(settings, extent), "changed", document_texts(changed));
  if (has_known_error(settings))
    json_object_update_new(calibration, json_pack("{sf sf sf sf}", "low", settings->calibration.low, "high",
                                                  settings->calibration.high, "error", settings->calibration.error,
                                                  "line_error", settings->calibration.line_error));
  return calibration;
}

static void append_list(GString *text, const char *title, const json_t *items, size_t most) {
  size_t count = json_array_size(items);
  if (count > 0) g_string_append_printf(text, "%s%s", text->len > 0 ? "; " : "", title);
  for (size_t i = 0; i < MIN(count, most); i++)
    g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(items, i)));
  if (count > most) g_string_append_printf(text, " and %zu more", count - most);
}

char *calibration_caveat(const json_t *calibration) {
  if (!json_is_object(calibration)) return g_strdup("none: the platform is not calibrated, so its error is unknown");
  GString *text = g_string_new(number_at(calibration, "high") > 0 ? "" : "its error is unknown");
  append_list(text, "outside it: ", json_object_get(calibration, "outside"), SIZE_MAX);
  append_list(text, "changed since: ", json_object_get(calibration, "changed"), MOST_NAMED_KEYS);
  return g_string_free(text, text->len == 0);
}

json_t *communication_range(const Platform *platform, double seconds) {
  ErrorFactors error = error_factors(platform_settings(platform));
  return json_pack("[ff]", error.low * seconds, error.high * seconds);
}

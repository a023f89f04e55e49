// Writes a document in the forms that the user asked for.
#include "report/results.h"

#include "report/output/output.h"
#include "report/study/study.h"

#include <stdio.h>

// The warnings that have been printed, as keys, which keep their order.
static json_t *printed(void) {
  static json_t *warnings;
  return warnings != NULL ? warnings : (warnings = json_object());
}

void results_warn_of(const char *text) {
  if (text == NULL || json_object_get(printed(), text) != NULL) return;
  json_object_set_new(printed(), text, json_true());
  fprintf(stderr, "smpi3: warning: %s\n", text);
}

void results_warn(const json_t *run) {
  size_t index = 0;
  const json_t *each = NULL;
  json_array_foreach(json_object_get(run, "warnings"), index, each) results_warn_of(json_string_value(each));
}

static json_t *printed_warnings(void) {
  json_t *list = json_array();
  const char *text = NULL;
  const json_t *value = NULL;
  json_object_foreach(printed(), text, value) json_array_append_new(list, json_string(text));
  return list;
}

bool results_save(json_t *document, ResultFiles files) {
  if (json_object_get(document, "warnings") == NULL) json_object_set_new(document, "warnings", printed_warnings());
  g_autofree char *csv = files.csv != NULL ? sweep_csv(document) : NULL;
  bool saved = files.json == NULL || document_save(document, files.json);
  saved &= files.csv == NULL || output_write(files.csv, csv);
  saved &= files.page == NULL || page_save(document, files.page);
  return saved;
}

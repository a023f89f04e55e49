// Gives results in the forms that the user asked for.
#ifndef SMPI3_REPORT_RESULTS_H
#define SMPI3_REPORT_RESULTS_H

#include "report/output/document.h"

typedef struct {
  const char *json, *csv, *page; // any may be NULL
} ResultFiles;

// These print a warning, or those of a run, but none twice.
void results_warn_of(const char *text);
void results_warn(const json_t *run);

// Writes each file that it can, says why it could not write the others, and returns whether all went well.
// A document that has no "warnings" of its own gets those that have been printed so.
bool results_save(json_t *document, ResultFiles files);

// Whether the document is a run, a comparison, a sweep, a mix or a benchmark, with the members that its page needs.
bool page_can_show(json_t *document, GError **error);

// If it fails, it has said why.
bool page_save(const json_t *document, const char *path);

#endif

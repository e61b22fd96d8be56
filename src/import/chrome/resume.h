/* Finding where to go on after damage. */
#ifndef IMPORT_CHROME_RESUME_H
#define IMPORT_CHROME_RESUME_H

#include "import/json/json.h"

/* A key whose quotes may be missing or single, and its colon. Gives the position of the value, or
 * NULL if there is no such key at `at`. `*broken` tells whether strict JSON would refuse it. */
const char *loose_key(const char *at, const char *end, Text *key, bool *broken);

/* The `{` of the first event after `at`, or the text's end if there is none. NULL if the answer
 * depends on text that is still to come. */
const char *next_event_find(Scanner *scanner, const char *at);

/* The `]` that ends the list of events, in text that holds the rest of the file; or NULL. */
const char *list_end_find(const Scanner *scanner, const char *at, bool is_array);

#endif

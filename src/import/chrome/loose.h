/* Reading an event whose JSON is broken in a way that the tokenizer does not mend. */
#ifndef IMPORT_CHROME_LOOSE_H
#define IMPORT_CHROME_LOOSE_H

#include "import/chrome/fields.h"

/* As fields_read, for an event that it could not read. What is clear is mended. Otherwise the event
 * is counted as lost, and `fields->skipped` is set. It fails only for want of more text. */
const char *loose_read(Scanner *scanner, const char *at, unsigned outer_depth, Fields *fields);

/* Whether a key of the trace format follows a value that ends at `at`, with its comma or its quotes
 * wrong. */
bool loose_key_follows(const char *at, const char *end);

#endif

/* Naming files that are not Chrome traces, with a way to get one. */
#ifndef IMPORT_FOREIGN_H
#define IMPORT_FOREIGN_H

#include "import/json/json.h"

/* Each gives a sentence, or NULL if it cannot tell. */
const char *foreign_by_head(const uint8_t *head, size_t size_bytes);
/* By a key of the outermost JSON object. */
const char *foreign_by_key(Text key);

#endif

/* Naming files that no importer reads, with a way to get one that it does. */
#ifndef IMPORT_FOREIGN_H
#define IMPORT_FOREIGN_H

#include "base/util.h"

/* A sentence, or NULL if the file's first bytes do not tell. */
const char *foreign_by_head(const uint8_t *head, size_t size_bytes);

#endif

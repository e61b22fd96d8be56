/* Naming files that no importer reads, with a way to get one that it does. */
#ifndef IMPORT_FOREIGN_H
#define IMPORT_FOREIGN_H

#include "base/util.h"

typedef struct Foreign {
    const char *advice; /* a sentence, or NULL if the file's first bytes do not tell */
    bool is_profile;    /* some profiler wrote it */
} Foreign;

Foreign foreign_by_head(const uint8_t *head, size_t size_bytes);

#endif

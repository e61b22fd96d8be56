/* Platform layer: the files that are mapped into this process. Safe in a signal handler. */
#ifndef BASE_OS_MAPPING_H
#define BASE_OS_MAPPING_H

#include "base/util.h"

typedef struct Mapping {
    uintptr_t start, end;
    uint64_t offset; /* in the file, of `start` */
    char path[960];  /* absolute; empty or in brackets where there is no file */
} Mapping;

/* The mapping that holds the address. False if there is none, or /proc is absent. */
bool mapping_find(uintptr_t address, Mapping *mapping);

bool mapping_exists(uintptr_t page);

#endif

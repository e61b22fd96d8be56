/* The functions of one mapping that --include and --exclude leave out.
 *
 * All of them are judged when the first one runs. Demangling allocates, and a later hook may run in
 * a signal handler, or inside the program's own allocator. */
#ifndef SOURCE_FUNCTIONS_FILTER_H
#define SOURCE_FUNCTIONS_FILTER_H

#include "base/os/mapping.h"

/* A zeroed one excludes nothing. */
typedef struct Filter {
    uint8_t *verdicts; /* for each byte of the mapping */
    size_t size_bytes;
    bool needs_inclusion;
} Filter;

/* With the patterns that the environment held when the library was loaded. */
Filter filter_make(const Mapping *mapping);
void filter_free(Filter *filter);

/* `at` counts from the start of the mapping. */
bool filter_excludes(const Filter *filter, size_t at);

#endif

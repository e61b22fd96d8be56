/* Stand-ins for the functions with which compiled code begins an OpenMP parallel region. */
#ifndef SOURCE_OPENMP_WRAPPERS_H
#define SOURCE_OPENMP_WRAPPERS_H

#include "base/os/import_slots.h"

typedef struct RegionEntry {
    const char *symbol;
    AnyFunction *wrapper;
    AnyFunction **runtime; /* what the wrapper calls; set once, before anything calls the wrapper */
} RegionEntry;

/* Ends with an entry whose symbol is NULL. */
extern const RegionEntry region_entries[];

#endif

/* The row names of device work, each worked out once. One thread at a time may use a WorkNames; a
 * zeroed one is empty. */
#ifndef SOURCE_CUDA_WORK_NAMES_H
#define SOURCE_CUDA_WORK_NAMES_H

#include <scopetab/scopetab.h>

#include "base/names.h"

typedef struct WorkName {
    const char *symbol;
    char *demangled; /* owned, or NULL where the symbol is the name */
    sctab_site site;
} WorkName;

/* The symbol that was last seen at an address. */
typedef struct SymbolPlace {
    const char *address;
    uint32_t batch;
    NameId id;
} SymbolPlace;

typedef struct WorkNames {
    Names symbols;
    VEC(WorkName) names; /* of symbol ids 1 and up */
    /* The caller raises this whenever an address may have come to hold another symbol, as between
     * two buffers of records. Within a batch, a symbol's text is read only once. */
    uint32_t batch;
    SymbolPlace places[2048];
} WorkNames;

/* Good until the next call. NULL for an empty symbol, or when memory runs out. */
WorkName *work_names_get(WorkNames *names, const char *symbol);
void work_names_free(WorkNames *names);

#endif

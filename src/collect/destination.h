/* Which file a process's profile goes to, when there may be many ranks. */
#ifndef COLLECT_DESTINATION_H
#define COLLECT_DESTINATION_H

#include "base/error.h"
#include "base/util.h"

typedef struct Rank {
    int32_t number; /* -1 outside a launcher */
    int32_t count;  /* -1 if unknown */
} Rank;

/* From the environment that mpirun, torchrun or srun has set. */
Rank rank_find(void);

/* The absolute path, which the caller frees, of the file for `output`, checked to be writable. A
 * folder, or a name that ends in a slash, gets a file named for the rank or the process. Among many
 * ranks, a file's name gets the rank too. */
char *destination_find(const char *output, Rank rank, Error *error);

/* "NAME.sctab" as "NAME.PREFIXNUMBER.sctab", and likewise for .html. The caller frees it. NULL
 * when memory runs out. */
char *destination_variant(const char *path, const char *prefix, int64_t number);
/* `wanted`, or its first such variant from 1 that does not exist. */
char *destination_unused(const char *wanted, const char *prefix);

#endif

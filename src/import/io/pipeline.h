/* Work in three stages on several threads: items are fetched one at a time, worked on side by side,
 * and committed one at a time in the order in which they were fetched. */
#ifndef IMPORT_IO_PIPELINE_H
#define IMPORT_IO_PIPELINE_H

#include "base/util.h"

#define PIPELINE_THREADS_MAX 8U
/* A few items for each thread let it go on while an earlier item waits for its turn. */
#define PIPELINE_SLOTS(threads) (2 * (threads))

/* An item lives in a slot of the caller's, numbered below PIPELINE_SLOTS(threads). */
typedef struct Pipeline {
    void *context;
    unsigned threads; /* the calling thread included; 1 to PIPELINE_THREADS_MAX */
    bool (*fetch)(void *context, unsigned slot); /* false when there is no further item */
    void (*work)(void *context, unsigned slot);
    bool (*commit)(void *context, unsigned slot); /* false drops the items after this one */
} Pipeline;

/* False if a commit was. Makes do with fewer threads where it cannot start them. */
bool pipeline_run(const Pipeline *pipeline);

#endif

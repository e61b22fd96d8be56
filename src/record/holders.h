/* Who holds each block of memory, so that a report can name a leak and the owners of the peak.
 *
 * A *holder* is a scope together with a call stack. Whoever knows a block's address keeps its
 * holder's number beside it, and hands it back at the free, on any thread. Nothing here takes a
 * lock or calls malloc. record/spool.h describes how the bytes at the peak are found. */
#ifndef RECORD_HOLDERS_H
#define RECORD_HOLDERS_H

#include <scopetab/scopetab.h>

#include "record/tree.h"

/* Numbers start at 1, and fit in SPOOL_HOLDER_BITS. */
typedef uint32_t HolderNumber;
#define HOLDER_NONE 0

#define CALL_STACK_FRAMES 128

/* Where a frame's code lies. */
typedef struct CodePlace {
    ScopeName file;                   /* "STAMP PATH", as in record/function.h */
    uint64_t offset, function_offset; /* in the file: of the call, and of the function around it */
} CodePlace;

typedef struct CallStack {
    uint64_t hash; /* of the frames */
    uint32_t count;
    bool whole; /* it reaches the start of its thread */
    /* Called only for a stack that is new. False for a frame that is to be left out. */
    bool (*describe)(uint64_t frame, CodePlace *place);
    uint64_t frames[CALL_STACK_FRAMES]; /* innermost first */
} CallStack;

/* sctab_allocated and sctab_freed, for a block whose address is known. `stack` may be NULL. */
HolderNumber record_block_allocated(sctab_space space, size_t size_bytes, const CallStack *stack);
void record_block_freed(sctab_space space, size_t size_bytes, HolderNumber holder);

/* ---- For record/memory.c. `peak_bytes` is the process's peak just before the change. ---- */

/* Inside the recorder only. HOLDER_NONE when the spool has no room. */
HolderNumber holder_allocate(SpoolNode *scope, unsigned space, const CallStack *stack,
                             int64_t bytes, int64_t peak_bytes);
/* `tree` is the calling thread's if it is inside the recorder, and otherwise NULL. */
void holder_free(Spool *spool, const SpoolTree *tree, HolderNumber number, int64_t bytes,
                 int64_t peak_bytes);

#endif

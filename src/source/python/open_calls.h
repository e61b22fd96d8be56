/* A thread's calls that have begun and not ended, for hooks that are told only what ends.
 *
 * Calls that were not recorded are listed too. Otherwise the end of such a call would be taken for
 * that of an outer call of the same function. */
#ifndef SOURCE_PYTHON_OPEN_CALLS_H
#define SOURCE_PYTHON_OPEN_CALLS_H

#include "base/vec.h"

typedef struct OpenCall {
    const void *identity;
    uint64_t token; /* 0 if it is not recorded */
    bool folds;     /* Python calls inside it are left out */
} OpenCall;

typedef VEC(OpenCall) OpenCalls;

bool open_calls_grow(OpenCalls *calls);
uint64_t open_calls_remove_outer(OpenCalls *calls, const void *identity);

/* The new innermost call, for the caller to fill in. NULL, with a warning, when memory runs out. */
ALWAYS_INLINE OpenCall *open_calls_push(OpenCalls *calls) {
    if (UNLIKELY(calls->count == calls->capacity) && !open_calls_grow(calls))
        return NULL;
    return &calls->items[calls->count++];
}

/* Removes the innermost call with this identity, and gives its token. 0 if there is none. */
ALWAYS_INLINE uint64_t open_calls_remove(OpenCalls *calls, const void *identity) {
    if (LIKELY(calls->count && calls->items[calls->count - 1].identity == identity))
        return calls->items[--calls->count].token;
    return open_calls_remove_outer(calls, identity);
}

#endif

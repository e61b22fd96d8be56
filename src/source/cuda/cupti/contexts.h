/* The contexts that were given work, so that a stop can wait for it. Any thread may call these. */
#ifndef SOURCE_CUDA_CUPTI_CONTEXTS_H
#define SOURCE_CUDA_CUPTI_CONTEXTS_H

#include <stdatomic.h>

#include "source/cuda/cupti/nvidia.h"

/* Work in further contexts is timed all the same, but is not waited for. */
enum { CONTEXTS_MAX = 256 };

/* For contexts_note. */
extern _Atomic(CUcontext) contexts[CONTEXTS_MAX] __attribute__((visibility("hidden")));
void contexts_add(CUcontext context);

static inline void contexts_note(CUcontext context) {
    if (UNLIKELY(contexts[0] != context))
        contexts_add(context);
}

void contexts_forget(CUcontext context);
void contexts_forget_all(void);

/* Waits for all their work, and leaves the calling thread with no current context. During a
 * capture it does not wait, since that would break the capture. */
void contexts_synchronise(const Nvidia *nvidia);

#endif

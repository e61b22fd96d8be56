/* A small set without a lock, since a launch consults it and a wait on it may never end. */
#include "source/cuda/cupti/contexts.h"

#include "source/cuda/cupti/captures.h"

_Atomic(CUcontext) contexts[CONTEXTS_MAX];

/* A context behind a freed slot is noted a second time, which does no harm. */
void contexts_add(CUcontext context) {
    for (size_t i = 0; context && i < CONTEXTS_MAX; i++) {
        CUcontext found = contexts[i];
        if (!found && atomic_compare_exchange_strong(&contexts[i], &found, context))
            return;
        if (found == context)
            return;
    }
}

void contexts_forget(CUcontext context) {
    for (size_t i = 0; i < CONTEXTS_MAX; i++)
        if (contexts[i] == context)
            contexts[i] = NULL;
}

void contexts_forget_all(void) {
    for (size_t i = 0; i < CONTEXTS_MAX; i++)
        contexts[i] = NULL;
}

void contexts_synchronise(const Nvidia *nvidia) {
    for (size_t i = 0; i < CONTEXTS_MAX && !captures_active(); i++) {
        CUcontext context = contexts[i];
        if (context && nvidia->driver.cuCtxSetCurrent(context) == CUDA_SUCCESS) {
            nvidia->driver.cuCtxSynchronize();
            nvidia->driver.cuCtxSetCurrent(NULL);
        }
    }
}

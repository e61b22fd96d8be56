/* The contexts that were given work, so that a stop can wait for it. Any thread may call these. */
#ifndef SOURCE_CUDA_CUPTI_CONTEXTS_H
#define SOURCE_CUDA_CUPTI_CONTEXTS_H

#include "source/cuda/cupti/nvidia.h"

void contexts_note(CUcontext context);
void contexts_forget(CUcontext context);
void contexts_forget_all(void);

/* Waits for all their work, and leaves the calling thread with no current context. During a
 * capture it does not wait, since that would break the capture. */
void contexts_synchronise(const Nvidia *nvidia);

#endif

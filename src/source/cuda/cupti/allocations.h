/* Device memory, followed through the driver calls that the runtime's calls come down to. A free
 * gives no size, so each live allocation is remembered. Any thread may call these. */
#ifndef SOURCE_CUDA_CUPTI_ALLOCATIONS_H
#define SOURCE_CUDA_CUPTI_ALLOCATIONS_H

#include "source/cuda/cupti/nvidia.h"

/* For the entry of any driver call, and for the exit of one that succeeded. */
void allocations_call_enters(CUpti_CallbackId id, const CUpti_CallbackData *call);
void allocations_call_succeeded(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Reports as freed what the context takes with it. */
void allocations_context_ends(CUcontext context);
void allocations_forget_all(void);

#endif

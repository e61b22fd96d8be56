/* Collecting counters for a session: which launches are measured, and where their values go.
 * Whatever stands in the way becomes a warning, and timing goes on. */
#ifndef SOURCE_CUDA_COUNTERS_NVIDIA_COLLECT_H
#define SOURCE_CUDA_COUNTERS_NVIDIA_COLLECT_H

#include <scopetab/scopetab.h>

#include "source/cuda/call_names.h"
#include "source/cuda/cupti/nvidia.h"

/* Copies the options, and makes no CUDA call. It does nothing unless they name counters. */
void collect_start(const Nvidia *nvidia, const sctab_options *options);
/* Waits for the launches being measured. Call it while callbacks still come, on a thread whose
 * current context does not matter. */
void collect_stop(void);
/* For when CUPTI has shut down, perhaps in the middle of a launch. What was open is left as
 * it is, and the process collects no more. It takes no lock. */
void collect_abandon(void);

/* For the callbacks of driver calls, on any thread. A measured launch returns only once its kernel
 * has run, and holds up the device's other launches until then. */
void collect_call_enters(CallRole role, const CUpti_CallbackData *data);
void collect_call_exits(CallRole role, const CUpti_CallbackData *data);
void collect_context_ends(CUcontext context);

#endif

/* The streams that are being captured into a graph. Any thread may call these. */
#ifndef SOURCE_CUDA_CUPTI_CAPTURES_H
#define SOURCE_CUDA_CUPTI_CAPTURES_H

#include <stdatomic.h>

#include <scopetab/device.h>

#include "source/cuda/call_names.h"
#include "source/cuda/cupti/nvidia.h"

/* For the exit of a driver call that begins a capture, ends one, or destroys a stream. */
void captures_call_exits(CallRole role, const CUpti_CallbackData *call);

/* Those of one context, or with NULL, all. */
void captures_forget(CUcontext context);

/* Where the calling thread was when it began its capture; zeroed if it began none. */
sctab_launch captures_start_on_thread(void);

extern atomic_size_t captures_count __attribute__((visibility("hidden")));

/* True while any stream is being captured: a launch may then run nothing. */
static inline bool captures_active(void) {
    return captures_count != 0;
}

#endif

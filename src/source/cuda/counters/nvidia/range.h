/* CUPTI's range profiler on one context, measuring one kernel at a time. CUPTI replays the kernel
 * for as many passes as the metrics need. One thread at a time may use a range. */
#ifndef SOURCE_CUDA_COUNTERS_NVIDIA_RANGE_H
#define SOURCE_CUDA_COUNTERS_NVIDIA_RANGE_H

#include "source/cuda/cupti/nvidia.h"

typedef struct Range Range;

typedef struct RangeRequest {
    const Nvidia *nvidia;
    CUcontext context;
    const char *chip;
    const char **metrics; /* they must outlive the range */
    size_t count;
} RangeRequest;

Range *range_open(const RangeRequest *request, Error *error);
void range_close(Range *range);

/* Call these just before and just after a launch. No other may happen in the context meanwhile. */
bool range_start(Range *range, Error *error);
/* Waits for the kernel. `values` gets one for each metric, which last until the next call; or NULL
 * unless exactly one kernel ran. */
bool range_finish(Range *range, const double **values, Error *error);

#endif

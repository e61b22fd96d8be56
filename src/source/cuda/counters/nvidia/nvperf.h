/* Calling libnvperf_host: what chip.c and passes.c share. */
#ifndef SOURCE_CUDA_COUNTERS_NVIDIA_NVPERF_H
#define SOURCE_CUDA_COUNTERS_NVIDIA_NVPERF_H

#include <nvperf_cuda_host.h>
#include <nvperf_host.h>

#include "source/cuda/counters/chip.h"

/* Declares the parameters of a function, with their size. */
#define NVPERF_PARAMS(function, variable, ...)                                                     \
    function##_Params variable = {.structSize = function##_Params_STRUCT_SIZE, __VA_ARGS__}

/* Calls a function of a table. A failure gives false, and names the function in `error`. */
#define NVPERF_CALL(table, function, params, error)                                                \
    nvperf_check((table).function(params), #function, error)

static inline bool nvperf_check(NVPA_Status status, const char *function, Error *error) {
    return status == NVPA_STATUS_SUCCESS ||
           error_set(error, "%s gave status %d", function, (int)status);
}

/* The library, once a chip is open. */
void *nvperf_library(void);

bool nvperf_request(const Chip *chip, const char *metric, NVPW_MetricEvalRequest *request,
                    Error *error);

#endif

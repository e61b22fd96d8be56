/* The calls of CUPTI's range profiler, which came with CUDA 12.6 Update 2. */
#include "source/cuda/counters/nvidia/range.h"

#include <stdlib.h>

#include "source/cuda/counters/nvidia/profiler.h"

#define NEEDS_NEWER "collecting counters needs the CUPTI of CUDA 12.6 Update 2 or later"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

#define CALLS(X)                                                                                   \
    X(cuptiRangeProfilerEnable)                                                                    \
    X(cuptiRangeProfilerDisable)                                                                   \
    X(cuptiRangeProfilerGetCounterDataSize)                                                        \
    X(cuptiRangeProfilerCounterDataImageInitialize)                                                \
    X(cuptiRangeProfilerSetConfig)                                                                 \
    X(cuptiRangeProfilerStart)                                                                     \
    X(cuptiRangeProfilerStop)                                                                      \
    X(cuptiRangeProfilerDecodeData)                                                                \
    X(cuptiRangeProfilerGetCounterDataInfo)                                                        \
    X(cuptiProfilerGetCounterAvailability)                                                         \
    X(cuptiProfilerHostInitialize)                                                                 \
    X(cuptiProfilerHostDeinitialize)                                                               \
    X(cuptiProfilerHostConfigAddMetrics)                                                           \
    X(cuptiProfilerHostGetConfigImageSize)                                                         \
    X(cuptiProfilerHostGetConfigImage)                                                             \
    X(cuptiProfilerHostEvaluateToGpuValues)

#define TRY(range, function, params, error)                                                        \
    profiler_check((range)->request.nvidia, #function, (range)->calls.function(params), error)

typedef struct Image {
    uint8_t *bytes;
    size_t size_bytes;
} Image;

struct Range {
    struct {
        CALLS(LIBRARY_FIELD)
    } calls;
    RangeRequest request;
    CUpti_Profiler_Host_Object *host;
    CUpti_RangeProfiler_Object *profiler;
    Image availability, config, data;
    double values[];
};

static bool image_allocate(Image *image, size_t size_bytes, Error *error) {
    free(image->bytes);
    *image = (Image){calloc(1, size_bytes + 1), size_bytes};
    return image->bytes || error_memory(error);
}

/* This may fail once the profiler is enabled, so it comes first. */
static bool availability_read(Range *range, Error *error) {
    PROFILER_PARAMS_THROUGH(Profiler_GetCounterAvailability, pCounterAvailabilityImage, get,
                            .ctx = range->request.context);
    if (!TRY(range, cuptiProfilerGetCounterAvailability, &get, error) ||
        !image_allocate(&range->availability, get.counterAvailabilityImageSize, error))
        return false;
    get.pCounterAvailabilityImage = range->availability.bytes;
    return TRY(range, cuptiProfilerGetCounterAvailability, &get, error);
}

static void host_close(Range *range) {
    PROFILER_PARAMS(Profiler_Host_Deinitialize, end, .pHostObject = range->host);
    if (range->host)
        range->calls.cuptiProfilerHostDeinitialize(&end);
    range->host = NULL;
}

static bool config_build(Range *range, const uint8_t *availability, Error *error) {
    host_close(range);
    PROFILER_PARAMS_THROUGH(Profiler_Host_Initialize, pHostObject, start,
                            .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                            .pChipName = range->request.chip,
                            .pCounterAvailabilityImage = availability);
    if (!TRY(range, cuptiProfilerHostInitialize, &start, error))
        return false;
    range->host = start.pHostObject;
    PROFILER_PARAMS(Profiler_Host_ConfigAddMetrics, add, .pHostObject = range->host,
                    .ppMetricNames = range->request.metrics, .numMetrics = range->request.count);
    PROFILER_PARAMS(Profiler_Host_GetConfigImageSize, size, .pHostObject = range->host);
    if (!TRY(range, cuptiProfilerHostConfigAddMetrics, &add, error) ||
        !TRY(range, cuptiProfilerHostGetConfigImageSize, &size, error) ||
        !image_allocate(&range->config, size.configImageSize, error))
        return false;
    PROFILER_PARAMS(Profiler_Host_GetConfigImage, get, .pHostObject = range->host,
                    .configImageSize = range->config.size_bytes,
                    .pConfigImage = range->config.bytes);
    return TRY(range, cuptiProfilerHostGetConfigImage, &get, error);
}

static bool profiler_enable(Range *range, Error *error) {
    PROFILER_PARAMS(RangeProfiler_Enable, enable, .ctx = range->request.context);
    if (!TRY(range, cuptiRangeProfilerEnable, &enable, error))
        return false;
    range->profiler = enable.pRangeProfilerObject;
    PROFILER_PARAMS(RangeProfiler_GetCounterDataSize, size, .pRangeProfilerObject = range->profiler,
                    .pMetricNames = range->request.metrics, .numMetrics = range->request.count,
                    .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    return TRY(range, cuptiRangeProfilerGetCounterDataSize, &size, error) &&
           image_allocate(&range->data, size.counterDataSize, error);
}

static bool range_prepare(Range *range, Error *error) {
    static const char *const names[] = {CALLS(LIBRARY_NAME)};
    const Nvidia *nvidia = range->request.nvidia;
    if (!library_bind(nvidia->cupti_library, names, COUNT_OF(names), &range->calls, error))
        return error_set(error, NEEDS_NEWER " (%s)", error->message);
    /* A context's availability leaves out what is counted for the whole device: PCIe and NVLink. */
    return profiler_initialise(nvidia, error) && availability_read(range, error) &&
           (config_build(range, range->availability.bytes, error) ||
            config_build(range, NULL, error)) &&
           profiler_enable(range, error);
}

Range *range_open(const RangeRequest *request, Error *error) {
    Range *range = calloc(1, sizeof *range + request->count * sizeof *range->values);
    if (!range) {
        error_format(error, "out of memory");
        return NULL;
    }
    range->request = *request;
    if (range_prepare(range, error))
        return range;
    range_close(range);
    return NULL;
}

void range_close(Range *range) {
    if (!range)
        return;
    PROFILER_PARAMS(RangeProfiler_Disable, disable, .pRangeProfilerObject = range->profiler);
    if (range->profiler)
        range->calls.cuptiRangeProfilerDisable(&disable);
    host_close(range);
    free(range->availability.bytes);
    free(range->config.bytes);
    free(range->data.bytes);
    free(range);
}

/* Initialising the image again forgets the last kernel, so memory does not grow with launches. */
bool range_start(Range *range, Error *error) {
    PROFILER_PARAMS(RangeProfiler_CounterDataImage_Initialize, reset,
                    .pRangeProfilerObject = range->profiler,
                    .counterDataSize = range->data.size_bytes, .pCounterData = range->data.bytes);
    PROFILER_PARAMS(RangeProfiler_SetConfig, config, .pRangeProfilerObject = range->profiler,
                    .configSize = range->config.size_bytes, .pConfig = range->config.bytes,
                    .counterDataImageSize = range->data.size_bytes,
                    .pCounterDataImage = range->data.bytes, .range = CUPTI_AutoRange,
                    .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
                    .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
    PROFILER_PARAMS(RangeProfiler_Start, start, .pRangeProfilerObject = range->profiler);
    return TRY(range, cuptiRangeProfilerCounterDataImageInitialize, &reset, error) &&
           TRY(range, cuptiRangeProfilerSetConfig, &config, error) &&
           TRY(range, cuptiRangeProfilerStart, &start, error);
}

bool range_finish(Range *range, const double **values, Error *error) {
    PROFILER_PARAMS(RangeProfiler_Stop, stop, .pRangeProfilerObject = range->profiler);
    PROFILER_PARAMS(RangeProfiler_DecodeData, decode, .pRangeProfilerObject = range->profiler);
    PROFILER_PARAMS(RangeProfiler_GetCounterDataInfo, info, .pCounterDataImage = range->data.bytes,
                    .counterDataImageSize = range->data.size_bytes);
    PROFILER_PARAMS(Profiler_Host_EvaluateToGpuValues, evaluate, .pHostObject = range->host,
                    .pCounterDataImage = range->data.bytes,
                    .counterDataImageSize = range->data.size_bytes, .rangeIndex = 0,
                    .ppMetricNames = range->request.metrics, .numMetrics = range->request.count,
                    .pMetricValues = range->values);
    *values = NULL;
    /* Stopping and decoding are not said to wait. A kernel's own fault is the program's to find. */
    range->request.nvidia->driver.cuCtxSynchronize();
    if (!TRY(range, cuptiRangeProfilerStop, &stop, error) ||
        !TRY(range, cuptiRangeProfilerDecodeData, &decode, error) ||
        !TRY(range, cuptiRangeProfilerGetCounterDataInfo, &info, error))
        return false;
    /* With a second range, the one that was kept may be a kernel of the driver's own. */
    if (info.numTotalRanges != 1 || decode.numOfRangeDropped)
        return true;
    if (!TRY(range, cuptiProfilerHostEvaluateToGpuValues, &evaluate, error))
        return false;
    *values = range->values;
    return true;
}

#else
/* No range is ever open, so the other functions are never called. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

Range *range_open(const RangeRequest *request, Error *error) {
    error_format(error, NEEDS_NEWER "; build scopetab against such a toolkit");
    return NULL;
}

void range_close(Range *range) {}

bool range_start(Range *range, Error *error) {
    return false;
}

bool range_finish(Range *range, const double **values, Error *error) {
    return false;
}
#endif

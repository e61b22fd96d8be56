/* CUPTI's range profiler. A kernel's counters follow from its duration: see value_of. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parts.h"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#define CHECK_PARAMS(type)                                                                         \
    rule(pParams->structSize == CUpti_##type##_Params_STRUCT_SIZE && !pParams->pPriv,              \
         "parameters have their size")

/* For a struct that has grown: an older CUPTI knows only its first size. */
#define CHECK_PARAMS_THROUGH(last)                                                                 \
    rule(pParams->structSize == (size_t)((char *)(&pParams->last + 1) - (char *)pParams) &&        \
             !pParams->pPriv,                                                                      \
         "parameters have their oldest size")

static atomic_bool initialised;

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams) {
    CHECK_PARAMS(Profiler_Initialize);
    initialised = true;
    return fault("no-permission") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

static const char *chip_of(size_t device) {
    return device && fault("mixed-chips") ? "GB202"
           : !device && fault("old-card") ? "GP104"
                                          : "GH100";
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams) {
    CHECK_PARAMS(Device_GetChipName);
    rule(initialised && pParams->deviceIndex < DEVICES, "the profiler is initialised first");
    pParams->pChipName = chip_of(pParams->deviceIndex);
    return CUPTI_SUCCESS;
}

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

typedef struct Data {
    size_t ranges;
    uint64_t duration_ns; /* of the first */
} Data;

struct CUpti_RangeProfiler_Object {
    atomic_bool enabled, started;
    atomic_size_t kernels; /* since the last decode */
    _Atomic uint64_t duration_ns;
    Data *data;
    int synchronisations; /* at the start */
};

struct CUpti_Profiler_Host_Object {
    bool has_availability;
    size_t metrics;
};

static CUpti_RangeProfiler_Object profilers[DEVICES];
static atomic_int replayed;

bool profiler_kernel(uint64_t duration_ns) {
    CUpti_RangeProfiler_Object *profiler = &profilers[context_current()->device];
    if (initialised && fault("slow-launch")) /* gives another thread the time to start a range */
        usleep(100);
    if (!profiler->started)
        return false;
    rule(!work_is_captured(), "no kernel is replayed during a capture");
    replayed++;
    if (profiler->kernels++ == 0)
        profiler->duration_ns = duration_ns;
    profiler->kernels += fault("extra-range");
    return true;
}

void profiler_detach(void) {
    for (size_t device = 0; device < DEVICES; device++)
        profilers[device].enabled = false;
}

void profiler_context_ends(uint32_t device) {
    rule(!profilers[device].enabled, "a context outlives its range profiler");
}

DoubleProfilers double_profilers(void) {
    return (DoubleProfilers){profilers[0].enabled + profilers[1].enabled, replayed};
}

CUptiResult
cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *pParams) {
    CHECK_PARAMS_THROUGH(pCounterAvailabilityImage);
    rule(!profilers[pParams->ctx->device].enabled, "availability is read before enabling");
    if (pParams->pCounterAvailabilityImage)
        memset(pParams->pCounterAvailabilityImage, 1, pParams->counterAvailabilityImageSize);
    pParams->counterAvailabilityImageSize = 100;
    return fault("counters-busy") ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams) {
    CHECK_PARAMS_THROUGH(pHostObject);
    rule(strcmp(pParams->pChipName, chip_of(context_current()->device)) == 0, "the chip is right");
    pParams->pHostObject = calloc(1, sizeof *pParams->pHostObject);
    if (!pParams->pHostObject)
        return CUPTI_ERROR_OUT_OF_MEMORY;
    pParams->pHostObject->has_availability = pParams->pCounterAvailabilityImage != NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params *pParams) {
    CHECK_PARAMS(Profiler_Host_Deinitialize);
    free(pParams->pHostObject);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *pParams) {
    CHECK_PARAMS(Profiler_Host_ConfigAddMetrics);
    for (size_t i = 0; i < pParams->numMetrics; i++) {
        const char *name = pParams->ppMetricNames[i];
        rule(strchr(name, '.') && !strchr(name, ':'), "metrics are in NVIDIA's spelling");
        if (strncmp(name, "pcie__", 6) == 0 && pParams->pHostObject->has_availability)
            return CUPTI_ERROR_INVALID_METRIC_NAME;
        if (strstr(name, "ctc__"))
            return CUPTI_ERROR_NOT_SUPPORTED;
    }
    pParams->pHostObject->metrics += pParams->numMetrics;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params *pParams) {
    CHECK_PARAMS(Profiler_Host_GetConfigImageSize);
    pParams->configImageSize = 8 * pParams->pHostObject->metrics;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params *pParams) {
    CHECK_PARAMS(Profiler_Host_GetConfigImage);
    memset(pParams->pConfigImage, 'c', 8 * pParams->pHostObject->metrics);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_Enable);
    if (fault("mig") && pParams->ctx->device == 0)
        return (CUptiResult)43;
    if (fault("vgpu"))
        return CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES;
    CUpti_RangeProfiler_Object *profiler = &profilers[pParams->ctx->device];
    rule(!atomic_exchange(&profiler->enabled, true), "a device has one range profiler");
    pParams->pRangeProfilerObject = profiler;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_Disable);
    driver_require_alive();
    CUpti_RangeProfiler_Object *profiler = pParams->pRangeProfilerObject;
    rule(!profiler->started, "a range profiler is stopped before it is disabled");
    rule(context_current(), "a range profiler is disabled with a context current");
    profiler->data = NULL;
    profiler->kernels = 0;
    rule(atomic_exchange(&profiler->enabled, false), "a range profiler is disabled once");
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_GetCounterDataSize);
    rule(pParams->numMetrics && pParams->maxNumRangeTreeNodes >= pParams->maxNumOfRanges,
         "there are metrics, and a tree node for each range");
    pParams->counterDataSize = sizeof(Data);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_CounterDataImage_Initialize);
    memset(pParams->pCounterData, 0, sizeof(Data));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_SetConfig);
    rule(pParams->range == CUPTI_AutoRange && pParams->replayMode == CUPTI_KernelReplay &&
             pParams->numNestingLevels == 1 && pParams->pConfig[pParams->configSize - 1] == 'c',
         "ranges are automatic, with kernel replay and a whole configuration");
    pParams->pRangeProfilerObject->data = (Data *)pParams->pCounterDataImage;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_Start);
    CUpti_RangeProfiler_Object *profiler = pParams->pRangeProfilerObject;
    rule(profiler->data && !atomic_exchange(&profiler->started, true),
         "a range profiler is configured, and stopped, before it starts");
    profiler->synchronisations = driver_synchronisations();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_Stop);
    rule(atomic_exchange(&pParams->pRangeProfilerObject->started, false), "a stop follows a start");
    pParams->isAllPassSubmitted = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_DecodeData);
    CUpti_RangeProfiler_Object *profiler = pParams->pRangeProfilerObject;
    rule(!profiler->started, "data is decoded after a stop");
    rule(driver_synchronisations() > profiler->synchronisations, "the kernel is waited for");
    size_t kernels = atomic_exchange(&profiler->kernels, 0);
    bool kept = kernels && !profiler->data->ranges;
    if (kept)
        *profiler->data = (Data){1, profiler->duration_ns};
    pParams->numOfRangeDropped = kernels - kept;
    return fault("decode-fails") && replayed > 1 ? CUPTI_ERROR_UNKNOWN : CUPTI_SUCCESS;
}

CUptiResult
cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *pParams) {
    CHECK_PARAMS(RangeProfiler_GetCounterDataInfo);
    pParams->numTotalRanges = ((const Data *)pParams->pCounterDataImage)->ranges;
    return CUPTI_SUCCESS;
}

static double value_of(const char *metric, double duration_ns) {
    static const struct {
        const char *part;
        double per_ns;
    } rates[] = {{"gpu__time_duration", 1}, {".pct", 1.0 / 64}, {".avg", 1.0 / 16},
                 {"_ffma_", 100},           {"_fadd_", 10},     {"_dmul_", 30},
                 {"_pred_on", 0},           {"dram__bytes.", 8}};
    if (fault("nan") && strstr(metric, ".pct"))
        return __builtin_nan("");
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if (strstr(metric, rates[i].part))
            return rates[i].per_ns * duration_ns;
    return 3 * duration_ns;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
    CHECK_PARAMS(Profiler_Host_EvaluateToGpuValues);
    const Data *data = (const Data *)pParams->pCounterDataImage;
    rule(pParams->rangeIndex < data->ranges, "only a decoded range is evaluated");
    for (size_t i = 0; i < pParams->numMetrics; i++)
        pParams->pMetricValues[i] = value_of(pParams->ppMetricNames[i], (double)data->duration_ns);
    return CUPTI_SUCCESS;
}

#else
bool profiler_kernel(uint64_t duration_ns) {
    (void)duration_ns;
    return false;
}

void profiler_detach(void) {}

void profiler_context_ends(uint32_t device) {
    (void)device;
}

DoubleProfilers double_profilers(void) {
    return (DoubleProfilers){0};
}
#endif

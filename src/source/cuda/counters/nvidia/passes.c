/* How many passes a set of metrics needs: NVIDIA's scheduler places the raw counters under them.
 * The RawMetricsConfig functions are deprecated, but CUDA 12 lacks their successors. They are bound
 * here alone, so that a library without them still lists its metrics. */
#include <stdlib.h>

#include "source/cuda/counters/nvidia/nvperf.h"
#include "source/cuda/library.h"

#define CALLS(X)                                                                                   \
    X(NVPW_MetricsEvaluator_GetMetricRawDependencies)                                              \
    X(NVPW_CUDA_RawMetricsConfig_Create_V2)                                                        \
    X(NVPW_RawMetricsConfig_BeginPassGroup)                                                        \
    X(NVPW_RawMetricsConfig_AddMetrics)                                                            \
    X(NVPW_RawMetricsConfig_EndPassGroup)                                                          \
    X(NVPW_RawMetricsConfig_GenerateConfigImage)                                                   \
    X(NVPW_RawMetricsConfig_GetNumPasses_V2)                                                       \
    X(NVPW_RawMetricsConfig_Destroy)

typedef struct Plan {
    struct {
        CALLS(LIBRARY_FIELD)
    } calls;
    const Chip *chip;
    NVPA_RawMetricsConfig *config;
} Plan;

static bool raw_counters_add(const Plan *plan, const char *const *names, size_t count,
                             Error *error) {
    NVPA_RawMetricRequest *requests = calloc(count + 1, sizeof *requests);
    if (!requests)
        return error_memory(error);
    for (size_t i = 0; i < count; i++)
        requests[i] = (NVPA_RawMetricRequest){.structSize = NVPA_RAW_METRIC_REQUEST_STRUCT_SIZE,
                                              .pMetricName = names[i],
                                              .isolated = true,
                                              .keepInstances = true};
    NVPERF_PARAMS(NVPW_RawMetricsConfig_AddMetrics, add, .pRawMetricsConfig = plan->config,
                  .pRawMetricRequests = requests, .numMetricRequests = count);
    bool added = !count || NVPERF_CALL(plan->calls, NVPW_RawMetricsConfig_AddMetrics, &add, error);
    free(requests);
    return added;
}

static bool metric_add(const Plan *plan, const char *metric, Error *error) {
    NVPW_MetricEvalRequest request;
    NVPERF_PARAMS(NVPW_MetricsEvaluator_GetMetricRawDependencies, raw,
                  .pMetricsEvaluator = plan->chip->evaluator, .pMetricEvalRequests = &request,
                  .numMetricEvalRequests = 1,
                  .metricEvalRequestStructSize = NVPW_MetricEvalRequest_STRUCT_SIZE,
                  .metricEvalRequestStrideSize = sizeof request);
    if (!nvperf_request(plan->chip, metric, &request, error) ||
        !NVPERF_CALL(plan->calls, NVPW_MetricsEvaluator_GetMetricRawDependencies, &raw, error))
        return false;
    const char **names = calloc(raw.numRawDependencies + 1, sizeof *names);
    if (!names)
        return error_memory(error);
    raw.ppRawDependencies = names;
    bool added =
        NVPERF_CALL(plan->calls, NVPW_MetricsEvaluator_GetMetricRawDependencies, &raw, error) &&
        raw_counters_add(plan, names, raw.numRawDependencies, error);
    free(names);
    return added || error_set(error, "%s cannot be collected for a kernel on %s (%s)", metric,
                              plan->chip->name, error->message);
}

static bool plan_schedule(const Plan *plan, const char *const *metrics, size_t count,
                          size_t *passes, Error *error) {
    NVPERF_PARAMS(NVPW_RawMetricsConfig_BeginPassGroup, begin, .pRawMetricsConfig = plan->config);
    NVPERF_PARAMS(NVPW_RawMetricsConfig_EndPassGroup, end, .pRawMetricsConfig = plan->config);
    NVPERF_PARAMS(NVPW_RawMetricsConfig_GenerateConfigImage, image,
                  .pRawMetricsConfig = plan->config, .mergeAllPassGroups = true);
    NVPERF_PARAMS(NVPW_RawMetricsConfig_GetNumPasses_V2, total, .pRawMetricsConfig = plan->config);
    if (!NVPERF_CALL(plan->calls, NVPW_RawMetricsConfig_BeginPassGroup, &begin, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!metric_add(plan, metrics[i], error))
            return false;
    if (!NVPERF_CALL(plan->calls, NVPW_RawMetricsConfig_EndPassGroup, &end, error) ||
        !NVPERF_CALL(plan->calls, NVPW_RawMetricsConfig_GenerateConfigImage, &image, error) ||
        !NVPERF_CALL(plan->calls, NVPW_RawMetricsConfig_GetNumPasses_V2, &total, error))
        return false;
    *passes = total.numPasses;
    return true;
}

bool chip_passes(const Chip *chip, const char *const *metrics, size_t count, size_t *passes,
                 Error *error) {
    static const char *const names[] = {CALLS(LIBRARY_NAME)};
    Plan plan = {.chip = chip};
    NVPERF_PARAMS(NVPW_CUDA_RawMetricsConfig_Create_V2, create,
                  .activityKind = NVPA_ACTIVITY_KIND_PROFILER, .pChipName = chip->name);
    if (!library_bind(nvperf_library(), names, COUNT_OF(names), &plan.calls, error) ||
        !NVPERF_CALL(plan.calls, NVPW_CUDA_RawMetricsConfig_Create_V2, &create, error))
        return false;
    plan.config = create.pRawMetricsConfig;
    bool scheduled = plan_schedule(&plan, metrics, count, passes, error);
    NVPERF_PARAMS(NVPW_RawMetricsConfig_Destroy, destroy, .pRawMetricsConfig = plan.config);
    plan.calls.NVPW_RawMetricsConfig_Destroy(&destroy);
    return scheduled;
}

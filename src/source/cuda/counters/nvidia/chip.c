/* A chip's metrics, from libnvperf_host. CUPTI's own host functions would do for CUDA 13.0 only:
 * other versions need a driver, and all leave out some suffixes that PAPI lists. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "source/cuda/counters/nvidia/nvperf.h"
#include "source/cuda/library.h"

#define CALLS(X)                                                                                   \
    X(NVPW_InitializeHost)                                                                         \
    X(NVPW_GetSupportedChipNames)                                                                  \
    X(NVPW_CUDA_MetricsEvaluator_CalculateScratchBufferSize)                                       \
    X(NVPW_CUDA_MetricsEvaluator_Initialize)                                                       \
    X(NVPW_MetricsEvaluator_Destroy)                                                               \
    X(NVPW_MetricsEvaluator_GetMetricNames)                                                        \
    X(NVPW_MetricsEvaluator_GetSupportedSubmetrics)                                                \
    X(NVPW_MetricsEvaluator_GetCounterProperties)                                                  \
    X(NVPW_MetricsEvaluator_GetRatioMetricProperties)                                              \
    X(NVPW_MetricsEvaluator_GetThroughputMetricProperties)                                         \
    X(NVPW_MetricsEvaluator_ConvertMetricNameToMetricEvalRequest)                                  \
    X(NVPW_MetricsEvaluator_GetMetricDimUnits)                                                     \
    X(NVPW_MetricsEvaluator_DimUnitToString)

_Static_assert((int)METRIC_COUNTER == NVPW_METRIC_TYPE_COUNTER &&
                   (int)METRIC_RATIO == NVPW_METRIC_TYPE_RATIO &&
                   (int)METRIC_THROUGHPUT == NVPW_METRIC_TYPE_THROUGHPUT,
               "a MetricKind is an NVPW_MetricType");

/* The library has no function that spells these. A ratio's three are stats, so have no suffix. */
static const char *const suffixes[] = {
    [NVPW_SUBMETRIC_NONE] = "",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED] = ".peak_sustained",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_ACTIVE] = ".peak_sustained_active",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_ACTIVE_PER_SECOND] = ".peak_sustained_active.per_second",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_ELAPSED] = ".peak_sustained_elapsed",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_ELAPSED_PER_SECOND] = ".peak_sustained_elapsed.per_second",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_FRAME] = ".peak_sustained_frame",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_FRAME_PER_SECOND] = ".peak_sustained_frame.per_second",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_REGION] = ".peak_sustained_region",
    [NVPW_SUBMETRIC_PEAK_SUSTAINED_REGION_PER_SECOND] = ".peak_sustained_region.per_second",
    [NVPW_SUBMETRIC_PER_CYCLE_ACTIVE] = ".per_cycle_active",
    [NVPW_SUBMETRIC_PER_CYCLE_ELAPSED] = ".per_cycle_elapsed",
    [NVPW_SUBMETRIC_PER_CYCLE_IN_FRAME] = ".per_cycle_in_frame",
    [NVPW_SUBMETRIC_PER_CYCLE_IN_REGION] = ".per_cycle_in_region",
    [NVPW_SUBMETRIC_PER_SECOND] = ".per_second",
    [NVPW_SUBMETRIC_PCT_OF_PEAK_SUSTAINED_ACTIVE] = ".pct_of_peak_sustained_active",
    [NVPW_SUBMETRIC_PCT_OF_PEAK_SUSTAINED_ELAPSED] = ".pct_of_peak_sustained_elapsed",
    [NVPW_SUBMETRIC_PCT_OF_PEAK_SUSTAINED_FRAME] = ".pct_of_peak_sustained_frame",
    [NVPW_SUBMETRIC_PCT_OF_PEAK_SUSTAINED_REGION] = ".pct_of_peak_sustained_region",
};

static struct { CALLS(LIBRARY_FIELD) } nvperf;
static void *library;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static bool nvperf_load(Error *error) {
    static const char *const names[] = {CALLS(LIBRARY_NAME)};
    pthread_mutex_lock(&loading);
    if (!library) {
        void *found = library_open_toolkit("libnvperf_host.so", error);
        NVPERF_PARAMS(NVPW_InitializeHost, host, .pPriv = NULL);
        if (found && library_bind(found, names, COUNT_OF(names), &nvperf, error) &&
            NVPERF_CALL(nvperf, NVPW_InitializeHost, &host, error))
            library = found;
    }
    bool loaded = library != NULL;
    pthread_mutex_unlock(&loading);
    return loaded;
}

void *nvperf_library(void) {
    return library;
}

bool chip_names(ChipNames *known, Error *error) {
    NVPERF_PARAMS(NVPW_GetSupportedChipNames, chips, .pPriv = NULL);
    if (!nvperf_load(error) || !NVPERF_CALL(nvperf, NVPW_GetSupportedChipNames, &chips, error))
        return false;
    *known = (ChipNames){chips.ppChipNames, chips.numChipNames};
    return true;
}

static bool group_read(Chip *chip, MetricKind kind, Error *error) {
    NVPERF_PARAMS(NVPW_MetricsEvaluator_GetMetricNames, names, .pMetricsEvaluator = chip->evaluator,
                  .metricType = kind);
    NVPERF_PARAMS(NVPW_MetricsEvaluator_GetSupportedSubmetrics, parts,
                  .pMetricsEvaluator = chip->evaluator, .metricType = kind);
    if (!NVPERF_CALL(nvperf, NVPW_MetricsEvaluator_GetMetricNames, &names, error) ||
        !NVPERF_CALL(nvperf, NVPW_MetricsEvaluator_GetSupportedSubmetrics, &parts, error))
        return false;
    MetricGroup *group = &chip->groups[kind];
    *group = (MetricGroup){.text = names.pMetricNames,
                           .starts = names.pMetricNameBeginIndices,
                           .count = names.numMetrics};
    if (kind == METRIC_RATIO)
        group->suffixes[group->suffix_count++] = "";
    for (size_t i = 0; i < parts.numSupportedSubmetrics && group->suffix_count < SUFFIX_LIMIT; i++)
        if (parts.pSupportedSubmetrics[i] < COUNT_OF(suffixes))
            group->suffixes[group->suffix_count++] = suffixes[parts.pSupportedSubmetrics[i]];
    return true;
}

static bool evaluator_open(Chip *chip, Error *error) {
    NVPERF_PARAMS(NVPW_CUDA_MetricsEvaluator_CalculateScratchBufferSize, size,
                  .pChipName = chip->name);
    if (!NVPERF_CALL(nvperf, NVPW_CUDA_MetricsEvaluator_CalculateScratchBufferSize, &size, error))
        return false;
    chip->scratch = calloc(1, size.scratchBufferSize);
    if (!chip->scratch)
        return error_memory(error);
    NVPERF_PARAMS(NVPW_CUDA_MetricsEvaluator_Initialize, start, .pScratchBuffer = chip->scratch,
                  .scratchBufferSize = size.scratchBufferSize, .pChipName = chip->name);
    if (!NVPERF_CALL(nvperf, NVPW_CUDA_MetricsEvaluator_Initialize, &start, error))
        return false;
    chip->evaluator = start.pMetricsEvaluator;
    for (MetricKind kind = 0; kind < METRIC_KINDS; kind++)
        if (!group_read(chip, kind, error))
            return false;
    return true;
}

bool chip_open(Chip *chip, const char *name, Error *error) {
    *chip = (Chip){.name = name};
    if (evaluator_open(chip, error))
        return true;
    chip_close(chip);
    return error_set(error, "libnvperf_host names %s but has no metrics for it (%s)", name,
                     error->message);
}

void chip_close(Chip *chip) {
    NVPERF_PARAMS(NVPW_MetricsEvaluator_Destroy, end, .pMetricsEvaluator = chip->evaluator);
    if (chip->evaluator)
        nvperf.NVPW_MetricsEvaluator_Destroy(&end);
    free(chip->scratch);
    *chip = (Chip){0};
}

const char *chip_description(const Chip *chip, MetricKind kind, size_t index) {
    const char *text;
    if (kind == METRIC_COUNTER) {
        NVPERF_PARAMS(NVPW_MetricsEvaluator_GetCounterProperties, about,
                      .pMetricsEvaluator = chip->evaluator, .counterIndex = index);
        nvperf.NVPW_MetricsEvaluator_GetCounterProperties(&about);
        text = about.pDescription;
    } else if (kind == METRIC_RATIO) {
        NVPERF_PARAMS(NVPW_MetricsEvaluator_GetRatioMetricProperties, about,
                      .pMetricsEvaluator = chip->evaluator, .ratioMetricIndex = index);
        nvperf.NVPW_MetricsEvaluator_GetRatioMetricProperties(&about);
        text = about.pDescription;
    } else {
        NVPERF_PARAMS(NVPW_MetricsEvaluator_GetThroughputMetricProperties, about,
                      .pMetricsEvaluator = chip->evaluator, .throughputMetricIndex = index);
        nvperf.NVPW_MetricsEvaluator_GetThroughputMetricProperties(&about);
        text = about.pDescription;
    }
    return text ? text : "";
}

bool nvperf_request(const Chip *chip, const char *metric, NVPW_MetricEvalRequest *request,
                    Error *error) {
    NVPERF_PARAMS(NVPW_MetricsEvaluator_ConvertMetricNameToMetricEvalRequest, convert,
                  .pMetricsEvaluator = chip->evaluator, .pMetricName = metric,
                  .pMetricEvalRequest = request,
                  .metricEvalRequestStructSize = NVPW_MetricEvalRequest_STRUCT_SIZE);
    return nvperf.NVPW_MetricsEvaluator_ConvertMetricNameToMetricEvalRequest(&convert) ==
               NVPA_STATUS_SUCCESS ||
           error_set(error, "%s has no metric %s", chip->name, metric);
}

/* Appends the factors that multiply, or those that divide. */
static bool factors_append(const Chip *chip, const NVPW_DimUnitFactor *factors, size_t count,
                           bool divide, char *unit, size_t size_bytes, Error *error) {
    for (size_t i = 0; i < count; i++) {
        NVPERF_PARAMS(NVPW_MetricsEvaluator_DimUnitToString, word,
                      .pMetricsEvaluator = chip->evaluator, .dimUnit = factors[i].dimUnit);
        if (!NVPERF_CALL(nvperf, NVPW_MetricsEvaluator_DimUnitToString, &word, error))
            return false;
        for (int power = divide ? -factors[i].exponent : factors[i].exponent; power > 0; power--) {
            size_t used = strlen(unit);
            if (divide)
                snprintf(unit + used, size_bytes - used, "%s/%s", used ? "" : "1",
                         word.pSingularName);
            else
                snprintf(unit + used, size_bytes - used, "%s%s", used ? "*" : "", word.pPluralName);
        }
    }
    return true;
}

bool chip_unit(const Chip *chip, const char *metric, char *unit, size_t size_bytes, Error *error) {
    NVPW_MetricEvalRequest request;
    NVPW_DimUnitFactor factors[16];
    NVPERF_PARAMS(NVPW_MetricsEvaluator_GetMetricDimUnits, units,
                  .pMetricsEvaluator = chip->evaluator, .pMetricEvalRequest = &request,
                  .metricEvalRequestStructSize = NVPW_MetricEvalRequest_STRUCT_SIZE,
                  .pDimUnits = factors, .numDimUnits = COUNT_OF(factors),
                  .dimUnitFactorStructSize = NVPW_DimUnitFactor_STRUCT_SIZE);
    unit[0] = '\0';
    if (!nvperf_request(chip, metric, &request, error) ||
        !NVPERF_CALL(nvperf, NVPW_MetricsEvaluator_GetMetricDimUnits, &units, error) ||
        !factors_append(chip, factors, units.numDimUnits, false, unit, size_bytes, error) ||
        !factors_append(chip, factors, units.numDimUnits, true, unit, size_bytes, error))
        return false;
    if (!unit[0])
        snprintf(unit, size_bytes, "unitless");
    return true;
}

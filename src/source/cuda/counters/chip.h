/* What NVIDIA's libnvperf_host knows of a chip, with no GPU. nvidia/ implements it, or absent/. */
#ifndef SOURCE_CUDA_COUNTERS_CHIP_H
#define SOURCE_CUDA_COUNTERS_CHIP_H

#include "base/util.h"
#include "source/cuda/counters/event_id.h"

/* In the order of NVIDIA's numbers, which is the order of nameids. */
typedef enum MetricKind {
    METRIC_COUNTER,
    METRIC_RATIO,
    METRIC_THROUGHPUT,
    METRIC_KINDS
} MetricKind;

enum { SUFFIX_LIMIT = 32 };

/* A chip's base metrics of one kind. Each takes any of the suffixes, such as ".per_second" or "",
 * after its stat. */
typedef struct MetricGroup {
    const char *text;
    const size_t *starts; /* of each name in `text` */
    size_t count;
    const char *suffixes[SUFFIX_LIMIT];
    uint32_t suffix_count;
} MetricGroup;

/* One thread at a time may use a chip. Its texts last until chip_close. */
typedef struct Chip {
    const char *name;
    MetricGroup groups[METRIC_KINDS];
    void *evaluator, *scratch;
} Chip;

typedef struct ChipNames {
    const char *const *names; /* NVIDIA's own, never freed */
    size_t count;
} ChipNames;

bool chip_names(ChipNames *known, Error *error);

/* The chip of each installed device, in CUDA's order; "" if CUPTI cannot name it. This initialises
 * the driver. */
bool chips_installed(const char *names[DEVICE_LIMIT], size_t *count, Error *error);

/* `name` is one of chip_names. A failure leaves nothing to close. */
bool chip_open(Chip *chip, const char *name, Error *error);
void chip_close(Chip *chip);

/* Empty if there is none. */
const char *chip_description(const Chip *chip, MetricKind kind, size_t index);

/* Metrics are in NVIDIA's spelling. A unit reads like "bytes/second". */
bool chip_unit(const Chip *chip, const char *metric, char *unit, size_t size_bytes, Error *error);
/* How many times a kernel must run to give all of the metrics. */
bool chip_passes(const Chip *chip, const char *const *metrics, size_t count, size_t *passes,
                 Error *error);

#endif

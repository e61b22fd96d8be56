/* The names of one or more chips, numbered as PAPI numbers them. Only base metrics are stored: a
 * name is a base metric and one of its suffixes. One thread at a time may use a catalogue. */
#ifndef SOURCE_CUDA_COUNTERS_CATALOGUE_H
#define SOURCE_CUDA_COUNTERS_CATALOGUE_H

#include "base/index.h"
#include "base/vec.h"
#include "source/cuda/counters/chip.h"
#include "source/cuda/counters/event_name.h"

typedef struct BaseMetric {
    const char *name;
    Uint128 chips; /* a bit for each of the catalogue's chips that has it */
    uint32_t first_nameid;
    uint32_t index; /* in the group of `chip`, the first that has it */
    uint8_t chip;
    MetricKind kind;
} BaseMetric;

typedef struct EventText {
    char text[EVENT_NAME_BYTES];
} EventText;

#define CHIP_NONE UINT8_MAX

typedef struct sctab_catalogue {
    Chip chips[DEVICE_LIMIT];
    size_t chip_count;
    uint8_t chip_of_device[DEVICE_LIMIT]; /* CHIP_NONE for one that the library lacks */
    size_t device_count; /* 0 unless it is of the installed devices: then any device will do */
    VEC(BaseMetric) bases;
    Index index;
    uint32_t name_count;
    EventText last; /* for the public functions */
} Catalogue;

/* Of one chip, by any of its names; or with NULL, of the installed devices. */
Catalogue *catalogue_open(const char *chip, Error *error);
/* Of every chip that the library has metrics for. */
Catalogue *catalogue_open_all(Error *error);
void catalogue_close(Catalogue *catalogue);

const BaseMetric *catalogue_find(const Catalogue *catalogue, const char *name, size_t length);
/* `nameid` is below name_count. */
const BaseMetric *catalogue_base(const Catalogue *catalogue, uint32_t nameid);

static inline const MetricGroup *base_group(const Catalogue *catalogue, const BaseMetric *base) {
    return &catalogue->chips[base->chip].groups[base->kind];
}

static inline const char *base_description(const Catalogue *catalogue, const BaseMetric *base) {
    return chip_description(&catalogue->chips[base->chip], base->kind, base->index);
}

static inline const char *base_kind_name(const BaseMetric *base) {
    return (const char *[]){"counter", "ratio", "throughput"}[base->kind];
}

/* The stats that it takes run from first to last. The first is PAPI's default. */
static inline uint32_t base_first_stat(const BaseMetric *base) {
    return base->kind == METRIC_RATIO ? SCTAB_STAT_MAX_RATE : SCTAB_STAT_AVG;
}

static inline uint32_t base_last_stat(const BaseMetric *base) {
    return base->kind == METRIC_RATIO ? SCTAB_STAT_RATIO : SCTAB_STAT_MAX;
}

static inline const char *base_stat_choices(const BaseMetric *base) {
    return base->kind == METRIC_RATIO ? "max_rate, pct, ratio" : "avg, sum, min, max";
}

/* Of a device that has some metric. */
static inline const Chip *device_chip(const Catalogue *catalogue, uint32_t device) {
    return &catalogue->chips[catalogue->chip_of_device[device]];
}

/* The first device from `from` on that has it, or DEVICE_LIMIT. */
uint32_t base_next_device(const Catalogue *catalogue, const BaseMetric *base, uint32_t from);

#endif

/* Presets, and reading lists. */
#include "source/cuda/counters/counter_set.h"

#include <string.h>

#include "base/gpu_metrics.h"

#define FLOPS                                                                                      \
    METRICS_OF_PRECISION("f"), METRICS_OF_PRECISION("d"), METRICS_OF_PRECISION("h"),               \
        METRICS_OF_TENSOR_CORES

/* A chip takes the members that it has. */
static const struct Preset {
    const char *name, *metrics[32];
} presets[] = {
    {"flops", {FLOPS}},
    {"memory",
     {METRIC_DRAM_BYTES, METRIC_DRAM_READ, METRIC_DRAM_WRITE, "dram__bytes_op_read.sum",
      "dram__bytes_op_write.sum", "lts__t_sector_hit_rate.pct", "l1tex__t_sector_hit_rate.pct"}},
    {"occupancy",
     {"sm__warps_active.avg.pct_of_peak_sustained_active",
      "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"}},
    {"roofline", {FLOPS, METRIC_DRAM_BYTES, METRIC_DURATION}},
};

static bool counter_add(CounterSet *set, const Catalogue *catalogue, const sctab_event *event,
                        int device, bool from_preset, Error *error) {
    Counter counter = {event_metric(catalogue, event), event->nameid, device, from_preset};
    VEC_EACH (known, set)
        if (known->device == device && strcmp(known->metric.text, counter.metric.text) == 0)
            return true;
    return vec_push(set, counter) || error_memory(error);
}

static bool preset_add(CounterSet *set, const Catalogue *catalogue, const struct Preset *preset,
                       int device, Error *error) {
    bool any = false;
    for (const char *const *metric = preset->metrics; *metric; metric++) {
        EventName name = {.stat = QUALIFIER_NONE, .device = device};
        sctab_event event;
        snprintf(name.metric, sizeof name.metric, "%s", *metric);
        if (!event_find(catalogue, &name, &event, error))
            continue;
        if (!counter_add(set, catalogue, &event, device, true, error))
            return false;
        any = true;
    }
    return any || error_set(error, "preset %s: %s", preset->name, error->message);
}

static bool word_add(CounterSet *set, const Catalogue *catalogue, const char *word, Error *error) {
    EventName name;
    sctab_event event;
    if (!event_name_parse(word, &name, error))
        return false;
    for (const struct Preset *preset = presets; preset < presets + COUNT_OF(presets); preset++) {
        if (strcmp(name.metric, preset->name) != 0)
            continue;
        if (name.stat != QUALIFIER_NONE)
            return error_set(error, "'%s': a preset takes :device=, but no stat", word);
        return !catalogue || preset_add(set, catalogue, preset, name.device, error);
    }
    if (catalogue && event_find(catalogue, &name, &event, error))
        return counter_add(set, catalogue, &event, name.device, false, error);
    /* Every metric's name has its unit and two underscores. */
    if (strstr(name.metric, "__"))
        return !catalogue;
    if (!catalogue)
        error_format(error, "no counter is named '%s'", name.metric);
    error_format(error, "%s (the presets are", error->message);
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        error_format(error, "%s %s%s", error->message, presets[i].name,
                     i + 1 < COUNT_OF(presets) ? "," : ")");
    return false;
}

bool counter_set_add(CounterSet *set, const Catalogue *catalogue, const char *list, Error *error) {
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), kept = length;
        while (kept && at[kept - 1] == ' ')
            kept--;
        if (!kept)
            return error_set(error, "the list of counters '%.200s' has an empty name", list);
        char word[EVENT_NAME_BYTES + 1]; /* so that one too long is still too long */
        snprintf(word, sizeof word, "%.*s", (int)min_u64(kept, EVENT_NAME_BYTES), at);
        if (!word_add(set, catalogue, word, error))
            return false;
        at += length;
        if (!*at)
            return true;
    }
}

bool counter_set_add_duration(CounterSet *set, const Catalogue *catalogue, Error *error) {
    for (size_t at = 0, count = set->count; at < count; at++) {
        EventName name = {METRIC_DURATION, QUALIFIER_NONE, set->items[at].device};
        sctab_event event;
        if (!event_find(catalogue, &name, &event, error) ||
            !counter_add(set, catalogue, &event, name.device, true, error))
            return false;
    }
    return true;
}

size_t counter_set_on_device(const CounterSet *set, const Catalogue *catalogue, uint32_t device,
                             const char **metrics) {
    size_t count = 0;
    VEC_EACH (counter, set) {
        const BaseMetric *base = catalogue_base(catalogue, counter->nameid);
        bool wanted = (counter->device == QUALIFIER_NONE || counter->device == (int)device) &&
                      base_next_device(catalogue, base, device) == device;
        /* One may be asked for on every device, and on this one again. */
        for (size_t i = 0; wanted && i < count; i++)
            wanted = strcmp(metrics[i], counter->metric.text) != 0;
        if (wanted)
            metrics[count++] = counter->metric.text;
    }
    return count;
}

/* Of one chip's 128 devices, only those that the set names can differ from the first. */
static bool device_matters(const CounterSet *set, const Catalogue *catalogue, uint32_t device) {
    VEC_EACH (counter, set)
        if (counter->device == (int)device)
            return true;
    return device < max_u64(catalogue->device_count, 1);
}

bool counter_set_passes(const CounterSet *set, const Catalogue *catalogue, size_t *passes,
                        Error *error) {
    const char **metrics = calloc(set->count + 1, sizeof *metrics);
    bool ok = metrics || error_memory(error);
    *passes = 0;
    for (uint32_t device = 0; ok && device < DEVICE_LIMIT; device++) {
        if (!device_matters(set, catalogue, device))
            continue;
        size_t needed = 0, count = counter_set_on_device(set, catalogue, device, metrics);
        ok = !count || chip_passes(device_chip(catalogue, device), metrics, count, &needed, error);
        *passes = max_u64(*passes, needed);
    }
    free(metrics);
    return ok;
}

bool counters_check(const char *list, Error *error) {
    CounterSet set = {0};
    if (!counter_set_add(&set, NULL, list, error))
        return false;
    Catalogue *catalogue = catalogue_open(NULL, error);
    if (!catalogue)
        catalogue = catalogue_open_all(error);
    bool ok = counter_set_add(&set, catalogue, list, error);
    vec_free(&set);
    catalogue_close(catalogue);
    return ok;
}

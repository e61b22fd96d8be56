/* Adding and finding measures by their descriptions. */
#include "model/measure.h"

#include <string.h>

const Measure measure_samples = {"samples", MEASURE_COUNT, MEASURE_SUM};
const Measure measure_unitless = {"unitless_weights", MEASURE_COUNT, MEASURE_MAX};
const Measure measure_allocated = {"allocated_bytes", MEASURE_BYTES, MEASURE_SUM};
const Measure measure_at_end = {"at_end_bytes", MEASURE_BYTES, MEASURE_SUM};
const Measure measure_on_cpu = {"on_cpu_ns", MEASURE_NS, MEASURE_SUM};
const Measure measure_pageable = {"pageable_ns", MEASURE_NS, MEASURE_SUM};
const Measure measure_total_allocated_peak[MEMORY_SPACES] = {
    {"cpu_total_allocated_peak_bytes", MEASURE_BYTES, MEASURE_SUM},
    {"device_total_allocated_peak_bytes", MEASURE_BYTES, MEASURE_SUM},
};

bool profile_add_measure(Profile *profile, NodeId node, const Measure *measure, int64_t value) {
    NameId name = names_intern_text(&profile->names, measure->name);
    return name != NAME_NONE &&
           node_add_measure(&profile->nodes.items[node],
                            (MeasureValue){value, name, measure->unit, measure->rule});
}

NameId measure_find(const Profile *profile, const Measure *measure) {
    return names_find(&profile->names, measure->name, strlen(measure->name));
}

bool profile_measure_total(const Profile *profile, const Measure *measure, int64_t *total) {
    NameId name = measure_find(profile, measure);
    bool found = false;
    *total = 0;
    if (name == NAME_NONE)
        return false;
    VEC_EACH (node, &profile->nodes) {
        const MeasureValue *part = node_measure(node, name);
        if (!part)
            continue;
        *total = found ? measure_combine(measure->rule, *total, part->value) : part->value;
        found = true;
    }
    return found;
}

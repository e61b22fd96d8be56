/* The measures of a recording's cost, and of its timeline's end. */
#include "model/recording_quality.h"

const Measure hook_measures[HOOK_KINDS] = {
    [HOOKS_FUNCTION] = {"function_hooks_ns", MEASURE_NS, MEASURE_SUM},
    [HOOKS_EXCLUDED] = {"excluded_hooks_ns", MEASURE_NS, MEASURE_SUM},
    [HOOKS_SCOPE] = {"scope_hooks_ns", MEASURE_NS, MEASURE_SUM},
    [HOOKS_NVTX] = {"nvtx_hooks_ns", MEASURE_NS, MEASURE_SUM},
    [HOOKS_ALLOCATION] = {"allocation_hooks_ns", MEASURE_NS, MEASURE_SUM},
    [HOOKS_OTHER] = {"other_hooks_ns", MEASURE_NS, MEASURE_SUM},
};

const Measure measure_timeline_full = {"timeline_full_ns", MEASURE_NS, MEASURE_MIN};

int64_t timeline_full_ns(const Profile *profile, uint32_t process) {
    NameId name = measure_find(profile, &measure_timeline_full);
    int64_t full_ns = INT64_MAX;
    for (size_t i = 0; name != NAME_NONE && i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        const MeasureValue *full = node_measure(&profile->nodes.items[thread->root], name);
        if (full && thread->process == process)
            full_ns = min_i64(full_ns, full->value);
    }
    return full_ns;
}

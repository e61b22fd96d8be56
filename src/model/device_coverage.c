/* Counting and placing the marks of untraced steps. */
#include "model/device_coverage.h"

#include <string.h>

const Measure measure_device_every = {"device_every", MEASURE_COUNT, MEASURE_MAX};
const Measure measure_short_graph_nodes = {"short_graph_nodes", MEASURE_COUNT, MEASURE_SUM};
const Measure measure_owns_replays = {"owns_replays", MEASURE_COUNT, MEASURE_MAX};

static bool node_is_mark(const Node *node, NameId name) {
    return node->key.kind == NODE_MARK && node->key.name == name;
}

static uint32_t process_of(const Profile *profile, NodeId node) {
    return profile->threads.items[profile->nodes.items[node].thread].process;
}

static NameId untraced_name(const Profile *profile) {
    return names_find(&profile->names, UNTRACED_MARK, strlen(UNTRACED_MARK));
}

static bool is_partial(const Profile *profile) {
    return untraced_name(profile) != NAME_NONE ||
           measure_find(profile, &measure_device_every) != NAME_NONE;
}

DeviceCoverage device_coverage(const Profile *profile) {
    DeviceCoverage coverage = {0};
    NameId untraced = untraced_name(profile);
    NameId step = names_find(&profile->names, STEP_MARK, strlen(STEP_MARK));
    NameId numbered = names_find(&profile->names, "ProfilerStep*", strlen("ProfilerStep*"));
    coverage.partial = is_partial(profile);
    if (!coverage.partial)
        return coverage;
    VEC_EACH (node, &profile->nodes) {
        coverage.steps += node_is_mark(node, step) ? node->calls : 0;
        coverage.steps += node->key.name == numbered ? node->calls - node->open_calls : 0;
        coverage.untraced_steps += node_is_mark(node, untraced) ? node->calls : 0;
    }
    /* A window or a snapshot can fall between a step's two marks. */
    coverage.steps = max_u64(coverage.steps, coverage.untraced_steps);
    return coverage;
}

/* The last step, which no mark ends, was not traced if no work was launched in it. */
static bool last_step_add(const Profile *profile, uint32_t process, Intervals *untraced) {
    const StepEvent *last = NULL;
    VEC_EACH (step, &profile->timeline.steps)
        if (step->process == process && (!last || step->start_ns > last->start_ns))
            last = step;
    if (!last)
        return true;
    VEC_EACH (work, &profile->timeline.work)
        if (work->launch_ns >= last->start_ns && process_of(profile, work->node) == process)
            return true;
    return vec_push(untraced, (Interval){last->start_ns, last->start_ns + last->duration_ns});
}

static int time_compare(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Whether one of the sorted times falls in the step, its end included. */
static bool step_has_time(const StepEvent *step, const int64_t *times_ns, size_t count) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times_ns[middle] <= step->start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && times_ns[low] <= step->start_ns + step->duration_ns;
}

bool device_untraced_times(const Profile *profile, uint32_t process, Intervals *untraced) {
    NameId name = untraced_name(profile);
    if (!is_partial(profile))
        return true;
    VEC(int64_t) marks_ns = {0};
    bool ok = true;
    VEC_EACH (span, &profile->timeline.spans)
        if (ok && node_is_mark(&profile->nodes.items[span->node], name) &&
            process_of(profile, span->node) == process)
            ok = vec_push(&marks_ns, span->start_ns);
    vec_sort(&marks_ns, time_compare);
    VEC_EACH (step, &profile->timeline.steps)
        if (ok && step->process == process && step_has_time(step, marks_ns.items, marks_ns.count))
            ok = vec_push(untraced, (Interval){step->start_ns, step->start_ns + step->duration_ns});
    ok = ok && last_step_add(profile, process, untraced);
    vec_free(&marks_ns);
    intervals_unite(untraced);
    return ok;
}

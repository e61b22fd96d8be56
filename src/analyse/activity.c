/* Each device's busy intervals, and the steps with their outliers. */
#include "analyse/activity.h"

#include "analyse/calls.h"
#include "analyse/communication.h"
#include "base/hash.h"
#include "base/median.h"
#include "model/device_coverage.h"

static WorkClass work_class(const Profile *profile, NodeId node, const char *communication) {
    if (node_is_communication(profile, node, communication))
        return WORK_COMMUNICATION;
    return profile->nodes.items[node].key.kind == NODE_KERNEL ? WORK_COMPUTE : WORK_COPY;
}

static DeviceActivity *device_find(Devices *devices, Index *index, DeviceActivity key) {
    uint64_t hash = hash_numbers(key.user, key.device);
    INDEX_EACH (at, index, hash)
        if (at < devices->count && devices->items[at].user == key.user &&
            devices->items[at].device == key.device)
            return &devices->items[at];
    if (!index_add(index, hash, (uint32_t)devices->count) || !vec_push(devices, key))
        return NULL;
    return &devices->items[devices->count - 1];
}

static int device_compare(const void *left, const void *right) {
    const DeviceActivity *a = left, *b = right;
    return a->user != b->user ? COMPARE(a->user, b->user) : COMPARE(a->device, b->device);
}

bool devices_build(Devices *devices, const Profile *profile, const char *communication) {
    Index index = {0};
    /* Kernel names are long, so each node's is searched once. 0 is "not yet". */
    uint8_t *classes = calloc(profile->nodes.count + 1, 1);
    bool ok = classes;
    for (size_t i = 0; ok && i < profile->timeline.work.count; i++) {
        const WorkEvent *work = &profile->timeline.work.items[i];
        const Node *node = &profile->nodes.items[work->node];
        if (!classes[work->node])
            classes[work->node] = (uint8_t)(work_class(profile, work->node, communication) + 1);
        Interval time = {work->start_ns, work->start_ns + work->duration_ns};
        uint32_t process = node_process(profile, work->node);
        DeviceActivity *device = device_find(devices, &index,
                                             (DeviceActivity){.user = device_user(profile, process),
                                                              .process = process,
                                                              .device = node->key.device});
        if (device && process < device->process)
            device->process = process;
        ok = device && vec_push(&device->busy, time) &&
             vec_push(&device->by_class[classes[work->node] - 1], time);
    }
    free(classes);
    index_free(&index);
    VEC_EACH (device, devices) {
        intervals_unite(&device->busy);
        for (int i = 0; i < WORK_CLASSES; i++)
            intervals_unite(&device->by_class[i]);
    }
    vec_sort(devices, device_compare);
    return ok;
}

void devices_free(Devices *devices) {
    VEC_EACH (device, devices) {
        vec_free(&device->busy);
        for (int i = 0; i < WORK_CLASSES; i++)
            vec_free(&device->by_class[i]);
    }
    vec_free(devices);
}

static int step_compare(const void *left, const void *right) {
    const StepEvent *a = &((const StepTime *)left)->event, *b = &((const StepTime *)right)->event;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->number, b->number);
}

/* The median and the median distance from it are not moved by the outliers themselves. 5.2 such
 * distances are 3.5 standard deviations of a normal distribution. The floor of a tenth keeps very
 * even steps from making an outlier of every wobble. */
static void steps_mark(StepTime *steps, size_t count, int64_t *scratch_ns) {
    for (size_t i = 0; i < count; i++)
        scratch_ns[i] = steps[i].event.duration_ns;
    int64_t middle_ns = median_i64(scratch_ns, count);
    for (size_t i = 0; i < count; i++)
        scratch_ns[i] = llabs(steps[i].event.duration_ns - middle_ns);
    double usual_ns = 5.2 * (double)median_i64(scratch_ns, count);
    for (size_t i = 0; i < count; i++) {
        int64_t distance_ns = llabs(steps[i].event.duration_ns - middle_ns);
        steps[i].median_ns = middle_ns;
        if (count > 2 && (double)distance_ns > usual_ns && distance_ns > middle_ns / 10)
            steps[i].outlier = COMPARE(steps[i].event.duration_ns, middle_ns);
    }
}

/* Tracing slows a step. So where only some were traced, those are judged among themselves. */
static bool steps_mark_traced(const Profile *profile, StepTime *steps, size_t count,
                              int64_t *scratch_ns) {
    Intervals untraced = {0};
    StepTimes traced = {0};
    bool ok = device_untraced_times(profile, steps->event.process, &untraced);
    for (size_t i = 0; ok && untraced.count && i < count; i++) {
        steps[i].untraced = intervals_hold(&untraced, steps[i].event.start_ns);
        ok = steps[i].untraced || vec_push(&traced, (StepTime){.event = steps[i].event});
    }
    if (ok && traced.count) {
        steps_mark(traced.items, traced.count, scratch_ns);
        for (size_t i = 0, at = 0; i < count; i++)
            if (!steps[i].untraced)
                steps[i].outlier = traced.items[at++].outlier;
    }
    vec_free(&untraced);
    vec_free(&traced);
    return ok;
}

bool steps_build(StepTimes *steps, const Profile *profile) {
    VEC_EACH (event, &profile->timeline.steps)
        if (!vec_push(steps, (StepTime){.event = *event}))
            return false;
    vec_sort(steps, step_compare);
    int64_t *scratch_ns = malloc((steps->count + 1) * sizeof *scratch_ns);
    if (!scratch_ns)
        return false;
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < steps->count; first = end) {
        while (end < steps->count &&
               steps->items[end].event.process == steps->items[first].event.process)
            end++;
        steps_mark(steps->items + first, end - first, scratch_ns);
        ok = steps_mark_traced(profile, steps->items + first, end - first, scratch_ns);
    }
    free(scratch_ns);
    return ok;
}

size_t steps_find(const StepTimes *steps, uint32_t process, int64_t time_ns) {
    size_t low = 0, high = steps->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const StepEvent *step = &steps->items[middle].event;
        if (step->process != process ? step->process < process : step->start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    const StepEvent *step = low ? &steps->items[low - 1].event : NULL;
    return step && step->process == process && time_ns < step_time(step).end_ns ? low - 1
                                                                                : SIZE_MAX;
}

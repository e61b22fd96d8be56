/* Reading what a device's source adds beside its work: waits, and figures of the whole process. */
#include "collect/collector.h"

#include "model/device_coverage.h"
#include "model/device_name.h"

bool wait_read(Collector *collector, uint32_t stream, const uint64_t *words) {
    uint32_t number = (uint32_t)words[2];
    uint16_t kind = (uint16_t)(words[2] >> 32);
    if (kind >= WAIT_KINDS && kind != WAIT_EVENT_RECORDED) {
        collector->damaged++;
        return true;
    }
    const NodeReading *owner = number < collector->count ? &collector->readings[number] : NULL;
    bool known = owner && owner->node && (owner->style < STYLE_MARK || owner->style == STYLE_ROOT);
    WaitEvent wait = {.call_ns = collector_time_ns(collector, words[0]),
                      .recorded_ns = LAUNCH_UNKNOWN,
                      .node = known ? owner->id : NODE_NONE,
                      .stream = stream,
                      .device = (uint16_t)(words[2] >> 48),
                      .kind = kind};
    return vec_push(&collector->waits, (WaitReading){words[1], wait});
}

static int wait_compare(const void *left, const void *right) {
    const WaitReading *a = left, *b = right;
    return a->event != b->event ? COMPARE(a->event, b->event)
                                : COMPARE(a->wait.call_ns, b->wait.call_ns);
}

/* In order of event and then time, each wait follows the recording that it is for. */
bool waits_join(Collector *collector) {
    vec_sort(&collector->waits, wait_compare);
    const WaitReading *recorded = NULL;
    bool ok = true;
    VEC_EACH (reading, &collector->waits) {
        WaitEvent wait = reading->wait;
        if (wait.kind == WAIT_EVENT_RECORDED) {
            recorded = reading;
            continue;
        }
        bool for_event = wait.kind == WAIT_STREAM_FOR_EVENT || wait.kind == WAIT_HOST_FOR_EVENT;
        if (for_event && recorded && recorded->event == reading->event) {
            wait.recorded_ns = recorded->wait.call_ns;
            wait.event_stream = recorded->wait.stream;
        }
        if (ok && wait.node != NODE_NONE)
            ok = vec_push(&collector->profile->timeline.waits, wait);
    }
    return ok;
}

bool device_figures_collect(Collector *collector) {
    static const Measure *const measures[DEVICE_FIGURES] = {
        [FIGURE_DEVICE_EVERY] = &measure_device_every,
        [FIGURE_SHORT_GRAPH_NODES] = &measure_short_graph_nodes};
    Profile *profile = collector->profile;
    /* Only the copy of a captured scope is a scope and has an owner. */
    for (uint32_t i = 0; i < collector->count; i++) {
        const NodeReading *reading = &collector->readings[i];
        if (reading->node && reading->style < STYLE_MARK && reading->node->work &&
            reading->id != NODE_NONE &&
            !profile_add_measure(profile, reading->id, &measure_owns_replays, 1))
            return false;
    }
    for (size_t i = 0; profile->threads.count && i < DEVICE_FIGURES; i++) {
        int64_t value = (int64_t)min_u64(LOAD(collector->spool->device_figures[i]), COLLECT_MAX_NS);
        if (value &&
            !profile_add_measure(profile, profile->threads.items[0].root, measures[i], value))
            return false;
    }
    const SpoolName *model = ACQUIRE(collector->spool->device_names);
    NameId name = model ? collector_name(collector, model) : NAME_EMPTY;
    return name != NAME_NONE && profile_add_device_name(profile, profile_text(profile, name));
}

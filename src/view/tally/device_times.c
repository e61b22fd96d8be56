/* Summing device work up the trees. */
#include "view/tally/device_times.h"

#include "analyse/device_span.h"

bool device_times_build(DeviceTimes *times, const Profile *profile, const ReportOptions *options) {
    const Node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count, first = 0;
    *times = (DeviceTimes){0};
    while (first < count && nodes[first].key.kind < NODE_KERNEL)
        first++;
    if (first == count)
        return true;
    int64_t *self_ns = calloc(2 * count, sizeof *self_ns);
    if (!self_ns)
        return false;
    int64_t *total_ns = self_ns + count;
    for (size_t id = count; id-- > 0;) {
        NodeKey key = nodes[id].key;
        if (key.kind >= NODE_KERNEL)
            self_ns[id] = total_ns[id] = nodes[id].total_ns;
        if (kind_is_device_work(key.kind))
            self_ns[key.parent] = add_i64(self_ns[key.parent], self_ns[id]);
        if (key.kind != NODE_ROOT && key.kind != NODE_DEVICE_ANNOTATION)
            total_ns[key.parent] = add_i64(total_ns[key.parent], total_ns[id]);
    }
    *times = (DeviceTimes){self_ns, total_ns};
    return !options->device_span || profile_device_spans(profile, self_ns, total_ns);
}

void device_times_free(DeviceTimes *times) {
    free(times->self_ns);
    *times = (DeviceTimes){0};
}

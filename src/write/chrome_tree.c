/* Lays each node's children side by side from its start, and each device's work end to end. */
#include "write/chrome_tree.h"

#include <inttypes.h>

#include "base/hash.h"

/* Far beyond any real time, and low enough that no start and length overflow. */
#define LENGTH_MAX_NS (INT64_MAX / 4)

typedef struct Place {
    int64_t length_ns; /* the self times under it, so that children always fit */
    int64_t start_ns, next_ns;
    bool owns_work;
} Place;

typedef struct DeviceTrack {
    Track track;
    uint32_t device;
    int64_t next_ns;
} DeviceTrack;

typedef struct DeviceTracks {
    VEC(DeviceTrack) list;
    Index index;
} DeviceTracks;

static int64_t add_length(int64_t a_ns, int64_t b_ns) {
    return min_i64(add_i64(a_ns, max_i64(b_ns, 0)), LENGTH_MAX_NS);
}

static DeviceTrack *device_track(Chrome *chrome, DeviceTracks *tracks, int64_t pid,
                                 uint32_t device) {
    uint64_t hash = hash_numbers((uint64_t)pid, device);
    INDEX_EACH (at, &tracks->index, hash)
        if (at < tracks->list.count && tracks->list.items[at].track.pid == pid &&
            tracks->list.items[at].device == device)
            return &tracks->list.items[at];
    DeviceTrack fresh = {chrome_add_track(chrome, pid, "GPU %" PRIu32, device), device, 0};
    if (!index_add(&tracks->index, hash, (uint32_t)tracks->list.count) ||
        !vec_push(&tracks->list, fresh))
        return NULL;
    return &tracks->list.items[tracks->list.count - 1];
}

static bool work_put(Chrome *chrome, DeviceTracks *tracks, NodeId id, const Place *owner) {
    const Node *node = &chrome->profile->nodes.items[id];
    DeviceTrack *device =
        device_track(chrome, tracks, chrome_track(chrome, id).pid, node->key.device);
    if (!device)
        return false;
    WorkEvent work = {.start_ns = max_i64(device->next_ns, owner->start_ns),
                      .duration_ns = add_length(0, node->total_ns),
                      .launch_ns = owner->start_ns,
                      .moved_bytes = node->extra ? node->extra->moved_bytes : 0,
                      .node = id};
    device->next_ns = add_length(work.start_ns, work.duration_ns);
    chrome_work(chrome, &work, device->track, owner->owns_work ? node->key.parent : 0, false);
    return true;
}

static void span_put(Chrome *chrome, NodeId id, Place *place, Place *above) {
    const Node *node = &chrome->profile->nodes.items[id];
    bool nests = kind_is_cpu_span(node->key.kind);
    place->start_ns = place->next_ns = nests ? above->next_ns : above->start_ns;
    above->next_ns = add_length(above->next_ns, place->length_ns);
    SpanEvent span = {place->start_ns, nests ? place->length_ns : add_length(0, node->total_ns), 0,
                      id, node->open_calls ? SPAN_OPEN : 0};
    chrome_span(chrome, &span, profile_text(chrome->profile, node->key.name),
                place->owns_work ? id : 0, true);
}

bool chrome_put_tree(Chrome *chrome) {
    const Node *nodes = chrome->profile->nodes.items;
    size_t count = chrome->profile->nodes.count;
    Place *places = calloc(count + 1, sizeof *places);
    DeviceTracks tracks = {0};
    bool ok = places;
    for (size_t id = count; ok && id-- > 0;) {
        NodeKey key = nodes[id].key;
        if (kind_is_cpu_span(key.kind)) {
            places[id].length_ns = add_length(places[id].length_ns, nodes[id].self_ns);
            places[key.parent].length_ns =
                add_length(places[key.parent].length_ns, places[id].length_ns);
        } else if (kind_is_device_work(key.kind) && nodes[key.parent].key.kind != NODE_ROOT) {
            places[key.parent].owns_work = true;
        }
    }
    for (NodeId id = 0; ok && id < count && !ferror(chrome->json.out); id++) {
        NodeKey key = nodes[id].key;
        if (kind_is_device_work(key.kind))
            ok = work_put(chrome, &tracks, id, &places[key.parent]);
        else if (key.kind != NODE_ROOT && key.kind != NODE_DEVICE_ANNOTATION)
            span_put(chrome, id, &places[id], &places[key.parent]);
    }
    free(places);
    vec_free(&tracks.list);
    index_free(&tracks.index);
    return ok;
}

/* Deep recursion and distinct names make millions of nodes, and a hash table of them all would miss
 * the cache on every call. But nearly each of those is its parent's first child, or the first node
 * of its name. Those two are found through plain arrays, and only the rest go in the hash table. */
#include "import/fold/paths.h"

#include "base/hash.h"

_Static_assert(PATHS_RECENT == 1 << (32 - 19), "the hash's top bits choose a recent path");

static bool tables_grow(Paths *paths, NameId name) {
    while (paths->notes.count <= paths->profile->nodes.count)
        if (!vec_push(&paths->notes, (PathNotes){0}))
            return false;
    while (paths->first_named.count <= name)
        if (!vec_push(&paths->first_named, 0))
            return false;
    return true;
}

static bool node_has_key(const Paths *paths, NodeId id, NodeKey key) {
    return memcmp(&paths->profile->nodes.items[id].key, &key, sizeof key) == 0;
}

NodeId paths_find(Paths *paths, NodeKey key) {
    if (key.parent == NODE_NONE || key.name == NAME_NONE || !tables_grow(paths, key.name))
        return NODE_NONE;
    NodeId *child = &paths->notes.items[key.parent].first_child;
    NodeId *named = &paths->first_named.items[key.name];
    bool first = !*child || !*named;
    uint64_t hash = hash_bytes((const char *)&key, sizeof key);
    if (!first) {
        if (node_has_key(paths, *child, key))
            return *child;
        if (node_has_key(paths, *named, key))
            return *named;
        INDEX_EACH (id, &paths->others, hash)
            if (node_has_key(paths, id, key))
                return id;
    }
    Profile *profile = paths->profile;
    NodeId id = profile_append_node(profile, key, profile->nodes.items[key.parent].thread);
    if (id == NODE_NONE || (!first && !index_add(&paths->others, hash, id)))
        return NODE_NONE;
    *child = *child ? *child : id;
    *named = *named ? *named : id;
    return id;
}

bool paths_add_rare_call(Paths *paths, NodeId id, int64_t total_ns, int64_t self_ns) {
    Node *node = &paths->profile->nodes.items[id];
    if (!node_add_call(node, total_ns, self_ns))
        return false;
    const Histogram *histogram = node->timing.histogram;
    if (node->calls < PATHS_BUSY_CALLS || !histogram || paths->notes.items[id].buckets)
        return true;
    /* Calls run long far more often than short. */
    uint32_t middle = histogram->buckets[histogram->count / 2].bucket,
             below = PATHS_BUCKETS * 3 / 8;
    if (!vec_push(&paths->buckets, (Buckets){.first = middle > below ? middle - below : 0}))
        return false;
    paths->notes.items[id].buckets = (uint32_t)paths->buckets.count;
    return true;
}

bool paths_finish(Paths *paths) {
    bool ok = true;
    for (NodeId id = 0; id < paths->notes.count; id++) {
        uint32_t position = paths->notes.items[id].buckets;
        for (uint32_t i = 0; ok && position && i < PATHS_BUCKETS; i++) {
            const Buckets *buckets = &paths->buckets.items[position - 1];
            ok = !buckets->counts[i] || timing_count_bucket(&paths->profile->nodes.items[id].timing,
                                                            buckets->first + i, buckets->counts[i]);
        }
    }
    vec_free(&paths->notes);
    vec_free(&paths->first_named);
    vec_free(&paths->buckets);
    index_free(&paths->others);
    return ok;
}

/* Anomaly call paths and counting their calls, millions of times over. Both do what profile_node
 * and node_add_call do, with side tables that pay only at that scale. */
#ifndef IMPORT_FOLD_PATHS_H
#define IMPORT_FOLD_PATHS_H

#include "model/profile.h"

enum { PATHS_RECENT = 1 << 13, PATHS_BUSY_CALLS = 64, PATHS_BUCKETS = 256 };

typedef struct RecentPath {
    NodeId parent;
    uint32_t type;
    NodeId node; /* 0, a root, in an unused entry */
} RecentPath;

/* Part of a busy node's histogram, as a plain array. */
typedef struct Buckets {
    uint32_t first;
    uint32_t counts[PATHS_BUCKETS];
} Buckets;

typedef struct PathNotes {
    NodeId first_child; /* 0 for none */
    uint32_t buckets;   /* a position plus one, or 0 */
} PathNotes;

/* Zeroed, with `profile` set, it is empty. It knows only the nodes that it made, so every node of
 * their kinds must be made through it. */
typedef struct Paths {
    Profile *profile;
    VEC(PathNotes) notes;    /* by node */
    VEC(NodeId) first_named; /* by name; 0 for none */
    Index others;            /* the nodes that are first of neither their parent nor their name */
    VEC(Buckets) buckets;
    RecentPath recent[PATHS_RECENT];
} Paths;

/* NODE_NONE when memory runs out. */
NodeId paths_find(Paths *paths, NodeKey key);

/* `type` stands for all of the key but its parent. */
ALWAYS_INLINE NodeId paths_find_typed(Paths *paths, NodeKey key, uint32_t type) {
    RecentPath *recent = &paths->recent[(key.parent * 0x9E3779B1U + type * 0x85EBCA6BU) >> 19];
    if (UNLIKELY(recent->parent != key.parent || recent->type != type || !recent->node))
        *recent = (RecentPath){key.parent, type, paths_find(paths, key)};
    return recent->node;
}

/* For paths_add_call. */
bool paths_add_rare_call(Paths *paths, NodeId id, int64_t total_ns, int64_t self_ns);

/* For a node that paths_find gave. False when memory runs out. */
ALWAYS_INLINE bool paths_add_call(Paths *paths, NodeId id, int64_t total_ns, int64_t self_ns) {
    uint32_t position = paths->notes.items[id].buckets;
    Buckets *buckets = position ? &paths->buckets.items[position - 1] : NULL;
    uint32_t bucket = buckets ? timing_bucket(total_ns) - buckets->first : PATHS_BUCKETS;
    if (bucket >= PATHS_BUCKETS)
        return paths_add_rare_call(paths, id, total_ns, self_ns);
    Node *node = &paths->profile->nodes.items[id];
    Timing *timing = &node->timing;
    buckets->counts[bucket]++;
    node->calls++;
    timing->count++;
    node->total_ns = add_i64(node->total_ns, total_ns);
    timing->sum_ns = add_i64(timing->sum_ns, total_ns);
    node->self_ns = add_i64(node->self_ns, self_ns);
    timing->squares_ns2 += (Uint128)(uint64_t)total_ns * (uint64_t)total_ns;
    timing->min_ns = min_i64(timing->min_ns, total_ns);
    timing->max_ns = max_i64(timing->max_ns, total_ns);
    return true;
}

/* Completes the nodes' histograms and frees the side tables. False when memory runs out. */
bool paths_finish(Paths *paths);

#endif

/* Moving subtrees under their causes, and comparing the threads that worked for one cause. */
#include "analyse/across_threads.h"

#include "analyse/openmp_stacks.h"
#include "model/cause.h"

/* In `new_ids`, for a node that waits for its parent to be placed. */
#define NODE_WAITING (NODE_NONE - 1)

static NodeId new_parent(const Profile *original, const NodeId *causes, NodeId id) {
    return causes[id] != NODE_NONE ? causes[id] : original->nodes.items[id].key.parent;
}

/* Numbers the nodes so that each comes after its new parent. False if causes form a circle, which
 * only a damaged file can make them do. */
static bool ids_assign(const Profile *original, const NodeId *causes, NodeId *new_ids,
                       NodeId *waiting) {
    NodeId placed = 0;
    for (NodeId id = 0; id < original->nodes.count; id++)
        new_ids[id] = NODE_NONE;
    for (NodeId id = 0; id < original->nodes.count; id++) {
        size_t count = 0;
        NodeId at = id;
        for (; at != NODE_NONE && new_ids[at] == NODE_NONE; at = new_parent(original, causes, at)) {
            new_ids[at] = NODE_WAITING;
            waiting[count++] = at;
        }
        if (at != NODE_NONE && new_ids[at] == NODE_WAITING)
            return false;
        while (count)
            new_ids[waiting[--count]] = placed++;
    }
    return true;
}

static bool roots_renumber(Rehung *rehung, const NodeId *new_ids) {
    Profile *profile = &rehung->profile;
    Thread *threads = arena_alloc(&rehung->arena, (profile->threads.count + 1) * sizeof *threads);
    for (size_t at = 0; threads && at < profile->threads.count; at++) {
        threads[at] = profile->threads.items[at];
        if (threads[at].root != NODE_NONE)
            threads[at].root = new_ids[threads[at].root];
    }
    profile->threads.items = threads;
    if (profile->pool != NODE_NONE)
        profile->pool = new_ids[profile->pool];
    return threads != NULL;
}

static bool nodes_move(Rehung *rehung, const Profile *original, const NodeId *causes) {
    size_t count = original->nodes.count;
    NodeId *new_ids = arena_alloc(&rehung->arena, 2 * count * sizeof *new_ids);
    int64_t *growth_ns = arena_alloc(&rehung->arena, count * sizeof *growth_ns);
    Node *nodes = arena_alloc(&rehung->arena, count * sizeof *nodes);
    if (!new_ids || !growth_ns || !nodes)
        return false;
    if (!ids_assign(original, causes, new_ids, new_ids + count))
        return true;
    for (NodeId id = 0; id < count; id++) {
        Node node = original->nodes.items[id];
        if (causes[id] != NODE_NONE) {
            int64_t *gains = &growth_ns[new_ids[causes[id]]];
            int64_t *loses = &growth_ns[new_ids[node.key.parent]];
            *gains = add_i64(*gains, node.total_ns);
            *loses = add_i64(*loses, -max_i64(node.total_ns, 0));
        }
        if (node.key.parent != NODE_NONE)
            node.key.parent = new_ids[new_parent(original, causes, id)];
        nodes[new_ids[id]] = node;
    }
    for (size_t id = count; id-- > 0;) {
        NodeId parent = nodes[id].key.parent;
        if (parent == NODE_NONE)
            continue;
        nodes[id].total_ns = add_i64(nodes[id].total_ns, growth_ns[id]);
        growth_ns[parent] = add_i64(growth_ns[parent], growth_ns[id]);
    }
    rehung->profile.nodes.items = nodes;
    return roots_renumber(rehung, new_ids);
}

bool rehung_build(Rehung *rehung, const Profile *original) {
    *rehung = (Rehung){.profile = *original};
    rehung->profile.timeline = (Timeline){0};
    rehung->profile.node_index = (Index){0};
    rehung->profile.indexed_nodes = 0;
    if (original->is_stacks)
        return original->stacks_kind == STACKS_HEAP ||
               openmp_stacks_move(&rehung->profile, &rehung->arena);
    NodeId *causes;
    bool ok =
        profile_causes(original, &causes) && (!causes || nodes_move(rehung, original, causes));
    free(causes);
    return ok;
}

void rehung_free(Rehung *rehung) {
    arena_free(&rehung->arena);
}

bool caused_time_find(CausedTime *time, const Profile *profile) {
    NodeId *causes;
    *time = (CausedTime){0};
    if (profile->is_stacks)
        return openmp_stacks_weigh(profile, &time->cpu_ns, &time->all_cpu_ns);
    if (!profile_causes(profile, &causes))
        return false;
    for (NodeId id = 0; causes && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        if (causes[id] == NODE_NONE && node->key.parent != NODE_NONE)
            causes[id] = causes[node->key.parent];
        bool moves = causes[id] != NODE_NONE;
        int64_t device_ns = kind_is_device_work(node->key.kind) ? node->total_ns : 0;
        time->all_cpu_ns = add_i64(time->all_cpu_ns, node->self_ns);
        time->all_device_ns = add_i64(time->all_device_ns, device_ns);
        time->cpu_ns = add_i64(time->cpu_ns, moves ? node->self_ns : 0);
        time->device_ns = add_i64(time->device_ns, moves ? device_ns : 0);
    }
    free(causes);
    return true;
}

/* Time that one thread worked for one cause. */
typedef struct Share {
    NodeId cause;
    uint32_t thread;
    int64_t time_ns;
} Share;

typedef VEC(Share) Shares;

static int share_compare(const void *left, const void *right) {
    const Share *a = left, *b = right;
    return a->cause != b->cause ? COMPARE(a->cause, b->cause) : COMPARE(a->thread, b->thread);
}

/* Self times are summed, since a total may hold what further threads did. */
static bool shares_list(Shares *shares, const Profile *profile) {
    NodeId *causes;
    NameId own_share = measure_find(profile, &measure_own_share);
    bool ok = profile_causes(profile, &causes);
    for (NodeId id = 0; ok && causes && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        if (causes[id] == NODE_NONE && node->key.parent != NODE_NONE)
            causes[id] = causes[node->key.parent];
        const MeasureValue *own = node_measure(node, own_share);
        ok = (causes[id] == NODE_NONE ||
              vec_push(shares, (Share){causes[id], node->thread, node->self_ns})) &&
             (!own || vec_push(shares, (Share){id, node->thread, own->value}));
    }
    free(causes);
    vec_sort(shares, share_compare);
    return ok;
}

static bool teams_compare(const Profile *profile, int64_t *by_node, bool busiest) {
    Shares shares = {0};
    bool ok = shares_list(&shares, profile);
    for (size_t at = 0; ok && at < shares.count;) {
        NodeId cause = shares.items[at].cause;
        int64_t sum_ns = 0, most_ns = 0, own_ns = 0, threads = 0;
        for (; at < shares.count && shares.items[at].cause == cause; at++) {
            const Share *share = &shares.items[at];
            bool is_new = !threads || share->thread != share[-1].thread;
            threads += is_new;
            own_ns = add_i64(is_new ? 0 : own_ns, share->time_ns);
            sum_ns = add_i64(sum_ns, share->time_ns);
            most_ns = max_i64(most_ns, own_ns);
        }
        if (threads > 1)
            by_node[cause] = busiest ? most_ns : sum_ns / threads;
    }
    vec_free(&shares);
    return ok;
}

bool team_busiest_find(const Profile *profile, int64_t *by_node) {
    return teams_compare(profile, by_node, true);
}

bool team_mean_find(const Profile *profile, int64_t *by_node) {
    return teams_compare(profile, by_node, false);
}

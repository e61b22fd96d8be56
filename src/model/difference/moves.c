/* Samples that move between snapshots.
 *
 * The sampler may find a frame's source line long after its first sample. All of that frame's
 * samples then go to another node, where they are not new. So among the nodes that differ only in
 * their lines, what one has lost is given back to it from those that have gained. */
#include "base/hash.h"
#include "model/difference/parts.h"
#include "model/measure.h"

/* What the nodes of one path of functions have lost. */
typedef struct Loss {
    int64_t self_ns, samples;
} Loss;

/* By node: the first node with the same path of names. The caller frees it. */
static NodeId *paths_find(const Profile *stacks) {
    const Node *nodes = stacks->nodes.items;
    NodeId *path = calloc(stacks->nodes.count + 1, sizeof *path);
    Index index = {0};
    bool ok = path != NULL;
    for (NodeId id = 0; ok && id < stacks->nodes.count; id++) {
        NodeKey key = nodes[id].key;
        path[id] = id;
        if (key.parent == NODE_NONE)
            continue;
        uint64_t hash = hash_numbers(path[key.parent], key.name);
        INDEX_EACH (first, &index, hash)
            if (nodes[first].key.name == key.name &&
                path[nodes[first].key.parent] == path[key.parent])
                path[id] = first;
        ok = path[id] != id || index_add(&index, hash, id);
    }
    index_free(&index);
    if (ok)
        return path;
    free(path);
    return NULL;
}

static int64_t samples_of(const Node *node, NameId name) {
    const MeasureValue *value = node_measure(node, name);
    return value ? value->value : 0;
}

/* What to add to a figure that has risen by `gain`: first all of any fall, which joins the loss,
 * and when `repaying` as much of the loss as the gain covers. */
static int64_t correction(int64_t gain, int64_t *loss, bool repaying) {
    int64_t added = repaying ? -min_i64(*loss, gain) : -min_i64(gain, 0);
    *loss += added;
    return added;
}

static bool nodes_correct(Profile *later, const Node *before, const NodeId *path, Loss *losses,
                          bool repaying) {
    NameId name = measure_find(later, &measure_samples);
    for (NodeId id = 0; id < later->nodes.count; id++) {
        Node *node = &later->nodes.items[id];
        Loss *loss = &losses[path[id]];
        node->self_ns += correction(node->self_ns - before[id].self_ns, &loss->self_ns, repaying);
        int64_t gain = samples_of(node, name) - samples_of(&before[id], name);
        int64_t added = correction(gain, &loss->samples, repaying);
        if (added && !profile_add_measure(later, id, &measure_samples, added))
            return false;
    }
    return true;
}

static void totals_recount(Profile *stacks) {
    Node *nodes = stacks->nodes.items;
    for (size_t id = 0; id < stacks->nodes.count; id++)
        nodes[id].total_ns = nodes[id].self_ns;
    for (size_t id = stacks->nodes.count; id-- > 0;) {
        NodeId parent = nodes[id].key.parent;
        if (parent != NODE_NONE && nodes[parent].key.kind != NODE_ROOT)
            nodes[parent].total_ns = add_i64(nodes[parent].total_ns, nodes[id].total_ns);
    }
}

bool moved_samples_return(Profile *later, const Node *before) {
    NodeId *path = paths_find(later);
    Loss *losses = calloc(later->nodes.count + 1, sizeof *losses);
    bool ok = path && losses && nodes_correct(later, before, path, losses, false) &&
              nodes_correct(later, before, path, losses, true);
    totals_recount(later);
    free(path);
    free(losses);
    return ok;
}

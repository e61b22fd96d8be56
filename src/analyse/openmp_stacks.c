/* Matching workers' calls of a region's function with those of the thread that began it. */
#include "analyse/openmp_stacks.h"

#include <string.h>

#include "model/walk.h"

enum {
    FRAME_RUNTIME = 1,    /* of OpenMP, or of scopetab's wrappers around it */
    FRAME_IN_PROGRAM = 2, /* it, or a frame above it, is the program's own code */
};

/* A call of a region's function: one to move, or one whose parent is a place to move others to. */
typedef struct Call {
    uint32_t process;
    NameId name;
    NodeId node;
} Call;

typedef VEC(Call) Calls;

typedef struct Regions {
    const Profile *stacks;
    uint8_t *frames; /* by node id */
    Calls on_workers, on_masters;
    VEC(Node) nodes;
    VEC(NodeId) pending; /* pairs: a node to copy, and its copy's parent */
    TreeLinks links;
    Arena *arena;
} Regions;

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A frame's origin begins with its library, which a tab ends. */
static const char *library_of(const Profile *stacks, NodeKey key) {
    const char *origin = profile_text(stacks, key.origin);
    const char *slash = memrchr(origin, '/', strcspn(origin, "\t"));
    return slash ? slash + 1 : origin;
}

static uint8_t frame_classify(const Profile *stacks, NodeKey key) {
    const char *library = library_of(stacks, key), *name = profile_text(stacks, key.name);
    if (begins_with(library, "libgomp") || begins_with(library, "libomp") ||
        begins_with(library, "libiomp") || begins_with(name, "openmp_wrap_") ||
        begins_with(library, "libscopetab"))
        return FRAME_RUNTIME;
    bool is_scope = (!*library || *library == '\t') && key.kind != NODE_PYTHON &&
                    strcmp(name, "[incomplete stack]") != 0;
    return is_scope || begins_with(library, "libc.so") || begins_with(library, "libc-2") ||
                   begins_with(library, "libpthread")
               ? 0
               : FRAME_IN_PROGRAM;
}

static int call_compare(const void *left, const void *right) {
    const Call *a = left, *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->name != b->name ? COMPARE(a->name, b->name) : COMPARE(a->node, b->node);
}

static bool calls_list(Regions *regions) {
    const Profile *stacks = regions->stacks;
    uint8_t *frames = regions->frames = calloc(stacks->nodes.count + 1, sizeof *frames);
    for (NodeId id = 0; frames && id < stacks->nodes.count; id++) {
        const Node *node = &stacks->nodes.items[id];
        if (!kind_is_cpu_span(node->key.kind))
            continue;
        uint8_t own = frame_classify(stacks, node->key), above = frames[node->key.parent];
        frames[id] = own | (above & FRAME_IN_PROGRAM);
        if (own != FRAME_IN_PROGRAM || !(above & FRAME_RUNTIME) || node->total_ns <= 0)
            continue;
        Call call = {node->thread == THREAD_POOL ? 0 : stacks->threads.items[node->thread].process,
                     node->key.name, id};
        Calls *calls = above & FRAME_IN_PROGRAM ? &regions->on_masters : &regions->on_workers;
        if (!vec_push(calls, call))
            return false;
    }
    vec_sort(&regions->on_masters, call_compare);
    return frames != NULL;
}

/* The calls of the same function by threads that began a region. Gives how many there are. */
static size_t masters_find(const Regions *regions, const Call *worker, const Call **first) {
    const Call *masters = regions->on_masters.items, key = {worker->process, worker->name, 0};
    size_t low = 0, high = regions->on_masters.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (call_compare(&masters[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < regions->on_masters.count && masters[high].process == key.process &&
           masters[high].name == key.name)
        high++;
    *first = high > low ? &masters[low] : NULL;
    return high - low;
}

/* The stretch from `from` to `to` of `whole`. Adjoining parts of a value add up to it exactly. */
typedef struct Part {
    Int128 from, to, whole;
} Part;

static int64_t part_of(int64_t value, Part part) {
    return (int64_t)(value * part.to / part.whole - value * part.from / part.whole);
}

static bool node_copy(Regions *regions, NodeId id, NodeId parent, Part part) {
    const Node *from = &regions->stacks->nodes.items[id];
    Node node = {.key = from->key, .thread = from->thread, .self_ns = part_of(from->self_ns, part)};
    node.key.parent = parent;
    if (from->extra) {
        size_t count = from->extra->measures.count;
        node.extra = arena_alloc(regions->arena, sizeof *node.extra);
        MeasureValue *values = arena_alloc(regions->arena, (count + 1) * sizeof *values);
        if (!node.extra || !values)
            return false;
        for (size_t at = 0; at < count; at++) {
            values[at] = from->extra->measures.items[at];
            if (values[at].rule == MEASURE_SUM)
                values[at].value = part_of(values[at].value, part);
        }
        node.extra->measures.items = values;
        node.extra->measures.count = count;
    }
    return vec_push(&regions->nodes, node);
}

/* Copies a part of a subtree to below `parent`. With the last part, it empties the original. */
static bool subtree_copy(Regions *regions, NodeId top, NodeId parent, Part part) {
    bool ok = vec_push(&regions->pending, top) && vec_push(&regions->pending, parent);
    while (ok && regions->pending.count) {
        NodeId above = regions->pending.items[--regions->pending.count];
        NodeId id = regions->pending.items[--regions->pending.count];
        NodeId copy = (NodeId)regions->nodes.count;
        ok = node_copy(regions, id, above, part);
        if (part.to == part.whole) {
            regions->nodes.items[id].self_ns = 0;
            regions->nodes.items[id].extra = NULL;
        }
        for (NodeId child = regions->links.first_child[id]; ok && child != NODE_NONE;
             child = regions->links.next_sibling[child])
            ok = vec_push(&regions->pending, child) && vec_push(&regions->pending, copy);
    }
    return ok;
}

static bool call_move(Regions *regions, const Call *worker) {
    const Node *nodes = regions->stacks->nodes.items;
    const Call *masters;
    size_t count = masters_find(regions, worker, &masters);
    Part part = {0};
    for (size_t at = 0; at < count; at++)
        part.whole += nodes[masters[at].node].total_ns;
    bool ok = true;
    for (size_t at = 0; ok && at < count && part.whole <= INT64_MAX; at++) {
        const Node *master = &nodes[masters[at].node];
        part.from = part.to;
        part.to += master->total_ns;
        ok = subtree_copy(regions, worker->node, master->key.parent, part);
    }
    return ok;
}

/* Works out the totals again, and leaves out the frames that no sample is left in. */
static bool nodes_settle(Regions *regions, Profile *stacks) {
    Node *nodes = regions->nodes.items;
    size_t count = regions->nodes.count, kept = 0;
    Node *result = arena_alloc(regions->arena, count * sizeof *result);
    NodeId *new_ids = arena_alloc(regions->arena, count * sizeof *new_ids);
    Thread *threads = arena_alloc(regions->arena, (stacks->threads.count + 1) * sizeof *threads);
    if (!result || !new_ids || !threads)
        return false;
    for (size_t id = 0; id < count; id++)
        nodes[id].total_ns = nodes[id].self_ns;
    for (size_t id = count; id-- > 0;) {
        NodeId parent = nodes[id].key.parent;
        new_ids[id] |= parent == NODE_NONE || nodes[id].total_ns || nodes[id].extra;
        if (parent != NODE_NONE && nodes[parent].key.kind != NODE_ROOT) {
            nodes[parent].total_ns = add_i64(nodes[parent].total_ns, nodes[id].total_ns);
            new_ids[parent] |= new_ids[id];
        }
    }
    for (size_t id = 0; id < count; id++) {
        if (!new_ids[id])
            continue;
        result[kept] = nodes[id];
        if (nodes[id].key.parent != NODE_NONE)
            result[kept].key.parent = new_ids[nodes[id].key.parent];
        new_ids[id] = (NodeId)kept++;
    }
    for (size_t at = 0; at < stacks->threads.count; at++) {
        threads[at] = stacks->threads.items[at];
        threads[at].root = threads[at].root == NODE_NONE ? NODE_NONE : new_ids[threads[at].root];
    }
    stacks->pool = stacks->pool == NODE_NONE ? NODE_NONE : new_ids[stacks->pool];
    stacks->threads.items = threads;
    stacks->nodes.items = result;
    stacks->nodes.count = kept;
    return true;
}

static void regions_free(Regions *regions) {
    free(regions->frames);
    vec_free(&regions->on_workers);
    vec_free(&regions->on_masters);
    vec_free(&regions->nodes);
    vec_free(&regions->pending);
    links_free(&regions->links);
}

bool openmp_stacks_move(Profile *stacks, Arena *arena) {
    Regions regions = {.stacks = stacks, .arena = arena};
    bool ok = calls_list(&regions);
    if (ok && regions.on_workers.count && regions.on_masters.count) {
        ok = links_build(&regions.links, stacks);
        VEC_EACH (node, &stacks->nodes)
            ok = ok && vec_push(&regions.nodes, *node);
        VEC_EACH (worker, &regions.on_workers)
            ok = ok && call_move(&regions, worker);
        ok = ok && nodes_settle(&regions, stacks);
    }
    regions_free(&regions);
    return ok;
}

static bool has_runtime(const Profile *stacks) {
    for (NameId name = 0; name < names_count(&stacks->names); name++)
        if (strstr(profile_text(stacks, name), "omp"))
            return true;
    return false;
}

bool openmp_stacks_weigh(const Profile *stacks, int64_t *moved_ns, int64_t *all_ns) {
    Regions regions = {.stacks = stacks};
    bool ok = !has_runtime(stacks) || calls_list(&regions);
    const Call *masters;
    *moved_ns = *all_ns = 0;
    VEC_EACH (worker, &regions.on_workers)
        if (ok && masters_find(&regions, worker, &masters))
            *moved_ns = add_i64(*moved_ns, stacks->nodes.items[worker->node].total_ns);
    for (size_t id = 0; *moved_ns && id < stacks->nodes.count; id++)
        *all_ns = add_i64(*all_ns, stacks->nodes.items[id].self_ns);
    regions_free(&regions);
    return ok;
}

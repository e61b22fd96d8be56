/* Each node's own holding goes to one row, so the rows of a view add up to its totals. */
#include "view/analysis/holders.h"

#include "base/hash.h"
#include "view/analysis/allocators.h"

int holding_compare(const Holding *a, const Holding *b) {
    for (int figure = 0; figure < HELD_FIGURES; figure++)
        if (a->figures[figure] != b->figures[figure])
            return COMPARE(a->figures[figure], b->figures[figure]);
    return 0;
}

/* HOLDER_ROW_NONE when memory runs out. */
static uint32_t row_find(HolderRows *rows, uint32_t parent, uint64_t identity, MemorySpace space,
                         NodeId node) {
    uint64_t hash = hash_numbers((uint64_t)parent << 1 | space, identity);
    INDEX_EACH (at, &rows->index, hash) {
        const HolderRow *row = at < rows->list.count ? &rows->list.items[at] : NULL;
        if (row && row->parent == parent && row->identity == identity && row->space == space)
            return at;
    }
    bool ok =
        index_add(&rows->index, hash, (uint32_t)rows->list.count) &&
        vec_push(&rows->list, (HolderRow){parent, identity, space, node, .caller = NODE_NONE});
    return ok ? (uint32_t)rows->list.count - 1 : HOLDER_ROW_NONE;
}

static void rows_free(HolderRows *rows) {
    vec_free(&rows->list);
    index_free(&rows->index);
}

static uint64_t identity_of(const Holders *holders, NodeId id) {
    NodeKey key = holders->profile->nodes.items[id].key;
    return key.kind == NODE_ROOT         ? 0
           : holders->profile->is_stacks ? holders->frames.function_of[id]
                                         : (uint64_t)key.name + 1;
}

/* ---- Which node stands for which ---- */

/* `verdicts` remembers, for each identity, 1 for an allocator and -1 for another. */
static bool node_is_allocator(const Holders *holders, NodeId id, int8_t *verdicts) {
    const Profile *profile = holders->profile;
    NodeKey key = profile->nodes.items[id].key, above = profile->nodes.items[key.parent].key;
    if (!profile->is_stacks)
        return key.kind == NODE_API || (key.kind == NODE_OPERATOR && above.kind == NODE_OPERATOR &&
                                        operator_is_allocator(profile_text(profile, key.name)));
    int8_t *verdict = &verdicts[identity_of(holders, id)];
    if (!*verdict) {
        StackFrame frame = holders->frames.by_origin[key.origin];
        frame.name = profile_text(profile, key.name);
        *verdict = frame_is_allocator(&frame) ? 1 : -1;
    }
    /* A caller in brackets, such as [unknown callers], would say less than the allocator does. */
    return *verdict > 0 && above.kind != NODE_ROOT && *profile_text(profile, above.name) != '[';
}

/* For each node, the node whose row gets its holding; NODE_NONE to leave it out. */
static NodeId *stand_ins_find(Holders *holders, HolderGrouping grouping, NameId subject) {
    const Node *nodes = holders->profile->nodes.items;
    size_t count = holders->profile->nodes.count;
    NodeId *stand_ins = arena_alloc(&holders->arena, (count + 1) * sizeof *stand_ins);
    int8_t *verdicts = arena_alloc(&holders->arena, holders->frames.function_count + 1);
    bool by_name = grouping == HOLDERS_BY_NAME || grouping == HOLDERS_BY_LINE;
    for (NodeId id = 0; stand_ins && verdicts && id < count; id++) {
        NodeId parent = nodes[id].key.parent;
        bool is_subject = nodes[id].key.name == subject;
        if (parent == NODE_NONE)
            stand_ins[id] = by_name ? id : NODE_NONE;
        else if (by_name)
            stand_ins[id] = node_is_allocator(holders, id, verdicts) ? stand_ins[parent] : id;
        else if (grouping == HOLDERS_BY_CALLER)
            stand_ins[id] =
                is_subject && stand_ins[parent] == NODE_NONE ? parent : stand_ins[parent];
        else
            stand_ins[id] =
                is_subject || nodes[parent].key.name == subject ? id : stand_ins[parent];
    }
    return verdicts ? stand_ins : NULL;
}

/* ---- Flat rows ---- */

/* Adds to one line or one caller of a row, and makes it the row's own if it now holds most. */
static bool part_add(HolderRows *parts, uint32_t row, uint64_t identity, NodeId node,
                     Holding holding, NodeId *best, Holding *of_best) {
    uint32_t at = row_find(parts, row, identity, MEMORY_HOST, node);
    if (at == HOLDER_ROW_NONE)
        return false;
    Holding *sum = &parts->list.items[at].own;
    holding_add(sum, holding);
    if (holding_compare(sum, of_best) > 0) {
        *best = node;
        *of_best = *sum;
    }
    return true;
}

static bool flat_rows_build(Holders *holders, const NodeId *stand_ins, MemorySpace space) {
    const Profile *profile = holders->profile;
    const Node *nodes = profile->nodes.items;
    HoldingNames names = holding_names(profile);
    HolderRows lines = {0}, callers = {0};
    bool ok = true;
    for (NodeId id = 0; ok && id < profile->nodes.count; id++) {
        Holding holding = node_holding(&nodes[id], &names, space);
        NodeId shown = stand_ins[id];
        holding_add(&holders->sums[space], holding);
        if (shown == NODE_NONE || holding_is_empty(holding))
            continue;
        uint32_t at =
            row_find(&holders->rows, HOLDER_ROW_NONE, identity_of(holders, shown), space, shown);
        if (!(ok = at != HOLDER_ROW_NONE))
            break;
        HolderRow *row = &holders->rows.list.items[at];
        holding_add(&row->own, holding);
        row->total = row->own;
        NodeId caller = nodes[shown].key.parent;
        caller = caller == NODE_NONE ? NODE_NONE : stand_ins[caller];
        ok = part_add(&lines, at, nodes[shown].key.origin, shown, holding, &row->node,
                      &row->of_line) &&
             (caller == NODE_NONE || part_add(&callers, at, identity_of(holders, caller), caller,
                                              holding, &row->caller, &row->of_caller));
    }
    rows_free(&lines);
    rows_free(&callers);
    return ok;
}

/* ---- The tree ---- */

static bool tree_rows_build(Holders *holders, MemorySpace space) {
    const Profile *profile = holders->profile;
    const Node *nodes = profile->nodes.items;
    HoldingNames names = holding_names(profile);
    size_t count = profile->nodes.count;
    Holding *totals = calloc(count + 1, sizeof *totals);
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool ok = totals && row_of;
    for (size_t id = count; ok && id-- > 0;) {
        Holding own = node_holding(&nodes[id], &names, space);
        NodeId parent = nodes[id].key.parent;
        holding_add(&holders->sums[space], own);
        holding_add(&totals[id], own);
        /* What a thread holds outside all scopes is a row beside them, not one above them. */
        if (parent != NODE_NONE && nodes[parent].key.kind != NODE_ROOT)
            holding_add(&totals[parent], totals[id]);
    }
    for (NodeId id = 0; ok && id < count; id++) {
        NodeId parent = nodes[id].key.parent;
        row_of[id] = HOLDER_ROW_NONE;
        if (holding_is_empty(totals[id]))
            continue;
        uint32_t at =
            row_find(&holders->rows, parent == NODE_NONE ? HOLDER_ROW_NONE : row_of[parent],
                     identity_of(holders, id), space, id);
        if (!(ok = at != HOLDER_ROW_NONE))
            break;
        HolderRow *row = &holders->rows.list.items[at];
        holding_add(&row->own, node_holding(&nodes[id], &names, space));
        holding_add(&row->total, totals[id]);
        if (holding_compare(&totals[id], &row->of_line) > 0) {
            row->node = id;
            row->of_line = totals[id];
        }
        row_of[id] = parent == NODE_NONE ? HOLDER_ROW_NONE : at;
    }
    free(totals);
    free(row_of);
    return ok;
}

bool holders_build(Holders *holders, const Profile *profile, HolderGrouping grouping,
                   NameId subject) {
    *holders = (Holders){.profile = profile};
    if (profile->is_stacks &&
        !frames_open(&holders->frames, profile, grouping == HOLDERS_BY_LINE, &holders->arena))
        return false;
    if (grouping == HOLDERS_BY_PATH)
        return tree_rows_build(holders, MEMORY_HOST) && tree_rows_build(holders, MEMORY_DEVICE);
    const NodeId *stand_ins = stand_ins_find(holders, grouping, subject);
    return stand_ins && flat_rows_build(holders, stand_ins, MEMORY_HOST) &&
           flat_rows_build(holders, stand_ins, MEMORY_DEVICE);
}

void holders_free(Holders *holders) {
    rows_free(&holders->rows);
    vec_free(&holders->frames.times);
    arena_free(&holders->arena);
}

/* The views with one row a name: ops, which shows owners, and kernels, which shows their work. */
#include <string.h>

#include "base/addresses.h"
#include "base/utf8.h"
#include "view/tally/tally.h"
#include "view/view.h"

/* The nearest Python frames, innermost first, from `frame` up. */
static NameId intern_stack(Tally *tally, const NodeId *frame_above, NodeId frame) {
    VEC(char) text = {0};
    for (unsigned taken = 0; frame != NODE_NONE && taken < tally->options.python_frames; taken++) {
        const Node *node = &tally->profile->nodes.items[frame];
        const char *name =
            name_without_addresses(&tally->arena, profile_text(tally->profile, node->key.name));
        if (!name || !vec_reserve(&text, text.count + strlen(name) + 4)) {
            tally->failed = true;
            break;
        }
        text.count += (size_t)sprintf(text.items + text.count, "%s%s", taken ? " < " : "", name);
        frame = frame_above[frame];
    }
    NameId stack = text.count ? names_intern(&tally->stacks, text.items, text.count) : NAME_EMPTY;
    vec_free(&text);
    tally->failed |= stack == NAME_NONE;
    return stack;
}

/* By node id, the Python frames around each node. NULL unless rows are grouped by them. */
static const NameId *find_stacks(Tally *tally) {
    tally->by_stack = tally->options.python_frames > 0;
    NodeId *frame_above = tally->by_stack ? tally_node_map(tally) : NULL;
    NameId *around = frame_above ? tally_node_map(tally) : NULL;
    NameId *within = around ? tally_node_map(tally) : NULL;
    const Node *nodes = tally->profile->nodes.items;
    for (NodeId id = 0; within && id < tally->profile->nodes.count; id++) {
        NodeId parent = nodes[id].key.parent;
        frame_above[id] = NODE_NONE;
        if (parent != NODE_NONE) {
            frame_above[id] = nodes[parent].key.kind == NODE_PYTHON ? parent : frame_above[parent];
            around[id] = within[parent];
        }
        within[id] =
            nodes[id].key.kind == NODE_PYTHON ? intern_stack(tally, frame_above, id) : around[id];
    }
    return around;
}

static void survey_for_pytorch(const Tally *tally, Table *table) {
    VEC_EACH (entry, &tally->entries) {
        size_t name = utf8_count(tally_name(tally, entry));
        size_t shapes = utf8_count(profile_text(tally->profile, entry->key.shapes));
        table->pytorch.longest_name = max_u64(table->pytorch.longest_name, name);
        table->pytorch.longest_shapes = max_u64(table->pytorch.longest_shapes, shapes);
        table->pytorch.has_device_memory |=
            entry->detail && entry->detail->memory[MEMORY_DEVICE].self_net_bytes > 0;
    }
}

bool view_ops(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    Tally tally;
    tally_open(&tally, profile, options, true);
    const Rules *rules = options_rules(options);
    tally.first_seen = rules->first_seen_order;
    const NameId *stacks = find_stacks(&tally);
    EntryId *entry_of = tally_node_map(&tally);
    for (NodeId id = 0; entry_of && id < profile->nodes.count; id++) {
        EntryKey key = tally_key(&tally, id);
        key.stack = stacks ? stacks[id] : NAME_EMPTY;
        tally_place(&tally, id, key, entry_of);
        if (rules->work_beside_owners && key.kind == ENTRY_WORK)
            tally_add(&tally, key, id);
    }
    if (rules->pytorch_layout)
        survey_for_pytorch(&tally, table);
    return tally_to_table(&tally, table, error);
}

bool view_kernels(const Profile *profile, const ReportOptions *options, Table *table,
                  Error *error) {
    Tally tally;
    tally_open(&tally, profile, options, false);
    tally.only_work = true;
    const NameId *stacks = find_stacks(&tally);
    for (NodeId id = 0; !tally.failed && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        if (!kind_is_device_work(node->key.kind))
            continue;
        EntryKey key = tally_key(&tally, id);
        key.shapes = tally_key(&tally, node->key.parent).shapes;
        key.stack = stacks ? stacks[id] : NAME_EMPTY;
        tally_add(&tally, key, id);
    }
    return tally_to_table(&tally, table, error);
}

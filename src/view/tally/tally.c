/* Adding nodes to entries, under the rules for recursion, device time and memory. */
#include "view/tally/tally.h"

#include "base/hash.h"
#include "model/device_coverage.h"
#include "model/walk.h"
#include "view/analysis/flop_columns.h"
#include "view/tally/measures.h"

static void sum_profile(Tally *tally) {
    const Profile *profile = tally->profile;
    tally->wall_ns = profile_wall_ns(profile);
    for (size_t id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        int64_t owned_ns = tally->device.self_ns ? tally->device.self_ns[id] : 0;
        if (kind_is_cpu_span(node->key.kind))
            tally->cpu_ns = add_i64(tally->cpu_ns, node->self_ns);
        if (node->key.kind < NODE_KERNEL)
            tally->device_ns = add_i64(tally->device_ns, owned_ns);
        if (node->key.kind == NODE_ROOT)
            tally->unattributed_ns = add_i64(tally->unattributed_ns, owned_ns);
        if (node->extra) {
            const NodeMemory *memory = &node->extra->memory[MEMORY_DEVICE];
            tally->has_device_memory |= memory->self_net_bytes || memory->self_allocated_bytes;
            memory = &node->extra->memory[MEMORY_HOST];
            tally->has_host_memory |= memory->self_net_bytes || memory->self_allocated_bytes;
            tally->has_moved_bytes |= node->extra->moved_bytes != 0;
        }
    }
}

static SubtreeMemory *sum_memory(const Profile *profile) {
    SubtreeMemory *below = calloc(profile->nodes.count + 1, sizeof *below);
    for (size_t id = profile->nodes.count; below && id-- > 0;) {
        const Node *node = &profile->nodes.items[id];
        for (int space = 0; space < MEMORY_SPACES; space++) {
            NodeMemory own = node->extra ? node->extra->memory[space] : (NodeMemory){0};
            int64_t *net = &below[id].net_bytes[space], *made = &below[id].allocated_bytes[space];
            *net = add_i64(*net, own.self_net_bytes);
            *made = add_i64(*made, own.self_allocated_bytes);
            if (node->key.parent == NODE_NONE)
                continue;
            SubtreeMemory *above = &below[node->key.parent];
            above->net_bytes[space] = add_i64(above->net_bytes[space], *net);
            above->allocated_bytes[space] = add_i64(above->allocated_bytes[space], *made);
        }
    }
    return below;
}

static void frames_attach(Tally *tally) {
    Frames *frames = arena_alloc(&tally->arena, sizeof *frames);
    if (frames && frames_open(frames, tally->profile, tally->options.by_line, &tally->arena))
        tally->frames = frames;
    tally->failed |= !tally->frames;
    /* Columns that were asked for with the scopes in mind would be all zeros here. */
    tally->options.columns = 0;
    tally->options.percentile_count = 0;
    tally->options.measure_columns = 0;
    tally->options.by_shape = false;
}

void tally_open(Tally *tally, const Profile *profile, const ReportOptions *options, bool by_name) {
    *tally = (Tally){.profile = profile, .options = *options};
    tally->some_steps_untraced = device_coverage(profile).partial;
    tally->replays_measure = measure_find(profile, &measure_owns_replays);
    columns_follow_sort(&tally->options);
    tally->failed = !device_times_build(&tally->device, profile, options);
    measures_follow_sort(&tally->options);
    if (profile->is_stacks)
        frames_attach(tally);
    measures_open(tally);
    flop_columns_open(tally);
    if (by_name && !options->recursion_sum && !profile_rules(profile)->totals_count_recursion) {
        tally->recursive = tally->frames
                               ? profile_recursive_rows(profile, tally->frames->function_of,
                                                        tally->frames->function_count)
                               : profile_recursive_nodes(profile);
        tally->failed |= !tally->recursive;
    }
    if (profile->has_memory) {
        tally->memory_below = sum_memory(profile);
        tally->failed |= !tally->memory_below;
    }
    sum_profile(tally);
}

void tally_free(Tally *tally) {
    VEC_EACH (entry, &tally->entries) {
        if (entry->detail) {
            node_free(&entry->detail->work);
            timing_free(&entry->detail->timing);
        }
    }
    vec_free(&tally->entries);
    if (tally->frames)
        frames_close(tally->frames);
    names_free(&tally->stacks);
    flops_free(&tally->flops);
    free(tally->recursive);
    free(tally->memory_below);
    device_times_free(&tally->device);
    index_free(&tally->index);
    arena_free(&tally->arena);
}

EntryKey tally_key(const Tally *tally, NodeId node) {
    NodeKey key = tally->profile->nodes.items[node].key;
    EntryKind kind = ENTRY_SCOPE;
    if (kind_is_device_work(key.kind))
        kind = ENTRY_WORK;
    else if (key.kind == NODE_DEVICE_ANNOTATION)
        kind = ENTRY_DEVICE_ANNOTATION;
    else if (key.kind == NODE_ASYNC)
        kind = ENTRY_ASYNC;
    else if (key.kind == NODE_MARK)
        kind = ENTRY_MARK;
    else if (key.kind == NODE_ROOT)
        kind = ENTRY_TOP_LEVEL;
    else if (key.kind == NODE_ANNOTATION && profile_rules(tally->profile)->annotations_apart)
        kind = ENTRY_ANNOTATION;
    if (tally->options.by_type && key.kind == NODE_SCOPE && key.arguments)
        key.name = key.arguments;
    bool shaped = tally->options.by_shape && key.shapes &&
                  strcmp(profile_text(tally->profile, key.shapes), "[]") != 0;
    return (EntryKey){ENTRY_NONE, key.name, shaped ? key.shapes : NAME_EMPTY,
                      NAME_EMPTY, kind,     tally->frames ? tally->frames->function_of[node] : 0};
}

/* Names mostly come in the order of their ids, so eight neighbours share a cache line. */
static uint64_t key_hash(EntryKey key) {
    return key.name % 8 +
           hash_numbers((uint64_t)key.parent << 32 | key.name / 8,
                        ((uint64_t)key.shapes << 32 | (key.stack ^ key.function)) * 16 + key.kind);
}

EntryId tally_find(const Tally *tally, EntryKey key) {
    uint64_t hash = key_hash(key);
    INDEX_EACH (id, &tally->index, hash)
        if (memcmp(&tally->entries.items[id].key, &key, sizeof key) == 0)
            return id;
    return ENTRY_NONE;
}

EntryId tally_entry(Tally *tally, EntryKey key) {
    EntryId id = tally_find(tally, key);
    if (id != ENTRY_NONE)
        return id;
    id = (EntryId)tally->entries.count;
    tally->failed = tally->failed || id == ENTRY_NONE ||
                    !vec_push(&tally->entries, (TallyEntry){.key = key}) ||
                    !index_add(&tally->index, key_hash(key), id);
    return tally->failed ? ENTRY_NONE : id;
}

static EntryDetail *entry_detail(Tally *tally, TallyEntry *entry) {
    if (!entry->detail)
        entry->detail = arena_alloc(&tally->arena, sizeof *entry->detail);
    tally->failed |= !entry->detail;
    return entry->detail;
}

static void add_work(Tally *tally, TallyEntry *entry, const Node *work) {
    EntryDetail *detail = work->extra ? entry_detail(tally, entry) : NULL;
    Node part = {.total_ns = work->total_ns, .calls = work->calls, .extra = work->extra};
    if (detail)
        tally->failed |= !node_merge(&detail->work, &part, NULL);
}

static void add_memory(Tally *tally, TallyEntry *entry, const NodeExtra *extra,
                       const SubtreeMemory *below) {
    static const SubtreeMemory none;
    below = below ? below : &none;
    if ((!extra && memcmp(below, &none, sizeof none) == 0) || !entry_detail(tally, entry))
        return;
    for (int space = 0; space < MEMORY_SPACES; space++) {
        EntryMemory *sum = &entry->detail->memory[space];
        NodeMemory own = extra ? extra->memory[space] : (NodeMemory){0};
        sum->self_net_bytes = add_i64(sum->self_net_bytes, own.self_net_bytes);
        sum->net_bytes = add_i64(sum->net_bytes, below->net_bytes[space]);
        sum->allocated_bytes = add_i64(sum->allocated_bytes, below->allocated_bytes[space]);
        sum->peak_bytes = max_i64(sum->peak_bytes, own.peak_bytes);
    }
}

void tally_add_own_memory(Tally *tally, EntryId entry, const NodeExtra *extra) {
    SubtreeMemory own;
    for (int space = 0; space < MEMORY_SPACES; space++) {
        own.net_bytes[space] = extra->memory[space].self_net_bytes;
        own.allocated_bytes[space] = extra->memory[space].self_allocated_bytes;
    }
    add_memory(tally, &tally->entries.items[entry], extra, &own);
}

/* In the callers view, a row's line is the caller's: where it made the call. */
static void add_line(Tally *tally, EntryId entry, const Node *node, bool outermost) {
    const Node *frame = tally->by_caller ? &tally->profile->nodes.items[node->key.parent] : node;
    int64_t total_ns = outermost ? node->total_ns : 0;
    LineTime time = {entry, frame->key.origin, tally->by_caller ? total_ns : node->self_ns,
                     total_ns};
    tally->failed |= !frames_add_time(tally->frames, time);
}

EntryId tally_add(Tally *tally, EntryKey key, NodeId id) {
    EntryId found = tally_entry(tally, key);
    if (tally->failed)
        return ENTRY_NONE;
    const ReportOptions *options = &tally->options;
    const Node *node = &tally->profile->nodes.items[id];
    TallyEntry *entry = &tally->entries.items[found];
    bool outermost = !tally->recursive || !tally->recursive[id];
    entry->calls += node->calls - (tally->recursive ? min_u64(node->redispatched, node->calls) : 0);
    entry->open_calls += node->open_calls;
    if (tally->replays_measure != NAME_NONE && node_measure(node, tally->replays_measure))
        entry->owns_replays = true;
    entry->self_ns = add_i64(entry->self_ns, node->self_ns);
    entry->overhead_ns = add_i64(entry->overhead_ns, node->overhead_ns);
    /* An async node's total leaves out its nested spans, and its statistics have them all. */
    if (options->recursion_sum && node->key.kind == NODE_ASYNC)
        entry->total_ns = add_i64(entry->total_ns, max_i64(node->total_ns, node->timing.sum_ns));
    else if (outermost && node->key.kind < NODE_KERNEL)
        entry->total_ns = add_i64(entry->total_ns, node->total_ns);
    if (tally->device.self_ns) {
        entry->self_device_ns = add_i64(entry->self_device_ns, tally->device.self_ns[id]);
        if (outermost)
            entry->device_total_ns = add_i64(entry->device_total_ns, tally->device.total_ns[id]);
    }
    if (kind_is_device_work(node->key.kind))
        add_work(tally, entry, node);
    if (tally->memory_below)
        add_memory(tally, entry, node->extra, outermost ? &tally->memory_below[id] : NULL);
    measures_add(tally, entry, id, outermost);
    if (outermost && tally->flops.nodes && tally->flops.nodes[id].total.known &&
        entry_detail(tally, entry))
        arithmetic_add(&entry->detail->arithmetic, &tally->flops.nodes[id].total);
    if (tally->frames)
        add_line(tally, found, node, outermost);
    bool timed = (options->columns & COLUMNS_STATISTICS) || options->percentile_count ||
                 options->keep_timings;
    if (timed && node->timing.count && entry_detail(tally, entry))
        tally->failed |= !timing_merge(&entry->detail->timing, &node->timing);
    return found;
}

EntryId *tally_node_map(Tally *tally) {
    EntryId *map = arena_alloc(&tally->arena, tally->profile->nodes.count * sizeof *map);
    tally->failed |= !map;
    return tally->failed ? NULL : map;
}

void tally_place(Tally *tally, NodeId id, EntryKey key, EntryId *entry_of) {
    const Node *node = &tally->profile->nodes.items[id];
    entry_of[id] = ENTRY_NONE;
    if (node->key.kind == NODE_ROOT)
        return;
    if (key.kind != ENTRY_WORK) {
        entry_of[id] = tally_add(tally, key, id);
    } else if (entry_of[node->key.parent] != ENTRY_NONE) {
        add_work(tally, &tally->entries.items[entry_of[node->key.parent]], node);
    } else if (!options_rules(&tally->options)->work_beside_owners || tally->nested) {
        tally_add(tally, (EntryKey){.parent = key.parent, .kind = ENTRY_UNATTRIBUTED}, id);
    }
}

const char *tally_name(const Tally *tally, const TallyEntry *entry) {
    switch (entry->key.kind) {
    case ENTRY_UNATTRIBUTED:
        return UNATTRIBUTED_NAME;
    case ENTRY_TOP_LEVEL:
        return "[top level]";
    case ENTRY_THREAD:
    case ENTRY_PROCESS:
        return tally->labels[entry->key.name];
    default:
        return profile_text(tally->profile, entry->key.name);
    }
}

/* The threads and processes views: a row of subtotals for each, with its names under it. */
#include <string.h>

#include "analyse/group_summary.h"
#include "view/select.h"
#include "view/tally/measures.h"
#include "view/view.h"

static EntryId group_entry(Tally *tally, uint32_t group) {
    if (!tally->labels[group])
        tally->labels[group] =
            (tally->by_thread ? thread_label : process_label)(tally->profile, group, &tally->arena);
    tally->failed |= !tally->labels[group];
    return tally_entry(tally, (EntryKey){ENTRY_NONE, group,
                                         .kind = tally->by_thread ? ENTRY_THREAD : ENTRY_PROCESS});
}

static void add_to_group(TallyEntry *group, const TallyEntry *part) {
    group->calls += part->calls;
    group->total_ns = group->self_ns = add_i64(group->self_ns, part->self_ns);
    if (part->key.kind != ENTRY_DEVICE_ANNOTATION)
        group->self_device_ns = add_i64(group->self_device_ns, part->self_device_ns);
    group->device_total_ns = group->self_device_ns;
}

static bool has_memory(const Node *node) {
    static const NodeMemory none[MEMORY_SPACES];
    return node->extra &&
           (!node->extra->measures.count || memcmp(node->extra->memory, none, sizeof none) != 0);
}

static void tally_trees(Tally *tally, const uint32_t *group_of) {
    const Profile *profile = tally->profile;
    EntryId *entry_of = tally_node_map(tally);
    for (NodeId id = 0; entry_of && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        EntryKey key = tally_key(tally, id);
        if (node->key.kind != NODE_ROOT || has_memory(node))
            key.parent = group_entry(tally, group_of[node->thread]);
        tally_place(tally, id, key, entry_of);
        if (node->extra && key.parent != ENTRY_NONE)
            tally_add_own_memory(tally, key.parent, node->extra);
        if (node->key.kind != NODE_ROOT && key.parent != ENTRY_NONE)
            measures_add_own(tally, &tally->entries.items[key.parent], id);
    }
    for (size_t id = 0; !tally->failed && id < tally->entries.count; id++) {
        const TallyEntry *entry = &tally->entries.items[id];
        if (entry->key.parent != ENTRY_NONE)
            add_to_group(&tally->entries.items[entry->key.parent], entry);
    }
}

typedef struct Summaries {
    Tally *tally;
    bool names_hidden; /* by --limit, so they need no entries */
    uint64_t hidden_rows;
} Summaries;

static bool tally_summary(void *context, uint32_t group, const NameFigures *figures, size_t count) {
    Summaries *summaries = context;
    Tally *tally = summaries->tally;
    EntryId top = count ? group_entry(tally, group) : ENTRY_NONE;
    for (const NameFigures *at = figures; !tally->failed && count && at < figures + count; at++) {
        TallyEntry part = {
            .key = {top, at->name, .kind = at->name ? ENTRY_SCOPE : ENTRY_UNATTRIBUTED},
            .calls = at->calls,
            .self_ns = at->self_ns,
            .total_ns = at->total_ns,
            .self_device_ns = at->self_device_ns,
            .device_total_ns = at->device_total_ns};
        add_to_group(&tally->entries.items[top], &part);
        if (tally->options.depth == 1)
            continue;
        summaries->hidden_rows += summaries->names_hidden;
        EntryId id = summaries->names_hidden ? ENTRY_NONE : tally_entry(tally, part.key);
        if (id != ENTRY_NONE)
            tally->entries.items[id] = part;
    }
    return !tally->failed;
}

static bool count_group(void *context, uint32_t group, const NameFigures *figures, size_t count) {
    (void)group, (void)figures;
    *(uint64_t *)context += count > 0;
    return true;
}

/* Gives the number of rows that got no entry because the subtotals alone fill --limit. */
static uint64_t tally_summaries(Tally *tally, const uint32_t *group_of, size_t group_count) {
    const ReportOptions *options = &tally->options;
    uint64_t groups = 0;
    if (options->limit && !options->filter && !options->min_share)
        tally->failed |=
            !profile_each_group(tally->profile, group_of, group_count, count_group, &groups);
    Summaries summaries = {tally, groups && groups >= options->limit, 0};
    tally->summarised = true;
    tally->options.by_shape = false;
    tally->failed |=
        !profile_each_group(tally->profile, group_of, group_count, tally_summary, &summaries);
    return summaries.hidden_rows;
}

static bool view_groups(const Profile *profile, const ReportOptions *options, Table *table,
                        Error *error, bool by_thread) {
    Tally tally;
    tally_open(&tally, profile, options, true);
    tally.nested = tally.share_limit = true;
    tally.by_thread = by_thread;
    size_t group_count = by_thread ? profile->threads.count : profile->processes.count;
    uint32_t *group_of = arena_alloc(&tally.arena, profile->threads.count * sizeof *group_of);
    tally.labels = arena_alloc(&tally.arena, group_count * sizeof *tally.labels);
    tally.failed |= !group_of || !tally.labels;
    for (uint32_t thread = 0; !tally.failed && thread < profile->threads.count; thread++)
        group_of[thread] = by_thread ? thread : profile->threads.items[thread].process;
    if (!tally.failed && profile->pool == NODE_NONE)
        tally_trees(&tally, group_of);
    else if (!tally.failed)
        table->hidden_rows = tally_summaries(&tally, group_of, group_count);
    return tally_to_table(&tally, table, error);
}

bool view_threads(const Profile *profile, const ReportOptions *options, Table *table,
                  Error *error) {
    return view_groups(profile, options, table, error, true);
}

bool view_processes(const Profile *profile, const ReportOptions *options, Table *table,
                    Error *error) {
    return view_groups(profile, options, table, error, false);
}

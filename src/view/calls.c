/* The callers and callees of one name. */
#include <string.h>

#include "base/pattern.h"
#include "view/tally/tally.h"
#include "view/view.h"

/* Long names need no typing. */
NameId view_find_subject(const Profile *profile, const char *text, Error *error) {
    NameId exact = names_find(&profile->names, text, strlen(text)), found[2];
    VEC_EACH (node, &profile->nodes)
        if (node->key.kind != NODE_ROOT && node->key.name == exact)
            return exact;
    bool *tried = calloc(names_count(&profile->names), sizeof *tried);
    if (!tried) {
        error_format(error, "out of memory");
        return NAME_NONE;
    }
    size_t count = 0;
    VEC_EACH (node, &profile->nodes) {
        NameId name = node->key.name;
        if (node->key.kind == NODE_ROOT || tried[name])
            continue;
        tried[name] = true;
        if (pattern_occurs(text, profile_text(profile, name)) && count++ < COUNT_OF(found))
            found[count - 1] = name;
    }
    free(tried);
    if (count == 1)
        return found[0];
    if (count)
        error_format(error, "--name '%.200s' fits %zu names, such as '%.200s' and '%.200s'", text,
                     count, profile_text(profile, found[0]), profile_text(profile, found[1]));
    else
        error_format(error, "--name '%.200s': nothing in the profile has that name%s", text,
                     profile->stacks[STACKS_CPU] ? "; for a sampled function, add --samples cpu"
                                                 : "");
    return NAME_NONE;
}

static bool view_calls(const Profile *profile, const ReportOptions *options, Table *table,
                       Error *error, bool callers) {
    NameId subject = view_find_subject(profile, options->name, error);
    if (subject == NAME_NONE)
        return false;
    Tally tally;
    tally_open(&tally, profile, options, true);
    tally.of_one_name = true;
    tally.by_caller = callers;
    const Node *nodes = profile->nodes.items;
    bool any_span = false;
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        NodeId parent = nodes[id].key.parent;
        if (parent == NODE_NONE)
            continue;
        NodeKey tested = nodes[callers ? id : parent].key;
        if (tested.name != subject || tested.kind == NODE_ROOT)
            continue;
        EntryKey key = tally_key(&tally, callers ? parent : id);
        if (key.kind == ENTRY_TOP_LEVEL && kind_is_device_work(tested.kind))
            key.kind = ENTRY_UNATTRIBUTED;
        any_span |= !kind_is_device_work(tested.kind);
        tally_add(&tally, key, id);
    }
    tally.only_work = callers && !any_span;
    table_add_note(table,
                   callers ? "Each row has the figures of '%.200s' when called from that name."
                           : "Each row has the figures of that name when called from '%.200s'.",
                   profile_text(profile, subject));
    return tally_to_table(&tally, table, error);
}

bool view_callers(const Profile *profile, const ReportOptions *options, Table *table,
                  Error *error) {
    return view_calls(profile, options, table, error, true);
}

bool view_callees(const Profile *profile, const ReportOptions *options, Table *table,
                  Error *error) {
    return view_calls(profile, options, table, error, false);
}

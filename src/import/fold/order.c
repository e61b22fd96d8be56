/* PyTorch lists rows as it first meets them in time. Numbering the nodes so lets views do that. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"
#include "model/renumber.h"

typedef struct Entry {
    Interval call;
    NodeId node;
} Entry;

static bool call_before(Interval a, Interval b) {
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
}

static bool entry_before(const Entry *a, const Entry *b) {
    return call_before(a->call, b->call);
}

SORT_DEFINE(entries_sort, Entry, entry_before)

static bool first_calls_fill(Folding *folding) {
    while (folding->first_calls.count < folding->profile->nodes.count)
        if (!vec_push(&folding->first_calls, (Interval){INT64_MAX, INT64_MIN}))
            return false;
    return true;
}

bool order_note(Folding *folding, NodeId node, int64_t start_ns, int64_t duration_ns) {
    if (!first_calls_fill(folding))
        return false;
    Interval call = {start_ns, start_ns + duration_ns}, *first = &folding->first_calls.items[node];
    if (call_before(call, *first))
        *first = call;
    return true;
}

static void nodes_renumber(Profile *profile, NodeId *new_ids) {
    references_renumber(profile, new_ids);
    for (NodeId id = 0; id < profile->nodes.count; id++) {
        for (NodeId to; (to = new_ids[id]) != id;) {
            Node node = profile->nodes.items[to];
            profile->nodes.items[to] = profile->nodes.items[id];
            profile->nodes.items[id] = node;
            new_ids[id] = new_ids[to];
            new_ids[to] = to;
        }
    }
}

bool order_nodes(Folding *folding) {
    Profile *profile = folding->profile;
    size_t count = profile->nodes.count;
    Entry *entries = calloc(count + 1, sizeof *entries);
    NodeId *new_ids = calloc(count + 1, sizeof *new_ids);
    bool ok = entries && new_ids && first_calls_fill(folding);
    for (NodeId id = 0; ok && id < count; id++) {
        /* A kernel may be stamped before its owner, and a node may not come before its parent. */
        NodeId parent = profile->nodes.items[id].key.parent;
        entries[id] = (Entry){folding->first_calls.items[id], id};
        if (parent == NODE_NONE)
            entries[id].call = (Interval){INT64_MIN, INT64_MAX};
        else if (entry_before(&entries[id], &entries[parent]))
            entries[id].call = entries[parent].call;
    }
    ok = ok && entries_sort(entries, count);
    for (NodeId id = 0; ok && id < count; id++)
        new_ids[entries[id].node] = id;
    if (ok)
        nodes_renumber(profile, new_ids);
    free(entries);
    free(new_ids);
    return ok;
}

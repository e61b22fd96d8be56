/* PyTorch lists rows as it first meets them in time. Numbering the nodes so lets views do that. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"
#include "model/renumber.h"

typedef struct FirstCall {
    Interval call;
    NodeId node;
} FirstCall;

static bool first_call_before(const FirstCall *a, const FirstCall *b) {
    return span_sorts_before(a->call, b->call);
}

SORT_DEFINE(firsts_sort, FirstCall, first_call_before)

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
    if (span_sorts_before(call, *first))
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
    FirstCall *firsts = calloc(count + 1, sizeof *firsts);
    NodeId *new_ids = calloc(count + 1, sizeof *new_ids);
    bool ok = firsts && new_ids && first_calls_fill(folding);
    for (NodeId id = 0; ok && id < count; id++) {
        /* A kernel may be stamped before its owner, and a node may not come before its parent. */
        NodeId parent = profile->nodes.items[id].key.parent;
        firsts[id] = (FirstCall){folding->first_calls.items[id], id};
        if (parent == NODE_NONE)
            firsts[id].call = (Interval){INT64_MIN, INT64_MAX};
        else if (first_call_before(&firsts[id], &firsts[parent]))
            firsts[id].call = firsts[parent].call;
    }
    ok = ok && firsts_sort(firsts, count);
    for (NodeId id = 0; ok && id < count; id++)
        new_ids[firsts[id].node] = id;
    if (ok)
        nodes_renumber(profile, new_ids);
    free(firsts);
    free(new_ids);
    return ok;
}

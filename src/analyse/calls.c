/* Orders a timeline's spans and finds each one's parent. The trees already say which node that is,
 * so nesting is never decided a second time. */
#include "analyse/calls.h"

static int call_compare(const void *left, const void *right) {
    return span_event_compare(((const Call *)left)->event, ((const Call *)right)->event);
}

static void group_by_node(Calls *calls, size_t node_count) {
    uint32_t *first = calls->node_first;
    for (size_t id = 0; id < calls->count; id++)
        first[calls->items[id].event->node]++;
    for (size_t node = 0; node < node_count; node++)
        first[node + 1] += first[node];
    for (CallId id = (CallId)calls->count; id-- > 0;)
        calls->by_node[--first[calls->items[id].event->node]] = id;
}

/* `latest` is by node id. A root has no calls, so its entry holds the thread's innermost span. */
static void link_parents(Calls *calls, const Profile *profile, CallId *latest) {
    for (size_t node = 0; node < profile->nodes.count; node++)
        latest[node] = CALL_NONE;
    for (CallId id = 0; id < calls->count; id++) {
        Call *call = &calls->items[id];
        const Node *node = &profile->nodes.items[call->event->node];
        NodeId root = profile->threads.items[node->thread].root;
        CallId above = node->key.parent == root ? CALL_NONE : latest[node->key.parent];
        Interval time = span_time(call->event);
        if (above != CALL_NONE && span_time(calls->items[above].event).end_ns >= time.end_ns)
            call->parent = above;
        CallId *same = &latest[call->event->node];
        if (call->event->duration_ns || *same == CALL_NONE ||
            calls->items[*same].event->start_ns < time.start_ns)
            *same = id;
        if (!kind_is_cpu_span(node->key.kind) || !call->event->duration_ns)
            continue;
        for (CallId top = latest[root]; top != CALL_NONE && top != call->parent;
             top = calls->items[top].parent) {
            Call *open = &calls->items[top];
            if (span_encloses(profile, open->event, call->event))
                break;
            open->own_end_ns = span_own_end_ns(open->own_end_ns, time.start_ns);
        }
        latest[root] = id;
    }
}

bool calls_build(Calls *calls, const Profile *profile) {
    size_t count = profile->timeline.spans.count, node_count = profile->nodes.count;
    *calls = (Calls){.items = calloc(count + 1, sizeof(Call)),
                     .node_first = calloc(node_count + 1, sizeof(uint32_t)),
                     .by_node = calloc(count + 1, sizeof(CallId))};
    CallId *latest = calloc(node_count + 1, sizeof *latest);
    bool ok = count < CALL_NONE && calls->items && calls->node_first && calls->by_node && latest;
    if (ok) {
        VEC_EACH (span, &profile->timeline.spans)
            calls->items[calls->count++] = (Call){span, span_time(span).end_ns, CALL_NONE};
        qsort(calls->items, count, sizeof(Call), call_compare);
        group_by_node(calls, node_count);
        link_parents(calls, profile, latest);
    }
    free(latest);
    return ok;
}

void calls_free(Calls *calls) {
    free(calls->items);
    free(calls->node_first);
    free(calls->by_node);
    *calls = (Calls){0};
}

/* The position in `by_node` of the node's first call that starts after the instant. */
static uint32_t first_after(const Calls *calls, NodeId node, Int128 time_ns) {
    uint32_t low = calls->node_first[node], high = calls->node_first[node + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (calls->items[calls->by_node[middle]].event->start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

CallId calls_at(const Calls *calls, NodeId node, int64_t time_ns) {
    uint32_t after = first_after(calls, node, time_ns);
    if (after == calls->node_first[node])
        return CALL_NONE;
    const SpanEvent *last = calls->items[calls->by_node[after - 1]].event;
    /* Calls of no length sort after a longer one that starts with them. */
    uint32_t at =
        last->duration_ns ? after - 1 : first_after(calls, node, (Int128)last->start_ns - 1);
    CallId id = calls->by_node[at];
    return span_time(calls->items[id].event).end_ns >= time_ns ? id : CALL_NONE;
}

int64_t calls_cover_ns(const Calls *calls, NodeId node, Interval interval) {
    int64_t covered_ns = 0;
    for (uint32_t at = first_after(calls, node, interval.end_ns); at-- > calls->node_first[node];) {
        const Call *call = &calls->items[calls->by_node[at]];
        Interval own = {call->event->start_ns, call->own_end_ns};
        covered_ns = add_i64(covered_ns, interval_ns(interval_clip(own, interval)));
        if (own.start_ns < interval.start_ns && call->event->duration_ns)
            break;
    }
    return covered_ns;
}

CallId calls_owner(const Calls *calls, const Profile *profile, const WorkEvent *work) {
    if (work->launch_ns == LAUNCH_UNKNOWN)
        return CALL_NONE;
    return calls_at(calls, profile->nodes.items[work->node].key.parent, work->launch_ns);
}

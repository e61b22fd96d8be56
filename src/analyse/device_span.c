/* Finds each call's device span from the leaves up, then takes the children's spans out of it. */
#include "analyse/device_span.h"

#include "analyse/calls.h"

#define NO_SPAN ((Interval){INT64_MAX, INT64_MIN})

typedef struct ChildSpan {
    CallId parent;
    Interval time;
} ChildSpan;

typedef VEC(ChildSpan) ChildSpans;

static void widen(Interval *span, Interval part) {
    *span = (Interval){min_i64(span->start_ns, part.start_ns), max_i64(span->end_ns, part.end_ns)};
}

static void add_work(const Profile *profile, const Calls *calls, Interval *spans, int64_t *self_ns,
                     int64_t *total_ns) {
    VEC_EACH (work, &profile->timeline.work) {
        CallId owner = calls_owner(calls, profile, work);
        NodeId parent = profile->nodes.items[work->node].key.parent;
        if (owner != CALL_NONE) {
            widen(&spans[owner], (Interval){work->start_ns, work->start_ns + work->duration_ns});
        } else {
            self_ns[parent] = add_i64(self_ns[parent], work->duration_ns);
            total_ns[parent] = add_i64(total_ns[parent], work->duration_ns);
        }
    }
}

static int child_compare(const void *left, const void *right) {
    const ChildSpan *a = left, *b = right;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent)
                                  : COMPARE(a->time.start_ns, b->time.start_ns);
}

/* Children on several streams overlap, so it is their union that is taken out. */
static void subtract_children(const Calls *calls, ChildSpans *children, int64_t *self_ns) {
    vec_sort(children, child_compare);
    int64_t reached_ns = INT64_MIN;
    VEC_EACH (child, children) {
        if (child > children->items && child[-1].parent != child->parent)
            reached_ns = INT64_MIN;
        int64_t *own_ns = &self_ns[calls->items[child->parent].event->node];
        Interval fresh = interval_clip(child->time, (Interval){reached_ns, INT64_MAX});
        *own_ns = max_i64(*own_ns - interval_ns(fresh), 0);
        reached_ns = max_i64(reached_ns, child->time.end_ns);
    }
}

static bool add_calls(const Calls *calls, Interval *spans, int64_t *self_ns, int64_t *total_ns) {
    ChildSpans children = {0};
    bool ok = true;
    for (size_t id = calls->count; ok && id-- > 0;) {
        const Call *call = &calls->items[id];
        NodeId node = call->event->node;
        if (spans[id].start_ns > spans[id].end_ns)
            continue;
        self_ns[node] = add_i64(self_ns[node], interval_ns(spans[id]));
        total_ns[node] = add_i64(total_ns[node], interval_ns(spans[id]));
        if (call->parent != CALL_NONE) {
            widen(&spans[call->parent], spans[id]);
            ok = vec_push(&children, (ChildSpan){call->parent, spans[id]});
        }
    }
    subtract_children(calls, &children, self_ns);
    vec_free(&children);
    return ok;
}

bool profile_device_spans(const Profile *profile, int64_t *self_ns, int64_t *total_ns) {
    for (size_t node = 0; node < profile->nodes.count; node++)
        if (profile->nodes.items[node].key.kind < NODE_KERNEL)
            self_ns[node] = total_ns[node] = 0;
    Calls calls;
    Interval *spans = calls_build(&calls, profile) ? calloc(calls.count + 1, sizeof *spans) : NULL;
    bool ok = spans;
    if (ok) {
        for (size_t id = 0; id < calls.count; id++)
            spans[id] = NO_SPAN;
        add_work(profile, &calls, spans, self_ns, total_ns);
        ok = add_calls(&calls, spans, self_ns, total_ns);
    }
    free(spans);
    calls_free(&calls);
    return ok;
}

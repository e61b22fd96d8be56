/* Finds each call's device span from the leaves up, and takes its children's spans out of it. What
 * is left is the call's own work, which counts for it, and waits between work.
 *
 * Threads can share a stream: autograd's thread launches backward while the main thread's step is
 * waiting for its next kernel. So a wait counts only while its stream is idle, and only once: of
 * several calls that wait, for the one that began to wait last. */
#include "analyse/device_span.h"

#include "analyse/calls.h"

typedef struct CallSpan {
    Interval time;
    const WorkEvent *longest; /* of the work under it, which stands for its stream; or NULL */
} CallSpan;

/* A part of a call's span in which it does not wait: a child's span, or its own work. */
typedef struct Occupied {
    Interval time;
    CallId call;
    bool by_child;
} Occupied;

/* A stretch of a stream's time: work that runs on it, or a call's wait. */
typedef struct StreamUse {
    uint64_t device; /* with its process */
    uint32_t stream;
    CallId waiter; /* CALL_NONE for work */
    Interval time;
} StreamUse;

typedef struct SpanSearch {
    const Profile *profile;
    Calls calls;
    CallSpan *spans; /* by call */
    VEC(Occupied) occupied;
    VEC(StreamUse) uses;
    int64_t *self_ns, *total_ns;
} SpanSearch;

static void span_widen(CallSpan *span, CallSpan part) {
    if (!span->longest) {
        *span = part;
        return;
    }
    span->time = (Interval){min_i64(span->time.start_ns, part.time.start_ns),
                            max_i64(span->time.end_ns, part.time.end_ns)};
    const WorkEvent *known = span->longest, *other = part.longest;
    if (other->duration_ns != known->duration_ns ? other->duration_ns > known->duration_ns
                                                 : other->start_ns < known->start_ns)
        span->longest = other;
}

static bool use_add(SpanSearch *search, const WorkEvent *on, CallId waiter, Interval time) {
    uint64_t device = (uint64_t)node_process(search->profile, on->node) << 16 |
                      search->profile->nodes.items[on->node].key.device;
    return !interval_ns(time) ||
           vec_push(&search->uses, (StreamUse){device, on->stream, waiter, time});
}

static void self_add(SpanSearch *search, CallId call, int64_t time_ns) {
    int64_t *self_ns = &search->self_ns[search->calls.items[call].event->node];
    *self_ns = add_i64(*self_ns, time_ns);
}

static bool work_place(SpanSearch *search) {
    VEC_EACH (work, &search->profile->timeline.work) {
        Interval time = {work->start_ns, work->start_ns + work->duration_ns};
        CallId owner = calls_owner(&search->calls, search->profile, work);
        NodeId parent = search->profile->nodes.items[work->node].key.parent;
        if (!use_add(search, work, CALL_NONE, time))
            return false;
        if (owner == CALL_NONE) {
            search->self_ns[parent] = add_i64(search->self_ns[parent], work->duration_ns);
            search->total_ns[parent] = add_i64(search->total_ns[parent], work->duration_ns);
            continue;
        }
        span_widen(&search->spans[owner], (CallSpan){time, work});
        if (!vec_push(&search->occupied, (Occupied){time, owner, false}))
            return false;
    }
    return true;
}

static bool totals_add(SpanSearch *search) {
    for (size_t id = search->calls.count; id-- > 0;) {
        const Call *call = &search->calls.items[id];
        CallSpan span = search->spans[id];
        if (!span.longest)
            continue;
        int64_t *total_ns = &search->total_ns[call->event->node];
        *total_ns = add_i64(*total_ns, interval_ns(span.time));
        if (call->parent == CALL_NONE)
            continue;
        span_widen(&search->spans[call->parent], span);
        if (!vec_push(&search->occupied, (Occupied){span.time, call->parent, true}))
            return false;
    }
    return true;
}

static int occupied_compare(const void *left, const void *right) {
    const Occupied *a = left, *b = right;
    return a->call != b->call ? COMPARE(a->call, b->call)
                              : COMPARE(a->time.start_ns, b->time.start_ns);
}

/* Extends a union of intervals, which come by their starts. Gives the time that this one adds. */
static int64_t union_extend(int64_t *reached_ns, Interval time) {
    int64_t fresh_ns = interval_ns(interval_clip(time, (Interval){*reached_ns, INT64_MAX}));
    *reached_ns = max_i64(*reached_ns, time.end_ns);
    return fresh_ns;
}

/* A call's own work counts where no child's span covers it. The holes are its waits. */
static bool waits_find(SpanSearch *search) {
    vec_sort(&search->occupied, occupied_compare);
    int64_t reached_ns = 0, children_reached_ns = 0;
    VEC_EACH (part, &search->occupied) {
        if (part == search->occupied.items || part[-1].call != part->call)
            reached_ns = children_reached_ns = part->time.start_ns;
        Interval wait = {reached_ns, part->time.start_ns};
        const WorkEvent *on = search->spans[part->call].longest;
        if (on && !use_add(search, on, part->call, wait))
            return false;
        self_add(search, part->call, union_extend(&reached_ns, part->time));
        if (part->by_child)
            self_add(search, part->call, -union_extend(&children_reached_ns, part->time));
    }
    return true;
}

static int stream_compare(const StreamUse *a, const StreamUse *b) {
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->stream, b->stream);
}

static int use_compare(const void *left, const void *right) {
    const StreamUse *a = left, *b = right;
    if (stream_compare(a, b))
        return stream_compare(a, b);
    if (a->time.start_ns != b->time.start_ns)
        return COMPARE(a->time.start_ns, b->time.start_ns);
    return a->time.end_ns != b->time.end_ns ? COMPARE(b->time.end_ns, a->time.end_ns)
                                            : COMPARE(a->waiter, b->waiter);
}

/* Gives the stream's idle time to the waits on a stack, always to the top one that still lasts. */
static void idle_give(SpanSearch *search, const StreamUse *stack, size_t *depth, Interval idle) {
    while (*depth && interval_ns(idle)) {
        const StreamUse *wait = &stack[*depth - 1];
        self_add(search, wait->waiter, interval_ns(interval_clip(wait->time, idle)));
        idle.start_ns = max_i64(idle.start_ns, wait->time.end_ns);
        *depth -= wait->time.end_ns <= idle.end_ns;
    }
}

static void waits_share(SpanSearch *search) {
    vec_sort(&search->uses, use_compare);
    StreamUse *stack = search->uses.items; /* it overwrites the uses that have been read */
    size_t depth = 0;
    int64_t now_ns = INT64_MIN;
    for (size_t at = 0; at < search->uses.count; at++) {
        StreamUse use = search->uses.items[at];
        idle_give(search, stack, &depth, (Interval){now_ns, use.time.start_ns});
        now_ns = max_i64(now_ns, use.waiter == CALL_NONE ? use.time.end_ns : use.time.start_ns);
        if (use.waiter != CALL_NONE)
            stack[depth++] = use;
        if (at + 1 == search->uses.count || stream_compare(&use, &search->uses.items[at + 1])) {
            idle_give(search, stack, &depth, (Interval){now_ns, INT64_MAX});
            depth = 0;
            now_ns = INT64_MIN;
        }
    }
}

bool profile_device_spans(const Profile *profile, int64_t *self_ns, int64_t *total_ns) {
    for (size_t node = 0; node < profile->nodes.count; node++)
        if (profile->nodes.items[node].key.kind < NODE_KERNEL)
            self_ns[node] = total_ns[node] = 0;
    SpanSearch search = {.profile = profile, .self_ns = self_ns, .total_ns = total_ns};
    if (calls_build(&search.calls, profile))
        search.spans = calloc(search.calls.count + 1, sizeof *search.spans);
    bool ok = search.spans && work_place(&search) && totals_add(&search) && waits_find(&search);
    if (ok)
        waits_share(&search);
    free(search.spans);
    vec_free(&search.occupied);
    vec_free(&search.uses);
    calls_free(&search.calls);
    return ok;
}

/* A timeline's events tied to each other: which call each call, launch and allocation was in. */
#ifndef ANALYSE_CALLS_H
#define ANALYSE_CALLS_H

#include "model/intervals.h"
#include "model/nesting.h"

typedef uint32_t CallId;
#define CALL_NONE UINT32_MAX

typedef struct Call {
    const SpanEvent *event;
    int64_t own_end_ns; /* its end, or the start of a span that outlasts it */
    CallId parent;      /* lower than its own id; CALL_NONE at the top, or if that event was lost */
} Call;

/* Valid until the profile changes. */
typedef struct Calls {
    Call *items; /* one for each span event, by start, then longer first, then parents first */
    size_t count;
    uint32_t *node_first; /* by node id: where its calls start in `by_node` */
    CallId *by_node;
} Calls;

/* False when memory runs out; calls_free is still to be called. */
bool calls_build(Calls *calls, const Profile *profile);
void calls_free(Calls *calls);

/* The latest call of the node that holds the instant, its end included, or CALL_NONE. */
CallId calls_at(const Calls *calls, NodeId node, int64_t time_ns);
/* How much of the interval the node's calls cover, each up to its own end. */
int64_t calls_cover_ns(const Calls *calls, NodeId node, Interval interval);
/* The call that launched the work, or CALL_NONE. */
CallId calls_owner(const Calls *calls, const Profile *profile, const WorkEvent *work);

/* A profile with a timeline has no pool, so each node has a process. */
static inline uint32_t node_process(const Profile *profile, NodeId node) {
    return profile->threads.items[profile->nodes.items[node].thread].process;
}

static inline Interval span_time(const SpanEvent *span) {
    return (Interval){span->start_ns, span->start_ns + span->duration_ns};
}

/* The order of model/nesting.h, for qsort; of two spans with the same times, the parent first. */
static inline int span_event_compare(const SpanEvent *a, const SpanEvent *b) {
    if (a->start_ns != b->start_ns || a->duration_ns != b->duration_ns)
        return span_sorts_before(span_time(a), span_time(b)) ? -1 : 1;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a, b);
}

/* Whether an open span stays open for a later one of its thread. Times alone do not say: a window
 * can cut two overlapping spans to the same end. An ancestor's id is at most the parent's. */
static inline bool span_encloses(const Profile *profile, const SpanEvent *open,
                                 const SpanEvent *span) {
    return span_nests_in(span_time(span), span_time(open).end_ns) &&
           open->node <= profile->nodes.items[span->node].key.parent;
}

/* The instant that places work in a step or a window: its launch, where that is known. */
static inline int64_t work_origin_ns(const WorkEvent *work) {
    return work->launch_ns == LAUNCH_UNKNOWN ? work->start_ns : work->launch_ns;
}

#endif

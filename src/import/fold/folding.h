/* What the stages of a fold share. Each gives false when memory runs out. */
#ifndef IMPORT_FOLD_FOLDING_H
#define IMPORT_FOLD_FOLDING_H

#include "import/fold/anomaly.h"
#include "import/fold/paths.h"
#include "import/fold/trace.h"
#include "model/nesting.h"

/* Who owns the device work that has one id. There is a claim for each id that some work has, and
 * nesting fills it in when it meets the span with that id. */
typedef struct Claim {
    int64_t time_ns; /* the start of the span with that id; LAUNCH_UNKNOWN if there is none */
    Link link;
    NodeId owner; /* NODE_NONE if there is no such span; a root if it lies under no owner */
} Claim;

/* In order of their links. Ids rise with time, so a search starts where the last one ended. */
typedef struct Claims {
    VEC(Claim) list;
    size_t finger;
} Claims;

/* A point in the running sum of all threads' allocations, for Rules.memory_by_time. */
typedef struct Level {
    Allocation allocation;
    uint64_t before_bytes[MEMORY_SPACES]; /* wrapping */
    int64_t covers;                       /* spans that start to cover it, less those that stop */
} Level;

typedef struct Folding {
    Trace *trace;
    Profile *profile;
    const Rules *rules;
    bool keep_events;
    bool ids_link; /* external ids tie device work to operators */
    bool has_counters;
    Claims by_correlation, by_external_id;
    VEC(Claim) launches;       /* every kernel launch, if there are counters */
    VEC(Level) levels;         /* one more than there are allocations */
    VEC(Interval) first_calls; /* by node, for Rules.first_seen_order */
    /* Work with no launch in the trace goes to the first thread that launches on its device, or
     * else to `likely_launcher`. Both are found only if there is such work. */
    VEC(uint32_t) launchers; /* by device; UINT32_MAX for none */
    uint32_t likely_launcher;
    Anomaly overlaps;
    Paths paths;
} Folding;

/* fold.c. The root of a track, which becomes a thread if it is none yet; NODE_NONE on failure. */
NodeId fold_root(Folding *folding, uint32_t position);

/* autograd.c: gives the top-level spans of autograd's threads their cause, before nesting. */
bool autograd_link(Trace *trace);

/* nest.c: one thread's spans and allocations. */
bool nest_track(Folding *folding, uint32_t position);

/* redispatch.c: sets the two flags of that name, in sorted spans. */
bool redispatches_flag(const Trace *trace, Span *spans, size_t count);

ALWAYS_INLINE Interval span_interval(const Span *span) {
    return (Interval){span->start_ns, span->start_ns + span->duration_ns};
}

/* work.c: before and after all threads are nested. */
bool work_prepare(Folding *folding);
bool work_attribute(Folding *folding);
/* NULL if no device work has the link. */
Claim *claims_find(Claims *claims, Link link);
/* Adds one record's call under `owner`, and gives its node or NODE_NONE. */
NodeId work_add(Folding *folding, const Record *record, Claim owner);
Claim work_owner(Folding *folding, const Record *record);

/* ranges.c: hardware counters, once the work is attributed. */
bool ranges_attach(Folding *folding);
/* Those that came with a kernel that `has_sums`. */
bool sums_attach(Folding *folding, const Record *kernel, NodeId node);

/* memory.c: before and after all threads are nested. */
bool memory_prepare(Folding *folding);
bool memory_finish(Folding *folding);
/* For Rules.memory_by_time: the net of all allocations during a call. It notes that they lie under
 * a span. */
void memory_cover(Folding *folding, Interval call, int64_t net_bytes[MEMORY_SPACES]);
/* Adds to a node's own figures, and to the timeline. */
bool memory_charge(Folding *folding, NodeId node, int64_t time_ns, int64_t bytes, uint32_t space);

/* order.c, for Rules.first_seen_order: notes each call, then numbers the nodes by their first. */
bool order_note(Folding *folding, NodeId node, int64_t start_ns, int64_t duration_ns);
bool order_nodes(Folding *folding);

/* Counts one call of a node that is no device work, and keeps its event. */
ALWAYS_INLINE bool fold_call(Folding *folding, SpanEvent call) {
    Profile *profile = folding->profile;
    Node *node = &profile->nodes.items[call.node];
    node->open_calls += !!(call.flags & SPAN_OPEN);
    bool ok = true;
    if (UNLIKELY(call.flags & SPAN_NESTED)) {
        int64_t total_ns = node->total_ns;
        ok = paths_add_call(&folding->paths, call.node, call.duration_ns, 0);
        node->total_ns = total_ns;
    } else if (UNLIKELY(call.flags & SPAN_REDISPATCHED)) {
        /* It is part of its parent's call, so no sample for the statistics. */
        node->calls++;
        node->redispatched++;
        node->total_ns = add_i64(node->total_ns, call.duration_ns);
        node->self_ns = add_i64(node->self_ns, call.self_ns);
    } else {
        ok = paths_add_call(&folding->paths, call.node, call.duration_ns, call.self_ns);
    }
    return ok && (!folding->keep_events || vec_push(&profile->timeline.spans, call)) &&
           (!folding->rules->first_seen_order ||
            order_note(folding, call.node, call.start_ns, call.duration_ns));
}

#endif

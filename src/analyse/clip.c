/* Keeps the events inside windows of time, and makes every node's figures again from them. */
#include "analyse/clip.h"

#include <string.h>

#include "analyse/calls.h"
#include "analyse/clip_memory.h"
#include "model/renumber.h"
#include "model/rules.h"

/* Where a call's pieces are: one for each window that it meets, in a row. */
typedef struct Pieces {
    size_t first, first_window, count;
    bool cut;
} Pieces;

typedef struct Clip {
    Profile *profile;
    const Intervals *windows;
    Calls calls;
    Pieces *pieces; /* by call */
    NameId step_mark;
    Timeline kept;
    Node *nodes; /* the new figures, by the old ids */
} Clip;

/* The mark of sctab_step() goes with the step that it ends, and so with the instant before it. */
static bool step_mark_cut(Clip *clip, const Intervals *windows, SpanEvent mark) {
    int64_t before_ns = add_i64(mark.start_ns, -1);
    if (!intervals_hold(windows, before_ns))
        return true;
    mark.start_ns = intervals_hold(windows, mark.start_ns) ? mark.start_ns : before_ns;
    return vec_push(&clip->kept.spans, mark);
}

/* A whole call keeps its stored self time. A cut one has what its children leave of each piece.
 * One that a later span outlasts ends where that begins, as cutting could make the two nest. */
static bool call_cut(Clip *clip, CallId id) {
    const Call *call = &clip->calls.items[id];
    const Intervals *windows = &clip->windows[node_process(clip->profile, call->event->node)];
    NodeKey key = clip->profile->nodes.items[call->event->node].key;
    if (key.kind == NODE_MARK && key.name == clip->step_mark)
        return step_mark_cut(clip, windows, *call->event);
    Interval time = span_time(call->event);
    if (!profile_rules(clip->profile)->overlaps_count_whole)
        time.end_ns = call->own_end_ns;
    const Pieces *above = call->parent == CALL_NONE ? NULL : &clip->pieces[call->parent];
    Pieces *pieces = &clip->pieces[id];
    *pieces = (Pieces){clip->kept.spans.count, intervals_find(windows, time.start_ns), 0, false};
    for (size_t at = pieces->first_window; at < windows->count; at++) {
        Interval window = windows->items[at], part = interval_clip(time, window);
        if (!interval_ns(part) && window.start_ns > time.start_ns)
            break;
        int64_t own_ns = kind_is_cpu_span(key.kind) ? interval_ns(part) : 0;
        pieces->cut = interval_ns(part) != call->event->duration_ns;
        if (!vec_push(&clip->kept.spans, (SpanEvent){part.start_ns, interval_ns(part),
                                                     pieces->cut ? own_ns : call->event->self_ns,
                                                     call->event->node, call->event->flags}))
            return false;
        pieces->count++;
        if (above && above->cut && at - above->first_window < above->count) {
            SpanEvent *parent = &clip->kept.spans.items[above->first + at - above->first_window];
            parent->self_ns = add_i64(parent->self_ns, -own_ns);
        }
    }
    return true;
}

static bool call_count(Clip *clip, const SpanEvent *span) {
    Node *node = &clip->nodes[span->node];
    node->open_calls += (span->flags & SPAN_OPEN) != 0;
    node->redispatched += (span->flags & SPAN_REDISPATCHED) != 0;
    if (clip->profile->nodes.items[span->node].timing.count && !(span->flags & SPAN_REDISPATCHED))
        return node_add_call(node, span->duration_ns, span->self_ns);
    /* Statistics were off and stay so, or this is no call of its own. */
    node->calls++;
    node->total_ns = add_i64(node->total_ns, span->duration_ns);
    node->self_ns = add_i64(node->self_ns, span->self_ns);
    return true;
}

static bool clip_spans(Clip *clip) {
    for (CallId id = 0; id < clip->calls.count; id++)
        if (!call_cut(clip, id))
            return false;
    VEC_EACH (span, &clip->kept.spans)
        if (!call_count(clip, span))
            return false;
    return true;
}

static bool clip_work(Clip *clip) {
    VEC_EACH (work, &clip->profile->timeline.work) {
        const Intervals *windows = &clip->windows[node_process(clip->profile, work->node)];
        if (!intervals_hold(windows, work_origin_ns(work)))
            continue;
        Node *node = &clip->nodes[work->node];
        if (!vec_push(&clip->kept.work, *work) || !node_add_call(node, work->duration_ns, 0) ||
            (work->moved_bytes && !node_extra(node)))
            return false;
        if (work->moved_bytes)
            node->extra->moved_bytes = add_i64(node->extra->moved_bytes, work->moved_bytes);
    }
    return true;
}

static bool clip_instants(Clip *clip) {
    VEC_EACH (event, &clip->profile->timeline.memory)
        if (intervals_hold(&clip->windows[node_process(clip->profile, event->node)],
                           event->time_ns) &&
            !vec_push(&clip->kept.memory, *event))
            return false;
    VEC_EACH (wait, &clip->profile->timeline.waits) {
        /* The waiting call's own node may be left with no calls, and go; its root stays. */
        const Profile *profile = clip->profile;
        WaitEvent kept = *wait;
        if (!clip->nodes[wait->node].calls)
            kept.node = profile->threads.items[profile->nodes.items[wait->node].thread].root;
        if (intervals_hold(&clip->windows[node_process(profile, wait->node)], wait->call_ns) &&
            !vec_push(&clip->kept.waits, kept))
            return false;
    }
    /* Part of a step would pass for a fast one, so only whole steps stay. */
    VEC_EACH (step, &clip->profile->timeline.steps) {
        const Intervals *windows = &clip->windows[step->process];
        size_t at = intervals_find(windows, step->start_ns);
        if (at < windows->count && windows->items[at].start_ns <= step->start_ns &&
            windows->items[at].end_ns >= step->start_ns + step->duration_ns &&
            !vec_push(&clip->kept.steps, *step))
            return false;
    }
    return true;
}

/* What events do not carry: the recorder's cost is shared out, counters stay only where all of
 * a node's launches do, and device-side annotations go. */
static bool carry_estimates(Clip *clip) {
    uint64_t lost = 0, annotations = 0;
    for (size_t id = 0; id < clip->profile->nodes.count; id++) {
        const Node *old = &clip->profile->nodes.items[id];
        Node *node = &clip->nodes[id];
        annotations += old->key.kind == NODE_DEVICE_ANNOTATION ? old->calls : 0;
        if (old->self_ns > 0 && node->self_ns > 0)
            node->overhead_ns = (int64_t)((Int128)old->overhead_ns *
                                          min_i64(node->self_ns, old->self_ns) / old->self_ns);
        if (!node->calls || !old->extra || !old->extra->counters.count)
            continue;
        lost += node->calls < old->calls ? node->calls : 0;
        VEC_EACH (counter, &old->extra->counters)
            if (node->calls >= old->calls && !node_add_counter(node, *counter))
                return false;
    }
    return profile_warn(clip->profile, "device_annotations_left_out", annotations,
                        "a device-side annotation has no launch to place it in steps or times") &&
           profile_warn(clip->profile, "counters_outside_window", lost,
                        "a launch has no counter values: they are stored as sums, which include "
                        "launches outside the chosen steps or window");
}

static bool clip_sessions(Clip *clip) {
    Profile *profile = clip->profile;
    Intervals sessions = {0}, all = {0}, kept = {0};
    bool ok = intervals_of_sessions(&sessions, profile);
    for (size_t process = 0; process < profile->processes.count; process++) {
        const Intervals *windows = &clip->windows[process];
        VEC_EACH (window, windows)
            ok = ok && vec_push(&all, *window);
        Interval *life = &profile->processes.items[process].life;
        if (windows->count)
            *life = interval_clip(*life, (Interval){windows->items[0].start_ns,
                                                    windows->items[windows->count - 1].end_ns});
        if (!windows->count || life->end_ns < life->start_ns)
            life->end_ns = life->start_ns;
    }
    intervals_unite(&all);
    ok = ok && intervals_intersect(&kept, &sessions, &all);
    profile->sessions.count = 0;
    /* An empty session at the old start keeps the origin of times that are shown. */
    if (ok && sessions.count)
        ok = vec_push(&profile->sessions,
                      (Interval){sessions.items[0].start_ns, sessions.items[0].start_ns});
    VEC_EACH (session, &kept)
        ok = ok && vec_push(&profile->sessions, *session);
    vec_free(&sessions);
    vec_free(&all);
    vec_free(&kept);
    return ok;
}

/* Moves the new figures and events into the profile, and the old ones out to be freed. */
static void swap_in(Clip *clip) {
    Profile *profile = clip->profile;
    for (size_t id = 0; id < profile->nodes.count; id++) {
        Node old = profile->nodes.items[id];
        clip->nodes[id].key = old.key;
        clip->nodes[id].thread = old.thread;
        profile->nodes.items[id] = clip->nodes[id];
        clip->nodes[id] = old;
    }
    Timeline old = profile->timeline;
    profile->timeline = clip->kept;
    clip->kept = old;
}

static bool drop_empty_nodes(Profile *profile) {
    Node *nodes = profile->nodes.items;
    NodeId *moved = calloc(profile->nodes.count + 1, sizeof *moved), count = 0;
    if (!moved)
        return false;
    for (size_t id = profile->nodes.count; id-- > 0;) {
        if (nodes[id].key.parent == NODE_NONE)
            moved[id] = 1;
        else if (moved[id] || nodes[id].calls || nodes[id].extra)
            moved[id] = moved[nodes[id].key.parent] = 1;
    }
    for (size_t id = 0; id < profile->nodes.count; id++) {
        if (!moved[id])
            continue;
        moved[id] = count;
        nodes[count++] = nodes[id];
    }
    profile->nodes.count = count;
    references_renumber(profile, moved);
    free(moved);
    return true;
}

bool profile_clip(Profile *profile, const Intervals *windows) {
    size_t node_count = profile->nodes.count;
    Clip clip = {.profile = profile,
                 .windows = windows,
                 .pieces = calloc(profile->timeline.spans.count + 1, sizeof(Pieces)),
                 .step_mark = names_find(&profile->names, STEP_MARK, strlen(STEP_MARK)),
                 .kept = {.kept = true},
                 .nodes = calloc(node_count + 1, sizeof(Node))};
    bool ok = clip.pieces && clip.nodes && calls_build(&clip.calls, profile) && clip_spans(&clip) &&
              clip_work(&clip) && clip_instants(&clip) && carry_estimates(&clip) &&
              clip_sessions(&clip);
    if (ok)
        swap_in(&clip);
    for (size_t id = 0; clip.nodes && id < node_count; id++)
        node_free(&clip.nodes[id]);
    free(clip.nodes);
    free(clip.pieces);
    calls_free(&clip.calls);
    timeline_free(&clip.kept);
    return ok && memory_recount(profile) && drop_empty_nodes(profile);
}

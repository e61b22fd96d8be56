/* Keeps the events inside windows of time, and makes every node's figures again from them. */
#include "analyse/clip.h"

#include <stdio.h>
#include <string.h>

#include "analyse/calls.h"
#include "analyse/clip_calls.h"
#include "model/recording_quality.h"
#include "model/renumber.h"

static bool clip_work(Clip *clip) {
    VEC_EACH (work, &clip->request->events->work) {
        const Intervals *windows = &clip->request->windows[node_process(clip->profile, work->node)];
        if (!intervals_hold(windows, work_origin_ns(work))) {
            clip->lost_any = true;
            continue;
        }
        Node *node = &clip->nodes[work->node];
        if ((clip->request->keep_events && !vec_push(&clip->kept.work, *work)) ||
            !node_add_call(node, work->duration_ns, 0) || (work->moved_bytes && !node_extra(node)))
            return false;
        if (work->moved_bytes)
            node->extra->moved_bytes = add_i64(node->extra->moved_bytes, work->moved_bytes);
    }
    return true;
}

static bool clip_instants(Clip *clip) {
    VEC_EACH (wait, &clip->request->events->waits) {
        /* The waiting call's own node may be left with no calls, and go; its root stays. */
        const Profile *profile = clip->profile;
        WaitEvent kept = *wait;
        if (!clip->nodes[wait->node].calls)
            kept.node = profile->threads.items[profile->nodes.items[wait->node].thread].root;
        if (intervals_hold(&clip->request->windows[node_process(profile, wait->node)],
                           wait->call_ns) &&
            !vec_push(&clip->kept.waits, kept))
            return false;
    }
    /* Part of a step would pass for a fast one, so only whole steps stay. */
    VEC_EACH (step, &clip->request->events->steps) {
        const Intervals *windows = &clip->request->windows[step->process];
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

static bool carry_measures(Clip *clip) {
    Profile *profile = clip->profile;
    for (StacksKind kind = 0; clip->lost_any && kind < STACKS_KINDS; kind++) {
        profile_free(profile->stacks[kind]);
        profile->stacks[kind] = NULL;
    }
    for (size_t id = 0; !clip->lost_any && id < profile->nodes.count; id++) {
        const NodeExtra *old = profile->nodes.items[id].extra;
        for (size_t at = 0; old && at < old->measures.count; at++)
            if (!node_add_measure(&clip->nodes[id], old->measures.items[at]))
                return false;
    }
    return true;
}

/* How many processes have a window that reaches past the time at which their timeline filled. */
static size_t windows_past_full(const Clip *clip) {
    size_t count = 0;
    for (uint32_t process = 0; process < clip->profile->processes.count; process++) {
        const Intervals *windows = &clip->request->windows[process];
        count += windows->count && windows->items[windows->count - 1].end_ns >
                                       timeline_full_ns(clip->profile, process);
    }
    return count;
}

/* A full timeline leaves the recording's own figures whole, but not those made from its events. */
static bool warning_restate(Clip *clip) {
    Profile *profile = clip->profile;
    VEC_EACH (warning, &profile->warnings) {
        if (strcmp(profile_text(profile, warning->code), "timeline_cap") != 0)
            continue;
        int64_t full_ns; /* files of the first release do not say when */
        const char *effect = !profile_measure_total(profile, &measure_timeline_full, &full_ns)
                                 ? "so the chosen steps or times may lack calls, or be empty"
                             : windows_past_full(clip)
                                 ? "so the chosen steps or times lack their later calls"
                                 : "but only after the chosen steps or times";
        char text[200];
        snprintf(text, sizeof text,
                 "event left out of the timeline for lack of room (--max-timeline), %s", effect);
        warning->message = names_intern_text(&profile->names, text);
        if (warning->message == NAME_NONE)
            return false;
    }
    return true;
}

static bool clip_sessions(Clip *clip) {
    Profile *profile = clip->profile;
    Intervals sessions = {0}, all = {0}, kept = {0};
    bool ok = intervals_of_sessions(&sessions, profile);
    for (size_t process = 0; process < profile->processes.count; process++) {
        const Intervals *windows = &clip->request->windows[process];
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

bool profile_clip(Profile *profile, const ClipRequest *request) {
    size_t node_count = profile->nodes.count;
    Clip clip = {.profile = profile,
                 .request = request,
                 .kept = {.kept = request->keep_events},
                 .nodes = calloc(node_count + 1, sizeof(Node))};
    bool ok = clip.nodes && clip_calls(&clip) && clip_work(&clip) &&
              (!request->keep_events || clip_instants(&clip)) && carry_estimates(&clip) &&
              carry_measures(&clip) && warning_restate(&clip) && clip_sessions(&clip);
    if (ok)
        swap_in(&clip);
    for (size_t id = 0; clip.nodes && id < node_count; id++)
        node_free(&clip.nodes[id]);
    free(clip.nodes);
    timeline_free(&clip.kept);
    return ok && drop_empty_nodes(profile);
}

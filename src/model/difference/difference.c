/* Building the profile of an interval from the nodes and events that have changed in it. */
#include "model/difference/difference.h"

#include <string.h>

#include "base/hash.h"
#include "model/difference/parts.h"
#include "model/intervals.h"
#include "model/stacks.h"

/* Children come first, since a node's total takes on what theirs were raised by. */
static bool changes_find(Difference *difference) {
    Profile *later = difference->later;
    const Profile *earlier = difference->earlier;
    size_t count = later->nodes.count;
    Node *changes = difference->changes = calloc(count + 1, sizeof *changes);
    Node *before = calloc(count + 1, sizeof *before);
    int64_t *raised_ns = calloc(count + 1, sizeof *raised_ns);
    bool ok = changes && before && raised_ns;
    for (size_t id = 0; ok && id < earlier->nodes.count; id++)
        ok = node_merge(&before[difference->to_later.nodes[id]], &earlier->nodes.items[id],
                        difference->to_later.names);
    ok = ok && (!holds_samples(later) || moved_samples_return(later, before));
    for (size_t id = count; ok && id-- > 0;) {
        Node *node = &later->nodes.items[id];
        ok = node_difference(&changes[id], node, &before[id], difference->last, &raised_ns[id]);
        if (kind_is_cpu_span(node->key.kind))
            raised_ns[node->key.parent] = add_i64(raised_ns[node->key.parent], raised_ns[id]);
    }
    for (size_t id = 0; before && id < count; id++)
        node_free(&before[id]);
    free(before);
    free(raised_ns);
    return ok;
}

/* By node of `later`: whether the result has it. The caller frees the array. */
static bool *nodes_choose(const Difference *difference) {
    const Profile *later = difference->later;
    bool *kept = calloc(later->nodes.count + 1, sizeof *kept);
    if (!kept)
        return NULL;
    VEC_EACH (span, &difference->events.spans)
        kept[span->node] = true;
    VEC_EACH (work, &difference->events.work)
        kept[work->node] = true;
    VEC_EACH (change, &difference->events.memory)
        kept[change->node] = true;
    VEC_EACH (wait, &difference->events.waits)
        kept[wait->node] = true;
    for (size_t id = later->nodes.count; id-- > 0;) {
        NodeId parent = later->nodes.items[id].key.parent;
        kept[id] |= !node_is_blank(&difference->changes[id]);
        if (kept[id] && parent != NODE_NONE)
            kept[parent] = true;
    }
    return kept;
}

static bool names_copy(Difference *difference) {
    const Profile *later = difference->later;
    size_t count = names_count(&later->names);
    NameId *names = difference->to_result.names = malloc(count * sizeof *names);
    for (NameId id = 0; names && id < count; id++) {
        names[id] = names_intern_text(&difference->result->names, profile_text(later, id));
        if (names[id] == NAME_NONE)
            return false;
    }
    return names != NULL;
}

/* By process of `later`: where its life ended in `earlier`, or else its start. */
static int64_t *lives_split(const Difference *difference) {
    const Profile *earlier = difference->earlier, *later = difference->later;
    int64_t *split_ns = calloc(later->processes.count + 1, sizeof *split_ns);
    for (size_t i = 0; split_ns && i < later->processes.count; i++)
        split_ns[i] = later->processes.items[i].life.start_ns;
    for (size_t i = 0; split_ns && i < earlier->processes.count; i++) {
        uint32_t at = difference->to_later.processes[i];
        Interval *life = &later->processes.items[at].life;
        split_ns[at] = earlier->processes.items[i].life.end_ns;
        life->end_ns = max_i64(life->end_ns, split_ns[at]);
    }
    return split_ns;
}

static uint32_t process_copy(Difference *difference, Process process, int64_t split_ns) {
    const char *host = profile_text(difference->later, process.host);
    uint64_t identity = hash_numbers((uint64_t)process.pid, (uint64_t)process.life.start_ns);
    process.series = hash_numbers(identity, hash_bytes(host, strlen(host))) | 1;
    process.name = difference->to_result.names[process.name];
    process.host = difference->to_result.names[process.host];
    process.life.start_ns = split_ns;
    /* No event is missing from an interval that begins after the kept ones do. */
    if (process.events_from_ns <= split_ns)
        process.events_from_ns = 0;
    return profile_add_process(difference->result, process);
}

/* A process is in the result if it was alive in the interval, or has something new all the same. */
static bool processes_copy(Difference *difference, const bool *kept_nodes) {
    const Profile *later = difference->later;
    uint32_t *map = difference->to_result.processes =
        calloc(later->processes.count + 1, sizeof *map);
    bool *active = calloc(later->processes.count + 1, sizeof *active);
    int64_t *split_ns = lives_split(difference);
    bool ok = map && active && split_ns;
    for (size_t i = 0; ok && i < later->threads.count; i++)
        active[later->threads.items[i].process] |= kept_nodes[later->threads.items[i].root];
    for (size_t i = 0; ok && i < difference->events.steps.count; i++)
        active[difference->events.steps.items[i].process] = true;
    for (size_t i = 0; ok && i < later->processes.count; i++) {
        const Process *process = &later->processes.items[i];
        bool kept = active[i] || process->life.end_ns > split_ns[i];
        map[i] = kept ? process_copy(difference, *process, split_ns[i]) : UINT32_MAX;
        ok = !kept || map[i] != UINT32_MAX;
    }
    free(active);
    free(split_ns);
    return ok;
}

static NodeId node_copy(Difference *difference, const Node *node) {
    Profile *result = difference->result;
    if (node->key.parent != NODE_NONE) {
        NodeKey key = key_translate(node->key, difference->to_result.names);
        key.parent = difference->to_result.nodes[key.parent];
        return profile_append_node(result, key, result->nodes.items[key.parent].thread);
    }
    const Thread *thread = &difference->later->threads.items[node->thread];
    uint32_t at = profile_add_thread(result, difference->to_result.processes[thread->process],
                                     thread->tid, difference->to_result.names[thread->name]);
    return at == UINT32_MAX ? NODE_NONE : result->threads.items[at].root;
}

static bool nodes_copy(Difference *difference, const bool *kept) {
    const Profile *later = difference->later;
    NodeId *map = difference->to_result.nodes = calloc(later->nodes.count + 1, sizeof *map);
    for (size_t id = 0; map && id < later->nodes.count; id++) {
        map[id] = kept[id] ? node_copy(difference, &later->nodes.items[id]) : NODE_NONE;
        if (kept[id] && (map[id] == NODE_NONE ||
                         !node_merge(&difference->result->nodes.items[map[id]],
                                     &difference->changes[id], difference->to_result.names)))
            return false;
    }
    return map != NULL;
}

static void events_move(Difference *difference) {
    Timeline *timeline = &difference->result->timeline;
    const NodeId *nodes = difference->to_result.nodes;
    *timeline = difference->events;
    difference->events = (Timeline){0};
    VEC_EACH (span, &timeline->spans)
        span->node = nodes[span->node];
    VEC_EACH (work, &timeline->work)
        work->node = nodes[work->node];
    VEC_EACH (change, &timeline->memory)
        change->node = nodes[change->node];
    VEC_EACH (wait, &timeline->waits)
        wait->node = nodes[wait->node];
    VEC_EACH (step, &timeline->steps)
        step->process = difference->to_result.processes[step->process];
}

static bool sessions_split(Difference *difference) {
    Intervals before = {0}, not_before = {0}, all = {0}, fresh = {0};
    bool ok = intervals_of_sessions(&before, difference->earlier);
    int64_t from_ns = INT64_MIN;
    VEC_EACH (session, &before) {
        ok = ok && vec_push(&not_before, (Interval){from_ns, session->start_ns}) &&
             vec_push(&difference->later->sessions, *session);
        from_ns = session->end_ns;
    }
    ok = ok && vec_push(&not_before, (Interval){from_ns, INT64_MAX}) &&
         intervals_of_sessions(&all, difference->later) &&
         intervals_intersect(&fresh, &all, &not_before);
    VEC_EACH (session, &fresh)
        ok = ok && vec_push(&difference->result->sessions, *session);
    difference->later->sessions.count = 0;
    VEC_EACH (session, &all)
        ok = ok && vec_push(&difference->later->sessions, *session);
    vec_free(&before);
    vec_free(&not_before);
    vec_free(&all);
    vec_free(&fresh);
    return ok;
}

bool warning_is_momentary(const char *code) {
    return strcmp(code, "still_running") == 0 || strcmp(code, "open_scope") == 0 ||
           strcmp(code, "open_async") == 0;
}

static Warning *warning_find(const Profile *profile, NameId code) {
    VEC_EACH (warning, &profile->warnings)
        if (warning->code == code)
            return warning;
    return NULL;
}

/* Leaves `later` with its warnings as a merge of the intervals would have them: the earlier ones
 * first, and with the message that they had then. */
static bool warnings_split(Difference *difference) {
    Profile *later = difference->later;
    const NameId *names = difference->to_later.names;
    __typeof__(later->warnings) now = later->warnings;
    memset(&later->warnings, 0, sizeof later->warnings);
    bool ok = true;
    VEC_EACH (old, &difference->earlier->warnings)
        if (!warning_is_momentary(profile_text(difference->earlier, old->code)))
            ok = ok && vec_push(&later->warnings,
                                (Warning){names[old->code], names[old->message], old->count});
    VEC_EACH (warning, &now) {
        const char *code = profile_text(later, warning->code);
        const Warning *old = warning_find(later, warning->code);
        const char *message = profile_text(later, (old ? old : warning)->message);
        uint64_t count = warning->count - (old ? min_u64(old->count, warning->count) : 0);
        ok = ok && profile_warn(later, code, count, "%s", message);
        if (difference->last || !warning_is_momentary(code))
            ok = ok && profile_warn(difference->result, code, count, "%s", message);
    }
    vec_free(&now);
    return ok;
}

static void difference_free(Difference *difference) {
    for (size_t id = 0; difference->changes && id < difference->later->nodes.count; id++)
        node_free(&difference->changes[id]);
    free(difference->changes);
    timeline_free(&difference->events);
    free(difference->to_later.names);
    free(difference->to_later.processes);
    free(difference->to_later.threads);
    free(difference->to_later.nodes);
    free(difference->to_result.names);
    free(difference->to_result.processes);
    free(difference->to_result.nodes);
}

/* Everything but the stacks. */
static bool trees_difference(Profile *result, Profile *later, const Profile *earlier, bool last,
                             Error *error) {
    static const Profile nothing = {.pool = NODE_NONE};
    Difference difference = {
        .later = later, .result = result, .earlier = earlier ? earlier : &nothing, .last = last};
    if (later->pool != NODE_NONE || difference.earlier->pool != NODE_NONE)
        return error_set(error,
                         "a profile whose threads were pooled cannot be split into intervals");
    bool ok =
        snapshots_match(&difference) && changes_find(&difference) && events_difference(&difference);
    bool *kept = ok ? nodes_choose(&difference) : NULL;
    ok = kept && names_copy(&difference) && processes_copy(&difference, kept) &&
         nodes_copy(&difference, kept) && sessions_split(&difference) &&
         warnings_split(&difference);
    if (ok)
        events_move(&difference);
    result->has_memory = later->has_memory;
    result->counters_replayed = later->counters_replayed;
    free(kept);
    difference_free(&difference);
    return ok || error_memory(error);
}

Profile *profile_difference(Profile *later, const Profile *earlier, bool last, Error *error) {
    Profile *result = profile_new();
    bool ok = result ? trees_difference(result, later, earlier, last, error) : error_memory(error);
    for (int kind = 0; ok && kind < STACKS_KINDS; kind++) {
        const Profile *before = earlier ? earlier->stacks[kind] : NULL;
        if (!before && !later->stacks[kind])
            continue;
        ok = profile_stacks(later, kind) && profile_stacks(result, kind)
                 ? trees_difference(result->stacks[kind], later->stacks[kind], before, last, error)
                 : error_memory(error);
    }
    if (ok)
        return result;
    profile_free(result);
    return NULL;
}

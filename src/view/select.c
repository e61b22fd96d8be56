/* Labels, and copying some of a profile's threads. */
#include "view/select.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/decimal.h"
#include "base/pattern.h"

/* What tells a process from the others. */
static const char *process_place(const Profile *profile, const Process *process, Arena *arena) {
    const char *host = profile_text(profile, process->host);
    if (process->rank != RANK_NONE)
        return arena_printf(arena, "rank %" PRId32 ", pid %" PRId64, process->rank, process->pid);
    return arena_printf(arena, "pid %" PRId64 "%s%s", process->pid, *host ? " on " : "", host);
}

const char *process_label(const Profile *profile, uint32_t position, Arena *arena) {
    const Process *process = &profile->processes.items[position];
    const char *place = process_place(profile, process, arena);
    return place && process->name
               ? arena_printf(arena, "%s (%s)", profile_text(profile, process->name), place)
               : place;
}

const char *thread_label(const Profile *profile, uint32_t position, Arena *arena) {
    const Thread *thread = &profile->threads.items[position];
    const Process *process = &profile->processes.items[thread->process];
    NumberText place = {""};
    if (profile->processes.count > 1 && process->rank != RANK_NONE)
        snprintf(place.text, sizeof place.text, ", rank %" PRId32, process->rank);
    else if (profile->processes.count > 1)
        snprintf(place.text, sizeof place.text, ", pid %" PRId64, process->pid);
    if (!thread->name)
        return arena_printf(arena, "tid %" PRId64 "%s", thread->tid, place.text);
    return arena_printf(arena, "%s (tid %" PRId64 "%s)", profile_text(profile, thread->name),
                        thread->tid, place.text);
}

const char *process_suffix(Table *table, const Process *process) {
    return process->rank != RANK_NONE ? table_text(table, ", rank %" PRId32, process->rank)
                                      : table_text(table, ", pid %" PRId64, process->pid);
}

/* Gives how many were chosen, or SIZE_MAX when memory runs out. */
static size_t choose(const Profile *profile, const char *pattern, bool *chosen, Arena *arena) {
    if (!pattern) {
        memset(chosen, true, profile->threads.count);
        return 1;
    }
    int64_t tid;
    const char *rest = decimal_parse(pattern, 0, &tid);
    size_t count = 0;
    for (uint32_t at = 0; at < profile->threads.count; at++) {
        const char *label = thread_label(profile, at, arena);
        if (!label)
            return SIZE_MAX;
        chosen[at] =
            rest && !*rest ? profile->threads.items[at].tid == tid : pattern_occurs(pattern, label);
        count += chosen[at];
    }
    return count;
}

#define COPY_ALL(into, from, field)                                                                \
    VEC_EACH (item, &(from)->field)                                                                \
        if (!vec_push(&(into)->field, *item))                                                      \
    return false

/* Interning the names in order keeps their ids. */
static bool copy_header(Profile *into, const Profile *from) {
    for (NameId name = 1; name < names_count(&from->names); name++)
        if (names_intern_text(&into->names, profile_text(from, name)) != name)
            return false;
    COPY_ALL(into, from, sessions);
    COPY_ALL(into, from, processes);
    COPY_ALL(into, from, warnings);
    COPY_ALL(into, from, timeline.steps);
    into->timeline.kept = from->timeline.kept;
    into->is_stacks = from->is_stacks;
    into->stacks_kind = from->stacks_kind;
    into->has_memory = from->has_memory;
    into->pytorch_rules = from->pytorch_rules;
    into->counters_replayed = from->counters_replayed;
    return true;
}

/* `moved` gets each node's new id, or NODE_NONE. */
static bool copy_trees(Profile *into, const Profile *from, const bool *chosen, NodeId *moved) {
    for (NodeId id = 0; id < from->nodes.count; id++) {
        const Node *node = &from->nodes.items[id];
        NodeKey key = node->key;
        moved[id] = NODE_NONE;
        if (!chosen[node->thread])
            continue;
        if (key.parent == NODE_NONE) {
            const Thread *old = &from->threads.items[node->thread];
            uint32_t thread = profile_add_thread(into, old->process, old->tid, old->name);
            moved[id] = thread == UINT32_MAX ? NODE_NONE : into->threads.items[thread].root;
        } else {
            key.parent = moved[key.parent];
            moved[id] = profile_append_node(into, key, into->nodes.items[key.parent].thread);
        }
        if (moved[id] == NODE_NONE || !node_merge(&into->nodes.items[moved[id]], node, NULL))
            return false;
    }
    return true;
}

#define COPY_EVENTS(into, from, field, moved)                                                      \
    VEC_EACH (event, &(from)->field) {                                                             \
        __typeof__(*event) copy = *event;                                                          \
        copy.node = (moved)[event->node];                                                          \
        if (copy.node != NODE_NONE && !vec_push(&(into)->field, copy))                             \
            return false;                                                                          \
    }

static bool copy_events(Timeline *into, const Timeline *from, const NodeId *moved) {
    COPY_EVENTS(into, from, spans, moved)
    COPY_EVENTS(into, from, work, moved)
    COPY_EVENTS(into, from, memory, moved)
    COPY_EVENTS(into, from, waits, moved)
    return true;
}

/* NULL when memory runs out. *count grows by the number of threads that fit. */
static Profile *profile_copy(const Profile *profile, const char *pattern, bool with_events,
                             size_t *count) {
    Arena arena = {0};
    bool *chosen = arena_alloc(&arena, profile->threads.count * sizeof *chosen);
    NodeId *moved = arena_alloc(&arena, profile->nodes.count * sizeof *moved);
    size_t fitting = chosen && moved ? choose(profile, pattern, chosen, &arena) : SIZE_MAX;
    Profile *copy = fitting != SIZE_MAX ? profile_new() : NULL;
    bool ok = copy && copy_header(copy, profile) && copy_trees(copy, profile, chosen, moved) &&
              (!with_events || copy_events(&copy->timeline, &profile->timeline, moved));
    arena_free(&arena);
    if (!ok) {
        profile_free(copy);
        return NULL;
    }
    *count += fitting;
    return copy;
}

static Profile *copy_with_stacks(const Profile *profile, const char *pattern, bool with_events,
                                 Error *error) {
    if (profile->pool != NODE_NONE) {
        error_format(error, "--thread: a merge this large keeps no call paths for single threads; "
                            "report on one of its inputs, or use --view threads");
        return NULL;
    }
    size_t count = 0;
    Profile *copy = profile_copy(profile, pattern, with_events, &count);
    bool ok = copy;
    for (StacksKind kind = 0; ok && kind < STACKS_KINDS; kind++) {
        const Profile *stacks = profile->stacks[kind];
        if (stacks && stacks->pool == NODE_NONE)
            ok = (copy->stacks[kind] = profile_copy(stacks, pattern, with_events, &count)) != NULL;
    }
    if (ok && count)
        return copy;
    profile_free(copy);
    if (!ok)
        error_format(error, "out of memory");
    else
        error_format(error, "--thread '%.200s': there is no such thread; --view threads lists them",
                     pattern);
    return NULL;
}

Profile *threads_select(const Profile *profile, const char *pattern, Error *error) {
    return copy_with_stacks(profile, pattern, true, error);
}

Profile *profile_copy_figures(const Profile *profile, Error *error) {
    return copy_with_stacks(profile, NULL, false, error);
}

/* Replays allocations and frees in order of time, to find net changes and peaks again. */
#include "analyse/clip_memory.h"

#include "analyse/calls.h"

/* The thread's level before a call's first event, and the highest after any. */
typedef struct Rise {
    size_t first_event; /* 0 for none, else its position plus 1 */
    int64_t base_bytes, top_bytes;
} Rise;

static void rise_merge(Rise *into, Rise from) {
    int64_t top_bytes = max_i64(from.top_bytes, into->first_event ? into->top_bytes : INT64_MIN);
    if (!into->first_event || from.first_event < into->first_event)
        *into = from;
    into->top_bytes = top_bytes;
}

static int event_compare(const void *left, const void *right) {
    const MemoryEvent *a = *(const MemoryEvent *const *)left;
    const MemoryEvent *b = *(const MemoryEvent *const *)right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a, b);
}

static bool event_count(Profile *profile, const MemoryEvent *event) {
    Node *node = &profile->nodes.items[event->node];
    if (!node_extra(node))
        return false;
    NodeMemory *memory = &node->extra->memory[event->space];
    memory->self_net_bytes = add_i64(memory->self_net_bytes, event->bytes);
    memory->self_allocated_bytes = add_i64(memory->self_allocated_bytes, max_i64(event->bytes, 0));
    uint32_t process = node_process(profile, event->node);
    MemoryLevel *level = &profile->processes.items[process].memory[event->space];
    level->current_bytes = add_i64(level->current_bytes, event->bytes);
    level->peak_bytes = max_i64(level->peak_bytes, level->current_bytes);
    return true;
}

static bool peaks_count(Profile *profile, const Calls *calls, Rise *rises, uint32_t space) {
    for (size_t id = calls->count; id-- > 0;) {
        const Call *call = &calls->items[id];
        if (!rises[id].first_event)
            continue;
        NodeExtra *extra = node_extra(&profile->nodes.items[call->event->node]);
        if (!extra)
            return false;
        int64_t rise_bytes = distance_i64(rises[id].base_bytes, rises[id].top_bytes);
        extra->memory[space].peak_bytes = max_i64(extra->memory[space].peak_bytes, rise_bytes);
        if (call->parent != CALL_NONE)
            rise_merge(&rises[call->parent], rises[id]);
    }
    return true;
}

static bool space_replay(Profile *profile, const Calls *calls, const MemoryEvent **events,
                         uint32_t space) {
    Rise *rises = calloc(calls->count + 1, sizeof *rises);
    int64_t *thread_bytes = calloc(profile->threads.count + 1, sizeof *thread_bytes);
    bool ok = rises && thread_bytes;
    for (size_t i = 0; ok && i < profile->timeline.memory.count; i++) {
        const MemoryEvent *event = events[i];
        if (event->space != space)
            continue;
        int64_t *level_bytes = &thread_bytes[profile->nodes.items[event->node].thread];
        Rise rise = {i + 1, *level_bytes, add_i64(*level_bytes, event->bytes)};
        *level_bytes = rise.top_bytes;
        CallId call = calls_at(calls, event->node, event->time_ns);
        if (call != CALL_NONE)
            rise_merge(&rises[call], rise);
        ok = event_count(profile, event);
    }
    ok = ok && peaks_count(profile, calls, rises, space);
    free(rises);
    free(thread_bytes);
    return ok;
}

bool memory_recount(Profile *profile) {
    VEC_EACH (process, &profile->processes)
        for (int space = 0; space < MEMORY_SPACES; space++)
            process->memory[space] = (MemoryLevel){0};
    size_t count = profile->timeline.memory.count;
    if (!count)
        return true;
    Calls calls;
    const MemoryEvent **events =
        calls_build(&calls, profile) ? calloc(count, sizeof *events) : NULL;
    bool ok = events;
    if (ok) {
        for (size_t i = 0; i < count; i++)
            events[i] = &profile->timeline.memory.items[i];
        qsort(events, count, sizeof *events, event_compare);
    }
    for (uint32_t space = 0; ok && space < MEMORY_SPACES; space++)
        ok = space_replay(profile, &calls, events, space);
    free(events);
    calls_free(&calls);
    return ok;
}

/* Merging: names are mapped, then trees are appended or added into the pool. */
#include "model/merge.h"

#include "model/stacks.h"
#include "model/summary.h"

typedef struct Merge {
    Profile *into;
    const Profile *from;
    NameId *names; /* ids of `from` to ids of `into`; NULL when they are the same */
    NodeId *nodes; /* likewise */
    uint32_t first_process, first_thread;
    bool continuing; /* both are of one process */
} Merge;

static NameId name_mapped(const Merge *merge, NameId name) {
    return merge->names ? merge->names[name] : name;
}

static bool summary_store(void *context, uint32_t thread_index, const NameFigures *figures,
                          size_t count) {
    const Merge *merge = context;
    ByteWriter writer = {0};
    put_room(&writer, count * 16);
    for (size_t i = 0; i < count; i++) {
        NameFigures mapped = figures[i];
        mapped.name = name_mapped(merge, mapped.name);
        summary_put(&writer, &mapped);
    }
    /* A thousand of these are kept, so each is cut to size. */
    uint8_t *summary = writer.failed ? NULL : malloc(writer.bytes.count + 1);
    if (summary) {
        if (writer.bytes.items)
            memcpy(summary, writer.bytes.items, writer.bytes.count);
        Thread *thread = &merge->into->threads.items[merge->first_thread + thread_index];
        free(thread->summary);
        thread->summary = summary;
        thread->summary_bytes = writer.bytes.count;
        thread->root = NODE_NONE;
    }
    vec_free(&writer.bytes);
    return summary != NULL;
}

/* The root of the thread that continues one of `from`, made if need be. */
static NodeId root_continued(const Merge *merge, const Thread *later) {
    Profile *into = merge->into;
    uint32_t thread = 0;
    while (thread < merge->first_thread && into->threads.items[thread].tid != later->tid)
        thread++;
    if (thread == merge->first_thread)
        thread = profile_add_thread(into, 0, later->tid, NAME_EMPTY);
    if (thread == UINT32_MAX)
        return NODE_NONE;
    into->threads.items[thread].name = merge->names[later->name];
    return into->threads.items[thread].root;
}

static bool nodes_merge(Merge *merge, const Node *nodes, size_t count) {
    Profile *into = merge->into;
    merge->nodes = malloc((count + 1) * sizeof *merge->nodes);
    for (size_t id = 0; merge->nodes && id < count; id++) {
        NodeKey key = nodes[id].key;
        bool root = key.parent == NODE_NONE;
        key.parent = root ? NODE_NONE : merge->nodes[key.parent];
        key.name = name_mapped(merge, key.name);
        key.shapes = name_mapped(merge, key.shapes);
        key.origin = name_mapped(merge, key.origin);
        key.arguments = name_mapped(merge, key.arguments);
        NodeId target;
        if (into->pool != NODE_NONE) {
            target = root ? into->pool : profile_node(into, key);
        } else if (merge->continuing) {
            target = root ? root_continued(merge, &merge->from->threads.items[nodes[id].thread])
                          : profile_node(into, key);
        } else {
            uint32_t thread = merge->first_thread + nodes[id].thread;
            target = profile_append_node(into, key, thread);
            if (root)
                into->threads.items[thread].root = target;
        }
        if (target == NODE_NONE ||
            !node_merge(&into->nodes.items[target], &nodes[id], merge->names))
            return false;
        merge->nodes[id] = target;
    }
    return merge->nodes != NULL;
}

/* Replaces the threads' trees with summaries and one pool. */
static bool profile_pool(Profile *profile) {
    Merge merge = {.into = profile};
    if (!profile_each_summary(profile, summary_store, &merge))
        return false;
    __typeof__(profile->nodes) old = profile->nodes;
    memset(&profile->nodes, 0, sizeof profile->nodes);
    index_free(&profile->node_index);
    profile->indexed_nodes = 0;
    profile->pool = profile_append_node(profile, (NodeKey){.parent = NODE_NONE}, THREAD_POOL);
    bool ok = profile->pool != NODE_NONE && nodes_merge(&merge, old.items, old.count);
    VEC_EACH (node, &old)
        node_free(node);
    vec_free(&old);
    free(merge.nodes);
    return ok;
}

static bool names_merge(Merge *merge) {
    size_t count = names_count(&merge->from->names);
    merge->names = malloc(count * sizeof *merge->names);
    for (NameId id = 0; merge->names && id < count; id++) {
        merge->names[id] = names_intern_text(&merge->into->names, profile_text(merge->from, id));
        if (merge->names[id] == NAME_NONE)
            return false;
    }
    return merge->names != NULL;
}

static void process_continue(Process *process, const Process *later, NameId name) {
    process->name = name;
    process->life.start_ns = min_i64(process->life.start_ns, later->life.start_ns);
    process->life.end_ns = max_i64(process->life.end_ns, later->life.end_ns);
    for (int space = 0; space < MEMORY_SPACES; space++) {
        MemoryLevel *level = &process->memory[space];
        level->current_bytes = later->memory[space].current_bytes;
        level->peak_bytes = max_i64(level->peak_bytes, later->memory[space].peak_bytes);
    }
}

static bool owners_merge(const Merge *merge) {
    Profile *into = merge->into;
    bool ok = true;
    VEC_EACH (session, &merge->from->sessions)
        ok = ok && vec_push(&into->sessions, *session);
    if (merge->continuing) {
        const Process *later = merge->from->processes.items;
        process_continue(into->processes.items, later, merge->names[later->name]);
        return ok;
    }
    VEC_EACH (process, &merge->from->processes) {
        Process copy = *process;
        copy.name = merge->names[copy.name];
        copy.host = merge->names[copy.host];
        ok = ok && vec_push(&into->processes, copy);
    }
    VEC_EACH (thread, &merge->from->threads) {
        Thread copy = {.process = merge->first_process + thread->process,
                       .name = merge->names[thread->name],
                       .tid = thread->tid,
                       .root = NODE_NONE};
        ok = ok && vec_push(&into->threads, copy);
    }
    return ok;
}

static bool warning_merge(const Merge *merge, const Warning *warning) {
    Profile *into = merge->into;
    Warning mapped = {merge->names[warning->code], merge->names[warning->message], warning->count};
    VEC_EACH (known, &into->warnings) {
        if (known->code != mapped.code)
            continue;
        known->count += mapped.count;
        /* Keeping the lesser message makes the result the same in any order. */
        if (strcmp(profile_text(into, mapped.message), profile_text(into, known->message)) < 0)
            known->message = mapped.message;
        return true;
    }
    return vec_push(&into->warnings, mapped);
}

#define EVENTS_APPEND(list, field, mapped)                                                         \
    VEC_EACH (event, &from->list) {                                                                \
        if (!vec_push(&into->list, *event))                                                        \
            return false;                                                                          \
        into->list.items[into->list.count - 1].field = (mapped);                                   \
    }

static bool timeline_append(const Merge *merge) {
    Timeline *into = &merge->into->timeline;
    const Timeline *from = &merge->from->timeline;
    EVENTS_APPEND(spans, node, merge->nodes[event->node])
    EVENTS_APPEND(work, node, merge->nodes[event->node])
    EVENTS_APPEND(memory, node, merge->nodes[event->node])
    EVENTS_APPEND(waits, node, merge->nodes[event->node])
    EVENTS_APPEND(steps, process, merge->first_process + event->process)
    return true;
}

/* Part of a timeline would give wrong steps and idle times, so it is all or nothing. */
static bool timeline_settle(Profile *into, const Profile *from) {
    Timeline *timeline = &into->timeline;
    if (!into->processes.count)
        timeline->kept = from->timeline.kept;
    if (!from->processes.count || timeline->kept == from->timeline.kept)
        return true;
    size_t dropped = timeline_events(timeline) + timeline_events(&from->timeline);
    timeline_free(timeline);
    return profile_warn(into, "timeline_mixed", dropped,
                        "event left out, since only some of the inputs have a timeline; the tables "
                        "are whole");
}

static bool merge_run(Profile *into, const Profile *from, bool continuing, Error *error) {
    Merge merge = {.into = into,
                   .from = from,
                   .continuing = continuing,
                   .first_process = continuing ? 0 : (uint32_t)into->processes.count,
                   .first_thread = (uint32_t)into->threads.count};
    bool ok = timeline_settle(into, from);
    bool large = !continuing && into->nodes.count && from->nodes.count && !into->timeline.kept &&
                 into->nodes.count + from->nodes.count > MERGE_POOL_NODES;
    if (ok && into->pool == NODE_NONE && (large || from->pool != NODE_NONE))
        ok = profile_pool(into);
    ok = ok && names_merge(&merge) && owners_merge(&merge) &&
         nodes_merge(&merge, from->nodes.items, from->nodes.count) &&
         (into->pool == NODE_NONE || profile_each_summary(from, summary_store, &merge)) &&
         (!into->timeline.kept || timeline_append(&merge));
    VEC_EACH (warning, &from->warnings)
        ok = ok && warning_merge(&merge, warning);
    into->has_memory |= from->has_memory;
    into->pytorch_rules |= from->pytorch_rules;
    into->counters_replayed |= from->counters_replayed;
    free(merge.names);
    free(merge.nodes);
    return ok || error_memory(error);
}

static bool is_one_process(const Profile *profile) {
    return profile->processes.count == 1 && profile->pool == NODE_NONE;
}

static bool stacks_merge(Profile *into, const Profile *from, bool continuing, Error *error) {
    for (int kind = 0; kind < STACKS_KINDS; kind++) {
        const Profile *part = from->stacks[kind];
        if (!part)
            continue;
        Profile *sum = profile_stacks(into, kind);
        if (!sum)
            return error_memory(error);
        if (!merge_run(sum, part, continuing && is_one_process(sum) && is_one_process(part), error))
            return false;
    }
    return true;
}

bool profile_merge(Profile *into, const Profile *from, Error *error) {
    return merge_run(into, from, false, error) && stacks_merge(into, from, false, error);
}

bool profile_continue(Profile *into, const Profile *from, Error *error) {
    return merge_run(into, from, true, error) && stacks_merge(into, from, true, error);
}

/* Merging: names are mapped, then trees are appended or added into the pool. */
#include "model/merge.h"

#include "base/hash.h"
#include "model/stacks.h"
#include "model/summary.h"

typedef struct Merge {
    Profile *into;
    const Profile *from;
    NameId *names;                 /* ids of `from` to ids of `into`; NULL when they are the same */
    NodeId *nodes;                 /* likewise */
    uint32_t *processes, *threads; /* likewise, by position */
    size_t known_processes, known_threads; /* how many `into` had before */
    bool continuing;                       /* both are of one process */
    bool joins;                            /* some process of `from` may be one that `into` has */
} Merge;

static NameId name_mapped(const Merge *merge, NameId name) {
    return merge->names ? merge->names[name] : name;
}

/* For a thread of `from` this adds to the summary that it may have in `into`. Without a `from`, it
 * replaces the summary. */
static bool summary_store(void *context, uint32_t thread_index, const NameFigures *figures,
                          size_t count) {
    const Merge *merge = context;
    Thread *thread =
        &merge->into->threads.items[merge->from ? merge->threads[thread_index] : thread_index];
    ByteWriter writer = {0};
    put_room(&writer, count * 16);
    if (merge->from && thread->summary)
        put_bytes(&writer, thread->summary, thread->summary_bytes);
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
        free(thread->summary);
        thread->summary = summary;
        thread->summary_bytes = writer.bytes.count;
        thread->root = NODE_NONE;
    }
    vec_free(&writer.bytes);
    return summary != NULL;
}

/* The root for a thread of `from`, made if need be. */
static NodeId root_mapped(const Merge *merge, uint32_t thread_index) {
    uint32_t thread = merge->threads[thread_index];
    NodeId *root = &merge->into->threads.items[thread].root;
    if (*root == NODE_NONE)
        *root = profile_append_node(merge->into, (NodeKey){.parent = NODE_NONE}, thread);
    return *root;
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
        } else if (root) {
            target = root_mapped(merge, nodes[id].thread);
        } else {
            /* A new thread has no node yet that this one could be. */
            uint32_t thread = merge->threads[nodes[id].thread];
            target = thread < merge->known_threads || merge->continuing
                         ? profile_node(into, key)
                         : profile_append_node(into, key, thread);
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

/* Joins two stretches of one process's life. What is not a sum comes from the later stretch. */
static void process_join(Process *process, const Process *part, bool part_is_later) {
    process->name = part_is_later ? part->name : process->name;
    process->life.start_ns = min_i64(process->life.start_ns, part->life.start_ns);
    process->life.end_ns = max_i64(process->life.end_ns, part->life.end_ns);
    process->events_from_ns = max_i64(process->events_from_ns, part->events_from_ns);
    for (int space = 0; space < MEMORY_SPACES; space++) {
        MemoryLevel *level = &process->memory[space];
        if (part_is_later)
            level->current_bytes = part->memory[space].current_bytes;
        level->peak_bytes = max_i64(level->peak_bytes, part->memory[space].peak_bytes);
    }
}

/* The position in `into` of the process that this one is a part of, or UINT32_MAX. */
static uint32_t process_known(const Merge *merge, const Process *process) {
    if (merge->continuing)
        return 0;
    for (uint32_t i = 0; process->series && i < merge->known_processes; i++)
        if (merge->into->processes.items[i].series == process->series)
            return i;
    return UINT32_MAX;
}

static bool processes_merge(Merge *merge) {
    Profile *into = merge->into;
    merge->processes = malloc((merge->from->processes.count + 1) * sizeof *merge->processes);
    for (size_t i = 0; merge->processes && i < merge->from->processes.count; i++) {
        Process copy = merge->from->processes.items[i];
        copy.name = merge->names[copy.name];
        copy.host = merge->names[copy.host];
        uint32_t known = process_known(merge, &copy);
        merge->processes[i] = known != UINT32_MAX ? known : (uint32_t)into->processes.count;
        if (known == UINT32_MAX && !vec_push(&into->processes, copy))
            return false;
        if (known == UINT32_MAX)
            continue;
        Process *process = &into->processes.items[known];
        process_join(process, &copy, merge->continuing || copy.life.end_ns >= process->life.end_ns);
        merge->joins = true;
    }
    return merge->processes != NULL;
}

static uint64_t thread_hash(const Thread *thread) {
    return hash_numbers(thread->process, (uint64_t)thread->tid);
}

/* Gives the thread's position in `into`, or UINT32_MAX when memory runs out. */
static uint32_t thread_merge(const Merge *merge, const Index *known, const Thread *thread) {
    Profile *into = merge->into;
    Thread copy = {.process = merge->processes[thread->process],
                   .name = merge->names[thread->name],
                   .tid = thread->tid,
                   .root = NODE_NONE};
    INDEX_EACH (at, known, thread_hash(&copy)) {
        Thread *same = &into->threads.items[at];
        if (same->process != copy.process || same->tid != copy.tid)
            continue;
        if (merge->continuing || merge->from->processes.items[thread->process].life.end_ns >=
                                     into->processes.items[copy.process].life.end_ns)
            same->name = copy.name;
        return at;
    }
    return vec_push(&into->threads, copy) ? (uint32_t)into->threads.count - 1 : UINT32_MAX;
}

static bool threads_merge(Merge *merge) {
    Index known = {0};
    merge->threads = malloc((merge->from->threads.count + 1) * sizeof *merge->threads);
    bool ok = merge->threads != NULL;
    for (uint32_t i = 0; ok && merge->joins && i < merge->known_threads; i++)
        ok = index_add(&known, thread_hash(&merge->into->threads.items[i]), i);
    for (size_t i = 0; ok && i < merge->from->threads.count; i++) {
        merge->threads[i] = thread_merge(merge, &known, &merge->from->threads.items[i]);
        ok = merge->threads[i] != UINT32_MAX;
    }
    index_free(&known);
    return ok;
}

static bool owners_merge(Merge *merge) {
    bool ok = true;
    VEC_EACH (session, &merge->from->sessions)
        ok = ok && vec_push(&merge->into->sessions, *session);
    return ok && processes_merge(merge) && threads_merge(merge);
}

/* A thread that both sides have gets each name twice, so its summary is then folded again. */
static bool summaries_merge(Merge *merge) {
    return profile_each_summary(merge->from, summary_store, merge) &&
           (!merge->joins ||
            profile_each_summary(merge->into, summary_store, &(Merge){.into = merge->into}));
}

static bool should_pool(const Merge *merge) {
    const Profile *into = merge->into, *from = merge->from;
    if (into->never_pooled || into->timeline.kept || !into->nodes.count || !from->nodes.count ||
        into->nodes.count + from->nodes.count <= MERGE_POOL_NODES)
        return false;
    VEC_EACH (process, &from->processes)
        if (process_known(merge, process) == UINT32_MAX)
            return true;
    return false;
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
    EVENTS_APPEND(steps, process, merge->processes[event->process])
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
                   .known_processes = into->processes.count,
                   .known_threads = into->threads.count};
    bool ok = timeline_settle(into, from);
    if (ok && into->pool == NODE_NONE && (should_pool(&merge) || from->pool != NODE_NONE))
        ok = profile_pool(into);
    ok = ok && names_merge(&merge) && owners_merge(&merge) &&
         nodes_merge(&merge, from->nodes.items, from->nodes.count) &&
         (into->pool == NODE_NONE || summaries_merge(&merge)) &&
         (!into->timeline.kept || timeline_append(&merge));
    VEC_EACH (warning, &from->warnings)
        ok = ok && warning_merge(&merge, warning);
    into->has_memory |= from->has_memory;
    into->pytorch_rules |= from->pytorch_rules;
    into->counters_replayed |= from->counters_replayed;
    free(merge.processes);
    free(merge.threads);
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
        sum->never_pooled = into->never_pooled;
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

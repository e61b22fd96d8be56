/* Finding each name, process, thread and node of the earlier snapshot in the later one.
 *
 * What the later one lacks is added to it, as after sctab_reset has discarded a recording: an
 * interval that has been given out cannot be taken back. */
#include "base/hash.h"
#include "model/difference/parts.h"

static bool names_match(Difference *difference) {
    size_t count = names_count(&difference->earlier->names);
    NameId *names = difference->to_later.names = malloc(count * sizeof *names);
    for (NameId id = 0; names && id < count; id++) {
        names[id] =
            names_intern_text(&difference->later->names, profile_text(difference->earlier, id));
        if (names[id] == NAME_NONE)
            return false;
    }
    return names != NULL;
}

/* The start tells a process from an earlier one that had the same id. */
static uint64_t process_key(const Process *process) {
    return hash_numbers((uint64_t)process->pid, (uint64_t)process->life.start_ns);
}

static uint32_t process_match(Difference *difference, const Index *index, Process process) {
    Profile *later = difference->later;
    INDEX_EACH (at, index, process_key(&process))
        if (process_key(&later->processes.items[at]) == process_key(&process))
            return at;
    process.name = difference->to_later.names[process.name];
    process.host = difference->to_later.names[process.host];
    return profile_add_process(later, process);
}

static bool processes_match(Difference *difference) {
    const Profile *earlier = difference->earlier, *later = difference->later;
    uint32_t *map = difference->to_later.processes =
        calloc(earlier->processes.count + 1, sizeof *map);
    Index index = {0};
    bool ok = map != NULL;
    for (uint32_t i = 0; ok && i < later->processes.count; i++)
        ok = index_add(&index, process_key(&later->processes.items[i]), i);
    for (size_t i = 0; ok && i < earlier->processes.count; i++) {
        map[i] = process_match(difference, &index, earlier->processes.items[i]);
        ok = map[i] != UINT32_MAX;
    }
    index_free(&index);
    return ok;
}

/* Threads that had the same id one after another are matched in their order. */
static uint32_t thread_match(Difference *difference, const Index *index, bool *taken,
                             const Thread *thread) {
    Profile *later = difference->later;
    uint32_t process = difference->to_later.processes[thread->process], first = UINT32_MAX;
    INDEX_EACH (at, index, hash_numbers(process, (uint64_t)thread->tid)) {
        const Thread *other = &later->threads.items[at];
        if (other->process == process && other->tid == thread->tid && !taken[at] && at < first)
            first = at;
    }
    if (first == UINT32_MAX)
        return profile_add_thread(later, process, thread->tid,
                                  difference->to_later.names[thread->name]);
    taken[first] = true;
    return first;
}

static bool threads_match(Difference *difference) {
    const Profile *earlier = difference->earlier, *later = difference->later;
    uint32_t *map = difference->to_later.threads = calloc(earlier->threads.count + 1, sizeof *map);
    bool *taken = calloc(later->threads.count + 1, sizeof *taken), ok = map && taken;
    Index index = {0};
    for (uint32_t i = 0; ok && i < later->threads.count; i++) {
        const Thread *thread = &later->threads.items[i];
        ok = index_add(&index, hash_numbers(thread->process, (uint64_t)thread->tid), i);
    }
    for (size_t i = 0; ok && i < earlier->threads.count; i++) {
        map[i] = thread_match(difference, &index, taken, &earlier->threads.items[i]);
        ok = map[i] != UINT32_MAX;
    }
    index_free(&index);
    free(taken);
    return ok;
}

static NodeId node_match(Difference *difference, const Node *node) {
    Profile *later = difference->later;
    if (node->key.parent == NODE_NONE)
        return later->threads.items[difference->to_later.threads[node->thread]].root;
    NodeKey key = key_translate(node->key, difference->to_later.names);
    key.parent = difference->to_later.nodes[key.parent];
    return profile_node(later, key);
}

static bool nodes_match(Difference *difference, size_t own_nodes) {
    const Profile *earlier = difference->earlier;
    NodeId *map = difference->to_later.nodes = calloc(earlier->nodes.count + 1, sizeof *map);
    for (size_t id = 0; map && id < earlier->nodes.count; id++) {
        const Node *node = &earlier->nodes.items[id];
        map[id] = node_match(difference, node);
        if (map[id] == NODE_NONE ||
            (map[id] >= own_nodes && !node_merge(&difference->later->nodes.items[map[id]], node,
                                                 difference->to_later.names)))
            return false;
    }
    return map != NULL;
}

bool snapshots_match(Difference *difference) {
    /* Samples that a node has lost are given back to it by moved_samples_return. */
    size_t own_nodes = holds_samples(difference->later) ? SIZE_MAX : difference->later->nodes.count;
    return names_match(difference) && processes_match(difference) && threads_match(difference) &&
           nodes_match(difference, own_nodes);
}

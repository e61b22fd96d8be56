/* The live processes and threads of a run. One that has ended leaves only its share of the tree. */
#include "base/hash.h"
#include "collect/sampling/state.h"

/* Less CPU time than this may pass before a process is found, and is no reason for a warning. */
#define UNSAMPLED_NOTICE_NS 100000000

WatchedProcess *process_find(Sampling *sampling, uint64_t key) {
    for (size_t i = sampling->processes.count; i-- > 0;)
        if (sampling->processes.items[i]->key == key)
            return sampling->processes.items[i];
    return NULL;
}

WatchedProcess *process_get(Sampling *sampling, uint64_t key, uint64_t now_ns) {
    WatchedProcess *process = process_find(sampling, key);
    if (process)
        return process;
    process = calloc(1, sizeof *process);
    if (!process || !vec_push(&sampling->processes, process)) {
        free(process);
        sampling->out_of_memory = true;
        return NULL;
    }
    process->key = key;
    process->pid = (uint32_t)key;
    process->row = TREE_NONE;
    process->started_ns = now_ns;
    process->space.files = &sampling->files;
    process->space.pid =
        key == ring_process_key(sampling->namespace, process->pid) ? process->pid : 0;
    return process;
}

void process_rename(Sampling *sampling, WatchedProcess *process, const char *name,
                    size_t most_bytes) {
    NameId id = names_intern(&sampling->tree.names, name, strnlen(name, most_bytes));
    process->name = id == NAME_NONE || id == NAME_EMPTY ? process->name : id;
    if (process->row != TREE_NONE && sampling->tree.processes.items[process->row].pid)
        sampling->tree.processes.items[process->row].name = process->name;
}

void process_executed(Sampling *sampling, WatchedProcess *process) {
    space_clear(&process->space);
    names_forget(process);
    process->unloads = process->refresh_after_ns = 0;
    process->scope_offset = 0;
    process->python.minor = 0;
    process->python_tried_mappings = 0;
    process->exiting = process->waits_refused = false;
    vec_free(&process->short_threads);
    VEC_EACH (thread, &process->threads) {
        if (thread->tid != process->pid)
            thread_end(sampling, process, thread);
        else if (thread->root != TREE_NONE)
            tree_name_thread(&sampling->tree, thread->root,
                             names_text(&sampling->tree.names, process->name));
    }
}

static uint32_t process_row(Sampling *sampling, WatchedProcess *process, bool own) {
    if (process->row == TREE_NONE)
        process->row = tree_process(&sampling->tree, own ? process->pid : 0, process->name,
                                    (int64_t)process->started_ns + sampling->epoch_offset_ns);
    return process->row;
}

void process_charge(Sampling *sampling, WatchedProcess *process, uint32_t leaf, uint64_t samples,
                    uint64_t time_ns) {
    tree_charge(&sampling->tree, leaf, STACKS_CPU, samples, time_ns);
    sampling->out_of_memory |= leaf == TREE_NONE;
    process->counted_ns += time_ns;
    process->sampled_lately |= samples != 0;
}

/* Loading the program, the time since each thread's last sample, and whatever could not be sampled.
 * Processes that were too short for any sample share a row with others of their name. */
static void remainder_charge(Sampling *sampling, WatchedProcess *process) {
    VEC_EACH (group, &process->short_threads)
        if (group->last_leaf != TREE_NONE)
            process_charge(sampling, process, group->last_leaf, 0, group->owed_ns);
    if (process->cpu_ns <= process->counted_ns)
        return;
    uint64_t remainder_ns = process->cpu_ns - process->counted_ns;
    if (process->events_refused && remainder_ns > UNSAMPLED_NOTICE_NS &&
        !sampling->unsampled_processes++)
        sampling->first_unsampled = process->name;
    process_row(sampling, process, process == sampling->program);
    WatchedThread *first = thread_get(process, process->pid, 0);
    uint32_t frame = tree_note_frame(&sampling->tree, "[not sampled]");
    uint32_t root = first ? thread_root(sampling, process, first, "") : TREE_NONE;
    process_charge(sampling, process, tree_stack(&sampling->tree, root, &frame, 1, STACKS_CPU), 0,
                   remainder_ns);
}

void process_finish(Sampling *sampling, WatchedProcess *process) {
    remainder_charge(sampling, process);
    if (process->row != TREE_NONE) {
        uint64_t now_ns = sampling->stopped_ns ? sampling->stopped_ns : monotonic_ns();
        sampling->tree.processes.items[process->row].life.end_ns =
            (int64_t)max_u64(now_ns, process->started_ns) + sampling->epoch_offset_ns;
    }
    VEC_EACH (thread, &process->threads)
        thread_end(sampling, process, thread);
    if (!perf_events_ended(&process->events) &&
        vec_reserve(&sampling->orphan_events,
                    sampling->orphan_events.count + process->events.count))
        while (process->events.count)
            sampling->orphan_events.items[sampling->orphan_events.count++] =
                process->events.items[--process->events.count];
    perf_events_close(&process->events);
    space_clear(&process->space);
    names_forget(process);
    vec_free(&process->threads);
    vec_free(&process->short_threads);
    index_free(&process->thread_index);
    free(process);
}

WatchedThread *thread_get(WatchedProcess *process, int64_t tid, uint64_t now_ns) {
    uint64_t hash = hash_numbers((uint64_t)tid, 0);
    INDEX_EACH (position, &process->thread_index, hash)
        if (process->threads.items[position].tid == tid && !process->threads.items[position].ended)
            return &process->threads.items[position];
    WatchedThread thread = {.tid = tid,
                            .root = TREE_NONE,
                            .last_leaf = TREE_NONE,
                            .files = {-1, -1},
                            .looked_ns = now_ns,
                            .wait_leaf = TREE_NONE};
    uint32_t position = (uint32_t)process->threads.count;
    return vec_push(&process->threads, thread) && index_add(&process->thread_index, hash, position)
               ? &process->threads.items[position]
               : NULL;
}

/* The first thread keeps its entry, and so its root, for what is left at the process's end. */
void thread_end(Sampling *sampling, WatchedProcess *process, WatchedThread *thread) {
    thread_files_close(&thread->files);
    sampling->open_threads -= thread->keeps_files;
    thread->keeps_files = false;
    thread->wait_leaf = TREE_NONE;
    if (thread->ended || thread->tid == process->pid)
        return;
    thread->ended = true;
    process->ended_threads++;
}

void threads_compact(WatchedProcess *process) {
    if (process->ended_threads <= process->threads.count / 2)
        return;
    size_t kept = 0;
    index_free(&process->thread_index);
    process->thread_index = (Index){0};
    VEC_EACH (thread, &process->threads)
        if (!thread->ended && index_add(&process->thread_index,
                                        hash_numbers((uint64_t)thread->tid, 0), (uint32_t)kept))
            process->threads.items[kept++] = *thread;
    process->threads.count = kept;
    process->ended_threads = 0;
}

uint32_t thread_root(Sampling *sampling, WatchedProcess *process, WatchedThread *thread,
                     const char *name) {
    char read_name[16] = "";
    if (thread->root == TREE_NONE) {
        thread->root =
            tree_thread_root(&sampling->tree, process_row(sampling, process, true), thread->tid);
        if (!name && process->space.pid)
            thread_name_read(process->pid, thread->tid, read_name);
    }
    tree_name_thread(&sampling->tree, thread->root, name ? name : read_name);
    return thread->root;
}

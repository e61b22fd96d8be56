/* Sampling blocked threads, from outside. A signal would make poll and sleep fail with EINTR, so
 * none is sent: the kernel tells where a blocked thread stands, and its stack is copied as it lies.
 */
#include <string.h>

#include "collect/sampling/state.h"

enum {
    LOOKS_A_ROUND = 256,
    STACK_USUAL_BYTES = 16 << 10,
    STACK_MAX_BYTES = 512 << 10,
};

typedef struct OutsideReader {
    FrameReader reader;
    Sampling *sampling;
    WatchedProcess *process;
} OutsideReader;

static bool outside_read(FrameReader *reader, uint64_t address, void *out, size_t size_bytes) {
    int64_t pid = ((OutsideReader *)reader)->process->pid;
    return process_memory_read(pid, address, out, size_bytes) == size_bytes;
}

static bool outside_knows(FrameReader *reader, uint64_t key) {
    return name_find(((OutsideReader *)reader)->process, key) != NULL;
}

static void outside_learn(FrameReader *reader, const RingName *name) {
    OutsideReader *outside = (OutsideReader *)reader;
    name_learn(outside->sampling, outside->process, name, name->record.size_bytes);
}

static void python_try(OutsideReader *outside, const CodeMapping *mapping) {
    CodeFile *file = mapping->file;
    uint64_t runtime = code_file_symbol(file, "_PyRuntime");
    if (!runtime)
        return;
    /* Py_Version came with 3.11, and Py_NewRef with 3.10. */
    uint64_t version = code_file_symbol(file, "Py_Version");
    uint32_t minor = version ? reader_word(&outside->reader, version + mapping->bias) >> 16 & 0xFF
                     : code_file_symbol(file, "Py_NewRef") ? 10
                                                           : 0;
    python_layout_find(&outside->process->python, &outside->reader, minor, runtime + mapping->bias,
                       code_file_symbol(file, "PyCode_Type") + mapping->bias);
}

static void python_search(OutsideReader *outside) {
    WatchedProcess *process = outside->process;
    if (process->python.minor || process->python_tried_mappings == process->space.mappings.count)
        return;
    process->python_tried_mappings = process->space.mappings.count;
    VEC_EACH (mapping, &process->space.mappings) {
        const char *name = mapping->path ? strrchr(mapping->path, '/') : NULL;
        if (name && !process->python.minor &&
            (strncmp(name, "/python", 7) == 0 || strncmp(name, "/libpython", 10) == 0) &&
            space_find(&process->space, mapping->start))
            python_try(outside, mapping);
    }
}

void named_frames_fetch(Sampling *sampling, WatchedProcess *process, const WatchedThread *thread,
                        TakenStack *stack) {
    OutsideReader outside = {
        {outside_read, outside_knows, outside_learn, &sampling->named}, sampling, process};
    python_search(&outside);
    const PythonLayout *python = &process->python;
    uint64_t state = python->minor ? python_thread_find(python, &outside.reader, thread->tid,
                                                        stack->copy.address)
                                   : 0;
    python_frames_read(python, &outside.reader, state);
    uint64_t scope =
        process->scope_offset && thread->pointer
            ? reader_word(&outside.reader, thread->pointer + (uint64_t)process->scope_offset)
            : 0;
    scope_frames_read(&outside.reader, scope);
    stack->frames = sampling->named.frames;
    stack->python_count = sampling->named.python_count;
    stack->scope_count = sampling->named.scope_count;
}

static void stack_fetch(Sampling *sampling, const WatchedProcess *process, size_t size_bytes,
                        TakenStack *stack) {
    stack->copy.bytes = sampling->stack_bytes;
    stack->copy.size_bytes =
        process_memory_read(process->pid, stack->copy.address, sampling->stack_bytes, size_bytes);
}

/* Sets where the thread is blocked. False if it woke while that was being read. */
static bool wait_place(Sampling *sampling, WatchedProcess *process, WatchedThread *thread,
                       uint64_t stack_pointer, uint64_t pc) {
    if (!sampling->stack_bytes && !(sampling->stack_bytes = malloc(STACK_MAX_BYTES)))
        return false;
    TakenStack stack = {.registers = {.pc = pc, .known = REGISTER_BIT(REGISTER_STACK)},
                        .copy.address = stack_pointer};
    stack.registers.values[REGISTER_STACK] = stack_pointer;
    stack_fetch(sampling, process, STACK_USUAL_BYTES, &stack);
    named_frames_fetch(sampling, process, thread, &stack);
    if (!unwind(&process->space, stack.registers, &stack.copy, &sampling->unwinding) ||
        !sampling->unwinding.whole) {
        stack_fetch(sampling, process, STACK_MAX_BYTES, &stack);
        stack_unwind(sampling, process, &stack);
        named_frames_fetch(sampling, process, thread, &stack); /* Python may be known only now */
    }
    thread->wait_cut = !sampling->unwinding.whole;
    if (thread->wait_cut &&
        thread_run_mark(&thread->files, process->pid, thread->tid) != thread->run_mark)
        return false;
    thread->wait_leaf = stack_place(sampling, process, thread_root(sampling, process, thread, NULL),
                                    &stack, STACKS_WAIT);
    return true;
}

/* Whether the thread is blocked, at thread->wait_leaf. */
static bool wait_find(Sampling *sampling, WatchedProcess *process, WatchedThread *thread) {
    if (thread->wait_leaf != TREE_NONE && thread->run_mark &&
        thread_run_mark(&thread->files, process->pid, thread->tid) == thread->run_mark)
        return true;
    thread->wait_leaf = TREE_NONE;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t stack_pointer, pc;
        ThreadActivity activity =
            thread_activity(&thread->files, process->pid, thread->tid, &stack_pointer, &pc);
        /* A thread with a timer writes a last record, which must still find it. */
        if (activity == THREAD_ENDED && (!thread->pointer || thread->missed++))
            thread_end(sampling, process, thread);
        if (activity == THREAD_FORBIDDEN) {
            /* The files of a process that is exiting belong to root. */
            process->waits_refused = thread->missed++ > 10;
            sampling->unwatched_processes += process->waits_refused;
        }
        if (activity != THREAD_BLOCKED)
            return false;
        thread->missed = 0;
        thread->run_mark = thread_run_mark(&thread->files, process->pid, thread->tid);
        if (wait_place(sampling, process, thread, stack_pointer, pc))
            return true;
    }
    return false;
}

static void thread_look(Sampling *sampling, WatchedProcess *process, WatchedThread *thread) {
    uint64_t now_ns = monotonic_ns(), since_ns = now_ns - min_u64(thread->looked_ns, now_ns);
    thread->looked_ns = now_ns;
    if (!thread->keeps_files && sampling->open_threads < sampling->open_threads_max) {
        thread->keeps_files = true;
        sampling->open_threads++;
    }
    uint32_t before = thread->wait_leaf;
    bool blocked = wait_find(sampling, process, thread);
    uint32_t after = blocked ? thread->wait_leaf : TREE_NONE;
    /* The moment of a change is unknown, so each side gets half of the time between the looks. */
    tree_charge(&sampling->tree, before, STACKS_WAIT, 0, since_ns / 2);
    tree_charge(&sampling->tree, after, STACKS_WAIT, 1, since_ns - since_ns / 2);
    sampling->cut[STACKS_WAIT] += blocked && thread->wait_cut;
    if (after != before)
        sampling->waits_changed_ns = now_ns;
    if (!thread->keeps_files)
        thread_files_close(&thread->files);
}

void waits_look(Sampling *sampling) {
    size_t looks = 0;
    for (size_t visited = 0; visited < sampling->processes.count; visited++) {
        sampling->wait_cursor %= sampling->processes.count;
        WatchedProcess *process = sampling->processes.items[sampling->wait_cursor];
        while (process->space.pid && !process->dead && !process->waits_refused &&
               process->wait_cursor < process->threads.count) {
            WatchedThread *thread = &process->threads.items[process->wait_cursor];
            if (!thread->ended && looks++ == LOOKS_A_ROUND)
                return;
            process->wait_cursor++;
            if (!thread->ended)
                thread_look(sampling, process, thread);
        }
        process->wait_cursor = 0;
        sampling->wait_cursor++;
    }
}

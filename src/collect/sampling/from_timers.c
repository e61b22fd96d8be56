/* Taking in the records that the preloaded sampler writes to the ring. */
#include <limits.h>
#include <string.h>

#include "collect/sampling/state.h"

enum { SHORT_THREAD_KINDS_MAX = 64 };

/* A time that `threads` could not have used since the run began comes from a program that wrote
 * over the ring, and counts as 0. */
static uint64_t time_checked(const Sampling *sampling, uint64_t time_ns, uint64_t threads) {
    enum { SLACK_NS = 1000000000 };
    return time_ns / threads <= monotonic_ns() - sampling->started_ns + SLACK_NS ? time_ns : 0;
}

static bool libraries_add(AddressSpace *space, const RingEntry *entry) {
    const char *at = (const char *)(entry->record + 1);
    const char *end = (const char *)entry->record + entry->header.size_bytes;
    for (RingLibrary library; end - at >= (ptrdiff_t)sizeof library;) {
        char path[PATH_MAX];
        memcpy(&library, at, sizeof library);
        at += sizeof library;
        if (!library.path_bytes || library.path_bytes > min_u64(sizeof path, (size_t)(end - at)))
            break;
        memcpy(path, at, library.path_bytes);
        path[library.path_bytes - 1] = 0;
        if (!space_add(space, library.start, library.end, library.file_offset, path))
            return false;
        at += (library.path_bytes + 7) / 8 * 8;
    }
    return true;
}

/* /proc shows the present, and the record at hand is older. If the process has unloaded a library
 * or run another program since, it wrote a record before that, which is in the ring by now. */
void libraries_refresh(Sampling *sampling, WatchedProcess *process) {
    AddressSpace fresh = {.files = &sampling->files, .pid = process->space.pid};
    bool usable = space_read(&fresh);
    RingEntry entry;
    for (uint64_t position = sampling->ring.tail;
         ring_look_ahead(&sampling->ring, &position, &entry);) {
        bool listed = entry.header.kind == RING_LIBRARIES;
        if (entry.header.process != process->key ||
            (!listed && entry.header.kind != RING_PROCESS_START))
            continue;
        space_clear(&fresh);
        usable = listed && libraries_add(&fresh, &entry);
        break;
    }
    sampling->out_of_memory |= usable && !space_replace(&process->space, &fresh);
    space_clear(&fresh);
}

static void process_start(Sampling *sampling, WatchedProcess *process, const RingProcess *record) {
    process_rename(sampling, process, record->name, sizeof record->name);
    process_executed(sampling, process);
    process->feeder = FEEDER_TIMERS;
    process->announced_ns = monotonic_ns() > record->time_ns ? record->time_ns : 0;
    process->events_refused = false;
    process->sampled_lately = true;
    /* It was taken for a static program while its libraries were still being loaded. */
    process->has_events &= !process->events.count;
    perf_events_close(&process->events);
    const WatchedProcess *parent = record->parent ? process_find(sampling, record->parent) : NULL;
    if (!parent || parent == process)
        return;
    process->unloads = parent->unloads;
    sampling->out_of_memory |= !space_add_all(&process->space, &parent->space);
}

static void process_take(Sampling *sampling, WatchedProcess *process, const RingEntry *entry) {
    RingProcess record;
    memcpy(&record, entry->record, sizeof record);
    if (entry->header.kind == RING_PROCESS_START)
        process_start(sampling, process, &record);
    process->exiting |= entry->header.kind == RING_PROCESS_END;
    process->scope_offset = record.scope_offset;
    process->cpu_ns = max_u64(process->cpu_ns, time_checked(sampling, record.cpu_ns, CPU_SETSIZE));
}

/* NULL if there is none, and none is made. */
static ShortThreads *short_threads_find(WatchedProcess *process, uint64_t routine, bool make) {
    VEC_EACH (group, &process->short_threads)
        if (group->routine == routine)
            return group;
    return make && process->short_threads.count < SHORT_THREAD_KINDS_MAX &&
                   vec_push(&process->short_threads, (ShortThreads){routine, 0, TREE_NONE})
               ? &process->short_threads.items[process->short_threads.count - 1]
               : NULL;
}

static void thread_take(Sampling *sampling, WatchedProcess *process, const RingEntry *entry) {
    RingThread record;
    memcpy(&record, entry->record, sizeof record);
    bool starts = entry->header.kind == RING_THREAD_START;
    uint64_t now_ns = monotonic_ns();
    WatchedThread *thread =
        thread_get(process, record.tid, starts ? min_u64(record.time_ns, now_ns) : now_ns);
    if (!thread)
        return;
    thread->pointer = record.pointer;
    thread->routine = record.routine;
    if (starts)
        return;
    uint64_t unsampled_ns =
        process->feeder == FEEDER_TIMERS ? time_checked(sampling, record.time_ns, 1) : 0;
    ShortThreads *group =
        thread->last_leaf == TREE_NONE ? short_threads_find(process, record.routine, true) : NULL;
    if (group)
        group->owed_ns += unsampled_ns;
    else if (thread->last_leaf != TREE_NONE)
        process_charge(sampling, process, thread->last_leaf, 0, unsampled_ns);
    thread_end(sampling, process, thread);
}

static void sample_take(Sampling *sampling, WatchedProcess *process, const RingEntry *entry) {
    const RingSample *shared = (const RingSample *)entry->record;
    RingSample sample;
    memcpy(&sample, shared, sizeof sample);
    uint64_t frames_bytes =
        ((uint64_t)sample.python_count + sample.scope_count) * sizeof(NamedFrame);
    WatchedThread *thread = thread_get(process, sample.tid, monotonic_ns());
    if (!thread || frames_bytes > entry->header.size_bytes - sizeof sample ||
        process->feeder == FEEDER_EVENTS)
        return;
    TakenStack stack = {.registers = sample.registers,
                        .copy = {sample.registers.values[REGISTER_STACK],
                                 (const char *)shared->frames + frames_bytes,
                                 entry->header.size_bytes - sizeof sample - frames_bytes},
                        .frames = shared->frames,
                        .python_count = sample.python_count,
                        .scope_count = sample.scope_count};
    if (sample.unloads != process->unloads)
        libraries_refresh(sampling, process);
    process->unloads = sample.unloads;
    sampling->cut[STACKS_CPU] += !stack_unwind(sampling, process, &stack);
    sample.thread_name[sizeof sample.thread_name - 1] = 0;
    uint32_t root = thread_root(sampling, process, thread, sample.thread_name);
    bool is_first = thread->last_leaf == TREE_NONE;
    thread->last_leaf = stack_place(sampling, process, root, &stack, STACKS_CPU);
    process_charge(sampling, process, thread->last_leaf, 1,
                   time_checked(sampling, sample.cpu_ns, 1));
    ShortThreads *group = is_first ? short_threads_find(process, thread->routine, false) : NULL;
    if (group) {
        process_charge(sampling, process, thread->last_leaf, 0, group->owed_ns);
        *group = (ShortThreads){group->routine, 0, thread->last_leaf};
    }
}

static void record_take(Sampling *sampling, const RingEntry *entry) {
    static const size_t least_bytes[] = {
        [RING_PROCESS_START] = sizeof(RingProcess), [RING_PROCESS_END] = sizeof(RingProcess),
        [RING_SCOPES] = sizeof(RingProcess),        [RING_THREAD_START] = sizeof(RingThread),
        [RING_THREAD_END] = sizeof(RingThread),     [RING_SAMPLE] = sizeof(RingSample)};
    RingKind kind = entry->header.kind;
    if (kind == RING_PADDING || kind >= COUNT_OF(least_bytes) ||
        entry->header.size_bytes < least_bytes[kind])
        return;
    WatchedProcess *process = process_get(sampling, entry->header.process, monotonic_ns());
    if (!process)
        return;
    if (kind == RING_SAMPLE)
        sample_take(sampling, process, entry);
    else if (kind == RING_NAME)
        name_learn(sampling, process, (const RingName *)entry->record, entry->header.size_bytes);
    else if (kind == RING_LIBRARIES)
        sampling->out_of_memory |= !libraries_add(&process->space, entry);
    else if (kind == RING_THREAD_START || kind == RING_THREAD_END)
        thread_take(sampling, process, entry);
    else
        process_take(sampling, process, entry);
}

uint64_t timers_drain(Sampling *sampling, bool final) {
    RingReader *reader = &sampling->ring;
    if (!reader->ring)
        return 0;
    /* What comes meanwhile is for the next round, or a busy program would keep us here. */
    uint64_t head = ACQUIRE(reader->ring->head), first = reader->tail;
    for (RingEntry entry; reader->tail < head && ring_peek(reader, final, &entry);) {
        record_take(sampling, &entry);
        ring_release(reader, &entry);
    }
    uint64_t taken_bytes = reader->tail - first;
    ring_rewind(reader);
    sampling->lost_samples = LOAD(reader->ring->lost_samples);
    sampling->untimed_threads = LOAD(reader->ring->untimed_threads);
    sampling->timer_errno = LOAD(reader->ring->timer_errno);
    return taken_bytes;
}

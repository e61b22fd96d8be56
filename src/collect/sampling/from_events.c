/* Taking in the records of perf events, for processes that have no preloaded sampler. */
#include "collect/sampling/state.h"

bool events_attach(Sampling *sampling, WatchedProcess *process) {
    if (!process->has_events &&
        !perf_attach(&sampling->perf, process->pid, &process->events, &sampling->events_refusal)) {
        process->events_refused = true;
        return false;
    }
    char name[16];
    thread_name_read(process->pid, process->pid, name);
    process_rename(sampling, process, name, sizeof name);
    process_executed(sampling, process);
    space_read(&process->space);
    process->has_events = true;
    process->feeder = FEEDER_EVENTS;
    return true;
}

static void sample_take(Sampling *sampling, WatchedProcess *process, const PerfRecord *record) {
    WatchedThread *thread = thread_get(process, record->tid, record->time_ns);
    if (!thread)
        return;
    TakenStack stack = {.registers = record->registers, .copy = record->stack};
    sampling->cut[STACKS_CPU] += !stack_unwind(sampling, process, &stack);
    /* Python's frames are not on the stack. They are read now, a moment after the sample. */
    named_frames_fetch(sampling, process, thread, &stack);
    uint32_t root = thread_root(sampling, process, thread, NULL);
    thread->last_leaf = stack_place(sampling, process, root, &stack, STACKS_CPU);
    process_charge(sampling, process, thread->last_leaf, 1, sampling->period_ns);
}

static void fork_take(Sampling *sampling, WatchedProcess *child, int64_t parent_pid) {
    const WatchedProcess *parent =
        process_find(sampling, ring_process_key(sampling->namespace, parent_pid));
    if (!parent || child->feeder == FEEDER_TIMERS)
        return;
    child->name = parent->name;
    child->feeder = parent->feeder == FEEDER_TIMERS ? FEEDER_NONE : FEEDER_EVENTS;
    sampling->out_of_memory |= !space_add_all(&child->space, &parent->space);
}

static void record_take(void *context, const PerfRecord *record) {
    Sampling *sampling = context;
    WatchedProcess *process =
        record->pid ? process_get(sampling, ring_process_key(sampling->namespace, record->pid),
                                  record->time_ns)
                    : NULL;
    if (!process)
        return;
    if (record->kind == PERF_FORKED) {
        process->has_events = true;
        fork_take(sampling, process, record->parent);
    } else if (record->kind == PERF_EXECUTED && record->time_ns > process->announced_ns) {
        /* If the new program has the preloaded sampler, that will say so and take over. */
        process_rename(sampling, process, record->text, 16);
        process_executed(sampling, process);
        process->has_events = true;
        process->feeder = FEEDER_EVENTS;
    } else if (record->kind == PERF_MAPPED && process->feeder == FEEDER_EVENTS) {
        sampling->out_of_memory |= !space_add(&process->space, record->start, record->end,
                                              record->file_offset, record->text);
    } else if (record->kind == PERF_SAMPLED && process->feeder == FEEDER_EVENTS) {
        sample_take(sampling, process, record);
    }
}

void events_drain(Sampling *sampling) {
    perf_drain(&sampling->perf, record_take, sampling);
}

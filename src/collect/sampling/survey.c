/* Keeping the list of processes true. A program without the preloaded sampler announces nothing: a
 * static one, one with a cleared environment, one in a sandbox. It is found among the children of a
 * known process, and sampled through perf events once it is seen to use the CPU. */
#include "collect/sampling/state.h"

enum { PARENT_THREADS_A_ROUND = 8 };

/* How much time in user mode a process may use without a sample, beyond three periods a thread,
 * before its timers are taken to be gone. */
#define TIMER_SILENCE_NS 60000000

static void threads_find(WatchedProcess *process, uint64_t now_ns) {
    /* Threads with timers announce themselves. The C library and Go make others. */
    if (process_thread_count(process->pid) <= process->threads.count - process->ended_threads)
        return;
    Pids threads = {0};
    process_list_threads(process->pid, &threads);
    VEC_EACH (tid, &threads)
        thread_get(process, *tid, now_ns);
    vec_free(&threads);
}

static void child_adopt(Sampling *sampling, int64_t pid, uint64_t now_ns) {
    uint64_t key = ring_process_key(sampling->namespace, pid), cpu_ns, user_ns;
    if (process_find(sampling, key) || !process_cpu_read(pid, &cpu_ns, &user_ns))
        return;
    /* The first process of a new pid namespace announces itself under another number. */
    WatchedProcess *child =
        process_namespace(pid) == sampling->namespace ? process_get(sampling, key, now_ns) : NULL;
    if (!child)
        return;
    char name[16];
    thread_name_read(pid, pid, name);
    process_rename(sampling, child, name, sizeof name);
    if (sampling->plan.method == SAMPLE_BY_ATTACHING)
        child->cpu_ns = child->counted_ns = cpu_ns;
}

static void children_find(Sampling *sampling, WatchedProcess *process, uint64_t now_ns) {
    Pids children = {0};
    size_t count = process->threads.count;
    for (size_t i = 0; i < min_u64(count, PARENT_THREADS_A_ROUND); i++) {
        const WatchedThread *thread = &process->threads.items[process->child_cursor++ % count];
        if (!thread->ended)
            thread_list_children(process->pid, thread->tid, &children);
    }
    VEC_EACH (pid, &children)
        child_adopt(sampling, *pid, now_ns);
    vec_free(&children);
}

/* It goes by the clock's previous reading, since the ring has been drained since then. */
static bool runs_unsampled(const Sampling *sampling, const WatchedProcess *process) {
    uint64_t silence_ns = process->user_ns - min_u64(process->user_at_sample_ns, process->user_ns);
    if (process->feeder == FEEDER_EVENTS || process->events_refused || process->exiting ||
        sampling->ring.stalled_since_ns)
        return false;
    if (process->feeder == FEEDER_NONE)
        return silence_ns > 0;
    size_t threads = min_u64(process->threads.count - process->ended_threads, 16);
    return silence_ns > TIMER_SILENCE_NS + 3 * sampling->period_ns * threads;
}

/* False once it has ended. */
static bool process_survey(Sampling *sampling, WatchedProcess *process, bool samples_were_lost) {
    uint64_t cpu_ns, user_ns, now_ns = monotonic_ns();
    threads_compact(process);
    if (!process->space.pid)
        return !process->exiting;
    if (!process_cpu_read(process->pid, &cpu_ns, &user_ns))
        return false;
    if (process->sampled_lately || samples_were_lost)
        process->user_at_sample_ns = user_ns;
    else if (runs_unsampled(sampling, process))
        events_attach(sampling, process);
    process->sampled_lately = false;
    process->user_ns = user_ns;
    process->cpu_ns = max_u64(process->cpu_ns, cpu_ns);
    threads_find(process, now_ns);
    children_find(sampling, process, now_ns);
    return true;
}

void processes_survey(Sampling *sampling) {
    bool samples_were_lost = sampling->lost_samples != sampling->lost_at_survey;
    sampling->lost_at_survey = sampling->lost_samples;
    /* The dead are retired one round late, when their last records have been taken. */
    size_t kept = 0;
    VEC_EACH (process, &sampling->processes) {
        if ((*process)->dead && *process != sampling->program && !sampling->ring.stalled_since_ns)
            process_finish(sampling, *process);
        else
            sampling->processes.items[kept++] = *process;
    }
    sampling->processes.count = kept;
    for (size_t i = 0; i < sampling->processes.count; i++) {
        WatchedProcess *process = sampling->processes.items[i];
        process->dead = !process_survey(sampling, process, samples_were_lost);
    }
}

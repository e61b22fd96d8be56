/* The sampling thread, and its start and end. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/clock.h"
#include "collect/destination.h"
#include "collect/sampling/state.h"

#define MS UINT64_C(1000000)
#define DRAIN_PERIOD_NS (40 * MS)
#define LINES_SLICE_NS (5 * MS)
#define OPEN_THREADS_MAX 256
#define POLLED_MAX 1024

/* A job that is done again and again, and rests long enough to stay within a share of one CPU. */
typedef struct Chore {
    void (*work)(Sampling *sampling);
    uint64_t rest_per_work; /* 100 is 1% */
    uint64_t due_ns, last_rest_ns;
} Chore;

static void chore_run(Sampling *sampling, Chore *chore, uint64_t period_ns, uint64_t most_rest_ns) {
    if (monotonic_ns() < chore->due_ns)
        return;
    uint64_t before_ns = thread_cpu_ns();
    chore->work(sampling);
    uint64_t rest_ns = min_u64((thread_cpu_ns() - before_ns) * chore->rest_per_work, most_rest_ns);
    /* The smaller of this round's and the last one's, so that one which reads symbols is forgiven.
     */
    uint64_t owed_ns = min_u64(rest_ns, chore->last_rest_ns);
    chore->last_rest_ns = rest_ns;
    chore->due_ns = monotonic_ns() + max_u64(period_ns, owed_ns);
}

/* Each look wakes this thread, which is most of what sampling costs. So looks are frequent only
 * while the run is short and its threads come and go. The period varies at random, so that it
 * cannot keep step with a program that sleeps in a loop. */
static uint64_t look_period_ns(const Sampling *sampling, uint64_t now_ns) {
    bool changing = now_ns < sampling->waits_changed_ns + 100 * MS;
    uint64_t usual_ns =
        max_u64((now_ns - sampling->started_ns) / (changing ? 250 : 40), sampling->period_ns);
    usual_ns = max_u64(min_u64(usual_ns, (changing ? 5 : 10) * sampling->period_ns), MS);
    return usual_ns / 2 + hash_numbers(now_ns, 0) % usual_ns;
}

static bool python_needs_promptness(const Sampling *sampling) {
    VEC_EACH (process, &sampling->processes)
        if ((*process)->feeder == FEEDER_EVENTS && (*process)->python.minor)
            return true;
    return false;
}

/* Gives the number of descriptors to wake for. */
static size_t sources_list(const Sampling *sampling, struct pollfd sources[POLLED_MAX]) {
    size_t count = 0;
    sources[count++] = (struct pollfd){sampling->stop_fd, POLLIN, 0};
    if (python_needs_promptness(sampling))
        VEC_EACH (buffer, &sampling->perf.buffers)
            if (count < POLLED_MAX)
                sources[count++] = (struct pollfd){buffer->fd, POLLIN, 0};
    return count;
}

static void *sampling_serve(void *argument) {
    Sampling *sampling = argument;
    Chore waits = {waits_look, 30, 0, 0}, survey = {processes_survey, 200, 0, 0};
    Chore checkpoint = {results_save, 200, sampling->started_ns + 100 * MS, 0};
    struct pollfd sources[POLLED_MAX];
    do {
        pthread_mutex_lock(&sampling->lock);
        uint64_t now_ns = monotonic_ns(), age_ns = now_ns - sampling->started_ns;
        events_drain(sampling);
        bool busy = timers_drain(sampling, false) > sampling->ring.size_bytes / 8;
        chore_run(sampling, &survey, min_u64(5 * MS + age_ns / 10, 100 * MS), 1000 * MS);
        chore_run(sampling, &waits, look_period_ns(sampling, now_ns), 500 * MS);
        tree_find_lines(&sampling->tree, monotonic_ns() + LINES_SLICE_NS);
        chore_run(sampling, &checkpoint, min_u64(age_ns / 2, 1000 * MS), 10000 * MS);
        size_t count = sources_list(sampling, sources);
        pthread_mutex_unlock(&sampling->lock);

        uint64_t drain_ns = min_u64(DRAIN_PERIOD_NS, 10 * sampling->period_ns) / (busy ? 5 : 1);
        uint64_t due_ns = min_u64(waits.due_ns, now_ns + drain_ns);
        uint64_t rest_ns = due_ns - min_u64(monotonic_ns(), due_ns);
        ppoll(sources, count, &(struct timespec){.tv_nsec = (long)rest_ns}, NULL);
    } while (!sources[0].revents);
    return NULL;
}

static bool attaching_prepare(Sampling *sampling, Error *error) {
    int64_t pid = sampling->plan.pid;
    WatchedProcess *process = sampling->program =
        process_get(sampling, ring_process_key(sampling->namespace, pid), monotonic_ns());
    if (!process)
        return error_memory(error);
    if (!events_attach(sampling, process))
        return error_set(error, "%s", sampling->events_refusal.message);
    process_cpu_read(pid, &process->cpu_ns, &process->user_ns);
    process->counted_ns = process->cpu_ns;
    return true;
}

static bool feeder_prepare(Sampling *sampling, Error *error) {
    if (!SCOPETAB_HAVE_LIBDW)
        return sampling_check_timers(error);
    if (sampling->plan.method == SAMPLE_BY_ATTACHING)
        return attaching_prepare(sampling, error);
    if (sampling->plan.method == SAMPLE_BY_TIMERS)
        return sampling_check_timers(error) &&
               ring_create(&sampling->ring, sampling->plan.folder, sampling->period_ns, error);
    /* A refusal still leaves the waits, and the program's dynamically linked children. */
    Error ignored;
    perf_attach(&sampling->perf, 0, &sampling->orphan_events, &sampling->events_refusal);
    ring_create(&sampling->ring, sampling->plan.folder, sampling->period_ns, &ignored);
    return true;
}

Sampling *sampling_new(const SamplingPlan *plan, Error *error) {
    Sampling *sampling = calloc(1, sizeof *sampling);
    if (!sampling) {
        (void)error_memory(error);
        return NULL;
    }
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    pthread_mutex_init(&sampling->lock, NULL);
    sampling->plan = *plan;
    sampling->period_ns = sampling->perf.period_ns = 1000 * MS / plan->rate_hz;
    sampling->namespace = process_namespace(getpid());
    sampling->rank = rank_find().number < 0 ? RANK_NONE : rank_find().number;
    sampling->open_threads_max = min_u64(descriptors.rlim_cur / 8, OPEN_THREADS_MAX);
    sampling->children_before_ns = children_cpu_ns();
    sampling->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (!(sampling->stop_fd >= 0 || error_errno(error, "cannot make a descriptor")) ||
        !feeder_prepare(sampling, error)) {
        sampling_free(sampling);
        return NULL;
    }
    sampling->started_ns = monotonic_ns();
    sampling->epoch_offset_ns = clock_epoch_ns() - (int64_t)sampling->started_ns;
    return sampling;
}

void sampling_start(Sampling *sampling, int64_t pid) {
    /* With this set, libdw would ask servers on the network for debug files. */
    unsetenv("DEBUGINFOD_URLS");
    WatchedProcess *program = sampling->program =
        process_get(sampling, ring_process_key(sampling->namespace, pid), sampling->started_ns);
    if (program && program->feeder == FEEDER_NONE) {
        char name[16];
        thread_name_read(pid, pid, name);
        process_rename(sampling, program, name, sizeof name);
        program->has_events = sampling->orphan_events.count != 0;
    }
    if (program)
        thread_get(program, pid, sampling->started_ns);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sampling->has_thread = pthread_create(&sampling->thread, NULL, sampling_serve, sampling) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The kernel's figure for the waited-for children includes what no clock reading of ours saw:
 * processes that were too brief to be found, and the time that each took to exit. */
static void processes_finish(Sampling *sampling) {
    WatchedProcess *program = sampling->program;
    VEC_EACH (process, &sampling->processes) {
        uint64_t cpu_ns, user_ns;
        if ((*process)->space.pid && process_cpu_read((*process)->pid, &cpu_ns, &user_ns))
            (*process)->cpu_ns = max_u64((*process)->cpu_ns, cpu_ns);
        if (*process != program)
            process_finish(sampling, *process);
    }
    vec_free(&sampling->processes);
    if (!program)
        return;
    uint64_t used_ns = children_cpu_ns() - sampling->children_before_ns;
    uint64_t others_ns = sampling->tree.total_ns[STACKS_CPU] - program->counted_ns;
    if (sampling->plan.method != SAMPLE_BY_ATTACHING && used_ns > others_ns)
        program->cpu_ns = max_u64(program->cpu_ns, used_ns - others_ns);
    process_finish(sampling, program);
    sampling->program = NULL;
}

void sampling_stop(Sampling *sampling) {
    uint64_t stopped_ns = monotonic_ns();
    if (sampling->has_thread && eventfd_write(sampling->stop_fd, 1) == 0)
        pthread_join(sampling->thread, NULL);
    pthread_mutex_lock(&sampling->lock);
    sampling->has_thread = false;
    sampling->stopped_ns = stopped_ns;
    events_drain(sampling);
    timers_drain(sampling, true);
    ring_close(&sampling->ring);
    processes_finish(sampling);
    tree_find_lines(&sampling->tree, 0);
    pthread_mutex_unlock(&sampling->lock);
}

bool sampling_add_to(Sampling *sampling, Profile *profile) {
    pthread_mutex_lock(&sampling->lock);
    bool ok = results_add(sampling, profile);
    pthread_mutex_unlock(&sampling->lock);
    return ok;
}

void sampling_checkpoint(Sampling *sampling) {
    pthread_mutex_lock(&sampling->lock);
    if (!sampling->stopped_ns) {
        events_drain(sampling);
        timers_drain(sampling, false);
    }
    results_save(sampling);
    pthread_mutex_unlock(&sampling->lock);
}

void sampling_free(Sampling *sampling) {
    if (!sampling)
        return;
    VEC_EACH (process, &sampling->processes)
        process_finish(sampling, *process);
    vec_free(&sampling->processes);
    ring_close(&sampling->ring);
    perf_events_close(&sampling->orphan_events);
    perf_free(&sampling->perf);
    tree_free(&sampling->tree);
    code_files_free(&sampling->files);
    vec_free(&sampling->unwinding.frames);
    vec_free(&sampling->path);
    vec_free(&sampling->whole_functions);
    free(sampling->python_source.text);
    free(sampling->stack_bytes);
    if (sampling->stop_fd >= 0)
        close(sampling->stop_fd);
    pthread_mutex_destroy(&sampling->lock);
    free(sampling);
}

/* Facts about a whole program from its samples: how long it ran, how long it was blocked, and how
 * evenly its threads shared the work. Time that a thread was ready but had no CPU is in neither
 * kind of sample, and must not pass for waiting. */
#include <stdio.h>
#include <string.h>

#include "analyse/findings/gather.h"
#include "base/pattern.h"
#include "model/summary.h"

enum { WAIT_FRAMES = 4 };

/* OpenMP's threads spin in these for a while before they block. */
static const char spinning[] = "gomp_*barrier|gomp_*wait|^do_spin|^do_wait|^__kmp_*barrier|"
                               "^__kmp_*wait|^kmp_flag|sched_yield";
/* A thread in these waits for another thread or process, whose own samples say more. */
static const char delegating[] = "wait4|waitpid|waitid|sigsuspend|pthread_*join";

/* Threads wait for each other in these; any other wait is for something outside the process. */
static const char between_threads[] = "futex|lll_|pthread_|sem_wait|sem_*wait|^syscall$";

typedef struct ThreadTimes {
    int64_t cpu_ns, work_ns, wait_ns; /* `work_ns` is the CPU time that is not spinning */
    int64_t outside_ns; /* how long its process's first thread waited for something outside */
    NameTime costliest;
    int64_t shared_ns; /* in the busiest thread's costliest function */
} ThreadTimes;

typedef struct SampleFacts {
    const Profile *cpu, *waits;
    Sampled *sampled;
    ThreadTimes *threads; /* of `cpu` */
    int64_t *self_ns;     /* by name of `cpu` */
    bool *spins;          /* likewise */
    uint32_t busiest;
    int64_t joining_ns;     /* the longest that a first thread waited for threads to end */
    int64_t others_wait_ns; /* of all threads but the first ones */
} SampleFacts;

static bool cpu_take(void *context, uint32_t thread, const NameFigures *figures, size_t count) {
    SampleFacts *samples = context;
    ThreadTimes *times = &samples->threads[thread];
    for (const NameFigures *own = figures; own < figures + count; own++) {
        samples->self_ns[own->name] = add_i64(samples->self_ns[own->name], own->self_ns);
        times->cpu_ns = add_i64(times->cpu_ns, own->self_ns);
        if (samples->spins[own->name])
            continue;
        times->work_ns = add_i64(times->work_ns, own->self_ns);
        if (own->self_ns > times->costliest.time_ns)
            times->costliest = (NameTime){own->name, own->self_ns};
    }
    samples->sampled->cpu_ns = add_i64(samples->sampled->cpu_ns, times->cpu_ns);
    if (times->work_ns > samples->threads[samples->busiest].work_ns)
        samples->busiest = thread;
    return true;
}

static bool shared_take(void *context, uint32_t thread, const NameFigures *figures, size_t count) {
    SampleFacts *samples = context;
    for (const NameFigures *own = figures; own < figures + count; own++)
        if (own->name == samples->threads[samples->busiest].costliest.name)
            samples->threads[thread].shared_ns = own->self_ns;
    return true;
}

static int64_t thread_pid(const Profile *profile, uint32_t thread) {
    return profile->processes.items[profile->threads.items[thread].process].pid;
}

static bool same_thread(const Profile *a, uint32_t in_a, const Profile *b, uint32_t in_b) {
    return a->threads.items[in_a].tid == b->threads.items[in_b].tid &&
           thread_pid(a, in_a) == thread_pid(b, in_b);
}

/* Only threads that used a fiftieth of the time are looked up, which keeps this short. */
static bool thread_matters(const SampleFacts *samples, uint32_t thread) {
    return samples->threads[thread].cpu_ns > samples->sampled->wall_ns / 50;
}

typedef struct WaitMatch {
    SampleFacts *samples;
    Positions matter; /* threads of `cpu` */
} WaitMatch;

static bool wait_take(void *context, uint32_t thread, const NameFigures *figures, size_t count) {
    const WaitMatch *match = context;
    SampleFacts *samples = match->samples;
    const Profile *waits = samples->waits;
    bool is_first = waits->threads.items[thread].tid == thread_pid(waits, thread);
    for (const NameFigures *own = figures; own < figures + count; own++) {
        if (!is_first)
            samples->others_wait_ns = add_i64(samples->others_wait_ns, own->self_ns);
        else if (pattern_occurs("pthread_*join", profile_text(waits, own->name)))
            samples->joining_ns = max_i64(samples->joining_ns, own->total_ns);
    }
    VEC_EACH (at, &match->matter) {
        ThreadTimes *times = &samples->threads[*at];
        if (thread_pid(samples->cpu, *at) != thread_pid(waits, thread))
            continue;
        for (const NameFigures *own = figures; own < figures + count; own++) {
            if (same_thread(samples->cpu, *at, waits, thread))
                times->wait_ns = add_i64(times->wait_ns, own->self_ns);
            if (is_first && own->self_ns &&
                !pattern_occurs(between_threads, profile_text(waits, own->name)))
                times->outside_ns = add_i64(times->outside_ns, own->self_ns);
        }
    }
    return true;
}

static bool waits_match(SampleFacts *samples) {
    WaitMatch match = {.samples = samples};
    bool ok = true;
    for (uint32_t at = 0; ok && at < samples->cpu->threads.count; at++)
        ok = !thread_matters(samples, at) || vec_push(&match.matter, at);
    ok = ok && profile_each_summary(samples->waits, wait_take, &match);
    vec_free(&match.matter);
    return ok;
}

/* A thread that matters may have been ready to run whenever its process lived and it was not seen
 * blocked. Samples do not say when a thread ended, so it is taken not to have been ready while the
 * first thread slept or read. And a later thread that was blocked far longer than it ran
 * counts with its CPU time alone: the rest of its process's life may be after its end. Each process
 * counts with its most runnable thread. */
static bool runnable_find(SampleFacts *samples) {
    const Profile *cpu = samples->cpu;
    Sampled *sampled = samples->sampled;
    int64_t *by_process_ns = calloc(cpu->processes.count + 1, sizeof *by_process_ns), sum_ns = 0;
    if (!by_process_ns)
        return false;
    for (uint32_t at = 0; at < cpu->threads.count; at++) {
        uint32_t process = cpu->threads.items[at].process;
        int64_t life_ns = interval_ns(cpu->processes.items[process].life);
        int64_t ready_ns =
            distance_i64(max_i64(samples->threads[at].wait_ns, samples->threads[at].outside_ns),
                         life_ns ? life_ns : sampled->wall_ns);
        const ThreadTimes *times = &samples->threads[at];
        if (cpu->threads.items[at].tid != thread_pid(cpu, at) && times->wait_ns / 4 > times->cpu_ns)
            ready_ns = times->cpu_ns;
        if (thread_matters(samples, at) && sampled->has_waits)
            by_process_ns[process] = max_i64(by_process_ns[process], ready_ns);
    }
    for (size_t at = 0; at < cpu->processes.count; at++)
        sum_ns = add_i64(sum_ns, by_process_ns[at]);
    /* Threads that come and go are each too brief to matter. While one was being joined and none
     * was blocked, it was ready. */
    if (sampled->has_waits && samples->joining_ns > samples->others_wait_ns)
        sum_ns = max_i64(sum_ns, distance_i64(samples->others_wait_ns, samples->joining_ns));
    sampled->runnable_ns = min_i64(max_i64(sum_ns, sampled->cpu_ns), sampled->wall_ns);
    free(by_process_ns);
    return true;
}

/* Among the threads of the busiest thread's process. */
static void threads_compare(SampleFacts *samples) {
    const Profile *cpu = samples->cpu;
    const ThreadTimes *busiest = &samples->threads[samples->busiest];
    Sampled *sampled = samples->sampled;
    int64_t peers_ns = 0, blocked_ns = 0, blocked = 0;
    sampled->busiest_tid = cpu->threads.items[samples->busiest].tid;
    sampled->busiest_ns = sampled->peers_least_ns = busiest->work_ns;
    sampled->busiest_blocked_ns = max_i64(busiest->wait_ns, busiest->outside_ns);
    for (uint32_t at = 0; at < cpu->threads.count; at++) {
        const ThreadTimes *own = &samples->threads[at];
        if (cpu->threads.items[at].process != cpu->threads.items[samples->busiest].process)
            continue;
        if (own->work_ns && own->shared_ns >= own->work_ns / 3) {
            sampled->peers++;
            peers_ns = add_i64(peers_ns, own->work_ns);
            sampled->peers_least_ns = min_i64(sampled->peers_least_ns, own->work_ns);
        }
        if (own->work_ns > busiest->work_ns / 5) {
            sampled->working_threads++;
            blocked += own->wait_ns > sampled->wall_ns / 2;
            blocked_ns = add_i64(blocked_ns, own->wait_ns);
        }
    }
    sampled->peers_mean_ns = peers_ns / max_i64(sampled->peers, 1);
    if (blocked > 1 && blocked == sampled->working_threads)
        sampled->contended_ns = blocked_ns / blocked;
}

/* Programs have helper threads that are blocked all their life and hold up nothing. So the waits of
 * the thread that works most, and of a process's first thread, weigh more. */
static int64_t wait_weight(const SampleFacts *samples, NodeId id) {
    const Profile *waits = samples->waits;
    const Node *node = &waits->nodes.items[id];
    int64_t weight = 4;
    if (node->thread != THREAD_POOL) {
        if (samples->sampled->cpu_ns &&
            same_thread(samples->cpu, samples->busiest, waits, node->thread))
            weight = 32;
        else if (waits->threads.items[node->thread].tid == thread_pid(waits, node->thread))
            weight = 16;
    }
    for (int frame = 0; frame < WAIT_FRAMES && node->key.parent != NODE_NONE; frame++) {
        if (pattern_occurs(delegating, profile_text(waits, node->key.name)))
            return 1;
        node = &waits->nodes.items[node->key.parent];
    }
    return weight;
}

static bool longest_wait_find(const SampleFacts *samples, Names *names) {
    const Profile *waits = samples->waits;
    const Node *most = NULL;
    Int128 most_weighted = 0;
    for (NodeId id = 0; id < waits->nodes.count; id++) {
        const Node *node = &waits->nodes.items[id];
        Int128 weighted = node->self_ns > 0 ? (Int128)node->self_ns * wait_weight(samples, id) : 0;
        most = weighted > most_weighted ? node : most;
        most_weighted = weighted > most_weighted ? weighted : most_weighted;
    }
    char text[WAIT_FRAMES * 64] = "";
    samples->sampled->wait.time_ns = most ? most->self_ns : 0;
    for (int frame = 0; most && frame < WAIT_FRAMES && most->key.parent != NODE_NONE; frame++) {
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.60s", frame ? " < " : "",
                 profile_text(waits, most->key.name));
        most = &waits->nodes.items[most->key.parent];
    }
    samples->sampled->wait.name = names_intern_text(names, text);
    return samples->sampled->wait.name != NAME_NONE;
}

/* Turns names of the profile into names of the facts. */
static bool names_keep(const SampleFacts *samples, Names *names) {
    Sampled *sampled = samples->sampled;
    for (NameId name = 0; name < names_count(&samples->cpu->names); name++)
        top_names_offer(sampled->functions, (NameTime){name, samples->self_ns[name]});
    sampled->shared_function = names_intern_text(
        names, profile_text(samples->cpu, samples->threads[samples->busiest].costliest.name));
    bool ok = sampled->shared_function != NAME_NONE;
    for (NameTime *top = sampled->functions; top < sampled->functions + TOP_NAMES; top++) {
        top->name = names_intern_text(names, profile_text(samples->cpu, top->name));
        ok &= top->name != NAME_NONE;
    }
    return ok;
}

/* Of several profiles, the one that ran longest speaks for all. */
bool gather_from_samples(Facts *facts, const Profile *profile) {
    static const Profile none = {.pool = NODE_NONE};
    const Profile *cpu = profile->stacks[STACKS_CPU], *waits = profile->stacks[STACKS_WAIT];
    int64_t wall_ns = max_i64(cpu ? profile_wall_ns(cpu) : 0, waits ? profile_wall_ns(waits) : 0);
    if (wall_ns <= facts->sampled.wall_ns)
        return true;
    cpu = cpu ? cpu : &none;
    facts->sampled =
        (Sampled){.wall_ns = wall_ns,
                  .has_waits = waits && !profile_has_warning(waits, "waits_not_sampled") &&
                               !profile_has_warning(cpu, "waits_not_sampled")};
    size_t names = names_count(&cpu->names);
    SampleFacts samples = {.cpu = cpu,
                           .waits = waits,
                           .sampled = &facts->sampled,
                           .threads = calloc(cpu->threads.count + 1, sizeof(ThreadTimes)),
                           .self_ns = calloc(names, sizeof(int64_t)),
                           .spins = calloc(names, sizeof(bool))};
    bool ok = samples.threads && samples.self_ns && samples.spins;
    /* Most frames only call others, and need no search. */
    VEC_EACH (node, &cpu->nodes)
        if (ok && node->self_ns && !samples.self_ns[node->key.name]++)
            samples.spins[node->key.name] =
                pattern_occurs(spinning, profile_text(cpu, node->key.name));
    if (ok)
        memset(samples.self_ns, 0, names * sizeof *samples.self_ns);
    ok = ok && profile_each_summary(cpu, cpu_take, &samples) &&
         profile_each_summary(cpu, shared_take, &samples) &&
         (!waits || (waits_match(&samples) && longest_wait_find(&samples, &facts->names))) &&
         runnable_find(&samples) && names_keep(&samples, &facts->names);
    if (ok && cpu->threads.count)
        threads_compare(&samples);
    free(samples.threads);
    free(samples.self_ns);
    free(samples.spins);
    return ok;
}

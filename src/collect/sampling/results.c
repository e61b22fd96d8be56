/* The samples as a part of a profile, with their warnings; and checkpoints of them. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/sampling/state.h"
#include "model/file/sctab.h"
#include "model/stacks.h"

static bool stack_warnings_add(const Sampling *sampling, StacksKind kind, Profile *stacks) {
    return profile_warn(stacks, "stack_cut", sampling->cut[kind],
                        "sample whose stack could not be followed to its thread's start; it is "
                        "under [incomplete stack]") &&
           profile_warn(stacks, "stack_cap", sampling->tree.overflowed[kind],
                        "sample past the cap on distinct stacks; only its innermost function is "
                        "kept, under [overflow]") &&
           profile_warn(stacks, "sampling_out_of_memory", sampling->out_of_memory,
                        "run in which memory ran out, so that samples are missing");
}

static bool cpu_warnings_add(const Sampling *sampling, Profile *stacks) {
    uint64_t lost = sampling->lost_samples + sampling->ring.abandoned + sampling->perf.lost;
    return profile_warn(stacks, "samples_lost", lost,
                        "sample dropped, since scopetab fell behind or the thread was killed while "
                        "taking it; the CPU time is still in the total") &&
           profile_warn(stacks, "thread_not_sampled", sampling->untimed_threads,
                        "thread that could not have a timer: %s (timers may take a quarter of "
                        "`ulimit -i`); its CPU time is under [not sampled]",
                        strerror((int)sampling->timer_errno)) &&
           profile_warn(
               stacks, "process_not_sampled", sampling->unsampled_processes,
               "process in which no timer ran, as in a static or sandboxed program; first: "
               "%s. Its CPU time is under [not sampled], because %s",
               names_text(&sampling->tree.names, sampling->first_unsampled),
               sampling->events_refusal.message);
}

static bool wait_warnings_add(const Sampling *sampling, Profile *stacks) {
    return profile_warn(stacks, "waits_not_sampled", sampling->unwatched_processes,
                        "process whose waits could not be read: that needs the permission to trace "
                        "it, which kernel.yama.ptrace_scope limits and a change of user removes");
}

bool results_add(Sampling *sampling, Profile *profile) {
    SampleTree *tree = &sampling->tree;
    uint64_t end_ns = sampling->stopped_ns ? sampling->stopped_ns : monotonic_ns();
    Interval session = {(int64_t)sampling->started_ns + sampling->epoch_offset_ns,
                        (int64_t)end_ns + sampling->epoch_offset_ns};
    VEC_EACH (process, &sampling->processes)
        if ((*process)->row != TREE_NONE)
            tree->processes.items[(*process)->row].life.end_ns = session.end_ns;
    for (StacksKind kind = STACKS_CPU; kind <= STACKS_WAIT; kind++) {
        Profile *stacks = profile_stacks(profile, kind);
        /* A program that ended before its first sample would otherwise be one row, [not sampled].
         */
        bool any = tree->samples[kind] || (kind == STACKS_CPU && sampling->unsampled_processes);
        if (!stacks || !vec_push(&stacks->sessions, session) ||
            (any && !tree_export(tree, kind, sampling->rank, stacks)) ||
            !(kind == STACKS_CPU ? cpu_warnings_add : wait_warnings_add)(sampling, stacks) ||
            !stack_warnings_add(sampling, kind, stacks))
            return false;
    }
    return true;
}

static const char *checkpoint_path(char path[PATH_MAX], const char *folder) {
    snprintf(path, PATH_MAX, "%s/" SAMPLES_CHECKPOINT_FILE, folder);
    return path;
}

/* A failure, such as a full device, leaves the last checkpoint, and costs the run nothing. */
void results_save(Sampling *sampling) {
    char path[PATH_MAX];
    Error ignored;
    Profile *profile = sampling->plan.folder ? profile_new() : NULL;
    if (profile && results_add(sampling, profile)) {
        snprintf(path, sizeof path, "%s/" SAMPLES_CHECKPOINT_FOLDER, sampling->plan.folder);
        mkdir(path, 0700);
        profile_save(profile, checkpoint_path(path, sampling->plan.folder), &ignored);
    }
    profile_free(profile);
}

void sampling_recover(const char *folder, Profile *profile) {
    char path[PATH_MAX];
    Error error;
    if (access(checkpoint_path(path, folder), F_OK) != 0)
        return;
    Profile *saved = profile_load(path, false, &error);
    if (!saved) {
        profile_warn(profile, "samples_unreadable", 1, "file of samples left out: %s",
                     error.message);
        return;
    }
    for (StacksKind kind = STACKS_CPU; kind <= STACKS_WAIT; kind++) {
        Profile *replaced = profile->stacks[kind];
        profile->stacks[kind] = saved->stacks[kind];
        saved->stacks[kind] = replaced;
    }
    profile_free(saved);
}

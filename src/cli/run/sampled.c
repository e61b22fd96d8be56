/* Starting and ending sampling for `run`, and attaching to a process. */
#include "cli/run/sampled.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/process.h"
#include "cli/cli.h"
#include "model/measure.h"
#include "source/variables.h"
#include "view/samples.h"

#define NO_SAMPLE_VARIABLE "SCOPETAB_NO_SAMPLE"
#define UNAVAILABLE_CODE "sampling_unavailable"
#define UNAVAILABLE_TEXT "run without samples: %s"
#define NOTICEABLE_WAIT_NS 400000000
#define ENOUGH_SAMPLES 5
#define LIVENESS_PERIOD_NS 50000000

bool sampled_set_rate(void *field, const char *value, Error *error) {
    uint64_t rate;
    if (!option_count(&rate, value, error) || !rate || rate > SAMPLE_RATE_MAX)
        return error_set(error, "expected samples a second, from 1 to %d", SAMPLE_RATE_MAX);
    *(uint32_t *)field = (uint32_t)rate;
    return true;
}

bool sampled_set_pid(void *field, const char *value, Error *error) {
    uint64_t pid;
    if (!option_count(&pid, value, error) || !pid || pid > INT32_MAX)
        return error_set(error, "expected a process id");
    *(int64_t *)field = (int64_t)pid;
    return true;
}

bool sampled_check(const RunSampling *sampled, char ***program, Error *error) {
    static char name[32], *words[] = {name, NULL};
    if (sampled->off && (sampled->rate_hz || sampled->pid))
        return error_set(error, "--%s needs sampling, which --no-sample turns off",
                         sampled->pid ? "pid" : "sample-rate");
    if (!sampled->pid && sampled->duration_ns)
        return error_set(error,
                         "--duration needs --pid; `timeout` limits a program that is started");
    if (!sampled->pid)
        return **program || error_set(error, "no program to run");
    if (**program)
        return error_set(error, "--pid takes the place of a program; give one or the other");
    snprintf(name, sizeof name, "process %" PRId64, sampled->pid);
    *program = words;
    return true;
}

void sampled_prepare(RunSampling *sampled, const char *folder, bool preloaded) {
    SamplingPlan plan = {.method = sampled->pid ? SAMPLE_BY_ATTACHING
                                   : preloaded  ? SAMPLE_BY_TIMERS
                                                : SAMPLE_BY_EVENTS,
                         .rate_hz = sampled->rate_hz ? sampled->rate_hz : SAMPLE_RATE_DEFAULT,
                         .folder = folder,
                         .pid = sampled->pid};
    sampled->off |= variable_is_set(NO_SAMPLE_VARIABLE) && !sampled->rate_hz && !sampled->pid;
    if (!sampled->off)
        sampled->sampling = sampling_new(&plan, &sampled->refusal);
}

void sampled_start(RunSampling *sampled, int64_t pid) {
    if (sampled->sampling)
        sampling_start(sampled->sampling, pid);
}

void sampled_stop(RunSampling *sampled) {
    if (sampled->sampling)
        sampling_stop(sampled->sampling);
}

bool sampled_attend(RunSampling *sampled, const ChildPlan *plan, ChildEnd *end, Error *error) {
    if (!sampled->sampling)
        return error_set(error, "cannot sample process %" PRId64 ": %s", sampled->pid,
                         sampled->refusal.message);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (!sampled->duration_ns)
        cli_say("sampling process %" PRId64 " until it ends; Ctrl-C stops sooner", sampled->pid);
    ProcessIdentity process = os_identity_of(sampled->pid);
    uint64_t end_ns = sampled->duration_ns ? clock_raw_ns() + sampled->duration_ns : UINT64_MAX;
    plan->started(plan->context, sampled->pid);
    for (uint64_t now_ns; (now_ns = clock_raw_ns()) < end_ns && os_is_alive(process);) {
        struct timespec rest = {.tv_nsec = (long)min_u64(end_ns - now_ns, LIVENESS_PERIOD_NS)};
        if (sigtimedwait(&endings, NULL, &rest) > 0)
            break;
    }
    *end = (ChildEnd){.time = clock_pair()};
    return true;
}

void sampled_add_to(const RunSampling *sampled, Profile *profile, bool final) {
    if (sampled->sampling && !sampling_add_to(sampled->sampling, profile))
        profile_warn(profile, UNAVAILABLE_CODE, 1, UNAVAILABLE_TEXT, "out of memory");
    if (sampled->sampling || sampled->off || !final)
        return;
    /* A profile of scopes is complete without samples, so it must still pass `report --strict`. */
    if (profile_has_rows(profile) || profile->has_memory)
        cli_say("warning: 1 x " UNAVAILABLE_TEXT "; --no-sample hides this [" UNAVAILABLE_CODE "]",
                sampled->refusal.message);
    else
        profile_warn(profile, UNAVAILABLE_CODE, 1, UNAVAILABLE_TEXT, sampled->refusal.message);
}

static int64_t cpu_samples(const Profile *profile) {
    int64_t samples = 0;
    if (profile->stacks[STACKS_CPU])
        profile_measure_total(profile->stacks[STACKS_CPU], &measure_samples, &samples);
    return samples;
}

bool sampled_only_waiting(const Profile *profile) {
    const Profile *waits = profile->stacks[STACKS_WAIT];
    int64_t waited_ns = 0;
    for (size_t i = 0; waits && i < waits->nodes.count; i++)
        waited_ns += waits->nodes.items[i].self_ns;
    return waited_ns > NOTICEABLE_WAIT_NS && cpu_samples(profile) < ENOUGH_SAMPLES;
}

SampledOutcome sampled_outcome(const RunSampling *sampled, const Profile *profile,
                               const char *program) {
    const Profile *cpu = profile->stacks[STACKS_CPU];
    int64_t samples = cpu_samples(profile);
    if (samples >= ENOUGH_SAMPLES)
        return SAMPLED_ENOUGH;
    bool waited = sampled_only_waiting(profile);
    if (cpu && profile_has_warning(cpu, "process_not_sampled"))
        return SAMPLED_ENOUGH; /* the warning says all */
    if (!waited && !sampled->pid)
        return samples ? SAMPLED_BRIEFLY : SAMPLED_NOTHING;
    cli_say("%s used hardly any CPU time%s", program,
            waited ? "; --samples wait shows where it waited" : "");
    return SAMPLED_ENOUGH;
}

void sampled_warn_quietly(const Profile *profile) {
    const Profile *stacks = profile->stacks[STACKS_CPU];
    for (size_t i = 0; stacks && i < stacks->warnings.count; i++) {
        const Warning *warning = &stacks->warnings.items[i];
        const char *code = profile_text(stacks, warning->code);
        if (strcmp(code, "process_not_sampled") == 0)
            cli_say("warning: %" PRIu64 " x %s [%s]", warning->count,
                    profile_text(stacks, warning->message), code);
    }
}

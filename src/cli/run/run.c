/* scopetab run: records a program and its children, then saves the profile and prints the table. */
#include "cli/run/run.h"

#include <errno.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/live/samples.h"
#include "cli/os/child.h"
#include "cli/os/streams.h"
#include "cli/os/watch.h"
#include "cli/run/program.h"
#include "cli/show.h"
#include "source/variables.h"

static bool group_prepare(Run *run, Error *error) {
    run->rank = rank_find();
    if (run->every.period_ns && !every_prepare(&run->every, run->output, run->rank, error))
        return false;
    /* Among the intervals, a file of the whole run, as `recover` writes, would count all twice. */
    bool one_file = run->output && !run->every.period_ns;
    char *output = one_file ? destination_find(run->output, run->rank, error) : NULL;
    bool ok = (!one_file || output) && group_join(&run->group, output, true, error);
    free(output);
    if (ok)
        guests_admit(&run->guests, run->group.folder);
    if (ok && !(group_check_room(&run->group, error) &&
                (setenv(GUESTS_VARIABLE, run->guests.name, 1) == 0 || error_memory(error)) &&
                environment_prepare(run->group.folder, &run->injection, error))) {
        group_abandon(&run->group);
        return false;
    }
    return ok;
}

static void file_released(void *context, const char *path) {
    const Run *run = context;
    if (path_has_extension(path, ".spool"))
        spool_retire(path, clock_pair());
    else if (run->sampled.sampling && path_has_extension(path, SAMPLES_REQUEST_EXTENSION))
        sampling_checkpoint(run->sampled.sampling);
}

/* The profile so far, or with `end` the whole one. It may be called while the program runs. */
static Profile *run_collect(Run *run, const ChildEnd *end, Error *error) {
    Death death = end ? (Death){end->pid, end->time} : (Death){0};
    guests_hear(&run->guests, run->group.folder);
    SnapshotSeries *series = run->every.period_ns ? &run->every.series : NULL;
    Profile *profile = group_snapshot(run->group.folder, end ? &death : NULL, series, error);
    if (profile)
        sampled_add_to(&run->sampled, profile, end != NULL);
    if (profile && end && end->signal)
        profile_warn(profile, "killed", 1,
                     "program ended by signal %d (%s); every call that had finished is counted",
                     end->signal, strsignal(end->signal));
    return profile;
}

static void interval_end(void *context) {
    Run *run = context;
    Error error;
    every_advance(&run->every, run_collect(run, NULL, &error), &error);
}

static void program_started(void *context, int64_t pid) {
    Run *run = context;
    sampled_start(&run->sampled, pid);
    run->every.timer =
        (Timer){.period_ns = run->every.period_ns, .act = interval_end, .context = run};
    if (run->every.period_ns && !timer_start(&run->every.timer))
        cli_say("cannot keep time for --every, so the run will be one interval: %s",
                strerror(errno));
}

/* Only the program's own end is reported to us. The watch sees its descendants end, or exec. */
static bool program_run(Run *run, ChildEnd *end, Error *error) {
    const char *output = run->group.output ? run->group.output : "";
    bool may_be_stdout = strncmp(output, "/dev/", 5) == 0 || strncmp(output, "/proc/", 6) == 0;
    Watch watch = {.folder = run->group.folder, .released = file_released, .context = run};
    watch_start(&watch);
    ChildPlan plan = {.keep_output = may_be_stdout, .started = program_started, .context = run};
    bool started = run->sampled.pid ? sampled_attend(&run->sampled, &plan, end, error)
                                    : child_run(run->program, &plan, end, error);
    timer_stop(&run->every.timer);
    sampled_stop(&run->sampled);
    watch_stop(&watch);
    return started;
}

/* Gives the exit status for a program that succeeded. */
static int run_finish(Run *run, const ChildEnd *end) {
    Error error;
    Profile *profile = run_collect(run, end, &error);
    if (!profile)
        cli_say("%s", error.message);
    bool intervals_saved = !profile || !run->every.period_ns || every_finish(&run->every, profile);
    Delivery delivery = profile ? output_deliver(run, profile) : (Delivery){0};
    profile_free(profile);
    if (!delivery.safe || !intervals_saved) {
        cli_say("nothing is lost: `scopetab recover -o FILE %s` saves the profile",
                run->group.folder);
        group_forget(&run->group);
        return EXIT_FAILED;
    }
    group_abandon(&run->group);
    return run->strict && delivery.warned ? cli_fail("--strict: there were warnings") : EXIT_DONE;
}

static int run_carry_out(Run *run) {
    Error error;
    streams_plug();
    bool preloaded = preload_check(run->program[0], &run->injection);
    if (!group_prepare(run, &error))
        return cli_fail("%s", error.message);
    sampled_prepare(&run->sampled, run->group.folder, preloaded);
    ChildEnd end = {.status = EXIT_FAILED};
    if (!program_run(run, &end, &error)) {
        group_abandon(&run->group);
        cli_say("%s", error.message);
        return end.status;
    }
    int status = run_finish(run, &end);
    if (end.signal)
        child_mirror_signal(end.signal);
    return end.status ? end.status : status;
}

int command_run(int argc, char **argv) {
    Run run;
    int status;
    if (request_read(&run, argc, argv, &status))
        status = run_carry_out(&run);
    every_free(&run.every);
    sampling_free(run.sampled.sampling);
    return status;
}

/* scopetab run: records a program and its children, then saves the profile and prints the table. */
#include <string.h>

#include "base/os/clock.h"
#include "base/os/quiet.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/os/child.h"
#include "cli/os/watch.h"
#include "cli/run/environment.h"
#include "cli/run/program.h"
#include "cli/show.h"
#include "collect/destination.h"
#include "collect/group.h"
#include "model/file/sctab.h"
#include "session/options.h"
#include "source/cuda/counters/counter_set.h"

typedef struct Run {
    const char *output;
    bool quiet, default_table;
    Injection injection;
    ReportOptions report;
    Rank rank;
    Group group;
} Run;

static bool set_include(void *target, const char *value, Error *error) {
    (void)target;
    return environment_add_pattern(true, value, error);
}

static bool set_exclude(void *target, const char *value, Error *error) {
    (void)target;
    return environment_add_pattern(false, value, error);
}

static const Option run_options[] = {
    {"output", "FILE",
     "Also save the profile. DIR/ gets one file a rank; among many ranks\n"
     "FILE becomes FILE.rank-N.sctab, and only rank 0 prints its table",
     OPTION_FIELD(Run, output, option_text), .letter = 'o', .common = true},
    {"quiet", NULL, "Print no table, only warnings", OPTION_FIELD(Run, quiet, option_flag),
     .letter = 'q', .common = true},
    {"memory", NULL, "Track malloc and free, and show the memory columns",
     OPTION_FIELD(Run, injection.memory, option_flag), .common = true},
    {"include", "PATTERN",
     "Of the instrumented functions, record only those whose name fits,\n"
     "as in '^sqlite3|parse'; may be repeated",
     .set = set_include},
    {"exclude", "PATTERN", "Leave out those whose name fits; their time goes to their callers",
     .set = set_exclude},
    {"no-preload", NULL, "Leave LD_PRELOAD alone; instrumented functions then need -lscopetab",
     OPTION_FIELD(Run, injection.preload, option_flag_off)},
    {"no-cuda", NULL, "Leave CUDA alone, as when the program has its own profiler",
     OPTION_FIELD(Run, injection.cuda, option_flag_off)},
    {0},
};

static const CommandLine command_line = {
    .command = "run",
    .usage = "Usage: scopetab run [OPTION...] -- PROGRAM [ARG...]\n\n"
             "Records the program and its children: their scopes, NVTX ranges, CUDA work, and\n"
             "functions built with -finstrument-functions. Prints the table on standard error,\n"
             "however the program ends, and exits as it did.\n",
    .details =
        "Environment:\n"
        "  A program that links libscopetab also records without `run` if one of the first two "
        "is set.\n"
        "  SCOPETAB_OUTPUT=FILE     Save the profile at exit, as -o does\n"
        "  SCOPETAB_REPORT=OPTIONS  Print the table at exit; 1 for the default one\n"
        "  SCOPETAB_CUDA=1          With either, also time CUDA work\n"
        "  SCOPETAB_SPOOL_DIR=DIR   Where a recording lives meanwhile (/dev/shm)\n"
        "  --include, --exclude and those from --timeline to --max-timeline have variables "
        "too:\n"
        "  SCOPETAB_EXCLUDE=PATTERN, SCOPETAB_TIMELINE=1, SCOPETAB_MAX_DEPTH=64 and so on.\n",
    .epilogue = "Examples:\n"
                "  scopetab run -- ./app\n"
                "  scopetab run --timeline -o app.sctab --view tree -- ./app input.txt\n"
                "  mpirun -n 4 scopetab run -o out/ -- ./app\n",
    .own = run_options,
    .stop_at_operand = true,
    .records = true,
};

/* Whatever is wrong with the request is said before the program starts. */
static bool request_check(Run *run, Error *error) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    RecordingSettings settings;
    run->default_table = !run->report.view && !run->report.format && !run->report.pytorch;
    if (run->injection.memory)
        run->report.columns |= COLUMNS_MEMORY;
    if (!report_resolve(&run->report, error) || !record_options_inherit(&options, error) ||
        !record_options_settle(&options, &settings, error))
        return false;
    if (report_uses_events(&run->report) && setenv("SCOPETAB_TIMELINE", "1", 1) != 0)
        return error_memory(error);
    if (run->injection.memory && !run->injection.preload)
        return error_set(error, "--memory needs LD_PRELOAD, which --no-preload leaves alone");
    if (options.counters && !run->injection.cuda)
        return error_set(error, "--counters needs CUDA, which --no-cuda turns off");
    if (!options.counters && (options.counter_kernels || options.counter_launches))
        return error_set(error, "--counter-kernels and --counter-launches need --counters");
    return !options.counters || counters_check(options.counters, error);
}

static bool group_prepare(Run *run, Error *error) {
    run->rank = rank_find();
    char *output = run->output ? destination_find(run->output, run->rank, error) : NULL;
    bool ok = (!run->output || output) && group_join(&run->group, output, true, error);
    free(output);
    if (ok && !(group_check_room(&run->group, error) &&
                environment_prepare(run->group.folder, &run->injection, error))) {
        group_abandon(&run->group);
        return false;
    }
    return ok;
}

static bool profile_has_rows(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (node->key.kind != NODE_ROOT)
            return true;
    return false;
}

static bool profile_has_unowned_work(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (kind_is_device_work(node->key.kind) &&
            profile->nodes.items[node->key.parent].key.kind == NODE_ROOT)
            return true;
    return false;
}

/* A CUDA program with no scopes would otherwise show one row, [unattributed], and no kernel. */
static void kernels_show(const Run *run, const Profile *profile) {
    ReportOptions options = run->report;
    options.view = "kernels";
    Report report;
    Error error;
    if (report_build(&report, profile, &options, &error)) {
        report.table.warnings.count = 0; /* they follow the main table */
        show_report(&report, (Destination){.stream = stderr});
        QuietWrites quiet = quiet_writes_begin();
        fputc('\n', stderr);
        quiet_writes_end(&quiet);
    }
    report_free(&report);
}

static bool profile_show(const Run *run, const Profile *profile) {
    if (run->default_table && profile_has_unowned_work(profile))
        kernels_show(run, profile);
    return show_profile(profile, &run->report, (Destination){.stream = stderr}) == EXIT_DONE;
}

/* True if the profile is safe: saved, or shown where no file was asked for. */
static bool profile_deliver(const Run *run, const Profile *profile, const char *program) {
    Error error;
    bool saved = !run->group.output || profile_save(profile, run->group.output, &error);
    bool rows = profile_has_rows(profile) || profile->has_memory;
    bool silent = run->quiet || (run->group.output && run->rank.number > 0);
    bool shown = true;
    if (rows && (!silent || !saved))
        shown = profile_show(run, profile);
    else
        show_warnings(profile, (Destination){0});
    if (!rows && !profile_has_warning(profile, "cuda_unavailable"))
        nothing_explain(program, &run->injection);
    if (!saved)
        cli_say("%s", error.message);
    return run->group.output ? saved : shown;
}

static void spool_released(const char *path) {
    if (path_has_extension(path, ".spool"))
        spool_retire(path, clock_pair());
}

/* Only the program's own end is reported to us. The watch sees when its descendants end, or exec.
 */
static bool program_run(const Run *run, char **argv, ChildEnd *end, Error *error) {
    const char *output = run->group.output ? run->group.output : "";
    bool may_be_stdout = strncmp(output, "/dev/", 5) == 0 || strncmp(output, "/proc/", 6) == 0;
    Watch watch = {.folder = run->group.folder, .released = spool_released};
    watch_start(&watch);
    bool started = child_run(argv, may_be_stdout, end, error);
    watch_stop(&watch);
    return started;
}

static bool run_finish(Run *run, const ChildEnd *end, const char *program) {
    Error error;
    Death death = {end->pid, end->time};
    Profile *profile = group_collect(run->group.folder, &death, &error);
    if (!profile)
        cli_say("%s", error.message);
    else if (end->signal)
        profile_warn(profile, "killed", 1,
                     "program ended by signal %d (%s); every call that had finished is counted",
                     end->signal, strsignal(end->signal));
    bool ok = profile && profile_deliver(run, profile, program);
    profile_free(profile);
    if (ok) {
        group_abandon(&run->group);
    } else {
        cli_say("nothing is lost: `scopetab recover -o FILE %s` saves the profile",
                run->group.folder);
        group_forget(&run->group);
    }
    return ok;
}

int command_run(int argc, char **argv) {
    Run run = {.injection = {.cuda = true, .preload = true}};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &run, &run.report, &status);
    if (first < 0)
        return status;
    if (first == argc)
        return cli_usage("run", "no program to run");
    if (!request_check(&run, &error))
        return cli_usage("run", "%s", error.message);
    preload_check(argv[first], &run.injection);
    if (!group_prepare(&run, &error))
        return cli_fail("%s", error.message);
    ChildEnd end;
    if (!program_run(&run, argv + first, &end, &error)) {
        group_abandon(&run.group);
        cli_say("%s", error.message);
        return end.status;
    }
    bool ok = run_finish(&run, &end, argv[first]);
    if (end.signal)
        child_mirror_signal(end.signal);
    return end.status ? end.status : ok ? EXIT_DONE : EXIT_FAILED;
}

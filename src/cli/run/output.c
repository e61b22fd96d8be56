/* What `scopetab run` saves and prints once its program has ended. */
#include <string.h>

#include "base/os/quiet.h"
#include "cli/cli.h"
#include "cli/run/program.h"
#include "cli/run/run.h"
#include "cli/save.h"
#include "cli/show.h"
#include "model/measure.h"
#include "view/samples.h"
#include "write/explain.h"

enum { ROWS_OF_SAMPLES_AFTER_SCOPES = 15, ROWS_OF_ALLOCATIONS = 15, SAMPLES_FOR_A_TABLE = 10 };

static bool profile_has_unowned_work(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (kind_is_device_work(node->key.kind) &&
            profile->nodes.items[node->key.parent].key.kind == NODE_ROOT)
            return true;
    return false;
}

/* Prints a table that another follows: without its warnings, and with a blank line after it. */
static bool earlier_table_show(Report *report) {
    size_t warnings = report->table.warnings.count;
    report->table.warnings.count = 0;
    bool shown = show_report(report, (Destination){.stream = stderr}) == EXIT_DONE;
    report->table.warnings.count = warnings;
    QuietWrites quiet = quiet_writes_begin();
    fputc('\n', stderr);
    quiet_writes_end(&quiet);
    return shown;
}

static void preface_show(const Profile *profile, const ReportOptions *options) {
    Report report;
    Error error;
    if (report_build(&report, profile, options, &error))
        earlier_table_show(&report);
    report_free(&report);
}

/* The table of scopes and then that of samples, if the options suit both. Warnings come last. */
static bool with_samples_show(Report *scopes, const Profile *profile) {
    ReportOptions options = *scopes->options;
    options.samples = SAMPLES_CPU;
    options.limit = options.limit_given ? options.limit : ROWS_OF_SAMPLES_AFTER_SCOPES;
    Report samples;
    Error error;
    bool built = report_build(&samples, profile, &options, &error);
    bool shown = !built || earlier_table_show(scopes);
    shown &= show_report(built ? &samples : scopes, (Destination){.stream = stderr}) == EXIT_DONE;
    report_free(&samples);
    return shown;
}

/* A CUDA program with no scopes would otherwise show one row, [unattributed], and no kernel. */
static void kernels_show(const Run *run, const Profile *profile) {
    ReportOptions options = run->report;
    options.view = "kernels";
    preface_show(profile, &options);
}

/* Shares of a handful of samples are noise, which is not worth a table beside the scopes' own. */
static bool has_enough_samples(const Profile *stacks) {
    int64_t samples;
    return profile_measure_total(stacks, &measure_samples, &samples) &&
           samples >= SAMPLES_FOR_A_TABLE;
}

/* A view may add warnings of its own to the profile's, so this reports whether there were any. */
static bool main_table_show(const Run *run, const Profile *profile, bool *warned) {
    Report report;
    Error error;
    ReportOptions options = run->report;
    options.samples_follow = strcmp(options.format, "table") == 0 && profile_has_rows(profile) &&
                             samples_on_offer(profile, &options) &&
                             has_enough_samples(profile->stacks[STACKS_CPU]);
    bool built = report_build(&report, profile, &options, &error);
    if (!built)
        cli_say("%s", error.message);
    bool shown =
        built && (options.samples_follow
                      ? with_samples_show(&report, profile)
                      : show_report(&report, (Destination){.stream = stderr}) == EXIT_DONE);
    *warned |= report.table.warnings.count > 0;
    report_free(&report);
    return shown;
}

static void first_finding_show(const Run *run, const Profile *profile) {
    if (strcmp(run->report.format, "table") != 0 || run->report.pytorch)
        return;
    ReportOptions options = run->report;
    options.thread = NULL;
    ExplainReport report = {.options = &options};
    Error error;
    if (explain_add(&report, profile, &error) && explain_finish(&report, &error)) {
        QuietWrites quiet = quiet_writes_begin();
        explain_print_first(&report, stderr);
        quiet_writes_end(&quiet);
    }
    explain_free(&report);
}

/* After a crash, or a hang that a signal has ended, this is what --keep-last was for. */
static void open_scopes_show(const Profile *profile) {
    ReportOptions options = {.view = "open"};
    Error error;
    if (report_resolve(&options, &error))
        preface_show(profile, &options);
}

/* With no scopes, this is all that --memory has to show beyond its totals. */
static void allocations_show(const Run *run, const Profile *profile) {
    ReportOptions options = run->report;
    options.view = "allocations";
    options.limit = options.limit_given ? options.limit : ROWS_OF_ALLOCATIONS;
    options.samples_follow = true; /* the next table has the process's totals */
    preface_show(profile, &options);
}

/* For a program that hardly ran, where it waited is the answer. */
static void waits_show(const Run *run, const Profile *profile) {
    ReportOptions options = run->report;
    options.samples = SAMPLES_WAIT;
    options.limit = options.limit_given ? options.limit : ROWS_OF_SAMPLES_AFTER_SCOPES;
    Error error;
    if (report_resolve(&options, &error))
        preface_show(profile, &options);
}

static bool tables_show(const Run *run, const Profile *profile, bool *warned) {
    if (run->default_table && run->report.samples == SAMPLES_UNASKED &&
        profile->stacks[STACKS_HEAP] && !profile_has_rows(profile))
        allocations_show(run, profile);
    if (run->default_table && profile_has_unowned_work(profile))
        kernels_show(run, profile);
    if (run->default_table && getenv("SCOPETAB_KEEP_LAST") &&
        profile_has_warning(profile, "killed") && profile_has_warning(profile, "open_scope"))
        open_scopes_show(profile);
    return main_table_show(run, profile, warned);
}

Delivery output_deliver(const Run *run, const Profile *profile) {
    Error error;
    const char *path = run->group.output;
    bool saved = !path || recording_save(profile, path, &run->page, &error);
    bool rows =
        profile_has_rows(profile) || profile->has_memory ||
        profile_has_rows(
            profile->stacks[run->report.samples == SAMPLES_WAIT ? STACKS_WAIT : STACKS_CPU]);
    bool silent = run->quiet || (run->output && run->rank.number > 0);
    bool shown = true, warned = profile->warnings.count > 0;
    if (!silent && run->default_table && run->report.samples == SAMPLES_UNASKED &&
        !profile_has_rows(profile) && sampled_only_waiting(profile))
        waits_show(run, profile);
    if (rows && (!silent || !saved))
        shown = tables_show(run, profile, &warned);
    else
        show_warnings(profile, (Destination){0});
    if (silent && saved)
        sampled_warn_quietly(profile);
    if (!profile_has_rows(profile) && !profile->has_memory && run->report.samples != SAMPLES_WAIT &&
        !profile_has_warning(profile, "cuda_unavailable"))
        nothing_explain(run->program[0], &run->injection,
                        sampled_outcome(&run->sampled, profile, run->program[0]));
    if (shown && !silent)
        first_finding_show(run, profile);
    if (!saved)
        cli_say("%s", error.message);
    return (Delivery){.safe = path ? saved : shown, .warned = warned};
}

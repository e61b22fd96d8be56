/* The steps of every report: narrow the profile, build the view, write the format. */
#include "write/report.h"

#include <string.h>

#include "view/samples.h"
#include "view/select.h"
#include "view/tally/footer.h"
#include "view/window.h"

const Format formats[] = {
#define FORMAT(name, extension, flags, summary) {#name, extension, summary, flags, write_##name},
#include "write/formats.def" // NOLINT(readability-duplicate-include)
#undef FORMAT
    {NULL, NULL, NULL, 0, NULL},
};

const Format *format_find(const char *name, Error *error) {
    for (const Format *format = formats; format->name; format++)
        if (!name || strcmp(name, format->name) == 0)
            return format;
    error_format(error, "unknown format '%.100s'; the formats are", name);
    for (const Format *format = formats; format->name; format++)
        error_format(error, "%s%s %s", error->message, format == formats ? "" : ",", format->name);
    return NULL;
}

bool report_resolve(ReportOptions *options, Error *error) {
    const View *view = view_find(options->view, error);
    const Format *format = view ? format_find(options->format, error) : NULL;
    if (!format || !samples_check(options, view, error))
        return false;
    if ((view->flags & VIEW_NEEDS_NAME) && !options->name)
        return error_set(error, "the %s view needs --name NAME", view->name);
    if (!(view->flags & VIEW_NEEDS_NAME) && options->name)
        return error_set(error, "--name is for the callers and callees views; --filter picks rows");
    options->view = view->name;
    options->format = format->name;
    if (!options->limit_given && (format->flags & FORMAT_FOR_PEOPLE))
        options->limit = options_rules(options)->default_limit;
    return true;
}

static bool rows_use_events(const ReportOptions *options) {
    Error unused;
    return options->device_span || (view_find(options->view, &unused)->flags & VIEW_NEEDS_EVENTS) ||
           (format_find(options->format, &unused)->flags & FORMAT_USES_EVENTS);
}

bool report_uses_events(const ReportOptions *options) {
    return window_given(options) || rows_use_events(options);
}

/* Makes a step's result the report's profile. NULL, from a step that failed, gives false. */
static bool adopt(Report *report, Profile *narrowed) {
    profile_free(report->narrowed);
    report->profile = report->narrowed = narrowed;
    return narrowed != NULL;
}

/* Figures that are worked out from events must not count the time before the kept ones as idle. */
static bool is_windowed(const Profile *profile, const ReportOptions *options) {
    Error unused;
    bool from_events =
        options->device_span || (view_find(options->view, &unused)->flags & VIEW_NEEDS_EVENTS);
    return window_given(options) ||
           (from_events && profile->timeline.kept && window_kept_from_ns(profile));
}

static bool narrow(Report *report, bool keep_events, Error *error) {
    const ReportOptions *options = report->options;
    if ((window_given(options) || options->device_span) && !report->profile->timeline.kept)
        return error_set(error,
                         "%s needs events, and this profile has none: record it with --timeline",
                         window_given(options) ? "choosing steps or times" : "--device-time span");
    if (is_windowed(report->profile, options))
        return adopt(report, window_select(report->profile, options, keep_events, error));
    return !options->thread ||
           adopt(report, threads_select(report->profile, options->thread, error));
}

bool report_narrow(Report *report, Error *error) {
    bool sampled = profile_has_rows(report->profile->stacks[STACKS_CPU]) ||
                   profile_has_rows(report->profile->stacks[STACKS_WAIT]);
    if (!narrow(report, true, error))
        return false;
    Profile *cut = window_given(report->options) ? report->narrowed : NULL;
    return !sampled || !cut || cut->stacks[STACKS_CPU] || cut->stacks[STACKS_WAIT] ||
           profile_warn(
               cut, "samples_left_out", 1,
               "profile saved without its samples, which cannot be cut to steps or times") ||
           error_memory(error);
}

bool report_focus(Report *report, Error *error) {
    const Profile *chosen = samples_choose(report->profile, report->options, error);
    if (!chosen)
        return false;
    if (chosen != report->profile)
        report->sampled = report->profile;
    report->profile = chosen;
    /* A window's events take as much memory again, and the plain tables never read them. */
    const View *view = view_find(report->options->view, error);
    return view && narrow(report,
                          !(view->flags & VIEW_SHOWS_SAMPLES) || !(view->flags & VIEW_ARRANGES) ||
                              rows_use_events(report->options),
                          error);
}

/* Warnings and memory are those of the whole recording, whichever part of it the rows show. */
static void whole_describe(Report *report, const Profile *whole, const Format *format) {
    const ReportOptions *options = report->options;
    if (report->sampled)
        table_add_warnings(&report->table, whole);
    if (format->flags & FORMAT_NO_ROWS)
        return;
    if (is_windowed(whole, options))
        window_note_kept(&report->table, whole, options);
    if (options->samples_follow)
        return;
    if (report->sampled)
        footer_add_memory(&report->table, whole);
    else if (samples_on_offer(whole, options))
        table_add_note(&report->table, "--samples cpu shows the functions that were sampled.");
}

bool report_build(Report *report, const Profile *profile, const ReportOptions *options,
                  Error *error) {
    *report = (Report){.options = options, .profile = profile};
    const Format *format = format_find(options->format, error);
    if (!format || !report_focus(report, error))
        return false;
    if (format->flags & FORMAT_NO_ROWS)
        table_add_warnings(&report->table, report->profile);
    else if (!view_build(report->profile, options, &report->table, error))
        return false;
    whole_describe(report, profile, format);
    return !report->table.failed || error_memory(error);
}

bool report_write(const Report *report, FILE *out, Error *error) {
    const Format *format = format_find(report->options->format, error);
    if (!format)
        return false;
    if (report->table.failed)
        return error_memory(error);
    if ((format->flags & FORMAT_NO_ROWS) && !report->profile)
        return error_set(error, "the %s format is for profiles, not for this table", format->name);
    /* One lock keeps other threads' output from between the lines, and makes each write cheaper. */
    flockfile(out);
    bool ok = (report->write ? report->write : format->write)(report, out, error);
    funlockfile(out);
    return ok;
}

void report_free(Report *report) {
    table_free(&report->table);
    profile_free(report->narrowed);
    *report = (Report){0};
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcmp(dot, extension) == 0;
}

void format_follow_path(ReportOptions *options, const char *path) {
    for (const Format *format = formats; format->name && !options->format; format++)
        if (format->extension && path_has_extension(path, format->extension))
            options->format = format->name;
}

/* Beginning a session, for sctab_start or because the environment asks for one. */
#include <errno.h>

#include "base/os/users_stderr.h"
#include "collect/destination.h"
#include "record/recorder.h"
#include "session/options.h"
#include "session/state.h"
#include "write/report.h"

static bool output_prepare(const char *output, Rank rank, Error *error) {
    char *path = destination_find(output, rank, error);
    if (path && *session.outer.folder) {
        session.output = path;
        return true;
    }
    bool ok = path && group_join(&session.own, path, false, error);
    free(path);
    return ok;
}

bool session_begin(sctab_options *options, bool implicit, Error *error) {
    session_watch_forks();
    Rank rank = rank_find();
    RecordingSettings settings = {.rank = rank.number, .clock_ns = session.clock_ns};
    if (!settings.clock_ns && !clock_ticks_usable())
        settings.clock_ns = clock_raw_ns;
    if ((session.asked && !record_options_inherit(options, error)) ||
        !record_options_settle(options, &settings, error) ||
        (options->output && !output_prepare(options->output, rank, error)))
        return false;
    session_place(&settings);
    if (session_begin_recording(&settings, !implicit, error)) {
        session.implicit = implicit;
        return true;
    }
    if (*session.own.folder)
        group_abandon(&session.own);
    free(session.output);
    session.output = NULL;
    return false;
}

void session_use_clock(uint64_t (*clock_ns)(void)) {
    session.clock_ns = clock_ns;
}

static bool outer_join(const char *run_folder, const char *output, Error *error) {
    if (run_folder && *run_folder) {
        snprintf(session.outer.folder, sizeof session.outer.folder, "%s", run_folder);
        const char *guests = secure_getenv(GUESTS_VARIABLE);
        snprintf(session.guests, sizeof session.guests, "%s", guests ? guests : "");
        return true;
    }
    char *path = output && *output ? destination_find(output, rank_find(), error) : NULL;
    bool ok = !output || !*output || (path && group_join(&session.outer, path, false, error));
    free(path);
    return ok;
}

/* Reads SCOPETAB_REPORT. A mistake in it is reported now, and the default table is printed at exit.
 */
static void report_prepare(sctab_options *options) {
    if (!variable_is_set("SCOPETAB_REPORT"))
        return;
    const char *text = secure_getenv("SCOPETAB_REPORT");
    text = text && strcmp(text, "1") != 0 ? text : "";
    ReportOptions report = {0};
    Arena words = {0};
    Error error;
    if (!options_parse(&report, text, &words, &error) || !report_resolve(&report, &error)) {
        users_stderr_say("SCOPETAB_REPORT: %s; the default table will be printed", error.message);
        text = "";
    } else if (report_uses_events(&report)) {
        options->flags |= SCTAB_TIMELINE;
    }
    session.report = strdup(text);
    arena_free(&words);
}

void session_start_from_environment(void) {
    static bool done;
    if (LOAD(done) || EXCHANGE(done, true) ||
        !(variable_is_set(RUN_VARIABLE) || variable_is_set("SCOPETAB_OUTPUT") ||
          variable_is_set("SCOPETAB_REPORT")))
        return;
    int programs_errno = errno;
    Error error;
    sctab_options options = SCTAB_OPTIONS_INIT;
    SessionHold hold = session_lock();
    report_prepare(&options);
    session.asked = true;
    bool ok = outer_join(secure_getenv(RUN_VARIABLE), secure_getenv("SCOPETAB_OUTPUT"), &error) &&
              session_begin(&options, true, &error);
    if (!ok) {
        session_complain(&error, true);
        session.asked = false;
        if (session.outer.output)
            group_abandon(&session.outer);
    }
    session_unlock(hold);
    if (ok)
        sources_start(&(SourceStart){.options = &options});
    errno = programs_errno;
}

void session_start_source(const Source *source) {
    Error ignored; /* the start has reported it */
    sctab_options options = SCTAB_OPTIONS_INIT;
    SessionHold hold = session_lock();
    bool start = session.running && (!session.asked || record_options_inherit(&options, &ignored));
    session_unlock(hold);
    if (start)
        source->start(&(SourceStart){.options = &options});
}

/* Priority 101 is the first that a program may use, so this runs before its constructors. */
__attribute__((constructor(101))) static void library_load(void) {
    session_start_from_environment();
}

/* The session and the life of the process: a start that the environment asks for, fork, and exit.
 */
#include <errno.h>
#include <unistd.h>

#include "collect/destination.h"
#include "record/recorder.h"
#include "session/options.h"
#include "session/state.h"
#include "source/cuda/cuda.h"
#include "write/report.h"

static void complain(const Error *error) {
    fprintf(stderr, "scopetab: %s\n", error->message);
}

/* Other libraries' handlers may run between ours, and in the child they must not reach the parent's
 * spool. So all of that time counts as own work. */
static Hold fork_hold;

static void fork_prepare(void) {
    Hold hold = session_lock();
    fork_hold = hold;
}

static void fork_parent(void) {
    session_unlock(fork_hold);
}

/* A child whose group has already been written gets a file of its own. */
static void group_follow(Group *group) {
    if (!group->output || group_join_forked(group))
        return;
    Error error;
    char *output = destination_variant(group->output, "", getpid());
    group_forget(group);
    if (output && !group_join(group, output, false, &error))
        complain(&error);
    free(output);
}

void session_adopt(void) {
    int programs_errno = errno;
    bool paused = recorder_is_paused();
    session.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    session.pid = getpid();
    recorder_forked();
    cuda_forked();
    group_follow(&session.outer);
    group_follow(&session.own);
    char *output = session.output ? destination_variant(session.output, "", getpid()) : NULL;
    free(session.output);
    session.output = output;
    if (session.running) {
        Error error;
        RecordingSettings settings = session.recording->settings;
        settings.forked = true;
        session_place(&settings);
        /* If the parent records, the child makes its spool now: later it may have become another
         * user. */
        bool now = session.recording->spool != NULL;
        recording_disown(session.recording);
        session.recording = NULL;
        session.running = false;
        if ((now && session_begin_recording(&settings, true, &error)) ||
            session_begin_recording(&settings, false, &error))
            recorder_set_paused(paused);
        else
            complain(&error);
    }
    errno = programs_errno;
}

static void fork_child(void) {
    session_adopt();
    pthread_mutex_lock(&session.lock);
    session_unlock(fork_hold);
}

static void fork_handlers_add(void) {
    STORE(session.pid, getpid());
    pthread_atfork(fork_prepare, fork_parent, fork_child);
}

void session_watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fork_handlers_add);
}

static bool outer_join(const char *run_folder, const char *output, Error *error) {
    if (run_folder && *run_folder) {
        snprintf(session.outer.folder, sizeof session.outer.folder, "%s", run_folder);
        return true;
    }
    char *path = output && *output ? destination_find(output, rank_find(), error) : NULL;
    bool ok = !output || !*output || (path && group_join(&session.outer, path, false, error));
    free(path);
    return ok;
}

static bool variable_is_set(const char *name) {
    const char *text = secure_getenv(name);
    return text && *text && strcmp(text, "0") != 0;
}

/* A mistake in the options is told now, and the run still gets its table. */
static void report_prepare(sctab_options *options) {
    if (!variable_is_set("SCOPETAB_REPORT"))
        return;
    const char *text = secure_getenv("SCOPETAB_REPORT");
    text = text && strcmp(text, "1") != 0 ? text : "";
    ReportOptions report = {0};
    Arena words = {0};
    Error error;
    if (!options_parse(&report, text, &words, &error) || !report_resolve(&report, &error)) {
        fprintf(stderr, "scopetab: SCOPETAB_REPORT: %s; the default table will be printed\n",
                error.message);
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
    Hold hold = session_lock();
    report_prepare(&options);
    session.asked = true;
    bool ok = outer_join(secure_getenv(RUN_VARIABLE), secure_getenv("SCOPETAB_OUTPUT"), &error) &&
              session_begin(&options, true, &error);
    if (!ok) {
        fprintf(stderr, "scopetab: not recording: %s\n", error.message);
        session.asked = false;
        if (session.outer.output)
            group_abandon(&session.outer);
    }
    session_unlock(hold);
    /* Under `run` the driver calls session_attach_cuda, so other programs never load CUDA. */
    if (ok && !variable_is_set(RUN_VARIABLE) &&
        (options.counters || variable_is_set("SCOPETAB_CUDA"))) {
        STORE(session.cuda_in_use, true);
        cuda_start(&options);
    }
    errno = programs_errno;
}

void session_attach_cuda(void) {
    session_start_from_environment();
    Error ignored; /* the start has reported it */
    sctab_options options = SCTAB_OPTIONS_INIT;
    Hold hold = session_lock();
    session.cuda_in_use = true;
    bool start = session.running && (!session.asked || record_options_inherit(&options, &ignored));
    session_unlock(hold);
    if (start)
        cuda_start(&options);
}

/* Priority 101 is the first that a program may use: before its constructors, after its destructors.
 */
__attribute__((constructor(101))) static void library_load(void) {
    session_start_from_environment();
}

__attribute__((destructor(101))) static void library_unload(void) {
    if (LOAD(session.pid) != getpid())
        return; /* there has been no session, or it is a parent's */
    cuda_stop();
    Error error;
    Hold hold = session_lock();
    bool ours_to_write = session.output || session.own.output || session.outer.output;
    Recording *recording = session.recording;
    /* Under `run`, recording goes on for the destructors of libraries that come after ours. */
    if (session.running && !ours_to_write && recording->spool)
        session_end_recording(recording);
    if (session.running && ours_to_write && !session_stop(&error))
        complain(&error);
    if (recording && recording->failure)
        fprintf(stderr, "scopetab: process %d could not record in %s: %s\n", (int)getpid(),
                *recording->settings.folder ? recording->settings.folder : "memory",
                strerror(recording->failure));
    if (session.outer.output && !group_leave(&session.outer, &error))
        complain(&error);
    if (session.report && recording && recording->spool && ACQUIRE(recording->spool->trees) &&
        sctab_print(NULL, stderr, session.report) != 0)
        fprintf(stderr, "scopetab: SCOPETAB_REPORT: %s\n", sctab_error());
    session_unlock(hold);
}

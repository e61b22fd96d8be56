/* The session's recordings: beginning one, ending one, and reading or saving it. */
#include "session/state.h"

#include "base/os/users_stderr.h"
#include "collect/collect.h"
#include "model/file/sctab.h"
#include "record/recorder.h"

Session session = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

bool session_is_under_run(void) {
    return *session.outer.folder && !session.outer.output;
}

void session_complain(const Error *error, bool lost) {
    const char *folder = session_is_under_run() ? session.outer.folder : NULL;
    bool noted = lost ? note_process_lost(folder, session.guests, error->message)
                      : note_leave(folder, session.guests, "library_error", error->message);
    if (!noted)
        users_stderr_say("%s%s", lost ? "not recording: " : "", error->message);
}

void session_end_recording(Recording *recording) {
    Spool *spool = recording_settle(recording);
    if (spool && !spool->ended) {
        spool->end = recording_pair(recording);
        PUBLISH(spool->ended, 1);
    }
}

bool session_begin_recording(const RecordingSettings *settings, bool now, Error *error) {
    Recording *recording = recording_new(settings);
    if (!recording)
        return error_memory(error);
    if (now && !recording_spool(recording)) {
        error_format(error, "cannot record in %s: %s",
                     *settings->folder ? settings->folder : "memory", strerror(recording->failure));
        recording_release(recording);
        return false;
    }
    recorder_switch(recording);
    if (session.recording)
        session_end_recording(session.recording);
    recording_release(session.recording);
    session.recording = recording;
    STORE(session.running, true);
    return true;
}

Profile *session_snapshot(SnapshotSeries *series, Error *error) {
    if (!session.recording) {
        error_format(error, "no session has been started");
        return NULL;
    }
    const Spool *spool =
        session.running ? recording_spool(session.recording) : session.recording->spool;
    if (spool)
        return spool_collect(&(SpoolSource){spool, spool->size_bytes, true,
                                            session.recording->settings.clock_ns, NULL, NULL,
                                            series},
                             error);
    Profile *empty = profile_new();
    if (!empty)
        (void)error_memory(error);
    return empty;
}

bool session_stop(Error *error) {
    recorder_switch(NULL);
    session_end_recording(session.recording);
    STORE(session.running, false);
    bool ok = !*session.own.folder || group_leave(&session.own, error);
    const Recording *recording = session.recording;
    /* A child that recorded nothing leaves no file. */
    if (session.output && recording->spool &&
        (!recording->settings.forked || ACQUIRE(recording->spool->trees))) {
        Profile *profile = session_snapshot(NULL, error);
        ok = profile && profile_save(profile, session.output, error);
        profile_free(profile);
    }
    free(session.output);
    session.output = NULL;
    return ok;
}

void session_place(RecordingSettings *settings) {
    const SpoolGroup *group = *session.outer.folder ? &session.outer : &session.own;
    memcpy(settings->folder, group->folder, sizeof settings->folder);
    memcpy(settings->guests, session.guests, sizeof settings->guests);
}

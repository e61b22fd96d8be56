/* The public functions that start, pause, reset, read and stop the session. */
#include <unistd.h>

#include "base/last_error.h"
#include "base/sized.h"
#include "record/recorder.h"
#include "session/state.h"

static int session_finish(SessionHold hold, bool ok, const Error *error) {
    int result = ok ? 0 : last_error_set(error);
    session_unlock(hold);
    return result;
}

int sctab_start(const sctab_options *options) {
    session_start_from_environment();
    Error error;
    sctab_options copy = SCTAB_OPTIONS_INIT;
    sources_flush();
    SessionHold hold = session_lock();
    bool ok =
        !options ||
        sized_copy(&copy, sizeof copy, options, SIZE_THROUGH(sctab_options, counter_launches)) ||
        error_set(&error, "the options' size is wrong, or they set a field that this release does "
                          "not know; start from SCTAB_OPTIONS_INIT");
    const sctab_options programs_options = copy;
    ok = ok &&
         (!session.running || session.implicit ||
          error_set(&error, "a session is already running")) &&
         session_begin(&copy, false, &error);
    int result = session_finish(hold, ok, &error);
    if (ok)
        sources_start(&(SourceStart){&copy, &programs_options});
    return result;
}

static bool session_check_running(Error *error) {
    return session.running || error_set(error, "no session is running");
}

int sctab_stop(void) {
    Error error;
    sources_stop();
    SessionHold hold = session_lock();
    return session_finish(hold, session_check_running(&error) && session_stop(&error), &error);
}

static int session_set_paused(bool paused) {
    Error error;
    SessionHold hold = session_lock();
    bool ok = session_check_running(&error);
    if (ok) {
        recording_spool(session.recording);
        recorder_set_paused(paused);
    }
    return session_finish(hold, ok, &error);
}

int sctab_pause(void) {
    return session_set_paused(true);
}

int sctab_resume(void) {
    return session_set_paused(false);
}

static bool session_reset(Error *error) {
    bool paused = recorder_is_paused();
    Recording *earlier = recorder_acquire();
    bool ok = session_begin_recording(&earlier->settings, true, error);
    if (ok && earlier->spool && *earlier->path)
        unlink(earlier->path);
    recording_release(earlier);
    recorder_set_paused(paused);
    return ok;
}

int sctab_reset(void) {
    Error error;
    sources_flush();
    SessionHold hold = session_lock();
    int result =
        session_finish(hold, session_check_running(&error) && session_reset(&error), &error);
    if (result == 0)
        sources_were_reset();
    return result;
}

sctab_profile *sctab_snapshot(void) {
    Error error;
    sources_flush();
    SessionHold hold = session_lock();
    Profile *profile = session_snapshot(NULL, &error);
    session_finish(hold, profile != NULL, &error);
    return (sctab_profile *)profile;
}

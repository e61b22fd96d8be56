/* Starting, pausing, resetting, reading and stopping the session. */
#include <unistd.h>

#include "base/last_error.h"
#include "base/sized.h"
#include "collect/collect.h"
#include "collect/destination.h"
#include "model/file/sctab.h"
#include "record/recorder.h"
#include "session/options.h"
#include "session/state.h"
#include "source/cuda/cuda.h"

Session session = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

Hold session_lock(void) {
    Hold hold = {.outermost = thread_own_work_begin()};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &hold.cancel_state);
    if (LOAD(session.pid) && LOAD(session.pid) != getpid())
        session_adopt(); /* the child was made without the fork handlers */
    pthread_mutex_lock(&session.lock);
    return hold;
}

void session_unlock(Hold hold) {
    pthread_mutex_unlock(&session.lock);
    pthread_setcancelstate(hold.cancel_state, NULL);
    thread_own_work_end(hold.outermost);
}

static int session_finish(Hold hold, bool ok, const Error *error) {
    int result = ok ? 0 : last_error_set(error);
    session_unlock(hold);
    return result;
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

static Profile *snapshot_take(Error *error) {
    if (!session.recording) {
        error_format(error, "no session has been started");
        return NULL;
    }
    const Spool *spool =
        session.running ? recording_spool(session.recording) : session.recording->spool;
    if (spool)
        return spool_collect(&(SpoolSource){spool, spool->size_bytes, true,
                                            session.recording->settings.clock_ns, NULL, NULL},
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
        Profile *profile = snapshot_take(error);
        ok = profile && profile_save(profile, session.output, error);
        profile_free(profile);
    }
    free(session.output);
    session.output = NULL;
    return ok;
}

void session_place(RecordingSettings *settings) {
    const Group *group = *session.outer.folder ? &session.outer : &session.own;
    memcpy(settings->folder, group->folder, sizeof settings->folder);
}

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

int sctab_start(const sctab_options *options) {
    session_start_from_environment();
    Error error;
    sctab_options copy = SCTAB_OPTIONS_INIT;
    cuda_flush();
    Hold hold = session_lock();
    bool ok =
        !options ||
        sized_copy(&copy, sizeof copy, options, SIZE_THROUGH(sctab_options, counter_launches)) ||
        error_set(&error, "the options' size is wrong, or they set a field that this release does "
                          "not know; start from SCTAB_OPTIONS_INIT");
    bool wants_cuda = copy.flags & SCTAB_CUDA || copy.counters;
    ok = ok &&
         (!session.running || session.implicit ||
          error_set(&error, "a session is already running")) &&
         session_begin(&copy, false, &error);
    bool cuda = ok && (wants_cuda || session.cuda_in_use);
    int result = session_finish(hold, ok, &error);
    if (cuda)
        cuda_start(&copy);
    return result;
}

static bool session_check_running(Error *error) {
    return session.running || error_set(error, "no session is running");
}

int sctab_stop(void) {
    Error error;
    cuda_stop();
    Hold hold = session_lock();
    return session_finish(hold, session_check_running(&error) && session_stop(&error), &error);
}

static int session_set_paused(bool paused) {
    Error error;
    Hold hold = session_lock();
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
    cuda_flush();
    Hold hold = session_lock();
    int result =
        session_finish(hold, session_check_running(&error) && session_reset(&error), &error);
    if (result == 0)
        cuda_was_reset();
    return result;
}

sctab_profile *sctab_snapshot(void) {
    Error error;
    cuda_flush();
    Hold hold = session_lock();
    Profile *profile = snapshot_take(&error);
    session_finish(hold, profile != NULL, &error);
    return (sctab_profile *)profile;
}

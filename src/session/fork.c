/* The session's lock, and how the child of a fork takes the session over. */
#include <errno.h>
#include <unistd.h>

#include "collect/destination.h"
#include "record/recorder.h"
#include "session/state.h"

/* A child whose group has already been written gets a file of its own. */
static void group_follow(SpoolGroup *group) {
    if (!group->output || group_join_forked(group))
        return;
    Error error;
    char *output = destination_variant(group->output, "", getpid());
    group_forget(group);
    if (output && !group_join(group, output, false, &error))
        session_complain(&error, true);
    free(output);
}

/* In a new child, as own work but without the lock: carries the parent's session on as its own. */
static void session_adopt(void) {
    int programs_errno = errno;
    bool paused = recorder_is_paused();
    session.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    session.pid = getpid();
    recorder_forked();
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
        /* The child makes its spool now if the parent records, or if it is root and its group takes
         * no guests: later it may have become a user who cannot. */
        bool now =
            session.recording->spool || (*settings.folder && !*settings.guests && geteuid() == 0);
        recording_disown(session.recording);
        session.recording = NULL;
        session.running = false;
        if ((now && session_begin_recording(&settings, true, &error)) ||
            session_begin_recording(&settings, false, &error))
            recorder_set_paused(paused);
        else
            session_complain(&error, true);
    }
    sources_forked(session.running);
    errno = programs_errno;
}

SessionHold session_lock(void) {
    SessionHold hold = {.outermost = thread_own_work_begin()};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &hold.cancel_state);
    if (LOAD(session.pid) && LOAD(session.pid) != getpid())
        session_adopt(); /* the child was made without the fork handlers */
    pthread_mutex_lock(&session.lock);
    return hold;
}

void session_unlock(SessionHold hold) {
    pthread_mutex_unlock(&session.lock);
    pthread_setcancelstate(hold.cancel_state, NULL);
    thread_own_work_end(hold.outermost);
}

/* The lock is held from before a fork to after it. Other libraries' fork handlers may run
 * meanwhile, and since the hooks ignore the lock's holder, those in the child cannot write to the
 * parent's spool. */
static SessionHold fork_hold;

static void fork_prepare(void) {
    SessionHold hold = session_lock();
    fork_hold = hold;
}

static void fork_parent(void) {
    session_unlock(fork_hold);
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

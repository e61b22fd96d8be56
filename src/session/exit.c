/* What the session does when the process exits. */
#include <unistd.h>

#include "base/os/users_stderr.h"
#include "session/state.h"

/* Priority 101 is the last that a program may use, so this runs after its destructors. */
__attribute__((destructor(101))) static void library_unload(void) {
    if (LOAD(session.pid) != getpid())
        return; /* there has been no session, or it is a parent's */
    sources_stop();
    Error error;
    SessionHold hold = session_lock();
    bool ours_to_write = session.output || session.own.output || session.outer.output;
    Recording *recording = session.recording;
    /* Under `run`, recording goes on for the destructors of libraries that come after ours. */
    if (session.running && !ours_to_write && recording->spool)
        session_end_recording(recording);
    if (session.running && ours_to_write && !session_stop(&error))
        session_complain(&error, false);
    /* Under `run`, the recorder has left a note. */
    if (recording && recording->failure && !session_is_under_run())
        users_stderr_say("process %d could not record in %s: %s", (int)getpid(),
                         *recording->settings.folder ? recording->settings.folder : "memory",
                         strerror(recording->failure));
    if (session.outer.output && !group_leave(&session.outer, &error))
        session_complain(&error, false);
    /* SCOPETAB_REPORT asks for this on standard error, wherever the program has pointed that. */
    if (session.report && recording && recording->spool && ACQUIRE(recording->spool->trees) &&
        sctab_print(NULL, stderr, session.report) != 0)
        users_stderr_say("SCOPETAB_REPORT: %s", sctab_error());
    session_unlock(hold);
}

/* All that a source may ask of the session that hosts it. session/ defines these functions, so
 * that no source needs to include it. */
#ifndef SOURCE_HOST_H
#define SOURCE_HOST_H

#include "source/source.h"

/* Starts the session that the environment asks for, if any. The library's constructor calls it, and
 * a hook that may run earlier should; only the first call does anything. */
void session_start_from_environment(void);

/* For a source that learns late that it is wanted, as CUDA does in cuInit. If a session is running,
 * this calls the source's `start` with the environment's options. */
void session_start_source(const Source *source);

/* What session_unlock needs to put the thread back as it was. */
typedef struct SessionHold {
    bool outermost;
    int cancel_state;
} SessionHold;

/* The session's lock, which is recursive, and which is safe to take in the child of a fork. The
 * holder cannot be cancelled, and the hooks do not record its work. It must not start, flush or
 * stop a source, whose threads may need the lock meanwhile. */
SessionHold session_lock(void);
void session_unlock(SessionHold hold);

#endif

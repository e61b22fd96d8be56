/* The process's one session, as session.c and lifetime.c share it. */
#ifndef SESSION_STATE_H
#define SESSION_STATE_H

#include <pthread.h>

#include "collect/group.h"
#include "session/session.h"

typedef struct Session {
    /* Recursive, since a signal handler may call exit or fork while its thread holds it. */
    pthread_mutex_t lock;
    pid_t pid;            /* whose session this is; 0 before the first */
    Recording *recording; /* running or stopped */
    bool running;
    bool implicit; /* the environment started it, so sctab_start may replace it */
    bool asked;    /* the environment asked for recording, and its options apply to all sessions */
    bool cuda_in_use;
    Group outer;  /* the environment's, for the life of the process; `run`'s has no output */
    Group own;    /* for sctab_options.output, when there is no outer one */
    char *output; /* for sctab_options.output, when there is */
    char *report; /* options for a table at exit */
    uint64_t (*clock_ns)(void);
} Session;

extern Session session;

typedef struct Hold {
    bool outermost;
    int cancel_state;
} Hold;

/* The holder cannot be cancelled, and the hooks pass its work by. It must not call into
 * source/cuda/cuda.h, whose threads record meanwhile. All of the functions below are for the
 * holder. */
Hold session_lock(void);
void session_unlock(Hold hold);

/* Adds the environment's options to `options`, if it asked for recording. */
bool session_begin(sctab_options *options, bool implicit, Error *error);
bool session_stop(Error *error);

/* Points the settings at the folder of the session's group. */
void session_place(RecordingSettings *settings);
/* Makes a new recording the current one. With `now`, its spool is made at once, to report failure.
 */
bool session_begin_recording(const RecordingSettings *settings, bool now, Error *error);
/* Notes the end's time in the spool. */
void session_end_recording(Recording *recording);

void session_watch_forks(void);
/* In a new child, as own work but without the lock: carries the parent's session on as its own. */
void session_adopt(void);

#endif

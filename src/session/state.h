/* The process's one session. Each file calls only those before it in this list: state.c, fork.c,
 * start.c, session.c, profiles.c, block.c and report.c, exit.c. */
#ifndef SESSION_STATE_H
#define SESSION_STATE_H

#include <pthread.h>

#include "collect/collect.h"
#include "collect/group.h"
#include "session/session.h"
#include "source/host.h"

typedef struct Session {
    /* Recursive, since a signal handler may call exit or fork while its thread holds it. */
    pthread_mutex_t lock;
    pid_t pid;            /* whose session this is; 0 before the first */
    Recording *recording; /* running or stopped */
    bool running;
    bool implicit; /* the environment started it, so sctab_start may replace it */
    bool asked;    /* the environment asked for recording, and its options apply to all sessions */
    SpoolGroup outer; /* the environment's, for the life of the process; `run`'s has no output */
    SpoolGroup own;   /* for sctab_options.output, when there is no outer one */
    char guests[GUESTS_BYTES]; /* the subfolder of `run`'s group for other users, or empty */
    char *output;              /* for sctab_options.output, when there is */
    char *report;              /* options for a table at exit */
    uint64_t (*clock_ns)(void);
} Session;

extern Session session;

/* All of these are for the holder of session_lock. */

/* Adds the environment's options to `options`, if it asked for recording. */
bool session_begin(sctab_options *options, bool implicit, Error *error);
bool session_stop(Error *error);
/* The profile of the running session, or else of the last one. `series` may be NULL. */
Profile *session_snapshot(SnapshotSeries *series, Error *error);

/* Points the settings at the folder of the session's group. */
void session_place(RecordingSettings *settings);
/* Makes a new recording the current one. With `now`, its spool is made at once, to report failure.
 */
bool session_begin_recording(const RecordingSettings *settings, bool now, Error *error);
/* Notes the end's time in the spool. */
void session_end_recording(Recording *recording);

void session_watch_forks(void);
/* For an error that no caller can be given. Under `run` it becomes a warning of the run's profile;
 * with `lost`, one that counts this process as not recorded. */
void session_complain(const Error *error, bool lost);
bool session_is_under_run(void);

#endif

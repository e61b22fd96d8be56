/* A running job, as another process finds and reads it.
 *
 * The reader maps the job's spools and takes none of its locks, so the job never waits for a
 * reader, even one that is stopped halfway. */
#ifndef CLI_LIVE_JOB_H
#define CLI_LIVE_JOB_H

#include "collect/group.h"

typedef struct JobGroup {
    const char *folder;
    ProcessIdentity leader; /* `scopetab run`, or the oldest process that records by itself */
    const char *command;    /* the leader's */
} JobGroup;

/* Usually one group. Under a launcher that starts `scopetab run` for each rank, there is one a
 * rank. */
typedef struct Job {
    VEC(JobGroup) groups;
    Arena arena;
} Job;

/* The job that a process belongs to, or else all those that it has started. `pid_text` is as the
 * user typed it. The job is to be freed after a failure too. */
bool job_find(Job *job, const char *pid_text, Error *error);
/* Every group of this user's that is running, which may be none. */
bool job_find_all(Job *job, Error *error);
void job_free(Job *job);

/* False for a text that is no process id. */
bool job_pid_check(const char *text, Error *error);

bool job_is_running(const Job *job);

/* All that the job has recorded so far, its samples included. NULL on failure, and once it has
 * ended. */
Profile *job_snapshot(const Job *job, SnapshotSeries *series, Error *error);

#endif

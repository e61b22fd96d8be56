/* `run --every`: saving each interval of the run as a profile of its own. */
#ifndef CLI_RUN_EVERY_H
#define CLI_RUN_EVERY_H

#include "cli/os/timer.h"
#include "collect/collect.h"
#include "collect/destination.h"

typedef struct Every {
    uint64_t period_ns; /* 0 without --every */
    char *stem;         /* of the files' names */
    uint64_t number;    /* of the last one that was written */
    Profile *written;   /* the sum of those so far, or NULL */
    SnapshotSeries series;
    Timer timer;
    bool failing; /* so that a full disk is reported once */
} Every;

/* Makes the folder, and chooses the files' names. */
bool every_prepare(Every *every, const char *folder, Rank rank, Error *error);

/* Saves what the snapshot has that is not saved yet; a failure is reported, and the next interval
 * then covers this one too. It takes over the snapshot, which is NULL if there was none, for
 * `cause`. */
void every_advance(Every *every, Profile *snapshot, const Error *cause);

/* The same for the run's profile, which stays the caller's, and is then the sum of all the files.
 */
bool every_finish(Every *every, Profile *whole);

void every_free(Every *every);

#endif

/* The last few seconds of a job: the difference between its newest snapshot and an older one. */
#ifndef CLI_LIVE_RECENT_H
#define CLI_LIVE_RECENT_H

#include "cli/live/job.h"

typedef struct TimedSnapshot {
    Profile *profile;
    uint64_t taken_ns;
} TimedSnapshot;

typedef struct Recent {
    const Job *job;
    uint64_t window_ns; /* how far back the older snapshot should be; 0 for the previous one */
    SnapshotSeries series;
    VEC(TimedSnapshot) snapshots; /* oldest first; the first is the one that is subtracted */
    Profile *profile;             /* the difference; until the second snapshot, the whole run */
    int64_t length_ns;            /* of the time that it covers */
} Recent;

/* Takes a snapshot, and replaces the difference. After a failure the earlier one stays. */
bool recent_update(Recent *recent, Error *error);
void recent_free(Recent *recent);

/* Everything since the job began. There has been an update. */
static inline const Profile *recent_whole(const Recent *recent) {
    return recent->snapshots.items[recent->snapshots.count - 1].profile;
}

/* The job as a whole, over that time. */
typedef struct Pace {
    bool has_steps;  /* some process has ended a step, at any time */
    uint64_t steps;  /* that ended, in the process with the most */
    int64_t step_ns; /* their mean length, in the process where it is longest; 0 without any */
    /* The time of kernels, copies and memsets, as a mean over the devices that have had any. Work
     * that overlaps counts twice, up to the length of the time. -1 without such devices. */
    int64_t device_busy_ns;
} Pace;

/* False when memory runs out. */
bool pace_find(const Recent *recent, Pace *pace);

#endif

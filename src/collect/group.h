/* A group: the processes whose spools make one profile, and the folder that holds those spools.
 *
 * `scopetab run` makes a group for its program. A process that records by itself joins that of
 * an ancestor with the same output, or makes one. Each member leaves a file there while it
 * lives, so a folder with no living member is what a crash has left. */
#ifndef COLLECT_GROUP_H
#define COLLECT_GROUP_H

#include "base/os/folder.h"
#include "collect/collect.h"
#include "record/recording.h"

typedef struct SpoolGroup {
    char folder[sizeof((RecordingSettings){0}.folder)]; /* empty outside any group */
    char *output;                                       /* owned; absolute, or NULL */
} SpoolGroup;

/* Joins the group of `output`, an absolute path. With `alone`, or no output, it makes a new one. */
bool group_join(SpoolGroup *group, const char *output, bool alone, Error *error);
/* Tries whether a spool could be made there now. */
bool group_check_room(const SpoolGroup *group, Error *error);
/* For the child of a fork. False if the group has ended meanwhile. */
bool group_join_forked(const SpoolGroup *group);

/* Leaves. Unless an older member lives on to do it, this writes the output; the last one out
 * removes the folder. After a failure the spools stay, for `scopetab recover`. */
bool group_leave(SpoolGroup *group, Error *error);
/* Leaves without writing. The last one out removes the folder. */
void group_abandon(SpoolGroup *group);
/* Forgets the group, and leaves its folder as it is. */
void group_forget(SpoolGroup *group);

/* A process that was seen to end. */
typedef struct Death {
    int64_t pid;
    ClockPair time;
} Death;

/* One profile of all the spools in a folder. An unreadable one becomes a warning. `death` may be
 * NULL. */
Profile *group_collect(const char *folder, const Death *death, Error *error);
/* The same as one of a series, for profile_difference: threads are then never pooled. */
Profile *group_snapshot(const char *folder, const Death *death, SnapshotSeries *series,
                        Error *error);

/* Deletes the spools that no process records into any more. */
void group_drop_ended(const char *folder);
/* For a spool that its process has just let go of: notes the time in it, if it had not ended, and
 * gives back the room that only a writer needs. */
void spool_retire(const char *path, ClockPair time);

/* True while a living process has a session running there. */
bool group_is_recording(const char *folder);

/* True while it has a living member, other than the caller, or is recording. */
bool group_is_alive(const char *folder);
/* These two take no lock, so they can never hold a job up. The leader is the oldest living member;
 * its pid is 0 if there is none. */
ProcessIdentity group_leader(const char *folder);
bool group_has_member(const char *folder, ProcessIdentity process);
/* Where a process makes its group, given its SCOPETAB_SPOOL_DIR and TMPDIR. Either may be NULL. */
const char *groups_home_for(const char *chosen, const char *temporary);
/* Whether the path is a folder with the name of a group's. */
bool group_is_folder(const char *path);

/* This user's groups with no living member or recording process. */
bool groups_abandoned(Listing *listing, Error *error);
/* The output that a group was to be written to, which the caller frees; NULL if none. */
char *group_output(const char *folder);

#endif

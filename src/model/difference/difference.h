/* What a running program did between two snapshots of its recording. */
#ifndef MODEL_DIFFERENCE_DIFFERENCE_H
#define MODEL_DIFFERENCE_DIFFERENCE_H

#include "model/profile.h"

/* Gives the profile of the time between the two, stacks and events included, or NULL. `earlier` may
 * be NULL, for the start of the recording. Neither may be pooled. Nodes with nothing new are left
 * out.
 *
 * - Time is split where it passed, and a call is counted where it ends. So a scope that stays open
 * has time in each interval, and no calls. Only the `last` interval counts the calls that are still
 * open, and has the warnings about them.
 * - An interval's shortest and longest call come from its histogram, unless they set a new record.
 *   Memory peaks are the highest so far.
 * - A snapshot reads figures while they change, so one can be a little below its earlier value. An
 *   interval then gets 0, and `later` is raised to match. So `later` is exactly the sum of
 * `earlier` and the result, and successive intervals merge to exactly the last snapshot. */
Profile *profile_difference(Profile *later, const Profile *earlier, bool last, Error *error);

/* How many of the node's calls were going on at the snapshot. `open_calls` also holds those that
 * their thread's exit had ended. */
uint64_t node_calls_in_progress(const Node *node);

/* Whether a warning describes only the moment of a snapshot, as that a scope is open. */
bool warning_is_momentary(const char *code);

#endif

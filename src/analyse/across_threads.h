/* --across-threads: a profile whose trees have other threads' work under the scopes that caused it.
 */
#ifndef ANALYSE_ACROSS_THREADS_H
#define ANALYSE_ACROSS_THREADS_H

#include "model/profile.h"

/* `profile` borrows all but its nodes from the original, which must outlive it. It has no events.
 * A node that has moved keeps its own `thread`. */
typedef struct Rehung {
    Profile profile;
    Arena arena;
} Rehung;

/* False when memory runs out. Free the result also then. */
bool rehung_build(Rehung *rehung, const Profile *original);
void rehung_free(Rehung *rehung);

/* The time that rehung_build would move, beside that of the whole profile. */
typedef struct CausedTime {
    int64_t cpu_ns, all_cpu_ns, device_ns, all_device_ns;
} CausedTime;

/* All are 0 if nothing would move. False when memory runs out. */
bool caused_time_find(CausedTime *time, const Profile *profile);

/* For each scope that several threads worked for, by node id: the busiest thread's time, or the
 * threads' mean. Other values are left alone. False when memory runs out. */
bool team_busiest_find(const Profile *profile, int64_t *by_node);
bool team_mean_find(const Profile *profile, int64_t *by_node);

#endif

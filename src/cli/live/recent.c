/* Keeping enough snapshots to look a few seconds back. */
#include "cli/live/recent.h"

#include <string.h>

#include "cli/live/samples.h"
#include "model/difference/difference.h"

/* A long window keeps a snapshot only now and then, so its memory does not grow with its length. */
enum { SNAPSHOTS_A_WINDOW = 10 };

static void snapshot_drop(Recent *recent, size_t at) {
    TimedSnapshot *items = recent->snapshots.items;
    profile_free(items[at].profile);
    memmove(items + at, items + at + 1, (--recent->snapshots.count - at) * sizeof *items);
}

static void snapshots_thin(Recent *recent, uint64_t now_ns) {
    const TimedSnapshot *items = recent->snapshots.items;
    /* Updates come a little early or late, which must not lengthen the window by a whole one. */
    uint64_t enough_ns = recent->window_ns - recent->window_ns / SNAPSHOTS_A_WINDOW / 2;
    while (recent->snapshots.count > 1 && now_ns - items[1].taken_ns >= enough_ns)
        snapshot_drop(recent, 0);
    size_t count = recent->snapshots.count;
    if (count > 1 && items[count - 1].taken_ns - items[count - 2].taken_ns <
                         recent->window_ns / SNAPSHOTS_A_WINDOW)
        snapshot_drop(recent, count - 1);
}

bool recent_update(Recent *recent, Error *error) {
    recent->series.watching = true;
    job_refresh_samples(recent->job);
    TimedSnapshot newest = {.taken_ns = clock_raw_ns()};
    newest.profile = job_snapshot(recent->job, &recent->series, error);
    if (!newest.profile)
        return false;
    snapshots_thin(recent, newest.taken_ns);
    TimedSnapshot oldest =
        recent->snapshots.count ? recent->snapshots.items[0] : (TimedSnapshot){0};
    Profile *difference = profile_difference(newest.profile, oldest.profile, false, error);
    if (!difference || !(vec_push(&recent->snapshots, newest) || error_memory(error))) {
        profile_free(difference);
        profile_free(newest.profile);
        return false;
    }
    profile_free(recent->profile);
    recent->profile = difference;
    recent->length_ns =
        oldest.profile ? (int64_t)(newest.taken_ns - oldest.taken_ns) : profile_wall_ns(difference);
    return true;
}

void recent_free(Recent *recent) {
    VEC_EACH (snapshot, &recent->snapshots)
        profile_free(snapshot->profile);
    vec_free(&recent->snapshots);
    profile_free(recent->profile);
    function_names_free(&recent->series.functions);
}

/* A row's typical figures on each side, and how far apart rerunning alone could put them. */
#ifndef ANALYSE_DIFF_NOISE_H
#define ANALYSE_DIFF_NOISE_H

#include "analyse/diff/compare.h"
#include "analyse/diff/shift.h"
#include "model/intervals.h"

/* With this many runs on both sides together, their own spread is trusted. */
#define RUNS_ENOUGH 5

typedef struct Estimate {
    double time_ns[SIDES]; /* medians over the runs */
    double best_ns[SIDES]; /* of the fastest run, once the fastest eighth are set aside */
    double noise_ns;       /* the margin of error of their difference */
} Estimate;

typedef struct Change {
    int64_t figures[SIDES][FIGURES]; /* medians over the runs */
    Estimate estimates[JUDGED_FIGURES][ESTIMATORS];
    double interrupted_ns[JUDGED_FIGURES]; /* how far interruptions may have moved the sum */
    bool present[SIDES];                   /* in any run */
} Change;

/* An array by row, which the caller frees. Each side has a run. NULL when memory runs out. */
Change *changes_measure(const Comparison *comparison);

/* After less before. */
static inline int64_t change_of(const Change *change, Figure figure) {
    int64_t before = change->figures[SIDE_BEFORE][figure],
            after = change->figures[SIDE_AFTER][figure];
    return distance_i64(before, after) - distance_i64(after, before);
}

#endif

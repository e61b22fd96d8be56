/* The figures of two sets of runs, in rows matched by name or by call path. */
#ifndef ANALYSE_DIFF_COMPARE_H
#define ANALYSE_DIFF_COMPARE_H

#include "view/tally/tally.h"

typedef enum Side { SIDE_BEFORE, SIDE_AFTER, SIDES } Side;

/* The figures that are judged come first. */
typedef enum Figure {
    FIGURE_SELF_CPU,
    FIGURE_SELF_DEVICE,
    JUDGED_FIGURES,
    FIGURE_CPU_TOTAL = JUDGED_FIGURES,
    FIGURE_DEVICE_TOTAL,
    FIGURE_CALLS,
    FIGURE_CPU_MEMORY,
    FIGURE_DEVICE_MEMORY,
    FIGURE_CPU_ALLOCATED,
    FIGURE_DEVICE_ALLOCATED,
    FIGURES
} Figure;

/* One row in one run. */
typedef struct Sample {
    int64_t figures[FIGURES];
    Timing calls[JUDGED_FIGURES]; /* its CPU spans, children included, and its device work */
    bool present;
} Sample;

typedef struct Run {
    VEC(Sample) samples; /* by row; those past the end are absent */
    size_t files;
} Run;

/* The row that stands for all time. Only its judged figures are filled. */
#define ROW_TOTAL 0U

typedef struct Comparison {
    Profile *notes;     /* holds the rows' names, and the inputs' warnings */
    VEC(EntryKey) rows; /* a parent is a position here */
    Index index;
    VEC(Run) runs[SIDES];
} Comparison;

/* Adds a profile to a run, which is one of the side's or the next. options->view is ops, tree or
 * kernels. A zeroed Comparison is empty. False when memory runs out. */
bool comparison_add(Comparison *comparison, Side side, size_t run, const Profile *profile,
                    const ReportOptions *options);
void comparison_free(Comparison *comparison);

const Sample *run_sample(const Run *run, size_t row);

static inline double min_real(double a, double b) {
    return a < b ? a : b;
}

static inline double max_real(double a, double b) {
    return a > b ? a : b;
}

#endif

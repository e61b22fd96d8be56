/* Which changes count. */
#ifndef ANALYSE_DIFF_VERDICT_H
#define ANALYSE_DIFF_VERDICT_H

#include "analyse/diff/noise.h"

/* Where CPU and device time differ, the later of these stands for the row. */
typedef enum Status {
    STATUS_SAME,  /* within the threshold */
    STATUS_SMALL, /* beyond it, but too little of the total */
    STATUS_NOISE, /* beyond it, but within the row's noise */
    STATUS_MOVED, /* its self time was that of rows that came or went */
    STATUS_FASTER,
    STATUS_SLOWER,
    STATUS_NEW,
    STATUS_GONE,
    STATUSES
} Status;

typedef struct Verdict {
    Status status;
    Figure figure; /* that the status is about */
    bool regression;
    bool chosen; /* by the filter; other rows are not judged */
} Verdict;

/* Judges the chosen rows, by row. The threshold is in millionths. `cpu_figure` is
 * FIGURE_SELF_CPU or FIGURE_SELF_ON_CPU: the one that is judged beside device time. */
void verdicts_give(Verdict *verdicts, const Comparison *comparison, const Change *changes,
                   int64_t threshold, Figure cpu_figure);

#endif

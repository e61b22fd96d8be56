/* What one run's calls say of a row's time, by the shift function (Doksum, 1974).
 *
 * The shift function compares two samples quantile by quantile: the shortest call with the shortest
 * call before, its "partner", and so on up. If every call became 20% longer, each pair has the
 * ratio 1.2, however much the calls differ among themselves. So the median ratio estimates the
 * change, and the pairs' distances from it estimate the error. */
#ifndef ANALYSE_DIFF_SHIFT_H
#define ANALYSE_DIFF_SHIFT_H

#include "model/timing.h"

/* A row's self time is estimated twice. */
typedef enum Estimator {
    ESTIMATOR_SUM, /* the time as it was recorded */
    /* The partners' sum without its outliers, times the median ratio. It does not move when a busy
     * machine interrupts a few calls for long. */
    ESTIMATOR_USUAL,
    ESTIMATORS
} Estimator;

typedef struct RunEstimate {
    double time_ns[ESTIMATORS], variance_ns2[ESTIMATORS];
    /* Of the pairs in which one call is several times the other, which is what an interruption
     * looks like: the sum of their differences as a share of the usual time, and the greatest. */
    double interrupted_share, longest_interruption_ns;
    /* How far a pair typically is from the median ratio, as a share of it. It is 0 if the run
     * repeats the calls before, or scales them all alike. */
    double dispersion;
} RunEstimate;

/* Fewer calls have no typical one. */
#define USUAL_CALLS_MIN 3
/* A scheduler hands out a CPU for about this long, so it spares most shorter calls. */
#define TIME_SLICE_NS 1000000

/* `calls` are the lengths of the row's calls in this run, children included, and `partners` those
 * in all runs before. Without either, both estimates are `self_ns`, with no variance. */
RunEstimate shift_estimate(int64_t self_ns, const Timing *calls, const Timing *partners);

#endif

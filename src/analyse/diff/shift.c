/* Pairs the buckets of two histograms of call lengths, and sums up the pairs. */
#include "analyse/diff/shift.h"

#include <stdlib.h>

#include "analyse/diff/compare.h"

#define OUTLIER_PER_MEDIAN 4.0 /* a partner this many times the median is no usual call */
#define INTERRUPTION_RATIO 2.5
#define BUCKET_WIDTH (1.0 / 32) /* at most, as a share of a call's length */
#define DEVIATIONS_PER_MAD 1.5  /* the median absolute deviation, to a standard deviation */

/* A call's residual is what it took beyond `ratio` times its partner. */
typedef struct Shift {
    double ratio;        /* the median of the calls' lengths over their partners' */
    double mad;          /* their median absolute deviation from it, as a share of it */
    double usual_ns;     /* the partners' sum, without the outliers */
    double outliers_ns2; /* the sum of squares of the calls whose partners are outliers */
    double residuals_ns, residuals_ns2; /* the sum of their sizes, and of their squares */
    double interrupted_ns, longest_interruption_ns;
} Shift;

/* Calls of one bucket whose partners are of one bucket. */
typedef struct Pair {
    float share, call_ns, partner_ns;
    float key; /* what pairs_median orders by */
} Pair;

typedef struct Cursor {
    const Timing *timing;
    uint32_t next;
    double length_ns, reach; /* of the current bucket; the share of calls up to its end */
} Cursor;

static bool cursor_advance(Cursor *cursor) {
    const Timing *timing = cursor->timing;
    if (cursor->next == (timing->histogram ? timing->histogram->count : 1))
        return false;
    TimingBucket at = timing->histogram
                          ? timing->histogram->buckets[cursor->next]
                          : (TimingBucket){timing->count, timing_bucket(timing->min_ns)};
    int64_t low_ns = max_i64(timing_bucket_low_ns(at.bucket), timing->min_ns);
    int64_t high_ns = min_i64(timing_bucket_high_ns(at.bucket), timing->max_ns);
    cursor->length_ns = ((double)max_i64(low_ns, 1) + (double)max_i64(high_ns, 1)) / 2;
    cursor->reach += (double)at.count / (double)timing->count;
    cursor->next++;
    return true;
}

static size_t pairs_list(Pair *pairs, const Timing *calls, const Timing *partners) {
    Cursor call = {.timing = calls}, partner = {.timing = partners};
    size_t count = 0;
    for (double done = 0; cursor_advance(call.reach <= partner.reach ? &call : &partner);) {
        double reach = call.reach < partner.reach ? call.reach : partner.reach;
        if (reach > done)
            pairs[count++] =
                (Pair){(float)(reach - done), (float)call.length_ns, (float)partner.length_ns, 0};
        done = reach;
    }
    return count;
}

static int pair_compare(const void *a, const void *b) {
    return COMPARE(((const Pair *)a)->key, ((const Pair *)b)->key);
}

/* The lower one, where there are two. */
static double pairs_median(Pair *pairs, size_t count) {
    qsort(pairs, count, sizeof *pairs, pair_compare);
    double below = 0;
    for (size_t i = 0; i < count; i++)
        if ((below += (double)pairs[i].share) > 0.4999)
            return (double)pairs[i].key;
    return 1;
}

/* The counts may differ: each call's partner is at the same quantile. */
static Shift shift_find(const Timing *calls, const Timing *partners) {
    Pair pairs[2 * TIMING_BUCKETS];
    size_t count = pairs_list(pairs, calls, partners);
    for (size_t i = 0; i < count; i++)
        pairs[i].key = pairs[i].call_ns / pairs[i].partner_ns;
    Shift shift = {.ratio = pairs_median(pairs, count)};
    double usual_max_ns = OUTLIER_PER_MEDIAN * (double)timing_percentile_ns(partners, 500000);
    for (Pair *pair = pairs; pair < pairs + count; pair++) {
        double number = (double)pair->share * (double)calls->count;
        double expected_ns = shift.ratio * (double)pair->partner_ns;
        double off = (double)pair->call_ns / expected_ns;
        pair->key = (float)__builtin_fabs(off - 1);
        if ((double)pair->partner_ns <= usual_max_ns)
            shift.usual_ns += number * (double)pair->partner_ns;
        else
            shift.outliers_ns2 += number * (double)pair->call_ns * (double)pair->call_ns;
        double residual_ns = ((double)pair->key - BUCKET_WIDTH) * expected_ns;
        if (residual_ns <= 0)
            continue;
        shift.residuals_ns += number * residual_ns;
        shift.residuals_ns2 += number * residual_ns * residual_ns;
        if (off > INTERRUPTION_RATIO || off < 1 / INTERRUPTION_RATIO) {
            shift.interrupted_ns += number * residual_ns;
            shift.longest_interruption_ns = max_real(shift.longest_interruption_ns, residual_ns);
        }
    }
    shift.mad = pairs_median(pairs, count);
    return shift;
}

/* Most calls shorter than a time slice run undisturbed, so the median says how steady they are.
 * Longer ones all lose time to other programs, some much more than others, so the mean does. */
static double dispersion_of(const Shift *shift, const Timing *calls) {
    if (timing_percentile_ns(calls, 500000) < TIME_SLICE_NS)
        return max_real(shift->mad - BUCKET_WIDTH, 0);
    return shift->residuals_ns / (double)calls->sum_ns;
}

RunEstimate shift_estimate(int64_t self_ns, const Timing *calls, const Timing *partners) {
    double own_ns = (double)self_ns;
    if (self_ns <= 0 || !calls->count || calls->sum_ns <= 0 || !partners->count)
        return (RunEstimate){.time_ns = {own_ns, own_ns}};
    Shift shift = shift_find(calls, partners);
    /* Lengths are of whole calls. A long one may be long in the row's own code or in its
     * children, and in one run here and in the next there. */
    double own_share = own_ns / (double)calls->sum_ns, children_share = max_real(1 - own_share, 0);
    double misplaced_ns = children_share * shift.residuals_ns / 2;
    double outliers_ns2 = children_share * children_share * shift.outliers_ns2;
    double usual_ns = shift.ratio * shift.usual_ns;
    double usual_error_ns = DEVIATIONS_PER_MAD * shift.mad * usual_ns * own_share;
    /* The sum's error is at most that of the difference of two independent sums of such calls. */
    double independent_ns = (double)timing_deviation_ns(partners) * own_share *
                            __builtin_sqrt(2 * (double)calls->count);
    double sum_error_ns = min_real(DEVIATIONS_PER_MAD * shift.mad * own_ns, independent_ns);
    return (RunEstimate){
        .time_ns = {[ESTIMATOR_SUM] = own_ns, [ESTIMATOR_USUAL] = usual_ns * own_share},
        .variance_ns2 = {[ESTIMATOR_SUM] =
                             sum_error_ns * sum_error_ns + shift.residuals_ns2 + outliers_ns2,
                         [ESTIMATOR_USUAL] = usual_error_ns * usual_error_ns +
                                             misplaced_ns * misplaced_ns + outliers_ns2},
        .interrupted_share = usual_ns > 0 ? shift.interrupted_ns / usual_ns : 0,
        .longest_interruption_ns = shift.longest_interruption_ns,
        .dispersion = dispersion_of(&shift, calls)};
}

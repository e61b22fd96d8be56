/* Estimating noise from three kinds of evidence: how a row's calls pair up with those before, how
 * it varies from run to run, and what the machine did to the other rows. docs/comparing.md gives
 * the rules, and bench/diff measures them. */
#include "analyse/diff/noise.h"

#include <string.h>

#include "analyse/diff/pairing.h"
#include "base/median.h"

enum { WITNESSES_MAX = 64, USUAL_CALLS_MIN = 3 };

#define STANDARD_ERRORS 3.0
#define ERROR_PER_SCATTER 1.5 /* of the ratio between two draws from one distribution */
#define DRIFT_REACH 2.5       /* a slow machine costs some rows this much more than most */
#define DRIFT_MAX 0.25
#define DRIFT_PER_UNEVENNESS                                                                       \
    20.0 /* rows that slow by exactly the same are not a machine's doing                           \
          */
/* Interruptions come in bursts, so one row can get many times what the typical one does. */
#define JUMPS_REACH 15.0
#define JUMP_SIZE_REACH 6.0
#define WITNESSES_SHARE 0.1 /* of all time; other rows that hold less are believed less */
#define DEVIATIONS_PER_MAD 1.4826
#define MEDIAN_ERROR 1.25 /* a median's standard error over a mean's */

/* One row in one run, against its calls in all runs before. */
typedef struct Spread {
    double time_ns[ESTIMATORS], variance_ns2[ESTIMATORS];
    double jumps;   /* the time in calls that jumped, over that of the usual calls */
    double jump_ns; /* the longest */
} Spread;

/* One of the heaviest rows, which tell what the machine was doing. */
typedef struct Witness {
    size_t row;
    double weight_ns, value;
} Witness;

typedef struct Witnesses {
    Witness items[WITNESSES_MAX]; /* by value */
    size_t count;
} Witnesses;

typedef struct Survey {
    const Comparison *comparison;
    Change *changes;
    Figure figure;
    Estimator estimator;
    size_t runs;                 /* of both sides */
    Spread *spreads;             /* by row, then by run, those before first */
    Witnesses growth;            /* of the usual call */
    Witnesses jumps, jump_sizes; /* as in Spread */
    double unevenness;           /* the mean distance of their growth from its median */
    double *scratch;             /* room for one value a run */
} Survey;

static int real_compare(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the values. */
static double real_median(double *values, size_t count) {
    if (count > 1)
        qsort(values, count, sizeof *values, real_compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void medians_find(const Comparison *comparison, size_t row, Change *change,
                         int64_t *scratch) {
    for (Side side = 0; side < SIDES; side++) {
        const RunFigures *runs = comparison->runs[side].items;
        size_t count = comparison->runs[side].count;
        for (Figure figure = 0; figure < FIGURES; figure++) {
            for (size_t i = 0; i < count; i++) {
                scratch[i] = run_row(&runs[i], row)->figures[figure];
                change->present[side] |= run_row(&runs[i], row)->present;
            }
            change->figures[side][figure] = median_i64(scratch, count);
        }
    }
}

static Estimate *estimate_of(const Survey *survey, size_t row) {
    return &survey->changes[row].estimates[survey->figure][survey->estimator];
}

static Spread *spreads_of(const Survey *survey, size_t row, Side side) {
    return &survey->spreads[row * survey->runs +
                            (side == SIDE_AFTER ? survey->comparison->runs[SIDE_BEFORE].count : 0)];
}

static Spread spread_find(const RowFigures *sample, Figure figure, const Timing *before) {
    const Timing *calls = &sample->calls[figure];
    double own_ns = (double)sample->figures[figure];
    if (own_ns <= 0 || !calls->count || calls->sum_ns <= 0 || !before->count)
        return (Spread){.time_ns = {own_ns, own_ns}};
    Pairing pairing = calls_pair(calls, before);
    /* Lengths are of whole calls. A long one may be long in the row's own code or in its
     * children, and in one run here and in the next there. */
    double share = own_ns / (double)calls->sum_ns, foreign = max_real(1 - share, 0);
    double doubt_ns = foreign * pairing.excess_ns / 2;
    double long_ns2 = foreign * foreign * pairing.long_ns2;
    double usual_ns = pairing.ratio * pairing.usual_ns;
    double usual_error_ns = ERROR_PER_SCATTER * pairing.scatter * usual_ns * share;
    /* Calls that were all alike before leave nothing to the luck of the draw. */
    double error_ns = min_real(ERROR_PER_SCATTER * pairing.scatter * own_ns,
                               (double)timing_deviation_ns(before) * share *
                                   __builtin_sqrt(2 * (double)calls->count));
    return (Spread){{own_ns, usual_ns * share},
                    {error_ns * error_ns + pairing.excess_ns2 + long_ns2,
                     usual_error_ns * usual_error_ns + doubt_ns * doubt_ns + long_ns2},
                    usual_ns > 0 ? pairing.jumps_ns / usual_ns : 0,
                    pairing.jump_max_ns};
}

static bool spreads_find(const Survey *survey, size_t row) {
    const Comparison *comparison = survey->comparison;
    Timing before = {0};
    bool ok = true;
    VEC_EACH (run, &comparison->runs[SIDE_BEFORE])
        ok = ok && timing_merge(&before, &run_row(run, row)->calls[survey->figure]);
    for (Side side = 0; ok && side < SIDES; side++) {
        Spread *spread = spreads_of(survey, row, side);
        Spread *total = spreads_of(survey, ROW_TOTAL, side);
        for (size_t i = 0; i < comparison->runs[side].count; i++) {
            spread[i] = spread_find(run_row(&comparison->runs[side].items[i], row), survey->figure,
                                    &before);
            for (Estimator estimator = 0; estimator < ESTIMATORS; estimator++) {
                total[i].time_ns[estimator] += spread[i].time_ns[estimator];
                total[i].variance_ns2[estimator] += spread[i].variance_ns2[estimator];
            }
        }
    }
    timing_free(&before);
    return ok;
}

static void times_estimate(const Survey *survey, size_t row) {
    for (Side side = 0; side < SIDES; side++) {
        size_t count = survey->comparison->runs[side].count;
        for (size_t i = 0; i < count; i++)
            survey->scratch[i] = spreads_of(survey, row, side)[i].time_ns[survey->estimator];
        estimate_of(survey, row)->time_ns[side] = real_median(survey->scratch, count);
        estimate_of(survey, row)->best_ns[side] = survey->scratch[count / 8];
    }
}

static const double *usual_times_ns(const Survey *survey, size_t row) {
    return survey->changes[row].estimates[survey->figure][ESTIMATOR_USUAL].time_ns;
}

static int witness_compare(const void *a, const void *b) {
    return COMPARE(((const Witness *)a)->value, ((const Witness *)b)->value);
}

/* A quantile, by weight, of the witnesses other than `row`. */
static double others_say(const Witnesses *witnesses, size_t row, double quantile) {
    const Witness *end = witnesses->items + witnesses->count;
    double all_ns = 0, others_ns = 0, below_ns = 0;
    for (const Witness *at = witnesses->items; at < end; at++) {
        all_ns += at->weight_ns;
        others_ns += at->row == row ? 0 : at->weight_ns;
    }
    for (const Witness *at = witnesses->items; at < end; at++)
        if (at->row != row && (below_ns += at->weight_ns) >= others_ns * quantile)
            return at->value * min_real(others_ns / all_ns / WITNESSES_SHARE, 1);
    return 0;
}

static void witnesses_choose(Survey *survey) {
    Witness *list = survey->growth.items;
    size_t count = 0;
    for (size_t row = ROW_TOTAL + 1; row < survey->comparison->rows.count; row++) {
        const int64_t *before = survey->changes[row].figures[SIDE_BEFORE];
        const int64_t *after = survey->changes[row].figures[SIDE_AFTER];
        double before_ns = usual_times_ns(survey, row)[SIDE_BEFORE];
        double after_ns = usual_times_ns(survey, row)[SIDE_AFTER];
        if (before_ns <= 0 || after_ns <= 0 || !before[FIGURE_CALLS] || !after[FIGURE_CALLS] ||
            (count == WITNESSES_MAX && before_ns <= list[count - 1].weight_ns))
            continue;
        size_t at = count < WITNESSES_MAX ? count++ : count - 1;
        for (; at && list[at - 1].weight_ns < before_ns; at--)
            list[at] = list[at - 1];
        double call_ratio = (double)after[FIGURE_CALLS] / (double)before[FIGURE_CALLS];
        list[at] = (Witness){row, before_ns, after_ns / before_ns / call_ratio - 1};
    }
    qsort(list, count, sizeof *list, witness_compare);
    survey->growth.count = count;
}

static void witnesses_hear(Survey *survey) {
    survey->jumps = survey->jump_sizes = survey->growth;
    double drift = others_say(&survey->growth, ROW_TOTAL, 0.5), distance_ns = 0, weight_ns = 0;
    size_t count = survey->growth.count;
    for (size_t i = 0; i < count; i++) {
        const Witness *witness = &survey->growth.items[i];
        const Spread *spreads = spreads_of(survey, witness->row, SIDE_BEFORE);
        distance_ns += witness->weight_ns * __builtin_fabs(witness->value - drift);
        weight_ns += witness->weight_ns;
        for (size_t run = 0; run < survey->runs; run++)
            survey->scratch[run] = spreads[run].jumps;
        survey->jumps.items[i].value = real_median(survey->scratch, survey->runs);
        for (size_t run = 0; run < survey->runs; run++)
            survey->scratch[run] = spreads[run].jump_ns;
        survey->jump_sizes.items[i].value = real_median(survey->scratch, survey->runs);
    }
    survey->unevenness = count ? distance_ns / weight_ns : 0;
    qsort(survey->jumps.items, count, sizeof(Witness), witness_compare);
    qsort(survey->jump_sizes.items, count, sizeof(Witness), witness_compare);
}

/* The time that the machine's speed may have added to the row, or taken from it. A slow clock
 * costs every row, so three quarters of the others must show it. Busy neighbours spare some rows,
 * so half will do on a machine that is seen to interrupt. */
static double drift_allowed_ns(const Survey *survey, size_t row) {
    const double *time_ns = estimate_of(survey, row)->time_ns;
    double spared = others_say(&survey->jumps, row, 0.75) > 0 ? 0.5 : 0.25;
    double drift = time_ns[SIDE_AFTER] > time_ns[SIDE_BEFORE]
                       ? others_say(&survey->growth, row, spared)
                       : -others_say(&survey->growth, row, 1 - spared);
    return min_real(DRIFT_REACH * max_real(drift, 0),
                    min_real(DRIFT_PER_UNEVENNESS * survey->unevenness, DRIFT_MAX)) *
           time_ns[SIDE_BEFORE];
}

/* Interruptions fall on all rows by their time, and one can fall on the shortest. */
static double interrupted_ns(const Survey *survey, size_t row) {
    const double *usual_ns = usual_times_ns(survey, row);
    return JUMPS_REACH * others_say(&survey->jumps, row, 0.5) *
               max_real(usual_ns[SIDE_BEFORE], usual_ns[SIDE_AFTER]) +
           JUMP_SIZE_REACH * others_say(&survey->jump_sizes, row, 0.75);
}

static double noise_within_runs(const Survey *survey, size_t row) {
    double variance_ns2 = 0;
    for (Side side = 0; side < SIDES; side++) {
        size_t count = survey->comparison->runs[side].count;
        for (size_t i = 0; i < count; i++)
            variance_ns2 += spreads_of(survey, row, side)[i].variance_ns2[survey->estimator] /
                            (double)(count * count);
    }
    return STANDARD_ERRORS * __builtin_sqrt(variance_ns2);
}

/* With `steadied`, each run is first scaled so that the other rows take their usual time. */
static double run_value(const Survey *survey, Side side, size_t run, size_t row, bool steadied) {
    double own_ns = spreads_of(survey, row, side)[run].time_ns[survey->estimator];
    double rest_ns = spreads_of(survey, ROW_TOTAL, side)[run].time_ns[survey->estimator] - own_ns;
    double usual_ns =
        estimate_of(survey, ROW_TOTAL)->time_ns[side] - estimate_of(survey, row)->time_ns[side];
    return steadied && rest_ns > 0 && usual_ns > 0 ? own_ns * usual_ns / rest_ns : own_ns;
}

/* From the runs' median distance to their side's median, which one disturbed run does not move. */
static double noise_between_runs(const Survey *survey, size_t row, bool steadied) {
    double *distances_ns = survey->scratch, weight = 0;
    size_t count = 0, freedom = 0;
    for (Side side = 0; side < SIDES; side++) {
        size_t run_count = survey->comparison->runs[side].count;
        double *values_ns = distances_ns + count;
        for (size_t i = 0; i < run_count; i++)
            values_ns[i] = run_value(survey, side, i, row, steadied);
        double median_ns = real_median(values_ns, run_count);
        /* The middle one of an odd number is the median, and says nothing of the spread. */
        for (size_t i = 0; i < run_count; i++)
            if (2 * i + 1 != run_count)
                distances_ns[count++] = __builtin_fabs(values_ns[i] - median_ns);
        weight += 1 / (double)run_count;
        freedom += run_count - 1;
    }
    /* Few runs estimate their own spread badly, so the bound widens, as Student's does. */
    double errors = STANDARD_ERRORS - 0.5 + 4 / (double)freedom;
    return errors * MEDIAN_ERROR * DEVIATIONS_PER_MAD * real_median(distances_ns, count) *
           __builtin_sqrt(weight);
}

static double noise_ns(const Survey *survey, size_t row) {
    double drift_ns = drift_allowed_ns(survey, row);
    double within_ns = noise_within_runs(survey, row) + drift_ns;
    if (survey->runs == SIDES)
        return within_ns;
    /* A row stands out either against its own reruns, or against the other rows of each run. */
    double between_ns = min_real(noise_between_runs(survey, row, false),
                                 noise_between_runs(survey, row, true) + drift_ns);
    return survey->runs < RUNS_ENOUGH ? max_real(within_ns, between_ns) : between_ns;
}

static bool survey_run(Survey *survey) {
    size_t rows = survey->comparison->rows.count;
    memset(spreads_of(survey, ROW_TOTAL, SIDE_BEFORE), 0, survey->runs * sizeof(Spread));
    for (size_t row = ROW_TOTAL + 1; row < rows; row++)
        if (!spreads_find(survey, row))
            return false;
    for (survey->estimator = 0; survey->estimator < ESTIMATORS; survey->estimator++)
        for (size_t row = 0; row < rows; row++)
            times_estimate(survey, row);
    witnesses_choose(survey);
    witnesses_hear(survey);
    for (size_t row = 0; row < rows; row++) {
        Change *change = &survey->changes[row];
        double extra_ns = change->interrupted_ns[survey->figure] = interrupted_ns(survey, row);
        /* Of very few calls, the usual one may be the interrupted one. */
        bool few = row != ROW_TOTAL && change->figures[SIDE_AFTER][FIGURE_CALLS] < USUAL_CALLS_MIN;
        for (survey->estimator = 0; survey->estimator < ESTIMATORS; survey->estimator++)
            estimate_of(survey, row)->noise_ns =
                noise_ns(survey, row) +
                (survey->estimator == ESTIMATOR_WHOLE || few ? extra_ns : 0);
    }
    return true;
}

Change *changes_measure(const Comparison *comparison) {
    size_t runs = comparison->runs[SIDE_BEFORE].count + comparison->runs[SIDE_AFTER].count;
    Survey survey = {.comparison = comparison,
                     .changes = calloc(comparison->rows.count, sizeof(Change)),
                     .runs = runs,
                     .spreads = calloc(comparison->rows.count, runs * sizeof(Spread)),
                     .scratch = calloc(runs, sizeof(double))};
    int64_t *scratch = calloc(runs, sizeof *scratch);
    bool ok = scratch && survey.changes && survey.spreads && survey.scratch;
    for (size_t row = 0; ok && row < comparison->rows.count; row++)
        medians_find(comparison, row, &survey.changes[row], scratch);
    for (; ok && survey.figure < JUDGED_FIGURES; survey.figure++)
        ok = survey_run(&survey);
    free(scratch);
    free(survey.spreads);
    free(survey.scratch);
    if (!ok)
        free(survey.changes);
    return ok ? survey.changes : NULL;
}

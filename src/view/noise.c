/* Estimating noise from three kinds of evidence: how a row's calls vary, how it varies from run to
 * run, and how the other rows moved. docs/comparing.md gives the rules, and bench/diff measures
 * them.
 *
 * A shared machine runs whole programs 10 to 30% slower for seconds on end, and no single run shows
 * it in its calls. What shows it is that every row slows, and by unequal amounts. */
#include "view/noise.h"

#include "base/median.h"

enum { WITNESSES_MAX = 64 };

#define STANDARD_ERRORS 3.0
#define DRIFT_REACH 1.6 /* a slow machine costs some rows this much more than the typical one */
#define DRIFT_MAX 0.5
/* Rows that slow by exactly the same, or calls that never vary, are not a machine's doing. */
#define DRIFT_PER_UNEVENNESS 20.0
#define DRIFT_PER_WOBBLE 5.0
#define DEVIATIONS_PER_MAD 1.4826
#define MEDIAN_ERROR 1.25 /* a median's standard error over a mean's */

/* One of the heaviest rows, which tell how fast the machine was. */
typedef struct Witness {
    size_t row;
    double weight_ns, growth; /* of a call's mean self time */
} Witness;

typedef struct Survey {
    const Comparison *comparison;
    Change *changes;
    Figure figure;
    Measure measure;
    Witness witnesses[WITNESSES_MAX]; /* by growth */
    size_t witness_count;
    double unevenness;
    double *scratch; /* room for one value a run */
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
        const Run *runs = comparison->runs[side].items;
        size_t count = comparison->runs[side].count;
        for (Figure figure = 0; figure < FIGURES; figure++) {
            for (size_t i = 0; i < count; i++) {
                scratch[i] = run_sample(&runs[i], row)->figures[figure];
                change->present[side] |= run_sample(&runs[i], row)->present;
            }
            change->figures[side][figure] = median_i64(scratch, count);
        }
    }
}

static Estimate *estimate_of(const Survey *survey, size_t row) {
    return &survey->changes[row].estimates[survey->figure][survey->measure];
}

static Spread spread_of(const Survey *survey, const Run *run, size_t row) {
    return run_sample(run, row)->spreads[survey->figure][survey->measure];
}

static void times_estimate(const Survey *survey, size_t row) {
    for (Side side = 0; side < SIDES; side++) {
        size_t count = 0;
        VEC_EACH (run, &survey->comparison->runs[side])
            survey->scratch[count++] = spread_of(survey, run, row).time_ns;
        estimate_of(survey, row)->time_ns[side] = real_median(survey->scratch, count);
        estimate_of(survey, row)->best_ns[side] = survey->scratch[count / 8];
    }
}

static int witness_compare(const void *a, const void *b) {
    return COMPARE(((const Witness *)a)->growth, ((const Witness *)b)->growth);
}

/* The growth of the witnesses other than `row`, as a median by weight. */
static double drift_without(const Survey *survey, size_t row) {
    double left_ns = 0;
    for (size_t i = 0; i < survey->witness_count; i++)
        left_ns += survey->witnesses[i].row == row ? 0 : survey->witnesses[i].weight_ns / 2;
    for (size_t i = 0; i < survey->witness_count; i++)
        if (survey->witnesses[i].row != row && (left_ns -= survey->witnesses[i].weight_ns) <= 0)
            return survey->witnesses[i].growth;
    return 0;
}

static void witnesses_call(Survey *survey) {
    Witness *list = survey->witnesses;
    size_t count = 0;
    for (size_t row = ROW_TOTAL + 1; row < survey->comparison->rows.count; row++) {
        const int64_t *before = survey->changes[row].figures[SIDE_BEFORE];
        const int64_t *after = survey->changes[row].figures[SIDE_AFTER];
        double before_ns = estimate_of(survey, row)->time_ns[SIDE_BEFORE];
        double after_ns = estimate_of(survey, row)->time_ns[SIDE_AFTER];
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
    survey->witness_count = count;
    double drift = drift_without(survey, ROW_TOTAL), distance_ns = 0, weight_ns = 0;
    for (size_t i = 0; i < count; i++) {
        distance_ns += list[i].weight_ns * __builtin_fabs(list[i].growth - drift);
        weight_ns += list[i].weight_ns;
    }
    survey->unevenness = count ? distance_ns / weight_ns : 0;
}

/* The time that the machine may have added to the row, or taken from it if it became faster. */
static double drift_allowed_ns(const Survey *survey, size_t row, double share_max) {
    const double *time_ns = estimate_of(survey, row)->time_ns;
    double drift = drift_without(survey, row) * COMPARE(time_ns[SIDE_AFTER], time_ns[SIDE_BEFORE]);
    return min_real(DRIFT_REACH * max_real(drift, 0), min_real(share_max, DRIFT_MAX)) *
           time_ns[SIDE_BEFORE];
}

/* From the spread of calls; with `drift`, also from the other rows. */
static double noise_within_runs(const Survey *survey, size_t row, bool drift) {
    double variance_ns2 = 0, wobble_ns = 0;
    for (Side side = 0; side < SIDES; side++) {
        double count = (double)survey->comparison->runs[side].count;
        VEC_EACH (run, &survey->comparison->runs[side]) {
            variance_ns2 += spread_of(survey, run, row).variance_ns2 / count / count;
            wobble_ns += spread_of(survey, run, row).wobble_ns / count / SIDES;
        }
    }
    double drift_ns = drift_allowed_ns(survey, row, DRIFT_PER_UNEVENNESS * survey->unevenness);
    return STANDARD_ERRORS * __builtin_sqrt(variance_ns2) +
           (drift ? min_real(drift_ns, DRIFT_PER_WOBBLE * wobble_ns) : 0);
}

/* With `steadied`, each run is first scaled so that the other rows take their usual time. */
static double run_value(const Survey *survey, Side side, const Run *run, size_t row,
                        bool steadied) {
    double own_ns = spread_of(survey, run, row).time_ns;
    double rest_ns = spread_of(survey, run, ROW_TOTAL).time_ns - own_ns;
    double usual_ns =
        estimate_of(survey, ROW_TOTAL)->time_ns[side] - estimate_of(survey, row)->time_ns[side];
    return steadied && rest_ns > 0 && usual_ns > 0 ? own_ns * usual_ns / rest_ns : own_ns;
}

/* From the runs' median distance to their side's median, which one disturbed run does not move. */
static double noise_between_runs(const Survey *survey, size_t row, bool steadied) {
    double *distances_ns = survey->scratch, weight = 0;
    size_t count = 0, freedom = 0;
    for (Side side = 0; side < SIDES; side++) {
        const Run *runs = survey->comparison->runs[side].items;
        size_t run_count = survey->comparison->runs[side].count;
        double *values_ns = distances_ns + count;
        for (size_t i = 0; i < run_count; i++)
            values_ns[i] = run_value(survey, side, &runs[i], row, steadied);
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
    const Comparison *comparison = survey->comparison;
    size_t runs = comparison->runs[SIDE_BEFORE].count + comparison->runs[SIDE_AFTER].count;
    if (runs == SIDES)
        return noise_within_runs(survey, row, true);
    double alone_ns = noise_between_runs(survey, row, false);
    /* Interruptions come in bursts, which neither estimate covers alone. */
    if (survey->measure == MEASURE_WHOLE)
        return alone_ns + noise_within_runs(survey, row, true);
    /* A row stands out either against its own reruns, or against the other rows of each run. */
    double among_ns = noise_between_runs(survey, row, true) + drift_allowed_ns(survey, row, 1);
    return max_real(noise_within_runs(survey, row, runs < RUNS_ENOUGH),
                    min_real(alone_ns, among_ns));
}

static void survey_run(Survey *survey) {
    for (size_t row = 0; row < survey->comparison->rows.count; row++)
        times_estimate(survey, row);
    witnesses_call(survey);
    for (size_t row = 0; row < survey->comparison->rows.count; row++)
        estimate_of(survey, row)->noise_ns = noise_ns(survey, row);
}

Change *changes_measure(const Comparison *comparison, double drift[JUDGED_FIGURES]) {
    size_t runs = comparison->runs[SIDE_BEFORE].count + comparison->runs[SIDE_AFTER].count;
    Survey survey = {.comparison = comparison, .scratch = calloc(runs, sizeof(double))};
    int64_t *scratch = calloc(runs, sizeof *scratch);
    if (scratch && survey.scratch)
        survey.changes = calloc(comparison->rows.count, sizeof(Change));
    for (size_t row = 0; survey.changes && row < comparison->rows.count; row++)
        medians_find(comparison, row, &survey.changes[row], scratch);
    for (; survey.changes && survey.figure < JUDGED_FIGURES; survey.figure++) {
        for (survey.measure = 0; survey.measure < MEASURES; survey.measure++)
            survey_run(&survey);
        drift[survey.figure] = drift_without(&survey, ROW_TOTAL);
    }
    free(scratch);
    free(survey.scratch);
    return survey.changes;
}

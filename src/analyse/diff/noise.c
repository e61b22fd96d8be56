/* The margin of error of each row's change. It has three parts, each with a method of its own:
 *
 *   within a run   three standard errors, from the shift function of the row's calls (shift.h), or
 *                  from the Poisson distribution of its samples
 *   between runs   a robust two-sample t interval (reruns.h)
 *   the machine    what control rows show of its speed and its interruptions (controls.h)
 *
 * With enough runs the t interval decides, as it measures all three. With fewer, the others have to
 * stand in for it. docs/comparing.md gives the rules, and bench/diff measures them. */
#include "analyse/diff/noise.h"

#include <string.h>

#include "analyse/diff/controls.h"
#include "analyse/diff/reruns.h"
#include "base/median.h"

#define STANDARD_ERRORS 3.0

/* The work on one figure of all rows. */
typedef struct Survey {
    const Comparison *comparison;
    Change *changes;
    Figure figure;
    size_t runs[SIDES], all_runs;
    RunEstimate *estimates; /* by row, then by run, those before first */
    Controls controls;
    double *scratch; /* room for one value a run */
} Survey;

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

static Estimate *estimate_of(const Survey *survey, size_t row, Estimator estimator) {
    return &survey->changes[row].estimates[survey->figure][estimator];
}

/* An array by the side's runs. */
static RunEstimate *runs_of(const Survey *survey, size_t row, Side side) {
    return &survey->estimates[row * survey->all_runs +
                              (side == SIDE_AFTER ? survey->runs[SIDE_BEFORE] : 0)];
}

static bool is_sampled(const Survey *survey) {
    return survey->figure == FIGURE_SELF_ON_CPU || survey->comparison->of_samples;
}

/* A count of n samples has the variance n, so n periods of time have n periods squared. */
static RunEstimate samples_estimate(int64_t self_ns, double period_ns) {
    double time_ns = (double)self_ns, variance_ns2 = max_real(time_ns, 0) * period_ns;
    return (RunEstimate){{time_ns, time_ns}, {variance_ns2, variance_ns2}, .dispersion = 0};
}

/* Estimates the row in each run, and adds that to the total's estimates. */
static bool runs_estimate(const Survey *survey, size_t row) {
    const Comparison *comparison = survey->comparison;
    Timing before = {0};
    bool ok = true;
    VEC_EACH (run, &comparison->runs[SIDE_BEFORE])
        ok = ok && timing_merge(&before, &run_row(run, row)->calls[survey->figure]);
    for (Side side = 0; ok && side < SIDES; side++) {
        RunEstimate *own = runs_of(survey, row, side), *total = runs_of(survey, ROW_TOTAL, side);
        for (size_t i = 0; i < survey->runs[side]; i++) {
            const RunFigures *run = &comparison->runs[side].items[i];
            const RowFigures *figures = run_row(run, row);
            int64_t self_ns = figures->figures[survey->figure];
            own[i] = is_sampled(survey)
                         ? samples_estimate(self_ns, run->sample_period_ns)
                         : shift_estimate(self_ns, &figures->calls[survey->figure], &before);
            for (Estimator estimator = 0; estimator < ESTIMATORS; estimator++) {
                total[i].time_ns[estimator] += own[i].time_ns[estimator];
                total[i].variance_ns2[estimator] += own[i].variance_ns2[estimator];
            }
        }
    }
    timing_free(&before);
    return ok;
}

static void sides_estimate(const Survey *survey, size_t row, Estimator estimator) {
    Estimate *estimate = estimate_of(survey, row, estimator);
    for (Side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < survey->runs[side]; i++)
            survey->scratch[i] = runs_of(survey, row, side)[i].time_ns[estimator];
        estimate->time_ns[side] = median_real(survey->scratch, survey->runs[side]);
        estimate->best_ns[side] = survey->scratch[survey->runs[side] / 8];
    }
}

static int64_t calls_of(const Survey *survey, size_t row, Side side) {
    return survey->changes[row].figures[side][FIGURE_CALLS];
}

static void control_offer(Survey *survey, size_t row) {
    const double *usual_ns = estimate_of(survey, row, ESTIMATOR_USUAL)->time_ns;
    int64_t before = calls_of(survey, row, SIDE_BEFORE), after = calls_of(survey, row, SIDE_AFTER);
    if (usual_ns[SIDE_BEFORE] <= 0 || usual_ns[SIDE_AFTER] <= 0 || !before != !after)
        return;
    Control control = {.row = row, .weight_ns = usual_ns[SIDE_BEFORE], .dispersion = -1};
    double call_ratio = before ? (double)after / (double)before : 1;
    control.symptoms[SYMPTOM_GROWTH] =
        usual_ns[SIDE_AFTER] / usual_ns[SIDE_BEFORE] / call_ratio - 1;
    const RunEstimate *runs = runs_of(survey, row, SIDE_BEFORE);
    for (size_t run = 0; run < survey->all_runs; run++)
        survey->scratch[run] = runs[run].interrupted_share;
    control.symptoms[SYMPTOM_INTERRUPTED_SHARE] = median_real(survey->scratch, survey->all_runs);
    for (size_t run = 0; run < survey->all_runs; run++)
        survey->scratch[run] = runs[run].longest_interruption_ns;
    control.symptoms[SYMPTOM_LONGEST_INTERRUPTION] = median_real(survey->scratch, survey->all_runs);
    for (size_t run = 0; min_i64(before, after) >= USUAL_CALLS_MIN && run < survey->all_runs; run++)
        control.dispersion = max_real(control.dispersion, runs[run].dispersion);
    controls_offer(&survey->controls, &control);
}

static double margin_within_runs_ns(const Survey *survey, size_t row, Estimator estimator) {
    double variance_ns2 = 0;
    for (Side side = 0; side < SIDES; side++) {
        size_t count = survey->runs[side];
        for (size_t i = 0; i < count; i++)
            variance_ns2 +=
                runs_of(survey, row, side)[i].variance_ns2[estimator] / (double)(count * count);
    }
    return STANDARD_ERRORS * __builtin_sqrt(variance_ns2);
}

/* With `normalised`, each run is first scaled so that its other rows take their median time. */
static double margin_between_runs_ns(const Survey *survey, size_t row, Estimator estimator,
                                     bool normalised) {
    double *value_ns = survey->scratch;
    for (Side side = 0; side < SIDES; side++) {
        double median_rest_ns = estimate_of(survey, ROW_TOTAL, estimator)->time_ns[side] -
                                estimate_of(survey, row, estimator)->time_ns[side];
        for (size_t run = 0; run < survey->runs[side]; run++) {
            double own_ns = runs_of(survey, row, side)[run].time_ns[estimator];
            double rest_ns = runs_of(survey, ROW_TOTAL, side)[run].time_ns[estimator] - own_ns;
            bool scales = normalised && rest_ns > 0 && median_rest_ns > 0;
            *value_ns++ = scales ? own_ns * median_rest_ns / rest_ns : own_ns;
        }
    }
    return reruns_margin(survey->scratch, survey->runs[SIDE_BEFORE], survey->runs[SIDE_AFTER]);
}

/* Where samples show that a row ran on a CPU, any change in the rest of its time may be waiting for
 * a CPU. A row that only sleeps has no such excuse, nor has the usual call if it is short. */
static double margin_for_queueing_ns(const Survey *survey, size_t row, Estimator estimator) {
    const Change *change = &survey->changes[row];
    Side slower = change_of(change, FIGURE_SELF_CPU) > 0 ? SIDE_AFTER : SIDE_BEFORE;
    const int64_t *figures = change->figures[slower];
    bool short_calls = figures[FIGURE_CALLS] >= USUAL_CALLS_MIN &&
                       estimate_of(survey, row, ESTIMATOR_USUAL)->time_ns[slower] <
                           (double)figures[FIGURE_CALLS] * TIME_SLICE_NS;
    if (survey->figure != FIGURE_SELF_CPU || (estimator == ESTIMATOR_USUAL && short_calls))
        return 0;
    double running_ns = (double)figures[FIGURE_SELF_ON_CPU];
    double other_ns = max_real((double)figures[FIGURE_SELF_CPU] - running_ns, 0);
    return min_real(other_ns, MACHINE_QUEUEING_MAX * running_ns);
}

static double margin_ns(const Survey *survey, size_t row, Estimator estimator) {
    const double *time_ns = estimate_of(survey, row, estimator)->time_ns;
    double base_ns = time_ns[SIDE_BEFORE];
    double speed_ns =
        base_ns * controls_speed_margin(&survey->controls, row, time_ns[SIDE_AFTER] <= base_ns);
    double within_ns = margin_within_runs_ns(survey, row, estimator), between_ns = 0;
    /* A row can stand out against its own reruns, or against the other rows of each run. */
    if (survey->all_runs > SIDES)
        between_ns = min_real(margin_between_runs_ns(survey, row, estimator, false),
                              margin_between_runs_ns(survey, row, estimator, true) + speed_ns);
    if (survey->all_runs >= RUNS_ENOUGH)
        return is_sampled(survey) ? max_real(between_ns, within_ns) : between_ns;
    if (is_sampled(survey)) { /* samples say nothing of the machine, so the worst is assumed */
        speed_ns = MACHINE_SLOWDOWN_MAX * base_ns;
        return max_real(between_ns, __builtin_sqrt(within_ns * within_ns + speed_ns * speed_ns));
    }
    double load_ns = max_real(base_ns * controls_rerun_margin(&survey->controls, row),
                              margin_for_queueing_ns(survey, row, estimator));
    return max_real(between_ns, within_ns + speed_ns + load_ns);
}

static void margins_set(const Survey *survey, size_t row) {
    const double *usual_ns = estimate_of(survey, row, ESTIMATOR_USUAL)->time_ns;
    double interrupted_ns = controls_interruption_margin_ns(
        &survey->controls, row, max_real(usual_ns[SIDE_BEFORE], usual_ns[SIDE_AFTER]));
    survey->changes[row].interrupted_ns[survey->figure] = interrupted_ns;
    /* Of very few calls, the usual one may be the interrupted one. */
    bool few = row != ROW_TOTAL && calls_of(survey, row, SIDE_AFTER) < USUAL_CALLS_MIN;
    for (Estimator estimator = 0; estimator < ESTIMATORS; estimator++)
        estimate_of(survey, row, estimator)->noise_ns =
            margin_ns(survey, row, estimator) +
            (estimator == ESTIMATOR_SUM || few ? interrupted_ns : 0);
}

static bool survey_run(Survey *survey) {
    size_t rows = survey->comparison->rows.count;
    memset(runs_of(survey, ROW_TOTAL, SIDE_BEFORE), 0, survey->all_runs * sizeof(RunEstimate));
    for (size_t row = ROW_TOTAL + 1; row < rows; row++)
        if (!runs_estimate(survey, row))
            return false;
    for (size_t row = 0; row < rows; row++)
        for (Estimator estimator = 0; estimator < ESTIMATORS; estimator++)
            sides_estimate(survey, row, estimator);
    survey->controls.count = 0;
    for (size_t row = ROW_TOTAL + 1; row < rows; row++)
        control_offer(survey, row);
    controls_finish(&survey->controls);
    for (size_t row = 0; row < rows; row++)
        margins_set(survey, row);
    return true;
}

Change *changes_measure(const Comparison *comparison) {
    size_t before = comparison->runs[SIDE_BEFORE].count, after = comparison->runs[SIDE_AFTER].count;
    Survey survey = {.comparison = comparison,
                     .changes = calloc(comparison->rows.count, sizeof(Change)),
                     .runs = {before, after},
                     .all_runs = before + after,
                     .estimates =
                         calloc(comparison->rows.count, (before + after) * sizeof(RunEstimate)),
                     .scratch = calloc(before + after, sizeof(double))};
    int64_t *scratch = calloc(before + after, sizeof *scratch);
    bool ok = scratch && survey.changes && survey.estimates && survey.scratch;
    for (size_t row = 0; ok && row < comparison->rows.count; row++)
        medians_find(comparison, row, &survey.changes[row], scratch);
    for (; ok && survey.figure < JUDGED_FIGURES; survey.figure++)
        ok = survey_run(&survey);
    free(scratch);
    free(survey.estimates);
    free(survey.scratch);
    if (!ok)
        free(survey.changes);
    return ok ? survey.changes : NULL;
}

/* A change counts if it passes the threshold, a share of the total, and the row's noise. */
#include "analyse/diff/verdict.h"

/* The least change that counts is a share of the total: this part of the threshold, or of 5% if
 * that is less. Single runs need more, as a small row can double from one to the next. */
#define FLOOR_THRESHOLD_MAX 50000
#define FLOOR_PART_SINGLE 0.4
#define FLOOR_PART_REPEATED 0.2
#define FLOOR_USUAL_FACTOR 1.5 /* the usual calls are only part of the total */

typedef struct Criteria {
    Figure figure;
    int64_t threshold;
    double floor_ns[ESTIMATORS];
    int64_t lone_ns[SIDES];        /* of the rows that only this side has */
    const struct Criteria *on_cpu; /* for Self CPU, if every run has time on a CPU; or NULL */
} Criteria;

static Criteria criteria_set(const Verdict *verdicts, const Comparison *comparison,
                             const Change *changes, Figure figure, int64_t threshold) {
    Criteria criteria = {.figure = figure, .threshold = threshold};
    size_t runs = comparison->runs[SIDE_BEFORE].count + comparison->runs[SIDE_AFTER].count;
    double part = (double)min_i64(threshold, FLOOR_THRESHOLD_MAX) / 1e6 *
                  (runs < RUNS_ENOUGH ? FLOOR_PART_SINGLE : FLOOR_PART_REPEATED);
    for (size_t row = ROW_TOTAL + 1; row < comparison->rows.count; row++) {
        const Change *change = &changes[row];
        for (Estimator estimator = 0; verdicts[row].chosen && estimator < ESTIMATORS; estimator++)
            criteria.floor_ns[estimator] +=
                part * change->estimates[figure][estimator].time_ns[SIDE_BEFORE];
        for (Side side = 0; side < SIDES; side++)
            if (change->present[SIDE_BEFORE] != change->present[SIDE_AFTER])
                criteria.lone_ns[side] =
                    add_i64(criteria.lone_ns[side], change->figures[side][figure]);
    }
    criteria.floor_ns[ESTIMATOR_USUAL] *= FLOOR_USUAL_FACTOR;
    return criteria;
}

/* Taking a scope's marks away, or adding some, moves self time and leaves the total above it. */
static bool only_moved(const Criteria *criteria, const Change *change) {
    static const Figure totals[JUDGED_FIGURES] = {[FIGURE_SELF_CPU] = FIGURE_CPU_TOTAL,
                                                  [FIGURE_SELF_DEVICE] = FIGURE_DEVICE_TOTAL,
                                                  [FIGURE_SELF_ON_CPU] = FIGURE_ON_CPU_TOTAL};
    int64_t self_ns = change_of(change, criteria->figure);
    int64_t total_ns = change_of(change, totals[criteria->figure]);
    if (self_ns > 0)
        return total_ns < self_ns / 2 && criteria->lone_ns[SIDE_BEFORE] >= self_ns / 2;
    return total_ns > self_ns / 2 && criteria->lone_ns[SIDE_AFTER] >= -self_ns / 2;
}

static bool passes(const Criteria *criteria, Estimator estimator, double before_ns,
                   double size_ns) {
    return size_ns >= criteria->floor_ns[estimator] &&
           size_ns * 1e6 > before_ns * (double)criteria->threshold;
}

/* A machine only ever adds time, so a real change shows in the best runs too. */
static bool stands_out(const Criteria *criteria, const Change *change, Estimator estimator,
                       int direction) {
    const Estimate *estimate = &change->estimates[criteria->figure][estimator];
    const double *time_ns = estimate->time_ns, *best_ns = estimate->best_ns;
    double size_ns = (time_ns[SIDE_AFTER] - time_ns[SIDE_BEFORE]) * direction;
    return size_ns > estimate->noise_ns &&
           passes(criteria, estimator, time_ns[SIDE_BEFORE], size_ns) &&
           passes(criteria, estimator, best_ns[SIDE_BEFORE],
                  (best_ns[SIDE_AFTER] - best_ns[SIDE_BEFORE]) * direction);
}

static Status shown_status(const Criteria *criteria, const Change *change) {
    int64_t change_ns = change_of(change, criteria->figure), size_ns = llabs(change_ns);
    if ((Int128)size_ns * 1000000 <=
        (Int128)change->figures[SIDE_BEFORE][criteria->figure] * criteria->threshold)
        return STATUS_SAME;
    if ((double)size_ns < criteria->floor_ns[ESTIMATOR_SUM])
        return STATUS_SMALL;
    if (!stands_out(criteria, change, ESTIMATOR_SUM, COMPARE(change_ns, 0)) &&
        !stands_out(criteria, change, ESTIMATOR_USUAL, COMPARE(change_ns, 0)))
        return STATUS_NOISE;
    return change_ns > 0 ? STATUS_SLOWER : STATUS_FASTER;
}

/* Whether the usual calls are slower, and interruptions before can be why the sum is not. */
static bool slowdown_hidden(const Criteria *criteria, const Change *change) {
    return stands_out(criteria, change, ESTIMATOR_USUAL, 1) &&
           passes(criteria, ESTIMATOR_SUM, (double)change->figures[SIDE_BEFORE][criteria->figure],
                  (double)change_of(change, criteria->figure) +
                      change->interrupted_ns[criteria->figure]);
}

static Status change_status(const Criteria *criteria, const Change *change, bool is_total) {
    Status status = shown_status(criteria, change);
    /* Time on a CPU does not grow with the machine's load, so it can confirm what load could hide.
     */
    if (status == STATUS_NOISE && criteria->on_cpu) {
        Status confirmed = change_of(change, criteria->figure) > 0 ? STATUS_SLOWER : STATUS_FASTER;
        if (shown_status(criteria->on_cpu, change) == confirmed)
            status = confirmed;
    }
    if (status < STATUS_FASTER && slowdown_hidden(criteria, change))
        status = STATUS_SLOWER;
    return status >= STATUS_FASTER && !is_total && only_moved(criteria, change) ? STATUS_MOVED
                                                                                : status;
}

void verdicts_give(Verdict *verdicts, const Comparison *comparison, const Change *changes,
                   int64_t threshold, Figure cpu_figure) {
    const Figure judged[] = {cpu_figure, FIGURE_SELF_DEVICE};
    Criteria on_cpu = criteria_set(verdicts, comparison, changes, FIGURE_SELF_ON_CPU, threshold);
    for (size_t at = 0; at < COUNT_OF(judged); at++) {
        Figure figure = judged[at];
        Criteria criteria = criteria_set(verdicts, comparison, changes, figure, threshold);
        if (figure == FIGURE_SELF_CPU && comparison_has_on_cpu(comparison))
            criteria.on_cpu = &on_cpu;
        bool total_grew = change_status(&criteria, &changes[ROW_TOTAL], true) == STATUS_SLOWER;
        for (size_t row = 0; row < comparison->rows.count; row++) {
            const Change *change = &changes[row];
            Verdict *verdict = &verdicts[row];
            if (!verdict->chosen)
                continue;
            Status status = change_status(&criteria, change, row == ROW_TOTAL);
            bool regression = status == STATUS_SLOWER;
            if (change->present[SIDE_BEFORE] != change->present[SIDE_AFTER]) {
                /* A new name may be an old scope renamed, so it fails only with the total. */
                regression = total_grew && status >= STATUS_NOISE && change->present[SIDE_AFTER];
                status = change->present[SIDE_AFTER] ? STATUS_NEW : STATUS_GONE;
            }
            if (!verdict->regression && (regression || status > verdict->status))
                *verdict = (Verdict){status, figure, regression, true};
        }
    }
}

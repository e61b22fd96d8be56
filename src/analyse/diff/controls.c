/* Weighted quantiles of the control rows' symptoms, and the margins that follow from them. */
#include "analyse/diff/controls.h"

#include <math.h>

#include "analyse/diff/compare.h"

/* The margins are multiples of what the typical control shows. No theory gives these factors: they
 * are set so that bench/diff/false_alarms.py meets its target on a loaded machine. */
#define SPEED_FACTOR 2.5                /* a slow machine costs some rows more than others */
#define SPEED_PER_GROWTH_DEVIATION 20.0 /* and never costs all exactly the same */
#define INTERRUPTED_SHARE_FACTOR 15.0   /* interruptions come in bursts */
#define LONGEST_INTERRUPTION_FACTOR 6.0
#define RERUN_PER_DISPERSION 16.0 /* load varies far more between runs than within one */

/* Controls that hold less than this share of the time count for less, in proportion. */
#define CONTROLS_SHARE_MIN 0.1

#define NO_ROW SIZE_MAX

void controls_offer(Controls *controls, const Control *row) {
    Control *items = controls->items;
    if (controls->count == CONTROLS_MAX && row->weight_ns <= items[CONTROLS_MAX - 1].weight_ns)
        return;
    size_t at = controls->count < CONTROLS_MAX ? controls->count++ : CONTROLS_MAX - 1;
    for (; at && items[at - 1].weight_ns < row->weight_ns; at--)
        items[at] = items[at - 1];
    items[at] = *row;
}

/* A weighted quantile of a symptom over the controls, leaving out the row that is judged. */
static double quantile_without(const Controls *controls, Symptom symptom, size_t row,
                               double quantile) {
    double all_ns = 0, others_ns = 0, below_ns = 0;
    for (size_t at = 0; at < controls->count; at++) {
        all_ns += controls->items[at].weight_ns;
        others_ns += controls->items[at].row == row ? 0 : controls->items[at].weight_ns;
    }
    for (size_t at = 0; at < controls->count; at++) {
        const Control *control = &controls->items[controls->order[symptom][at]];
        if (control->row == row)
            continue;
        below_ns += control->weight_ns;
        if (below_ns >= others_ns * quantile)
            return control->symptoms[symptom] *
                   min_real(others_ns / all_ns / CONTROLS_SHARE_MIN, 1);
    }
    return 0;
}

static void order_build(Controls *controls, Symptom symptom) {
    uint8_t *order = controls->order[symptom];
    for (size_t next = 0; next < controls->count; next++) {
        double value = controls->items[next].symptoms[symptom];
        size_t at = next;
        for (; at && controls->items[order[at - 1]].symptoms[symptom] > value; at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)next;
    }
}

void controls_finish(Controls *controls) {
    for (Symptom symptom = 0; symptom < SYMPTOMS; symptom++)
        order_build(controls, symptom);
    double median = quantile_without(controls, SYMPTOM_GROWTH, NO_ROW, 0.5);
    double all_ns = 0, deviation_ns = 0;
    for (size_t at = 0; at < controls->count; at++) {
        const Control *control = &controls->items[at];
        all_ns += control->weight_ns;
        deviation_ns +=
            control->weight_ns * __builtin_fabs(control->symptoms[SYMPTOM_GROWTH] - median);
    }
    controls->growth_deviation = all_ns > 0 ? deviation_ns / all_ns : 0;
}

/* A slow clock costs every row, so three quarters of the controls must show it. Busy neighbours
 * spare some rows, so half will do on a machine that is seen to interrupt. */
double controls_speed_margin(const Controls *controls, size_t row, bool faster) {
    bool interrupts = quantile_without(controls, SYMPTOM_INTERRUPTED_SHARE, row, 0.75) > 0;
    double spared = interrupts ? 0.5 : 0.25;
    double change = faster ? -quantile_without(controls, SYMPTOM_GROWTH, row, 1 - spared)
                           : quantile_without(controls, SYMPTOM_GROWTH, row, spared);
    double most =
        min_real(SPEED_PER_GROWTH_DEVIATION * controls->growth_deviation, MACHINE_SLOWDOWN_MAX);
    return min_real(SPEED_FACTOR * max_real(change, 0), most);
}

/* Interruptions fall on rows in proportion to their time, and a single one can fall on any. */
double controls_interruption_margin_ns(const Controls *controls, size_t row, double usual_ns) {
    return INTERRUPTED_SHARE_FACTOR *
               quantile_without(controls, SYMPTOM_INTERRUPTED_SHARE, row, 0.5) * usual_ns +
           LONGEST_INTERRUPTION_FACTOR *
               quantile_without(controls, SYMPTOM_LONGEST_INTERRUPTION, row, 0.75);
}

/* The mean over the controls that have one, leaving out `row`; negative if none does. */
static double dispersion_without(const Controls *controls, size_t row) {
    double weight_ns = 0, sum_ns = 0;
    for (size_t at = 0; at < controls->count; at++) {
        const Control *control = &controls->items[at];
        if (control->row == row || control->dispersion < 0)
            continue;
        weight_ns += control->weight_ns;
        sum_ns += control->weight_ns * control->dispersion;
    }
    return weight_ns > 0 ? sum_ns / weight_ns : -1;
}

/* Load multiplies times, so the margin is one of their logarithm. The row's own calls count as
 * well, unless all other rows are steady: then it is the code that made them uneven. */
double controls_rerun_margin(const Controls *controls, size_t row) {
    double others = dispersion_without(controls, row);
    double dispersion = others == 0 ? 0 : max_real(others, dispersion_without(controls, NO_ROW));
    return min_real(expm1(RERUN_PER_DISPERSION * max_real(dispersion, 0)), MACHINE_QUEUEING_MAX);
}

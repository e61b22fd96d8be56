/* What the machine did to a row, judged from control rows: the other rows with the most time.
 *
 * A change in the code slows a few rows. A machine slows, interrupts or scatters the calls of most
 * of them, so what the controls show is allowed for in the row that is judged. Each statistic is
 * weighted by the controls' times. */
#ifndef ANALYSE_DIFF_CONTROLS_H
#define ANALYSE_DIFF_CONTROLS_H

#include "base/util.h"

enum { CONTROLS_MAX = 64 };

/* Other programs on its core or in its caches can slow a thread this much while it runs. */
#define MACHINE_SLOWDOWN_MAX 0.25
/* A thread waits for a CPU at most this many times as long as it runs. */
#define MACHINE_QUEUEING_MAX 9.0

typedef enum Symptom {
    SYMPTOM_GROWTH, /* of the usual call: 0.1 for 10% */
    /* These are medians over the runs, of the RunEstimate fields with the same names. */
    SYMPTOM_INTERRUPTED_SHARE,
    SYMPTOM_LONGEST_INTERRUPTION,
    SYMPTOMS
} Symptom;

typedef struct Control {
    size_t row;
    double weight_ns;
    double symptoms[SYMPTOMS];
    double dispersion; /* the highest of any run; negative if the row has too few calls for one */
} Control;

/* A zeroed set is empty. */
typedef struct Controls {
    Control items[CONTROLS_MAX];
    size_t count;
    uint8_t order[SYMPTOMS][CONTROLS_MAX]; /* positions, by rising symptom */
    double growth_deviation;               /* the mean distance of their growth from its median */
} Controls;

/* Keeps the row if it is among the heaviest. controls_finish follows the last. */
void controls_offer(Controls *controls, const Control *row);
void controls_finish(Controls *controls);

/* The share by which the machine's speed may have slowed the row, or with `faster` sped it up. */
double controls_speed_margin(const Controls *controls, size_t row, bool faster);
/* The time that interruptions may have added to a row whose usual calls take `usual_ns` in all. */
double controls_interruption_margin_ns(const Controls *controls, size_t row, double usual_ns);
/* The share by which a rerun may differ, as far as the dispersion of calls in one run can tell. */
double controls_rerun_margin(const Controls *controls, size_t row);

#endif

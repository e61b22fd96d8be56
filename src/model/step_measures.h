/* What a recording keeps of its steps even without a timeline. The measures lie on the root of the
 * thread that marked the steps, and cover the time from its first mark to its last. So they leave
 * out the first step, which holds the program's start. */
#ifndef MODEL_STEP_MEASURES_H
#define MODEL_STEP_MEASURES_H

#include "model/measure.h"

/* A step is slow if it takes this many times as long as a usual one. */
#define SLOW_STEP_FACTOR 2

extern const Measure measure_steps, measure_steps_time, measure_longest_step;
/* The slow steps, and their time beyond that of a usual step. */
extern const Measure measure_slow_steps, measure_slow_steps_excess;
/* By memory space: the rise over all those steps, and the number of steps in which there was one.
 */
extern const Measure measure_step_growth[MEMORY_SPACES], measure_rising_steps[MEMORY_SPACES];

#endif

/* What made a slow step slow. */
#ifndef ANALYSE_TIMELINE_STEP_GROWTH_H
#define ANALYSE_TIMELINE_STEP_GROWTH_H

#include "analyse/activity.h"

typedef struct StepGrowth {
    NameId name; /* whose self time is furthest above its mean in steps that are no outliers */
    int64_t excess_ns; /* by how much; 0 unless the step is slow and some name grew */
} StepGrowth;

/* An array in the order of `steps`, which the caller frees. Calls that cross the edge of a step are
 * not considered. NULL when memory runs out. */
StepGrowth *steps_growth(const Profile *profile, const StepTimes *steps);

/* The same for the device work that each step launched, whenever it ran. */
int64_t *steps_launched_ns(const Profile *profile, const StepTimes *steps);

#endif

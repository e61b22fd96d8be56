/* Where the time of a step goes, as the clock runs. docs/explain.md defines the parts. */
#ifndef ANALYSE_TIMELINE_SPLIT_H
#define ANALYSE_TIMELINE_SPLIT_H

#include "analyse/activity.h"
#include "analyse/timeline/survey.h"

typedef enum StepPart {
    PART_COMPUTE,
    PART_COMMUNICATION,
    PART_COPY,
    PART_INPUT,
    PART_HOST,
    PARTS
} StepPart;

typedef struct PartName {
    const char *key, *heading; /* such as "compute_ns" and "Compute" */
} PartName;

extern const PartName part_names[PARTS];

/* The parts add up to the length of the interval that was split. */
typedef struct Split {
    int64_t ns[PARTS];
} Split;

/* The instants of each part in one process. The sets are disjoint; all other time is the host's. */
typedef struct PartTimes {
    Intervals of[PART_HOST];
} PartTimes;

/* False when memory runs out; part_times_free is still due. */
bool part_times_build(PartTimes *times, const LoopSurvey *survey, uint32_t process);
void part_times_free(PartTimes *times);
Split part_times_split(const PartTimes *times, Interval interval);

/* An array in the order of `steps`, which the caller frees. NULL when memory runs out. */
Split *steps_split(const LoopSurvey *survey, const StepTimes *steps);

/* How much of the interval the set holds. */
int64_t intervals_within_ns(const Intervals *set, Interval interval);

#endif

/* Which steps a profile's device figures cover, after a run with --device-every. */
#ifndef MODEL_DEVICE_COVERAGE_H
#define MODEL_DEVICE_COVERAGE_H

#include "model/intervals.h"
#include "model/measure.h"

/* Of a process: the N of --device-every. */
extern const Measure measure_device_every;
/* Of a process: its traced graph nodes, if they were so short that tracing them distorts times. */
extern const Measure measure_short_graph_nodes;
/* Of a scope: 1 if --graph-owner capture gave it the work of a graph's replays. */
extern const Measure measure_owns_replays;

/* Steps that have ended, added up over processes. All is zero if every launch was traced. */
typedef struct DeviceCoverage {
    uint64_t steps, untraced_steps;
    bool partial; /* tracing was switched off, if only after the last step that ended */
} DeviceCoverage;

DeviceCoverage device_coverage(const Profile *profile);

/* Fills an empty set with the timeline's steps of a process in which launches were not traced. The
 * device may well have been busy then. False when memory runs out. */
bool device_untraced_times(const Profile *profile, uint32_t process, Intervals *untraced);

#endif

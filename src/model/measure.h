/* Figures that any node can carry beside its calls and times.
 *
 * A measure says what it is called, what it counts and how it adds up. Merging and the file format
 * need no more than that, so they handle measures that a later release invents. A figure of a whole
 * process goes on one of its roots. */
#ifndef MODEL_MEASURE_H
#define MODEL_MEASURE_H

#include "model/profile.h"

typedef struct Measure {
    const char *name; /* snake_case, with its unit; it is stored in files, so it is permanent */
    MeasureUnit unit;
    MeasureRule rule;
} Measure;

/* Of a stack frame: the samples in which it was the innermost one. */
extern const Measure measure_samples;
/* Of imported stacks: their weights are counts of no known unit, stored as if nanoseconds. */
extern const Measure measure_unitless;
/* Of a frame in STACKS_HEAP: the bytes that it allocated itself, and those of them that were still
 * held at the end. */
extern const Measure measure_allocated, measure_at_end;
/* Of a scope: the sampled time on a CPU while it was the innermost open scope. */
extern const Measure measure_on_cpu;
/* Of a copy whose name does not say "Pageable": its time in copying from or to pageable memory. */
extern const Measure measure_pageable;
/* Of a process in a trace, by MemorySpace: the most that its allocators held, which unlike
 * Process.memory includes what was allocated before the trace began. */
extern const Measure measure_total_allocated_peak[MEMORY_SPACES];

/* Adds `value` to the node's, by the measure's rule. False when memory runs out. */
bool profile_add_measure(Profile *profile, NodeId node, const Measure *measure, int64_t value);

/* What node_measure takes; NAME_NONE if no node of the profile can have the measure. */
NameId measure_find(const Profile *profile, const Measure *measure);

/* The measure over all nodes, by its rule. False if no node has it. */
bool profile_measure_total(const Profile *profile, const Measure *measure, int64_t *total);

#endif

/* Turns each thread's step figures into the measures of model/step_measures.h. */
#include "collect/collector.h"

#include "model/step_measures.h"

typedef struct StepSums {
    int64_t count, sum_ns, longest_ns, slow_count, slow_excess_ns;
} StepSums;

/* The slow steps are the longest ones, as far as they are a minority and each takes at least
 * SLOW_STEP_FACTOR times the mean of the steps that are shorter. */
static StepSums steps_read(const Collector *collector, const SpoolSteps *steps) {
    StepSums sums = {.count = (int64_t)min_u64(LOAD(steps->count), COLLECT_MAX_NS),
                     .sum_ns = collector_ns(collector, LOAD(steps->sum)),
                     .longest_ns = collector_ns(collector, LOAD(steps->longest[0]))};
    int64_t taken_ns = 0;
    for (int64_t taken = 1; taken <= SPOOL_LONGEST_STEPS && 2 * taken < sums.count; taken++) {
        int64_t own_ns = collector_ns(collector, LOAD(steps->longest[taken - 1]));
        taken_ns = min_i64(taken_ns + own_ns, sums.sum_ns);
        int64_t usual_ns = (sums.sum_ns - taken_ns) / (sums.count - taken);
        if (own_ns / SLOW_STEP_FACTOR >= usual_ns) {
            sums.slow_count = taken;
            sums.slow_excess_ns = max_i64(taken_ns - taken * usual_ns, 0);
        }
    }
    return sums;
}

static bool measure_put(Collector *collector, NodeId root, const Measure *measure, int64_t value) {
    return value <= 0 || profile_add_measure(collector->profile, root, measure, value);
}

/* A mean rise stands in for the largest, so that one large allocation makes no trend. */
static bool memory_put(Collector *collector, NodeId root, const SpoolSteps *steps, int64_t count) {
    bool ok = true;
    for (int space = 0; ok && count > 1 && space < SPOOL_SPACES; space++) {
        const SpoolStepMemory *memory = &steps->memory[space];
        Int128 rest_bytes = (Int128)LOAD(memory->net_bytes) - LOAD(memory->largest_bytes);
        Int128 growth_bytes = rest_bytes < 0 ? 0 : rest_bytes * count / (count - 1);
        ok = measure_put(collector, root, &measure_step_growth[space],
                         growth_bytes < COLLECT_MAX_NS ? (int64_t)growth_bytes : COLLECT_MAX_NS) &&
             measure_put(collector, root, &measure_rising_steps[space],
                         (int64_t)min_u64(LOAD(memory->rises), (uint64_t)count));
    }
    return ok;
}

bool step_figures_collect(Collector *collector) {
    VEC_EACH (tree, &collector->trees) {
        const SpoolSteps *steps = &(*tree)->steps;
        uint32_t number = (*tree)->root.number;
        if (!LOAD(steps->count) ||
            (LOAD(steps->implied) && LOAD(collector->spool->explicit_steps)) ||
            number >= collector->count || collector->readings[number].node != &(*tree)->root ||
            collector->readings[number].id == NODE_NONE)
            continue;
        NodeId root = collector->readings[number].id;
        StepSums sums = steps_read(collector, steps);
        if (!measure_put(collector, root, &measure_steps, sums.count) ||
            !measure_put(collector, root, &measure_steps_time, sums.sum_ns) ||
            !measure_put(collector, root, &measure_longest_step, sums.longest_ns) ||
            !measure_put(collector, root, &measure_slow_steps, sums.slow_count) ||
            !measure_put(collector, root, &measure_slow_steps_excess, sums.slow_excess_ns) ||
            !memory_put(collector, root, steps, sums.count))
            return false;
    }
    return true;
}

/* Estimating how much of each node's self time is the cost of recording: see record/cost.h. */
#include "collect/collector.h"

#include "model/recording_quality.h"

/* A smaller cost is counted in the node's overhead, but is not worth a measure of its own. */
#define MEASURE_MIN_NS 10000

static int64_t cost_ns(const Collector *collector, uint64_t count, uint64_t units) {
    Uint128 ticks = (Uint128)count * units / COST_UNITS_A_TICK;
    return collector_ns(collector, ticks < INT64_MAX ? (uint64_t)ticks : INT64_MAX);
}

static bool measure_put(Collector *collector, NodeId node, HookKind kind, int64_t ns) {
    return ns < MEASURE_MIN_NS ||
           profile_add_measure(collector->profile, node, &hook_measures[kind], ns);
}

static HookKind hook_kind(Style style) {
    return style == STYLE_FUNCTION                     ? HOOKS_FUNCTION
           : style == STYLE_RANGE                      ? HOOKS_NVTX
           : style <= STYLE_PAIR && style != STYLE_API ? HOOKS_SCOPE
                                                       : HOOKS_OTHER;
}

bool cost_settle(Collector *collector, const NodeReading *reading, Node *part) {
    const SpoolCost *costs = collector->spool->costs, *own = &costs[reading->style];
    uint64_t inside = LOAD(own->inside), outside = LOAD(own->outside);
    bool measured = outside != 0;
    /* Without a rehearsal, the least that a scope costs: two reads of the clock, of which one falls
     * inside it and one in its parent. */
    if (!measured)
        inside = outside = min_u64(collector->spool->read_ticks, UINT32_MAX) * COST_UNITS_A_TICK;
    int64_t inside_ns = cost_ns(collector, reading->calls, inside);
    int64_t outside_ns = cost_ns(collector, reading->calls, outside);
    int64_t excluded_ns =
        cost_ns(collector, LOAD(reading->node->excluded_calls), LOAD(costs[COST_EXCLUDED].outside));
    int64_t allocation_ns = collector_ns(collector, LOAD(reading->node->allocation_ticks));

    part->overhead_ns =
        min_i64(part->self_ns, inside_ns + reading->child_cost_ns + excluded_ns + allocation_ns);
    NodeReading *parent = &collector->readings[reading->parent];
    parent->child_cost_ns = min_i64(parent->child_cost_ns + outside_ns, COLLECT_MAX_NS);
    return measure_put(collector, reading->id, hook_kind(reading->style),
                       measured ? inside_ns + outside_ns : 0) &&
           measure_put(collector, reading->id, HOOKS_EXCLUDED, excluded_ns) &&
           measure_put(collector, reading->id, HOOKS_ALLOCATION, allocation_ns);
}

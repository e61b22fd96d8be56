/* Reading one node's figures, and converting them from ticks. */
#include "collect/collector.h"
#include "model/cause.h"
#include "model/measure.h"

static int64_t duration_ns(const Collector *collector, const NodeReading *reading,
                           uint64_t duration) {
    return reading->style >= STYLE_KERNEL ? (int64_t)min_u64(duration, COLLECT_MAX_NS)
                                          : collector_ns(collector, duration);
}

/* The spread is found in ticks and then scaled. Scaling the sum of squares itself would let the
 * rounding of the total pass for a spread. */
static Uint128 squares_convert(const Collector *collector, const NodeReading *reading,
                               Uint128 squares, uint64_t total) {
    const Timing *timing = &reading->timing;
    Uint128 level = (Uint128)total * total / timing->count;
    double scale = reading->style >= STYLE_KERNEL
                       ? 1
                       : (double)collector->ns_per_tick / (double)(UINT64_C(1) << SCALE_BITS);
    double spread = squares > level ? (double)(squares - level) * scale * scale : 0;
    /* A snapshot may read the sums a call apart. No true spread is above this bound. */
    double half_range = (double)(timing->max_ns - timing->min_ns) / 2;
    double bound = half_range * half_range * (double)timing->count;
    spread = spread < bound ? spread : bound;
    return (Uint128)(spread < 1e37 ? spread + 0.5 : 1e37) +
           (Uint128)timing->sum_ns * (Uint128)timing->sum_ns / timing->count;
}

static bool histogram_convert(Collector *collector, NodeReading *reading,
                              const SpoolHistogram *pointer, int64_t latest_ns) {
    Timing *timing = &reading->timing;
    const SpoolHistogram *histogram = collector_at(collector, pointer, sizeof *histogram);
    uint32_t count = histogram ? min_u64(histogram->count, SPOOL_BUCKETS) : 0;
    if (histogram &&
        !collector_at(collector, pointer, sizeof *histogram + count * sizeof(uint64_t)))
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t calls = LOAD(histogram->counts[i]);
        uint64_t middle =
            spool_bucket_middle(min_u64((uint64_t)histogram->first + i, SPOOL_BUCKETS - 1));
        int64_t ns = max_i64(timing->min_ns,
                             min_i64(duration_ns(collector, reading, middle), timing->max_ns));
        if (calls && !timing_count_bucket(timing, timing_bucket(ns), calls))
            return false;
    }
    return timing_count_bucket(timing, timing_bucket(latest_ns), 1);
}

static bool timing_convert(Collector *collector, NodeReading *reading, uint64_t total) {
    const SpoolNode *node = reading->node;
    const SpoolHistogram *histogram = ACQUIRE(node->histogram);
    uint64_t latest = LOAD(node->latest), range = ACQUIRE(node->range), min = LOAD(node->min);
    Uint128 squares =
        ((Uint128)LOAD(node->squares[1]) << 64 | LOAD(node->squares[0])) + (Uint128)latest * latest;
    int64_t latest_ns = duration_ns(collector, reading, latest);
    Timing *timing = &reading->timing;
    *timing = (Timing){.count = reading->calls,
                       .sum_ns = reading->total_ns,
                       .min_ns = latest_ns,
                       .max_ns = latest_ns};
    if (histogram && min <= INT64_MAX) {
        timing->min_ns = min_i64(latest_ns, duration_ns(collector, reading, min));
        timing->max_ns = max_i64(latest_ns, duration_ns(collector, reading, min + range));
    }
    timing->squares_ns2 = squares_convert(collector, reading, squares, total);
    return timing->min_ns == timing->max_ns ||
           histogram_convert(collector, reading, histogram, latest_ns);
}

bool reading_take(Collector *collector, NodeReading *reading) {
    const SpoolNode *node = reading->node;
    /* The reverse of node_count's order, so that no call is seen both as ended and as open. */
    reading->calls = min_u64(ACQUIRE(node->calls), COLLECT_MAX_NS);
    uint64_t total = ACQUIRE(node->total);
    reading->start = reading->style < STYLE_MARK ? ACQUIRE(node->start) : 0;
    reading->end = LOAD(node->foreign_end);
    reading->open = reading->start && reading->end < reading->start;
    reading->total_ns = duration_ns(collector, reading, total);
    return !reading->calls || LOAD(node->mode) & MODE_NO_STATISTICS ||
           timing_convert(collector, reading, total);
}

static double real_load(const uint64_t *bits) {
    uint64_t word = LOAD(*bits);
    double real;
    __builtin_memcpy(&real, &word, sizeof real);
    return real;
}

static bool counters_collect(Collector *collector, const SpoolWork *work, NodeId id) {
    enum { MOST_COUNTERS = 65536 }; /* only a damaged list is longer */
    const SpoolCounter *counter = collector_at(collector, ACQUIRE(work->counters), sizeof *counter);
    for (int seen = 0; counter && seen < MOST_COUNTERS; seen++) {
        uint64_t launches = min_u64(ACQUIRE(counter->launches), COLLECT_MAX_NS);
        int64_t weight_ns = (int64_t)min_u64(ACQUIRE(counter->weight_ns), COLLECT_MAX_NS);
        NameId metric = collector_name(collector, counter->metric);
        if (metric == NAME_NONE)
            return false;
        if (launches && weight_ns) {
            double mean = real_load(&counter->weighted_bits) / (double)weight_ns;
            CounterValue value = counter_reading(metric, mean, weight_ns);
            value.sum = counter_reading(metric, real_load(&counter->sum_bits), 1).sum;
            value.launches = launches;
            collector->profile->counters_replayed = true;
            if (!node_add_counter(&collector->profile->nodes.items[id], value))
                return false;
        }
        counter = collector_at(collector, ACQUIRE(counter->next), sizeof *counter);
    }
    return true;
}

bool extras_collect(Collector *collector, const NodeReading *reading) {
    const SpoolMemory *memory =
        collector_at(collector, ACQUIRE(reading->node->memory), SPOOL_SPACES * sizeof *memory);
    const SpoolWork *work = collector_at(collector, reading->node->work, sizeof *work);
    NodeExtra extra = {.moved_bytes = work ? (int64_t)LOAD(work->moved_bytes) : 0};
    for (int space = 0; memory && space < SPOOL_SPACES; space++)
        extra.memory[space] =
            (NodeMemory){LOAD(memory[space].net_bytes), LOAD(memory[space].allocated_bytes),
                         LOAD(memory[space].peak_bytes)};
    Node *node = &collector->profile->nodes.items[reading->id];
    if ((memory || extra.moved_bytes) && !node_merge(node, &(Node){.extra = &extra}, NULL))
        return false;
    int64_t on_cpu_ns = (int64_t)min_u64(LOAD(reading->node->on_cpu_ns), COLLECT_MAX_NS);
    if (on_cpu_ns &&
        !profile_add_measure(collector->profile, reading->id, &measure_on_cpu, on_cpu_ns))
        return false;
    int64_t own_share_ns = collector_ns(collector, LOAD(reading->node->own_share));
    if (own_share_ns &&
        !profile_add_measure(collector->profile, reading->id, &measure_own_share, own_share_ns))
        return false;
    return !work || counters_collect(collector, work, reading->id);
}

/* Subtracting one node's figures. */
#include <string.h>

#include "model/difference/difference.h"
#include "model/difference/parts.h"

/* How far a figure has risen. One that has fallen is set back to its earlier value. */
static int64_t rise(int64_t *later, int64_t earlier) {
    *later = max_i64(*later, earlier);
    return *later - earlier;
}

static int64_t change_of(int64_t later, int64_t earlier) {
    return (int64_t)((uint64_t)later - (uint64_t)earlier);
}

/* ---- Durations ---- */

typedef struct BucketChange {
    int64_t count; /* may be negative */
    uint32_t bucket;
} BucketChange;

typedef VEC(BucketChange) BucketChanges;

/* A Timing whose calls all took the same time has no histogram; `single` then stands in for it. */
static const TimingBucket *buckets_of(const Timing *timing, TimingBucket *single, size_t *count) {
    *single =
        (TimingBucket){min_u64(timing->count, TIMING_COUNT_MAX), timing_bucket(timing->min_ns)};
    *count = timing->histogram ? timing->histogram->count : 1;
    return timing->histogram ? timing->histogram->buckets : single;
}

static bool buckets_subtract(BucketChanges *changes, const Timing *later, const Timing *earlier) {
    TimingBucket singles[2];
    size_t now_count, old_count, now_at = 0, old_at = 0;
    const TimingBucket *now = buckets_of(later, &singles[0], &now_count);
    const TimingBucket *old = buckets_of(earlier, &singles[1], &old_count);
    while (now_at < now_count || old_at < old_count) {
        uint32_t now_bucket = now_at < now_count ? now[now_at].bucket : TIMING_BUCKETS;
        uint32_t old_bucket = old_at < old_count ? old[old_at].bucket : TIMING_BUCKETS;
        BucketChange change = {.bucket = (uint32_t)min_u64(now_bucket, old_bucket)};
        if (now_at < now_count && now_bucket == change.bucket)
            change.count += (int64_t)now[now_at++].count;
        if (old_at < old_count && old_bucket == change.bucket)
            change.count -= (int64_t)old[old_at++].count;
        if (change.count && !vec_push(changes, change))
            return false;
    }
    return true;
}

static BucketChange *nearest_with_calls(BucketChanges *changes, uint32_t bucket) {
    BucketChange *nearest = NULL;
    VEC_EACH (other, changes)
        if (other->count > 0 && (!nearest || abs((int)other->bucket - (int)bucket) <
                                                 abs((int)nearest->bucket - (int)bucket)))
            nearest = other;
    return nearest;
}

/* A call can move to a neighbouring bucket between snapshots: the recorder keeps the latest call's
 * exact duration, and only a coarser bucket for the others. That leaves -1 where it was, and +1
 * nearby that is no new call. So each negative count is taken from the nearest positive ones. */
static void moved_calls_cancel(BucketChanges *changes) {
    VEC_EACH (change, changes) {
        BucketChange *nearest;
        while (change->count < 0 && (nearest = nearest_with_calls(changes, change->bucket))) {
            int64_t moved = min_i64(-change->count, nearest->count);
            nearest->count -= moved;
            change->count += moved;
        }
    }
}

static int64_t within_range(int64_t duration_ns, const Timing *timing) {
    return max_i64(timing->min_ns, min_i64(duration_ns, timing->max_ns));
}

static int64_t bucket_middle_ns(uint32_t bucket) {
    int64_t low_ns = timing_bucket_low_ns(bucket);
    return low_ns + (timing_bucket_high_ns(bucket) - low_ns + 1) / 2;
}

/* A new record is exact. Otherwise the outermost buckets give the range, which must hold the mean.
 */
static void range_estimate(Timing *change, const BucketChanges *buckets, const Timing *later,
                           const Timing *earlier) {
    bool new_min = later->min_ns<earlier->min_ns, new_max = later->max_ns> earlier->max_ns;
    int64_t low_ns = timing_mean_ns(change), high_ns = low_ns;
    VEC_EACH (bucket, buckets) {
        if (bucket->count <= 0 || change->count == 1)
            continue;
        low_ns = min_i64(low_ns, bucket_middle_ns(bucket->bucket));
        high_ns = max_i64(high_ns, bucket_middle_ns(bucket->bucket));
    }
    if (change->count == 1 && new_min != new_max)
        low_ns = high_ns = new_min ? later->min_ns : later->max_ns;
    change->min_ns = new_min ? later->min_ns : within_range(low_ns, later);
    change->max_ns = new_max ? later->max_ns : within_range(high_ns, later);
}

static bool timing_subtract(Timing *change, const Timing *later, const Timing *earlier) {
    change->count = later->count - earlier->count;
    change->sum_ns = max_i64(later->sum_ns - earlier->sum_ns, 0);
    change->squares_ns2 =
        later->squares_ns2 > earlier->squares_ns2 ? later->squares_ns2 - earlier->squares_ns2 : 0;
    BucketChanges buckets = {0};
    bool ok = buckets_subtract(&buckets, later, earlier);
    moved_calls_cancel(&buckets);
    range_estimate(change, &buckets, later, earlier);
    bool spread = change->min_ns != change->max_ns;
    VEC_EACH (bucket, &buckets)
        if (spread && bucket->count > 0)
            ok = ok && timing_count_bucket(change, bucket->bucket, (uint64_t)bucket->count);
    if (spread && !change->histogram)
        ok = ok && timing_count_bucket(change, timing_bucket(change->min_ns), change->count);
    vec_free(&buckets);
    return ok;
}

static bool timing_difference(Timing *change, Timing *later, const Timing *earlier) {
    if (!earlier->count)
        return timing_merge(change, later);
    if (later->count > earlier->count && !timing_subtract(change, later, earlier))
        return false;
    timing_free(later);
    return timing_merge(later, earlier) && timing_merge(later, change);
}

/* ---- Memory, counters and measures ---- */

static void memory_difference(NodeMemory *change, NodeMemory *later, const NodeMemory *earlier) {
    change->self_net_bytes = change_of(later->self_net_bytes, earlier->self_net_bytes);
    change->self_allocated_bytes =
        rise(&later->self_allocated_bytes, earlier->self_allocated_bytes);
    if (rise(&later->peak_bytes, earlier->peak_bytes) || change->self_allocated_bytes)
        change->peak_bytes = later->peak_bytes;
}

static bool counter_difference(Node *change, CounterValue *later, const NodeExtra *earlier) {
    CounterValue value = *later;
    VEC_EACH (old, &earlier->counters) {
        if (old->metric != later->metric)
            continue;
        if (later->launches <= old->launches) {
            *later = *old;
            return true;
        }
        value.launches -= old->launches;
        value.weight_ns = rise(&later->weight_ns, old->weight_ns);
        value.sum = (Int128)((Uint128)value.sum - (Uint128)old->sum);
        value.weighted = (Int128)((Uint128)value.weighted - (Uint128)old->weighted);
    }
    return node_add_counter(change, value);
}

/* A sum may fall, as the bytes still held do. A highest or lowest value appears once it is reached.
 */
static bool measure_difference(Node *change, MeasureValue *later, const Node *earlier) {
    const MeasureValue *old = node_measure(earlier, later->name);
    MeasureValue value = *later;
    if (old && later->rule == MEASURE_SUM)
        value.value = change_of(later->value, old->value);
    else if (old)
        value.value = later->value = measure_combine(later->rule, later->value, old->value);
    return (old && later->value == old->value) || node_add_measure(change, value);
}

static bool extra_difference(Node *change, Node *later, const Node *earlier) {
    static const NodeExtra none;
    const NodeExtra *old = earlier->extra ? earlier->extra : &none;
    if (!node_extra(change) || !node_extra(later))
        return false;
    for (int space = 0; space < MEMORY_SPACES; space++)
        memory_difference(&change->extra->memory[space], &later->extra->memory[space],
                          &old->memory[space]);
    change->extra->moved_bytes = rise(&later->extra->moved_bytes, old->moved_bytes);
    bool ok = true;
    VEC_EACH (measure, &old->measures) {
        MeasureValue gone = *measure;
        gone.value = gone.rule == MEASURE_SUM ? 0 : gone.value;
        ok = ok && (node_measure(later, gone.name) || node_add_measure(later, gone));
    }
    VEC_EACH (counter, &later->extra->counters)
        ok = ok && counter_difference(change, counter, old);
    VEC_EACH (measure, &later->extra->measures)
        ok = ok && measure_difference(change, measure, earlier);
    return ok;
}

/* ---- Calls and times ---- */

uint64_t node_calls_in_progress(const Node *node) {
    return min_u64(node->open_calls, node->calls - min_u64(node->timing.count, node->calls));
}

static void calls_difference(Node *change, Node *later, const Node *earlier, bool last) {
    uint64_t held = last ? 0 : node_calls_in_progress(later),
             old_held = node_calls_in_progress(earlier);
    uint64_t counted = earlier->calls - old_held, counted_open = earlier->open_calls - old_held;
    later->calls = max_u64(later->calls, counted + held);
    change->calls = later->calls - held - counted;
    uint64_t open = max_u64(later->open_calls - held, counted_open) - counted_open;
    change->open_calls = (uint32_t)min_u64(open, change->calls);
    later->open_calls = (uint32_t)(counted_open + change->open_calls + held);
    uint64_t again = max_u64(later->redispatched, earlier->redispatched) - earlier->redispatched;
    change->redispatched = min_u64(again, change->calls);
    later->redispatched = earlier->redispatched + change->redispatched;
}

bool node_difference(Node *change, Node *later, const Node *earlier, bool last,
                     int64_t *raised_ns) {
    calls_difference(change, later, earlier, last);
    /* A total is its self time and its children's totals, so it takes on what they were raised by.
     */
    int64_t read_self_ns = later->self_ns, read_total_ns = later->total_ns;
    change->self_ns = rise(&later->self_ns, earlier->self_ns);
    if (later->key.kind != NODE_ROOT)
        later->total_ns =
            add_i64(later->total_ns, add_i64(*raised_ns, later->self_ns - read_self_ns));
    change->total_ns = rise(&later->total_ns, earlier->total_ns);
    *raised_ns = later->total_ns - read_total_ns;
    change->overhead_ns = min_i64(rise(&later->overhead_ns, earlier->overhead_ns), change->self_ns);
    later->overhead_ns = earlier->overhead_ns + change->overhead_ns;
    return timing_difference(&change->timing, &later->timing, &earlier->timing) &&
           ((!later->extra && !earlier->extra) || extra_difference(change, later, earlier));
}

bool node_is_blank(const Node *node) {
    static const NodeMemory none[MEMORY_SPACES];
    const NodeExtra *extra = node->extra;
    if (node->calls || node->total_ns || node->self_ns || node->timing.count)
        return false;
    if (!extra)
        return true;
    VEC_EACH (measure, &extra->measures)
        if (measure->value || measure->rule != MEASURE_SUM)
            return false;
    return memcmp(extra->memory, none, sizeof none) == 0 && !extra->moved_bytes &&
           !extra->counters.count;
}

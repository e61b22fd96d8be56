/* Sparse log-linear histograms and the statistics drawn from them. */
#include "model/timing.h"

#include <stdlib.h>
#include <string.h>

static uint32_t bucket_shift(uint32_t bucket) {
    return bucket < 64 ? 0 : bucket / 32 - 1;
}

int64_t timing_bucket_low_ns(uint32_t bucket) {
    return (int64_t)(bucket - bucket_shift(bucket) * 32) << bucket_shift(bucket);
}

int64_t timing_bucket_high_ns(uint32_t bucket) {
    return timing_bucket_low_ns(bucket) + ((INT64_C(1) << bucket_shift(bucket)) - 1);
}

static Histogram *histogram_with_room(Timing *timing) {
    Histogram *histogram = timing->histogram;
    uint32_t count = histogram ? histogram->count : 0;
    if (histogram && count < histogram->capacity)
        return histogram;
    uint32_t capacity = count * 2 + 4;
    histogram = realloc(histogram, sizeof *histogram + capacity * sizeof *histogram->buckets);
    if (histogram) {
        histogram->count = count;
        histogram->capacity = capacity;
        timing->histogram = histogram;
    }
    return histogram;
}

/* `at` is the first position whose bucket is not below the one given. */
static bool count_at(Timing *timing, uint32_t at, uint32_t bucket, uint64_t count) {
    Histogram *histogram = timing->histogram;
    if (histogram && at < histogram->count && histogram->buckets[at].bucket == bucket) {
        count += histogram->buckets[at].count;
    } else {
        histogram = histogram_with_room(timing);
        if (!histogram)
            return false;
        memmove(histogram->buckets + at + 1, histogram->buckets + at,
                (histogram->count++ - at) * sizeof *histogram->buckets);
    }
    histogram->buckets[at] = (TimingBucket){min_u64(count, TIMING_COUNT_MAX), bucket};
    return true;
}

bool timing_count_bucket(Timing *timing, uint32_t bucket, uint64_t count) {
    const Histogram *histogram = timing->histogram;
    uint32_t at = 0;
    if (histogram && histogram->count) {
        for (uint32_t left = histogram->count; left > 1; left -= left / 2)
            at += histogram->buckets[at + left / 2 - 1].bucket < bucket ? left / 2 : 0;
        at += histogram->buckets[at].bucket < bucket;
    }
    return count_at(timing, at, bucket, min_u64(count, TIMING_COUNT_MAX));
}

static bool histogram_copy(Timing *into, const Histogram *from) {
    size_t size_bytes = sizeof *from + from->count * sizeof *from->buckets;
    into->histogram = malloc(size_bytes);
    if (!into->histogram)
        return false;
    memcpy(into->histogram, from, size_bytes);
    into->histogram->capacity = from->count;
    return true;
}

static bool histogram_merge(Timing *into, const Timing *from) {
    if (!into->count && !into->histogram && from->histogram)
        return histogram_copy(into, from->histogram);
    if (into->count && !into->histogram &&
        !timing_count_bucket(into, timing_bucket(into->min_ns), into->count))
        return false;
    if (!from->histogram)
        return timing_count_bucket(into, timing_bucket(from->min_ns), from->count);
    uint32_t at = 0;
    for (uint32_t i = 0; i < from->histogram->count; i++) {
        TimingBucket next = from->histogram->buckets[i];
        const Histogram *known = into->histogram;
        while (known && at < known->count && known->buckets[at].bucket < next.bucket)
            at++;
        if (!count_at(into, at++, next.bucket, next.count))
            return false;
    }
    return true;
}

bool timing_merge(Timing *into, const Timing *from) {
    if (!from->count)
        return true;
    int64_t min_ns = into->count ? min_i64(into->min_ns, from->min_ns) : from->min_ns;
    int64_t max_ns = max_i64(into->max_ns, from->max_ns);
    if (min_ns != max_ns && !histogram_merge(into, from))
        return false;
    into->min_ns = min_ns;
    into->max_ns = max_ns;
    into->count += from->count;
    into->sum_ns = add_i64(into->sum_ns, from->sum_ns);
    into->squares_ns2 += from->squares_ns2;
    return true;
}

bool timing_add(Timing *timing, int64_t duration_ns) {
    Timing one = {(Uint128)duration_ns * (Uint128)duration_ns,
                  1,
                  duration_ns,
                  duration_ns,
                  duration_ns,
                  NULL};
    return timing_merge(timing, &one);
}

void timing_free(Timing *timing) {
    free(timing->histogram);
    *timing = (Timing){0};
}

int64_t timing_mean_ns(const Timing *timing) {
    return timing->count ? (int64_t)(((Uint128)timing->sum_ns + timing->count / 2) / timing->count)
                         : 0;
}

int64_t timing_deviation_ns(const Timing *timing) {
    if (!timing->count)
        return 0;
    /* The subtraction cancels most digits, so it is done in integers. */
    Uint128 level = (Uint128)timing->sum_ns * (Uint128)timing->sum_ns / timing->count;
    Uint128 spread = timing->squares_ns2 > level ? timing->squares_ns2 - level : 0;
    double deviation_ns = __builtin_sqrt((double)spread / (double)timing->count) + 0.5;
    int64_t range_ns = timing->max_ns - timing->min_ns;
    return deviation_ns < (double)range_ns ? (int64_t)deviation_ns : range_ns;
}

int64_t timing_percentile_ns(const Timing *timing, uint32_t millionths) {
    const Histogram *histogram = timing->histogram;
    Uint128 total = 0;
    for (uint32_t i = 0; histogram && i < histogram->count; i++)
        total += histogram->buckets[i].count;
    Uint128 rank = (total * millionths + 999999) / 1000000;
    if (!histogram || rank <= 1)
        return timing->min_ns;
    if (rank >= total)
        return timing->max_ns;
    const TimingBucket *at = histogram->buckets;
    for (; rank > at->count; at++)
        rank -= at->count;
    int64_t low_ns = timing_bucket_low_ns(at->bucket);
    int64_t middle_ns = low_ns + (timing_bucket_high_ns(at->bucket) - low_ns + 1) / 2;
    return max_i64(timing->min_ns, min_i64(middle_ns, timing->max_ns));
}

/* The spread of single calls' durations. All sums are exact integers, so merging in any order gives
 * the same result. A zeroed Timing is empty. */
#ifndef MODEL_TIMING_H
#define MODEL_TIMING_H

#include "base/util.h"

/* Durations under 64 ns have a bucket each; above that an octave has 32. */
#define TIMING_BUCKETS 1888U
#define TIMING_COUNT_MAX ((UINT64_C(1) << 53) - 1)

typedef struct TimingBucket {
    uint64_t count : 53;
    uint64_t bucket : 11;
} TimingBucket;

typedef struct Histogram {
    uint32_t count, capacity;
    TimingBucket buckets[]; /* the occupied ones, ascending */
} Histogram;

typedef struct Timing {
    Uint128 squares_ns2;
    uint64_t count; /* calls sampled: none when statistics were off */
    int64_t sum_ns, min_ns, max_ns;
    Histogram *histogram; /* owned; NULL while min_ns == max_ns */
} Timing;

/* Both give false when memory runs out. Durations are not negative. */
bool timing_add(Timing *timing, int64_t duration_ns);
bool timing_merge(Timing *into, const Timing *from);
void timing_free(Timing *timing);

/* For a producer that sets the other fields itself: counts calls in the histogram alone. */
bool timing_count_bucket(Timing *timing, uint32_t bucket, uint64_t count);

/* All are 0 for an empty Timing. The deviation is the population's. */
int64_t timing_mean_ns(const Timing *timing);
int64_t timing_deviation_ns(const Timing *timing);
/* The nearest-rank percentile, given in millionths (990000 is p99): its bucket's middle, kept
 * between min and max. */
int64_t timing_percentile_ns(const Timing *timing, uint32_t millionths);

static inline uint32_t timing_bucket(int64_t duration_ns) {
    uint32_t shift = 58 - (uint32_t)__builtin_clzll((uint64_t)duration_ns | 32);
    return shift * 32 + (uint32_t)(duration_ns >> shift);
}

/* The least and the greatest duration of a bucket. */
int64_t timing_bucket_low_ns(uint32_t bucket);
int64_t timing_bucket_high_ns(uint32_t bucket);

#endif

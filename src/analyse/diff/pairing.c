/* Walks two histograms side by side. */
#include "analyse/diff/pairing.h"

#include <stdlib.h>

#define USUAL_PER_MEDIAN 4.0
#define JUMP_RATIO 2.5
#define BUCKET_WIDTH (1.0 / 32) /* at most, as a part of a call's length */

/* Calls of one bucket whose partners are of one bucket. */
typedef struct Pair {
    float share, call_ns, partner_ns;
    float key; /* what pairs_median orders by */
} Pair;

typedef struct Cursor {
    const Timing *timing;
    uint32_t next;
    double length_ns, reach; /* of the current bucket; the share of calls up to its end */
} Cursor;

static bool cursor_advance(Cursor *cursor) {
    const Timing *timing = cursor->timing;
    if (cursor->next == (timing->histogram ? timing->histogram->count : 1))
        return false;
    TimingBucket at = timing->histogram
                          ? timing->histogram->buckets[cursor->next]
                          : (TimingBucket){timing->count, timing_bucket(timing->min_ns)};
    int64_t low_ns = max_i64(timing_bucket_low_ns(at.bucket), timing->min_ns);
    int64_t high_ns = min_i64(timing_bucket_high_ns(at.bucket), timing->max_ns);
    cursor->length_ns = ((double)max_i64(low_ns, 1) + (double)max_i64(high_ns, 1)) / 2;
    cursor->reach += (double)at.count / (double)timing->count;
    cursor->next++;
    return true;
}

static size_t pairs_list(Pair *pairs, const Timing *calls, const Timing *partners) {
    Cursor call = {.timing = calls}, partner = {.timing = partners};
    size_t count = 0;
    for (double done = 0; cursor_advance(call.reach <= partner.reach ? &call : &partner);) {
        double reach = call.reach < partner.reach ? call.reach : partner.reach;
        if (reach > done)
            pairs[count++] =
                (Pair){(float)(reach - done), (float)call.length_ns, (float)partner.length_ns, 0};
        done = reach;
    }
    return count;
}

static int pair_compare(const void *a, const void *b) {
    return COMPARE(((const Pair *)a)->key, ((const Pair *)b)->key);
}

/* The lower one, where there are two. */
static double pairs_median(Pair *pairs, size_t count) {
    qsort(pairs, count, sizeof *pairs, pair_compare);
    double below = 0;
    for (size_t i = 0; i < count; i++)
        if ((below += (double)pairs[i].share) > 0.4999)
            return (double)pairs[i].key;
    return 1;
}

Pairing calls_pair(const Timing *calls, const Timing *partners) {
    Pair pairs[2 * TIMING_BUCKETS];
    size_t count = pairs_list(pairs, calls, partners);
    for (size_t i = 0; i < count; i++)
        pairs[i].key = pairs[i].call_ns / pairs[i].partner_ns;
    Pairing pairing = {.ratio = pairs_median(pairs, count)};
    double usual_max_ns = USUAL_PER_MEDIAN * (double)timing_percentile_ns(partners, 500000);
    for (Pair *pair = pairs; pair < pairs + count; pair++) {
        double number = (double)pair->share * (double)calls->count;
        double expected_ns = pairing.ratio * (double)pair->partner_ns;
        double off = (double)pair->call_ns / expected_ns;
        pair->key = (float)__builtin_fabs(off - 1);
        if ((double)pair->partner_ns <= usual_max_ns)
            pairing.usual_ns += number * (double)pair->partner_ns;
        else
            pairing.long_ns2 += number * (double)pair->call_ns * (double)pair->call_ns;
        double excess_ns = ((double)pair->key - BUCKET_WIDTH) * expected_ns;
        if (excess_ns <= 0)
            continue;
        pairing.excess_ns += number * excess_ns;
        pairing.excess_ns2 += number * excess_ns * excess_ns;
        if (off > JUMP_RATIO || off < 1 / JUMP_RATIO) {
            pairing.jumps_ns += number * excess_ns;
            pairing.jump_max_ns = excess_ns > pairing.jump_max_ns ? excess_ns : pairing.jump_max_ns;
        }
    }
    pairing.scatter = pairs_median(pairs, count);
    return pairing;
}

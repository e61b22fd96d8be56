/* Sets of instants, as sorted intervals that neither touch nor overlap. */
#ifndef MODEL_INTERVALS_H
#define MODEL_INTERVALS_H

#include "model/profile.h"

typedef VEC(Interval) Intervals;

/* 0 if `high` is not above `low`. Saturates, as figures from a file can lie over 2^63 apart. */
static inline int64_t distance_i64(int64_t low, int64_t high) {
    return high > low ? (int64_t)min_u64((uint64_t)high - (uint64_t)low, INT64_MAX) : 0;
}

static inline int64_t interval_ns(Interval interval) {
    return distance_i64(interval.start_ns, interval.end_ns);
}

static inline Interval interval_clip(Interval interval, Interval limits) {
    return (Interval){max_i64(interval.start_ns, limits.start_ns),
                      min_i64(interval.end_ns, limits.end_ns)};
}

/* Makes a set of any list of intervals. */
void intervals_unite(Intervals *list);
int64_t intervals_ns(const Intervals *set);
/* The position of the first interval that ends after the instant, or the count. */
size_t intervals_find(const Intervals *set, int64_t time_ns);
bool intervals_hold(const Intervals *set, int64_t time_ns);

/* These append to an empty set, which the caller frees. False when memory runs out. */
bool intervals_intersect(Intervals *out, const Intervals *a, const Intervals *b);
/* What lies between the intervals. */
bool intervals_gaps(Intervals *out, const Intervals *set);
/* When the profile was being recorded. */
bool intervals_of_sessions(Intervals *out, const Profile *profile);

/* The start of the first session, which times on show count from. */
int64_t profile_origin_ns(const Profile *profile);

#endif

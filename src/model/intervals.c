/* Union, intersection and search over intervals of time. */
#include "model/intervals.h"

static int start_compare(const void *a, const void *b) {
    return COMPARE(((const Interval *)a)->start_ns, ((const Interval *)b)->start_ns);
}

void intervals_unite(Intervals *list) {
    vec_sort(list, start_compare);
    size_t kept = 0;
    VEC_EACH (next, list) {
        if (kept && next->start_ns <= list->items[kept - 1].end_ns)
            list->items[kept - 1].end_ns = max_i64(list->items[kept - 1].end_ns, next->end_ns);
        else
            list->items[kept++] = *next;
    }
    list->count = kept;
}

int64_t intervals_ns(const Intervals *set) {
    int64_t sum_ns = 0;
    VEC_EACH (interval, set)
        sum_ns = add_i64(sum_ns, interval_ns(*interval));
    return sum_ns;
}

size_t intervals_find(const Intervals *set, int64_t time_ns) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool intervals_hold(const Intervals *set, int64_t time_ns) {
    size_t at = intervals_find(set, time_ns);
    return at < set->count && set->items[at].start_ns <= time_ns;
}

bool intervals_intersect(Intervals *out, const Intervals *a, const Intervals *b) {
    VEC_EACH (interval, a) {
        for (size_t at = intervals_find(b, interval->start_ns);
             at < b->count && b->items[at].start_ns < interval->end_ns; at++) {
            Interval both = interval_clip(*interval, b->items[at]);
            if (interval_ns(both) && !vec_push(out, both))
                return false;
        }
    }
    return true;
}

bool intervals_gaps(Intervals *out, const Intervals *set) {
    for (size_t i = 1; i < set->count; i++)
        if (!vec_push(out, (Interval){set->items[i - 1].end_ns, set->items[i].start_ns}))
            return false;
    return true;
}

bool intervals_of_sessions(Intervals *out, const Profile *profile) {
    VEC_EACH (session, &profile->sessions)
        if (!vec_push(out, *session))
            return false;
    intervals_unite(out);
    return true;
}

int64_t profile_origin_ns(const Profile *profile) {
    int64_t origin_ns = profile->sessions.count ? INT64_MAX : 0;
    VEC_EACH (session, &profile->sessions)
        origin_ns = min_i64(origin_ns, session->start_ns);
    return origin_ns;
}

/* How one thread's spans nest, for importing a trace and for cutting a timeline to a window.
 *
 * Spans are taken in the order of span_sorts_before, with a stack of the open ones. Before a span
 * is pushed, each open span that it does not nest in is popped. That span's own time, which its
 * self time and its parent's are worked out from, ends at span_own_end_ns:
 *
 *   a: 0 ------------ 10          b does not nest in a, so a's own time ends at 6.
 *   b:         6 ---------- 15    Both keep their whole totals, 10 and 9.
 */
#ifndef MODEL_NESTING_H
#define MODEL_NESTING_H

#include "model/profile.h"

/* By start, and of two that start together the longer first. */
ALWAYS_INLINE bool span_sorts_before(Interval a, Interval b) {
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns > b.end_ns;
}

/* Whether a span lies inside an open one, which sorts before it and ends at `open_end_ns`. */
ALWAYS_INLINE bool span_nests_in(Interval span, int64_t open_end_ns) {
    return span.start_ns < open_end_ns && span.end_ns <= open_end_ns;
}

/* For a span that ends at `end_ns`, and is popped for one that starts at `next_start_ns`. */
ALWAYS_INLINE int64_t span_own_end_ns(int64_t end_ns, int64_t next_start_ns) {
    return min_i64(end_ns, next_start_ns);
}

#endif

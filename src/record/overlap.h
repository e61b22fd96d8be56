/* Ending a scope while others are open inside it.
 *
 * Scopes of one kind nest, so an inner one of the same kind was lost, as by longjmp. But functions,
 * each NVTX domain and the program's own scopes do not nest with one another: a wrapper function
 * returns while the range that it pushed is open. Such a scope is carried out: its piece so far
 * stays where it was, and it goes on one level up. It counts as one call, with its whole length.
 *
 * All of these are for use between thread_enter and thread_leave. */
#ifndef RECORD_OVERLAP_H
#define RECORD_OVERLAP_H

#include "record/tree.h"

/* Ends `target`, an open scope. Those inside it are ended as lost, or carried out. */
void overlap_close(SpoolNode *target, uint64_t now);

/* Ends the innermost scopes, short of `outer`, that cannot outlive one of this style. */
void overlap_close_lost(const SpoolNode *outer, Style style, uint64_t now);

/* Ends a function and the scopes inside it as lost, but for those that it would carry out. */
void overlap_abandon(SpoolNode *function, uint64_t now);

static inline bool overlap_is_carried(const SpoolNode *node) {
    return node->shift && node->shift->own_closer;
}

/* For a call that is ending: gives the length of its earlier pieces, which the caller adds to the
 * node's total. */
static inline uint64_t overlap_settle(SpoolNode *node) {
    if (!overlap_is_carried(node))
        return 0;
    SpoolShift *shift = node->shift;
    node->closer = shift->own_closer;
    shift->own_closer = 0;
    cpu_add(&shift->total, -shift->carried);
    return shift->carried;
}

#endif

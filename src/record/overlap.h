/* Ending a scope while other scopes are still open inside it.
 *
 * Scopes of one kind always nest. So if an inner scope is of the same kind as the one that ends, it
 * has lost its end, as by longjmp, and it ends too. But functions, each NVTX domain and the
 * program's own scopes need not nest with one another. Here the function `open` pushes a range and
 * returns, and the range is popped later:
 *
 *     time ->     0    1    2         5    6
 *     main        [------------------------]        main
 *     open             [----]                       |- open         calls 1, total 1
 *     load               [------------]             |  `- load      pieces 1, total 0.6
 *                         ^^^                       `- load         calls 1, total 3
 *                         first piece, from 1.4
 *
 * The range is *carried out* of the function. Its time so far stays under `open` as a *piece*, and
 * it goes on under `main`. When it ends there it is one call of its whole length, 3.6, for the
 * statistics, and SpoolShift.total takes the earlier piece off that node's total again.
 *
 * A carried call goes through these states. Its `closer`, the value that ends it, travels with it:
 *
 *     open in node A --piece_close--> in transit --piece_open--> open in node B --> ended
 *                                          ^                           |       (overlap_settle)
 *                                          `--------piece_close--------'
 *
 * In transit, A's shift holds the call's closer, its length so far and its count of unrecorded
 * scopes. While it is open in B, B has the call's closer, and keeps its own in shift->own_closer.
 * B's guard is then GUARD_NONE, so that the end takes the slow path.
 *
 * All of these are for use between thread_enter and thread_leave. */
#ifndef RECORD_OVERLAP_H
#define RECORD_OVERLAP_H

#include "record/tree.h"

/* Ends `target`, an open scope. Each scope inside it is carried out, or else ended and counted as
 * `missing_end`. */
void overlap_close(SpoolNode *target, uint64_t now);

/* overlap_close for a function that was left without its exit hook. It is counted as `missing_end`
 * too, and the blocks inside it, which lived on its stack, end with it. */
void overlap_abandon(SpoolNode *function, uint64_t now);

/* For the end of an unrecorded scope of this style, which began inside `outer`: ends the innermost
 * open scopes as `missing_end`, until one could outlive that scope or `outer` is reached. */
void overlap_close_lost(const SpoolNode *outer, Style style, uint64_t now);

/* Whether the node's open call began in another node, and was carried here. */
static inline bool overlap_is_carried(const SpoolNode *node) {
    return node->shift && node->shift->own_closer;
}

/* For a call that is ending. If it was carried here, this gives the node its own closer back, and
 * gives the length of the call's earlier pieces, which the caller adds to the call's duration. */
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

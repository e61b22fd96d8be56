/* Function calls past the caps on paths and depth.
 *
 * A real program can have more call paths than any cap allows, and its table must still name its
 * functions. So while a function's overflow node is the innermost scope, calls are kept on a stack
 * here and counted in one flat node a function. A flat node has the calls, the self time, which the
 * overflow node gives up, and the total of the calls that no call of the same function encloses.
 *
 * All of these are for use between thread_enter and thread_leave. */
#ifndef RECORD_FLAT_H
#define RECORD_FLAT_H

#include "record/recorder.h"

typedef struct FlatCall {
    SpoolFrame frame;
    uint64_t key, start;
    SpoolNode *node;
} FlatCall;

typedef struct FlatStack {
    SpoolNode *holder; /* the flat nodes' parent */
    uint64_t charged;  /* the time up to which self time has been handed out */
    size_t count, capacity;
    FlatCall *calls;
} FlatStack;

/* The thread's stack while calls are open on it; otherwise NULL. */
static inline FlatStack *flat_stack(void) {
    const SpoolNode *current = thread_state.current;
    FlatStack *stack =
        current->overflow && current->style == STYLE_FUNCTION ? current->tree->flat : NULL;
    return stack && stack->count ? stack : NULL;
}

/* The flat node with this key, if it has been made. */
SpoolNode *flat_find(const SpoolTree *tree, uint64_t key);

/* Begins a call of the flat `node`, under the overflow node that is the innermost scope. `first`
 * says that the two begin together. False when the spool is full. */
bool flat_push(SpoolNode *node, uint64_t key, SpoolFrame frame, bool first, uint64_t now);

/* Ends calls until `count` are left. With the last, the overflow node ends too. */
void flat_pop_to(FlatStack *stack, size_t count, uint64_t now);

#endif

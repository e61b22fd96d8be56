/* Beginning and ending a scope. The inline functions are the hot path: no lock, no atomic
 * read-modify-write, no system call and no allocation. Whatever surprises them goes to scope.c. */
#ifndef RECORD_SCOPE_H
#define RECORD_SCOPE_H

#include "record/recorder.h"

/* Begins a scope in any state. Gives what ends it, or 0 if it is not recorded. `site` is NULL or
 * holds the name's hash; while that is 0, it is filled in from `text`. */
uint64_t scope_begin_slow(uint64_t *site, const char *text, Style style);
/* Ends, in any state, the innermost scope that `closer` ends. */
void scope_end_slow(uint64_t closer);
/* The same between thread_enter and thread_leave. */
void scope_end_entered(uint64_t closer);
/* Likewise: notes a scope that is not recorded, so that its end does not close another. */
void scope_skip(Style style);
/* The rest of scope_end for a node that needs more than the usual. */
void scope_end_more(SpoolNode *node, uint64_t now, uintptr_t epoch);

/* Begins a scope whose path is known, and gives its node. NULL if it did nothing. */
ALWAYS_INLINE SpoolNode *scope_try_begin(uint64_t key) {
    uintptr_t epoch = thread_state.gate;
    if (UNLIKELY(epoch != LOAD(recorder_epoch)))
        return NULL;
    thread_state.gate = cpu_stack_pointer();
    IN_ORDER();
    SpoolNode *node = node_find(thread_state.current, key);
    if (LIKELY(node)) {
        thread_state.current = node;
        STORE(node->start, cpu_ticks());
    }
    IN_ORDER();
    thread_state.gate = epoch;
    return node;
}

ALWAYS_INLINE void scope_end(uint64_t closer) {
    uintptr_t epoch = thread_state.gate;
    if (UNLIKELY(epoch != LOAD(recorder_epoch))) {
        scope_end_slow(closer);
        return;
    }
    thread_state.gate = cpu_stack_pointer();
    IN_ORDER();
    SpoolNode *node = thread_state.current;
    if (UNLIKELY(node->guard != closer)) {
        thread_state.gate = epoch;
        scope_end_slow(closer);
        return;
    }
    if (UNLIKELY(node->mode || !node_can_sample(node))) {
        scope_end_more(node, cpu_ticks(), epoch);
        return;
    }
    uint64_t now = cpu_ticks();
    node_sample(node);
    node_count(node, now - node->start);
    thread_state.current = node->parent;
    IN_ORDER();
    thread_state.gate = epoch;
}

#endif

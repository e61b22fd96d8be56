/* Measuring what recording costs, so that a report can say how much of its time is the profiler's.
 *
 * The first time that a process uses a kind of hook, the thread rehearses it: it runs the real hook
 * a few hundred times against a scratch tree, which takes some 20 microseconds. Multiplied by the
 * number of calls, that gives the cost, and the hot path does nothing for it. */
#ifndef RECORD_COST_H
#define RECORD_COST_H

#include "record/recorder.h"

typedef struct Rehearsal {
    unsigned kind; /* a Style, or COST_EXCLUDED */
    uint64_t key;  /* of the node that `call` begins; 0 if it begins none */
    /* Begins and ends one scope, as nearly as it can in the way that the program would. */
    void (*call)(const struct Rehearsal *rehearsal);
    const void *subject; /* for `call` */
} Rehearsal;

/* False once the kind has been measured, or where it cannot be. Between thread_enter, which gave
 * `epoch` and ENTRY_RECORDING, and thread_leave; so is cost_rehearse. */
static inline bool cost_is_wanted(unsigned kind, uintptr_t epoch) {
    return epoch != GATE_LOOK && !LOAD(thread_state.tree->recording->spool->costs[kind].tried);
}

void cost_rehearse(const Rehearsal *rehearsal, uintptr_t epoch);

/* Gives a new spool what this process, or its parent, has measured before. */
void cost_inherit(Spool *spool);

/* The hooks of an allocator depend on the state of the heap, so they are not rehearsed: one call in
 * COST_SAMPLE_PERIOD is timed. The period is odd, since allocations and frees often alternate. */
#define COST_SAMPLE_PERIOD 251

/* The start of a hook that is to be timed; otherwise 0. */
ALWAYS_INLINE uint64_t cost_sample_begin(void) {
    if (LIKELY(++thread_state.untimed_hooks < COST_SAMPLE_PERIOD))
        return 0;
    thread_state.untimed_hooks = 0;
    return cpu_ticks();
}

/* Charges the innermost open scope for a whole period of such hooks. */
void cost_sample_end(uint64_t start);

/* For the entry hook of a function that --exclude leaves out. */
ALWAYS_INLINE void cost_count_excluded(void) {
    if (LIKELY(thread_state.gate == LOAD(recorder_epoch)))
        cpu_add(&thread_state.current->excluded_calls, 1);
}

#endif

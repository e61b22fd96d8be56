/* Which recording the process writes to, and each thread's place in it.
 *
 * The recorder has a counter, the epoch, which changes at each pause, new session or other event
 * that threads must notice. Each thread keeps a copy, its gate, and takes the fast path only while
 * the two are equal. The gate holds one of:
 *
 *     an odd number   the epoch that the thread last saw; it is outside the recorder
 *     GATE_LOOK       it is outside, and must take the slow path, through thread_enter
 *     GATE_OWN_WORK   it is doing scopetab's own work, which is not recorded
 *     any other       it is inside the recorder, and this is its stack pointer
 *
 * So one comparison rules out a pause, a new session, a slow clock and a signal handler that has
 * interrupted the recorder. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "record/tree.h"

/* The gate of a thread that must go through thread_enter. */
#define GATE_LOOK 2

typedef struct ThreadState {
    uintptr_t gate;
    SpoolNode *current; /* the innermost open scope, or the root; &node_none without a tree */
    SpoolTree *tree;
    char *name;             /* from sctab_thread_name */
    uint64_t unrecorded;    /* scopes without a token that are open, while there is no tree */
    uint32_t exit_rounds;   /* how often its thread-exit destructor has run */
    uint16_t untimed_hooks; /* this and the next are for record/cost.h */
    bool rehearsing;
    struct {
        uintptr_t low, high;
    } readable_stack; /* for source/heap/call_stack.c */
} ThreadState;

/* Initial-exec, so that reaching it takes no call. It is all of the library's thread-local data. */
extern __thread ThreadState thread_state
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* The epoch is odd, and 0 before the first session. It has a page to itself, which the kernel
 * zeroes in a child: one made without the fork handlers, as by clone, must not write to its
 * parent's spool. */
typedef struct EpochPage {
    _Alignas(4096) uintptr_t epoch;
} EpochPage;
extern EpochPage epoch_page __attribute__((visibility("hidden")));
#define recorder_epoch epoch_page.epoch

/* ---- For the session, which makes one of these calls at a time ---- */

/* Makes `recording` the current one, or none, and resumes. The recorder takes a reference of its
 * own. Each thread releases the earlier one at its next call, or when it exits. */
void recorder_switch(Recording *recording);
void recorder_set_paused(bool paused);
/* In the child of a fork, before any other call and as own work: forgets the parent's recording. */
void recorder_forked(void);

/* ---- For whatever records ---- */

bool recorder_is_paused(void);
/* A reference to the current recording, or NULL. */
Recording *recorder_acquire(void);
/* Changes the epoch, so that every thread takes the slow path once. */
void recorder_alert(void);

/* What thread_enter found. Each allows more than the one before. */
typedef enum RecorderEntry {
    ENTRY_REFUSED, /* the thread is already inside the recorder; do not call thread_leave */
    ENTRY_NO_TREE,
    ENTRY_PAUSED,
    ENTRY_RECORDING,
} RecorderEntry;

/* Brings thread_state up to date and keeps signal handlers out until thread_leave. With `attach`, a
 * thread that has no tree gets one. `epoch` is for thread_leave. */
RecorderEntry thread_enter(bool attach, uintptr_t *epoch);

static inline void thread_leave(uintptr_t epoch) {
    IN_ORDER();
    thread_state.gate = epoch;
}

/* Counts something that was dropped because thread_enter refused it. */
void thread_refused(void);

/* thread_enter for what needs a tree, and at least the state `least`. If it gives false, whatever
 * had to be counted has been, and thread_leave is not called. */
static inline bool thread_enter_tree(RecorderEntry least, uintptr_t *epoch) {
    *epoch = thread_state.gate;
    if (LIKELY(*epoch == LOAD(recorder_epoch))) {
        thread_state.gate = cpu_stack_pointer();
        IN_ORDER();
        /* A signal handler may have left the session just before. */
        if (LIKELY(thread_state.tree))
            return true;
        thread_leave(GATE_LOOK);
    }
    RecorderEntry entry = thread_enter(true, epoch);
    if (entry == ENTRY_REFUSED)
        thread_refused();
    else if (entry < least)
        thread_leave(*epoch);
    return entry >= least;
}

/* Ends the innermost open scope at `now`. Between thread_enter and thread_leave only. */
void thread_close(uint64_t now);

/* The scope that owns a launch or an allocation made now; the root if there is none. */
static inline SpoolNode *thread_owner(void) {
    SpoolNode *node = thread_state.current;
    while (node->style == STYLE_API)
        node = node->parent;
    return node;
}

/* Above any stack address, so entry_was_abandoned never takes it for a stale stack pointer. */
#define GATE_OWN_WORK (UINTPTR_MAX - 1)

/* Brackets scopetab's own work, such as a snapshot, so that the malloc and function hooks do not
 * record it. They nest: give the result of the first to the second. */
bool thread_own_work_begin(void);
void thread_own_work_end(bool outermost);
static inline bool thread_does_own_work(void) {
    return thread_state.gate == GATE_OWN_WORK;
}
static inline bool thread_is_inside(void) {
    uintptr_t gate = thread_state.gate;
    return gate != GATE_LOOK && !(gate & 1);
}

#endif

/* Comparing the open functions' places on the stack with that of a new call. */
#include "record/frames.h"

#include "base/os/cpu_stack.h"
#include "record/flat.h"
#include "record/overlap.h"

/* How far a function's return address is looked for. */
#define FRAME_MAX_BYTES 8192
/* By how much a frame may shrink when a compiler splits a function and jumps to its second part. */
#define SPLIT_MAX_BYTES 128

/* An open function: a call on the flat stack, or else a node. */
typedef struct Cursor {
    const FlatStack *stack;
    size_t flat_count;
    SpoolNode *node;
    const SpoolFrame *frame; /* NULL past the outermost */
} Cursor;

static Cursor cursor_settle(Cursor at) {
    while (at.node && (at.node->style != STYLE_FUNCTION || at.node->overflow))
        at.node = at.node->parent;
    at.frame = at.flat_count ? &at.stack->calls[at.flat_count - 1].frame
               : at.node     ? &at.node->frame
                             : NULL;
    return at;
}

static Cursor cursor_outward(Cursor at) {
    if (at.flat_count)
        at.flat_count--;
    else
        at.node = at.node->parent;
    return cursor_settle(at);
}

/* Where the new call's return address lies: any frame at or below that is gone, or is its own. Only
 * stack below an open function is read. */
static uintptr_t return_slot_find(Cursor at, SpoolFrame entering) {
    uintptr_t from = entering.stack, limit = entering.stack + FRAME_MAX_BYTES;
    for (; at.frame && from < limit; at = cursor_outward(at)) {
        uintptr_t to = min_u64(at.frame->stack, limit);
        uintptr_t slot = cpu_stack_search(from, to, entering.caller);
        if (slot)
            return slot;
        from = max_u64(from, to);
    }
    return entering.stack;
}

static bool frame_is_replaced(const SpoolFrame *frame, const SpoolFrame *outer, SpoolFrame entering,
                              uintptr_t slot) {
    if (frame->origin == entering.origin && frame->stack == entering.stack)
        return true;
    bool hosts_it = frame->caller == entering.caller;
    bool inlined = outer && frame->caller == outer->caller && frame->origin != outer->origin;
    bool split = outer && cpu_stack_search(slot, min_u64(outer->stack, slot + SPLIT_MAX_BYTES),
                                           frame->caller);
    return !hosts_it && !inlined && !split;
}

static void calls_end_through(Cursor last) {
    SpoolTree *tree = thread_state.tree;
    uint64_t now = recording_ticks(tree->recording);
    FlatStack *stack = flat_stack();
    if (stack) {
        size_t kept = last.flat_count ? last.flat_count - 1 : 0;
        tree_incident(tree, INCIDENT_MISSING_END, stack->calls[kept].node->name,
                      stack->count - kept);
        flat_pop_to(stack, kept, now);
    }
    if (!last.flat_count)
        overlap_abandon(last.node, now);
}

void frames_end_replaced(SpoolFrame entering) {
    const FlatStack *stack = flat_stack();
    Cursor at =
        cursor_settle((Cursor){stack, stack ? stack->count : 0, thread_state.current, NULL});
    Cursor last = {0};
    uintptr_t slot = return_slot_find(at, entering);
    while (at.frame && at.frame->stack <= slot) {
        Cursor outer = cursor_outward(at);
        if (frame_is_replaced(at.frame, outer.frame, entering, slot))
            last = at;
        at = outer;
    }
    /* A handler's own stack may lie anywhere. */
    if (last.frame && !os_on_signal_stack())
        calls_end_through(last);
}

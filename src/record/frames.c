/* Comparing the open functions' places on the stack with that of a new call.
 *
 * The stack grows downward, so a function that is still running has its frame above the return
 * address of any new call. One whose frame is at or below that has been left. The exception is a
 * function that was inlined: it has no frame of its own, but shares that of its *host*. */
#include "record/frames.h"

#include "base/os/call_site.h"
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

/* Moves outward to the nearest function, past other scopes and overflow nodes. */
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

/* The stack address that holds the new call's return address. A frame at or below it is gone, or is
 * the new call's host. Only stack below an open function is searched, since that is surely mapped.
 */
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

static Cursor cursor_innermost(void) {
    const FlatStack *stack = flat_stack();
    return cursor_settle((Cursor){stack, stack ? stack->count : 0, thread_state.current, NULL});
}

/* An inlined function has its host's return address, but calls the hook from a place of its own. */
static bool frame_is_inlined(const SpoolFrame *frame, const SpoolFrame *outer) {
    return outer && frame->caller == outer->caller && frame->origin != outer->origin;
}

/* For a frame at or below `slot`: false if there is an innocent reason for that. */
static bool frame_is_replaced(const SpoolFrame *frame, const SpoolFrame *outer, SpoolFrame entering,
                              uintptr_t slot) {
    if (frame->origin == entering.origin && frame->stack == entering.stack)
        return true; /* the same code in the same frame, so its earlier call is over */
    bool hosts_it = frame->caller == entering.caller;
    bool inlined = frame_is_inlined(frame, outer);
    bool split = outer && cpu_stack_search(slot, min_u64(outer->stack, slot + SPLIT_MAX_BYTES),
                                           frame->caller);
    return !hosts_it && !inlined && !split;
}

/* The call at `thrown` never returned, and its caller runs on. True if control cannot have come
 * back inside the function that was inlined at `entry`: a function that calls setjmp is never
 * inlined, so that would take a catch clause that is around the one and not around the other. */
static bool inlined_is_left(CallSite entry, CallSite thrown) {
    if (!thrown.function || entry.function != thrown.function)
        return false; /* code that is not instrumented lies between them, and may have caught it */
    if (entry.landing_pad == thrown.landing_pad)
        return true;
    /* The compiler merges clauses of one type, so another landing pad with as many clauses means
     * such a clause, unless destructors explain it. */
    return entry.catches == thrown.catches && (!thrown.catches || thrown.cleans_up);
}

/* Extends `last`, the outermost function whose frame is gone, by the inlined ones that called it.
 */
static Cursor inlined_callers_add(Cursor last) {
    Cursor at = cursor_outward(last);
    if (!at.frame || frame_is_inlined(last.frame, at.frame) ||
        !frame_is_inlined(at.frame, cursor_outward(at).frame))
        return last;
    CallSite thrown = call_site_find(last.frame->caller);
    for (; frame_is_inlined(at.frame, cursor_outward(at).frame); at = cursor_outward(at)) {
        CallSite entry = call_site_find(at.frame->origin);
        if (!inlined_is_left(entry, thrown))
            break;
        last = at;
        thrown = entry; /* to the next one out, this whole function is a call that never returned */
    }
    return last;
}

/* Ends the functions from the innermost to `last`, as having lost their ends. */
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
    Cursor at = cursor_innermost();
    Cursor last = {0};
    uintptr_t slot = return_slot_find(at, entering);
    while (at.frame && at.frame->stack <= slot) {
        Cursor outer = cursor_outward(at);
        if (frame_is_replaced(at.frame, outer.frame, entering, slot))
            last = at;
        at = outer;
    }
    /* A signal handler's own stack may lie anywhere, so addresses on it prove nothing. */
    if (last.frame && !os_on_signal_stack())
        calls_end_through(inlined_callers_add(last));
}

void frames_end_jumped(uintptr_t target) {
    Cursor at = cursor_innermost(), last = {0};
    while (at.frame && at.frame->stack <= target) {
        Cursor outer = cursor_outward(at);
        if (frame_is_inlined(at.frame, outer.frame) && outer.frame->stack >= target)
            last = at;
        at = outer;
    }
    if (last.frame)
        calls_end_through(last);
}

/* Carrying open scopes out of one that ends. overlap.h has the example and the states. */
#include "record/overlap.h"

#include "record/events.h"
#include "record/invariant.h"
#include "record/recorder.h"
#include "record/scope.h"

/* Whether a scope of the style `inner` may rightly stay open when one around it ends. */
static bool style_can_outlive(Style inner, Style outer) {
    /* Python never loses an end, but a `with` block outlives the __enter__ that began it. */
    if (style_is_framework(inner) || style_is_framework(outer))
        return true;
    /* A pop ends the innermost range of its domain, so any range inside that is another domain's.
     */
    if (inner == STYLE_RANGE || outer == STYLE_RANGE)
        return true;
    return (inner == STYLE_FUNCTION) != (outer == STYLE_FUNCTION);
}

/* Ends the innermost scope, whose own end will never come. */
static void close_as_lost(uint64_t now) {
    tree_incident(thread_state.tree, INCIDENT_MISSING_END, thread_state.current->name, 1);
    thread_close(now);
}

void overlap_close_lost(const SpoolNode *outer, Style style, uint64_t now) {
    while (thread_state.current != outer && !style_can_outlive(thread_state.current->style, style))
        close_as_lost(now);
}

/* From open to in transit: adds the innermost scope's time so far to its node as a piece, which is
 * no call, and leaves in the node's shift what piece_open needs. */
static void piece_close(SpoolNode *node, uint64_t now) {
    INVARIANT(node == thread_state.current && node->start && node->shift);
    SpoolShift *shift = node->shift;
    uint64_t length = now - min_u64(node->start, now);
    shift->carried = length + (shift->own_closer ? shift->carried : 0);
    shift->closer = node->closer;
    shift->skipped = node->skipped;
    if (shift->own_closer)
        node->closer = shift->own_closer;
    shift->own_closer = 0;
    STORE(node->start, 0); /* so thread_close counts no call */
    cpu_add(&shift->total, length);
    cpu_add(&shift->pieces, 1);
    if (node->mode & MODE_TIMELINE)
        event_append(node, EVENT_PIECE, 0, (uint64_t[]){now, length}, 2);
    thread_close(now);
}

/* Makes the innermost scope wait for the ends of unrecorded scopes that began in a closed one. */
static void skips_inherit(uint64_t skipped) {
    thread_state.current->skipped += skipped;
    if (skipped)
        thread_state.current->guard = GUARD_NONE;
}

/* From in transit to open: the call that `earlier` held goes on under the innermost scope. If there
 * is no room for a node there, the rest of it is not recorded. */
static void piece_open(const SpoolNode *earlier, uint64_t now) {
    INVARIANT(earlier->shift && earlier->shift->closer);
    SpoolNode *parent = thread_state.current, *node = NULL;
    if (!parent->overflow)
        node = tree_child(parent, earlier->style,
                          (ScopeName){earlier->name->hash, earlier->name->text}, NULL);
    SpoolShift from = *earlier->shift, *shift = node ? node_shift(node) : NULL;
    if (!shift) {
        skips_inherit(from.skipped);
        scope_skip(earlier->style);
        return;
    }
    INVARIANT(node->parent == parent && node->style == earlier->style);
    shift->carried = from.carried;
    shift->own_closer = node->closer;
    node->closer = from.closer;
    node->guard = GUARD_NONE;
    node->skipped = from.skipped;
    node->frame = earlier->frame;
    thread_state.current = node;
    STORE(node->start, now);
}

/* The depth of the outermost function, `target` or inside it, that has lost its end; UINT32_MAX if
 * there is none. A block is a variable on its function's stack, so blocks deeper than that are gone
 * too and cannot be carried out. */
static uint32_t depth_of_lost_function(const SpoolNode *target, bool target_is_lost) {
    uint32_t depth = target_is_lost ? target->depth : UINT32_MAX;
    for (const SpoolNode *node = thread_state.current; node != target; node = node->parent)
        if (node->style == STYLE_FUNCTION && target->style == STYLE_FUNCTION && node->depth < depth)
            depth = node->depth;
    return depth;
}

static bool can_carry_out(SpoolNode *node, const SpoolNode *target, uint32_t lost_depth) {
    if (!node->start || !style_can_outlive(node->style, target->style))
        return false;
    bool is_block = node->style <= STYLE_API;
    return !(is_block && node->depth >= lost_depth) && node_shift(node);
}

static bool scope_is_open_here(const SpoolNode *target) {
    const SpoolNode *node = thread_state.current;
    while (node && node != target)
        node = node->parent;
    return node && node->parent;
}

/* Closes the scopes from the innermost to `target`, and then reopens those that are carried out,
 * from the outermost inwards. Meanwhile they wait in a list, linked by shift->inner. */
static void close_around(SpoolNode *target, bool target_is_lost, uint64_t now) {
    INVARIANT(thread_is_inside() && scope_is_open_here(target));
    uint32_t lost_depth = depth_of_lost_function(target, target_is_lost);
    SpoolNode *carried = NULL;
    while (thread_state.current != target) {
        SpoolNode *node = thread_state.current;
        if (can_carry_out(node, target, lost_depth)) {
            piece_close(node, now);
            node->shift->inner = carried;
            carried = node;
        } else {
            close_as_lost(now);
        }
    }
    /* Of scopes that began during a pause there is only a count. Those of the other kind, functions
     * or not, outlive the target, so their count moves to its parent. */
    Style other = target->style == STYLE_FUNCTION ? STYLE_PAIR : STYLE_FUNCTION;
    uint64_t skipped = skips_of(target->skipped, other) * skip_unit(other);
    if (target_is_lost)
        close_as_lost(now);
    else
        thread_close(now);
    skips_inherit(skipped);
    for (; carried; carried = carried->shift->inner)
        piece_open(carried, now);
}

void overlap_close(SpoolNode *target, uint64_t now) {
    close_around(target, false, now);
}

void overlap_abandon(SpoolNode *function, uint64_t now) {
    close_around(function, true, now);
}

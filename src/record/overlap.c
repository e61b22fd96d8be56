/* Carrying open scopes out of one that ends. */
#include "record/overlap.h"

#include "record/events.h"
#include "record/recorder.h"
#include "record/scope.h"

static bool style_outlives(Style inner, Style outer) {
    /* A range inside a range that ends is of another domain. */
    if (inner == STYLE_RANGE || outer == STYLE_RANGE)
        return true;
    return (inner == STYLE_FUNCTION) != (outer == STYLE_FUNCTION);
}

static void close_as_lost(uint64_t now) {
    tree_incident(thread_state.tree, INCIDENT_MISSING_END, thread_state.current->name, 1);
    thread_close(now);
}

void overlap_close_lost(const SpoolNode *outer, Style style, uint64_t now) {
    while (thread_state.current != outer && !style_outlives(thread_state.current->style, style))
        close_as_lost(now);
}

/* Ends the innermost scope's piece, and leaves in its shift what the next piece needs. */
static void piece_close(SpoolNode *node, uint64_t now) {
    SpoolShift *shift = node->shift;
    uint64_t length = now - min_u64(node->start, now);
    shift->carried = length + (shift->own_closer ? shift->carried : 0);
    shift->closer = node->closer;
    shift->skipped = node->skipped;
    if (shift->own_closer)
        node->closer = shift->own_closer;
    shift->own_closer = 0;
    STORE(node->start, 0);
    cpu_add(&shift->total, length);
    cpu_add(&shift->pieces, 1);
    if (node->mode & MODE_TIMELINE)
        event_append(node, EVENT_PIECE, 0, (uint64_t[]){now, length}, 2);
    thread_close(now);
}

static void skips_inherit(uint64_t skipped) {
    thread_state.current->skipped += skipped;
    if (skipped)
        thread_state.current->guard = GUARD_NONE;
}

static void piece_open(const SpoolNode *earlier, uint64_t now) {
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
    shift->carried = from.carried;
    shift->own_closer = node->closer;
    node->closer = from.closer;
    node->guard = GUARD_NONE;
    node->skipped = from.skipped;
    node->frame = earlier->frame;
    thread_state.current = node;
    STORE(node->start, now);
}

/* A block lives on its function's stack, so it is lost with a lost function around it. */
static uint32_t depth_of_lost_function(const SpoolNode *target, bool target_is_lost) {
    uint32_t depth = target_is_lost ? target->depth : UINT32_MAX;
    for (const SpoolNode *node = thread_state.current; node != target; node = node->parent)
        if (node->style == STYLE_FUNCTION && target->style == STYLE_FUNCTION && node->depth < depth)
            depth = node->depth;
    return depth;
}

static void close_around(SpoolNode *target, bool target_is_lost, uint64_t now) {
    uint32_t lost_depth = depth_of_lost_function(target, target_is_lost);
    SpoolNode *carried = NULL;
    while (thread_state.current != target) {
        SpoolNode *node = thread_state.current;
        if (node->start && style_outlives(node->style, target->style) &&
            (node->style > STYLE_API || node->depth < lost_depth) && node_shift(node)) {
            piece_close(node, now);
            node->shift->inner = carried;
            carried = node;
        } else {
            close_as_lost(now);
        }
    }
    /* Unrecorded scopes are carried out too, as far as a count can be. */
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

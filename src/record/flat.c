/* The stack of flat calls, and their figures. */
#include "record/flat.h"

#include "record/invariant.h"
#include "record/overlap.h"

SpoolNode *flat_find(const SpoolTree *tree, uint64_t key) {
    return tree->flat && tree->flat->holder ? node_find(tree->flat->holder, key) : NULL;
}

static FlatStack *stack_with_room(SpoolTree *tree) {
    if (!tree->flat)
        tree->flat = tree_alloc(tree, sizeof *tree->flat);
    FlatStack *stack = tree->flat;
    if (!stack || stack->count < stack->capacity)
        return stack;
    size_t capacity = max_u64(64, 2 * stack->capacity);
    FlatCall *calls = tree_alloc(tree, capacity * sizeof *calls);
    if (!calls)
        return NULL;
    if (stack->count)
        memcpy(calls, stack->calls, stack->count * sizeof *calls);
    stack->calls = calls;
    IN_ORDER();
    stack->capacity = capacity;
    return stack;
}

/* Moves the time since the last charge from the overflow node to the innermost flat call's self
 * time. */
static void self_charge(FlatStack *stack, uint64_t now) {
    SpoolNode *overflow = thread_state.current;
    /* If the overflow node was carried out of a range (overlap.h), time before that is not in it.
     */
    uint64_t since = max_u64(stack->charged, overflow->start), length = now - min_u64(since, now);
    if (node_shift(overflow)) {
        cpu_add(&overflow->shift->flat, length);
        cpu_add(&stack->calls[stack->count - 1].node->shift->flat, length);
    }
    stack->charged = now;
}

/* Whether the flat node's function is also open in the tree, above the overflow node. Its total
 * there already includes this call. */
static bool is_enclosed(const SpoolNode *node) {
    SpoolShift *shift = node->shift;
    if (shift->checked != thread_state.current) {
        const SpoolNode *outer = shift->checked = thread_state.current;
        while (outer && outer->key != node->key)
            outer = outer->parent;
        shift->enclosed = outer != NULL;
    }
    return shift->enclosed;
}

static void call_end(FlatStack *stack, uint64_t end) {
    const FlatCall *call = &stack->calls[--stack->count];
    SpoolShift *shift = call->node->shift;
    uint64_t duration = end - min_u64(call->start, end);
    cpu_add(&shift->open, -(uint64_t)1);
    if (shift->open || is_enclosed(call->node))
        cpu_add(&shift->total, -duration);
    node_add(call->node, duration);
}

bool flat_push(SpoolNode *node, uint64_t key, SpoolFrame frame, bool first, uint64_t now) {
    SpoolTree *tree = node->tree;
    /* These were left when their overflow node ended with a scope around it, or with its thread. */
    while (first && tree->flat && tree->flat->count)
        call_end(tree->flat, tree->flat->charged);
    FlatStack *stack = stack_with_room(tree);
    if (!stack)
        return false;
    stack->holder = node->parent;
    if (stack->count)
        self_charge(stack, now);
    stack->charged = now;
    stack->calls[stack->count] = (FlatCall){frame, key, now, node};
    IN_ORDER();
    stack->count++;
    cpu_add(&node->shift->open, 1);
    cpu_add(&tree->incidents[INCIDENT_FLAT_CALL].count, 1);
    return true;
}

void flat_pop_to(FlatStack *stack, size_t count, uint64_t now) {
    INVARIANT(thread_state.current->overflow && stack->count && count <= stack->count);
    self_charge(stack, now);
    while (stack->count > count)
        call_end(stack, now);
    if (!count)
        overlap_close(thread_state.current, now);
}

/* A function's call goes to the tree or, past a cap, to the flat nodes. */
#include "record/function.h"

#include "record/flat.h"
#include "record/frames.h"
#include "record/scope.h"

/* Under `parent`, or flat if that is NULL. */
static NOINLINE SpoolNode *node_make(SpoolNode *parent, const FunctionCall *call, bool named) {
    char place[FUNCTION_PLACE_BYTES];
    ScopeName label = {call->hash, place};
    place[0] = 0;
    if (!named)
        call->describe(call->identity, place);
    return parent ? tree_child(parent, STYLE_FUNCTION, label, NULL)
                  : tree_flat_child(thread_state.tree, label);
}

static bool call_begin(const FunctionCall *call) {
    SpoolTree *tree = thread_state.tree;
    SpoolNode *current = thread_state.current;
    uint64_t key = node_key(call->hash, STYLE_FUNCTION);
    SpoolNode *flat = flat_find(tree, key), *node = NULL;
    if (current->overflow && !flat_stack()) {
        cpu_add(&current->folded_calls, 1);
        return false;
    }
    if (!current->overflow) {
        node = node_find(current, key);
        node = node ? node : node_make(current, call, flat != NULL);
        if (!node)
            return false;
    }
    bool past_cap = !node || node->overflow;
    if (past_cap && !flat)
        flat = node_make(NULL, call, false);
    uint64_t now = recording_ticks(tree->recording);
    if (node) {
        node->frame = call->frame;
        thread_state.current = node;
        STORE(node->start, now);
    }
    bool pushed = past_cap && flat && flat->shift && flat_push(flat, key, call->frame, node, now);
    return node || pushed;
}

void function_begin(const FunctionCall *call, RecorderEntry entry) {
    if (entry == ENTRY_RECORDING)
        frames_end_replaced(call->frame);
    if (entry != ENTRY_RECORDING || !call_begin(call))
        scope_skip(STYLE_FUNCTION);
}

/* True if the end was that of a flat call, or of an unrecorded one inside it. */
static bool flat_call_end(FlatStack *stack, uint64_t key) {
    SpoolNode *overflow = thread_state.current;
    size_t count = stack->count;
    if (stack->calls[count - 1].key != key && skips_of(overflow->skipped, STYLE_FUNCTION)) {
        overflow->skipped -= skip_unit(STYLE_FUNCTION);
        return true;
    }
    while (count && stack->calls[count - 1].key != key)
        count--;
    if (count < stack->count)
        tree_incident(overflow->tree, INCIDENT_MISSING_END, stack->calls[count].node->name,
                      stack->count - count);
    flat_pop_to(stack, count ? count - 1 : 0, recording_ticks(overflow->tree->recording));
    return count != 0;
}

void function_end(uint64_t hash) {
    uint64_t key = node_key(hash, STYLE_FUNCTION);
    FlatStack *stack = flat_stack();
    if (!stack || !flat_call_end(stack, key))
        scope_end_entered(key);
}

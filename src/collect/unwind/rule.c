/* Applying an unwind rule, and evaluating the DWARF expressions that occur in such rules: those of
 * PLT entries, signal frames, realigned stacks and hand-written assembly. */
#include "collect/unwind/rule.h"

#include <string.h>

/* DWARF's numbers, so that this file needs no header of libdw. */
enum {
    OP_DEREF = 0x06,
    OP_CONST_FIRST = 0x08,
    OP_CONST_LAST = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1A,
    OP_MINUS = 0x1C,
    OP_MUL = 0x1E,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_GE = 0x2A,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
    OP_BREGX = 0x92,
    OP_CALL_FRAME_CFA = 0x9C,
    EXPRESSION_DEPTH = 16
};

typedef struct Evaluation {
    const StackCopy *stack;
    const Registers *registers;
    uint64_t cfa;
    uint64_t values[EXPRESSION_DEPTH];
    unsigned depth;
} Evaluation;

bool stack_read(const StackCopy *stack, uint64_t address, uint64_t *value) {
    uint64_t offset = address - stack->address;
    if (offset >= stack->size_bytes || stack->size_bytes - offset < sizeof *value)
        return false;
    memcpy(value, stack->bytes + offset, sizeof *value);
    return true;
}

static bool register_read(const Registers *registers, uint64_t number, uint64_t *value) {
    if (number >= REGISTER_COUNT || !(registers->known & REGISTER_BIT(number)))
        return false;
    *value = registers->values[number];
    return true;
}

static bool value_push(Evaluation *state, uint64_t value) {
    if (state->depth == EXPRESSION_DEPTH)
        return false;
    state->values[state->depth++] = value;
    return true;
}

static bool register_push(Evaluation *state, uint64_t number, uint64_t offset) {
    uint64_t value;
    return register_read(state->registers, number, &value) && value_push(state, value + offset);
}

static bool binary_apply(uint8_t code, uint64_t *left, uint64_t right) {
    switch (code) {
    case OP_AND:
        *left &= right;
        return true;
    case OP_OR:
        *left |= right;
        return true;
    case OP_PLUS:
        *left += right;
        return true;
    case OP_MINUS:
        *left -= right;
        return true;
    case OP_MUL:
        *left *= right;
        return true;
    case OP_SHL:
        *left <<= right % 64;
        return true;
    case OP_SHR:
        *left >>= right % 64;
        return true;
    case OP_GE:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool operation_apply(Evaluation *state, const Operation *operation) {
    uint8_t code = operation->code;
    if (code >= OP_CONST_FIRST && code <= OP_CONST_LAST)
        return value_push(state, operation->first);
    if (code >= OP_LIT0 && code < OP_LIT0 + 32)
        return value_push(state, code - OP_LIT0);
    if (code >= OP_BREG0 && code < OP_BREG0 + 32)
        return register_push(state, code - OP_BREG0, operation->first);
    if (code == OP_BREGX)
        return register_push(state, operation->first, operation->second);
    if (code == OP_CALL_FRAME_CFA)
        return value_push(state, state->cfa);
    if (!state->depth)
        return false;
    uint64_t *top = &state->values[state->depth - 1];
    switch (code) {
    case OP_DEREF:
        return stack_read(state->stack, *top, top);
    case OP_DUP:
        return value_push(state, *top);
    case OP_DROP:
        state->depth--;
        return true;
    case OP_PLUS_UCONST:
        *top += operation->first;
        return true;
    default:
        return --state->depth && binary_apply(code, top - 1, *top);
    }
}

static bool place_read(const Place *place, Evaluation *state, uint64_t *value) {
    if (place->kind == PLACE_REGISTER) {
        bool known = register_read(state->registers, place->base, value);
        *value += (uint64_t)place->offset;
        return known;
    }
    uint64_t address = state->cfa + (uint64_t)place->offset;
    if (place->kind != PLACE_SAVED) {
        state->depth = 0;
        for (unsigned i = 0; i < place->operation_count; i++)
            if (!operation_apply(state, &place->operations[i]))
                return false;
        if (!state->depth)
            return false;
        *value = address = state->values[state->depth - 1];
        if (place->kind == PLACE_VALUE_EXPRESSION)
            return true;
    }
    /* In an epilogue the tables still point at a slot that has been popped into its register. */
    if (address < state->stack->address && place->number != REGISTER_RETURN)
        return register_read(state->registers, place->number, value);
    return stack_read(state->stack, address, value);
}

bool rule_apply(const UnwindRule *rule, const StackCopy *stack, Registers *registers) {
    Evaluation state;
    state.stack = stack;
    state.registers = registers;
    state.cfa = 0;
    uint64_t cfa = 0;
    if (!place_read(&rule->cfa, &state, &cfa))
        return false;
    state.cfa = cfa;
    Registers caller = *registers;
    for (unsigned i = 0; i < rule->count; i++) {
        const Place *place = &rule->restored[i];
        caller.known &= ~REGISTER_BIT(place->number);
        if (place_read(place, &state, &caller.values[place->number]))
            caller.known |= REGISTER_BIT(place->number);
    }
    if (!register_read(&caller, REGISTER_RETURN, &caller.pc))
        return false;
#if defined(__aarch64__)
    caller.pc &= (UINT64_C(1) << 48) - 1; /* without pointer authentication's signature */
#endif
    caller.values[REGISTER_STACK] = cfa;
    caller.known |= REGISTER_BIT(REGISTER_STACK);
    *registers = caller;
    return true;
}

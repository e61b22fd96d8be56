/* An interpreter for DWARF's call frame instructions (DWARF 5, section 6.4.2). It follows only what
 * a walk up the stack needs: the frame's top, the return address and the frame pointer. */
#include "source/heap/frame_rule.h"

#if defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7 };
#endif

enum {
    CFA_NOP,
    CFA_ADVANCE_1 = 2,
    CFA_ADVANCE_2,
    CFA_ADVANCE_4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER,
    CFA_RECALL,
    CFA_TOP,
    CFA_TOP_REGISTER,
    CFA_TOP_OFFSET,
    CFA_TOP_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_SIGNED,
    CFA_TOP_SIGNED,
    CFA_TOP_OFFSET_SIGNED,
    CFA_SIGN_RETURN = 0x2D,
    CFA_ARGUMENTS_SIZE,
    /* These three carry an operand in their low 6 bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xC0,
};
enum { OP_DEREFERENCE = 0x06, OP_FROM_FP = 0x70 + REGISTER_FP };

/* Where a register is saved: an offset from the top, which is negative, or one of these. */
enum { SAVED_NOWHERE, SAVED_UNDEFINED, SAVED_AT_FP, SAVED_UNKNOWN };

typedef struct FrameState {
    FrameTop top;
    int64_t top_bytes, return_at, fp_at;
} FrameState;

typedef struct Machine {
    const FrameEntry *entry;
    TableReader reader;
    uintptr_t location;
    FrameState state, initial, remembered[4];
    size_t remembered_count;
} Machine;

static uint64_t operand(Machine *machine) {
    return leb_read(&machine->reader, false);
}

static int64_t scaled_operand(Machine *machine, bool is_signed) {
    return (int64_t)(leb_read(&machine->reader, is_signed) * (uint64_t)machine->entry->data_factor);
}

static void register_set(Machine *machine, uint64_t number, int64_t saved) {
    if (number == machine->entry->return_register)
        machine->state.return_at = saved;
    else if (number == REGISTER_FP)
        machine->state.fp_at = saved;
}

static void register_save(Machine *machine, uint64_t number, bool is_signed) {
    int64_t offset = scaled_operand(machine, is_signed);
    register_set(machine, number, offset < 0 ? offset : SAVED_UNKNOWN);
}

static void register_restore(Machine *machine, uint64_t number) {
    register_set(machine, number,
                 number == REGISTER_FP ? machine->initial.fp_at : machine->initial.return_at);
}

static void top_register_set(Machine *machine) {
    uint64_t number = operand(machine);
    machine->state.top = number == REGISTER_SP   ? TOP_FROM_SP
                         : number == REGISTER_FP ? TOP_FROM_FP
                                                 : TOP_UNKNOWN;
}

/* Skips an expression. True if it is "fp + *offset", and with `loads` the word that is there. */
static bool expression_read(Machine *machine, bool loads, int64_t *offset) {
    uint64_t size_bytes = operand(machine);
    TableReader inside = {.at = machine->reader.at + 1};
    bool from_fp = size_bytes >= 2 && *machine->reader.at == OP_FROM_FP;
    machine->reader.at += size_bytes;
    *offset = from_fp ? (int64_t)leb_read(&inside, true) : 0;
    return from_fp && inside.at + loads == machine->reader.at &&
           (!loads || *inside.at == OP_DEREFERENCE);
}

static void advance(Machine *machine, size_t size_bytes) {
    uint32_t distance = 0;
    memcpy(&distance, machine->reader.at, size_bytes);
    machine->reader.at += size_bytes;
    machine->location += distance * machine->entry->code_factor;
}

/* False for an instruction that is not known. */
static bool instruction_run(Machine *machine) {
    FrameState *state = &machine->state;
    uint8_t byte = *machine->reader.at++, small = byte & 0x3F;
    uint64_t number;
    int64_t offset;
    switch (byte >= CFA_ADVANCE ? byte - small : byte) {
    case CFA_NOP:
    case CFA_SIGN_RETURN: /* the walk drops the signature's bits from every address */
        return true;
    case CFA_ADVANCE:
        machine->location += small * machine->entry->code_factor;
        return true;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        advance(machine, (size_t)1 << (byte - CFA_ADVANCE_1));
        return true;
    case CFA_OFFSET:
        register_save(machine, small, false);
        return true;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_SIGNED:
        register_save(machine, operand(machine), byte == CFA_OFFSET_SIGNED);
        return true;
    case CFA_RESTORE:
        register_restore(machine, small);
        return true;
    case CFA_RESTORE_EXTENDED:
        register_restore(machine, operand(machine));
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        register_set(machine, operand(machine),
                     byte == CFA_UNDEFINED ? SAVED_UNDEFINED : SAVED_NOWHERE);
        return true;
    case CFA_REGISTER:
        register_set(machine, operand(machine), SAVED_UNKNOWN);
        operand(machine);
        return true;
    case CFA_REMEMBER:
        if (machine->remembered_count == COUNT_OF(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = *state;
        return true;
    case CFA_RECALL:
        if (!machine->remembered_count)
            return false;
        *state = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_TOP:
    case CFA_TOP_SIGNED:
        top_register_set(machine);
        state->top_bytes =
            byte == CFA_TOP ? (int64_t)operand(machine) : scaled_operand(machine, true);
        return true;
    case CFA_TOP_REGISTER:
        top_register_set(machine);
        return true;
    case CFA_TOP_OFFSET:
        state->top_bytes = (int64_t)operand(machine);
        return true;
    case CFA_TOP_OFFSET_SIGNED:
        state->top_bytes = scaled_operand(machine, true);
        return true;
    case CFA_TOP_EXPRESSION:
        state->top = expression_read(machine, true, &state->top_bytes) ? TOP_SAVED : TOP_UNKNOWN;
        return true;
    case CFA_EXPRESSION:
        number = operand(machine);
        register_set(machine, number,
                     expression_read(machine, false, &offset) && !offset ? SAVED_AT_FP
                                                                         : SAVED_UNKNOWN);
        return true;
    case CFA_ARGUMENTS_SIZE:
        operand(machine);
        return true;
    default:
        return false;
    }
}

static bool program_run(Machine *machine, FrameProgram program, uintptr_t address) {
    machine->reader.at = program.at;
    while (machine->reader.at < program.end && machine->location <= address)
        if (!instruction_run(machine))
            return false;
    return true;
}

FrameRule frame_rule_make(const FrameEntry *entry, uintptr_t address) {
    static const FrameRule unknown = {.top = TOP_UNKNOWN};
    Machine machine = {.entry = entry, .location = entry->function, .state.top = TOP_UNKNOWN};
    bool understood = program_run(&machine, entry->common, address);
    machine.initial = machine.state;
    if (!understood || !program_run(&machine, entry->own, address))
        return unknown;
    FrameState state = machine.state;
    if (state.return_at == SAVED_UNDEFINED)
        return (FrameRule){.top = TOP_NONE};
    if (state.top == TOP_SAVED && state.fp_at == SAVED_AT_FP)
        state.fp_at = SAVED_NOWHERE;
    FrameRule rule = {.top = state.top,
                      .return_words = (uint64_t) - (state.return_at / 8),
                      .fp_words = (uint64_t) - (state.fp_at / 8),
                      .top_words = state.top_bytes / 8};
    /* This also refuses the places that are no offsets, and frames too large for the fields. */
    bool fits = rule.return_words && (int64_t)rule.return_words * -8 == state.return_at &&
                (int64_t)rule.fp_words * -8 == state.fp_at &&
                (int64_t)rule.top_words * 8 == state.top_bytes;
    return fits ? rule : unknown;
}

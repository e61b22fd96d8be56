/* Unwind rules from the call frame information (CFI) in .eh_frame and .debug_frame. libdw runs a
 * function's CFI program up to the address each time that it is asked, so callers keep the rule. */
#include <dwarf.h>
#include <string.h>

#include "collect/unwind/libdw/data.h"

static bool expression_copy(Place *place, const Dwarf_Op *operations, size_t count, Arena *arena) {
    Operation *copy = count <= UINT8_MAX ? arena_alloc(arena, count * sizeof *copy) : NULL;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = (Operation){operations[i].number, operations[i].number2, operations[i].atom};
    place->operations = copy;
    place->operation_count = (uint8_t)count;
    return copy != NULL;
}

static bool cfa_convert(Place *place, Dwarf_Frame *frame, Arena *arena) {
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return false;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < REGISTER_COUNT) {
        *place = (Place){.kind = PLACE_REGISTER,
                         .base = (uint8_t)operations->number,
                         .offset = (int64_t)operations->number2};
        return true;
    }
    *place = (Place){.kind = PLACE_VALUE_EXPRESSION};
    return expression_copy(place, operations, count, arena);
}

static bool place_convert(Place *place, const Dwarf_Op *operations, size_t count, Arena *arena) {
    if (operations[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst))) {
        place->kind = PLACE_SAVED;
        place->offset = count == 2 ? (int64_t)operations[1].number : 0;
        return true;
    }
    if (count == 1 && operations->atom == DW_OP_regx) {
        place->kind = PLACE_REGISTER;
        place->base = (uint8_t)min_u64(operations->number, REGISTER_COUNT);
        return true;
    }
    bool is_value = operations[count - 1].atom == DW_OP_stack_value;
    place->kind = is_value ? PLACE_VALUE_EXPRESSION : PLACE_ADDRESS_EXPRESSION;
    return expression_copy(place, operations, count - is_value, arena);
}

static const UnwindRule *rule_convert(Dwarf_Frame *frame, Arena *arena) {
    bool is_signal = false, outermost = false;
    Place cfa, restored[REGISTER_COUNT];
    uint8_t count = 0;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) < 0 || !cfa_convert(&cfa, frame, arena))
        return NULL;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        Dwarf_Op room[3], *operations;
        size_t length;
        if (number == REGISTER_STACK && !is_signal)
            continue;
        if (dwarf_frame_register(frame, number, room, &operations, &length) != 0)
            return NULL;
        /* With no operations, the register is either unchanged or, given a pointer, "undefined". */
        outermost |= number == REGISTER_RETURN && !length && operations;
        restored[count] = (Place){.number = (uint8_t)number};
        if (length && !place_convert(&restored[count++], operations, length, arena))
            return NULL;
    }
    UnwindRule *rule = arena_alloc(arena, sizeof *rule + count * sizeof *restored);
    if (!rule)
        return NULL;
    rule->cfa = cfa;
    rule->kind = outermost ? RULE_OUTERMOST : is_signal ? RULE_SIGNAL : RULE_CALLED;
    rule->count = count;
    memcpy(rule->restored, restored, count * sizeof *restored);
    return rule;
}

static const UnwindRule *rule_from(Dwarf_CFI *table, uint64_t address, Arena *arena) {
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return NULL;
    const UnwindRule *rule = rule_convert(frame, arena);
    free(frame);
    return rule;
}

const UnwindRule *debug_rule(CodeFile *file, uint64_t address) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI *table = dwfl_module_eh_cfi(file->debug->module, &bias);
    const UnwindRule *rule = rule_from(table, address - bias, &file->arena);
    if (rule || !file->debug->has_debug_frame)
        return rule;
    table = dwfl_module_dwarf_cfi(file->debug->module, &bias);
    return rule_from(table, address - bias, &file->arena);
}

/* Compilers give a function's start as a 32-bit distance from the field itself. */
void debug_read_starts(CodeFile *file) {
    const CodeSpan *table = &file->frame_table;
    Elf_Data data = {
        .d_buf = (void *)table->bytes, .d_type = ELF_T_BYTE, .d_size = table->size_bytes};
    const unsigned char *identity = (const unsigned char *)elf_getident(file->debug->elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0;
         table->bytes && dwarf_next_cfi(identity, &data, true, at, &at, &entry) == 0;) {
        int32_t distance;
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof distance)
            continue;
        memcpy(&distance, entry.fde.start, sizeof distance);
        uint64_t start = table->address + (uint64_t)(entry.fde.start - table->bytes + distance);
        if (code_bytes(file, start, 1) && !vec_push(&file->starts, start))
            return;
    }
}

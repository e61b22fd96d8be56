/* The functions that were inlined at an address, from DWARF. */
#include <dwarf.h>

#include "base/hash.h"
#include "collect/unwind/libdw/data.h"

static int function_note(Dwarf_Die *function, void *context) {
    DebugData *debug = context;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;)
        if (start && !vec_push(&debug->functions, (UnitRange){start, end, *function}))
            return DWARF_CB_ABORT;
    return DWARF_CB_OK;
}

/* A unit's functions are listed once: libdw's own search would read the unit for each address. */
static bool function_find(DebugData *debug, Dwarf_Die *unit, uint64_t address, Dwarf_Die *found) {
    uint64_t offset = dwarf_dieoffset(unit), hash = hash_numbers(offset, 0);
    UnitFunctions listed = {.unit_offset = UINT64_MAX};
    INDEX_EACH (at, &debug->listed_index, hash)
        if (debug->listed.items[at].unit_offset == offset)
            listed = debug->listed.items[at];
    if (listed.unit_offset != offset) {
        listed = (UnitFunctions){offset, debug->functions.count, 0};
        dwarf_getfuncs(unit, function_note, debug, 0);
        listed.end = debug->functions.count;
        if (!vec_push(&debug->listed, listed) ||
            !index_add(&debug->listed_index, hash, (uint32_t)debug->listed.count - 1))
            return false;
    }
    for (size_t at = listed.first; at < listed.end; at++) {
        const UnitRange *range = &debug->functions.items[at];
        if (address >= range->start && address < range->end) {
            *found = range->unit;
            return true;
        }
    }
    return false;
}

/* Moves to the block or inlined call inside `scope` that holds the address. */
static bool scope_descend(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static SourceLine call_line(CodeFile *file, Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Word number, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (SourceLine){0};
    return debug_source_line(file, unit, dwarf_filesrc(files, number, NULL, NULL), (uint32_t)line);
}

static const char *call_name(CodeFile *file, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(call);
    return name ? symbol_readable(name, &file->arena) : NULL;
}

size_t debug_inlined(CodeFile *file, uint64_t address, InlinedCall *calls, size_t room) {
    Dwarf_Die *unit = debug_unit(file->debug, &address), scope;
    size_t count = 0;
    if (!unit || !function_find(file->debug, unit, address, &scope))
        return 0;
    while (count < room && scope_descend(&scope, address)) {
        const char *name =
            dwarf_tag(&scope) == DW_TAG_inlined_subroutine ? call_name(file, &scope) : NULL;
        if (name)
            calls[count++] = (InlinedCall){name, call_line(file, unit, &scope)};
    }
    return count;
}

/* Source lines from DWARF. */
#include <dwarf.h>
#include <string.h>

#include "collect/unwind/libdw/data.h"

/* What libdw decompresses in about 10 ms. It decompresses all debug sections at once. */
#define CHEAP_COMPRESSED_BYTES (512 << 10)

static LinesCost cost_in(Elf *elf) {
    GElf_Shdr header;
    if (!debug_section(elf, ".debug_line", &header) && !debug_section(elf, ".zdebug_line", &header))
        return LINES_ABSENT;
    uint64_t compressed_bytes = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED)
            compressed_bytes += header.sh_size;
    return compressed_bytes > CHEAP_COMPRESSED_BYTES ? LINES_COSTLY : LINES_CHEAP;
}

/* The file that the symbols came from: a separate debug file, where the program is stripped. */
static Elf *symbols_file(Dwfl_Module *module) {
    Elf *elf = NULL;
    GElf_Sym symbol;
    GElf_Addr address;
    if (dwfl_module_getsymtab(module) > 1)
        dwfl_module_getsym_info(module, 1, &symbol, &address, NULL, &elf, NULL);
    return elf;
}

LinesCost debug_lines_cost(CodeFile *file) {
    DebugData *debug = file->debug;
    if (!debug->cost_known && code_file_is_intact(file)) {
        GElf_Shdr header;
        LinesCost cost = cost_in(debug->elf);
        if (cost == LINES_ABSENT)
            cost = cost_in(symbols_file(debug->module));
        /* After `strip --strip-debug` a file keeps its symbols, and its lines may be elsewhere. */
        if (cost == LINES_ABSENT && debug_section(debug->elf, ".symtab", &header) &&
            debug_section(debug->elf, ".gnu_debuglink", &header))
            cost = LINES_COSTLY;
        debug->lines_cost = cost;
        debug->cost_known = true;
    }
    return debug->lines_cost;
}

static int range_compare(const void *a, const void *b) {
    return COMPARE(((const UnitRange *)a)->start, ((const UnitRange *)b)->start);
}

/* Each unit is asked for its ranges, since clang writes no index of addresses. */
static void units_read(DebugData *debug) {
    Dwarf *dwarf = dwfl_module_getdwarf(debug->module, &debug->dwarf_bias);
    Dwarf_Die unit;
    debug->units_read = true;
    debug->lines_cost = dwarf ? LINES_CHEAP : LINES_ABSENT;
    debug->cost_known = true;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            /* The linker leaves discarded functions at address 0. */
            if (start && start < end && !vec_push(&debug->units, (UnitRange){start, end, unit}))
                break;
    }
    vec_sort(&debug->units, range_compare);
}

static int range_find(const void *address, const void *range) {
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < ((const UnitRange *)range)->start ? -1
                                                      : wanted >= ((const UnitRange *)range)->end;
}

Dwarf_Die *debug_unit(DebugData *debug, uint64_t *address) {
    if (!debug->units_read)
        units_read(debug);
    *address -= debug->dwarf_bias;
    UnitRange *range = debug->units.count ? bsearch(address, debug->units.items, debug->units.count,
                                                    sizeof *range, range_find)
                                          : NULL;
    return range ? &range->unit : NULL;
}

SourceLine debug_source_line(CodeFile *file, Dwarf_Die *unit, const char *source, uint32_t line) {
    if (!source)
        return (SourceLine){0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    bool joins = *source != '/' && folder && *folder == '/';
    return (SourceLine){
        arena_printf(&file->arena, "%s%s%s", joins ? folder : "", joins ? "/" : "", source), line};
}

SourceLine debug_line(CodeFile *file, uint64_t address) {
    Dwarf_Die *unit = debug_unit(file->debug, &address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return (SourceLine){0};
    return debug_source_line(file, unit, dwarf_linesrc(line, NULL, NULL), (uint32_t)number);
}

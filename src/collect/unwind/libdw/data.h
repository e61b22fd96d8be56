/* What libdw holds for one file. */
#ifndef COLLECT_UNWIND_LIBDW_DATA_H
#define COLLECT_UNWIND_LIBDW_DATA_H

#include <elfutils/libdwfl.h>

#include "collect/unwind/file.h"

/* The code of one compilation unit, or of one function. */
typedef struct UnitRange {
    uint64_t start, end;
    Dwarf_Die unit;
} UnitRange;

/* Where a unit's functions lie in DebugData.functions. */
typedef struct UnitFunctions {
    uint64_t unit_offset;
    size_t first, end;
} UnitFunctions;

typedef struct DebugData {
    Dwfl *session;
    Dwfl_Module *module; /* placed so that its addresses are those of link time */
    Elf *elf;            /* the session owns it, once `handed_over` */
    bool handed_over;
    void *vdso_copy;
    bool has_debug_frame;
    bool cost_known, units_read;
    LinesCost lines_cost;
    Dwarf_Addr dwarf_bias;
    VEC(UnitRange) units, functions;
    VEC(UnitFunctions) listed;
    Index listed_index;
} DebugData;

/* NULL if there is none of that name. */
Elf_Scn *debug_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The unit that holds a link-time address, or NULL. It turns the address into DWARF's own. */
Dwarf_Die *debug_unit(DebugData *debug, uint64_t *address);
/* With the file's whole path. `source` may be NULL. */
SourceLine debug_source_line(CodeFile *file, Dwarf_Die *unit, const char *source, uint32_t line);

#endif

/* What libdw holds for one file. */
#ifndef COLLECT_UNWIND_LIBDW_DATA_H
#define COLLECT_UNWIND_LIBDW_DATA_H

#include <elfutils/libdwfl.h>

#include "collect/unwind/file.h"

/* The code of one compilation unit. */
typedef struct UnitRange {
    uint64_t start, end;
    Dwarf_Die unit;
} UnitRange;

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
    VEC(UnitRange) units;
} DebugData;

/* NULL if there is none of that name. */
Elf_Scn *debug_section(Elf *elf, const char *name, GElf_Shdr *header);

#endif

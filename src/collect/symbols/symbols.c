/* Symbols and source files from libdw, which also reads compressed and embedded debug data. */
#include "collect/symbols/symbols.h"

#if SCOPETAB_HAVE_LIBDW

#include <elfutils/libdwfl.h>

#include "collect/frame_names.h"
#include "collect/unwind/code.h"

typedef struct Debug {
    Dwfl *session;
    Dwfl_Module *module;
} Debug;

static void debug_close(void *opened) {
    dwfl_end(((Debug *)opened)->session);
    free(opened);
}

static void *debug_open(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    /* With this set, libdw would ask servers on the network. The program has ended by now. */
    unsetenv("DEBUGINFOD_URLS");
    Debug *debug = calloc(1, sizeof *debug);
    if (!debug)
        return NULL;
    debug->session = dwfl_begin(&callbacks);
    /* Placed so that its addresses are those of link time. */
    debug->module = debug->session ? dwfl_report_elf(debug->session, "", path, -1, 0, true) : NULL;
    if (debug->module && dwfl_report_end(debug->session, NULL, NULL) == 0)
        return debug;
    debug_close(debug);
    return NULL;
}

static void debug_each_function(void *opened, const ElfFile *file, FunctionVisitor *visit,
                                void *context) {
    Dwfl_Module *module = ((Debug *)opened)->module;
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        bool function = name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && address;
        uint64_t offset = function ? elf_offset(file, address) : 0;
        if (offset)
            visit(context, offset, name, GELF_ST_BIND(symbol.st_info) == STB_GLOBAL);
    }
}

static const char *debug_source_file(void *opened, const ElfFile *file, uint64_t offset) {
    Dwfl_Module *module = ((Debug *)opened)->module;
    Dwarf_Addr address = elf_address(file, offset), bias;
    /* clang writes no index of addresses, so each unit is asked. */
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        Dwarf_Line *line =
            dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : NULL;
        if (line)
            return dwarf_linesrc(line, NULL, NULL);
    }
    return NULL;
}

static void frame_files_free(void *files) {
    code_files_free(files);
    free(files);
}

static bool frames_read(FunctionNames *names, const char *path, uint64_t offset,
                        FrameVisitor *visit, void *context) {
    if (!names->frame_files) {
        unsetenv("DEBUGINFOD_URLS");
        names->frame_files = calloc(1, sizeof(CodeFiles));
        names->frame_files_free = frame_files_free;
    }
    CodeFile *file = names->frame_files ? code_file_find(names->frame_files, path, path) : NULL;
    uint64_t address = file ? code_file_address(file, offset) : 0;
    const CodeFunction *function = file ? code_function(file, address) : NULL;
    if (!function)
        return false;
    InlinedCall calls[64];
    bool has_lines = code_lines_cost(file) == LINES_CHEAP;
    size_t count = has_lines ? code_inlined(file, address, calls, COUNT_OF(calls)) : 0;
    SourceLine innermost = has_lines ? code_line(file, address) : (SourceLine){0};
    for (size_t at = 0; at <= count; at++) {
        SourceLine place = at < count ? calls[at].called_at : innermost;
        StackFrame frame = {at ? calls[at - 1].name : function->name, code_file_name(file),
                            place.file, place.line, NODE_SCOPE};
        if (!visit(context, &frame))
            return false;
    }
    return true;
}

void symbols_install(void) {
    frame_names_use(frames_read);
    static const DebugReader reader = {debug_open, debug_each_function, debug_source_file,
                                       debug_close};
    function_names_use(&reader);
}

#else

void symbols_install(void) {}

#endif

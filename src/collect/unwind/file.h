/* The insides of a CodeFile, for the files of this folder. */
#ifndef COLLECT_UNWIND_FILE_H
#define COLLECT_UNWIND_FILE_H

#include "collect/unwind/code.h"
#include "collect/unwind/rule.h"

/* A stretch of the file, as mapped here, and the address that it is linked at. */
typedef struct CodeSpan {
    const uint8_t *bytes;
    uint64_t address, size_bytes, file_offset;
} CodeSpan;

typedef struct CodeSymbol {
    uint64_t address;
    const char *text;
    uint32_t size_bytes;
    uint32_t rank; /* of several at one address, the lowest is shown */
} CodeSymbol;

/* What is known about one address. */
typedef struct CodeSite {
    uint64_t address;
    const CodeFunction *function;
    const UnwindRule *rule; /* NULL until the unwinder asks */
} CodeSite;

/* Go's own table of functions, which even a stripped program keeps. */
typedef struct GoTable {
    CodeSpan span; /* empty if there is none */
    uint64_t text, function_count, names, units, files, values, functions;
    uint32_t step_bytes, flags_offset;
} GoTable;

struct CodeFile {
    const char *path, *name;
    uint64_t stamp, inode;
    bool overwritten; /* in place, so that its mapping can no longer be touched */
    Arena arena;
    VEC(CodeSpan) segments; /* the executable ones */
    uint64_t entry;
    CodeSpan frame_table, frame_index; /* .eh_frame and .eh_frame_hdr */
    GoTable go;
    struct DebugData *debug; /* NULL if the file cannot be read */

    bool symbols_read, starts_read;
    VEC(CodeSymbol) symbols; /* functions, by address */
    VEC(uint64_t) starts;    /* of the functions in the unwind tables, sorted */
    VEC(CodeSite) sites;
    Index site_index;
    VEC(const CodeFunction *) functions;
    Index function_index;
};

/* It moves when the next one is made. NULL when memory runs out. */
CodeSite *code_site(CodeFile *file, uint64_t address);
/* False, from then on, once the file has been overwritten in place. Ask before reading it. */
bool code_file_is_intact(CodeFile *file);
/* NULL unless all of those bytes are code in the file. */
const uint8_t *code_bytes(const CodeFile *file, uint64_t address, size_t size_bytes);

/* ---- From libdw: debug.c and cfi.c; or nothing, from absent/debug.c ---- */

/* Sets `debug` and the fields above it from `segments` on, as far as the file can be read. */
void debug_open(CodeFile *file);
void debug_close(CodeFile *file);
/* Fills `symbols`, unsorted, and `starts`, for a file with no .eh_frame_hdr. */
void debug_read_symbols(CodeFile *file);
void debug_read_starts(CodeFile *file);
uint64_t debug_symbol(CodeFile *file, const char *name);
LinesCost debug_lines_cost(CodeFile *file);
SourceLine debug_line(CodeFile *file, uint64_t address);
size_t debug_inlined(CodeFile *file, uint64_t address, InlinedCall *calls, size_t room);
/* NULL if the call frame information does not cover the address. */
const UnwindRule *debug_rule(CodeFile *file, uint64_t address);

/* ---- go.c ---- */

/* Looks for the table at the start of `span` or, with `search`, anywhere in it. */
void go_table_find(GoTable *table, CodeSpan span, bool search, uint64_t text_address);
/* Each gives NULL, or no file, for an address that is not Go code. */
const char *go_function(const GoTable *table, uint64_t address, uint64_t *start);
SourceLine go_line(const GoTable *table, uint64_t address);
const UnwindRule *go_rule(CodeFile *file, uint64_t address);

/* ---- symbol_name.c and rust.c ---- */

/* A symbol as people know the function. NULL when memory runs out. */
const char *symbol_readable(const char *symbol, Arena *arena);
/* For a symbol that begins with "_R". False if it is malformed, or too long for `out`. */
bool rust_demangle(const char *symbol, char *out, size_t size_bytes);

#endif

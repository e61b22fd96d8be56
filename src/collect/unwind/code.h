/* What programs' and libraries' files say about their code: functions, their names and source
 * lines. Each file is read once, only as far as it is asked about, and every answer is cached.
 *
 * Addresses are those of link time. One thread at a time may use a CodeFiles and what came from it.
 * Everything that is returned lasts until code_files_free. In a build without libdw no file can be
 * read, so all code in a file is one nameless function. */
#ifndef COLLECT_UNWIND_CODE_H
#define COLLECT_UNWIND_CODE_H

#include "base/arena.h"
#include "base/index.h"
#include "base/vec.h"

typedef struct CodeFile CodeFile;

/* A zeroed one is empty. */
typedef struct CodeFiles {
    VEC(CodeFile *) files;
    Index by_path;
} CodeFiles;

typedef struct CodeFunction {
    /* Demangled, and without suffixes such as ".cold". With no symbol it is "libz.so.1+0x4a30": the
     * function's start, from the unwind tables. */
    const char *name;
    CodeFile *file;
    uint64_t start;
} CodeFunction;

typedef struct SourceLine {
    const char *file; /* NULL if unknown */
    uint32_t line;
} SourceLine;

/* The file that is at `path` now; a rebuilt one is another CodeFile. "[vdso]" is the kernel's, and
 * a file that cannot be read still names its code. `shown` is the path under which the program
 * knows it. NULL when memory runs out. */
CodeFile *code_file_find(CodeFiles *files, const char *path, const char *shown);
void code_files_free(CodeFiles *files);

/* The file's name without its folder. */
const char *code_file_name(const CodeFile *file);
/* The address of the byte at an offset in an executable segment, or just before one in its page. */
uint64_t code_file_address(const CodeFile *file, uint64_t offset);
/* The address of a symbol, function or not; 0 if there is none. */
uint64_t code_file_symbol(CodeFile *file, const char *name);

/* The function that holds an address. For a return address, pass one less. NULL only when memory
 * runs out. */
const CodeFunction *code_function(CodeFile *file, uint64_t address);

typedef enum LinesCost {
    LINES_ABSENT,
    LINES_CHEAP,
    LINES_COSTLY /* the first code_line has megabytes to decompress */
} LinesCost;

LinesCost code_lines_cost(CodeFile *file);
/* In inlined code, this is the line of the inlined function. */
SourceLine code_line(CodeFile *file, uint64_t address);

typedef struct InlinedCall {
    const char *name;
    SourceLine called_at; /* in the function that it was inlined into */
} InlinedCall;

/* The calls that were inlined at an address, outermost first. Gives how many it has stored. */
size_t code_inlined(CodeFile *file, uint64_t address, InlinedCall *calls, size_t room);

#endif

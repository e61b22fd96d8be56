/* Names for the places of functions (record/function.h), from the symbols of their files. */
#ifndef COLLECT_FUNCTION_NAMES_H
#define COLLECT_FUNCTION_NAMES_H

#include "base/os/elf.h"
#include "model/profile.h"

/* What has been read so far. A zeroed one is empty. */
typedef struct FunctionNames {
    VEC(struct SymbolFile) files;
    Arena texts;
    /* What a FrameReader keeps, and how to free it: see collect/frame_names.h. */
    void *frame_files;
    void (*frame_files_free)(void *frame_files);
} FunctionNames;

/* The function's name in the profile, demangled. One without a symbol is "FILE+0xOFFSET", with a
 * warning. `place` need not be terminated or well formed. NAME_NONE when memory runs out. */
NameId function_name(FunctionNames *names, Profile *profile, const char *place, size_t length);
void function_names_free(FunctionNames *names);

/* A further source of symbols and source files, which the library itself cannot link. */
typedef struct DebugReader {
    void *(*open)(const char *path); /* NULL on failure */
    void (*each_function)(void *opened, const ElfFile *file, FunctionVisitor *visit, void *context);
    /* The source file of the function at an offset, until `close`; or NULL. */
    const char *(*source_file)(void *opened, const ElfFile *file, uint64_t offset);
    void (*close)(void *opened);
} DebugReader;

/* For the rest of the process. */
void function_names_use(const DebugReader *reader);

#endif

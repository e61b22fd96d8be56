/* Platform layer: ELF files of this machine's own kind, and their function symbols. A damaged file
 * gives fewer symbols. Nothing here takes a lock or calls malloc. */
#ifndef BASE_OS_ELF_H
#define BASE_OS_ELF_H

#include "base/util.h"

typedef struct ElfFile {
    const char *bytes;
    size_t size_bytes;
} ElfFile;

/* False if the file cannot be read or is of another kind. */
bool elf_open(ElfFile *file, const char *path);
void elf_close(ElfFile *file);

/* Changes when the file is rebuilt or replaced. 0 if there is no such file. */
uint64_t elf_stamp(const char *path);

/* Where in the file the byte at a link-time address lies; 0 if nowhere. And the reverse. */
uint64_t elf_offset(const ElfFile *file, uint64_t address);
uint64_t elf_address(const ElfFile *file, uint64_t offset);

/* The loader that a program asks for; NULL for a static one. */
const char *elf_interpreter(const ElfFile *file);

/* `symbol` lasts for the call only. Several may share an offset, and one may come twice. */
typedef void FunctionVisitor(void *context, uint64_t offset, const char *symbol, bool global);

/* From the file's symbol tables and, if it is stripped, those of its separate debug file. `path`
 * is the file's own, and absolute. */
void elf_each_function(const ElfFile *file, const char *path, FunctionVisitor *visit,
                       void *context);

#endif

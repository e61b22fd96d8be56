/* Which file's code lies where in one process. */
#ifndef COLLECT_UNWIND_SPACE_H
#define COLLECT_UNWIND_SPACE_H

#include "collect/unwind/code.h"

typedef struct CodeMapping {
    uint64_t start, end, file_offset;
    char *path;     /* owned; NULL for code that was made at run time */
    CodeFile *file; /* found at first use */
    uint64_t bias;  /* an address here, less the address at link time; set with `file` */
} CodeMapping;

/* Set `files`, and zero the rest. */
typedef struct AddressSpace {
    CodeFiles *files;
    int64_t pid;               /* if the process can be seen in /proc; else 0 */
    VEC(CodeMapping) mappings; /* sorted, and apart */
} AddressSpace;

/* Each of these replaces what lay at the same addresses, and gives false when memory runs out. */
bool space_add(AddressSpace *space, uint64_t start, uint64_t end, uint64_t file_offset,
               const char *path);
bool space_add_all(AddressSpace *space, const AddressSpace *from);
/* The same, and it removes the mappings that `from` lacks. */
bool space_replace(AddressSpace *space, const AddressSpace *from);
/* From /proc/PID/maps. False also if that cannot be read, or is empty. */
bool space_read(AddressSpace *space);
/* Removes every mapping. The space stays usable, and needs no other freeing. */
void space_clear(AddressSpace *space);

/* The mapping that holds an address, until the space changes; or NULL. One with a path has its
 * file. */
const CodeMapping *space_find(AddressSpace *space, uint64_t address);

#endif

/* The programs and libraries whose code has been met on a stack, and their unwind tables.
 *
 * The loader's own list needs its lock, which malloc must never wait for. So a library is found in
 * /proc/self/maps, and its tables by its ELF header in memory. Nothing here takes a lock. */
#ifndef SOURCE_HEAP_LIBRARIES_H
#define SOURCE_HEAP_LIBRARIES_H

#include "base/os/mapping.h"
#include "record/tree.h"

/* Number 0 is for code in no known mapping. A number fits in FrameRule.library. */
#define LIBRARIES 2048

typedef struct Library {
    Mapping mapping;            /* its code */
    const uint8_t *header;      /* NULL for code that is in no ELF file */
    uint64_t header_hash;       /* tells it from another library that is later loaded there */
    const uint8_t *frame_index; /* .eh_frame_hdr, or NULL */
    bool is_hook;               /* libscopetab-malloc.so */
    bool closed;
    ScopeName name; /* as CodePlace.file */
    char name_text[sizeof((Mapping *)0)->path + 24];
} Library;

/* The number of the library that holds the address now. It changes errno. */
uint32_t library_find(uintptr_t address);
const Library *library_get(uint32_t number);

/* For after dlclose. True if a known library has gone. It changes errno. */
bool libraries_check(void);

/* Asks the kernel, so that a wrong address cannot crash the program. It changes errno. */
bool address_is_readable(uintptr_t address);

#endif

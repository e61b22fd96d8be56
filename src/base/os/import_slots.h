/* Platform layer: redirecting the calls that a loaded library makes to a function by name.
 *
 * Such a call goes through a slot in the library's global offset table. Changing the slot does what
 * LD_PRELOAD would have done, but for one library, and at any time. */
#ifndef BASE_OS_IMPORT_SLOTS_H
#define BASE_OS_IMPORT_SLOTS_H

#include "base/util.h"

typedef void AnyFunction(void);

/* The slot through which `library`, a handle from base/os/library.h, calls `symbol`. NULL if it
 * does not, as when the compiler has inlined the call. */
AnyFunction **os_import_slot(void *library, const char *symbol);

/* Stores a pointer in a loaded library's data, even where the loader has made that read-only.
 * Other threads see the old value or the new. False if the system refuses. */
bool os_slot_write(AnyFunction **slot, AnyFunction *function);

typedef struct CodeRange {
    uintptr_t start, end;
} CodeRange;

/* Where a library's machine code lies; empty if that is unknown. */
CodeRange os_library_code(void *library);

/* True if one of the calling thread's callers lies in `code`. It unwinds the stack, which takes
 * microseconds, but it never waits for a dlopen on another thread. */
bool os_called_from(CodeRange code);

#endif

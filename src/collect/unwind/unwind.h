/* Unwinding a copy of a stack, outside the process that it came from. */
#ifndef COLLECT_UNWIND_UNWIND_H
#define COLLECT_UNWIND_UNWIND_H

#include "collect/unwind/rule.h"
#include "collect/unwind/space.h"

#define UNWIND_FRAMES_MAX 16384

typedef struct NativeFrame {
    const CodeFunction *function; /* NULL for code that is in no file */
    uint64_t address;             /* at link time; in a caller, one before the return address */
    uint64_t stack_end;           /* the frame lies below this; UINT64_MAX for the last one found */
} NativeFrame;

typedef struct Unwinding {
    VEC(NativeFrame) frames; /* innermost first; the caller frees it in the end */
    bool whole;              /* it reached the start of the thread */
} Unwinding;

/* Needs the program counter and the stack pointer; it searches the stack to make up for other
 * registers that are unknown. It trusts nothing that it reads. False when memory runs out. */
bool unwind(AddressSpace *space, Registers registers, const StackCopy *stack, Unwinding *out);

#endif

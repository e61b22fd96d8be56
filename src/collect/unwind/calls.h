/* Telling a return address from other numbers on a stack, by the instruction before it. */
#ifndef COLLECT_UNWIND_CALLS_H
#define COLLECT_UNWIND_CALLS_H

#include "collect/unwind/space.h"

typedef enum CallMatch {
    CALL_NONE,     /* no call ends there */
    CALL_OTHER,    /* of another function, which may still have jumped to the callee */
    CALL_INDIRECT, /* through a pointer, or the procedure linkage table */
    CALL_EXACT
} CallMatch;

/* Whether `word` is an address to which `callee`, which may be NULL, could return. */
CallMatch call_match(AddressSpace *space, uint64_t word, const CodeFunction *callee);

/* How much stack the start of a function takes for its variables; 0 if that cannot be seen. */
uint64_t prologue_locals_bytes(const CodeFunction *function);

#endif

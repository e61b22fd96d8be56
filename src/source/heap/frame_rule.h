/* How to get from a function's frame to its caller's, at one call in it. */
#ifndef SOURCE_HEAP_FRAME_RULE_H
#define SOURCE_HEAP_FRAME_RULE_H

#include "base/os/eh_frame.h"

/* Where the frame's top is: the caller's stack pointer, which DWARF calls the CFA. */
typedef enum FrameTop {
    TOP_FROM_SP,
    TOP_FROM_FP,
    /* gcc has realigned the stack: the word at fp + top_bytes holds the top, and the word at fp the
     * caller's fp. */
    TOP_SAVED,
    TOP_NONE,    /* the thread began here */
    TOP_UNKNOWN, /* no unwind table, as in generated code; or a rule that compilers do not write */
} FrameTop;

/* One word, so that threads can share a cache of them. */
typedef struct FrameRule {
    uint64_t top : 3;
    uint64_t library : 11; /* its number: see source/heap/libraries.h */
    /* How far below the top these are saved, in words. 0 for a frame pointer that is unchanged. */
    uint64_t return_words : 13, fp_words : 13;
    int64_t top_words : 24;
} FrameRule;

/* Runs the entry's instructions as far as `address`. The rule's `library` is left 0. */
FrameRule frame_rule_make(const FrameEntry *entry, uintptr_t address);

#endif

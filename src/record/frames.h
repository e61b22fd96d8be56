/* Finding the functions that were left without their exit hook: by longjmp, or by an exception in
 * code from a compiler that calls no hook while unwinding. Where it is in doubt, a function stays
 * open. Both are for use between thread_enter and thread_leave, with a tree. */
#ifndef RECORD_FRAMES_H
#define RECORD_FRAMES_H

#include "record/tree.h"

/* Ends the open functions whose stack frames the call that is now beginning has replaced. */
void frames_end_replaced(SpoolFrame entering);

/* For a longjmp that is about to restore the stack pointer `target`: ends the functions that are
 * inlined into the caller of setjmp, and those inside them. */
void frames_end_jumped(uintptr_t target);

#endif

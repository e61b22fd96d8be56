/* Finding the functions that were left without their exit hook: by longjmp, or by an exception in
 * code from a compiler that calls no hook while unwinding. */
#ifndef RECORD_FRAMES_H
#define RECORD_FRAMES_H

#include "record/tree.h"

/* Ends the open functions whose stack frames the call that is now beginning has replaced. Where
 * that is in doubt they stay. Between thread_enter and thread_leave, with a tree. */
void frames_end_replaced(SpoolFrame entering);

#endif

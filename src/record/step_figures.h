/* A few figures about a thread's steps, which need no timeline and no more room as steps go by. */
#ifndef RECORD_STEP_FIGURES_H
#define RECORD_STEP_FIGURES_H

#include "record/spool.h"

/* Counts the step that a mark ends now. The caller is inside the recorder, on the tree's own
 * thread, and entered it in `epoch`. `implied` is true for the end of an Optimizer.step. */
void step_figures_add(SpoolTree *tree, uint64_t now, uintptr_t epoch, bool implied);

#endif

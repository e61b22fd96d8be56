/* The scope around the call of `backward`, for the threads on which autograd runs it. */
#ifndef SOURCE_TORCH_BACKWARD_CALLS_H
#define SOURCE_TORCH_BACKWARD_CALLS_H

#include "record/causes/causes.h"

/* A bit for each call of `backward` or `grad` that is in progress, in any thread. */
extern uint64_t backward_calls_open __attribute__((visibility("hidden")));

/* Starts to follow those calls, for good. Needs the GIL. */
void backward_calls_watch(void);

/* The cause of the operator of this name that the thread is about to begin, or 0. */
uint64_t backward_cause(const char *name);

#endif

/* Loops over instrumented functions. */
#ifndef BENCH_INJECT_FUNCTIONS_H
#define BENCH_INJECT_FUNCTIONS_H

#include "base/util.h"

enum { CHILDREN = 64, ORDER = 1 << 16 };

/* Of the children; too long for a branch predictor to learn. */
extern uint8_t order[ORDER];

void call_empty(size_t count);
void call_excluded(size_t count);
void call_children(size_t count);

#endif

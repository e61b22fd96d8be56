/* NVTX's start and end: async spans behind ids of one word. No lock is taken. */
#ifndef SOURCE_NVTX_SPANS_H
#define SOURCE_NVTX_SPANS_H

#include "base/util.h"

/* Gives the id, which is never 0. */
uint64_t span_start(const char *name);
/* From any thread. An id that is not open ends nothing. */
void span_end(uint64_t id);

#endif

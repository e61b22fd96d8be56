/* Platform layer: clocks. All of these are safe in a signal handler. */
#ifndef BASE_OS_CLOCK_H
#define BASE_OS_CLOCK_H

#include "base/util.h"

/* CLOCK_MONOTONIC_RAW, which nothing slews, so it keeps a fixed ratio to the tick counter. */
uint64_t clock_raw_ns(void);
int64_t clock_epoch_ns(void);

/* True if cpu_ticks runs at one rate on all cores, and the kernel trusts it to. */
bool clock_ticks_usable(void);

/* One instant on both clocks. */
typedef struct ClockPair {
    uint64_t ticks, raw_ns;
} ClockPair;

ClockPair clock_pair(void);

/* What one cpu_ticks costs, in ticks. */
uint64_t clock_read_ticks(void);

#endif

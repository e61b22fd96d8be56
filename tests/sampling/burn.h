/* Using a known amount of CPU time, in the calling function itself. */
#ifndef TESTS_SAMPLING_BURN_H
#define TESTS_SAMPLING_BURN_H

#include <time.h>

/* A function with a frame and a symbol of its own, which no optimiser merges with its twins. */
#if defined(__clang__)
#define VISIBLE __attribute__((noinline, disable_tail_calls))
#else
#define VISIBLE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A macro, so that the time has the line of its use. It reads the clock seldom, since on a busy
 * machine each reading can cost the thread its CPU just before a tick. A turn takes 2 ns at
 * most. */
#define BURN(ms)                                                                                   \
    for (double end_ = cpu_ms() + (ms), left_; (left_ = end_ - cpu_ms()) > 0;)                     \
        for (unsigned long turn_ = (unsigned long)(left_ * 500000) + 20000; turn_; turn_--)        \
    __asm__ volatile("" : : "r"(turn_))

#endif

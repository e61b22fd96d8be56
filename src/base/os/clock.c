/* Clocks on Linux. */
#include "base/os/clock.h"

#include <string.h>
#include <time.h>

#include "base/os/cpu_basics.h"
#include "base/os/process.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

static int64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

uint64_t clock_raw_ns(void) {
    return (uint64_t)clock_ns(CLOCK_MONOTONIC_RAW);
}

int64_t clock_epoch_ns(void) {
    return clock_ns(CLOCK_REALTIME);
}

bool clock_ticks_usable(void) {
#if defined(__x86_64__)
    char sources[256];
    if (!os_read_small("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                       sources, sizeof sources))
        return false;
    /* The kernel takes a counter that it finds unstable off this list. A guest may prefer another
     * source and still trust this one; the CPU must then say that its rate is fixed. */
    if (strncmp(sources, "tsc ", 4) == 0)
        return true;
    unsigned a, b, c, d;
    return strstr(sources, " tsc ") && __get_cpuid(0x80000007, &a, &b, &c, &d) && d & 1U << 8;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

ClockPair clock_pair(void) {
    /* The narrowest of several brackets was not interrupted. */
    ClockPair best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before = cpu_ticks(), raw_ns = clock_raw_ns(), width = cpu_ticks() - before;
        if (width < best_width) {
            best = (ClockPair){before + width / 2, raw_ns};
            best_width = width;
        }
    }
    return best;
}

uint64_t clock_read_ticks(void) {
    enum { READS = 32 };
    uint64_t best = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t first = cpu_ticks(), last = first;
        for (int i = 0; i < READS; i++)
            last = cpu_ticks();
        best = min_u64(best, (last - first) / READS);
    }
    return best;
}

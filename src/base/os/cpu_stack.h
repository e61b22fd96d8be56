/* Platform layer: reading the calling thread's own stack, which grows downward. */
#ifndef BASE_OS_CPU_STACK_H
#define BASE_OS_CPU_STACK_H

#include "base/util.h"

/* The address of the first word from `from` up to `to` that holds `value`, or 0. The words are
 * other functions', so the sanitizers must look away. */
static inline __attribute__((no_sanitize("address", "thread"))) uintptr_t
cpu_stack_search(uintptr_t from, uintptr_t to, uintptr_t value) {
    for (uintptr_t at = from; at < to; at += sizeof at)
        if (*(const volatile uintptr_t *)at == value) // NOLINT(performance-no-int-to-ptr)
            return at;
    return 0;
}

#endif

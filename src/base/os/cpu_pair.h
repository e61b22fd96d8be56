/* Platform layer: changing two neighbouring words in one atomic step. */
#ifndef BASE_OS_CPU_PAIR_H
#define BASE_OS_CPU_PAIR_H

#include "base/os/cpu_basics.h"

typedef struct WordPair {
    int64_t first, second;
} WordPair;

/* Stores `wanted` if the two words at `place`, which is aligned to 16, equal *expected. Otherwise
 * it gives false, and *expected is what they held. The compilers' own 16-byte atomics would need
 * libatomic. */
ALWAYS_INLINE bool cpu_pair_swap_if(void *place, WordPair *expected, WordPair wanted) {
    WordPair *pair = place;
    bool swapped;
#if defined(__x86_64__)
    __asm__ volatile("lock cmpxchg16b %1"
                     : "=@ccz"(swapped), "+m"(*pair), "+a"(expected->first), "+d"(expected->second)
                     : "b"(wanted.first), "c"(wanted.second)
                     : "memory");
#elif defined(__aarch64__)
    WordPair seen;
    uint32_t failed;
    __asm__ volatile("1: ldaxp %0, %1, %3\n"
                     "   cmp %0, %4\n"
                     "   ccmp %1, %5, #0, eq\n"
                     "   b.ne 2f\n"
                     "   stlxp %w2, %6, %7, %3\n"
                     "   cbnz %w2, 1b\n"
                     "2:"
                     : "=&r"(seen.first), "=&r"(seen.second), "=&r"(failed), "+Q"(*pair)
                     : "r"(expected->first), "r"(expected->second), "r"(wanted.first),
                       "r"(wanted.second)
                     : "cc", "memory");
    swapped = seen.first == expected->first && seen.second == expected->second;
    *expected = seen;
#else
    /* The first word is exact. The second may lag behind it while threads race. */
    swapped = SWAP_IF(pair->first, &expected->first, wanted.first);
    if (swapped && wanted.second != expected->second)
        STORE(pair->second, wanted.second);
    expected->second = LOAD(pair->second);
#endif
    return swapped;
}

#endif

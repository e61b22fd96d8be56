/* Platform layer: the CPU's tick counter and stack pointer, and words that other threads read. */
#ifndef BASE_OS_CPU_BASICS_H
#define BASE_OS_CPU_BASICS_H

#include "base/util.h"

#if defined(__SANITIZE_THREAD__)
#define CPU_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define CPU_THREAD_SANITIZER 1
#endif
#endif

/* On x86-64 all four are plain moves. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* These three are for words with several writers. */
#define FETCH_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define SWAP_IF(place, expected, value)                                                            \
    __atomic_compare_exchange_n(&(place), expected, value, false, __ATOMIC_SEQ_CST,                \
                                __ATOMIC_SEQ_CST)

/* Keeps the order of memory accesses as a signal handler, or a crash, would see them. */
#define IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Adds to a word that one thread writes and others read. It takes no lock, and publishes. */
ALWAYS_INLINE void cpu_add(uint64_t *place, uint64_t value) {
#if defined(__x86_64__) && !defined(CPU_THREAD_SANITIZER)
    __asm__ volatile("addq %1, %0" : "+m"(*place) : "er"(value) : "memory");
#else
    PUBLISH(*place, LOAD(*place) + value);
#endif
}

/* The same for a number of two words, the low one first. */
ALWAYS_INLINE void cpu_add_wide(uint64_t place[2], Uint128 value) {
#if defined(__x86_64__) && !defined(CPU_THREAD_SANITIZER)
    __asm__ volatile("addq %2, %0; adcq %3, %1"
                     : "+m"(place[0]), "+m"(place[1])
                     : "r"((uint64_t)value), "r"((uint64_t)(value >> 64)));
#else
    value += (Uint128)LOAD(place[1]) << 64 | LOAD(place[0]);
    STORE(place[0], (uint64_t)value);
    STORE(place[1], (uint64_t)(value >> 64));
#endif
}

/* The time stamp counter; 0 on a CPU without one. It does not wait for earlier instructions. */
ALWAYS_INLINE uint64_t cpu_ticks(void) {
    uint64_t ticks = 0;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

/* Even, and never 0. */
ALWAYS_INLINE uintptr_t cpu_stack_pointer(void) {
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#else
    pointer = (uintptr_t)__builtin_frame_address(0);
#endif
    return pointer;
}

#endif

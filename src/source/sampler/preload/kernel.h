/* System calls and copies that go past the C library, and so past a sanitizer's wrappers, errno and
 * this library's own wrappers. All are safe in a signal handler. */
#ifndef SOURCE_SAMPLER_PRELOAD_KERNEL_H
#define SOURCE_SAMPLER_PRELOAD_KERNEL_H

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/util.h"

/* Gives a negative errno on failure. */
ALWAYS_INLINE long kernel_call6(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
    return -ENOSYS;
#endif
}

#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    kernel_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* kernel_call(SYS_name, up to six integers or pointers). */
#define kernel_call(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline void *pointer_from(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

/* The result of mmap as a pointer; NULL on failure. */
static inline void *kernel_mapping(long result) {
    return result < 0 && result > -4096 ? NULL : pointer_from((uintptr_t)result);
}

static inline uint64_t kernel_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void bytes_copy(void *to, const void *from, size_t size_bytes) {
    typedef uint64_t __attribute__((may_alias, aligned(1))) Word;
    volatile char *out = to;
    const char *in = from;
#if defined(__x86_64__)
    if (size_bytes > 256) {
        __asm__ volatile("rep movsb" : "+D"(out), "+S"(in), "+c"(size_bytes) : : "memory");
        return;
    }
#endif
    /* Volatile, or the compiler would call memcpy. */
    for (; size_bytes >= 8; size_bytes -= 8, out += 8, in += 8)
        *(volatile Word *)out = *(const Word *)in;
    while (size_bytes--)
        *out++ = *in++;
}

#endif

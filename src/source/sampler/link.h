/* How the recorder tells the sampler, which is in the preloaded library, where open scopes are. */
#ifndef SOURCE_SAMPLER_LINK_H
#define SOURCE_SAMPLER_LINK_H

#include "record/spool.h"

/* A program can have another release's recorder linked into it, whose nodes the sampler must leave
 * alone unless they agree in what it uses. */
#define SCOPE_LAYOUT                                                                               \
    ((uint64_t)offsetof(SpoolNode, on_cpu_ns) << 48 | (uint64_t)offsetof(SpoolNode, name) << 36 |  \
     (uint64_t)offsetof(SpoolNode, style) << 24 | offsetof(SpoolNode, parent) << 16 |              \
     STYLE_FUNCTION << 8 | STYLE_ROOT)

/* What thread-local variables are found from. It takes no call, so it is safe in a handler. */
ALWAYS_INLINE uintptr_t thread_pointer(void) {
    uintptr_t pointer = 0;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

/* libscopetab-hooks.so defines this. `offset` leads from any thread's pointer to the variable that
 * holds its innermost open scope. It is ignored unless `layout` is its own SCOPE_LAYOUT. */
__attribute__((visibility("default"))) void scopetab_sampler_follow(int64_t offset,
                                                                    uint64_t layout);

#endif

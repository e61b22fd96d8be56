/* libscopetab-malloc.so, which `run --memory` preloads. The allocator that the program would have
 * had still does all the work, and the blocks are unchanged. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/cpu_basics.h"
#include "base/os/loader_error.h"
#include "source/preload/find.h"

static const Hooks *hooks; /* from the constructor on */

/* Volatile, since the compiler is told that dlsym never calls back. */
static __thread volatile struct {
    bool looking_up, malloc_called;
} thread __attribute__((tls_model("initial-exec")));

/* The functions that these stand in front of. */
enum {
    malloc_at,
    calloc_at,
    realloc_at,
    free_at,
    aligned_alloc_at,
    memalign_at,
    posix_memalign_at,
    valloc_at,
    pvalloc_at,
    FUNCTIONS
};
static void *allocator[FUNCTIONS];
static bool allocator_is_known;

/* All at the first call: a later dlsym could run inside dlerror, and free its message twice. */
static NOINLINE void allocator_look_up(void) {
    static const char *const names[FUNCTIONS] = {"malloc",         "calloc",        "realloc",
                                                 "free",           "aligned_alloc", "memalign",
                                                 "posix_memalign", "valloc",        "pvalloc"};
    if (thread.looking_up)
        return;
    thread.looking_up = true;
    for (int i = 0; i < FUNCTIONS; i++)
        STORE(allocator[i], dlsym(RTLD_NEXT, names[i]));
    thread.looking_up = false;
    PUBLISH(allocator_is_known, true);
}

/* NULL if dlsym itself allocates, which it can do without. */
static void *next_function(int at) {
    if (UNLIKELY(!ACQUIRE(allocator_is_known)))
        allocator_look_up();
    return LOAD(allocator[at]);
}

#define NEXT(name) __typeof__(&(name)) next = (__typeof__(&(name)))next_function(name##_at)

static void *counted(void *block, size_t size_bytes) {
    const Hooks *now = ACQUIRE(hooks);
    if (now)
        now->block_allocated(block, size_bytes);
    return block;
}

EXPORTED void *malloc(size_t size) {
    NEXT(malloc);
    thread.malloc_called = true;
    return next ? counted(next(size), size) : NULL;
}

EXPORTED void *calloc(size_t nmemb, size_t size) {
    NEXT(calloc);
    return next ? counted(next(nmemb, size), nmemb * size) : NULL;
}

EXPORTED void *realloc(void *ptr, size_t size) {
    NEXT(realloc);
    const Hooks *now = ACQUIRE(hooks);
    return !next ? NULL : now ? now->block_reallocate(next, ptr, size) : next(ptr, size);
}

/* Some allocators define this without calling their own realloc by name. */
EXPORTED void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    size_t size_bytes;
    if (!__builtin_mul_overflow(nmemb, size, &size_bytes))
        return realloc(ptr, size_bytes); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    errno = ENOMEM;
    return NULL;
}

EXPORTED void free(void *ptr) {
    NEXT(free);
    const Hooks *now = ACQUIRE(hooks);
    if (now)
        now->block_freeing(ptr);
    if (next)
        next(ptr);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    NEXT(aligned_alloc);
    return next ? counted(next(alignment, size), size) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    NEXT(memalign);
    return next ? counted(next(alignment, size), size) : NULL;
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size) {
    NEXT(posix_memalign);
    int failure = next ? next(memptr, alignment, size) : ENOMEM;
    if (!failure)
        counted(*memptr, size);
    return failure;
}

EXPORTED void *valloc(size_t size) {
    NEXT(valloc);
    return next ? counted(next(size), size) : NULL;
}

EXPORTED void *pvalloc(size_t size) {
    NEXT(pvalloc);
    return next ? counted(next(size), size) : NULL;
}

/* Another library, with other unwind tables, may be loaded at the same addresses. */
EXPORTED int dlclose(void *handle) {
    static int (*next)(void *);
    if (!LOAD(next))
        STORE(next, (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"));
    int result = LOAD(next)(handle);
    const Hooks *now = ACQUIRE(hooks);
    if (now)
        now->library_closed();
    return result;
}

/* Calls by name, which reach the program's own malloc if it has one. */
static bool malloc_comes_here(void) {
    void *(*volatile allocate)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc");
    void (*volatile release)(void *) = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    thread.malloc_called = false;
    release(allocate(1));
    return thread.malloc_called;
}

/* An allocator that defines operator new as well does not go through malloc for it. */
static bool allocator_has_new(void) {
    const char *of_new = owner_of(dlsym(RTLD_DEFAULT, "_Znwm"));
    return *of_new && strcmp(of_new, owner_of(dlsym(RTLD_NEXT, "malloc"))) == 0;
}

__attribute__((constructor)) static void library_load(void) {
    int programs_errno = errno;
    LoaderError aside = loader_error_set_aside();
    const Hooks *found = hooks_find();
    if (found && !malloc_comes_here())
        found->warn("memory_own_allocator", 1,
                    "process with a malloc of its own, which --memory cannot see; it can report "
                    "its blocks with sctab_allocated and sctab_freed");
    else if (found && allocator_has_new())
        found->warn("memory_own_new", 1,
                    "process whose allocator has its own operator new, which --memory cannot see; "
                    "malloc is tracked");
    loader_error_restore(aside);
    PUBLISH(hooks, found);
    errno = programs_errno;
}

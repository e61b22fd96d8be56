/* CUPTI serves one profiler in a process. A second one, such as torch.profiler, is refused when it
 * subscribes, and CUPTI tells nobody else. So the preloaded library passes those calls on, and
 * notes a refusal in the profile. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/preload/find.h"

/* Values of CUptiResult. */
enum { CUPTI_NOT_INITIALIZED = 15, CUPTI_MULTIPLE_SUBSCRIBERS = 39 };

EXPORTED int cuptiSubscribe(void *subscriber, void *callback, void *user);
EXPORTED int cuptiSubscribe_v2(void *subscriber, void *callback, void *user, void *parameters);

static void *function_in(const char *path, const char *name) {
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function && strcmp(owner_of(function), owner_of((void *)function_in)) != 0 ? function
                                                                                      : NULL;
}

/* What the caller would have reached without us. Python loads libraries so that RTLD_NEXT does not
 * see them; CUPTI is then among the caller's own dependencies. */
static void *function_find(const char *name, const void *caller) {
    int programs_errno = errno;
    const char *const paths[] = {owner_of(caller), "libcupti.so.13", "libcupti.so.12"};
    void *function = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; !function && i < COUNT_OF(paths); i++)
        function = function_in(paths[i], name);
    errno = programs_errno;
    return function;
}

static int result_note(int result) {
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    bool ours = result == CUPTI_MULTIPLE_SUBSCRIBERS && injected && strstr(injected, "libscopetab");
    const Hooks *hooks = ours ? hooks_find() : NULL;
    if (hooks)
        hooks->warn("cuda_other_profiler", 1,
                    "start of the program's own profiler, such as torch.profiler, which gets no "
                    "CUDA time: CUPTI serves one profiler, and scopetab has it. Pass --no-cuda to "
                    "leave CUDA to the program's profiler");
    return result;
}

int cuptiSubscribe(void *subscriber, void *callback, void *user) {
    __typeof__(cuptiSubscribe) *next = function_find(__func__, __builtin_return_address(0));
    return next ? result_note(next(subscriber, callback, user)) : CUPTI_NOT_INITIALIZED;
}

int cuptiSubscribe_v2(void *subscriber, void *callback, void *user, void *parameters) {
    __typeof__(cuptiSubscribe_v2) *next = function_find(__func__, __builtin_return_address(0));
    return next ? result_note(next(subscriber, callback, user, parameters)) : CUPTI_NOT_INITIALIZED;
}

/* libscopetab-hooks.so, which `run` preloads and names to NVTX and CUDA. It does nothing until one
 * of its entries is called, so most processes of a shell script never load the recorder. */
#include <dlfcn.h>
#include <string.h>

#include "base/os/cpu_basics.h"
#include "base/os/loader_error.h"
#include "source/preload/find.h"
#include "source/preload/jumps.h"
#include "source/sampler/preload/unload.h"
#include "source/variables.h"

static FunctionHook first_enter, ignore;
static FunctionHook *enter = first_enter, *leave = ignore;
static void (*library_closed)(void);

static void ignore(void *function, void *caller) {
    (void)function;
    (void)caller;
}

/* A hook that a library of the program defines, other than the C library's empty one or ours. */
static FunctionHook *foreign_hook(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    const char *path = owner_of(next), *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    bool foreign = next && strncmp(file, "libc.so", 7) != 0 && strncmp(file, "libc-2", 6) != 0 &&
                   strncmp(file, "libscopetab", 11) != 0;
    return foreign ? (FunctionHook *)next : NULL;
}

static NOINLINE void functions_attach(void) {
    LoaderError aside = loader_error_set_aside();
    FunctionHook *next_enter = foreign_hook("__cyg_profile_func_enter");
    FunctionHook *next_leave = foreign_hook("__cyg_profile_func_exit");
    loader_error_restore(aside);
    const Hooks *hooks = next_enter || next_leave ? NULL : hooks_find();
    if (hooks) {
        jumps_watch(hooks);
        next_enter = hooks->function_enter;
        next_leave = hooks->function_exit;
        PUBLISH(library_closed, hooks->library_closed);
    }
    PUBLISH(leave, next_leave ? next_leave : ignore);
    PUBLISH(enter, next_enter ? next_enter : ignore);
}

/* Loading calls malloc, which may be the program's own, and instrumented. */
static __thread volatile bool attaching __attribute__((tls_model("initial-exec")));

static void first_enter(void *function, void *caller) {
    if (attaching)
        return;
    attaching = true;
    functions_attach();
    attaching = false;
    ACQUIRE(enter)(function, caller);
}

void __cyg_profile_func_enter(void *function, void *caller) {
    ACQUIRE(enter)(function, caller);
}

void __cyg_profile_func_exit(void *function, void *caller) {
    ACQUIRE(leave)(function, caller);
}

/* Another library may be loaded at the same addresses. */
EXPORTED int dlclose(void *handle) {
    static int (*next)(void *);
    if (!LOAD(next))
        STORE(next, (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"));
    sampler_before_unload();
    int result = LOAD(next)(handle);
    sampler_after_unload();
    if (ACQUIRE(library_closed))
        LOAD(library_closed)();
    return result;
}

int InitializeInjectionNvtx2(NvtxExportTable *tables) {
    const Hooks *hooks = hooks_find();
    return hooks && hooks->attach_nvtx(tables);
}

int InitializeInjectionNvtxExtension(NvtxExtension *extension) {
    const Hooks *hooks = hooks_find();
    return hooks && hooks->attach_nvtx_extension && hooks->attach_nvtx_extension(extension);
}

int InitializeInjection(void) {
    const Hooks *hooks = hooks_find();
    return !hooks || hooks->attach_cuda();
}

/* Only a CPython has this; elsewhere its address is NULL. */
extern void *PyImport_Inittab __attribute__((weak, visibility("default")));

/* Python calls none of the entries above, so the recorder must be there before it starts. One that
 * was built with a sanitizer cannot be loaded into Python. */
__attribute__((constructor)) static void python_attach(void) {
    if (!RECORDER_IS_SANITIZED && &PyImport_Inittab &&
        (variable_is_set(TORCH_VARIABLE) || variable_is_set(PYTHON_CALLS_VARIABLE)))
        hooks_find();
}

/* Finding our libraries, and naming them where runtimes look for a profiler. */
#include "cli/run/environment.h"

#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/os/child.h"
#include "session/session.h"

/* Beside the command in a build folder, or where an installation has it. The caller frees it. */
static char *library_find(const char *name) {
    static const char *const places[] = {".", SCOPETAB_LIBRARY_FOLDER};
    char *folder = executable_folder(), *found = NULL;
    for (size_t i = 0; folder && !found && i < COUNT_OF(places); i++) {
        char *path;
        if (asprintf(&path, "%s/%s/%s", folder, places[i], name) >= 0) {
            found = realpath(path, NULL);
            free(path);
        }
    }
    free(folder);
    return found;
}

/* A variable that holds one library: another tool's stays. */
static bool injection_set(const char *variable, const char *library, const char *lost) {
    const char *before = getenv(variable);
    if (!before || !*before || strstr(before, "libscopetab"))
        return setenv(variable, library, 1) == 0;
    cli_say("%s already names %s, so %s", variable, before, lost);
    return true;
}

/* A variable that holds a list: what it had stays. */
static bool list_extend(const char *variable, const char *item, char separator, bool in_front) {
    const char *before = getenv(variable);
    if (!before || !*before)
        return setenv(variable, item, 1) == 0;
    char *list;
    if (asprintf(&list, "%s%c%s", in_front ? item : before, separator, in_front ? before : item) <
        0)
        return false;
    bool ok = setenv(variable, list, 1) == 0;
    free(list);
    return ok;
}

static bool variable_holds(const char *variable, const char *text) {
    const char *value = getenv(variable);
    return value && strstr(value, text);
}

static bool preload_add(const char *library, const char *folder, bool in_front) {
    /* The loader splits the list at the first two, expands the third, and has no quoting. */
    static const char special[] = " :$";
    const char *name = strrchr(library, '/');
    char *link = NULL;
    if (variable_holds("LD_PRELOAD", name))
        return true;
    if (strpbrk(library, special) && asprintf(&link, "%s%s", folder, name) < 0)
        return false;
    bool usable = !link || (!strpbrk(link, special) && symlink(library, link) == 0);
    if (!usable)
        cli_say("cannot preload %s: its path and that of SCOPETAB_SPOOL_DIR both have a space, a "
                "colon or a dollar sign",
                library);
    bool ok = !usable || list_extend("LD_PRELOAD", link ? link : library, ':', in_front);
    free(link);
    /* AddressSanitizer's shared runtime would refuse to start behind any preloaded library. */
    return ok && (variable_holds("ASAN_OPTIONS", "verify_asan_link_order") ||
                  list_extend("ASAN_OPTIONS", "verify_asan_link_order=0", ':', true));
}

static bool hooks_add(const char *hooks, const char *folder, const Injection *injection) {
    return injection_set("NVTX_INJECTION64_PATH", hooks, "NVTX ranges are not recorded") &&
           (!injection->cuda ||
            injection_set("CUDA_INJECTION64_PATH", hooks, "CUDA work is not timed")) &&
           (!injection->preload || preload_add(hooks, folder, false));
}

#define NOT_FOUND " is neither beside this command nor in " SCOPETAB_LIBRARY_FOLDER

bool environment_prepare(const char *folder, const Injection *injection, Error *error) {
    char *tracker = injection->memory ? library_find("libscopetab-malloc.so") : NULL;
    if (injection->memory && !tracker)
        return error_set(error, "libscopetab-malloc.so, which --memory needs," NOT_FOUND);
    char *hooks = library_find("libscopetab-hooks.so");
    if (!hooks)
        cli_say("libscopetab-hooks.so" NOT_FOUND
                ", so only programs that link libscopetab are recorded");
    /* The tracker stands in front of any allocator that is preloaded already. */
    bool ok = setenv(RUN_VARIABLE, folder, 1) == 0 &&
              (!hooks || hooks_add(hooks, folder, injection)) &&
              (!tracker || preload_add(tracker, folder, true));
    free(hooks);
    free(tracker);
    return ok || error_memory(error);
}

bool environment_add_pattern(bool include, const char *pattern, Error *error) {
    static bool given[2]; /* the first replaces what the environment held */
    const char *variable = include ? INCLUDE_VARIABLE : EXCLUDE_VARIABLE;
    if (!*pattern)
        return error_set(error, "the pattern is empty");
    if (!given[include])
        unsetenv(variable);
    given[include] = true;
    return list_extend(variable, pattern, '|', false) || error_memory(error);
}

/* Finding our libraries, and naming them where runtimes look for a profiler. */
#include "cli/run_environment.h"

#include <string.h>

#include "cli/cli.h"
#include "cli/os_child.h"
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

bool environment_prepare(const char *folder, const Injection *injection, Error *error) {
    char *library = library_find("libscopetab.so.1");
    if (!library)
        cli_say("libscopetab.so.1 is neither beside this command nor in " SCOPETAB_LIBRARY_FOLDER
                ", so only programs that link it are recorded");
    bool ok = setenv(RUN_VARIABLE, folder, 1) == 0 &&
              (!library || !injection->cuda ||
               injection_set("CUDA_INJECTION64_PATH", library, "CUDA work is not timed"));
    free(library);
    return ok || error_memory(error);
}

/* Folders, file sizes and the processor count. */
#include "base/os_input.h"

#include <dirent.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

PathFacts path_facts(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return (PathFacts){0};
    bool is_file = S_ISREG(status.st_mode);
    return (PathFacts){true, S_ISDIR(status.st_mode), is_file,
                       is_file ? (uint64_t)status.st_size : 0};
}

bool folder_paths(const char *folder, Arena *arena, PathList *paths, Error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_errno(error, "cannot read %s", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (ok && entries[i]->d_name[0] != '.') {
            const char *path = arena_printf(arena, "%s%s%s", folder, slash, entries[i]->d_name);
            ok = path && vec_push(paths, path);
        }
        free(entries[i]);
    }
    free(entries);
    return ok || error_memory(error);
}

bool errors_go_to_terminal(void) {
    return isatty(STDERR_FILENO);
}

unsigned processors_available(void) {
    cpu_set_t allowed;
    /* The call fails on a machine with more processors than the set holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
    return (unsigned)max_i64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

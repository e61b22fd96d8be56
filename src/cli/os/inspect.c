/* Reading /proc/PID. */
#include "cli/os/inspect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"

static char *proc_read(int64_t pid, const char *file, size_t *size_bytes) {
    char path[64];
    Error ignored;
    snprintf(path, sizeof path, "/proc/%lld/%s", (long long)pid, file);
    return file_read(path, size_bytes, &ignored);
}

const char *inspect_variable(int64_t pid, const char *name, Arena *arena) {
    size_t size_bytes, length = strlen(name);
    char *entries = proc_read(pid, "environ", &size_bytes);
    const char *value = NULL;
    for (size_t at = 0; entries && !value && at < size_bytes; at += strlen(entries + at) + 1)
        if (strncmp(entries + at, name, length) == 0 && entries[at + length] == '=')
            value = arena_printf(arena, "%s", entries + at + length + 1);
    free(entries);
    return value;
}

const char *inspect_command(int64_t pid, Arena *arena) {
    size_t size_bytes;
    char *words = proc_read(pid, "cmdline", &size_bytes);
    for (size_t at = 0; words && at + 1 < size_bytes; at++)
        words[at] = words[at] ? words[at] : ' ';
    const char *command = words ? arena_printf(arena, "%s", words) : NULL;
    free(words);
    return command;
}

bool inspect_is_ours(int64_t pid) {
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%lld", (long long)pid);
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

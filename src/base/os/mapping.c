/* Reading /proc/self/maps. Unlike the loader's list it takes no lock, and its paths are absolute.
 */
#include "base/os/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* "START-END MODES OFFSET DEVICE INODE   PATH" */
static bool line_parse(char *line, uintptr_t address, Mapping *mapping) {
    char *at;
    mapping->start = strtoull(line, &at, 16);
    mapping->end = *at ? strtoull(at + 1, &at, 16) : 0;
    if (address < mapping->start || address >= mapping->end)
        return false;
    for (int field = 1; field <= 5; field++) {
        at += strcspn(at, " ");
        at += strspn(at, " ");
        if (field == 2)
            mapping->offset = strtoull(at, NULL, 16);
    }
    snprintf(mapping->path, sizeof mapping->path, "%s", at);
    return true;
}

bool mapping_find(uintptr_t address, Mapping *mapping) {
    /* The process's own list is empty once its first thread has exited. */
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    char block[512], line[sizeof mapping->path + 128];
    size_t length = 0;
    bool found = false;
    for (long count;
         fd >= 0 && !found && (count = syscall(SYS_read, fd, block, sizeof block)) > 0;) {
        for (long i = 0; i < count && !found; i++) {
            line[length] = block[i] == '\n' ? '\0' : block[i];
            found = block[i] == '\n' && line_parse(line, address, mapping);
            length = block[i] == '\n' ? 0 : min_u64(length + 1, sizeof line - 1);
        }
    }
    if (fd >= 0)
        syscall(SYS_close, fd);
    return found;
}

bool mapping_exists(uintptr_t page) {
    unsigned char resident;
    return syscall(SYS_mincore, page, 1, &resident) == 0 || errno != ENOMEM;
}

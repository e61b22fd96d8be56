/* File sizes, the terminal and the processor count. */
#include "base/os/input.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

PathFacts path_facts(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return (PathFacts){0};
    bool is_file = S_ISREG(status.st_mode);
    struct stat own;
    bool is_link = lstat(path, &own) == 0 && S_ISLNK(own.st_mode);
    return (PathFacts){true,    S_ISDIR(status.st_mode), is_file,
                       is_link, status.st_ino,           is_file ? (uint64_t)status.st_size : 0};
}

bool paths_are_one_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && S_ISREG(first.st_mode) && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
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

/* Process and thread identity on Linux. Raw system calls are no cancellation points, and pass by
 * any wrapper that the program or a preloaded library has put around open and read. */
#include "base/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

bool os_read_small(const char *path, char *text, size_t size_bytes) {
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? -1 : syscall(SYS_read, fd, text, size_bytes - 1);
    if (fd >= 0)
        syscall(SYS_close, fd);
    text[length > 0 ? length - (text[length - 1] == '\n') : 0] = 0;
    return length >= 0;
}

typedef struct Status {
    bool ended;
    int64_t parent;
    uint64_t born; /* 0 if there is no such process, or no /proc */
} Status;

/* Fields 3, 4, 20 and 22 of /proc/PID/stat. */
static Status status_read(int64_t pid) {
    char path[48], text[1024];
    snprintf(path, sizeof path, "/proc/%lld/stat", (long long)pid);
    const char *at = os_read_small(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    Status status = {0};
    for (int field = 3; field <= 22 && at && (at = strchr(at, ' ')); field++) {
        at++;
        if (field == 3)
            status.ended = *at == 'Z' || *at == 'X';
        if (field == 4)
            status.parent = strtol(at, NULL, 10);
        if (field == 20) /* the first thread can be a zombie while others run */
            status.ended &= strtol(at, NULL, 10) <= 1;
        if (field == 22)
            status.born = strtoull(at, NULL, 10);
    }
    return status;
}

ProcessIdentity os_identity_of(int64_t pid) {
    return (ProcessIdentity){pid, status_read(pid).born};
}

ProcessIdentity os_identity(void) {
    return os_identity_of(getpid());
}

ProcessIdentity os_process_find(int64_t pid, int64_t *parent) {
    Status status = status_read(pid);
    *parent = status.parent;
    return (ProcessIdentity){pid, status.ended ? 0 : status.born};
}

bool os_is_alive(ProcessIdentity identity) {
    if (!identity.born)
        return identity.pid > 0 && (kill((pid_t)identity.pid, 0) == 0 || errno == EPERM);
    Status status = status_read(identity.pid);
    return !status.ended && status.born == identity.born;
}

bool os_is_self_or_ancestor(ProcessIdentity identity) {
    enum { MOST_GENERATIONS = 1000 }; /* a reused id could close a circle */
    int64_t pid = getpid();
    for (int generation = 0; pid > 0 && generation < MOST_GENERATIONS; generation++) {
        Status status = status_read(pid);
        if (pid == identity.pid)
            return status.born == identity.born;
        pid = status.parent;
    }
    return false;
}

void os_process_name(char *name, size_t size_bytes) {
    snprintf(name, size_bytes, "%s", program_invocation_short_name);
}

void os_host_name(char *name, size_t size_bytes) {
    struct utsname system;
    snprintf(name, size_bytes, "%s", uname(&system) == 0 ? system.nodename : "");
}

void os_boot_id(char *id, size_t size_bytes) {
    os_read_small("/proc/sys/kernel/random/boot_id", id, size_bytes);
}

void os_thread_name(char name[16]) {
    memset(name, 0, 16);
    prctl(PR_GET_NAME, name);
}

int64_t os_thread_id(void) {
    return syscall(SYS_gettid);
}

bool os_on_signal_stack(void) {
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
}

/* Reading another process's state on Linux. */
#include "collect/sampling/os/outside.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/process.h"

#define PROC_PATH_BYTES 96

bool kernel_is_at_least(long major, long minor) {
    struct utsname system = {0};
    char *rest;
    uname(&system);
    long own_major = strtol(system.release, &rest, 10);
    return own_major != major ? own_major > major : strtol(rest + (*rest != 0), NULL, 10) >= minor;
}

static bool clock_read(clockid_t clock, uint64_t *time_ns) {
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        return false;
    *time_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return true;
}

uint64_t monotonic_ns(void) {
    uint64_t time_ns = 0;
    clock_read(CLOCK_MONOTONIC, &time_ns);
    return time_ns;
}

uint64_t thread_cpu_ns(void) {
    uint64_t time_ns = 0;
    clock_read(CLOCK_THREAD_CPUTIME_ID, &time_ns);
    return time_ns;
}

uint64_t children_cpu_ns(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000 +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* The kernel numbers a process's clocks by its pid, with the kind in the low bits. */
bool process_cpu_read(int64_t pid, uint64_t *total_ns, uint64_t *user_ns) {
    enum { USER_TIME = 1, RUN_TIME = 2 };
    uint32_t base = ~(uint32_t)pid << 3;
    return clock_read((clockid_t)(base | RUN_TIME), total_ns) &&
           clock_read((clockid_t)(base | USER_TIME), user_ns);
}

uint64_t process_namespace(int64_t pid) {
    char path[PROC_PATH_BYTES];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%" PRId64 "/ns/pid", pid);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static const char *task_path(char path[PROC_PATH_BYTES], int64_t pid, int64_t tid,
                             const char *file) {
    snprintf(path, PROC_PATH_BYTES, "/proc/%" PRId64 "/task/%" PRId64 "/%s", pid, tid, file);
    return path;
}

static const char *tasks_path(char path[PROC_PATH_BYTES], int64_t pid) {
    snprintf(path, PROC_PATH_BYTES, "/proc/%" PRId64 "/task", pid);
    return path;
}

size_t process_thread_count(int64_t pid) {
    char path[PROC_PATH_BYTES];
    struct stat status;
    return stat(tasks_path(path, pid), &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2
                                                                            : 0;
}

void process_list_threads(int64_t pid, Pids *threads) {
    char path[PROC_PATH_BYTES];
    DIR *folder = opendir(tasks_path(path, pid));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name != '.' && !vec_push(threads, strtoll(entry->d_name, NULL, 10)))
            break;
    closedir(folder);
}

void thread_list_children(int64_t pid, int64_t tid, Pids *children) {
    char path[PROC_PATH_BYTES], text[4096], *end;
    os_read_small(task_path(path, pid, tid, "children"), text, sizeof text);
    /* Each number is followed by a space, unless the text was cut short in it. */
    for (const char *at = text;; at = end) {
        int64_t child = strtoll(at, &end, 10);
        if (end == at || *end != ' ' || !vec_push(children, child))
            return;
    }
}

void thread_name_read(int64_t pid, int64_t tid, char name[16]) {
    char path[PROC_PATH_BYTES];
    os_read_small(task_path(path, pid, tid, "comm"), name, 16);
}

size_t process_memory_read(int64_t pid, uint64_t address, void *out, size_t size_bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process
    struct iovec local = {out, size_bytes}, remote = {(void *)address, size_bytes};
    ssize_t copied = process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}

static bool task_file_read(int *fd, int64_t pid, int64_t tid, const char *file, char *text,
                           size_t size_bytes) {
    char path[PROC_PATH_BYTES];
    if (*fd < 0)
        *fd = open(task_path(path, pid, tid, file), O_RDONLY | O_CLOEXEC);
    ssize_t length = *fd < 0 ? -1 : pread(*fd, text, size_bytes - 1, 0);
    text[length > 0 ? length : 0] = 0;
    return length >= 0;
}

/* The text is "running", or a system call's number and arguments, the stack pointer and the program
 * counter. A thread that has ended but is still listed has zeros there. */
ThreadActivity thread_activity(ThreadFiles *files, int64_t pid, int64_t tid,
                               uint64_t *stack_pointer, uint64_t *pc) {
    char text[256];
    if (!task_file_read(&files->call, pid, tid, "syscall", text, sizeof text))
        return errno == EPERM || errno == EACCES   ? THREAD_FORBIDDEN
               : errno == ENOENT || errno == ESRCH ? THREAD_ENDED
                                                   : THREAD_RUNNING;
    char *last = strrchr(text, ' ');
    if (!last)
        return THREAD_RUNNING;
    *last = 0;
    const char *before = strrchr(text, ' ');
    *pc = strtoull(last + 1, NULL, 16);
    *stack_pointer = before ? strtoull(before + 1, NULL, 16) : 0;
    return *pc && *stack_pointer ? THREAD_BLOCKED : THREAD_RUNNING;
}

/* The text is the time that it has run, the time that it has queued, and its turns on a CPU. */
uint64_t thread_run_mark(ThreadFiles *files, int64_t pid, int64_t tid) {
    char text[96];
    if (!task_file_read(&files->schedule, pid, tid, "schedstat", text, sizeof text) || *text == '0')
        return 0;
    return hash_bytes(text, strlen(text)) | 1;
}

void thread_files_close(ThreadFiles *files) {
    if (files->call >= 0)
        close(files->call);
    if (files->schedule >= 0)
        close(files->schedule);
    *files = (ThreadFiles){-1, -1};
}

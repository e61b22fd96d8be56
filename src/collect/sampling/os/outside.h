/* Platform layer: looking at another process from outside, through /proc and its clocks. None of
 * this stops the process or sends it a signal. */
#ifndef COLLECT_SAMPLING_OS_OUTSIDE_H
#define COLLECT_SAMPLING_OS_OUTSIDE_H

#include "base/vec.h"

typedef VEC(int64_t) Pids;

bool kernel_is_at_least(long major, long minor);

uint64_t monotonic_ns(void);
/* Of the calling thread. */
uint64_t thread_cpu_ns(void);
/* Of the children that this process has waited for, and theirs. */
uint64_t children_cpu_ns(void);

/* All CPU time of a process, and that in user mode. False once it has been waited for. */
bool process_cpu_read(int64_t pid, uint64_t *total_ns, uint64_t *user_ns);
/* The inode that names the process's pid namespace, or 0. */
uint64_t process_namespace(int64_t pid);

/* The number of threads, or 0. It is cheaper than listing them. */
size_t process_thread_count(int64_t pid);
/* These add to the list. */
void process_list_threads(int64_t pid, Pids *threads);
void thread_list_children(int64_t pid, int64_t tid, Pids *children);
/* The thread's name, or with `tid` equal to `pid` the process's; empty if unknown. */
void thread_name_read(int64_t pid, int64_t tid, char name[16]);

/* Copies as much as is mapped from an address on, and gives that size. */
size_t process_memory_read(int64_t pid, uint64_t address, void *out, size_t size_bytes);

/* Files of /proc/PID/task/TID, which are much cheaper to read again than to open again. */
typedef struct ThreadFiles {
    int call, schedule; /* descriptors, or -1 */
} ThreadFiles;

typedef enum ThreadActivity {
    THREAD_RUNNING, /* or waiting for a CPU */
    THREAD_BLOCKED,
    THREAD_ENDED,
    THREAD_FORBIDDEN
} ThreadActivity;

ThreadActivity thread_activity(ThreadFiles *files, int64_t pid, int64_t tid,
                               uint64_t *stack_pointer, uint64_t *pc);
/* A number that stays the same for as long as the thread does not run; 0 if unknown. */
uint64_t thread_run_mark(ThreadFiles *files, int64_t pid, int64_t tid);
void thread_files_close(ThreadFiles *files);

#endif

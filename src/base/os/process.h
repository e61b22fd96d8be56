/* Platform layer: who this process and thread are. All of these are safe in a signal handler. */
#ifndef BASE_OS_PROCESS_H
#define BASE_OS_PROCESS_H

#include "base/util.h"

/* Process ids are reused; with its start time, one names a process for good. Both survive exec. */
typedef struct ProcessIdentity {
    int64_t pid;
    uint64_t born; /* in the kernel's ticks since boot; 0 if unknown */
} ProcessIdentity;

ProcessIdentity os_identity(void);
ProcessIdentity os_identity_of(int64_t pid);
/* False for a process that has ended, whether or not it has been waited for. */
bool os_is_alive(ProcessIdentity identity);

/* Any process by its id, with its parent's id. `born` is 0 if there is none, or it has ended. */
ProcessIdentity os_process_find(int64_t pid, int64_t *parent);

/* Whether it is this process, its parent, or one further up. */
bool os_is_self_or_ancestor(ProcessIdentity identity);

/* Each of these fills a buffer with terminated text, which is empty if unknown. */
void os_process_name(char *name, size_t size_bytes);
void os_host_name(char *name, size_t size_bytes);
void os_boot_id(char *id, size_t size_bytes);
void os_thread_name(char name[16]);
/* The start of a file, less a last newline. False if it cannot be read. */
bool os_read_small(const char *path, char *text, size_t size_bytes);

int64_t os_thread_id(void);
bool os_on_signal_stack(void);

#endif

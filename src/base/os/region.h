/* Platform layer: a range of addresses that grows without moving, optionally backed by a file that
 * outlives the process. No descriptor stays open, since programs close and reuse them. All of these
 * are safe in a signal handler, and set errno when they fail. */
#ifndef BASE_OS_REGION_H
#define BASE_OS_REGION_H

#include "base/util.h"

size_t region_page_bytes(void);

typedef struct Region {
    char *start;
    size_t size_bytes;   /* the most that it may grow to */
    size_t usable_bytes; /* how far it has grown */
    bool reserved;       /* all of size_bytes is mapped already, the rest without access */
    bool growing;        /* a thread is making it longer */
} Region;

/* A region of up to `size_bytes`: less, to stay clear of the process's limits and to leave half of
 * the device's free space. `path` is a file to create, or NULL for private memory. */
bool region_create(Region *region, const char *path, size_t size_bytes);
/* Makes whole pages usable, zeroed. A full device fails here, and not later as SIGBUS. Several
 * threads may call it at once. */
bool region_commit(Region *region, const char *path, size_t offset, size_t size_bytes);
void region_destroy(Region *region);

/* The most that a region may take under the process's present limit on address space. */
size_t region_share_bytes(void);

/* Asks that these zero-initialised static pages be zero again in any child process. It does nothing
 * where the kernel cannot, or if they are not whole pages. */
void region_zero_in_children(void *start, size_t size_bytes);

/* Whether any process still has the file as a region from region_create. That ends with
 * region_destroy, exec or death, and does not depend on process ids. */
bool region_is_held(const char *path);
/* In the child of a fork: turns its parent's region into a private copy, so that the child no
 * longer holds the file. */
void region_disown(Region *region, const char *path);

/* Gives the whole pages in this part of a file's region back to its device. */
void region_discard(void *start, size_t size_bytes);

/* Maps all of an existing file for reading. */
void *region_open(const char *path, size_t *size_bytes);
/* The same for the file of a region. It fails with EINVAL if no page was ever committed. */
void *region_reopen(const char *path, bool writable, size_t *size_bytes);
/* Copies the start of a region's file. Unlike a mapping, this needs no room on the device for the
 * file's holes. */
bool region_read(const char *path, void *buffer, size_t size_bytes);
void region_release(void *region, size_t size_bytes);

#endif

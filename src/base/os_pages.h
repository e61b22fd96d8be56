/* Platform layer: zeroed memory from outside the program's heap. A page costs nothing until it is
 * touched. */
#ifndef BASE_OS_PAGES_H
#define BASE_OS_PAGES_H

#include <sys/mman.h>

#include "base/util.h"

/* NULL when memory runs out. */
static inline void *os_pages_alloc(size_t size_bytes) {
    void *pages =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* For pages that will be touched sparsely: a huge page would make each touch cost megabytes. */
static inline void os_pages_keep_small(void *pages, size_t size_bytes) {
    madvise(pages, size_bytes, MADV_NOHUGEPAGE);
}

/* Zeroes whole pages by giving them back. */
static inline void os_pages_clear(void *pages, size_t size_bytes) {
    madvise(pages, size_bytes, MADV_DONTNEED);
}

static inline void os_pages_free(void *pages, size_t size_bytes) {
    if (pages)
        munmap(pages, size_bytes);
}

#endif

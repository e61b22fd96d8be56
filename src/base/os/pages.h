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

/* For a large table that is read all over, where most of a look-up is the walk of the page tables.
 */
static inline void os_pages_prefer_huge(void *table, size_t size_bytes) {
    const size_t huge_bytes = 2 << 20, before_bytes = -(uintptr_t)table % huge_bytes;
    if (size_bytes >= 8 * huge_bytes)
        madvise((char *)table + before_bytes, (size_bytes - before_bytes) / huge_bytes * huge_bytes,
                MADV_HUGEPAGE);
}

#endif

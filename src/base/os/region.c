/* Regions on Linux. Files are opened by raw system calls, which are no cancellation points. */
#include "base/os/region.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/cpu_basics.h"

#define GROWTH_MIN_BYTES (256 << 10)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static int file_open(const char *path, int flags) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                        0600);
}

static void file_close(int fd) {
    int cause = errno;
    if (fd >= 0)
        syscall(SYS_close, fd);
    errno = cause;
}

size_t region_page_bytes(void) {
    return (size_t)getpagesize();
}

size_t region_share_bytes(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur / 8 : SIZE_MAX;
}

static size_t size_allowed(int fd, size_t size_bytes) {
    struct rlimit limit;
    struct statfs device;
    size_bytes = min_u64(size_bytes, region_share_bytes());
    /* Passing this limit would end the program with SIGXFSZ. */
    if (fd >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0)
        size_bytes = min_u64(size_bytes, limit.rlim_cur);
    if (fd >= 0 && fstatfs(fd, &device) == 0 && device.f_blocks)
        size_bytes = min_u64(size_bytes, (uint64_t)device.f_bavail * (uint64_t)device.f_bsize / 2);
    return size_bytes & ~(region_page_bytes() - 1);
}

/* An address with room above it that nothing else is likely to take, or NULL if there is none.
 *
 * A reservation would count against RLIMIT_AS, which the program may lower at any time. So a region
 * goes where it needs none: the kernel puts the program and its heap at two thirds of the address
 * space, and other mappings from the top down, which leaves terabytes free at five sixths. The
 * regions of one process take turns at 64 places there, 32 GB apart on x86-64. */
static void *place_choose(size_t size_bytes) {
    static uint64_t turn;
    const uintptr_t alignment = 2 << 20;
    uintptr_t top = getauxval(AT_RANDOM); /* on the first thread's stack, so it varies by run */
    uintptr_t stride = top / 4096 + 16 * alignment;
    if (stride < size_bytes + alignment)
        return NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a hint for mmap
    return (void *)((top - top / 6 - FETCH_ADD(turn, 1) % 64 * stride) & ~(alignment - 1));
}

static bool region_map(Region *region, int fd, size_t size_bytes) {
    void *place = place_choose(size_bytes), *start;
    int flags = fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
    /* Mapping all of it for a moment shows that the place is free. */
    while ((start = mmap(place, size_bytes, PROT_NONE, flags, fd, 0)) == MAP_FAILED) {
        if (errno != ENOMEM || size_bytes < 2 * (size_t)GROWTH_MIN_BYTES)
            return false;
        size_bytes = size_bytes / 2 & ~(region_page_bytes() - 1);
    }
    madvise(start, size_bytes, MADV_DONTDUMP);
    *region = (Region){.start = start,
                       .size_bytes = size_bytes,
                       .usable_bytes = min_u64(size_bytes, GROWTH_MIN_BYTES),
                       .reserved = start != place};
    if (!region->reserved && size_bytes > region->usable_bytes)
        munmap(region->start + region->usable_bytes, size_bytes - region->usable_bytes);
    if (mprotect(start, region->usable_bytes, PROT_READ | PROT_WRITE) == 0)
        return true;
    region_destroy(region);
    return false;
}

bool region_create(Region *region, const char *path, size_t size_bytes) {
    int fd = path ? file_open(path, O_RDWR | O_CREAT | O_EXCL) : -1;
    if (path && fd < 0)
        return false;
    /* The mapping keeps this lock after the descriptor is closed. */
    if (path)
        flock(fd, LOCK_EX);
    size_bytes = size_allowed(fd, size_bytes);
    errno = ENOSPC;
    bool ok = size_bytes && (!path || ftruncate(fd, (off_t)size_bytes) == 0) &&
              region_map(region, fd, size_bytes);
    int cause = errno;
    if (!ok && path)
        unlink(path);
    file_close(fd);
    errno = cause;
    return ok;
}

void region_destroy(Region *region) {
    int cause = errno;
    munmap(region->start, region->reserved ? region->size_bytes : region->usable_bytes);
    errno = cause;
}

/* For one thread at a time. It grows by a quarter more than is needed, so that this is rare. */
static bool region_grow(Region *region, size_t needed_bytes) {
    size_t old_bytes = LOAD(region->usable_bytes);
    if (needed_bytes <= old_bytes)
        return true;
    size_t new_bytes = min_u64(needed_bytes + needed_bytes / 4 + GROWTH_MIN_BYTES,
                               min_u64(region->size_bytes, region_share_bytes())) &
                       ~(region_page_bytes() - 1);
    errno = ENOMEM;
    if (new_bytes < needed_bytes)
        return false;
    /* mremap extends a file's mapping with no descriptor, so also after setuid or chroot. */
    if (region->reserved ? mprotect(region->start, new_bytes, PROT_READ | PROT_WRITE) != 0
                         : mremap(region->start, old_bytes, new_bytes, 0) == MAP_FAILED)
        return false;
    PUBLISH(region->usable_bytes, new_bytes);
    return true;
}

static bool region_reach(Region *region, size_t needed_bytes) {
    /* A thread that is growing it never comes back if a signal handler jumps out of it. */
    const uint64_t patience_ns = 5000000000U;
    for (uint64_t since_ns = 0; needed_bytes > ACQUIRE(region->usable_bytes); sched_yield()) {
        since_ns = since_ns ? since_ns : clock_raw_ns();
        if (!EXCHANGE(region->growing, true) || clock_raw_ns() - since_ns > patience_ns) {
            bool grown = region_grow(region, needed_bytes);
            PUBLISH(region->growing, false);
            return grown;
        }
    }
    return true;
}

bool region_commit(Region *region, const char *path, size_t offset, size_t size_bytes) {
    char *start = region->start + offset;
    if (!region_reach(region, offset + size_bytes))
        return false;
    if (madvise(start, size_bytes, MADV_POPULATE_WRITE) == 0 || !path)
        return true;
    if (errno == EFAULT) {
        errno = ENOSPC;
        return false;
    }
    /* Kernels before 5.14 cannot populate. */
    int fd = file_open(path, O_RDWR);
    bool ok = fd >= 0 && syscall(SYS_fallocate, fd, 0, (off_t)offset, (off_t)size_bytes) == 0;
    file_close(fd);
    return ok;
}

void region_zero_in_children(void *start, size_t size_bytes) {
    if (size_bytes % region_page_bytes() == 0)
        madvise(start, size_bytes, MADV_WIPEONFORK);
}

bool region_is_held(const char *path) {
    int fd = file_open(path, O_RDONLY);
    bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    file_close(fd);
    return held;
}

void region_disown(Region *region, const char *path) {
    int fd = file_open(path, O_RDONLY);
    region->growing = false;
    if (fd >= 0 && mmap(region->start, region->usable_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED) {
        if (region->reserved)
            munmap(region->start + region->usable_bytes, region->size_bytes - region->usable_bytes);
        region->size_bytes = region->usable_bytes;
    }
    file_close(fd);
}

void region_discard(void *start, size_t size_bytes) {
    size_t skipped = -(uintptr_t)start & (region_page_bytes() - 1);
    if (size_bytes > skipped)
        madvise((char *)start + skipped, (size_bytes - skipped) & ~(region_page_bytes() - 1),
                MADV_REMOVE);
}

static void *file_map(const char *path, bool writable, size_t *size_bytes) {
    struct stat status;
    void *region = MAP_FAILED;
    int fd = file_open(path, writable ? O_RDWR : O_RDONLY);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        *size_bytes = (size_t)status.st_size;
        region =
            mmap(NULL, *size_bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    }
    file_close(fd);
    return region == MAP_FAILED ? NULL : region;
}

void *region_open(const char *path, size_t *size_bytes) {
    return file_map(path, false, size_bytes);
}

void *region_reopen(const char *path, bool writable, size_t *size_bytes) {
    /* Reading a hole needs room on a memory-backed device, and without any it raises SIGBUS. */
    struct stat status;
    errno = EINVAL;
    return stat(path, &status) == 0 && status.st_blocks ? file_map(path, writable, size_bytes)
                                                        : NULL;
}

bool region_read(const char *path, void *buffer, size_t size_bytes) {
    int fd = file_open(path, O_RDONLY);
    size_t done_bytes = 0;
    while (fd >= 0 && done_bytes < size_bytes) {
        errno = EIO; /* for a file that has become shorter */
        long got = syscall(SYS_read, fd, (char *)buffer + done_bytes, size_bytes - done_bytes);
        if (got <= 0 && errno != EINTR)
            break;
        done_bytes += got > 0 ? (size_t)got : 0;
    }
    file_close(fd);
    return done_bytes == size_bytes;
}

void region_release(void *region, size_t size_bytes) {
    munmap(region, size_bytes);
}

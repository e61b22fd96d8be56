/* Regions on Linux. Files are opened by raw system calls, which are no cancellation points. */
#include "base/os/region.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static int file_open(const char *path, int flags) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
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

static size_t size_allowed(int fd, size_t size_bytes) {
    struct rlimit limit;
    struct statfs device;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        size_bytes = min_u64(size_bytes, limit.rlim_cur / 8);
    /* Passing this limit would end the program with SIGXFSZ. */
    if (fd >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0)
        size_bytes = min_u64(size_bytes, limit.rlim_cur);
    if (fd >= 0 && fstatfs(fd, &device) == 0 && device.f_blocks)
        size_bytes = min_u64(size_bytes, (uint64_t)device.f_bavail * (uint64_t)device.f_bsize / 2);
    return size_bytes & ~(region_page_bytes() - 1);
}

void *region_reserve(const char *path, size_t *size_bytes) {
    int fd = path ? file_open(path, O_RDWR | O_CREAT | O_EXCL) : -1;
    if (path && fd < 0)
        return NULL;
    /* The mapping keeps this lock after the descriptor is closed. */
    if (path)
        flock(fd, LOCK_EX);
    *size_bytes = size_allowed(fd, *size_bytes);
    void *region = MAP_FAILED;
    errno = ENOSPC;
    if (*size_bytes && (!path || ftruncate(fd, (off_t)*size_bytes) == 0))
        region = mmap(NULL, *size_bytes, PROT_NONE, path ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                      fd, 0);
    int cause = errno;
    if (region != MAP_FAILED)
        madvise(region, *size_bytes, MADV_DONTDUMP);
    else if (path)
        unlink(path);
    file_close(fd);
    errno = cause;
    return region == MAP_FAILED ? NULL : region;
}

bool region_commit(void *region, const char *path, size_t offset, size_t size_bytes) {
    char *start = (char *)region + offset;
    if (mprotect(start, size_bytes, PROT_READ | PROT_WRITE) != 0)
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

void region_disown(void *region, const char *path, size_t used_bytes, size_t size_bytes) {
    int fd = file_open(path, O_RDONLY);
    if (fd >= 0 && mmap(region, used_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd,
                        0) != MAP_FAILED)
        munmap((char *)region + used_bytes, size_bytes - used_bytes);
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

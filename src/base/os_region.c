/* Regions on Linux. Files are opened by raw system calls, which are no cancellation points. */
#include "base/os_region.h"

#include <errno.h>
#include <fcntl.h>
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

void *region_open(const char *path, size_t *size_bytes) {
    struct stat status;
    void *region = MAP_FAILED;
    int fd = file_open(path, O_RDONLY);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        *size_bytes = (size_t)status.st_size;
        region = mmap(NULL, *size_bytes, PROT_READ, MAP_SHARED, fd, 0);
    }
    file_close(fd);
    return region == MAP_FAILED ? NULL : region;
}

void region_release(void *region, size_t size_bytes) {
    munmap(region, size_bytes);
}

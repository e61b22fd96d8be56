/* The sampler and the life of the process: its start, fork and exit. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "source/sampler/link.h"
#include "source/sampler/preload/sampler.h"
#include "source/variables.h"

Sampler sampler;

/* Null unless the program is linked with Python. */
#define PYTHON_SYMBOL extern __attribute__((weak, visibility("default")))
PYTHON_SYMBOL char _PyRuntime[], PyCode_Type[];
PYTHON_SYMBOL const char *Py_GetVersion(void);
PYTHON_SYMBOL void *PyGILState_GetThisThreadState(void);

bool sampler_is_active(void) {
    return ACQUIRE(sampler.ring) && !LOAD(sampler.sandboxed) &&
           sampler.pid == kernel_call(SYS_getpid);
}

static void process_announce(RingKind kind, uint64_t parent) {
    RingProcess record = {.parent = parent,
                          .time_ns = kernel_clock_ns(CLOCK_MONOTONIC),
                          .cpu_ns = kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                          .scope_offset = LOAD(sampler.scope_offset)};
    const char *name = program_invocation_short_name;
    bytes_copy(record.name, name, strnlen(name, sizeof record.name - 1));
    ring_write(kind, &record.record, sizeof record);
}

static void process_identify(void) {
    struct stat namespace = {0};
    kernel_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &namespace, 0);
    sampler.pid = kernel_call(SYS_getpid);
    sampler.process = ring_process_key(namespace.st_ino, sampler.pid);
    /* `run` keeps names by process, so a child must send them again. */
    sampler.name_salt += UINT64_C(0x9E3779B97F4A7C15);
}

/* Before Linux 4.19 a signal makes fork start over, so a slow fork would never finish. */
static __thread bool unblock_after_fork __attribute__((tls_model("initial-exec")));

static void fork_prepare(void) {
    unblock_after_fork =
        sampler.ring->signals_restart_fork && !LOAD(sampler.sandboxed) && !signal_block(true);
}

static void fork_parent(void) {
    if (unblock_after_fork)
        signal_block(false);
}

static void fork_child(void) {
    fork_parent();
    if (LOAD(sampler.sandboxed) || LOAD(sampler.ring->closed))
        return;
    uint64_t parent = sampler.process;
    process_identify();
    sampler.loader_unsafe |= threads_were_made();
    sampler.sampled_lately = false;
    process_announce(RING_PROCESS_START, parent);
    signal_claim();
    threads_forked();
}

/* A seccomp filter outlives exec. This uses only system calls that the loader has just made. */
static bool sandbox_is_inherited(const SampleRing *ring) {
    static char status[8192];
    if (!LOAD(ring->sandbox_entered))
        return false;
    long fd = kernel_call(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? fd : kernel_call(SYS_read, fd, status, sizeof status - 1);
    if (fd >= 0)
        kernel_call(SYS_close, fd);
    return length <= 0 || ring_sandbox_level(status) > ring->sandbox_level;
}

/* Under a tight limit on address space, the ring could take what the program needs. */
static bool address_space_allows(uint64_t size_bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || size_bytes <= limit.rlim_cur / 16;
}

static SampleRing *ring_map(void) {
    static char path[PATH_MAX];
    const char *folder = secure_getenv(RUN_VARIABLE);
    if (!folder || snprintf(path, sizeof path, "%s/" RING_FILE, folder) >= (int)sizeof path)
        return NULL;
    long fd = kernel_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    struct stat status = {0};
    kernel_call(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
    uint64_t size_bytes = (uint64_t)status.st_size;
    SampleRing *ring = size_bytes <= sizeof *ring
                           ? NULL
                           : kernel_mapping(kernel_call(SYS_mmap, NULL, size_bytes,
                                                        PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
    kernel_call(SYS_close, fd);
    if (!ring)
        return NULL;
    sampler.ring_bytes = size_bytes - sizeof *ring;
    sampler.period_ns = ring->period_ns;
    if (ring->magic == RING_MAGIC && ring->size_bytes == sampler.ring_bytes && !ring->closed &&
        !sandbox_is_inherited(ring) && address_space_allows(size_bytes)) {
        kernel_call(SYS_madvise, ring, size_bytes, MADV_DONTDUMP);
        return ring;
    }
    kernel_call(SYS_munmap, ring, size_bytes);
    return NULL;
}

static bool direct_read(FrameReader *reader, uint64_t address, void *out, size_t size_bytes) {
    (void)reader;
    bytes_copy(out, pointer_from(address), size_bytes);
    return true;
}

static void python_find(void) {
    if (!Py_GetVersion || !PyGILState_GetThisThreadState)
        return;
    const char *version = Py_GetVersion();
    uint32_t minor = strncmp(version, "3.", 2) ? 0 : (uint32_t)strtoul(version + 2, NULL, 10);
    sampler.python_thread_state = PyGILState_GetThisThreadState;
    python_layout_find(&sampler.python, &(FrameReader){.read = direct_read}, minor,
                       (uintptr_t)_PyRuntime, (uintptr_t)PyCode_Type);
}

static void process_begin(void) {
    SampleRing *ring = ring_map();
    /* A thread that the C library made by itself may get here first; the main one would be missed.
     */
    if (!ring || kernel_call(SYS_gettid) != kernel_call(SYS_getpid))
        return;
    process_identify();
    python_find();
    PUBLISH(sampler.ring, ring);
    process_announce(RING_PROCESS_START, 0);
    libraries_list();
    signal_claim();
    signal_block(false);
    if (threads_begin())
        pthread_atfork(fork_prepare, fork_parent, fork_child);
    else
        sampler.pid = 0;
}

/* Other libraries' constructors may make threads before this one has run. */
__attribute__((constructor)) void sampler_begin(void) {
    static bool begun;
    if (LOAD(begun) || EXCHANGE(begun, true))
        return;
    int programs_errno = errno;
    guards_begin();
#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
    process_begin();
#endif
    errno = programs_errno;
}

/* The timers go on, for the destructors that come after this one. */
__attribute__((destructor)) static void sampler_end(void) {
    if (!sampler_is_active())
        return;
    if (LOAD(sampler.sampled_lately))
        libraries_list();
    thread_settle();
    process_announce(RING_PROCESS_END, 0);
}

void scopetab_sampler_follow(int64_t offset, uint64_t layout) {
    if (layout == SCOPE_LAYOUT && EXCHANGE(sampler.scope_offset, offset) != offset &&
        sampler_is_active())
        process_announce(RING_SCOPES, 0);
}

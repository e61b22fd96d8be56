/* Opening perf events. */
#include "collect/sampling/os/perf.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/os/process.h"
#include "base/os/region.h"
#include "collect/sampling/os/outside.h"
#include "collect/sampling/os/perf_layout.h"

enum { BUFFER_MAX_BYTES = 2 << 20, BUFFER_MIN_BYTES = 128 << 10, ALL_BUFFERS_BYTES = 64 << 20 };

static int event_open(struct perf_event_attr *attributes, int64_t tid, size_t cpu) {
    attributes->size = sizeof *attributes;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->exclude_hv = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attributes, (pid_t)tid, (int)cpu, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static bool refusal_explain(int64_t pid, Error *error) {
    int cause = errno;
    char level[16];
    os_read_small("/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
    bool denied = cause == EACCES || cause == EPERM;
    if (cause == ESRCH)
        return error_set(error, "there is no process %" PRId64, pid);
    if (denied && strtol(level, NULL, 10) > 2)
        return error_set(error,
                         "perf_event_open is refused, since kernel.perf_event_paranoid is %s; "
                         "`sysctl kernel.perf_event_paranoid=2` allows it",
                         level);
    if (denied && pid)
        return error_set(error,
                         "perf_event_open is refused for process %" PRId64 "; it must be this "
                         "user's and have gained no privileges, or scopetab needs CAP_PERFMON",
                         pid);
    if (denied || cause == ENOSYS)
        return error_set(error,
                         "perf_event_open is refused (%s), as by a container's seccomp filter; "
                         "`docker run --cap-add PERFMON` allows it, with "
                         "kernel.perf_event_paranoid at 2 or less",
                         strerror(cause));
    return error_set(error, "perf_event_open fails: %s", strerror(cause));
}

static void buffers_close(Perf *perf) {
    VEC_EACH (buffer, &perf->buffers) {
        if (buffer->page)
            munmap(buffer->page, region_page_bytes() + perf->data_bytes);
        if (buffer->fd >= 0)
            close(buffer->fd);
    }
    vec_free(&perf->buffers);
}

/* Each buffer belongs to an event of our own that counts nothing, so it outlives any process. */
static bool buffers_try(Perf *perf, size_t cpus, bool *too_large, Error *error) {
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        struct perf_event_attr attributes = {
            .config = PERF_COUNT_SW_DUMMY, .disabled = 1, .exclude_kernel = 1};
        if (!vec_reserve(&perf->buffers, cpus))
            return error_memory(error);
        PerfBuffer *buffer = &perf->buffers.items[perf->buffers.count++];
        *buffer = (PerfBuffer){event_open(&attributes, 0, cpu), NULL};
        if (buffer->fd < 0 && errno == ENODEV)
            continue;
        if (buffer->fd < 0)
            return refusal_explain(0, error);
        void *page = mmap(NULL, region_page_bytes() + perf->data_bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED, buffer->fd, 0);
        *too_large = page == MAP_FAILED;
        if (*too_large)
            return error_errno(error,
                               "no room for perf's buffers, which kernel.perf_event_mlock_kb "
                               "and `ulimit -l` limit");
        buffer->page = page;
    }
    return true;
}

static bool buffers_open(Perf *perf, Error *error) {
    size_t cpus = (size_t)max_i64(sysconf(_SC_NPROCESSORS_CONF), 1);
    if (!perf->scratch && !(perf->scratch = calloc(1, PERF_RECORD_MAX_BYTES)))
        return error_memory(error);
    perf->data_bytes = BUFFER_MAX_BYTES;
    while (perf->data_bytes > 4 * BUFFER_MIN_BYTES && perf->data_bytes * cpus > ALL_BUFFERS_BYTES)
        perf->data_bytes /= 2;
    for (bool too_large = true; too_large && perf->data_bytes >= BUFFER_MIN_BYTES;
         perf->data_bytes /= 2) {
        too_large = false;
        if (buffers_try(perf, cpus, &too_large, error))
            return true;
        buffers_close(perf);
    }
    return false;
}

static int sampling_event_open(Perf *perf, int64_t tid, size_t cpu) {
    struct perf_event_attr attributes = {
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = perf->period_ns,
        .sample_type = PERF_SAMPLE_FIELDS,
        .sample_regs_user = PERF_REGISTER_MASK,
        .sample_stack_user = (uint32_t)min_u64(perf->data_bytes / 16, PERF_STACK_MAX_BYTES),
        .disabled = !tid,
        .enable_on_exec = !tid,
        .inherit = 1,
        .mmap = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .exclude_kernel = perf->user_only,
        .wakeup_events = 1};
    int fd = event_open(&attributes, tid, cpu);
    if (fd < 0 && !perf->user_only && (errno == EACCES || errno == EPERM)) {
        attributes.exclude_kernel = 1;
        fd = event_open(&attributes, tid, cpu);
        perf->user_only = fd >= 0;
    }
    return fd;
}

/* False, with errno set, on failure. */
static bool thread_attach(Perf *perf, int64_t tid, PerfEvents *events) {
    for (size_t cpu = 0; cpu < perf->buffers.count; cpu++) {
        if (perf->buffers.items[cpu].fd < 0)
            continue;
        if (!vec_reserve(events, events->count + 1))
            return false;
        int fd = sampling_event_open(perf, tid, cpu);
        if (fd < 0)
            return false;
        events->items[events->count++] = fd;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->buffers.items[cpu].fd) != 0)
            return false;
    }
    return true;
}

/* It takes a descriptor for each thread and CPU. The program has started, so it keeps its limit. */
static void descriptors_allow(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool process_attach(Perf *perf, int64_t pid, PerfEvents *events) {
    Pids threads = {0};
    process_list_threads(pid, &threads);
    descriptors_allow();
    int cause = 0;
    VEC_EACH (tid, &threads)
        if (!cause && !thread_attach(perf, *tid, events) && errno != ESRCH)
            cause = errno;
    vec_free(&threads);
    errno = cause ? cause : ESRCH;
    return !cause && events->count;
}

bool perf_attach(Perf *perf, int64_t pid, PerfEvents *events, Error *error) {
    if (!perf->buffers.count && !buffers_open(perf, error))
        return false;
    if (pid ? process_attach(perf, pid, events) : thread_attach(perf, 0, events))
        return true;
    int cause = errno;
    perf_events_close(events);
    errno = cause;
    return refusal_explain(pid, error);
}

bool perf_events_ended(const PerfEvents *events) {
    VEC_EACH (fd, events) {
        struct pollfd state = {.fd = *fd};
        if (poll(&state, 1, 0) != 1 || !(state.revents & POLLHUP))
            return false;
    }
    return true;
}

void perf_events_close(PerfEvents *events) {
    VEC_EACH (fd, events)
        close(*fd);
    vec_free(events);
}

void perf_free(Perf *perf) {
    buffers_close(perf);
    vec_free(&perf->pending);
    free(perf->scratch);
    perf->scratch = NULL;
}

/* Whether each way of sampling can work on this machine. */
#include <signal.h>
#include <time.h>

#include "base/os/process.h"
#include "collect/sampling/os/perf.h"
#include "collect/sampling/sampling.h"

bool sampling_check_timers(Error *error) {
    if (!SCOPETAB_HAVE_LIBDW)
        return error_set(error, "this build has no libdw to unwind stacks with; install libdw-dev "
                                "(or elfutils-devel) and build again");
#if !defined(__GLIBC__) || !(defined(__x86_64__) || defined(__aarch64__))
    return error_set(error, "sampling needs glibc, on x86-64 or AArch64");
#else
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                     &timer))
        return error_errno(error, "cannot make a timer on a thread's CPU clock");
    timer_delete(timer);
    return true;
#endif
}

bool sampling_check_events(Error *error) {
    Perf perf = {.period_ns = 1000000000 / SAMPLE_RATE_DEFAULT};
    PerfEvents events = {0};
    bool ok = perf_attach(&perf, 0, &events, error);
    perf_events_close(&events);
    perf_free(&perf);
    return ok;
}

bool sampling_check_waits(Error *error) {
    char text[256];
    if (os_read_small("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text) && *text > '1')
        return error_set(error,
                         "kernel.yama.ptrace_scope is %s, so only root may read where a thread is "
                         "blocked; 1 allows it for the programs that `run` starts",
                         text);
    return os_read_small("/proc/self/syscall", text, sizeof text) ||
           error_errno(error, "cannot read /proc/self/syscall");
}

/* Threads and timed waits through POSIX threads and semaphores. */
#include "base/os/thread.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

static bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        errno = failure;
    return !failure;
}

static struct timespec deadline_after(int wait_ms) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    int64_t ns = time.tv_nsec + wait_ms * INT64_C(1000000);
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

static void *ticker_run(void *argument) {
    Ticker *ticker = argument;
    pthread_setname_np(pthread_self(), "scopetab");
    for (;;) {
        struct timespec deadline = deadline_after(ticker->period_ms);
        if (sem_timedwait(&ticker->stop, &deadline) == 0)
            return NULL;
        ticker->tick();
    }
}

bool ticker_start(Ticker *ticker, void (*tick)(void), int period_ms, Error *error) {
    *ticker = (Ticker){.tick = tick, .period_ms = period_ms};
    sem_init(&ticker->stop, 0, 0);
    return thread_start(&ticker->thread, ticker_run, ticker) ||
           error_errno(error, "cannot start a thread");
}

void ticker_stop(Ticker *ticker) {
    sem_post(&ticker->stop);
    pthread_join(ticker->thread, NULL);
    sem_destroy(&ticker->stop);
}

static void *job_run(void *job) {
    ((void (*)(void))job)();
    return NULL;
}

bool os_run_within(void (*job)(void), int limit_ms) {
    pthread_t thread;
    if (!thread_start(&thread, job_run, (void *)job)) {
        job();
        return true;
    }
    struct timespec deadline = deadline_after(limit_ms);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

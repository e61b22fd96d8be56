/* Blocks SIGPIPE and SIGXFSZ, and takes those that came meanwhile before unblocking. */
#include "base/os/quiet.h"

#include <errno.h>
#include <pthread.h>

#include "base/util.h"

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

QuietWrites quiet_writes_begin(void) {
    QuietWrites quiet;
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t at = 0; at < COUNT_OF(write_signals); at++)
        sigaddset(&blocked, write_signals[at]);
    pthread_sigmask(SIG_BLOCK, &blocked, &quiet.mask);
    sigpending(&quiet.pending);
    return quiet;
}

void quiet_writes_end(const QuietWrites *quiet) {
    int cause = errno;
    sigset_t ours;
    sigemptyset(&ours);
    for (size_t at = 0; at < COUNT_OF(write_signals); at++)
        if (!sigismember(&quiet->pending, write_signals[at]))
            sigaddset(&ours, write_signals[at]);
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &quiet->mask, NULL);
    errno = cause;
}

/* Platform layer: a thread that acts at even times, however long each action takes. */
#ifndef CLI_OS_TIMER_H
#define CLI_OS_TIMER_H

#include <pthread.h>

#include "base/util.h"

typedef struct Timer {
    uint64_t period_ns;
    void (*act)(void *context); /* a time that passes while it still runs is skipped */
    void *context;
    int clock, stop;
    pthread_t thread;
    bool running;
} Timer;

/* The caller has set the first three fields, and the thread inherits its signal mask. False, with
 * errno set, on failure. */
bool timer_start(Timer *timer);
/* Returns once the thread has ended. It does nothing for a timer that is not running. */
void timer_stop(Timer *timer);

#endif

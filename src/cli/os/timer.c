/* A periodic timerfd, and an eventfd that ends the wait. */
#include "cli/os/timer.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void *timer_serve(void *argument) {
    const Timer *timer = argument;
    struct pollfd sources[] = {{timer->clock, POLLIN, 0}, {timer->stop, POLLIN, 0}};
    uint64_t expirations;
    while (poll(sources, COUNT_OF(sources), -1) < 0 || !sources[1].revents) {
        if (read(timer->clock, &expirations, sizeof expirations) < 0)
            continue;
        timer->act(timer->context);
        (void)!read(timer->clock, &expirations, sizeof expirations);
    }
    return NULL;
}

static void timer_close(Timer *timer) {
    close(timer->clock);
    close(timer->stop);
    timer->running = false;
}

bool timer_start(Timer *timer) {
    struct timespec period = {(time_t)(timer->period_ns / 1000000000),
                              (long)(timer->period_ns % 1000000000)};
    timer->clock = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    timer->stop = eventfd(0, EFD_CLOEXEC);
    bool ready = timer->clock >= 0 && timer->stop >= 0 &&
                 timerfd_settime(timer->clock, 0, &(struct itimerspec){period, period}, NULL) == 0;
    int cause = ready ? pthread_create(&timer->thread, NULL, timer_serve, timer) : errno;
    timer->running = ready && !cause;
    if (!timer->running)
        timer_close(timer);
    errno = cause;
    return timer->running;
}

void timer_stop(Timer *timer) {
    if (!timer->running)
        return;
    eventfd_write(timer->stop, 1);
    pthread_join(timer->thread, NULL);
    timer_close(timer);
}

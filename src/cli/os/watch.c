/* Watching a folder with inotify. */
#include "cli/os/watch.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

static void events_pass_on(const Watch *watch) {
    _Alignas(struct inotify_event) char bytes[4096];
    for (ssize_t length; (length = read(watch->events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            char path[PATH_MAX];
            if (event->len &&
                snprintf(path, sizeof path, "%s/%s", watch->folder, event->name) < PATH_MAX)
                watch->released(watch->context, path);
            at += sizeof *event + event->len;
        }
    }
}

static void *watch_serve(void *argument) {
    const Watch *watch = argument;
    struct pollfd sources[] = {{watch->events, POLLIN, 0}, {watch->stop, POLLIN, 0}};
    while (!sources[1].revents) {
        poll(sources, COUNT_OF(sources), -1);
        events_pass_on(watch);
    }
    return NULL;
}

void watch_start(Watch *watch) {
    watch->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    watch->stop = eventfd(0, EFD_CLOEXEC);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    watch->running = watch->stop >= 0 &&
                     inotify_add_watch(watch->events, watch->folder, IN_CLOSE_WRITE) >= 0 &&
                     pthread_create(&watch->thread, NULL, watch_serve, watch) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void watch_stop(Watch *watch) {
    if (watch->running && eventfd_write(watch->stop, 1) == 0)
        pthread_join(watch->thread, NULL);
    close(watch->events);
    close(watch->stop);
}

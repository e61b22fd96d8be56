/* Platform layer: noticing, on a thread of its own, when a folder's files are let go of. */
#ifndef CLI_OS_WATCH_H
#define CLI_OS_WATCH_H

#include <pthread.h>

#include "base/util.h"

typedef struct Watch {
    const char *folder;
    /* Called when a file that was open or mapped for writing no longer is. */
    void (*released)(void *context, const char *path);
    void *context;
    int events, stop;
    pthread_t thread;
    bool running;
} Watch;

/* The caller has set the first three fields. Where the system cannot watch, nothing is ever called.
 */
void watch_start(Watch *watch);
/* Returns once everything so far has been passed on. */
void watch_stop(Watch *watch);

#endif

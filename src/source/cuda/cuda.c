/* Starts and stops the back end once each, whoever asks and from whichever thread. */
#include "source/cuda/cuda.h"

#include <pthread.h>
#include <stdatomic.h>

#include "record/hooks.h"
#include "source/cuda/backend.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started;
static bool running;
static Error failure; /* of the last start */

/* A thread that was cancelled while it waited for CUPTI would keep the lock. */
static int lock_take(void) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    return cancel_state;
}

static void lock_release(int cancel_state) {
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
}

static void failure_warn(void) {
    if (started && !running)
        record_warn("cuda_unavailable", 1, failure.message);
}

void cuda_start(const sctab_options *options) {
    int cancel_state = lock_take();
    if (running && options->counters) {
        backend_stop();
        running = false;
    }
    /* Set first, since the driver may call InitializeInjection from inside the start. */
    started = true;
    running = running || backend_start(options, cuda_stop, &failure) ||
              error_set(&failure, "the CUDA columns are missing: %s", failure.message);
    failure_warn();
    lock_release(cancel_state);
}

bool cuda_started(void) {
    return started;
}

void cuda_flush(void) {
    if (!started)
        return;
    int cancel_state = lock_take();
    if (running)
        backend_flush();
    lock_release(cancel_state);
}

void cuda_wait(void) {
    if (!started)
        return;
    int cancel_state = lock_take();
    if (running)
        backend_wait();
    lock_release(cancel_state);
}

void cuda_was_reset(void) {
    int cancel_state = lock_take();
    failure_warn();
    lock_release(cancel_state);
}

void cuda_stop(void) {
    int cancel_state = lock_take();
    if (running)
        backend_stop();
    running = false;
    started = false;
    lock_release(cancel_state);
}

void cuda_forked(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    backend_forked();
    running = false;
    started = false;
}

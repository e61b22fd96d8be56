/* Starts and stops the back end once each, whoever asks and from whichever thread. */
#include "cuda/cuda.h"

#include <pthread.h>
#include <stdatomic.h>

#include "cuda/backend.h"
#include "record/hooks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started;
static bool running;

void cuda_start(const sctab_options *options) {
    /* Before the lock, since the driver may call InitializeInjection from inside the start. */
    if (atomic_exchange(&started, true))
        return;
    pthread_mutex_lock(&lock);
    Error error;
    running = backend_start(options, cuda_stop, &error);
    if (!running) {
        error_format(&error, "the CUDA columns are missing: %s", error.message);
        record_warn("cuda_unavailable", 1, error.message);
    }
    pthread_mutex_unlock(&lock);
}

bool cuda_started(void) {
    return started;
}

void cuda_flush(void) {
    pthread_mutex_lock(&lock);
    if (running)
        backend_flush();
    pthread_mutex_unlock(&lock);
}

void cuda_stop(void) {
    pthread_mutex_lock(&lock);
    if (running)
        backend_stop();
    running = false;
    started = false;
    pthread_mutex_unlock(&lock);
}

void cuda_forked(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    backend_forked();
    running = false;
    started = false;
}

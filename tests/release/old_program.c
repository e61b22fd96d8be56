/* Uses each part of the spool, with the first release's API alone. With the argument `crash` it is
 * then killed; any other argument is a file to which it saves its own profile. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <scopetab/device.h>
#include <scopetab/scopetab.h>

static void *worker(void *unused) {
    sctab_thread_name("helper");
    sctab_mark("ready");
    return unused;
}

/* The scope outlives this function, so it is recorded in two pieces. */
static void pair_begin(void) {
    sctab_begin("pair");
}

static void step(void) {
    for (int i = 0; i < 100; i++) {
        SCTAB_SCOPE("inner");
        sctab_allocated(SCTAB_DEVICE, 64);
    }
    sctab_work work = SCTAB_WORK_INIT;
    work.name = "kernel";
    work.start_ns = sctab_now_ns();
    work.end_ns = work.start_ns + 1000;
    sctab_device_complete(sctab_device_launch(), &work);
    sctab_step();
}

static void *volatile kept;

static void outer(void) {
    for (int i = 0; i < 3; i++)
        step();
    pair_begin();
    sctab_end();
    sctab_end(); /* one too many */
    sctab_async_end(sctab_async_begin("span"));
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, NULL) == 0)
        pthread_join(thread, NULL);
    SCTAB_SCOPE("heap");
    kept = malloc(12345);
}

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
    outer();
    if (argc < 2)
        return 0;
    if (strcmp(argv[1], "crash") == 0) {
        sctab_begin("dying");
        raise(SIGKILL);
    }
    return sctab_stop() != 0 || sctab_save(NULL, argv[1]) != 0;
}

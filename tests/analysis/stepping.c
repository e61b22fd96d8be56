/* A program with steps, a slow first one, and one of everything else that a timeline holds. */
#include <pthread.h>
#include <scopetab/scopetab.h>
#include <time.h>

static void rest(long duration_us) {
    nanosleep(&(struct timespec){0, duration_us * 1000}, NULL);
}

static void *helper(void *span) {
    sctab_thread_name("helper");
    SCTAB_SCOPE("help");
    rest(200);
    sctab_async_end(*(sctab_async *)span);
    return NULL;
}

int main(void) {
    SCTAB_SCOPE("main");
    for (int step = 0; step < 8; step++) {
        pthread_t thread;
        if (!step) {
            SCTAB_SCOPE("warm up");
            rest(300000);
        }
        sctab_async span = sctab_async_begin("request");
        if (pthread_create(&thread, NULL, helper, &span))
            return 1;
        sctab_begin("work");
        sctab_allocated(SCTAB_HOST, 1000);
        rest(500);
        sctab_mark("checkpoint");
        sctab_freed(SCTAB_HOST, 900);
        rest(100);
        sctab_end();
        pthread_join(thread, NULL);
        sctab_step();
    }
    return 0;
}

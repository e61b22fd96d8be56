/* A native program with one planted fault, or none: faulty MODE. Work is measured on each thread's
 * CPU clock, so that it is the same on a loaded machine. */
#include <pthread.h>
#include <scopetab/scopetab.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, STEPS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept[STEPS];

static long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) static void crunch(long ms) {
    for (long end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

__attribute__((noinline)) static void doze(unsigned ms) {
    usleep(ms * 1000);
    __asm__ volatile(""); /* keeps this frame on the stack */
}

static void *work(void *ms) {
    crunch(*(const long *)ms);
    return NULL;
}

static void *work_under_lock(void *ms) {
    pthread_mutex_lock(&lock);
    crunch(*(const long *)ms / 2);
    pthread_mutex_unlock(&lock);
    for (int round = 0; round < 10; round++) {
        pthread_mutex_lock(&lock);
        doze(25);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void threads_run(void *(*function)(void *), long first_ms, long others_ms) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, function, i ? &others_ms : &first_ms) != 0)
            exit(1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void steps_run(const char *mode) {
    for (int step = 0; step < STEPS; step++) {
        sctab_begin("load");
        doze(strcmp(mode, "hiccup") == 0 && step == 5 ? 1200 : 100);
        sctab_end();
        kept[step] = malloc(1 << 20);
        if (strcmp(mode, "leak") != 0)
            free(kept[step]);
        sctab_step();
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "busy") == 0)
        crunch(300);
    else if (strcmp(mode, "asleep") == 0)
        doze(1000);
    else if (strcmp(mode, "then_asleep") == 0)
        threads_run(work, 60, 0), doze(1500);
    else if (strcmp(mode, "even") == 0)
        threads_run(work, 150, 150);
    else if (strcmp(mode, "uneven") == 0)
        threads_run(work, 500, 50);
    else if (strcmp(mode, "brief_threads") == 0)
        for (int round = 0; round < STEPS; round++)
            threads_run(work, 10, 10);
    else if (strcmp(mode, "locked") == 0)
        threads_run(work_under_lock, 50, 50);
    else
        steps_run(mode);
    return 0;
}

/* A job to watch. It obeys lines on standard input, and answers each with its process id.
 *
 *   work NAME COUNT   makes COUNT short calls of NAME
 *   serve             starts a thread that handles requests, one a step, until the end
 *   burn              starts a thread that computes, in no scope
 *   hang NAME         starts a thread that stays in NAME, inside "handler"
 *   fork              starts a child that makes 7 calls of "child" and waits; the child answers
 *   reset, crash
 *
 * At the end of its input it prints the number of requests. */
#include <pthread.h>
#include <scopetab/device.h>
#include <scopetab/scopetab.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_bool ending;
static long requests;
static sem_t hung;

static void work(const char *name, long count) {
    for (long i = 0; i < count; i++) {
        sctab_begin(name);
        sctab_end();
    }
}

/* The device is busy for exactly half of the time. */
static void *serve(void *unused) {
    SCTAB_SCOPE("serve");
    for (uint64_t since_ns = sctab_now_ns(); !ending; requests++) {
        sctab_begin("request");
        work("parse", 10);
        sctab_begin("reply");
        usleep(2000);
        sctab_end();
        sctab_work kernel = SCTAB_WORK_INIT;
        kernel.name = "kernel";
        kernel.end_ns = sctab_now_ns();
        kernel.start_ns = since_ns + (kernel.end_ns - since_ns) / 2;
        since_ns = kernel.end_ns;
        sctab_device_complete(sctab_device_launch(), &kernel);
        sctab_end();
        sctab_step();
    }
    return unused;
}

static __attribute__((noinline)) void *burn(void *unused) {
    while (!ending) {
        for (volatile int i = 0; i < 2000000; i++) {
        }
        usleep(4000);
    }
    return unused;
}

static void *hang(void *name) {
    prctl(PR_SET_NAME, name);
    SCTAB_SCOPE("handler");
    sctab_begin(name);
    sem_post(&hung);
    for (;;)
        pause();
    return NULL;
}

static void answer(void) {
    printf("%d\n", (int)getpid());
    fflush(stdout);
}

static _Noreturn void child_live(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work("child", 7);
    answer();
    for (;;)
        pause();
}

int main(void) {
    pthread_t threads[8], stuck;
    size_t running = 0;
    sem_init(&hung, 0, 0);
    for (char line[100]; fgets(line, sizeof line, stdin);) {
        char verb[20] = "", name[40] = "", count[20] = "";
        sscanf(line, "%19s %39s %19s", verb, name, count);
        if (strcmp(verb, "work") == 0)
            work(name, strtol(count, NULL, 10));
        if ((strcmp(verb, "serve") == 0 || strcmp(verb, "burn") == 0) && running < 8)
            pthread_create(&threads[running++], NULL, *verb == 's' ? serve : burn, NULL);
        if (strcmp(verb, "hang") == 0 && pthread_create(&stuck, NULL, hang, name) == 0)
            sem_wait(&hung);
        if (strcmp(verb, "reset") == 0)
            sctab_reset();
        if (strcmp(verb, "crash") == 0)
            raise(SIGKILL);
        if (strcmp(verb, "fork") != 0)
            answer();
        else if (fork() == 0)
            child_live();
    }
    ending = true;
    while (running)
        pthread_join(threads[--running], NULL);
    printf("%ld\n", requests);
    return 0;
}

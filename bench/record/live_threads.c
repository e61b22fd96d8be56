/* Thousands of threads that are alive at once, each with a scope: the whole run under `scopetab
 * run`, with its table, against a plain one. The ratio should stay flat, and under 2. */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <scopetab/device.h>
#include <scopetab/scopetab.h>

enum { MOST_THREADS = 16000, ROUNDS = 5 };

static pthread_barrier_t all_alive;

static void *thread_work(void *unused) {
    SCTAB_SCOPE("work");
    pthread_barrier_wait(&all_alive);
    return unused;
}

static int threads_run(unsigned count) {
    static pthread_t threads[MOST_THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_barrier_init(&all_alive, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (i == MOST_THREADS || pthread_create(&threads[i], &small, thread_work, NULL) != 0)
            return 1;
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static double command_ms(char *const *words) {
    posix_spawn_file_actions_t silent;
    posix_spawn_file_actions_init(&silent);
    posix_spawn_file_actions_addopen(&silent, STDERR_FILENO, "/dev/null", 1, 0);
    uint64_t start_ns = sctab_now_ns();
    pid_t child;
    int status;
    if (posix_spawn(&child, words[0], &silent, NULL, words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0) {
        fprintf(stderr, "%s failed: this machine may not allow so many threads\n", words[0]);
        exit(1);
    }
    posix_spawn_file_actions_destroy(&silent);
    return (double)(sctab_now_ns() - start_ns) / 1e6;
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "threads") == 0)
        return threads_run((unsigned)strtoul(argv[2], NULL, 10));
    if (argc != 2)
        return fprintf(stderr, "usage: %s SCOPETAB\n", argv[0]), 2;
    char *counts[] = {"4000", "8000", "16000"};
    printf("%8s %10s %10s %7s   (the fastest of %d)\n", "threads", "plain", "run", "ratio", ROUNDS);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        char *recorded[] = {argv[1], "run", argv[0], "threads", counts[i], NULL};
        double best_ms[2] = {1e12, 1e12};
        for (int turn = 0; turn < 2 * ROUNDS; turn++) {
            double ms = command_ms(turn % 2 ? recorded : recorded + 2);
            best_ms[turn % 2] = ms < best_ms[turn % 2] ? ms : best_ms[turn % 2];
        }
        printf("%8s %7.0f ms %7.0f ms %6.2fx\n", counts[i], best_ms[0], best_ms[1],
               best_ms[1] / best_ms[0]);
    }
    return 0;
}

/* A program that knows nothing of scopetab, whose functions have known shares of its time. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

VISIBLE void half(double ms) {
    BURN(ms * 0.5); /* the line of half */
}

VISIBLE void third(double ms) {
    BURN(ms * 0.3);
}

VISIBLE void fifth(double ms) {
    BURN(ms * 0.2);
}

VISIBLE void outer(double ms) {
    third(ms);
    fifth(ms);
}

VISIBLE void shares(double ms) {
    half(ms);
    outer(ms);
}

/* Like the workers of xz, it blocks every signal that it can. */
VISIBLE void *worker(void *ms) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "worker");
    outer(*(double *)ms);
    return NULL;
}

VISIBLE void threads(double ms) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &ms);
    half(ms);
    pthread_join(thread, NULL);
}

VISIBLE void *brief(void *unused) {
    BURN(1);
    return unused;
}

VISIBLE void brief_threads(double ms) {
    for (int i = 0; i < (int)ms; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

/* The child burns 30% as a fork, and 20% after an exec. */
VISIBLE void family(double ms, char **argv) {
    if (fork() == 0) {
        third(ms);
        execl("/proc/self/exe", argv[0], "fifth", argv[2], (char *)NULL);
        _exit(1);
    }
    wait(NULL);
    half(ms);
}

VISIBLE void descend(int depth, size_t frame_bytes, double ms) {
    volatile char room[frame_bytes];
    room[0] = 0;
    if (depth)
        descend(depth - 1, frame_bytes, ms);
    else
        half(2 * ms);
    (void)room[0];
}

VISIBLE long branch(int depth) {
    if (depth < 2)
        return depth;
    long left = branch(depth - 1);
    long right = branch(depth - 2);
    return left + right;
}

/* Each is loaded where the one before it was. */
VISIBLE void plugins(double ms, char **paths) {
    for (int round = 0; round < 10; round++) {
        for (char **path = paths; *path; path++) {
            void *library = dlopen(*path, RTLD_NOW);
            if (!library)
                abort();
            ((void (*)(double))dlsym(library, "plugin_run"))(ms / 10);
            dlclose(library);
        }
    }
}

VISIBLE void handle(int number) {
    (void)number;
    half(200);
}

/* The array of variable size makes the frame pointer the only way to the caller. */
VISIBLE void sleeper(double ms, size_t frame_bytes) {
    volatile char room[frame_bytes];
    room[0] = 0;
    usleep((useconds_t)(ms * 500));
    (void)room[0];
}

VISIBLE void reader(double ms) {
    int ends[2];
    char byte;
    if (pipe(ends) != 0)
        abort();
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        static char seconds[32];
        snprintf(seconds, sizeof seconds, "%f", ms * 0.0003); // NOLINT(clang-analyzer-unix.Vfork)
        execlp("sleep", "sleep", seconds, (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    if (read(ends[0], &byte, 1) != 0)
        abort();
    wait(NULL);
}

VISIBLE void waits(double ms) {
    sleeper(ms, 3000);
    reader(ms);
    fifth(ms);
}

VISIBLE void forever(double ms) {
    shares(ms);
    puts("ready");
    fflush(stdout);
    for (int i = 0; i < 600; i++) {
        shares(100);
        sleeper(20, 16);
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 2 ? argv[1] : "";
    double ms = argc > 2 ? strtod(argv[2], NULL) : 0;
    if (strcmp(mode, "shares") == 0)
        shares(ms);
    else if (strcmp(mode, "fifth") == 0)
        fifth(ms);
    else if (strcmp(mode, "threads") == 0)
        threads(ms);
    else if (strcmp(mode, "brief") == 0)
        brief_threads(ms);
    else if (strcmp(mode, "family") == 0)
        family(ms, argv);
    else if (strcmp(mode, "deep") == 0)
        descend(2000, 64, ms);
    else if (strcmp(mode, "too-deep") == 0)
        descend(2, 1 << 20, ms);
    else if (strcmp(mode, "branches") == 0)
        while (cpu_ms() < ms)
            branch(30);
    else if (strcmp(mode, "plugins") == 0)
        plugins(ms, argv + 3);
    else if (strcmp(mode, "handler") == 0)
        return signal(SIGUSR1, handle) == SIG_ERR || raise(SIGUSR1);
    else if (strcmp(mode, "waits") == 0)
        waits(ms);
    else if (strcmp(mode, "forever") == 0)
        forever(ms);
    else if (strcmp(mode, "killed") == 0)
        return shares(ms), raise(SIGKILL);
    else
        return 2;
    return 0;
}

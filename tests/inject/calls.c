/* Plain functions, for -finstrument-functions: calls SCENE [ARG...]. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))

void library_entry(void);
void twin_call(void);

static __thread volatile int sink;
static jmp_buf landing;
static char **arguments;

static void leaf(void) {
    sink++;
}

static void sleeper(void) {
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    leaf();
}

static void middle(void) {
    for (int i = 0; i < 10; i++)
        leaf();
}

static void twin(void) {
    sink--;
}

static void plain(void) {
    void (*volatile by_address)(void) = library_entry;
    for (int i = 0; i < 3; i++)
        middle();
    sleeper();
    by_address();
}

static void twins(void) {
    twin();
    twin_call();
    twin_call();
}

static void *worker(void *unused) {
    for (int i = 0; i < 1000; i++)
        middle();
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void descend(long depth) { // NOLINT(misc-no-recursion)
    if (depth > 1)
        descend(depth - 1);
    else
        sleeper();
    leaf();
}

static void deep(void) {
    descend(strtol(arguments[0], NULL, 10));
}

static void right(int depth);

static void left(int depth) { // NOLINT(misc-no-recursion)
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
}

static void right(int depth) { // NOLINT(misc-no-recursion)
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
}

/* Each call has a path of its own. */
static void bushy(void) {
    left(12);
    sleeper();
}

static __attribute__((noinline)) void jumper(void) {
    longjmp(landing, 1);
}

static __attribute__((noinline)) void toward_jump(void) {
    jumper();
}

static __attribute__((noinline)) void after_jump(void) {
    volatile char larger_frame[600];
    larger_frame[sink & 1] = 0;
    sink += larger_frame[sink & 1];
}

static __attribute__((noinline)) void jumps(void) {
    for (volatile int i = 0; i < 2000; i++) {
        if (!setjmp(landing))
            toward_jump();
        else if (i % 2)
            after_jump();
    }
}

static void reload(void) {
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        if (!library)
            exit(1);
        void *entry = dlsym(library, "library_entry");
        printf("%p\n", entry);
        ((void (*)(void))entry)();
        dlclose(library);
    }
}

static void killed(void) {
    middle();
    raise(SIGKILL);
}

static void waiting(void) {
    middle();
    puts("ready");
    fflush(stdout);
    pause();
}

static void in_child(void) {
    middle();
}

static void forks(void) {
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            in_child();
            return;
        }
        wait(NULL);
    }
    middle();
}

static void execs(void) {
    twin();
    execv(arguments[0], arguments);
}

static void on_signal(int number) {
    (void)number;
    leaf();
}

/* The handler's stack lies above the frames that it interrupts. */
static void interrupted(void) {
    char room[1 << 17];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, &before);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    middle();
    sigaltstack(&before, NULL);
}

static UNSEEN void (*scene_find(const char *name))(void) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"plain", plain}, {"twins", twins}, {"threads", threads}, {"deep", deep},
        {"bushy", bushy}, {"jumps", jumps}, {"reload", reload},   {"killed", killed},
        {"forks", forks}, {"execs", execs}, {"waiting", waiting}, {"interrupted", interrupted},
    };
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(name, scenes[i].name) == 0)
            return scenes[i].play;
    exit(2);
}

int main(int argc, char **argv) {
    arguments = argv + 2;
    scene_find(argc > 1 ? argv[1] : "")();
    return 0;
}

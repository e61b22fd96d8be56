/* What has gone wrong under other samplers. Each scene exits 0 if nothing did, having used enough
 * CPU time in `busy` to be sampled. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static char **arguments;
static volatile sig_atomic_t received;

VISIBLE void busy(double ms) {
    BURN(ms);
}

static void count(int number) {
    (void)number;
    received++;
}

static void child_await(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *work(void *unused) {
    busy(100);
    return unused;
}

/* Ticks fall inside these calls, and on a busy thread beside them. */
static void blocking_calls(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    for (double end = cpu_ms() + 60; cpu_ms() < end;) {
        static struct pollfd none[1000];
        memset(none, -1, sizeof none);
        CHECK(ppoll(none, 1000, &(struct timespec){0, 20000}, NULL) == 0);
        CHECK(usleep(1) == 0);
    }
    pthread_join(thread, NULL);
}

/* Copying these page tables takes longer than a tick. */
static void slow_fork(void) {
    enum { PAGES = 60000 };
    char *memory =
        mmap(NULL, PAGES * 4096UL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * 4096UL, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page += 2) {
        memory[page * 4096] = 1;
        mprotect(memory + page * 4096, 4096, PROT_READ);
    }
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        child_await(child);
    }
    busy(60);
}

static int while_locked(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)file, (void)size, (void)unused;
    busy(60);
    return 1;
}

static void *load_again_and_again(void *unused) {
    for (double end = cpu_ms() + 60; cpu_ms() < end;)
        dlclose(dlopen("libm.so.6", RTLD_NOW));
    return unused;
}

static void loader_lock(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, load_again_and_again, NULL);
    dl_iterate_phdr(while_locked, NULL);
    pthread_join(thread, NULL);
}

static void reset_handlers(void) {
    unsigned long defaults[4] = {0};
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
        syscall(SYS_rt_sigaction, number, defaults, NULL, 8);
    }
    busy(60);
}

/* It gets its own profiling signals, and no others. */
static void own_signals(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, count);
    busy(60);
    CHECK(received == 0);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (received < 5)
        busy(10);
}

static void reads_signals(void) {
    sigset_t all, pending;
    struct signalfd_siginfo info;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    busy(60);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
    raise(SIGURG);
    CHECK(read(fd, &info, sizeof info) > 0 && info.ssi_signo == SIGURG);
}

/* The C library makes every thread change user by sending it the signal that the timers use. */
static void changes_ids(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    for (int i = 0; i < 20; i++) {
        CHECK(setgid(getgid()) == 0);
        busy(2);
    }
    pthread_join(thread, NULL);
}

static char *tiny_bottom;

/* It leaves less room than the kernel needs for a signal's frame. */
static void tiny_work(void) {
    volatile char *used = alloca((size_t)((char *)__builtin_frame_address(0) - tiny_bottom) - 400);
    *used = 0;
    busy(60);
    *used = 1;
}

static void *tiny_thread(void *unused) {
    tiny_work();
    return unused;
}

static void tiny_stacks(void) {
    const size_t page = (size_t)getpagesize(), size = 4 * page + (128 << 10);
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, page, PROT_NONE);
    tiny_bottom = memory + page;
    busy(0.1); /* the loader binds its calls now, while there is room */
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, tiny_bottom, size);
    CHECK(pthread_create(&thread, &attributes, tiny_thread, NULL) == 0);
    pthread_join(thread, NULL);
    ucontext_t here, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = tiny_bottom, .ss_size = page};
    coroutine.uc_link = &here;
    mprotect(tiny_bottom + page, page, PROT_NONE);
    makecontext(&coroutine, tiny_work, 0);
    swapcontext(&here, &coroutine);
}

static void on_own_stack(int number) {
    stack_t now;
    (void)number;
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    busy(30);
}

static void signal_stacks(void) {
    static char room[1 << 16];
    stack_t seen;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK},
              NULL);
    for (size_t size = 8192; size <= sizeof room; size *= 8) {
        CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
        CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = size}, NULL) == 0);
        raise(SIGUSR1);
        CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen) == 0);
        CHECK(seen.ss_sp == room && seen.ss_size == size && seen.ss_flags == 0);
    }
}

/* Many ticks fall inside exec, after which the signal has no handler for a while. */
static void execs(void) {
    if (cpu_ms() > 200) {
        busy(60);
        return;
    }
    execv("/proc/self/exe", arguments);
    CHECK(!"exec");
}

/* The filter kills for calls that only a sampler would make. It also binds the next program. */
static void sandbox(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_rt_sigreturn, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_timer_create, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_sigaltstack, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
    busy(60);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules}) == 0);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    execl("/proc/self/exe", "hazards", "state", (char *)NULL);
    CHECK(!"exec");
}

/* As a container's runtime does. It runs the rest of its arguments. */
static void without_perf(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    execv(arguments[2], arguments + 2);
    CHECK(!"exec");
}

/* Prints what a program can see of itself. */
static void state(void) {
    sigset_t mask;
    struct sigaction action;
    errno = EDOM;
    busy(60);
    CHECK(errno == EDOM);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0)
            printf("%d:%d:%d ", number, sigismember(&mask, number), action.sa_handler == SIG_DFL);
    printf("first descriptor %d\n", dup(0));
}

/* A stray write may land in the memory that all of the run's processes share. */
static void scribbles(void) {
    char line[512], *end;
    FILE *maps = fopen("/proc/self/maps", "r");
    busy(100);
    usleep(300000);
    while (maps && fgets(line, sizeof line, maps)) {
        unsigned long first = strtoul(line, &end, 16), last = strtoul(end + 1, NULL, 16), seed = 1;
        for (int round = 0; strstr(line, "samples.ring") && round < 20; round++) {
            busy(4);
            for (unsigned long at = first + 256; at < last && at < first + (1 << 18); at += 40)
                *(unsigned long *)at = seed = seed * 6364136223846793005 + 1; // NOLINT
        }
    }
    CHECK(maps && fclose(maps) == 0);
}

static pthread_barrier_t barrier;

static void *meet(void *unused) {
    pthread_barrier_wait(&barrier);
    return unused;
}

/* As many threads as the next argument says are alive at once. */
static void crowd(void) {
    unsigned wanted = (unsigned)strtoul(arguments[2], NULL, 10);
    pthread_t *threads = calloc(wanted, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&barrier, NULL, wanted + 1);
    for (unsigned i = 0; i < wanted; i++)
        CHECK(pthread_create(&threads[i], &attributes, meet, NULL) == 0);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < wanted; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    busy(60);
}

int main(int argc, char **argv) {
#define SCENE(name)                                                                                \
    { #name, name }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(blocking_calls), SCENE(slow_fork),   SCENE(loader_lock),
                  SCENE(reset_handlers), SCENE(own_signals), SCENE(reads_signals),
                  SCENE(changes_ids),    SCENE(tiny_stacks), SCENE(signal_stacks),
                  SCENE(execs),          SCENE(sandbox),     SCENE(without_perf),
                  SCENE(state),          SCENE(scribbles),   SCENE(crowd)};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}

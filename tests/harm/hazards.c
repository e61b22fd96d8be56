/* Things that ordinary programs do, and that a profiler inside them could disturb. Each prints what
 * it sees. main is not instrumented, so that a scene chooses when the first recorded call comes. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define UNRECORDED __attribute__((no_instrument_function))

static __attribute__((noinline)) void recorded_call(void) {
    __asm__ volatile("");
}

/* Long enough for a sampler to interrupt it many times. */
static void burn_ms(long length_ms) {
    struct timespec from, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
    do {
        for (int i = 0; i < 1000; i++)
            recorded_call();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - from.tv_sec) * 1000 + (now.tv_nsec - from.tv_nsec) / 1000000 <
             length_ms);
}

static UNRECORDED int pending_dlerror(void) {
    void *library = dlopen("libabsent.so", RTLD_NOW);
    recorded_call();
    const char *message = dlerror();
    printf("%d %s\n", library != NULL, message ? message : "no message");
    return 0;
}

static UNRECORDED int pending_errno(void) {
    errno = EDOM;
    recorded_call();
    burn_ms(20);
    printf("%d\n", errno == EDOM);
    return 0;
}

/* With no descriptor to spare, recording fails, and a profiler has something to complain of. */
static UNRECORDED int data_on_descriptor_2(void) {
    close(STDERR_FILENO);
    int data = open("data", O_WRONLY | O_CREAT, 0644);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    recorded_call();
    return data == STDERR_FILENO && write(data, "data\n", 5) == 5 ? 0 : 1;
}

static UNRECORDED int reuse_descriptors(void) {
    recorded_call();
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    int data = open("data", O_WRONLY | O_CREAT, 0644);
    for (int fd = data + 1; fd < 200; fd++)
        dup2(data, fd);
    burn_ms(30);
    printf("%d\n", data);
    return write(data, "data\n", 5) == 5 ? 0 : 1;
}

static UNRECORDED int lowest_descriptor(void) {
    burn_ms(20);
    int first = dup(STDOUT_FILENO);
    printf("%d %d\n", first, dup(STDOUT_FILENO));
    return 0;
}

/* The limit comes after recording has begun, and the program then uses most of it. */
static UNRECORDED int limit_address_space(void) {
    recorded_call();
    setrlimit(RLIMIT_AS, &(struct rlimit){400 << 20, 400 << 20});
    void *block = mmap(NULL, 300 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    burn_ms(10);
    printf("%d\n", block != MAP_FAILED);
    return 0;
}

static UNRECORDED void *burn_thread(void *unused) {
    burn_ms(40);
    return unused;
}

static UNRECORDED int uninterrupted_waits(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, burn_thread, NULL);
    int interrupted = 0;
    for (int i = 0; i < 10; i++) {
        burn_ms(2);
        interrupted += poll(NULL, 0, 2) != 0;
        interrupted += nanosleep(&(struct timespec){0, 2000000}, NULL) != 0;
    }
    pthread_join(thread, NULL);
    printf("%d interrupted\n", interrupted);
    return 0;
}

static UNRECORDED int reset_handlers(void) {
    recorded_call();
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    burn_ms(40);
    puts("alive");
    return 0;
}

static volatile sig_atomic_t ticks;

static UNRECORDED void tick(int number) {
    ticks += number == SIGPROF;
}

static UNRECORDED int own_profiling_timer(void) {
    signal(SIGPROF, tick);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 10000}}, NULL);
    while (!ticks)
        burn_ms(5);
    burn_ms(30);
    printf("%d tick\n", (int)ticks);
    return 0;
}

static UNRECORDED int small_stack(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)sysconf(_SC_THREAD_STACK_MIN));
    int failure = pthread_create(&thread, &attributes, burn_thread, NULL);
    printf("%d\n", failure ? failure : pthread_join(thread, NULL));
    return 0;
}

static UNRECORDED int crash(void) {
    burn_ms(10);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return raise(SIGSEGV);
}

UNRECORDED int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*play)(void);
    } scenes[] = {
        {"pending-dlerror", pending_dlerror},
        {"pending-errno", pending_errno},
        {"data-on-descriptor-2", data_on_descriptor_2},
        {"reuse-descriptors", reuse_descriptors},
        {"lowest-descriptor", lowest_descriptor},
        {"limit-address-space", limit_address_space},
        {"uninterrupted-waits", uninterrupted_waits},
        {"reset-handlers", reset_handlers},
        {"own-profiling-timer", own_profiling_timer},
        {"small-stack", small_stack},
        {"crash", crash},
    };
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            return scenes[i].play();
    return 2;
}

/* Things that a program may do and a profiler must put up with. Each argument names an action, and
 * they run in order. Only the first four functions are instrumented, so a test decides when the
 * recorder is first called. A failed check ends the program with status 99. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))
#define CHECK(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(99)))

enum { NOBODY = 65534, THREADS = 40 };

static __attribute__((noinline)) void work(void) {
    __asm__ volatile("");
}

static __attribute__((noinline)) size_t length_of(const char *text) {
    return strlen(text);
}

static void tiny_calls(void) {
    for (int i = 0; i < 2000000; i++)
        work();
}

static void allocations(void) {
    static void *volatile block;
    for (int i = 0; i < 300000; i++) {
        block = malloc(24);
        free(block);
    }
}

static UNSEEN void work_much(void) {
    for (int i = 0; i < 400000; i++)
        work();
}

static UNSEEN void stderr_reuse(void) {
    close(STDERR_FILENO);
    CHECK(open("data", O_WRONLY | O_CREAT, 0600) == STDERR_FILENO);
    CHECK(write(STDERR_FILENO, "data\n", 5) == 5);
}

static UNSEEN void output_folder_remove(void) {
    CHECK(rmdir("gone") == 0);
}

static UNSEEN void error_stays_pending(void) {
    CHECK(!dlopen("/absent/library.so", RTLD_NOW));
    work();
    const char *error = dlerror();
    CHECK(error && strstr(error, "/absent/library.so"));
    CHECK(!dlerror());
}

static UNSEEN void error_text_stays_valid(void) {
    CHECK(!dlopen("/absent/library.so", RTLD_NOW));
    const char *error = dlerror();
    CHECK(error && length_of(error) && strncmp(error, "/absent/library.so", 18) == 0);
}

static UNSEEN void no_error_appears(void) {
    work();
    CHECK(!dlerror());
}

/* Under a limit of 200 MB, three quarters of it must still be the program's. */
static UNSEEN void address_space_limit(void) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}) == 0);
    work_much();
    static void *volatile block;
    block = malloc(150 << 20);
    CHECK(block);
}

static UNSEEN void files_forbid(void) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
}

static UNSEEN void descriptors_forbid(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
}

static UNSEEN void become_nobody(void) {
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

static UNSEEN void root_change(void) {
    CHECK(chroot(".") == 0);
}

/* The child does the remaining actions, and the parent none. */
static UNSEEN void child_goes_on(void) {
    int status;
    pid_t child = fork();
    if (child == 0)
        return;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    exit(0);
}

static UNSEEN void *thread_work(void *all_alive) {
    work();
    pthread_barrier_wait(all_alive);
    return NULL;
}

static UNSEEN void threads_at_once(void) {
    pthread_t threads[THREADS];
    pthread_barrier_t all_alive;
    pthread_barrier_init(&all_alive, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, thread_work, &all_alive) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static const struct {
    const char *name;
    void (*run)(void);
} actions[] = {
    {"work", work},
    {"tiny-calls", tiny_calls},
    {"allocations", allocations},
    {"work-much", work_much},
    {"reuse-stderr", stderr_reuse},
    {"remove-folder", output_folder_remove},
    {"pending-error", error_stays_pending},
    {"held-error", error_text_stays_valid},
    {"no-error", no_error_appears},
    {"limit-memory", address_space_limit},
    {"no-files", files_forbid},
    {"no-descriptors", descriptors_forbid},
    {"setuid", become_nobody},
    {"chroot", root_change},
    {"fork", child_goes_on},
    {"threads", threads_at_once},
};

UNSEEN int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t at = 0;
        while (strcmp(actions[at].name, argv[i]) != 0)
            CHECK(++at < sizeof actions / sizeof *actions);
        actions[at].run();
    }
    return 0;
}

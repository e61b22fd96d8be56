/* Each way to allocate and free, in a function of its own. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KINDS = 10, MANY = 20000 };

static void *volatile kept[KINDS];
static void *many[2][MANY];

/* This runs before any library's constructor. */
static __attribute__((no_instrument_function)) void before_tracking(void) {
    kept[9] = malloc(7777);
}
static __attribute__((section(".preinit_array"), used)) void (*early)(void) = before_tracking;

static void with_malloc(void) {
    kept[0] = malloc(1001);
}

static void with_calloc(void) {
    kept[1] = calloc(3, 11);
}

static void with_realloc(void) {
    kept[0] = realloc(kept[0], 3 << 20);
}

static void with_reallocarray(void) {
    kept[1] = reallocarray(kept[1], 2, 63);
}

static void with_alignment(void) {
    void *block = NULL;
    kept[2] = aligned_alloc(64, 128);
    kept[3] = memalign(256, 200);
    kept[4] = posix_memalign(&block, 32, 30) == 0 ? block : NULL;
    kept[5] = valloc(4000);
    kept[6] = pvalloc(4096);
}

static void with_strdup(void) {
    kept[7] = strdup("seven..");
}

static void with_refusal(void) {
    volatile size_t too_much = SIZE_MAX / 2;
    errno = 0;
    if (reallocarray(kept[1], too_much, 4) || errno != ENOMEM || realloc(kept[1], too_much))
        exit(1);
}

static void with_a_peak(void) {
    for (int i = 0; i < 10; i++)
        free(malloc(500));
}

static void frees_early_block(void) {
    free(kept[9]);
}

static void *frees_elsewhere(void *unused) {
    for (int i = 0; i < 8; i++)
        free(kept[i]);
    return unused;
}

static void frees_inherited(void) {
    free(kept[0]);
}

static void *fills(void *list) {
    for (size_t i = 0; i < MANY; i++)
        ((void **)list)[i] = malloc(i % 400 + 1);
    return NULL;
}

static void *empties(void *list) {
    for (size_t i = 0; i < MANY; i++)
        free(((void **)list)[i]);
    return NULL;
}

static void on_two_threads(void *(*job)(void *)) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, job, many[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    pthread_t thread;
    with_malloc();
    with_calloc();
    with_realloc();
    with_reallocarray();
    with_alignment();
    with_strdup();
    with_refusal();
    with_a_peak();
    frees_early_block();
    if (fork() == 0) {
        frees_inherited();
        _exit(0);
    }
    wait(NULL);
    pthread_create(&thread, NULL, frees_elsewhere, NULL);
    pthread_join(thread, NULL);
    on_two_threads(fills);
    on_two_threads(empties);
    return 0;
}

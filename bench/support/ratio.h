/* Timing a loop against the floor of any profiler: two reads of the time stamp counter. */
#ifndef BENCH_SUPPORT_RATIO_H
#define BENCH_SUPPORT_RATIO_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/os/cpu_basics.h"
#include "scopetab/device.h"

/* Does the measured thing `count` times. */
typedef void Loop(size_t count);

enum { RATIO_ROUNDS = 101, RATIO_COUNT = 20000 };

typedef struct Ratio {
    Loop *loop;
    pthread_barrier_t *barrier;
    double ratio, floor_ns;
} Ratio;

static NOINLINE void ratio_floor(size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t start = cpu_ticks(), end = cpu_ticks();
        __asm__ volatile("" : : "r"(start), "r"(end));
    }
}

static inline double ratio_time_ns(Loop *loop) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC_RAW, &start);
    loop(RATIO_COUNT);
    clock_gettime(CLOCK_MONOTONIC_RAW, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           RATIO_COUNT;
}

static inline int ratio_compare(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Short rounds of the two take turns, so that both see the same clock speed; the median drops the
 * rounds that were interrupted. */
static inline void *ratio_thread(void *argument) {
    Ratio *result = argument;
    double ratios[RATIO_ROUNDS], floors_ns[RATIO_ROUNDS];
    result->loop(RATIO_COUNT);
    pthread_barrier_wait(result->barrier);
    for (int i = 0; i < RATIO_ROUNDS; i++) {
        floors_ns[i] = ratio_time_ns(ratio_floor);
        ratios[i] = ratio_time_ns(result->loop) / floors_ns[i];
    }
    qsort(ratios, RATIO_ROUNDS, sizeof *ratios, ratio_compare);
    qsort(floors_ns, RATIO_ROUNDS, sizeof *floors_ns, ratio_compare);
    result->ratio = ratios[RATIO_ROUNDS / 2];
    result->floor_ns = floors_ns[RATIO_ROUNDS / 2];
    return NULL;
}

/* The worse result of one or two threads that run the loop at once. */
static inline Ratio ratio_measure(Loop *loop, unsigned threads) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, threads);
    Ratio own = {.loop = loop, .barrier = &barrier}, other = own;
    pthread_t second;
    if (threads > 1 && pthread_create(&second, NULL, ratio_thread, &other) != 0)
        abort();
    ratio_thread(&own);
    if (threads > 1)
        pthread_join(second, NULL);
    pthread_barrier_destroy(&barrier);
    own.barrier = other.barrier = NULL;
    return other.ratio > own.ratio ? other : own;
}

static inline void ratio_heading(const char *title) {
    printf("%-44s %9s %9s %9s %9s\n", title, "1 thread", "2 threads", "target", "floor");
}

/* One line, for one and for two threads. A target of 0 is none. */
static inline void ratio_report(const char *name, Loop *loop, double target) {
    Ratio one = ratio_measure(loop, 1), two = ratio_measure(loop, 2);
    printf("%-44s %8.2fx %8.2fx ", name, one.ratio, two.ratio);
    if (target > 0)
        printf("%8.2fx", target);
    else
        printf("%9s", "-");
    printf(" %6.1f ns%s\n", one.floor_ns,
           target > 0 && (one.ratio > target || two.ratio > target) ? "  MISSED" : "");
    fflush(stdout);
}

#endif

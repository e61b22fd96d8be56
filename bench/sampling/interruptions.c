/* What sampling takes from a busy thread, which is too little to see in a program's total time.
 *
 * Under `scopetab run`, the thread adds up the gaps in its own readings of the clock, in short
 * windows. It blocks the sampler's signal in every other window, and prints the median difference
 * as a percentage. The argument is the stack's size in kilobytes, all of which a sample copies. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SAMPLE_SIGNAL 33
#define PAIRS 101
#define WINDOW_S 0.016
#define SHORTEST_S 1e-6
#define LONGEST_S 200e-6 /* a longer gap is another process's turn on the CPU */

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double window_measure(int how) {
    uint64_t mask = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    syscall(SYS_rt_sigprocmask, how, &mask, NULL, sizeof mask);
    double running_s = 0, interrupted_s = 0;
    for (double last_s = now_s(); running_s < WINDOW_S;) {
        double gap_s = now_s() - last_s;
        last_s += gap_s;
        running_s += gap_s < LONGEST_S ? gap_s : 0;
        interrupted_s += gap_s > SHORTEST_S && gap_s < LONGEST_S ? gap_s : 0;
    }
    return interrupted_s / running_s;
}

static int share_compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    volatile char stack[argc > 1 ? strtoul(argv[1], NULL, 10) * 1024 + 1 : 1];
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 0;
    double differences[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        double unsampled = window_measure(SIG_BLOCK);
        differences[i] = window_measure(SIG_UNBLOCK) - unsampled;
    }
    qsort(differences, PAIRS, sizeof *differences, share_compare);
    printf("%.2f\n", 100 * differences[PAIRS / 2]);
    return stack[0];
}

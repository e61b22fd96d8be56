/* How much of a busy thread's time is taken by interruptions. Under `scopetab run`, the increase is
 * what sampling costs the thread itself: far too little to see in a program's total time.
 *
 * The argument is the size of the stack in kilobytes, all of which each sample copies. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SECONDS 1.5
#define SHORTEST_S 0.5e-6
#define LONGEST_S 200e-6 /* a longer gap is another process's turn on the CPU */

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    volatile char stack[argc > 1 ? strtoul(argv[1], NULL, 10) * 1024 + 1 : 1];
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 0;
    double running_s = 0, interrupted_s = 0;
    for (double last_s = now_s(); running_s < SECONDS;) {
        double gap_s = now_s() - last_s;
        last_s += gap_s;
        running_s += gap_s < LONGEST_S ? gap_s : 0;
        interrupted_s += gap_s > SHORTEST_S && gap_s < LONGEST_S ? gap_s : 0;
    }
    printf("%f\n", 100 * interrupted_s / running_s);
    return 0;
}

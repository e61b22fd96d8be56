/* OpenMP regions of each kind, as a program or as a plug-in. It gives 0 if their sums are right. */
#include <omp.h>
#include <scopetab/scopetab.h>
#include <time.h>

static long clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) void burn(long time_ms) {
    long end_us = clock_us(CLOCK_THREAD_CPUTIME_ID) + time_ms * 1000;
    while (clock_us(CLOCK_THREAD_CPUTIME_ID) < end_us)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

__attribute__((noinline)) int uneven(void) {
    SCTAB_SCOPE("uneven");
    int members = 0;
#pragma omp parallel num_threads(3) reduction(+ : members)
    {
        burn(omp_get_thread_num() == 1 ? 240 : 40);
        members++;
    }
    return members != 3;
}

static int other_kinds(void) {
    SCTAB_SCOPE("kinds");
    long sum = 0, cells[100] = {0};
#pragma omp parallel for num_threads(2) schedule(dynamic, 7)
    for (int i = 3; i < 100; i += 2)
        cells[i] += 1;
#pragma omp parallel for num_threads(2) schedule(runtime)
    for (int i = 0; i < 100; i++)
        cells[i] += 2;
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        cells[0] += 100;
#pragma omp section
        cells[1] += 200;
    }
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 1000;
    }
    for (int i = 0; i < 100; i++)
        sum += cells[i];
    return sum != 49 + 200 + 300 + 2000;
}

#define EACH_8(use, x)                                                                             \
    use(x##0) use(x##1) use(x##2) use(x##3) use(x##4) use(x##5) use(x##6) use(x##7)
#define EACH_24(use, x) EACH_8(use, x##a) EACH_8(use, x##b) EACH_8(use, x##c)
#define EACH_72(use) EACH_24(use, a) EACH_24(use, b) EACH_24(use, c)
#define DECLARE(name) int name = 0;
#define RAISE(name) name++;
#define ADD(name) sum += (name);

/* clang passes each shared variable as an argument of its own. */
static int many_variables(void) {
    SCTAB_SCOPE("variables");
    int sum = 0;
    EACH_72(DECLARE)
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        EACH_72(RAISE)
    }
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        EACH_24(RAISE, a)
    }
    EACH_72(ADD)
    return sum != 72 + 24;
}

int regions_run(void) {
    return uneven() + other_kinds() + many_variables();
}

int main(void) {
    return regions_run();
}

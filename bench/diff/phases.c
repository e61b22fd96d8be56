/* The harder workload for `scopetab diff`: three phases of a few calls, each call about as long as
 * a time slice, so that a busy machine stretches whole calls. With the name of a phase as its
 * argument, that phase does a fifth more work. */
#include <scopetab/scopetab.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint64_t state = 1;

static void work(uint64_t rounds) {
    for (uint64_t i = 0; i < rounds; i++)
        state = (state ^ state >> 29) * 6364136223846793005U + i;
}

static const struct {
    const char *name;
    int calls;
    uint64_t rounds;
} phases[] = {{"load", 1, 10000000}, {"checksum", 12, 3000000}, {"store", 6, 2000000}};

int main(int argc, char **argv) {
    SCTAB_SCOPE("job");
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        uint64_t fifths = argc > 1 && strcmp(argv[1], phases[i].name) == 0 ? 6 : 5;
        for (int call = 0; call < phases[i].calls; call++) {
            sctab_begin(phases[i].name);
            work(phases[i].rounds / 5 * fifths);
            sctab_end();
        }
    }
    printf("%llu\n", (unsigned long long)state);
    return 0;
}

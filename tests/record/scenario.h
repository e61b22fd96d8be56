/* The command-line tests' program: its first argument names what it does. */
#ifndef TESTS_RECORD_SCENARIO_H
#define TESTS_RECORD_SCENARIO_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <scopetab/scopetab.h>

/* `argument` is the program's second, or "". */
typedef struct Scenario {
    const char *name;
    void (*run)(const char *argument);
} Scenario;

/* Each ends with a NULL name. */
extern const Scenario life_scenarios[], load_scenarios[];

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "failed: %s (%s)\n", #condition, sctab_error()), _exit(99)))

static inline void repeat(const char *name, long calls) {
    for (long i = 0; i < calls; i++) {
        sctab_begin(name);
        sctab_end();
    }
}

#endif

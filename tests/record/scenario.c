/* Runs the scenario that the command line names. */
#include "scenario.h"

static int want_hooks(void) {
    return getenv("SCENARIO_HOOKS") != NULL;
}

static void at_exit(void) {
    SCTAB_FUNCTION();
}

__attribute__((constructor)) static void constructor(void) {
    if (want_hooks()) {
        SCTAB_FUNCTION();
        CHECK(atexit(at_exit) == 0);
    }
}

__attribute__((destructor)) static void destructor(void) {
    if (want_hooks()) {
        SCTAB_FUNCTION();
    }
}

int main(int argc, char **argv) {
    const Scenario *lists[] = {life_scenarios, load_scenarios};
    for (size_t i = 0; argc > 1 && i < sizeof lists / sizeof *lists; i++) {
        for (const Scenario *scenario = lists[i]; scenario->name; scenario++) {
            if (strcmp(scenario->name, argv[1]) == 0) {
                scenario->run(argc > 2 ? argv[2] : "");
                return 0;
            }
        }
    }
    return 98;
}

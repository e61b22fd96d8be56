/* What a scope costs, through the shared library with statistics on, and what memory it takes. */
#include <string.h>
#include <unistd.h>

#include "support/ratio.h"

enum { CHILDREN = 64, ORDER = 1 << 16 };

static char names[CHILDREN][16];
static sctab_site sites[CHILDREN];
static uint8_t order[ORDER]; /* too long for a branch predictor to learn */

static NOINLINE void empty_scopes(size_t count) {
    for (size_t i = 0; i < count; i++) {
        SCTAB_SCOPE("empty");
    }
}

static NOINLINE void random_children(size_t count) {
    SCTAB_SCOPE("parent");
    static __thread size_t offset;
    size_t first = offset += count;
    for (size_t i = 0; i < count; i++) {
        unsigned child = order[(first + i) % ORDER];
        sctab_scope_end(SCTAB_RECORDING() ? sctab_scope_begin(&sites[child], names[child]) : 0);
    }
}

static NOINLINE void string_scopes(size_t count) {
    for (size_t i = 0; i < count; i++) {
        sctab_begin(names[0]);
        sctab_end();
    }
}

static void start(uint32_t flags, const char *output) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = flags;
    options.output = output;
    if (sctab_start(&options) != 0) {
        fprintf(stderr, "%s\n", sctab_error());
        exit(1);
    }
}

static void measure(const char *name, Loop *loop, uint32_t flags, const char *output,
                    double target) {
    start(flags, output);
    ratio_report(name, loop, target);
    sctab_reset(); /* spares writing millions of events */
    sctab_stop();
}

/* The resident pages that are not those of files, such as code. */
static double resident_bytes(void) {
    char line[256];
    double kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "RssShmem:", 9) == 0)
            kilobytes += strtod(strchr(line, ':') + 1, NULL);
    if (status)
        fclose(status);
    return kilobytes * 1024;
}

static void memory_report(size_t many) {
    enum { FEW = 1000000 };
    start(SCTAB_TIMELINE, NULL);
    empty_scopes(1);
    double before = resident_bytes();
    empty_scopes(10 * (size_t)FEW);
    printf("Timeline: %.1f bytes a scope (target: at most 16)\n",
           (resident_bytes() - before) / 10 / FEW);
    sctab_stop();
    start(0, NULL);
    empty_scopes(FEW);
    before = resident_bytes();
    empty_scopes(many - FEW);
    double after = resident_bytes();
    printf("Memory after 10^6 scopes: %.0f KB; after %.0e: %.0f KB (target: the same)\n",
           before / 1024, (double)many, after / 1024);
    sctab_stop();
}

static void split_report(void) {
    enum { COUNT = 2000000 };
    start(0, NULL);
    {
        SCTAB_SCOPE("parent");
        empty_scopes(COUNT);
    }
    sctab_table *table = sctab_query(NULL, "--view tree");
    printf("An empty scope adds %.1f ns to its own time and %.1f ns to its parent's self time\n",
           (double)sctab_table_integer(table, 1, "self_cpu_ns") / COUNT,
           (double)sctab_table_integer(table, 0, "self_cpu_ns") / COUNT);
    sctab_table_free(table);
    sctab_stop();
}

/* With an argument, it leaves out the half minute that 10^9 scopes take. */
int main(int argc, char **argv) {
    (void)argv;
    uint64_t seed = 1;
    for (int i = 0; i < CHILDREN; i++)
        snprintf(names[i], sizeof names[i], "child %d", i);
    for (int i = 0; i < ORDER; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        order[i] = (uint8_t)(seed >> 58);
    }
    ratio_heading("Recording, against two counter reads");
    ratio_report("A scope macro, not recording", empty_scopes, 0.1);
    /* With an output the spool is a shared file, as under `scopetab run`. */
    measure("Empty scope", empty_scopes, 0, "/dev/null", 1.25);
    measure("64 children in random order", random_children, 0, "/dev/null", 1.4);
    measure("Empty scope with a timeline", empty_scopes, SCTAB_TIMELINE, "/dev/null", 1.6);
    measure("sctab_begin and sctab_end", string_scopes, 0, "/dev/null", 0);
    measure("Empty scope without statistics", empty_scopes, SCTAB_NO_STATISTICS, "/dev/null", 0);
    split_report();
    memory_report(argc > 1 ? 2000000 : 1000000000);
    return 0;
}

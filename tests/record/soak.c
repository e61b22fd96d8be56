/* Threads come and go for so many seconds while snapshots are taken. Memory must stay flat and
 * every count exact. */
#include "scenario.h"

#include <scopetab/device.h>

enum { THREADS = 6, CALLS = 200, ALLOWED_GROWTH_KB = 2048 };

static long resident_kb(void) {
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    fclose(status);
    return kilobytes;
}

static void *work(void *span) {
    SCTAB_SCOPE("thread");
    for (int i = 0; i < CALLS; i++) {
        SCTAB_SCOPE("outer");
        sctab_allocated(SCTAB_HOST, 16);
        repeat("inner", 5);
        sctab_freed(SCTAB_HOST, 16);
    }
    sctab_async_end(*(sctab_async *)span);
    return NULL;
}

static int64_t calls_of(const char *name) {
    char options[64];
    snprintf(options, sizeof options, "--filter %s", name);
    sctab_table *table = sctab_query(NULL, options);
    CHECK(table);
    int64_t calls = sctab_table_integer(table, 0, "calls");
    sctab_table_free(table);
    return calls;
}

static void batch_run(int64_t threads_before) {
    pthread_t threads[THREADS];
    sctab_async spans[THREADS];
    for (int i = 0; i < THREADS; i++) {
        spans[i] = sctab_async_begin("span");
        CHECK(pthread_create(&threads[i], NULL, work, &spans[i]) == 0);
    }
    int64_t meanwhile = calls_of("outer");
    CHECK(meanwhile >= threads_before * CALLS && meanwhile <= (threads_before + THREADS) * CALLS);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && sctab_start(NULL) == 0);
    uint64_t length_ns = strtoull(argv[1], NULL, 10) * 1000000000, start_ns = sctab_now_ns();
    int64_t threads = 0;
    long settled_kb = 0;
    while (!settled_kb || sctab_now_ns() - start_ns < length_ns) {
        batch_run(threads);
        threads += THREADS;
        /* By then the threads that keep trees of their own have all been. */
        if (!settled_kb && threads > 1000 && sctab_now_ns() - start_ns > length_ns / 10)
            settled_kb = resident_kb();
    }
    long last_kb = resident_kb();
    printf("%lld threads, %lld scopes, %lld snapshots; resident %ld KB after a tenth, %ld KB at "
           "the end\n",
           (long long)threads, (long long)threads * (1 + 6 * CALLS), (long long)threads / THREADS,
           settled_kb, last_kb);
    CHECK(calls_of("thread") == threads && calls_of("span") == threads);
    CHECK(calls_of("outer") == threads * CALLS && calls_of("inner") == threads * CALLS * 5);
    CHECK(last_kb - settled_kb < ALLOWED_GROWTH_KB);
    return 0;
}

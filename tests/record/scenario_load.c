/* Many threads, names and levels; signal handlers; and sessions that change under busy threads. */
#include "scenario.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

/* The bytes that the spools of this run take on their device. */
static void print_spool_bytes(void) {
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*/*.spool", getenv("SCOPETAB_SPOOL_DIR"));
    struct stat status;
    CHECK(glob(pattern, 0, NULL, &found) == 0 && stat(found.gl_pathv[0], &status) == 0);
    globfree(&found);
    printf("%lld\n", (long long)status.st_blocks * 512);
}

static void *short_work(void *unused) {
    SCTAB_SCOPE("thread");
    repeat("work", 3);
    return unused;
}

static void many_threads(const char *argument) {
    (void)argument;
    for (int batch = 0; batch < 1000; batch++) {
        pthread_t threads[10];
        for (int i = 0; i < 10; i++)
            CHECK(pthread_create(&threads[i], NULL, short_work, NULL) == 0);
        for (int i = 0; i < 10; i++)
            pthread_join(threads[i], NULL);
    }
    print_spool_bytes();
}

/* As deep as a recursion of 100,000 calls, without the stack that sanitizers would need for it. */
static void deep(const char *style) {
    enum { LEVELS = 100000 };
    static sctab_token tokens[LEVELS];
    int blocks = strcmp(style, "blocks") == 0;
    for (int i = 0; i < LEVELS; i++)
        blocks ? (void)(tokens[i] = sctab_scope_begin(NULL, "level")) : sctab_begin("level");
    for (int i = LEVELS; i-- > 0;)
        blocks ? sctab_scope_end(tokens[i]) : sctab_end();
    repeat("after", 1);
    print_spool_bytes();
}

static void many_names(const char *argument) {
    (void)argument;
    for (int i = 0; i < 1000000; i++) {
        char name[32];
        snprintf(name, sizeof name, "request %d", i);
        repeat(name, 1);
    }
    print_spool_bytes();
}

static void fill_then_names(const char *path) {
    static const char zeros[4096];
    repeat("work", 1);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 1000 && write(fd, zeros, sizeof zeros) > 0; i++) {
    }
    many_names("");
    repeat("work", 1);
}

static atomic_long handled;
static sigjmp_buf landing;

static void handle_with_scope(int number) {
    (void)number;
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): that this is safe is what is tested
    repeat("handler", 1);
    handled++;
}

static void handle_with_jump(int number) {
    (void)number;
    handled++;
    siglongjmp(landing, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static void alarms_set(void (*handler)(int), long interval_us) {
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, interval_us}}, NULL) ==
          0);
}

static void signal_scopes(const char *argument) {
    (void)argument;
    long calls = 0;
    alarms_set(handle_with_scope, 100);
    for (; handled < 2000; calls += 100)
        repeat("work", 100);
    alarms_set(SIG_IGN, 0);
    printf("%ld %ld\n", calls, (long)handled);
}

/* Most of the jumps leave from inside the recorder. */
static void signal_jumps(const char *argument) {
    (void)argument;
    sctab_token outer = sctab_scope_begin(NULL, "outer");
    if (!sigsetjmp(landing, 1))
        alarms_set(handle_with_jump, 200);
    while (handled < 200)
        repeat("work", 100);
    alarms_set(SIG_IGN, 0);
    sctab_scope_end(outer);
    repeat("after", 1000);
}

static atomic_int finished;

static void *busy_work(void *calls) {
    while (!finished) {
        SCTAB_SCOPE("outer");
        for (int i = 0; i < 10; i++) {
            SCTAB_SCOPE("inner");
            sctab_allocated(SCTAB_HOST, 8);
        }
        ++*(long *)calls;
    }
    return NULL;
}

static void check_snapshot(long *reached, int one_root) {
    sctab_table *table = sctab_query(NULL, "--columns stats");
    CHECK(table);
    int64_t sum_ns = 0;
    for (size_t row = 0; row < sctab_table_rows(table); row++) {
        CHECK(sctab_table_integer(table, row, "self_cpu_ns") >= 0);
        sum_ns += sctab_table_integer(table, row, "self_cpu_ns");
    }
    CHECK(!one_root || !sum_ns || sum_ns == sctab_table_integer(table, 0, "cpu_total_ns"));
    CHECK(sum_ns <= 2 * sctab_table_integer(table, SCTAB_TOTALS, "wall_ns") + 10);
    *reached += sum_ns > 0;
    sctab_table_free(table);
}

/* Snapshots under two busy threads; with an argument, every kind of change to the session too. */
static void snapshots(const char *changes) {
    pthread_t threads[2];
    long calls[2] = {0, 0}, reached = 0;
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_TIMELINE;
    options.max_timeline_bytes = 1 << 16;
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, busy_work, &calls[i]) == 0);
    CHECK(!*changes || sctab_start(&options) == 0);
    while (reached < 100) {
        usleep(100);
        check_snapshot(&reached, !*changes);
        CHECK(!*changes || (sctab_pause() == 0 && sctab_resume() == 0 && sctab_reset() == 0 &&
                            sctab_stop() == 0 && sctab_start(&options) == 0));
    }
    finished = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", calls[0] + calls[1]);
}

static void *counted_work(void *count) {
    for (;; __atomic_fetch_add((uint64_t *)count, 1, __ATOMIC_SEQ_CST)) {
        SCTAB_SCOPE("work");
    }
    return NULL;
}

/* Two threads count their finished calls in a file, until the program is killed. */
static void counted(const char *path) {
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && ftruncate(fd, 128) == 0);
    uint64_t *counts = mmap(NULL, 128, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    pthread_t thread;
    CHECK(counts != MAP_FAILED && pthread_create(&thread, NULL, counted_work, counts + 8) == 0);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    counted_work(counts);
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Prints times that the scope's own must lie between. */
static void bracketed(const char *argument) {
    (void)argument;
    int64_t outside_ns = -now_ns(), inside_ns;
    {
        SCTAB_SCOPE("sleep");
        inside_ns = -now_ns();
        usleep(20000);
        inside_ns += now_ns();
    }
    outside_ns += now_ns();
    printf("%lld %lld\n", (long long)inside_ns, (long long)outside_ns);
}

const Scenario load_scenarios[] = {
    {"threads", many_threads},
    {"deep", deep},
    {"names", many_names},
    {"signal-scopes", signal_scopes},
    {"signal-jumps", signal_jumps},
    {"snapshots", snapshots},
    {"counted", counted},
    {"bracketed", bracketed},
    {"fill-then-names", fill_then_names},
    {NULL, NULL},
};

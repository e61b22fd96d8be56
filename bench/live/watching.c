/* What `scopetab top` costs the job that it watches, and what --keep-last costs beside --timeline.
 *
 * The job does nothing but scopes, so it is the worst case. Rounds with the watcher running and
 * stopped take turns, and the watcher reads as often as it allows itself, many times a second. */
#include <fcntl.h>
#include <scopetab/scopetab.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/ratio.h"

enum { PARENTS = 40, CHILDREN = 50, ROUNDS = 101, PASSES = 300, READS = 20 };

static char names[CHILDREN][16];

static double thread_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The CPU time of one scope, over 2,040 call paths. */
static double scope_cost_ns(void) {
    double start_ns = thread_time_ns();
    for (int pass = 0; pass < PASSES; pass++) {
        for (int parent = 0; parent < PARENTS; parent++) {
            sctab_begin(names[parent]);
            for (int child = 0; child < CHILDREN; child++) {
                sctab_begin(names[child]);
                sctab_end();
            }
            sctab_end();
        }
    }
    return (thread_time_ns() - start_ns) / (PASSES * PARENTS * (CHILDREN + 1));
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ratio_compare);
    return values[ROUNDS / 2];
}

static pid_t watcher_start(const char *command, int reads) {
    char pid[16], count[16];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    snprintf(count, sizeof count, "%d", reads);
    pid_t watcher = fork();
    if (watcher == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execl(command, command, "top", pid, "--interval", "10ms", "-n", count, NULL);
        _exit(127);
    }
    return watcher;
}

static bool watching_measure(const char *command) {
    double ratios[ROUNDS], alone_ns[ROUNDS];
    pid_t watcher = watcher_start(command, 1000000);
    for (int round = 0; round < ROUNDS; round++) {
        kill(watcher, SIGSTOP);
        alone_ns[round] = scope_cost_ns();
        kill(watcher, SIGCONT);
        ratios[round] = scope_cost_ns() / alone_ns[round];
    }
    int status;
    kill(watcher, SIGKILL);
    if (waitpid(watcher, &status, 0) < 0 || !WIFSIGNALED(status))
        return false;
    printf("a scope, watched: %.3f x unwatched (%.1f ns)\n", median(ratios), median(alone_ns));
    struct rusage usage;
    watcher = watcher_start(command, READS);
    while (wait4(watcher, &status, WNOHANG, &usage) == 0)
        scope_cost_ns();
    double used_ms = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
    printf("top's own CPU time for one table: %.1f ms\n", used_ms / READS);
    return status == 0;
}

/* The first pass makes the call paths, and takes the ring once round. */
static double session_cost_ns(uint32_t flags, uint64_t keep_last_ns) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = flags;
    options.keep_last_ns = keep_last_ns;
    sctab_start(&options);
    scope_cost_ns();
    double cost_ns = scope_cost_ns();
    sctab_stop();
    return cost_ns;
}

static void ring_measure(void) {
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = session_cost_ns(0, 10000000) / session_cost_ns(SCTAB_TIMELINE, 0);
    printf("a scope with --keep-last: %.3f x with --timeline\n", median(ratios));
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: bench_watching SCOPETAB\n", stderr);
        return 2;
    }
    for (int i = 0; i < CHILDREN; i++)
        snprintf(names[i], sizeof names[i], "scope %d", i);
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.output = "/dev/null";
    if (sctab_start(&options) != 0 || !watching_measure(argv[1]) || sctab_stop() != 0) {
        fprintf(stderr, "could not record and watch: %s\n", sctab_error());
        return 1;
    }
    ring_measure();
    return 0;
}

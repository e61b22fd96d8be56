/* scopetab top: the last few seconds of a running job, on a screen or as a table for each interval.
 */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/live/display.h"
#include "cli/show.h"
#include "view/samples.h"

#define SECOND_NS UINT64_C(1000000000)

typedef struct Top {
    uint64_t interval_ns, window_ns, count;
    ReportOptions options;
    Job job;
    Recent recent;
    uint64_t due_ns; /* of the next snapshot */
} Top;

static const Option own_options[] = {
    {"interval", "TIME", "How often to read the job (1s)",
     OPTION_FIELD(Top, interval_ns, option_duration), .common = true},
    {"window", "TIME", "How far back each table looks (5s on a screen, otherwise one interval)",
     OPTION_FIELD(Top, window_ns, option_duration), .common = true},
    {"count", "N", "Print N tables and stop, on a terminal too",
     OPTION_FIELD(Top, count, option_size64), .letter = 'n', .common = true},
    {0},
};

static const CommandLine command_line = {
    .command = "top",
    .usage =
        "Usage: scopetab top [OPTION...] [PID]\n\n"
        "Shows the last few seconds of a job that `scopetab run` or SCOPETAB_OUTPUT is recording,\n"
        "without slowing it. PID is any of its processes; without one, top finds your jobs.\n"
        "On a terminal, ? lists the keys. Otherwise it prints a table for each interval.\n",
    .epilogue = "Examples:\n"
                "  scopetab top\n"
                "  scopetab top 4242 --interval 10s --format json >> rates.json\n",
    .own = own_options,
    .taken =
        "view format sort limit filter columns samples group-by name depth min-share percent-of "
        "time-unit width",
};

/* Reading a very large job is put off, so that it takes at most a fifth of a core from the job. */
static bool top_update(Top *top, Error *error) {
    uint64_t began_ns = clock_raw_ns();
    bool ok = recent_update(&top->recent, error);
    top->due_ns = began_ns + max_u64(top->interval_ns, 5 * (clock_raw_ns() - began_ns));
    return ok;
}

static uint64_t time_left_ns(const Top *top) {
    return top->due_ns - min_u64(top->due_ns, clock_raw_ns());
}

/* A job that ends is no failure of ours. */
static int failure_report(const Top *top, const Error *error) {
    if (job_is_running(&top->job))
        return cli_fail("%s", error->message);
    cli_say("the job has ended");
    return EXIT_DONE;
}

static int table_print(const Top *top, RowSource source, bool with_warnings) {
    Rates rates;
    Error error;
    bool built = rates_build(&rates, &top->recent, &top->options, source, &error);
    if (!with_warnings)
        rates.report.table.warnings.count = 0;
    int status = built ? show_report(&rates.report, (Destination){.stream = stdout})
                 : rates.report.table.misused ? cli_usage("top", "%s", error.message)
                                              : cli_fail("%s", error.message);
    report_free(&rates.report);
    return status;
}

/* Text gets a heading, and the samples after the scopes. Other formats get one document. */
static int interval_print(const Top *top) {
    RowSource source = source_choose(&top->recent, &top->options);
    if (strcmp(top->options.format, "table") != 0)
        return table_print(top, source, true);
    char clock[16];
    struct tm local;
    strftime(clock, sizeof clock, "%H:%M:%S", localtime_r(&(time_t){time(NULL)}, &local));
    printf("== %s, the last %.1fs ==\n", clock, (double)top->recent.length_ns / 1e9);
    int status = table_print(top, source, true);
    if (status == EXIT_DONE && source == ROWS_OF_SCOPES && !top->options.name &&
        samples_on_offer(top->recent.profile, &top->options)) {
        putchar('\n');
        status = table_print(top, ROWS_OF_CPU, false);
    }
    putchar('\n');
    fflush(stdout);
    return status;
}

static int top_print(Top *top) {
    Error error;
    int status = EXIT_DONE;
    if (!top_update(top, &error))
        return cli_fail("%s", error.message);
    /* The stream's error stays set once the reader of a pipe has gone. */
    for (uint64_t printed = 0;
         status == EXIT_DONE && !ferror(stdout) && (!top->count || printed < top->count);
         printed++) {
        /* In short sleeps, to notice the job's end soon. */
        for (uint64_t left_ns; (left_ns = time_left_ns(top)) && job_is_running(&top->job);)
            nanosleep(&(struct timespec){0, (long)min_u64(left_ns, SECOND_NS / 2)}, NULL);
        if (!top_update(top, &error))
            return failure_report(top, &error);
        status = interval_print(top);
    }
    return status;
}

/* False if it ended because the job could not be read. */
static bool display_run(Top *top, Display *display, Error *error) {
    if (!top_update(top, error))
        return false;
    display_start(display, &top->recent, &top->options);
    for (;;) {
        display_draw(display);
        int key = screen_key(&display->screen, display->paused ? UINT64_MAX : time_left_ns(top));
        if (!display_press(display, key))
            return true;
        if (!display->paused && !time_left_ns(top) && !top_update(top, error))
            return false;
    }
}

static int top_show(Top *top, bool must_pick) {
    Display display = {0};
    Error error;
    top->recent.window_ns = top->window_ns ? top->window_ns : 5 * SECOND_NS;
    if (!screen_open(&display.screen, &error))
        return cli_fail("%s", error.message);
    bool left =
        (must_pick && !job_pick(&display.screen, &top->job)) || display_run(top, &display, &error);
    screen_close(&display.screen);
    display_free(&display);
    if (display.screen.ended_by)
        raise(display.screen.ended_by);
    if (left)
        return EXIT_DONE;
    /* The screen has gone, and the job's last seconds may be just what the user was waiting for. */
    if (top->recent.profile)
        interval_print(top);
    return failure_report(top, &error);
}

static int jobs_list(const Job *job) {
    VEC_EACH (group, &job->groups)
        cli_say("%" PRId64 "  %.200s", group->leader.pid, group->command);
    return cli_fail("several jobs are running: name one of these, as in `scopetab top %" PRId64 "`",
                    job->groups.items[0].leader.pid);
}

static int top_run(Top *top, const char *pid_text) {
    Error error;
    if (!(pid_text ? job_find(&top->job, pid_text, &error) : job_find_all(&top->job, &error)))
        return cli_fail("%s", error.message);
    if (!top->job.groups.count)
        return cli_fail(
            "you have no job that is being recorded: start one with `scopetab run`; one "
            "that has its own SCOPETAB_SPOOL_DIR is found by its PID");
    top->recent = (Recent){.job = &top->job, .window_ns = top->window_ns};
    bool must_pick = !pid_text && top->job.groups.count > 1;
    if (!top->count && strcmp(top->options.format, "table") == 0 && screen_is_possible())
        return top_show(top, must_pick);
    return must_pick ? jobs_list(&top->job) : top_print(top);
}

static bool request_check(Top *top, int operands, char **words, Error *error) {
    if (operands > 1)
        return error_set(error, "give the id of one of the job's processes, or none");
    if ((operands && !job_pid_check(words[0], error)) || !report_resolve(&top->options, error))
        return false;
    if (view_find(top->options.view, error)->flags & VIEW_NEEDS_EVENTS)
        return error_set(error,
                         "the %s view needs events, which top does not read: use `scopetab "
                         "snapshot` on a job with --keep-last",
                         top->options.view);
    return !(format_find(top->options.format, error)->flags &
             (FORMAT_NO_ROWS | FORMAT_USES_EVENTS)) ||
           error_set(error, "top writes tables, not %s: use `scopetab snapshot`",
                     top->options.format);
}

int command_top(int argc, char **argv) {
    Top top = {.interval_ns = SECOND_NS};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &top, &top.options, &status);
    if (first < 0)
        return status;
    if (!request_check(&top, argc - first, argv + first, &error))
        return cli_usage("top", "%s", error.message);
    status = top_run(&top, first < argc ? argv[first] : NULL);
    recent_free(&top.recent);
    job_free(&top.job);
    return status;
}

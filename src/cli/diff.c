/* scopetab diff: compares two profiles, traces or folders of repeated runs. */
#include <signal.h>
#include <string.h>

#include "base/os/file.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"
#include "request/diff.h"

static const CommandLine command_line = {
    .command = "diff",
    .usage =
        "Usage: scopetab diff [OPTION...] BEFORE AFTER\n\n"
        "Shows what changed, largest effect first. Each side is a .sctab profile, a trace, or a\n"
        "folder of repeated runs; there, files of different ranks make up one run.\n"
        "The formats are table, markdown, json, csv, xml and html, which has a flame graph.\n",
    .epilogue = "Examples:\n"
                "  scopetab diff old.sctab new.sctab --view tree\n"
                "  scopetab diff main/ branch/ --fail-above 5% --format markdown --limit 10\n",
    .own = diff_options,
    .taken = DIFF_REPORT_OPTIONS,
};

static int compare(DiffRequest *request, char **paths) {
    Report report = {0};
    Error error;
    int status;
    if (output_check(request->output, &error) &&
        diff_add_path(request, SIDE_BEFORE, paths[0], &error) &&
        diff_add_path(request, SIDE_AFTER, paths[1], &error) &&
        diff_report(request, &report, &error))
        status =
            show_report(&report, (Destination){.path = request->output, .strict = request->strict});
    else if (report.table.misused)
        status = cli_usage("diff", "%s", error.message);
    else
        status = cli_fail("%s", error.message);
    if (status == EXIT_DONE && request->gate.armed && request->gate.doubt)
        cli_say("%s", request->gate.doubt);
    if (status == EXIT_DONE && request->gate.armed && request->gate.found) {
        cli_say("regression in %s", request->gate.found);
        status = EXIT_REGRESSION;
    }
    report_free(&report);
    diff_free(request);
    return status;
}

int command_diff(int argc, char **argv) {
    DiffRequest request = DIFF_REQUEST_INIT;
    request.progress = true;
    ReportOptions *options = &request.options;
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &request, options, &status);
    if (first < 0)
        return status;
    if (argc - first != SIDES)
        return cli_usage("diff", "expected two files or folders, BEFORE and AFTER");
    if (strcmp(argv[first], "-") == 0 && strcmp(argv[first + 1], "-") == 0)
        return cli_usage("diff", "standard input can be only one of the sides");
    if (path_has_extension(request.output, ".sctab"))
        return cli_usage("diff", "a comparison cannot be saved as a .sctab profile");
    format_follow_path(options, request.output);
    if (!diff_resolve(&request, &error))
        return cli_usage("diff", "%s", error.message);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return compare(&request, argv + first);
}

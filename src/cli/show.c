/* Output files, closed pipes, warnings and --strict. */
#include "cli/show.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/quiet.h"
#include "cli/cli.h"
#include "model/file/sctab.h"

static int warnings_print(const Table *table, Destination destination) {
    VEC_EACH (warning, &table->warnings)
        cli_say("warning: %" PRIu64 " x %s [%s]", warning->count, warning->message, warning->code);
    if (!destination.strict || !table->warnings.count)
        return EXIT_DONE;
    return cli_fail("--strict: there were warnings for %s%s",
                    destination.inputs ? destination.inputs[0] : "the input",
                    destination.inputs && destination.inputs[1] ? " or the other inputs" : "");
}

/* A reader that has seen enough is no failure. */
static int write_failure(const Error *error) {
    return errno == EPIPE ? EXIT_DONE : cli_fail("%s", error->message);
}

static int write_printed(Printer *print, const void *context, Destination destination) {
    Error error;
    OutputFile output = {0};
    if (!destination.stream && !output_open(&output, destination.path, &error))
        return cli_fail("%s", error.message);
    FILE *out = destination.stream ? destination.stream : output.stream;
    if (!print(context, out, &error)) {
        output_discard(&output);
        return cli_fail("%s", error.message);
    }
    bool written = output.stream ? output_commit(&output, &error)
                                 : (fflush(out) == 0 && !ferror(out)) ||
                                       error_errno(&error, "cannot write the report");
    return written ? EXIT_DONE : write_failure(&error);
}

int show_printed(Printer *print, const void *context, const Table *warned,
                 Destination destination) {
    QuietWrites quiet = quiet_writes_begin();
    int status = write_printed(print, context, destination);
    if (status == EXIT_DONE)
        status = warnings_print(warned, destination);
    quiet_writes_end(&quiet);
    return status;
}

static bool report_print(const void *report, FILE *out, Error *error) {
    return report_write(report, out, error);
}

int show_report(const Report *report, Destination destination) {
    return show_printed(report_print, report, &report->table, destination);
}

int show_profile(const Profile *profile, const ReportOptions *options, Destination destination) {
    Report report;
    Error error;
    int status;
    if (report_build(&report, profile, options, &error))
        status = show_report(&report, destination);
    else if (report.table.misused)
        status = cli_usage("report", "%s", error.message);
    else
        status = cli_fail("%s", error.message);
    report_free(&report);
    return status;
}

int show_saved(const Profile *profile, Destination destination) {
    Error error;
    QuietWrites quiet = quiet_writes_begin();
    errno = 0;
    bool saved = profile_save(profile, destination.path, &error);
    quiet_writes_end(&quiet);
    if (!saved && write_failure(&error) != EXIT_DONE)
        return EXIT_FAILED;
    return show_warnings(profile, destination);
}

int show_warnings(const Profile *profile, Destination destination) {
    Table table = {0};
    table_add_warnings(&table, profile);
    int status = table.failed ? cli_fail("out of memory") : warnings_print(&table, destination);
    table_free(&table);
    return status;
}

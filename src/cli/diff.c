/* scopetab diff: compares two profiles, traces or folders of repeated runs. */
#include <signal.h>
#include <string.h>

#include "base/decimal.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "base/os/input.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"
#include "import/import.h"
#include "view/diff/diff.h"

/* 5%, which the statuses go by without --fail-above. */
#define DEFAULT_THRESHOLD 50000

typedef struct Request {
    ReportOptions options;
    Destination destination;
    Gate gate;
} Request;

static bool set_fail_above(void *field, const char *value, Error *error) {
    Gate *gate = field;
    const char *rest = decimal_parse(value, 4, &gate->threshold);
    gate->armed = true;
    return (rest && !rest[*rest == '%']) || error_set(error, "expected a percentage, such as 5%%");
}

static bool set_view(void *field, const char *value, Error *error) {
    return option_choice(value, "ops|tree|kernels", error) >= 0 && option_text(field, value, error);
}

static const Option own_options[] = {
    {"fail-above", "PERCENT",
     "Exit 3 if the self time of a row, or of all together, grew by more than\n"
     "this. Noise and tiny rows do not count",
     OPTION_FIELD(Request, gate, set_fail_above), .common = true},
    {"view", "ops|tree|kernels", "Match rows by name (default), by call path, or by kernel",
     OPTION_FIELD(Request, options.view, set_view), .common = true},
    {"sort", "KEY",
     "Largest first by a JSON field, such as calls_change (default: the size\n"
     "of the change in self time)",
     OPTION_FIELD(Request, options.sort, option_text)},
    {"output", "FILE", "Write to FILE, in the format of its extension unless --format is given",
     OPTION_FIELD(Request, destination.path, option_text), .letter = 'o', .common = true},
    {"strict", NULL, "Exit 1 if there is any warning",
     OPTION_FIELD(Request, destination.strict, option_flag)},
    {0},
};

static const CommandLine command_line = {
    .command = "diff",
    .usage =
        "Usage: scopetab diff [OPTION...] BEFORE AFTER\n\n"
        "Shows what changed, largest effect first. Each side is a .sctab profile, a trace, or a\n"
        "folder of repeated runs; there, files of different ranks make up one run.\n"
        "The formats are table, markdown, json, csv and xml.\n",
    .epilogue = "Examples:\n"
                "  scopetab diff old.sctab new.sctab --view tree\n"
                "  scopetab diff main/ branch/ --fail-above 5% --format markdown --limit 10\n",
    .own = own_options,
    .taken = "format limit filter thread steps skip-steps from to time-unit width",
};

typedef struct RankFiles {
    int32_t rank;
    size_t count;
} RankFiles;

typedef struct Reader {
    Comparison *comparison;
    const ReportOptions *options;
    Side side;
    const char *path;
    size_t run; /* that every file belongs to; or SIZE_MAX, and a rank's Nth file is of run N */
    VEC(RankFiles) ranks;
    const char *output;
} Reader;

/* SIZE_MAX when memory runs out. */
static size_t run_of(Reader *reader, const Profile *profile) {
    int32_t rank = RANK_NONE;
    VEC_EACH (process, &profile->processes)
        if (process->rank != RANK_NONE && (rank == RANK_NONE || process->rank < rank))
            rank = process->rank;
    VEC_EACH (known, &reader->ranks)
        if (known->rank == rank)
            return known->count++;
    return vec_push(&reader->ranks, (RankFiles){rank, 1}) ? 0 : SIZE_MAX;
}

static bool profile_take(void *context, const Profile *profile, Error *error) {
    Reader *reader = context;
    Report report = {.options = reader->options, .profile = profile};
    size_t run = reader->run == SIZE_MAX ? run_of(reader, profile) : reader->run;
    bool ok =
        report_narrow(&report, error) || error_set(error, "%s: %s", reader->path, error->message);
    if (ok && (run == SIZE_MAX || !comparison_add(reader->comparison, reader->side, run,
                                                  report.profile, reader->options)))
        ok = error_memory(error);
    report_free(&report);
    return ok;
}

static bool files_read(Reader *reader, const char *path, size_t run, Error *error) {
    ImportOptions options = {.events = report_uses_events(reader->options),
                             .progress = true,
                             .output = reader->output,
                             .context = reader};
    reader->path = path;
    reader->run = run;
    return import_each(path, &options, profile_take, error);
}

/* In a folder that holds only folders, each of those is one run. */
static bool side_read(Reader *reader, const char *path, Error *error) {
    Listing listing = {0};
    bool nested = strcmp(path, "-") != 0 && folder_list(path, "*", &listing) && listing.paths.count;
    VEC_EACH (inner, &listing.paths)
        nested &= path_facts(*inner).is_folder;
    bool ok = nested || files_read(reader, path, SIZE_MAX, error);
    for (size_t run = 0; ok && nested && run < listing.paths.count; run++)
        ok = files_read(reader, listing.paths.items[run], run, error);
    listing_free(&listing);
    return ok;
}

static bool sides_read(Comparison *comparison, const Request *request, char **paths, Error *error) {
    for (Side side = 0; side < SIDES; side++) {
        Reader reader = {.comparison = comparison,
                         .options = &request->options,
                         .output = request->destination.path,
                         .side = side};
        bool ok = side_read(&reader, paths[side], error);
        vec_free(&reader.ranks);
        if (!ok)
            return false;
        const RunFigures *runs = comparison->runs[side].items;
        uint64_t uneven = 0;
        VEC_EACH (run, &comparison->runs[side])
            uneven += run->files != runs->files;
        if (!profile_warn(comparison->notes, "uneven_runs", uneven,
                          "a run in %s has another number of files than the first, so a rank may "
                          "be missing",
                          paths[side]))
            return error_memory(error);
    }
    return true;
}

static int compare(Request *request, char **paths) {
    Comparison comparison = {0};
    Report report = {.options = &request->options};
    Error error;
    int status;
    if (output_check(request->destination.path, &error) &&
        sides_read(&comparison, request, paths, &error) &&
        diff_build(&comparison, &request->options, &request->gate, &report.table, &error))
        status = show_report(&report, request->destination);
    else if (report.table.misused)
        status = cli_usage("diff", "%s", error.message);
    else
        status = cli_fail("%s", error.message);
    if (status == EXIT_DONE && request->gate.armed && request->gate.found) {
        cli_say("regression in %s", request->gate.found);
        status = EXIT_REGRESSION;
    }
    report_free(&report);
    comparison_free(&comparison);
    return status;
}

int command_diff(int argc, char **argv) {
    Request request = {.gate = {.threshold = DEFAULT_THRESHOLD}};
    ReportOptions *options = &request.options;
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &request, options, &status);
    if (first < 0)
        return status;
    if (argc - first != SIDES)
        return cli_usage("diff", "expected two files or folders, BEFORE and AFTER");
    if (strcmp(argv[first], "-") == 0 && strcmp(argv[first + 1], "-") == 0)
        return cli_usage("diff", "standard input can be only one of the sides");
    if (path_has_extension(request.destination.path, ".sctab"))
        return cli_usage("diff", "a comparison cannot be saved as a .sctab profile");
    format_follow_path(options, request.destination.path);
    if (!report_resolve(options, &error))
        return cli_usage("diff", "%s", error.message);
    if (option_choice(options->format, "table|markdown|json|csv|xml", &error) < 0)
        return cli_usage("diff", "--format '%s': %s", options->format, error.message);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return compare(&request, argv + first);
}

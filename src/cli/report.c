/* scopetab report: reads profiles and traces, and prints or saves them as one. */
#include <string.h>

#include "analyse/timeline/ranks.h"
#include "base/os/file.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"
#include "import/import.h"

typedef struct Request {
    Destination destination;
    bool timeline;
} Request;

static const Option own_options[] = {
    {"output", "FILE",
     "Write to FILE, in the format of its extension unless --format is given;\n"
     "FILE.sctab saves the profile itself",
     OPTION_FIELD(Request, destination.path, option_text), .letter = 'o', .common = true},
    {"timeline", NULL, "Keep every event in the saved profile",
     OPTION_FIELD(Request, timeline, option_flag)},
    {"strict", NULL, "Exit 1 if there is any warning",
     OPTION_FIELD(Request, destination.strict, option_flag)},
    {0},
};

static const CommandLine command_line = {
    .command = "report",
    .usage =
        "Usage: scopetab report [OPTION...] FILE|DIR...\n\n"
        "Prints one table from .sctab profiles and Chrome or PyTorch traces, plain or gzipped.\n"
        "A DIR stands for those in it, and - for standard input.\n",
    .epilogue = "Examples:\n"
                "  scopetab report trace.json.gz --sort self_cuda --limit 10\n"
                "  scopetab report app.sctab --view tree --min-share 1% --columns stats\n"
                "  scopetab report app.sctab --view callers --name parse\n"
                "  scopetab report trace.json -o trace.sctab\n",
    .own = own_options,
};

static int save(const Profile *profile, const ReportOptions *options, Destination destination) {
    Report report = {.options = options, .profile = profile};
    Error error;
    int status = report_narrow(&report, &error) ? show_saved(report.profile, destination)
                                                : cli_fail("%s", error.message);
    report_free(&report);
    return status;
}

static bool collectives_keep(void *options, Profile *profile) {
    return timeline_keep_collectives(profile, ((const ReportOptions *)options)->communication);
}

/* Nobody asked for the ranks view's events, and its footer says what it does without them. */
static void mixed_timelines_forget(Profile *profile) {
    size_t kept = 0;
    VEC_EACH (warning, &profile->warnings)
        if (strcmp(profile_text(profile, warning->code), "timeline_mixed") != 0)
            profile->warnings.items[kept++] = *warning;
    profile->warnings.count = kept;
}

int command_report(int argc, char **argv) {
    Request request = {0};
    ReportOptions options = {0};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &request, &options, &status);
    if (first < 0)
        return status;
    const char *path = request.destination.path;
    request.destination.inputs = argv + first;
    bool saving = path_has_extension(path, ".sctab");
    if (first == argc)
        return cli_usage("report", "no file to report on");
    if (saving && (options.format || options.pytorch))
        return cli_usage("report", "a .sctab file holds the profile under the default rules, and "
                                   "takes no --format or --compat");
    if (saving && options.samples != SAMPLES_UNASKED)
        return cli_usage("report",
                         "a .sctab file holds all of a profile's samples, and takes no --samples");
    format_follow_path(&options, path);
    if (!report_resolve(&options, &error))
        return cli_usage("report", "%s", error.message);
    ImportOptions import = {.events = (saving && request.timeline) || report_uses_events(&options),
                            .pytorch_rules = options.pytorch,
                            .progress = true,
                            .output = path};
    /* Only FLOPs and modules need operators' input types and sequence numbers. */
    import.plain = !saving && !import.events && !options.measure_columns &&
                   !(options.columns & COLUMNS_FLOPS) && !options.sort &&
                   strcmp(options.view, "modules") != 0;
    /* The ranks view matches single collectives where it can, but needs no other event. */
    if (!import.events && !saving && strcmp(options.view, "ranks") == 0) {
        import.events = true;
        import.reduce = collectives_keep;
        import.context = &options;
    }
    Profile *profile = output_check(path, &error)
                           ? import_paths(argv + first, (size_t)(argc - first), &import, &error)
                           : NULL;
    if (!profile)
        return cli_fail("%s", error.message);
    if (import.reduce)
        mixed_timelines_forget(profile);
    status = (saving ? save : show_profile)(profile, &options, request.destination);
    profile_free(profile);
    return status;
}

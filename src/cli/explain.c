/* scopetab explain: says why a program is slow, and what to try. */
#include "write/explain.h"

#include <string.h>

#include "base/os/file.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"
#include "import/import.h"

enum { NAMED_INPUTS_MAX = 4 };

static const Option own_options[] = {
    {"output", "FILE", "Write to FILE; as JSON if its name ends in .json",
     OPTION_FIELD(Destination, path, option_text), .letter = 'o', .common = true},
    {"strict", NULL, "Exit 1 if there is any warning",
     OPTION_FIELD(Destination, strict, option_flag)},
    {0},
};

static const CommandLine command_line = {
    .command = "explain",
    .usage = "Usage: scopetab explain [OPTION...] FILE|DIR...\n\n"
             "Shows where a typical step goes, and up to five findings, largest first: the time\n"
             "at stake, the evidence and what to try. It reads profiles and traces; give it the\n"
             "files of all ranks together. The formats are table, which is text, and json.\n",
    .epilogue = "Examples:\n"
                "  scopetab explain trace.json.gz\n"
                "  scopetab explain ranks/ --skip-steps 5 --format json\n",
    .own = own_options,
    .taken = "format steps skip-steps from to peak communication width",
};

typedef struct Explaining {
    ExplainReport report;
    const char *inputs; /* as a shell would need them */
} Explaining;

/* NULL when memory runs out. */
static const char *inputs_quote(Arena *arena, char *const *paths, int count) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=.,:/@%";
    const char *list = count > NAMED_INPUTS_MAX ? "FILE..." : "";
    for (int i = 0; list && count <= NAMED_INPUTS_MAX && i < count; i++) {
        const char *path = strcmp(paths[i], "-") == 0 || strchr(paths[i], '\'') ? "FILE" : paths[i];
        const char *quote = path[strspn(path, plain)] ? "'" : "";
        list = arena_printf(arena, "%s%s%s%s%s", list, i ? " " : "", quote, path, quote);
    }
    return list;
}

static bool profile_take(void *context, const Profile *profile, Error *error) {
    Explaining *explaining = context;
    return explain_add(&explaining->report, profile, error);
}

static bool explanation_print(const void *context, FILE *out, Error *error) {
    (void)error;
    const Explaining *explaining = context;
    explain_print(&explaining->report, explaining->inputs, out);
    return true;
}

int command_explain(int argc, char **argv) {
    Destination destination = {0};
    ReportOptions options = {0};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &destination, &options, &status);
    if (first < 0)
        return status;
    if (first == argc)
        return cli_usage("explain", "no file to explain");
    format_follow_path(&options, destination.path);
    if (!explain_resolve(&options, &error))
        return cli_usage("explain", "%s", error.message);
    destination.inputs = argv + first;
    Arena arena = {0};
    Explaining explaining = {{.options = &options},
                             inputs_quote(&arena, argv + first, argc - first)};
    ImportOptions import = {
        .events = true, .progress = true, .output = destination.path, .context = &explaining};
    bool ok = output_check(destination.path, &error);
    for (int at = first; ok && at < argc; at++)
        ok = import_each(argv[at], &import, profile_take, &error);
    status =
        ok && explain_finish(&explaining.report, &error)
            ? show_printed(explanation_print, &explaining, &explaining.report.table, destination)
            : cli_fail("%s", error.message);
    explain_free(&explaining.report);
    arena_free(&arena);
    return status;
}

/* scopetab merge: adds profiles and traces into one .sctab file. */
#include <string.h>

#include "base/os/file.h"
#include "base/os/terminal.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"
#include "import/import.h"

typedef struct Merge {
    Destination destination;
    ImportOptions import;
    uint64_t skipped;
    Error first_skipped;
} Merge;

static void skip(void *context, const Error *error) {
    Merge *merge = context;
    cli_say("%s", error->message);
    if (!merge->skipped++)
        merge->first_skipped = *error;
}

static const Option own_options[] = {
    {"output", "FILE", "The .sctab file to write, or - for standard output",
     OPTION_FIELD(Merge, destination.path, option_text), .letter = 'o'},
    {"timeline", NULL, "Keep every event; without this only the figures are kept",
     OPTION_FIELD(Merge, import.events, option_flag)},
    {"strict", NULL, "Exit 1 if there is any warning",
     OPTION_FIELD(Merge, destination.strict, option_flag)},
    {0},
};

static const CommandLine command_line = {
    .command = "merge",
    .usage = "Usage: scopetab merge -o FILE [OPTION...] FILE|DIR...\n\n"
             "Adds profiles and traces into one profile. No figure depends on their order, or on\n"
             "merging in stages. A file that cannot be read is named and left out; the others are\n"
             "still merged, and the exit status is 1.\n",
    .own = own_options,
    .taken = "",
};

int command_merge(int argc, char **argv) {
    Merge merge = {.import = {.progress = true, .skipped = skip, .context = &merge}};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &merge, NULL, &status);
    if (first < 0)
        return status;
    const char *path = merge.destination.path;
    merge.destination.inputs = argv + first;
    if (!path)
        return cli_usage("merge", "-o FILE is missing");
    if (first == argc)
        return cli_usage("merge", "no file to merge");
    if (strcmp(path, "-") == 0 && terminal_width(stdout))
        return cli_usage("merge", "a .sctab file is binary, and standard output is a terminal");
    merge.import.output = path;
    merge.import.output_keeps_input = path_has_extension(path, ".sctab");
    Profile *profile =
        output_check(path, &error)
            ? import_paths(argv + first, (size_t)(argc - first), &merge.import, &error)
            : NULL;
    if (!profile)
        return cli_fail("%s", error.message);
    if (profile_warn(profile, "unreadable_file", merge.skipped,
                     "file left out of a merge, first: %s", merge.first_skipped.message))
        status = show_saved(profile, merge.destination);
    else
        status = cli_fail("out of memory");
    profile_free(profile);
    return merge.skipped ? EXIT_FAILED : status;
}

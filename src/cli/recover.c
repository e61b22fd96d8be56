/* scopetab recover: finishes the profiles that killed programs, and killed runs, have left. */
#include <string.h>

#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/save.h"
#include "cli/show.h"
#include "collect/destination.h"
#include "collect/group.h"
#include "collect/sampling/sampling.h"
#include "view/samples.h"

static const Option own_options[] = {
    {"output", "FILE", "Save here; there must then be just one recording", .set = option_text,
     .letter = 'o'},
    {0},
};

static const CommandLine command_line = {
    .command = "recover",
    .usage =
        "Usage: scopetab recover [-o FILE] [DIR...]\n\n"
        "Saves the recordings that were left when `scopetab run`, or a program that recorded by\n"
        "itself, was killed, and prints the files' names. Without DIR it takes all of this user's\n"
        "whose processes have ended. Each goes to the file that it was meant for, or else to\n"
        "recovered.sctab, under a numbered name if that exists. Recordings live in /dev/shm, or\n"
        "SCOPETAB_SPOOL_DIR, so run this on the same machine before it restarts.\n",
    .own = own_options,
    .taken = "",
};

/* A later run may have written the file meanwhile, so none is replaced. The caller frees it. */
static char *output_choose(const char *folder) {
    char *meant = group_output(folder);
    char *path =
        meant ? destination_unused(meant, "recovered-") : destination_unused("recovered.sctab", "");
    free(meant);
    return path;
}

static bool folder_recover(const char *folder, const char *output, Error *error) {
    if (!group_is_folder(folder))
        return error_set(error, "%s is not the folder of a recording", folder);
    if (group_is_alive(folder))
        return error_set(error, "%s is still being recorded", folder);
    Profile *profile = group_collect(folder, NULL, error);
    if (!profile)
        return false;
    sampling_recover(folder, profile);
    char *chosen = output ? NULL : output_choose(folder);
    output = output ? output : chosen;
    bool empty = !profile->processes.count && !profile->warnings.count &&
                 !profile_has_rows(profile->stacks[STACKS_CPU]) &&
                 !profile_has_rows(profile->stacks[STACKS_WAIT]);
    bool ok =
        empty || (output ? recording_save(profile, output, NULL, error) : error_memory(error));
    bool whole = !profile_has_warning(profile, "spool_unreadable");
    show_warnings(profile, (Destination){0});
    if (empty)
        cli_say("%s held nothing", folder);
    else if (ok && strcmp(output, "-") != 0)
        puts(output);
    if (ok && whole)
        folder_remove(folder);
    free(chosen);
    profile_free(profile);
    return ok &&
           (whole || error_set(error, "%s is kept, since part of it could not be read", folder));
}

int command_recover(int argc, char **argv) {
    const char *output = NULL;
    ReportOptions unused = {0};
    Error error;
    int status,
        first = arguments_read(&command_line, argc, argv, (void *)&output, &unused, &status);
    if (first < 0)
        return status;
    Listing found = {0};
    bool listed = first < argc || groups_abandoned(&found, &error);
    const char *const *folders =
        first < argc ? (const char *const *)argv + first : found.paths.items;
    size_t count = first < argc ? (size_t)(argc - first) : found.paths.count;
    if (!listed) {
        status = cli_fail("%s", error.message);
    } else if (!count) {
        status =
            cli_fail("nothing to recover: no recording has been left by a process that has ended");
    } else if (output && count > 1) {
        for (size_t i = 0; i < count; i++)
            cli_say("found %s", folders[i]);
        status = cli_usage("recover", "-o takes one recording: name its folder");
    } else {
        status = EXIT_DONE;
        for (size_t i = 0; i < count; i++)
            if (!folder_recover(folders[i], output, &error))
                status = cli_fail("%s", error.message);
    }
    listing_free(&found);
    return status;
}

/* scopetab snapshot: saves what a running job has recorded so far. */
#include "base/os/file.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/live/samples.h"
#include "cli/save.h"
#include "cli/show.h"

typedef struct SnapshotRequest {
    const char *output;
} SnapshotRequest;

static const Option own_options[] = {
    {"output", "FILE", "Save here: a profile, or for FILE.html the HTML report",
     OPTION_FIELD(SnapshotRequest, output, option_text), .letter = 'o', .common = true},
    {0},
};

static const CommandLine command_line = {
    .command = "snapshot",
    .usage =
        "Usage: scopetab snapshot PID -o FILE\n\n"
        "Saves the profile that a running job has recorded so far. The job goes on undisturbed.\n"
        "PID is any of its processes, or the launcher that started its ranks.\n",
    .epilogue = "Examples:\n"
                "  scopetab snapshot 4242 -o now.sctab\n"
                "  scopetab snapshot 4242 -o - | scopetab report - --view open\n",
    .own = own_options,
    .taken = "",
};

int command_snapshot(int argc, char **argv) {
    SnapshotRequest request = {0};
    ReportOptions unused = {0};
    Error error;
    int status, first = arguments_read(&command_line, argc, argv, &request, &unused, &status);
    if (first < 0)
        return status;
    if (first + 1 != argc)
        return cli_usage("snapshot", "give the id of one of the job's processes");
    if (!job_pid_check(argv[first], &error))
        return cli_usage("snapshot", "%s", error.message);
    if (!request.output)
        return cli_usage("snapshot", "-o FILE says where to save it");
    Job job = {0};
    bool found = output_check(request.output, &error) && job_find(&job, argv[first], &error);
    if (found)
        job_refresh_samples(&job);
    Profile *profile = found ? job_snapshot(&job, NULL, &error) : NULL;
    status = profile && recording_save(profile, request.output, NULL, &error)
                 ? show_warnings(profile, (Destination){0})
                 : cli_fail("%s", error.message);
    profile_free(profile);
    job_free(&job);
    return status;
}

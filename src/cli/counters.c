/* scopetab counters: the arguments, and which action they ask for. */
#include "cli/counters.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/os/terminal.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "cli/show.h"

typedef enum Need { NEEDS_NOTHING, NEEDS_CATALOGUE, USES_CHIP } Need;

static const struct Action {
    const char *name, *operands;
    size_t least, most;
    Need need;
    CountersAction *run;
} actions[] = {
    {"list", "at most one PATTERN", 0, 1, NEEDS_CATALOGUE, counters_list},
    {"info", "one NAME", 1, 1, NEEDS_CATALOGUE, counters_info},
    {"plan", "one NAME or more", 1, SIZE_MAX, NEEDS_CATALOGUE, counters_plan},
    {"decode", "one ID", 1, 1, USES_CHIP, counters_decode},
    {"chips", "no argument", 0, 0, NEEDS_NOTHING, counters_chips},
};

typedef struct Request {
    const char *chip;
    Destination destination;
    ReportOptions options;
} Request;

static bool set_format(void *field, const char *value, Error *error) {
    return option_choice(value, "table|json|csv|markdown|xml", error) >= 0 &&
           option_text(field, value, error);
}

static const Option own_options[] = {
    {"chip", "CHIP",
     "A chip or a product, such as GH100 or H100; this needs no GPU.\n"
     "The default is the installed devices",
     OPTION_FIELD(Request, chip, option_text)},
    {"format", "FORMAT", "table (the default), json, csv, markdown or xml",
     OPTION_FIELD(Request, options.format, set_format)},
    {"output", "FILE", "Write to FILE, whose extension names the default format",
     OPTION_FIELD(Request, destination.path, option_text), .letter = 'o'},
    {0},
};

static const CommandLine command_line = {
    .command = "counters",
    .usage = "Usage: scopetab counters ACTION [OPTION...]\n\n"
             "GPU hardware counters, from NVIDIA's own catalogue.\n\n"
             "Actions:\n"
             "  list [PATTERN]   Search names and descriptions; * is any text, and | means or\n"
             "  info NAME        Both spellings, the description, unit and stats, and the id\n"
             "  plan NAME...     How many passes a set of names and presets needs\n"
             "  decode ID        The fields of an id; with --chip, also its name\n"
             "  chips            The chips that --chip takes\n",
    .epilogue =
        "A NAME is PAPI's cuda:::dram__bytes_read:stat=sum:device=0, whose prefix and\n"
        "qualifiers are optional, or NVIDIA's dram__bytes_read.sum. The presets are flops,\n"
        "memory, occupancy and roofline. `scopetab run --counters LIST` collects them.\n",
    .own = own_options,
    .taken = "",
};

static int action_run(const struct Action *action, Request *request, CountersCall *call) {
    Error error;
    Catalogue *catalogue = NULL;
    if (action->need == NEEDS_CATALOGUE || (action->need == USES_CHIP && request->chip)) {
        call->catalogue = catalogue = catalogue_open(request->chip, &error);
        if (!catalogue)
            return cli_fail("%s%s", error.message,
                            request->chip ? ""
                                          : ". With --chip, such as --chip H100, no GPU is needed");
    }
    Report report = {.options = &request->options, .table = {.view = action->name}};
    int status;
    if (action->run(call, &report.table, &error))
        status = show_report(&report, request->destination);
    else
        status = report.table.misused ? cli_usage("counters", "%s", error.message)
                                      : cli_fail("%s", error.message);
    report_free(&report);
    catalogue_close(catalogue);
    return status;
}

int command_counters(int argc, char **argv) {
    /* Names are there to be copied, so none is ever shortened. */
    Request request = {.options = {.width_given = true}};
    int status, first = arguments_read(&command_line, argc, argv, &request, NULL, &status);
    if (first < 0)
        return status;
    const struct Action *action = actions;
    while (first < argc && action < actions + COUNT_OF(actions) &&
           strcmp(action->name, argv[first]) != 0)
        action++;
    if (first == argc || action == actions + COUNT_OF(actions))
        return cli_usage("counters", "the action must be list, info, plan, decode or chips");
    CountersCall call = {.operands = argv + first + 1, .operand_count = (size_t)(argc - first - 1)};
    if (call.operand_count < action->least || call.operand_count > action->most)
        return cli_usage("counters", "%s takes %s", action->name, action->operands);
    format_follow_path(&request.options, request.destination.path);
    call.format = request.options.format ? request.options.format : "table";
    call.on_terminal =
        strcmp(call.format, "table") == 0 && !request.destination.path && isatty(STDOUT_FILENO);
    call.width = terminal_width(stdout);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return action_run(action, &request, &call);
}

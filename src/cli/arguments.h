/* Reading a command's arguments: its own options, and any of the report options. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "view/options.h"

typedef struct CommandLine {
    const char *command;  /* as in "scopetab COMMAND --help" */
    const char *usage;    /* what the help says before the options */
    const char *details;  /* what only --help-all says after them, or NULL */
    const char *epilogue; /* what the help says last, or NULL */
    const Option *own;    /* or NULL. One here hides a report option of the same name */
    /* The report options that it takes, as in "format limit": NULL for all, "" for none. With all,
     * --help-all also lists the views and formats. */
    const char *taken;
    bool stop_at_operand; /* options end at the first other word, as before a program's own */
    bool records; /* it takes record_options, and puts them in the environment for its program */
} CommandLine;

/* Reads all options, and handles --help and --help-all. `context` is the target of the command's
 * own. Gives the position in argv of the first operand, to which the others have been moved.
 * Otherwise it gives -1, having printed why, with the exit status. */
int arguments_read(const CommandLine *line, int argc, char **argv, void *context,
                   ReportOptions *options, int *status);

#endif

/* Reading a command's arguments: its own options, and any of the report options. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "view/options.h"

typedef struct CommandOption {
    const char *name;
    int code;             /* its letter if it has one, or any number from 256 to 999 */
    const char *argument; /* the placeholder in the help, or NULL if it takes none */
    const char *help;
} CommandOption;

typedef struct CommandLine {
    const char *command;  /* as in "scopetab COMMAND --help" */
    const char *usage;    /* what the help says before the options */
    const char *epilogue; /* what it says after them, or NULL */
    const CommandOption
        *own; /* ends with a NULL name; one here hides a report option of its name */
    /* The report options that it takes, as in "format limit": NULL for all, "" for none. With all,
     * the help also lists the views and formats. */
    const char *taken;
    bool stop_at_operand; /* options end at the first other word, as before a program's own */
    /* Takes one of its own options. False is wrong usage, with the reason in the error. */
    bool (*take)(void *context, int code, const char *value, Error *error);
} CommandLine;

/* Reads all options, and handles --help. Gives the position in argv of the first operand, to which
 * the others have been moved. Otherwise it gives -1, having printed why, with the exit status. */
int arguments_read(const CommandLine *line, int argc, char **argv, void *context,
                   ReportOptions *options, int *status);

#endif

/* What the commands share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/error.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_REGRESSION = 3 };

/* Each command takes its own name as argv[0] and gives the exit status. */
typedef int Command(int argc, char **argv);

/* Print one line on standard error, with control characters escaped, and give the exit status. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1);
int cli_usage(const char *command, const char *format, ...) PRINTF_LIKE(2);
void cli_say(const char *format, ...) PRINTF_LIKE(1);

/* From now on, those three wrap lines that are too long for a log. */
void cli_wrap_lines(void);

#endif

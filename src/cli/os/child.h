/* Platform layer: running a program as if it had been started in our place. */
#ifndef CLI_OS_CHILD_H
#define CLI_OS_CHILD_H

#include "base/error.h"
#include "base/os/clock.h"

typedef struct ChildEnd {
    int64_t pid;
    int status; /* its exit status; if it never started, 127 for not found, else 126 */
    int signal; /* that ended it, or 0 */
    ClockPair time;
} ChildEnd;

/* Runs the program with our streams, signal mask and dispositions, and waits. A signal that is sent
 * to us alone is passed on. Such signals stay blocked afterwards, so that none cuts the report
 * short. We give up standard input and, without `keep_output`, standard output. False if the
 * program could not be started. */
bool child_run(char *const *argv, bool keep_output, ChildEnd *end, Error *error);

/* Ends this process by the signal, with no core dump of its own. */
void child_mirror_signal(int signal_number);

/* The folder of the running executable, which the caller frees; or NULL. */
char *executable_folder(void);

#endif

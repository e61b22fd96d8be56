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

typedef struct ChildPlan {
    bool keep_output; /* we still need standard output; standard input is always given up */
    /* Called once the program runs, or NULL. Signals that are meant for the program are blocked by
     * then, so a thread that starts here takes none of them. */
    void (*started)(void *context, int64_t pid);
    void *context;
} ChildPlan;

/* Runs the program with our streams, signal mask and dispositions, and waits. A signal that is sent
 * to us alone is passed on, and we are stopped while the program is. Such signals stay blocked
 * afterwards, so that none cuts the report short. False if the program could not be started. */
bool child_run(char *const *argv, const ChildPlan *plan, ChildEnd *end, Error *error);

/* Ends this process by the signal, with no core dump of its own. */
void child_mirror_signal(int signal_number);

/* The folder of the running executable, which the caller frees; or NULL. */
char *executable_folder(void);

#endif

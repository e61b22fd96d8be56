/* Platform layer: an idle process in our process group, which does two things that we cannot.
 *
 * Nothing in a signal says whether it was sent to one process or to its group. The witness tells:
 * if it has the signal too, the group was signalled. And it can continue us while we are stopped.
 */
#ifndef CLI_OS_WITNESS_H
#define CLI_OS_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct Witness {
    pid_t pid; /* -1 if it could not be started; it then sees nothing */
    int socket;
} Witness;

/* The caller has blocked every signal that it will ask about. */
Witness witness_start(void);
void witness_stop(Witness witness);

/* Whether it has received the signal since it was last asked. */
bool witness_saw(Witness witness, int number);

/* Until the next request, it sends us SIGCONT whenever `program` is not stopped. That covers
 * `kill -CONT` of the program alone. 0 ends the watch. */
void witness_wake_us_with(Witness witness, pid_t program);

#endif

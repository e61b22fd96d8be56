/* Platform layer: writes that fail with an error where they would end the process by a signal. */
#ifndef BASE_OS_QUIET_H
#define BASE_OS_QUIET_H

#include <signal.h>

typedef struct QuietWrites {
    sigset_t mask, pending;
} QuietWrites;

/* Between the two, this thread's writes to a closed pipe or past the file size limit raise no
 * signal. The program's handlers are left alone, and errno is kept. */
QuietWrites quiet_writes_begin(void);
void quiet_writes_end(const QuietWrites *quiet);

#endif

/* Pointing standard streams at /dev/null. */
#include "cli/os/streams.h"

#include <fcntl.h>
#include <unistd.h>

void streams_plug(void) {
    int null;
    do
        null = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (null >= 0 && null <= STDERR_FILENO);
    if (null >= 0)
        close(null);
}

void streams_let_go(int last) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    /* One that is close-on-exec is no stream that we were given. */
    for (int fd = 0; null >= 0 && fd <= last; fd++)
        if (fcntl(fd, F_GETFD) == 0)
            dup2(null, fd);
    if (null > last)
        close(null);
}

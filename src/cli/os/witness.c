/* The witness process, and the requests that it answers over a socket. */
#include "cli/os/witness.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/process.h"
#include "cli/os/streams.h"

/* How long it waits for a signal: a sender may signal the processes of a job one by one. */
#define SIGNAL_WAIT_NS 50000000
#define STOP_CHECK_MS 50

typedef struct WitnessRequest {
    int signal;    /* to ask about, or 0 */
    pid_t program; /* to watch, or 0 */
} WitnessRequest;

/* Without /proc there is no telling, and the answer is true. */
static bool process_is_stopped(pid_t pid) {
    char path[32], text[128];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    const char *name_end = os_read_small(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    return !name_end || !name_end[1] || name_end[2] == 'T' || name_end[2] == 't';
}

static bool signal_take(int number, pid_t parent) {
    sigset_t one;
    siginfo_t info;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, &info, &(struct timespec){0, SIGNAL_WAIT_NS}) == number &&
           !(info.si_code == SI_USER && info.si_pid == parent);
}

static _Noreturn void witness_serve(int socket, pid_t parent) {
    /* Under our name, `killall scopetab` would pass for a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    WitnessRequest request;
    while (read(socket, &request, sizeof request) == sizeof request) {
        if (request.signal) {
            bool seen = signal_take(request.signal, parent);
            send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
        }
        while (request.program && poll(&(struct pollfd){socket, POLLIN, 0}, 1, STOP_CHECK_MS) == 0)
            if (!process_is_stopped(request.program) && process_is_stopped(parent))
                kill(parent, SIGCONT);
    }
    _exit(0);
}

Witness witness_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (Witness){-1, -1};
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        streams_let_go(STDERR_FILENO);
        witness_serve(ends[1], parent);
    }
    close(ends[1]);
    return (Witness){pid, ends[0]};
}

static bool request_send(Witness witness, WitnessRequest request) {
    return send(witness.socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

bool witness_saw(Witness witness, int number) {
    /* After SIGSTOP to the group and SIGCONT to us alone, the witness is still stopped. */
    if (number == SIGCONT && witness.pid > 0 && process_is_stopped(witness.pid))
        kill(witness.pid, SIGCONT);
    bool seen = false;
    return request_send(witness, (WitnessRequest){.signal = number}) &&
           poll(&(struct pollfd){witness.socket, POLLIN, 0}, 1, 5000) == 1 &&
           read(witness.socket, &seen, sizeof seen) == sizeof seen && seen;
}

void witness_wake_us_with(Witness witness, pid_t program) {
    request_send(witness, (WitnessRequest){.program = program});
}

void witness_stop(Witness witness) {
    if (witness.socket >= 0)
        close(witness.socket);
    if (witness.pid > 0) {
        kill(witness.pid, SIGKILL);
        waitpid(witness.pid, NULL, 0);
    }
}

/* Starting a program on Linux, and passing signals on to it exactly once.
 *
 * The program is in our process group, so a terminal, a shell or a launcher that signals the group
 * reaches it directly. Nothing in a signal says how it was addressed. So a third, idle process of
 * the group is asked whether it got the signal too; if not, the signal was for us alone. */
#include "cli/os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the witness waits: a sender may signal the processes of a job one by one. */
#define WITNESS_WAIT_NS 50000000

typedef struct Witness {
    pid_t pid;
    int socket;
} Witness;

static sigset_t signals_passed_on(void) {
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                  SIGABRT, SIGPIPE, SIGWINCH, SIGURG,  SIGPWR,  SIGXCPU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    return set;
}

/* While we hold a standard stream, its other end cannot see the program close it. A descriptor of
 * our own can have such a number too, if the stream was closed when we started; those are
 * close-on-exec. */
static void streams_let_go(int last) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; null >= 0 && fd <= last; fd++)
        if (fcntl(fd, F_GETFD) == 0)
            dup2(null, fd);
    if (null > last)
        close(null);
}

static _Noreturn void witness_serve(int socket) {
    /* Under our name, `killall scopetab` would pass for a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    int number;
    while (read(socket, &number, sizeof number) == sizeof number) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool seen = sigtimedwait(&one, NULL, &(struct timespec){0, WITNESS_WAIT_NS}) == number;
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static Witness witness_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (Witness){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        streams_let_go(STDERR_FILENO);
        witness_serve(ends[1]);
    }
    close(ends[1]);
    return (Witness){pid, ends[0]};
}

static bool witness_saw(Witness witness, int number) {
    bool seen = false;
    return send(witness.socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           poll(&(struct pollfd){witness.socket, POLLIN, 0}, 1, 5000) == 1 &&
           read(witness.socket, &seen, sizeof seen) == sizeof seen && seen;
}

static void witness_stop(Witness witness) {
    if (witness.socket >= 0)
        close(witness.socket);
    if (witness.pid > 0) {
        kill(witness.pid, SIGKILL);
        waitpid(witness.pid, NULL, 0);
    }
}

/* Gives the process, or -1 with errno set. */
static pid_t program_start(char *const *argv, const sigset_t *mask,
                           const struct sigaction *on_child) {
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        sigaction(SIGCHLD, on_child, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(argv[0], argv);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) == sizeof cause ? 127 : 126);
    }
    cause = errno;
    close(report[1]);
    if (pid > 0 && read(report[0], &cause, sizeof cause) == sizeof cause) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(report[0]);
    errno = cause;
    return pid;
}

static int program_await(pid_t pid, Witness witness, const sigset_t *awaited) {
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        bool reached = witness_saw(witness, number) && getpgid(pid) == getpgrp();
        /* What the program sends to its parent must not come back to it. */
        if (reached || (info.si_code == SI_USER && info.si_pid == pid))
            continue;
        if (info.si_code == SI_QUEUE)
            sigqueue(pid, number, info.si_value);
        else
            kill(pid, number);
    }
    return status;
}

bool child_run(char *const *argv, bool keep_output, ChildEnd *end, Error *error) {
    sigset_t awaited = signals_passed_on(), mask;
    struct sigaction on_child;
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &mask);
    /* If it were ignored, the exit status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    Witness witness = witness_start();
    pid_t pid = program_start(argv, &mask, &on_child);
    *end = (ChildEnd){.pid = pid, .status = errno == ENOENT ? 127 : 126};
    if (pid < 0) {
        error_format_errno(error, "cannot run %s", argv[0]);
    } else {
        streams_let_go(keep_output ? STDIN_FILENO : STDOUT_FILENO);
        int status = program_await(pid, witness, &awaited);
        end->time = clock_pair();
        end->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end->status = end->signal ? 128 + end->signal : WEXITSTATUS(status);
    }
    witness_stop(witness);
    return pid > 0;
}

void child_mirror_signal(int signal_number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
}

char *executable_folder(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (path)
        *strrchr(path, '/') = 0;
    return path;
}

/* Starting a program on Linux, and standing in for it towards whoever started us.
 *
 * The program is in our process group, so a terminal, a shell or a launcher that signals the group
 * reaches it directly. A signal that was sent to us alone is passed on; witness.h tells the two
 * apart.
 *
 * A shell watches us, not the program. So we stop when the program stops, and only then: Ctrl-Z
 * does nothing to us if the program ignores it, and a program that suspends itself suspends the
 * job. */
#include "cli/os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/os/streams.h"
#include "cli/os/witness.h"

typedef struct Child {
    pid_t pid;
    Witness witness;
} Child;

static sigset_t signals_passed_on(void) {
    static const int numbers[] = {SIGHUP,    SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                  SIGABRT,   SIGPIPE, SIGWINCH, SIGURG,  SIGPWR,  SIGXCPU, SIGXFSZ,
                                  SIGVTALRM, SIGPROF, SIGIO,    SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    return set;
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

/* An interactive shell calls setpgid(0, 0) to lead a process group. In a plain run it would have
 * led ours already, so its new group stands for ours. */
static bool leads_in_our_place(pid_t pid) {
    return getpgrp() == getpid() && getpgid(pid) == pid;
}

/* If our group has the terminal, gives it to the program's group. False if we did not have it. */
static bool terminal_hand_over(pid_t pid) {
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (terminal < 0)
        return false;
    bool handed = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, pid) == 0;
    close(terminal);
    return handed;
}

static bool signal_is_pending(int number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number) == 1;
}

static bool signal_stops(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* SIGCONT discards pending stop signals, and they discard it. When the opposite one has come since,
 * the witness has lost sight of this signal, and passing it on would undo the later one. */
static bool signal_is_overtaken(int number) {
    if (number == SIGCONT)
        return signal_is_pending(SIGTSTP) || signal_is_pending(SIGTTIN) ||
               signal_is_pending(SIGTTOU);
    return signal_stops(number) && signal_is_pending(SIGCONT);
}

static void signal_pass_on(const Child *child, const siginfo_t *info) {
    int number = info->si_signo;
    bool to_group = witness_saw(child->witness, number);
    /* What the program sends to its parent must not come back to it. */
    bool from_inside =
        info->si_code == SI_USER && (info->si_pid == child->pid || info->si_pid == getpid() ||
                                     info->si_pid == child->witness.pid);
    bool reached = to_group && getpgid(child->pid) == getpgrp();
    if (from_inside || reached || signal_is_overtaken(number))
        return;
    bool whole_group = to_group && leads_in_our_place(child->pid);
    if (number == SIGCONT && whole_group)
        terminal_hand_over(child->pid);
    if (info->si_code == SI_QUEUE)
        sigqueue(child->pid, number, info->si_value);
    else
        kill(whole_group ? -child->pid : child->pid, number);
}

/* Stops this process by the signal that stopped the program, and returns once it is continued. */
static void stop_mirror(const Child *child, int number) {
    bool wants_terminal = number == SIGTTIN || number == SIGTTOU;
    if (wants_terminal && leads_in_our_place(child->pid) && terminal_hand_over(child->pid)) {
        kill(-child->pid, SIGCONT);
        return;
    }
    sigset_t one, mask;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    witness_wake_us_with(child->witness, child->pid);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &one, &mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    witness_wake_us_with(child->witness, 0);
}

static int program_await(const Child *child, const sigset_t *awaited) {
    int stopped_by = 0; /* the signal that the program is stopped by, as far as we have heard */
    bool should_stop = false;
    for (;;) {
        int status = 0;
        siginfo_t info;
        if (waitpid(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) != 0) {
            if (!WIFSTOPPED(status) && !WIFCONTINUED(status))
                return status;
            stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
            should_stop = true;
        } else if (should_stop && stopped_by && !signal_is_pending(SIGCONT)) {
            stop_mirror(child, stopped_by);
            should_stop = false;
        } else if (sigwaitinfo(awaited, &info) > 0 && info.si_signo != SIGCHLD) {
            signal_pass_on(child, &info);
            /* A program that is stopped already will not report this one. */
            should_stop |= signal_stops(info.si_signo);
        }
    }
}

bool child_run(char *const *argv, const ChildPlan *plan, ChildEnd *end, Error *error) {
    sigset_t awaited = signals_passed_on(), mask;
    struct sigaction on_child;
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &mask);
    /* If it were ignored, the exit status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    Child child = {.witness = witness_start()};
    child.pid = program_start(argv, &mask, &on_child);
    *end = (ChildEnd){.pid = child.pid, .status = errno == ENOENT ? 127 : 126};
    if (child.pid < 0) {
        error_format_errno(error, "cannot run %s", argv[0]);
    } else {
        streams_let_go(plan->keep_output ? STDIN_FILENO : STDOUT_FILENO);
        if (plan->started)
            plan->started(plan->context, child.pid);
        int status = program_await(&child, &awaited);
        end->time = clock_pair();
        end->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end->status = end->signal ? 128 + end->signal : WEXITSTATUS(status);
    }
    witness_stop(child.witness);
    return child.pid > 0;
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

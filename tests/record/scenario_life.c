/* Ways for a program to begin, fork, load code and end. */
#include "scenario.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void plain(const char *argument) {
    (void)argument;
    repeat("work", 1000);
}

static void say_ready(void) {
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static void die(const char *how) {
    SCTAB_SCOPE("doomed");
    repeat("work", 1000);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "exit") == 0)
        exit(8);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "segfault") == 0) {
        signal(SIGSEGV, SIG_DFL); /* a sanitizer would turn it into an exit */
        raise(SIGSEGV);
    }
    say_ready();
    for (;;)
        pause();
}

/* Exits with the number of SIGUSR1s that come before a SIGTERM. */
static void count_signals(const char *argument) {
    (void)argument;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int count = 0;
    for (say_ready(); sigwaitinfo(&set, NULL) == SIGUSR1; say_ready())
        count++;
    exit(count);
}

static void await(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_children(const char *argument) {
    (void)argument;
    sctab_begin("parent");
    repeat("before", 10);
    for (int i = 0; i < 2; i++) {
        pid_t child = fork();
        if (!child) {
            repeat("child", 100);
            sctab_end();
            (i ? exit : _exit)(0);
        }
        await(child);
    }
    repeat("after", 10);
    sctab_end();
}

static void in_fork_handler(void) {
    repeat("handler", 1);
}

/* This runs before the library's constructor, so its handler runs before the library's in a child.
 */
static void fork_handler_add(int argc, char **argv, char **environment) {
    (void)environment;
    if (argc > 1 && strcmp(argv[1], "clone") == 0)
        pthread_atfork(NULL, NULL, in_fork_handler);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const early)(int, char **, char **) = fork_handler_add;

static void clone_children(const char *argument) {
    (void)argument;
    SCTAB_SCOPE("parent");
    repeat("work", 10);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (!child) {
        repeat("work", 100);
        _exit(0);
    }
    await(child);
    child = fork();
    if (!child)
        _exit(0);
    await(child);
    repeat("work", 10);
}

static void exec_again(const char *program) {
    SCTAB_SCOPE("first image");
    repeat("work", 5);
    execl(program, program, "plain", (char *)NULL);
    CHECK(!"exec");
}

static void load_plugins(const char *folder) {
    for (int i = 0; i < 4; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/libplugin_%s.so", folder, i % 2 ? "right" : "left");
        void *plugin = dlopen(path, RTLD_NOW);
        CHECK(plugin);
        void (*work)(void) = (void (*)(void))dlsym(plugin, "plugin_work");
        work();
        CHECK(dlclose(plugin) == 0);
    }
}

static void close_everything(const char *argument) {
    (void)argument;
    repeat("work", 1);
    for (int fd = 3; fd < 256; fd++)
        close(fd);
    CHECK(chdir("/") == 0);
    repeat("work", 199999);
}

static void start_saving(const char *output) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.output = output;
    CHECK(sctab_start(&options) == 0);
}

static void own_session(const char *output) {
    repeat("before", 1);
    start_saving(output);
    repeat("warm-up", 5);
    CHECK(sctab_reset() == 0);
    repeat("work", 1000);
    CHECK(sctab_stop() == 0);
    repeat("after", 1);
    CHECK(sctab_print(NULL, stdout, "--format json") == 0);
}

static void own_session_killed(const char *output) {
    start_saving(output);
    die("kill");
}

static void own_session_forks(const char *output) {
    start_saving(output);
    fork_children("");
}

static void sessions(const char *output) {
    for (int i = 0; i < 3; i++) {
        start_saving(*output ? output : NULL);
        repeat("work", 10);
        sctab_allocated(SCTAB_HOST, 1000);
        CHECK(sctab_stop() == 0);
    }
}

/* The child records, outlives its parent, and ends when standard input does. */
static void survivor(const char *name) {
    int ready[2];
    char byte = 0;
    repeat(name, 1);
    CHECK(pipe(ready) == 0);
    if (fork()) {
        CHECK(read(ready[0], &byte, 1) == 1);
        return;
    }
    repeat("survivor", 1);
    CHECK(write(ready[1], &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 0);
    repeat("survivor", 1);
}

static void stuck(const char *argument) {
    (void)argument;
    SCTAB_SCOPE("stuck");
    usleep(100000);
    raise(SIGKILL);
}

static void remove_folder(const char *folder) {
    repeat("work", 1000);
    CHECK(rmdir(folder) == 0);
}

const Scenario life_scenarios[] = {
    {"plain", plain},
    {"die", die},
    {"count-signals", count_signals},
    {"fork", fork_children},
    {"clone", clone_children},
    {"exec", exec_again},
    {"plugins", load_plugins},
    {"close-everything", close_everything},
    {"own-session", own_session},
    {"own-session-killed", own_session_killed},
    {"own-session-forks", own_session_forks},
    {"sessions", sessions},
    {"survivor", survivor},
    {"stuck", stuck},
    {"remove-folder", remove_folder},
    {NULL, NULL},
};

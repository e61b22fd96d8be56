/* Finding the program as execvp does, and looking at what kind it is. */
#include "cli/run/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/elf.h"
#include "base/os/process.h"
#include "cli/cli.h"
#include "session/session.h"

typedef struct Program {
    const char *unreachable; /* why nothing can be preloaded into it, or NULL */
    bool foreign;            /* its loader must not be given our libraries */
    bool script, instrumented, uses_nvtx, uses_scopetab;
} Program;

/* The caller frees it. NULL if there is none. */
static char *program_find(const char *name) {
    if (strchr(name, '/'))
        return strdup(name);
    const char *at = getenv("PATH");
    for (at = at ? at : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        char *path;
        if (asprintf(&path, "%.*s%s%s", length, at, length ? "/" : "", name) < 0)
            return NULL;
        if (access(path, X_OK) == 0 && elf_stamp(path))
            return path;
        free(path);
        if (!*(at += length))
            return NULL;
    }
}

static bool file_mentions(const ElfFile *file, const char *text) {
    return memmem(file->bytes, file->size_bytes, text, strlen(text)) != NULL;
}

static bool loader_is_foreign(const char *loader) {
#ifdef __GLIBC__
    return strstr(loader, "musl") != NULL;
#else
    return strstr(loader, "musl") == NULL;
#endif
}

static bool changes_user(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

/* `thorough` reads all of the file. */
static Program program_inspect(const char *name, bool thorough) {
    Program program = {0};
    char *found = program_find(name), *path = found ? realpath(found, NULL) : NULL, start[5] = "";
    ElfFile file;
    if (path && elf_stamp(path) && os_read_small(path, start, sizeof start) &&
        elf_open(&file, path)) {
        const char *loader = elf_interpreter(&file);
        program.foreign = loader && loader_is_foreign(loader);
        program.unreachable = program.foreign      ? "is built for another C library"
                              : !loader            ? "is statically linked"
                              : changes_user(path) ? "is set-user-ID or set-group-ID"
                                                   : NULL;
        program.instrumented = thorough && file_mentions(&file, "__cyg_profile_func_enter");
        program.uses_nvtx = thorough && file_mentions(&file, "NVTX_INJECTION");
        program.uses_scopetab = thorough && file_mentions(&file, "sctab_");
        elf_close(&file);
    } else if (strcmp(start, "\177ELF") == 0) {
        program = (Program){.unreachable = "is not a 64-bit program", .foreign = true};
    }
    program.script = strncmp(start, "#!", 2) == 0;
    free(found);
    free(path);
    return program;
}

bool preload_check(const char *name, Injection *injection) {
    Program program = program_inspect(name, false);
    if (injection->memory && program.unreachable)
        cli_say("%s %s, so --memory cannot see its allocations", name, program.unreachable);
    injection->preload &= !program.foreign;
    injection->memory &= !program.foreign;
    return injection->preload && !program.unreachable;
}

static bool variable_has_text(const char *variable) {
    const char *text = getenv(variable);
    return text && *text;
}

static void advise(const char *name, const Injection *injection) {
    Program program = program_inspect(name, true);
    bool filtered = variable_has_text(INCLUDE_VARIABLE) || variable_has_text(EXCLUDE_VARIABLE);
    if (program.unreachable)
        cli_say("it %s, so scopetab cannot be loaded into it; try an ordinary, dynamically linked "
                "64-bit build, or linking it with libscopetab.a",
                program.unreachable);
    else if (program.instrumented && !injection->preload)
        cli_say("it is built with -finstrument-functions; try again without --no-preload");
    else if (program.instrumented && filtered)
        cli_say("--include and --exclude left none of its functions; try a run without them, which "
                "shows the names");
    else if (program.instrumented)
        cli_say("it is built with -finstrument-functions, but either ended before its first "
                "function, or has hooks of its own or of another tool, which were left alone");
    else if (program.uses_scopetab || program.uses_nvtx)
        cli_say(
            "it can call %s, but this run reached no such call; try other input, and check that "
            "it was not built with %s",
            program.uses_scopetab ? "scopetab" : "NVTX",
            program.uses_scopetab ? "SCTAB_DISABLE" : "NVTX_DISABLE");
    else if (program.script || strstr(name, "python"))
        cli_say("the programs that it starts are recorded too, unless it clears their environment; "
                "try building them with -finstrument-functions or, in Python, nvtx.annotate");
    else
        cli_say("try building it with -finstrument-functions, or marking scopes with SCTAB_SCOPE "
                "and linking with -lscopetab; --memory needs neither");
}

void nothing_explain(const char *name, const Injection *injection, SampledOutcome sampled) {
    bool filtered = variable_has_text(INCLUDE_VARIABLE) || variable_has_text(EXCLUDE_VARIABLE);
    if (sampled == SAMPLED_ENOUGH &&
        !((filtered || !injection->preload) && program_inspect(name, true).instrumented))
        return;
    cli_say(
        "%s recorded nothing%s: no scope, NVTX range, instrumented function or CUDA call was seen",
        name,
        sampled == SAMPLED_ENOUGH    ? " but samples"
        : sampled == SAMPLED_BRIEFLY ? " but a few samples"
                                     : "");
    advise(name, injection);
}

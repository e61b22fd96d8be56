/* Telling the standard error that the user gave from a file that has taken its number. */
#include "base/os/users_stderr.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/quiet.h"
#include "base/util.h"

static struct stat at_load; /* zero if descriptor 2 was closed */

static void at_load_read(void) {
    int programs_errno = errno;
    if (fstat(STDERR_FILENO, &at_load) != 0)
        at_load = (struct stat){0};
    errno = programs_errno;
}

__attribute__((constructor(101))) static void at_load_note(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, at_load_read);
}

/* Stops with 1 at the file that holds this code, and with -1 at the dynamic loader. */
static int file_visit(struct dl_phdr_info *file, size_t size_bytes, void *unused) {
    (void)size_bytes;
    (void)unused;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)&at_load - file->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    return file->dlpi_addr && file->dlpi_addr == getauxval(AT_BASE) ? -1 : 0;
}

/* What dlopen loads is listed after the dynamic loader, so what is listed before it was there
 * before the program's own code could close anything. */
static bool loaded_with_program(void) {
    return dl_iterate_phdr(file_visit, NULL) == 1;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool stderr_is_users(void) {
    struct stat now, parents;
    at_load_note();
    if (fstat(STDERR_FILENO, &now) != 0 || !same_file(&now, &at_load))
        return false;
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/2", (int)getppid());
    return loaded_with_program() || (stat(path, &parents) == 0 && same_file(&now, &parents));
}

void users_stderr_say(const char *format, ...) {
    int programs_errno = errno;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (stderr_is_users()) {
        QuietWrites quiet = quiet_writes_begin();
        dprintf(STDERR_FILENO, "scopetab: %s\n", text);
        quiet_writes_end(&quiet);
    }
    errno = programs_errno;
}

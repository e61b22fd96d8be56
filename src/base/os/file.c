/* Whole files. Output is atomic: write a temporary file beside the target, sync it, rename it. */
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/quiet.h"
#include "base/vec.h"

static int temporary_create(OutputFile *output) {
    const char *slash = strrchr(output->path, '/');
    int folder_length = slash ? (int)(slash - output->path) + 1 : 0;
    for (unsigned attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.scopetab-%d-%u.tmp", folder_length, output->path, (int)getpid(),
                     attempt) < 0)
            return -1;
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            output->temporary = name;
            return fd;
        }
        int cause = errno;
        free(name);
        errno = cause;
        if (cause != EEXIST)
            return -1;
    }
}

static int target_open(OutputFile *output, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    /* A file with no name, reached through /dev/fd, has no folder for a temporary one either. */
    bool nameless = exists && S_ISREG(status.st_mode) && status.st_nlink == 0;
    if (nameless || (exists && !S_ISREG(status.st_mode))) {
        output->path = strdup(path);
        return output->path ? open(path, O_WRONLY | O_CLOEXEC | (nameless ? O_TRUNC : 0)) : -1;
    }
    if ((!exists && errno != ENOENT) || !*path || (exists && access(path, W_OK) != 0))
        return -1;
    /* Through a symbolic link, the file is replaced and the link stays. */
    output->path = exists ? realpath(path, NULL) : strdup(path);
    int fd = output->path ? temporary_create(output) : -1;
    if (fd >= 0 && exists)
        fchmod(fd, status.st_mode & 0777);
    return fd;
}

static bool is_standard_output(const char *path) {
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_open(OutputFile *output, const char *path, Error *error) {
    *output = (OutputFile){0};
    if (is_standard_output(path)) {
        output->stream = stdout;
        return true;
    }
    int fd = target_open(output, path);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (output->stream)
        return true;
    error_format_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    output_discard(output);
    return false;
}

bool output_commit(OutputFile *output, Error *error) {
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream);
    if (ok && output->temporary) {
        ok = (fsync(fileno(output->stream)) == 0 || errno == EINVAL) &&
             rename(output->temporary, output->path) == 0;
        if (ok) {
            free(output->temporary);
            output->temporary = NULL;
        }
    }
    if (!ok)
        error_format_errno(error, "cannot write %s",
                           output->path ? output->path : "standard output");
    output_discard(output);
    return ok;
}

void output_discard(OutputFile *output) {
    int cause = errno;
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (OutputFile){0};
    errno = cause;
}

bool output_check(const char *path, Error *error) {
    struct stat status;
    /* Opening and closing a named pipe would end its reader. */
    if (is_standard_output(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    OutputFile output;
    if (!output_open(&output, path, error))
        return false;
    QuietWrites quiet = quiet_writes_begin();
    bool ok = !output.temporary || (fputc(0, output.stream) != EOF && fflush(output.stream) == 0);
    if (!ok)
        error_format_errno(error, "cannot write %s", path);
    output_discard(&output);
    quiet_writes_end(&quiet);
    return ok;
}

char *file_read(const char *path, size_t *size_bytes, Error *error) {
    VEC(char) text = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok =
        fd >= 0 && fstat(fd, &status) == 0 && vec_reserve(&text, (size_t)status.st_size + 4096);
    for (ssize_t got = 1; ok && got;) {
        got = read(fd, text.items + text.count, text.capacity - text.count);
        text.count += got > 0 ? (size_t)got : 0;
        ok = (got >= 0 || errno == EINTR) && vec_reserve(&text, text.count + 1024);
    }
    if (ok) {
        text.items[text.count] = 0;
        *size_bytes = text.count;
    } else {
        error_format_errno(error, "cannot read %s", path);
        vec_free(&text);
    }
    if (fd >= 0)
        close(fd);
    return text.items;
}

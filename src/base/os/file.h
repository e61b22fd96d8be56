/* Platform layer: files that are read whole, and replaced whole or not at all. */
#ifndef BASE_OS_FILE_H
#define BASE_OS_FILE_H

#include <stdio.h>

#include "base/error.h"

typedef struct OutputFile {
    FILE *stream;
    char *path;
    char *temporary; /* NULL when writing straight to a device, a pipe or standard output */
} OutputFile;

/* Opens a stream whose bytes replace `path` at output_commit. NULL and "-" are standard output. */
bool output_open(OutputFile *output, const char *path, Error *error);
/* Closes the stream. After any failed write it fails, with errno set, and an earlier file stays. */
bool output_commit(OutputFile *output, Error *error);
void output_discard(OutputFile *output);

/* Tries, without changing the file, whether `path` could be written now. */
bool output_check(const char *path, Error *error);

/* All of a file, followed by a zero byte. The caller frees it. */
char *file_read(const char *path, size_t *size_bytes, Error *error);

#endif

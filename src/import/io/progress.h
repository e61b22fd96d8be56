/* One line on a terminal that tells how far a long read has come. Any thread may add to it. */
#ifndef IMPORT_IO_PROGRESS_H
#define IMPORT_IO_PROGRESS_H

#include "base/util.h"

/* A zeroed Progress shows nothing. */
typedef struct Progress {
    bool wanted, showing;
    uint64_t done_bytes, total_bytes;
    int64_t due_ms;
} Progress;

/* `total_bytes` is 0 where it is not known. Shows nothing unless standard error is a terminal. */
void progress_start(Progress *progress, uint64_t total_bytes);
void progress_add(Progress *progress, uint64_t bytes);
/* Wipes the line, so that something else can be printed. */
void progress_clear(Progress *progress);

#endif

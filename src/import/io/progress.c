/* Drawing the progress line. The lock of standard error also guards the figures. */
#include "import/io/progress.h"

#include <stdio.h>

#include "base/os/clock.h"
#include "base/os/input.h"

enum { FIRST_AFTER_MS = 400, REDRAW_AFTER_MS = 100, LINE_CELLS = 40 };

static int64_t now_ms(void) {
    return (int64_t)(clock_raw_ns() / 1000000);
}

void progress_start(Progress *progress, uint64_t total_bytes) {
    *progress = (Progress){.wanted = errors_go_to_terminal(),
                           .total_bytes = total_bytes,
                           .due_ms = now_ms() + FIRST_AFTER_MS};
}

void progress_add(Progress *progress, uint64_t bytes) {
    if (!progress->wanted)
        return;
    flockfile(stderr);
    progress->done_bytes += bytes;
    if (now_ms() >= progress->due_ms) {
        double done = (double)progress->done_bytes, total = (double)progress->total_bytes;
        if (done <= total)
            fprintf(stderr, "\rscopetab: reading, %3.0f%% of %.0f MB",
                    100 * done / max_u64(total, 1), total / 1e6);
        else
            fprintf(stderr, "\rscopetab: reading, %.0f MB so far", done / 1e6);
        progress->showing = true;
        progress->due_ms = now_ms() + REDRAW_AFTER_MS;
    }
    funlockfile(stderr);
}

void progress_clear(Progress *progress) {
    if (!progress->wanted)
        return;
    flockfile(stderr);
    if (progress->showing)
        fprintf(stderr, "\r%*s\r", LINE_CELLS, "");
    progress->showing = false;
    progress->due_ms = now_ms() + REDRAW_AFTER_MS;
    funlockfile(stderr);
}

/* The back end of a build without the CUDA toolkit: it says so, and never starts. */
#include "source/cuda/backend.h"

bool backend_start(const sctab_options *options, void (*at_exit)(void), Error *error) {
    (void)options, (void)at_exit;
    return error_set(error, "scopetab was built without the CUDA toolkit's headers; install CUDA "
                            "12 or 13 with CUPTI, and build it again");
}

void backend_flush(void) {}

void backend_wait(void) {}

void backend_stop(void) {}

void backend_forked(void) {}

/* When CUDA work is timed: CUDA's entry in the table of sources, and the function through which the
 * driver brings scopetab into a program that was not linked with it. */
#include <stdatomic.h>

#include "source/cuda/counters/counter_set.h"
#include "source/cuda/cuda.h"
#include "source/hooks.h"
#include "source/host.h"
#include "source/variables.h"

/* The process uses CUDA, so every later session times it, whether or not that session asks. */
static atomic_bool in_use;

static bool options_check(const sctab_options *options, Error *error) {
    return !options->counters || counter_set_add(&(CounterSet){0}, NULL, options->counters, error);
}

static void session_began(const SourceStart *start) {
    const sctab_options *own = start->programs_options;
    /* Under `run` the driver calls InitializeInjection, so other programs never load CUDA. */
    bool by_variables = !own && !variable_is_set(RUN_VARIABLE);
    if (by_variables && (start->options->counters || variable_is_set("SCOPETAB_CUDA")))
        in_use = true;
    bool by_block = by_variables && start->options->flags & SCTAB_CUDA;
    if (in_use || by_block || (own && (own->flags & SCTAB_CUDA || own->counters)))
        cuda_start(start->options);
}

static void process_forked(bool recording) {
    (void)recording;
    cuda_forked();
}

const Source cuda_source = {
    .check = options_check,
    .start = session_began,
    .flush = cuda_flush,
    .wait = cuda_wait,
    .was_reset = cuda_was_reset,
    .stop = cuda_stop,
    .forked = process_forked,
};

/* The driver calls this once, inside cuInit, in the library that CUDA_INJECTION64_PATH names. Any
 * answer but 1 is a failure, which is no reason to disturb the program. */
EXPORTED int InitializeInjection(void) {
    if (!cuda_started()) {
        session_start_from_environment();
        in_use = true;
        session_start_source(&cuda_source);
    }
    return 1;
}

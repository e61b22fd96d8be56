/* A test double of NVIDIA's runtime, driver and CUPTI in one library, compiled against their real
 * headers. It runs no kernel: it keeps a clock for each stream and writes the records. It aborts
 * when its client breaks a rule of the real thing.
 *
 * DOUBLE_FAULTS holds words that each inject a fault; search this folder for `fault(`. The other
 * DOUBLE_ variables are numbers; search for `setting(`. */
#ifndef TESTS_CUDA_DOUBLE_DOUBLE_H
#define TESTS_CUDA_DOUBLE_DOUBLE_H

#include <stdbool.h>
#include <stdio.h>

#include <cupti.h>

/* What a kernel's function pointer points at. */
typedef struct DoubleKernel {
    const char *symbol;
    uint64_t duration_ns;
} DoubleKernel;

#define DOUBLE_UNTIMED 0
#define DOUBLE_FOREVER (UINT64_C(1) << 50)

/* A stream is its number. A copy or memset takes 1,000 ns, and one more for each 10 bytes. */
static inline cudaStream_t double_stream(uintptr_t number) {
    return (cudaStream_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* Gives the calling thread's next work these times, in place of its own. */
void double_plan(uint64_t start_ns, uint64_t duration_ns);

/* Does what CUPTI does on a fatal error: says so, and detaches. */
void double_fail(const char *message);

/* Sends every resource callback with its data absent, as the real one does for some. */
void double_resources_without_data(void);

/* Plays a transcript of the real CUPTI, in the form that transcript.c describes. */
void double_replay(FILE *script, void (*scope_begin)(const char *name), void (*scope_end)(void));

typedef struct DoubleState {
    int synchronisations; /* of a context, by anyone */
    int kinds_enabled, buffers_held;
    bool subscribed, attached, hears_launches;
} DoubleState;

DoubleState double_state(void);

typedef struct DoubleProfilers {
    int enabled, kernels_replayed;
} DoubleProfilers;

DoubleProfilers double_profilers(void);

static inline cudaError_t double_launch(const DoubleKernel *kernel, uintptr_t stream) {
    dim3 one = {1, 1, 1};
    return cudaLaunchKernel(kernel, one, one, NULL, 0, double_stream(stream));
}

#endif

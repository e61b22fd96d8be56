/* What the PyTorch source keeps for each thread. */
#ifndef SOURCE_TORCH_THREAD_H
#define SOURCE_TORCH_THREAD_H

#include "record/framework.h"
#include "source/python/open_calls.h"
#include "source/torch/library.h"

typedef enum CallRole {
    CALL_PLAIN,
    CALL_SAME_AS_PARENT, /* the first child of an operator of the same name */
    CALL_ASYNC,          /* such as a collective, which runs beside its thread's later work */
    CALL_OPTIMIZER_STEP,
    CALL_PROFILER_STEP,
} CallRole;

/* An operator or range that has begun. */
typedef struct TorchCall {
    TorchContext context; /* first, since PyTorch is given the call as one */
    uint64_t token;
    CallRole role;
    union {
        sctab_async span;
        uint64_t step;
        struct TorchCall *next_spare;
    };
} TorchCall;

typedef struct TorchThread {
    TorchCall *spare_calls;
    size_t spare_count;
    /* The name of the latest operator to begin, while nothing has begun or ended since. */
    uint64_t newest_hash;
    HeldCall held;
    uint64_t begun;
    uint64_t optimizer_steps; /* that are open: an optimizer may wrap another */
    OpenCalls fast_ranges;

    /* The innermost module that is being called. */
    const struct ModuleName *module_name;
    const void *module;
    bool in_compiled_module;
    uint64_t noted_sequence; /* autograd functions below this number have their module */
} TorchThread;

extern __thread TorchThread *torch_this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

TorchThread *torch_thread_make(void);

/* NULL, with a warning, when memory runs out. */
ALWAYS_INLINE TorchThread *torch_thread(void) {
    return LIKELY(torch_this_thread) ? torch_this_thread : torch_thread_make();
}

TorchCall *torch_call_allocate(void);

/* A call to hand to PyTorch, which deletes it on any thread. NULL, with a warning, as above. */
ALWAYS_INLINE TorchCall *torch_call_make(TorchThread *thread) {
    TorchCall *call = thread->spare_calls;
    if (UNLIKELY(!call))
        return torch_call_allocate();
    thread->spare_calls = call->next_spare;
    thread->spare_count--;
    return call;
}

#endif

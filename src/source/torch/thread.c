/* Each thread's data, and its spare calls, which save a malloc and a free for each operator. */
#include "source/torch/thread.h"

/* A thread that ends other threads' ranges would otherwise gather them without limit. */
#define MOST_SPARE_CALLS 256

__thread TorchThread *torch_this_thread __attribute__((tls_model("initial-exec")));

static void thread_free(void *data) {
    TorchThread *thread = data;
    torch_this_thread = NULL;
    while (thread->spare_calls)
        free(torch_call_make(thread));
    vec_free(&thread->fast_ranges);
    free(thread);
}

TorchThread *torch_thread_make(void) {
    static ThreadDataKind kind = {.size_bytes = sizeof(TorchThread), .release = thread_free};
    torch_this_thread = framework_thread_data(&kind);
    return torch_this_thread;
}

static void call_destroy(TorchContext *context) {
    (void)context;
}

static void call_delete(TorchContext *context) {
    TorchCall *call = (TorchCall *)context;
    TorchThread *thread = torch_this_thread;
    if (UNLIKELY(!thread || thread->spare_count == MOST_SPARE_CALLS)) {
        free(call);
        return;
    }
    call->next_spare = thread->spare_calls;
    thread->spare_calls = call;
    thread->spare_count++;
}

TorchCall *torch_call_allocate(void) {
    static void (*const destructors[])(TorchContext *) = {call_destroy, call_delete};
    bool outermost = thread_own_work_begin();
    TorchCall *call = malloc(sizeof *call);
    thread_own_work_end(outermost);
    if (call)
        call->context.destructors = destructors;
    else
        framework_warn_no_memory();
    return call;
}

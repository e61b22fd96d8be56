/* What the double's files share. */
#ifndef TESTS_CUDA_DOUBLE_PARTS_H
#define TESTS_CUDA_DOUBLE_PARTS_H

#include "double.h"

enum { DEVICES = 2, STREAMS = 64 };

struct CUctx_st {
    uint32_t device;
};

/* settings.c */
bool fault(const char *word);
uint64_t setting(const char *name, uint64_t otherwise);
_Noreturn void rule_broken(const char *text);
#define rule(kept, text) ((kept) ? (void)0 : rule_broken(text))

/* driver.c */
CUcontext context_current(void);
CUcontext context_primary(int device);
/* The parts that serve kernels start with the first one, and register an exit handler. */
void driver_kernels_start(void);
void driver_require_alive(void);
int driver_synchronisations(void);

/* profiler.c */
/* True if the kernel is measured. */
bool profiler_kernel(uint64_t duration_ns);
void profiler_detach(void);
void profiler_context_ends(uint32_t device);

/* work.c */
bool work_is_captured(void);

/* callbacks.c: a call, between its two callbacks. */
typedef struct ApiCall {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    uint64_t correlation_data;
    uint32_t outer_id;
    int result;
} ApiCall;

void call_enter(ApiCall *call, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                const void *arguments, const char *symbol);
int call_exit(ApiCall *call, int result);
uint32_t call_correlation(void);
void callback_send(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
/* Adds a function that the double does not serve. The name must last. */
void call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name);
/* Every CUPTI function begins with this. */
void cupti_attach(void);

#define DRIVER_ENTER(call, function, symbol, ...)                                                  \
    const function##_params arguments = {__VA_ARGS__};                                             \
    call_enter(call, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##function, &arguments,   \
               symbol)

/* The headers' newest layouts, which the client does not name. */
#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 KernelRecord;
typedef CUpti_ActivityMemcpy6 CopyRecord;
#else
typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
#endif
#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivitySynchronization2 WaitRecord;
typedef CUpti_ActivityCudaEvent2 EventRecord;
#else
typedef CUpti_ActivitySynchronization WaitRecord;
typedef CUpti_ActivityCudaEvent EventRecord;
#endif

/* activity.c */
typedef struct Work {
    CUpti_ActivityKind kind;
    const char *symbol;
    uint64_t duration_ns, bytes;
    uint32_t stream, graph;
    uint8_t direction, from, to;
} Work;

/* Queues work on the current context's device, for the current call. */
void activity_submit(const Work *work);
/* Adds a finished record to the calling thread's buffer, if its kind is on. NULL ends the buffer.
 */
void activity_add(const void *record);
bool activity_is_enabled(CUpti_ActivityKind kind);
uint64_t activity_now_ns(void);
void activity_synchronise(uint32_t device);
void activity_detach(void);
void activity_state(DoubleState *state);

#endif

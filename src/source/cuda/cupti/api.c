/* The subscriber's callback. A runtime call makes driver calls, whose callbacks come nested in its
 * own: only the outermost is a row, while what needs arguments or results is read at the driver. */
#include "source/cuda/cupti/api.h"

#include <stdatomic.h>

#include "record/hooks.h"
#include "source/cuda/counters/nvidia/collect.h"
#include "source/cuda/cupti/allocations.h"
#include "source/cuda/cupti/calls.h"
#include "source/cuda/cupti/captures.h"
#include "source/cuda/cupti/contexts.h"
#include "source/cuda/cupti/graphs.h"
#include "source/cuda/cupti/records.h"
#include "source/cuda/cupti/waits.h"
#include "source/device/launches.h"

enum { CUPTI_12_6 = 24 }; /* before it, detaching from a program that uses graphs can crash */

/* The first threads to launch each get a count of their own, which needs no locked instruction. The
 * rest share the last one. */
typedef struct KernelCount {
    _Alignas(64) _Atomic uint64_t launched;
} KernelCount;

static KernelCount kernel_counts[64];

typedef struct CallingThread {
    sctab_token row;
    KernelCount *kernels; /* NULL until its first launch */
    uint32_t noted_id;    /* of the last launch */
    uint16_t epoch;       /* a stop in the middle of a call leaves the rest stale */
    uint8_t depth;        /* of traced calls */
    bool muted, detaches;
    bool counts; /* kernels were being counted when the outermost call began */
} CallingThread;

static __thread CallingThread thread __attribute__((tls_model("initial-exec")));

static const Nvidia *nvidia;
static _Atomic(CUpti_SubscriberHandle) subscriber;
static void (*first_work)(void);
static atomic_uint epoch;
static atomic_bool forked, tracing, counting;
static atomic_bool has_counters, keeps_waits, skips_steps; /* the session's options */
static uint64_t kernels_before;                            /* the session */
static atomic_int calls_open; /* traced ones; counted only if the session skips steps */

/* A traced call must get its exit callback, or its row would stay open. So a call announces itself
 * before it looks at `tracing`, and api_trace clears that before it looks for calls. */
static bool call_joins_tracing(void) {
    if (LIKELY(!skips_steps))
        return true;
    calls_open++;
    if (tracing)
        return true;
    calls_open--;
    return false;
}

ALWAYS_INLINE void kernel_count(void) {
    static atomic_size_t counts_taken;
    KernelCount *shared = &kernel_counts[COUNT_OF(kernel_counts) - 1];
    if (UNLIKELY(!thread.kernels))
        thread.kernels = &kernel_counts[min_u64(counts_taken++, COUNT_OF(kernel_counts) - 1)];
    if (LIKELY(thread.kernels != shared))
        atomic_store_explicit(&thread.kernels->launched, thread.kernels->launched + 1,
                              memory_order_relaxed);
    else
        shared->launched++;
}

static uint64_t kernel_counts_sum(void) {
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(kernel_counts); i++)
        sum += kernel_counts[i].launched;
    return sum;
}

ALWAYS_INLINE void call_enters(Call *call, CallRole role, const CUpti_CallbackData *data) {
    bool outermost = !thread.depth;
    if (outermost && !call_joins_tracing())
        return;
    thread.depth++;
    if (outermost) {
        thread.row = record_api_begin(&call->site, call->name);
        thread.counts = counting;
    }
    /* Whether a nested driver call shares the runtime call's id is not promised. */
    if ((role_gives_work(role) || (role == CALL_WAIT && keeps_waits)) &&
        (outermost || thread.noted_id != data->correlationId)) {
        thread.noted_id = data->correlationId;
        launches_note(data->correlationId, sctab_device_launch());
    }
}

ALWAYS_INLINE void driver_call_enters(CallRole role, CUpti_CallbackId id,
                                      const CUpti_CallbackData *data) {
    if (role == CALL_MEMORY)
        allocations_call_enters(id, data);
    else if (role == CALL_GRAPH)
        graphs_launch_enters();
    if (UNLIKELY(has_counters) && (thread.depth || role == CALL_BEGINS_CAPTURE))
        collect_call_enters(role, data);
}

ALWAYS_INLINE void driver_call_exits(CallRole role, CUpti_CallbackId id,
                                     const CUpti_CallbackData *data) {
    CUresult result = *(const CUresult *)data->functionReturnValue;
    if (role == CALL_KERNEL) {
        if (result == CUDA_SUCCESS && thread.depth && thread.counts && counting &&
            !captures_active())
            kernel_count();
    } else if (role >= CALL_BEGINS_CAPTURE && role <= CALL_ENDS_STREAM) {
        captures_call_exits(role, data);
    } else if (result == CUDA_SUCCESS) {
        if (role == CALL_MEMORY)
            allocations_call_succeeded(id, data);
        else if (role == CALL_GRAPH)
            graphs_launch_succeeded(data);
        else if (role == CALL_UPDATES_GRAPH)
            graphs_update_succeeded(data);
    }
    if (UNLIKELY(has_counters))
        collect_call_exits(role, data);
}

ALWAYS_INLINE void call_exits(CallRole role, bool is_driver, const CUpti_CallbackData *data) {
    /* Not at the entry, where a thread's first runtime call has no context yet. Code is loaded
     * before there is any, while a launch may take its stream's. */
    if (role_gives_work(role) && (data->context || role != CALL_WORK)) {
        if (thread.depth)
            records_expect();
        contexts_note(data->context);
        if (UNLIKELY(!calls_work_seen[is_driver][role]) &&
            !atomic_exchange(&calls_work_seen[is_driver][role], true))
            first_work();
    }
    if (UNLIKELY(keeps_waits))
        waits_note_context(nvidia, data);
    /* An exit comes alone for a call that was under way when tracing began. */
    if (thread.depth && --thread.depth == 0) {
        sctab_scope_end(thread.row);
        if (UNLIKELY(skips_steps))
            calls_open--;
    }
}

ALWAYS_INLINE void call_seen(Call *call, CallRole role, bool is_driver, CUpti_CallbackId id,
                             const CUpti_CallbackData *data) {
    if (UNLIKELY(thread.epoch != (uint16_t)epoch))
        thread = (CallingThread){.kernels = thread.kernels, .epoch = (uint16_t)epoch};
    thread.muted = true;
    if (data->callbackSite == CUPTI_API_ENTER) {
        call_enters(call, role, data);
        if (UNLIKELY(role == CALL_ENDS_CONTEXT) && thread.depth <= 1)
            records_flush();
        if (is_driver)
            driver_call_enters(role, id, data);
    } else {
        if (is_driver)
            driver_call_exits(role, id, data);
        call_exits(role, is_driver, data);
    }
    thread.muted = false;
}

/* A launch makes these two calls, so each gets a copy of call_seen with its role folded in. */
static NOINLINE void runtime_launch_seen(Call *call, const CUpti_CallbackData *data) {
    call_seen(call, CALL_WORK, false, 0, data);
}

static NOINLINE void driver_launch_seen(Call *call, const CUpti_CallbackData *data) {
    call_seen(call, CALL_KERNEL, true, 0, data);
}

static void resource_seen(CUpti_CallbackId id, const CUpti_ResourceData *data) {
    if (id != CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        graphs_resource_seen(id, data->resourceDescriptor);
    } else if (data->context) {
        collect_context_ends(data->context);
        captures_forget(data->context);
        contexts_forget(data->context);
        allocations_context_ends(data->context);
    }
}

static void call_seen_after_fork(const Call *call) {
    static atomic_bool said;
    if (role_gives_work(call->role) && !atomic_exchange(&said, true))
        record_warn("cuda_unavailable", 1,
                    "the CUDA columns are missing: this process was forked after CUPTI started; "
                    "start the session after the fork, or use `scopetab run`");
}

static void unsubscribe(void) {
    CUpti_SubscriberHandle handle = atomic_exchange(&subscriber, NULL);
    if (handle)
        nvidia->cupti.cuptiUnsubscribe(handle);
}

#if CUPTI_API_VERSION >= 22
/* CUPTI has shut itself down, and any further call would wake it. */
static void cupti_failed(const CUpti_StateData *state) {
    subscriber = NULL;
    records_abandon();
    collect_abandon();
    Error error;
    error_format(&error, "CUPTI gave up with error %d (%s): later CUDA time is missing",
                 (int)state->notification.result,
                 state->notification.message ? state->notification.message : "no reason given");
    record_warn("cuda_failed", 1, error.message);
}
#endif

static NOINLINE void anything_seen(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *data) {
    bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    if (is_driver || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        Call *call = &calls[is_driver][id % CALL_IDS];
        if (UNLIKELY(forked)) {
            call_seen_after_fork(call);
        } else if (LIKELY(!thread.muted)) {
            if (call->role != CALL_IGNORED)
                call_seen(call, call->role, is_driver, id, data);
        } else if (thread.detaches &&
                   ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT) {
            unsubscribe();
            nvidia->cupti.cuptiFinalize();
        }
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && !forked && data) {
        resource_seen(id, data);
    }
#if CUPTI_API_VERSION >= 22
    else if (domain == CUPTI_CB_DOMAIN_STATE && data)
        cupti_failed(data);
#endif
}

static void CUPTIAPI callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
    (void)user;
    bool usual = !forked && !thread.muted;
    if (usual && domain == CUPTI_CB_DOMAIN_RUNTIME_API && calls[0][id % CALL_IDS].role == CALL_WORK)
        runtime_launch_seen(&calls[0][id % CALL_IDS], data);
    else if (usual && domain == CUPTI_CB_DOMAIN_DRIVER_API &&
             calls[1][id % CALL_IDS].role == CALL_KERNEL)
        driver_launch_seen(&calls[1][id % CALL_IDS], data);
    else
        anything_seen(domain, id, data);
}

bool api_start(const Nvidia *libraries, const sctab_options *options, void (*hook)(void),
               Error *error) {
    if (!first_work) { /* a callback of the last session may still be reading these */
        nvidia = libraries;
        first_work = hook;
    }
    has_counters = options->counters != NULL;
    keeps_waits = options->flags & SCTAB_TIMELINE;
    skips_steps = options->device_every > 1;
    tracing = true;
    counting = false;
    kernels_before = kernel_counts_sum();
    calls_open = 0;
    epoch++;
    CUpti_SubscriberHandle handle = NULL;
    if (!nvidia_subscribe(nvidia, callback, &handle, error))
        return false;
    subscriber = handle;
#if CUPTI_API_VERSION >= 22
    /* An older CUPTI refuses this one. */
    nvidia->cupti.cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_STATE,
                                      CUPTI_CBID_STATE_FATAL_ERROR);
#endif
    if (CUPTI_TRY(nvidia, error, cuptiEnableCallback, 1, handle, CUPTI_CB_DOMAIN_RESOURCE,
                  CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) &&
        graphs_start(nvidia, handle, options->flags & SCTAB_GRAPH_OWNER_CAPTURE, error) &&
        calls_start(nvidia, handle, error))
        return true;
    unsubscribe();
    return false;
}

/* Unsubscribed but attached, CUPTI still slows every launch. While other threads use CUDA, it can
 * be detached only from the exit callback of a CUDA call, so we make one. */
static void cupti_detach(void) {
    int version = 0;
    if (nvidia->cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                          CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion) !=
        CUPTI_SUCCESS)
        return;
    thread.detaches = true;
    nvidia->driver.cuDriverGetVersion(&version);
    thread.detaches = false;
}

void api_stop(bool detach) {
    if (detach && subscriber && !captures_active() && nvidia->cupti_version >= CUPTI_12_6)
        cupti_detach();
    unsubscribe();
}

void api_mute_thread(bool muted) {
    thread.muted = muted;
}

/* Where another thread is inside a call, callbacks stay on, and return at once, until the next try.
 */
void api_trace(bool on) {
    CUpti_SubscriberHandle handle = subscriber;
    if (handle && on)
        calls_switch(nvidia, handle, true);
    tracing = on;
    if (handle && !on && calls_open <= 0)
        calls_switch(nvidia, handle, false);
}

void api_count_kernels(bool on) {
    counting = on;
}

uint64_t api_kernels_launched(void) {
    return kernel_counts_sum() - kernels_before;
}

void api_forked(void) {
    forked = true;
}

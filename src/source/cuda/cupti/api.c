/* The subscriber's callback. A runtime call makes driver calls, whose callbacks come nested in its
 * own: only the outermost is a row, while what needs arguments or results is read at the driver. */
#include "source/cuda/cupti/api.h"

#include <stdatomic.h>

#include "record/hooks.h"
#include "source/cuda/call_names.h"
#include "source/cuda/counters/nvidia/collect.h"
#include "source/cuda/cupti/allocations.h"
#include "source/cuda/cupti/contexts.h"
#include "source/cuda/cupti/records.h"
#include "source/device/launches.h"

enum { CALL_IDS = 2048 }; /* CUDA 13.0 has about 800 in the driver and 500 in the runtime */
enum { CUPTI_12_6 = 24 }; /* before it, detaching from a program that uses graphs can crash */

typedef struct Call {
    sctab_site site;
    CallRole role;
    char name[CALL_NAME_BYTES];
} Call;

typedef struct ThreadState {
    sctab_token row;
    uint32_t noted_id; /* of the last launch */
    uint16_t epoch;    /* a stop in the middle of a call leaves the rest stale */
    uint8_t depth;
    bool muted : 1, detaches : 1;
} ThreadState;

static __thread ThreadState thread __attribute__((tls_model("initial-exec")));

static const Nvidia *nvidia;
static Call calls[2][CALL_IDS]; /* the driver's, then the runtime's; filled once */
static _Atomic(CUpti_SubscriberHandle) subscriber;
static void (*first_work)(void);
static atomic_bool work_seen[2]
                            [CALL_GRAPH + 1]; /* by domain and role, in the life of the process */
static atomic_uint epoch;
static atomic_uint_fast64_t kernels_launched;
static atomic_bool forked;

static bool role_gives_work(CallRole role) {
    return role >= CALL_WORK && role <= CALL_GRAPH;
}

static void call_enters(Call *call, const CUpti_CallbackData *data) {
    if (thread.depth++ == 0) {
        thread.row = record_api_begin(&call->site, call->name);
        if (call->role == CALL_ENDS_CONTEXT)
            records_flush();
    }
    /* Whether a nested driver call shares the runtime call's id is not promised. */
    if (role_gives_work(call->role) &&
        (thread.depth == 1 || thread.noted_id != data->correlationId)) {
        thread.noted_id = data->correlationId;
        launches_note(data->correlationId, sctab_device_launch());
    }
}

static void driver_call_exits(CallRole role, CUpti_CallbackId id, const CUpti_CallbackData *data) {
    CUresult result = *(const CUresult *)data->functionReturnValue;
    if (role == CALL_ENDS_CAPTURE &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED))
        contexts_capture_ended();
    if (result != CUDA_SUCCESS)
        return;
    if (role == CALL_KERNEL && !contexts_capturing())
        atomic_fetch_add_explicit(&kernels_launched, 1, memory_order_relaxed);
    else if (role == CALL_BEGINS_CAPTURE)
        contexts_capture_began();
    else if (role == CALL_PLAIN)
        allocations_call_succeeded(id, data);
}

static void call_exits(const Call *call, bool is_driver, const CUpti_CallbackData *data) {
    /* Not at the entry, where a thread's first runtime call has no context yet. Code is loaded
     * before there is any, while a launch may take its stream's. */
    if (role_gives_work(call->role) && (data->context || call->role != CALL_WORK)) {
        records_expect();
        contexts_note(data->context);
        atomic_bool *seen = &work_seen[is_driver][call->role];
        if (UNLIKELY(!*seen) && !atomic_exchange(seen, true))
            first_work();
    }
    /* An exit comes alone for a call that was under way when we subscribed. */
    if (thread.depth && --thread.depth == 0)
        sctab_scope_end(thread.row);
}

static void call_seen(bool is_driver, CUpti_CallbackId id, const CUpti_CallbackData *data) {
    Call *call = &calls[!is_driver][id];
    if (thread.epoch != (uint16_t)epoch)
        thread = (ThreadState){.epoch = (uint16_t)epoch};
    thread.muted = true;
    if (data->callbackSite == CUPTI_API_ENTER) {
        call_enters(call, data);
        if (is_driver) {
            allocations_call_enters(id, data);
            collect_call_enters(call->role, data);
        }
    } else {
        if (is_driver) {
            driver_call_exits(call->role, id, data);
            collect_call_exits(call->role, data);
        }
        call_exits(call, is_driver, data);
    }
    thread.muted = false;
}

static void call_seen_after_fork(bool is_driver, CUpti_CallbackId id) {
    static atomic_bool said;
    if (role_gives_work(calls[!is_driver][id].role) && !atomic_exchange(&said, true))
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

static void CUPTIAPI callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
    (void)user;
    bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    if (is_driver || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        if (UNLIKELY(forked)) {
            call_seen_after_fork(is_driver, id);
        } else if (LIKELY(!thread.muted)) {
            if (calls[!is_driver][id].role != CALL_IGNORED)
                call_seen(is_driver, id, data);
        } else if (thread.detaches &&
                   ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT) {
            unsubscribe();
            nvidia->cupti.cuptiFinalize();
        }
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && !forked) {
        CUcontext context = ((const CUpti_ResourceData *)data)->context;
        collect_context_ends(context);
        contexts_forget(context);
        allocations_context_ends(context);
    }
#if CUPTI_API_VERSION >= 22
    else if (domain == CUPTI_CB_DOMAIN_STATE)
        cupti_failed(data);
#endif
}

static bool calls_enable(CUpti_CallbackDomain domain, Call *table, Error *error) {
    bool any = false;
    error_format(error, "CUPTI names none of CUDA's functions");
    for (CUpti_CallbackId id = 1; id < CALL_IDS; id++) {
        const char *name = NULL;
        if (!*table[id].name &&
            nvidia->cupti.cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name)
            table[id].role = call_classify(name, table[id].name);
        /* CUPTI may refuse functions that it names but no longer serves. */
        if (table[id].role != CALL_IGNORED)
            any |= CUPTI_TRY(nvidia, error, cuptiEnableCallback, 1, subscriber, domain, id);
    }
    return any;
}

bool api_start(const Nvidia *libraries, void (*hook)(void), Error *error) {
    nvidia = libraries;
    if (!first_work)
        first_work = hook;
    kernels_launched = 0;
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
        calls_enable(CUPTI_CB_DOMAIN_DRIVER_API, calls[0], error) &&
        calls_enable(CUPTI_CB_DOMAIN_RUNTIME_API, calls[1], error))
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
    if (detach && subscriber && !contexts_capturing() && nvidia->cupti_version >= CUPTI_12_6)
        cupti_detach();
    unsubscribe();
}

void api_mute_thread(bool muted) {
    thread.muted = muted;
}

uint64_t api_kernels_launched(void) {
    return kernels_launched;
}

void api_forked(void) {
    forked = true;
}

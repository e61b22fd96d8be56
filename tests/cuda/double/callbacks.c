/* CUPTI's one subscriber, its callbacks and correlation ids, and attaching and detaching. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "parts.h"

enum { IDS = 1024 };

/* clang-format off */
#define DRIVER(function) [CUPTI_DRIVER_TRACE_CBID_##function] = #function
#define RUNTIME(function) [CUPTI_RUNTIME_TRACE_CBID_##function] = #function
static const char *names[CUPTI_CB_DOMAIN_RUNTIME_API + 1][IDS] = {
    [CUPTI_CB_DOMAIN_DRIVER_API] = {
        DRIVER(cuInit), DRIVER(cuDriverGetVersion), DRIVER(cuCtxSetCurrent),
        DRIVER(cuCtxSynchronize), DRIVER(cuDevicePrimaryCtxReset_v2), DRIVER(cuLaunchKernel),
        DRIVER(cuMemAlloc_v2), DRIVER(cuMemAllocPitch_v2), DRIVER(cuMemAllocAsync),
        DRIVER(cuMemFree_v2), DRIVER(cuMemFreeAsync), DRIVER(cuMemCreate), DRIVER(cuMemRelease),
        DRIVER(cuMemMap), DRIVER(cuMemUnmap), DRIVER(cuMemRetainAllocationHandle),
        DRIVER(cuLibraryLoadData),
        DRIVER(cuMemcpyHtoDAsync_v2), DRIVER(cuMemcpyDtoHAsync_v2), DRIVER(cuMemcpyDtoDAsync_v2),
        DRIVER(cuMemcpyPeerAsync), DRIVER(cuMemsetD8Async), DRIVER(cuStreamBeginCapture_v2),
        DRIVER(cuStreamEndCapture), DRIVER(cuGraphLaunch), DRIVER(cuGraphDestroy),
        DRIVER(cuStreamDestroy_v2)},
    [CUPTI_CB_DOMAIN_RUNTIME_API] = {
        RUNTIME(cudaSetDevice_v3020), RUNTIME(cudaGetLastError_v3020), RUNTIME(cudaMalloc_v3020),
        RUNTIME(cudaFree_v3020), RUNTIME(cudaLaunchKernel_v7000), RUNTIME(cudaMemcpyAsync_v3020),
        RUNTIME(cudaMemsetAsync_v3020), RUNTIME(cudaDeviceSynchronize_v3020),
        RUNTIME(cudaDeviceReset_v3020)}};
/* clang-format on */

static _Atomic(CUpti_CallbackFunc) subscribed;
static void *_Atomic user_data;
static atomic_bool enabled[8][IDS], attached;
static atomic_uint last_id;
static bool nested_ids_differ;
static __thread uint32_t current_id;
static __thread bool in_exit_callback;

__attribute__((constructor)) static void callbacks_configure(void) {
    last_id = (uint32_t)setting("DOUBLE_LAST_ID", 0);
    nested_ids_differ = fault("nested-ids");
}

void callback_send(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    CUpti_CallbackFunc callback = subscribed;
    if (callback && enabled[domain][id])
        callback(user_data, domain, id, data);
}

void call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name) {
    rule(id < IDS, "callback ids are small");
    names[domain][id] = name;
}

void double_resources_without_data(void) {
    for (CUpti_CallbackId id = 1; id < CUPTI_CBID_RESOURCE_SIZE; id++) {
        callback_send(CUPTI_CB_DOMAIN_RESOURCE, id, NULL);
        callback_send(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){0});
        callback_send(CUPTI_CB_DOMAIN_RESOURCE, id,
                      &(CUpti_ResourceData){.resourceDescriptor = &(CUpti_GraphData){0}});
    }
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId) {
    rule(context, "a device is asked for with a context");
    *deviceId = context->device;
    return CUPTI_SUCCESS;
}

void call_enter(ApiCall *call, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                const void *arguments, const char *symbol) {
    *call = (ApiCall){.domain = domain, .id = id, .outer_id = current_id};
    if (!current_id || nested_ids_differ)
        while ((current_id = ++last_id) == 0) {
        }
    call->data = (CUpti_CallbackData){.callbackSite = CUPTI_API_ENTER,
                                      .functionName = names[domain][id],
                                      .functionParams = arguments,
                                      .symbolName = symbol,
                                      .context = context_current(),
                                      .correlationData = &call->correlation_data,
                                      .correlationId = current_id};
    callback_send(domain, id, &call->data);
}

int call_exit(ApiCall *call, int result) {
    call->result = result;
    call->data.callbackSite = CUPTI_API_EXIT;
    call->data.functionReturnValue = &call->result;
    call->data.context = context_current();
    in_exit_callback = true;
    callback_send(call->domain, call->id, &call->data);
    in_exit_callback = false;
    current_id = call->outer_id;
    return result;
}

uint32_t call_correlation(void) {
    return current_id;
}

void cupti_attach(void) {
    driver_require_alive();
    attached = true;
}

static void subscriber_clear(void) {
    subscribed = NULL;
    for (size_t domain = 0; domain < sizeof enabled / sizeof *enabled; domain++)
        for (size_t id = 0; id < IDS; id++)
            enabled[domain][id] = false;
}

static void cupti_detach(void) {
    subscriber_clear();
    activity_detach();
    profiler_detach();
    attached = false;
    last_id = 0;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = (uint32_t)setting("DOUBLE_CUPTI_VERSION", CUPTI_API_VERSION);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result == CUPTI_ERROR_NOT_INITIALIZED  ? "CUPTI_ERROR_NOT_INITIALIZED"
           : result == CUPTI_ERROR_NOT_COMPATIBLE ? "CUPTI_ERROR_NOT_COMPATIBLE"
                                                  : NULL;
    return *str ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    *name = domain <= CUPTI_CB_DOMAIN_RUNTIME_API && cbid < IDS ? names[domain][cbid] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    cupti_attach();
    if (fault("subscribe-initialises"))
        cuInit(0);
    if (fault("mismatch"))
        return CUPTI_ERROR_NOT_INITIALIZED;
    if (subscribed || fault("other-profiler"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    user_data = userdata;
    subscribed = callback;
    *subscriber = (CUpti_SubscriberHandle)&subscribed;
    return CUPTI_SUCCESS;
}

#ifdef CUpti_SubscriberParams_STRUCT_SIZE
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                              void *userdata, CUpti_SubscriberParams *pParams) {
    rule(pParams->structSize ==
             offsetof(CUpti_SubscriberParams, oldSubscriberSize) + sizeof(size_t),
         "the size is that of the oldest CUPTI that has the call");
    CUptiResult result = cuptiSubscribe(subscriber, callback, userdata);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        snprintf(pParams->oldSubscriberName, pParams->oldSubscriberSize, "Nsight Systems");
    return result;
}
#endif

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    cupti_attach();
    rule(subscriber && subscribed, "only a subscriber unsubscribes");
    subscriber_clear();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    cupti_attach();
    rule(subscriber && subscribed, "only a subscriber enables callbacks");
    if (domain <= CUPTI_CB_DOMAIN_RUNTIME_API && (cbid >= IDS || !names[domain][cbid]))
        return CUPTI_ERROR_INVALID_PARAMETER;
    enabled[domain][cbid] = enable != 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void) {
    cupti_attach();
    rule(in_exit_callback, "cuptiFinalize is called from an exit callback");
    rule(!double_state().buffers_held, "cuptiFinalize follows a forced flush");
    cupti_detach();
    return CUPTI_SUCCESS;
}

void double_fail(const char *message) {
#if CUPTI_API_VERSION >= 22
    CUpti_StateData state = {.notification = {CUPTI_ERROR_OUT_OF_MEMORY, message}};
    callback_send(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
#endif
    (void)message;
    cupti_detach();
}

DoubleState double_state(void) {
    DoubleState state = {
        .synchronisations = driver_synchronisations(),
        .subscribed = subscribed != NULL,
        .hears_launches =
            enabled[CUPTI_CB_DOMAIN_RUNTIME_API][CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000] ||
            enabled[CUPTI_CB_DOMAIN_DRIVER_API][CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel],
        .attached = attached};
    activity_state(&state);
    return state;
}

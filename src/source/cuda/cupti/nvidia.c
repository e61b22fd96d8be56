/* Binds the driver and CUPTI, and refuses versions whose records we cannot read. */
#include "source/cuda/cupti/nvidia.h"

#include "base/sized.h"

/* CUPTI counted its versions up to 28 in CUDA 12, and spells out CUDA's from 13 on. The headers of
 * CUDA 12.0 still give 18, the number of 11.8, whose records are the same. */
enum { CUPTI_12_FIRST = 18, CUPTI_12_LAST = 99, CUPTI_13_FIRST = 130000, CUPTI_13_LAST = 139999 };

bool nvidia_open_driver(Nvidia *nvidia, Error *error) {
    static const char *const names[] = {DRIVER_CALLS(LIBRARY_NAME)};
    nvidia->driver_library = library_open_driver(&nvidia->driver_version, error);
    return nvidia->driver_library &&
           library_bind(nvidia->driver_library, names, COUNT_OF(names), &nvidia->driver, error);
}

bool nvidia_open_cupti(Nvidia *nvidia, Error *error) {
    static const char *const names[] = {CUPTI_CALLS(LIBRARY_NAME)};
    nvidia->cupti_library = library_open_cupti(nvidia->driver_version, error);
    if (!nvidia->cupti_library ||
        !library_bind(nvidia->cupti_library, names, COUNT_OF(names), &nvidia->cupti, error) ||
        !CUPTI_TRY(nvidia, error, cuptiGetVersion, &nvidia->cupti_version))
        return false;
    uint32_t version = nvidia->cupti_version;
    if ((version >= CUPTI_12_FIRST && version <= CUPTI_12_LAST) ||
        (version >= CUPTI_13_FIRST && version <= CUPTI_13_LAST))
        return true;
    return error_set(error, "%s has the unknown version %u; use the CUPTI of CUDA 12 or 13",
                     os_library_path(nvidia->cupti_library), version);
}

/* `holder` gets the name of a tool that is in the way, where CUPTI can tell. */
static CUptiResult subscribe(const Nvidia *nvidia, CUpti_CallbackFunc callback,
                             CUpti_SubscriberHandle *subscriber, Error *holder) {
    *holder = (Error){""};
#ifdef CUpti_SubscriberParams_STRUCT_SIZE
    __typeof__(cuptiSubscribe_v2) *subscribe_v2 =
        os_library_symbol(nvidia->cupti_library, "cuptiSubscribe_v2");
    /* The size is that of CUDA 13.0, so that a build with later headers serves it too. */
    CUpti_SubscriberParams params = {.structSize =
                                         SIZE_THROUGH(CUpti_SubscriberParams, oldSubscriberSize),
                                     .subscriberName = "scopetab",
                                     .oldSubscriberName = holder->message,
                                     .oldSubscriberSize = sizeof holder->message - 1};
    if (subscribe_v2)
        return subscribe_v2(subscriber, callback, NULL, &params);
#endif
    return nvidia->cupti.cuptiSubscribe(subscriber, callback, NULL);
}

bool nvidia_subscribe(const Nvidia *nvidia, CUpti_CallbackFunc callback,
                      CUpti_SubscriberHandle *subscriber, Error *error) {
    Error holder;
    CUptiResult result = subscribe(nvidia, callback, subscriber, &holder);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return error_set(error,
                         "another profiler is attached (%s); run with one at a time, or "
                         "pass --no-cuda to leave CUDA to it",
                         *holder.message ? holder.message : "such as Nsight or torch.profiler");
    return nvidia_check(nvidia, "cuptiSubscribe", result, error) ||
           error_set(error, "%s; `scopetab doctor` checks the driver and CUPTI", error->message);
}

bool nvidia_check(const Nvidia *nvidia, const char *call, CUptiResult result, Error *error) {
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = NULL;
    if (nvidia->cupti.cuptiGetResultString(result, &name) != CUPTI_SUCCESS || !name)
        name = "an unknown error";
    return error_set(error, "%s gave %s (%d)", call, name, (int)result);
}

/* The driver and CUPTI, opened and checked, with the calls that timing needs. */
#ifndef SOURCE_CUDA_CUPTI_NVIDIA_H
#define SOURCE_CUDA_CUPTI_NVIDIA_H

#include <stdbool.h> /* before NVIDIA's headers, some of which need it */

#include <cupti.h>

#include "source/cuda/library.h"

#define DRIVER_CALLS(X)                                                                            \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)

#define CUPTI_CALLS(X)                                                                             \
    X(cuptiGetVersion)                                                                             \
    X(cuptiGetResultString)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)                                                                            \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiGetDeviceId)                                                                            \
    X(cuptiGetGraphId)                                                                             \
    X(cuptiGetGraphNodeId)                                                                         \
    X(cuptiFinalize)

typedef struct Nvidia {
    void *driver_library, *cupti_library; /* for library_bind */
    int driver_version;                   /* as in 12040 */
    uint32_t cupti_version;               /* as CUPTI_API_VERSION */
    struct {
        DRIVER_CALLS(LIBRARY_FIELD)
    } driver;
    struct {
        CUPTI_CALLS(LIBRARY_FIELD)
    } cupti;
} Nvidia;

/* Open the driver first. Neither initialises CUDA. */
bool nvidia_open_driver(Nvidia *nvidia, Error *error);
bool nvidia_open_cupti(Nvidia *nvidia, Error *error);

/* Becomes the process's one subscriber. Where another tool already is, the error names it. */
bool nvidia_subscribe(const Nvidia *nvidia, CUpti_CallbackFunc callback,
                      CUpti_SubscriberHandle *subscriber, Error *error);

/* True on success. Otherwise the error reads "CALL gave CUPTI_ERROR_NAME (NUMBER)". */
bool nvidia_check(const Nvidia *nvidia, const char *call, CUptiResult result, Error *error);

/* Calls a function of the `cupti` table and checks the result. */
#define CUPTI_TRY(nvidia, error, function, ...)                                                    \
    nvidia_check(nvidia, #function, (nvidia)->cupti.function(__VA_ARGS__), error)

#endif

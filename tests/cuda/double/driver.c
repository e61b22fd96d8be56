/* The driver's start, injection and shutdown, and its devices and contexts. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "parts.h"

static struct CUctx_st primaries[DEVICES] = {{0}, {1}};
static __thread CUcontext current;
static atomic_bool shut_down;
static atomic_int synchronisations;

CUcontext context_current(void) {
    return current;
}

CUcontext context_primary(int device) {
    return &primaries[device];
}

void driver_require_alive(void) {
    rule(!shut_down, "CUPTI is not called after the driver's exit handler");
}

int driver_synchronisations(void) {
    return synchronisations;
}

static void driver_shut_down(void) {
    shut_down = true;
}

void driver_kernels_start(void) {
    static atomic_bool started;
    if (!started && !atomic_exchange(&started, true))
        atexit(driver_shut_down);
}

static void driver_start(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*initialise)(void) = tool ? (int (*)(void))dlsym(tool, "InitializeInjection") : NULL;
    rule(!path || (initialise && initialise() == 1), "the injected library starts");
    /* The harder order for a tool: this handler runs before any that it has registered so far. */
    atexit(driver_shut_down);
}

CUresult cuInit(unsigned int Flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static __thread bool inside;
    ApiCall call;
    DRIVER_ENTER(&call, cuInit, NULL, Flags);
    if (!inside) {
        inside = true;
        pthread_once(&once, driver_start);
        inside = false;
    }
    return call_exit(&call, fault("no-device") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned int numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned int numLibraryOptions) {
    ApiCall call;
    DRIVER_ENTER(&call, cuLibraryLoadData, NULL, library, code, jitOptions, jitOptionsValues,
                 numJitOptions, libraryOptions, libraryOptionValues, numLibraryOptions);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuDriverGetVersion(int *driverVersion) {
    ApiCall call;
    DRIVER_ENTER(&call, cuDriverGetVersion, NULL, driverVersion);
    *driverVersion = (int)setting("DOUBLE_DRIVER_VERSION", 13000);
    return call_exit(&call, fault("stub") ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS);
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : NULL;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return ordinal < DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, (size_t)len, "Test double %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    *pctx = context_primary(dev);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    profiler_context_ends((uint32_t)dev);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    ApiCall call;
    DRIVER_ENTER(&call, cuDevicePrimaryCtxReset_v2, NULL, dev);
    CUpti_ResourceData resource = {.context = context_primary(dev)};
    callback_send(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                  &resource);
    profiler_context_ends((uint32_t)dev);
    activity_synchronise((uint32_t)dev);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxGetDevice(CUdevice *device) {
    if (!current)
        return CUDA_ERROR_INVALID_CONTEXT;
    *device = (CUdevice)current->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    ApiCall call;
    DRIVER_ENTER(&call, cuCtxSetCurrent, NULL, ctx);
    current = ctx;
    return call_exit(&call, shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS);
}

CUresult cuCtxSynchronize(void) {
    ApiCall call;
    call_enter(&call, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, NULL,
               NULL);
    rule(current && !work_is_captured(), "a context is not synchronised during a capture");
    synchronisations++;
    activity_synchronise(current->device);
    return call_exit(&call, CUDA_SUCCESS);
}

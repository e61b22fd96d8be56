/* The runtime: each call makes a driver call inside it, and a thread's first sets up a context. */
#include "parts.h"

static __thread int device_chosen;

static void runtime_enter(ApiCall *call, CUpti_CallbackId id, const void *arguments) {
    static __thread bool initialised;
    if (!initialised)
        cuInit(0);
    initialised = true;
    call_enter(call, CUPTI_CB_DOMAIN_RUNTIME_API, id, arguments, NULL);
    if (context_current() != context_primary(device_chosen))
        cuCtxSetCurrent(context_primary(device_chosen));
}

#define RUNTIME_ENTER(call, function, ...)                                                         \
    const function##_params arguments = {__VA_ARGS__};                                             \
    runtime_enter(call, CUPTI_RUNTIME_TRACE_CBID_##function, &arguments)

cudaError_t cudaSetDevice(int device) {
    ApiCall call;
    device_chosen = device;
    RUNTIME_ENTER(&call, cudaSetDevice_v3020, device);
    return call_exit(&call, cudaSuccess);
}

cudaError_t cudaGetLastError(void) {
    ApiCall call;
    runtime_enter(&call, CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020, NULL);
    return call_exit(&call, cudaSuccess);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    ApiCall call;
    RUNTIME_ENTER(&call, cudaMalloc_v3020, devPtr, size);
    return call_exit(&call, cuMemAlloc((CUdeviceptr *)devPtr, size));
}

cudaError_t cudaFree(void *devPtr) {
    ApiCall call;
    RUNTIME_ENTER(&call, cudaFree_v3020, devPtr);
    return call_exit(&call, cuMemFree((CUdeviceptr)devPtr));
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    ApiCall call;
    RUNTIME_ENTER(&call, cudaLaunchKernel_v7000, func, gridDim, blockDim, args, sharedMem, stream);
    return call_exit(&call, cuLaunchKernel((CUfunction)func, gridDim.x, gridDim.y, gridDim.z,
                                           blockDim.x, blockDim.y, blockDim.z, (unsigned)sharedMem,
                                           stream, args, NULL));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    ApiCall call;
    RUNTIME_ENTER(&call, cudaMemcpyAsync_v3020, dst, src, count, kind, stream);
    CUdeviceptr to = (CUdeviceptr)dst, from = (CUdeviceptr)src;
    return call_exit(&call,
                     kind == cudaMemcpyHostToDevice   ? cuMemcpyHtoDAsync(to, src, count, stream)
                     : kind == cudaMemcpyDeviceToHost ? cuMemcpyDtoHAsync(dst, from, count, stream)
                                                      : cuMemcpyDtoDAsync(to, from, count, stream));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    ApiCall call;
    RUNTIME_ENTER(&call, cudaMemsetAsync_v3020, devPtr, value, count, stream);
    return call_exit(&call,
                     cuMemsetD8Async((CUdeviceptr)devPtr, (unsigned char)value, count, stream));
}

cudaError_t cudaDeviceSynchronize(void) {
    ApiCall call;
    runtime_enter(&call, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, NULL);
    return call_exit(&call, cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void) {
    ApiCall call;
    runtime_enter(&call, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020, NULL);
    return call_exit(&call, cuDevicePrimaryCtxReset(device_chosen));
}

/* The driver's allocations: addresses with nothing behind them. More than 1 TiB fails. */
#include <stdatomic.h>

#include "parts.h"

static CUresult address_give(CUdeviceptr *address, size_t size_bytes) {
    static _Atomic(CUdeviceptr) last;
    if (size_bytes >> 40)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = atomic_fetch_add(&last, 256) + 256;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemAlloc_v2, NULL, dptr, bytesize);
    return call_exit(&call, address_give(dptr, bytesize));
}

CUresult cuMemAllocPitch(CUdeviceptr *dptr, size_t *pPitch, size_t WidthInBytes, size_t Height,
                         unsigned int ElementSizeBytes) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemAllocPitch_v2, NULL, dptr, pPitch, WidthInBytes, Height,
                 ElementSizeBytes);
    *pPitch = (WidthInBytes + 511) / 512 * 512;
    return call_exit(&call, address_give(dptr, *pPitch * Height));
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemAllocAsync, NULL, dptr, bytesize, hStream);
    return call_exit(&call, address_give(dptr, bytesize));
}

/* Every handle equals the first address that was given out. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long flags) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemCreate, NULL, handle, size, prop, flags);
    *handle = 256;
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemMap, NULL, ptr, size, offset, handle, flags);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemUnmap, NULL, ptr, size);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *addr) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemRetainAllocationHandle, NULL, handle, addr);
    *handle = 256;
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemFree(CUdeviceptr dptr) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemFree_v2, NULL, dptr);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemFreeAsync, NULL, dptr, hStream);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemRelease, NULL, handle);
    return call_exit(&call, CUDA_SUCCESS);
}

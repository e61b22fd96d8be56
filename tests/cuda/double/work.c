/* The driver's calls that give the device work: launches, copies, memsets and graphs. */
#include <stdatomic.h>
#include <stdlib.h>

#include "parts.h"

struct CUgraph_st {
    Work nodes[16];
    size_t count;
};

/* One capture at a time, of every stream. A graph is its own executable. */
static _Atomic(CUgraph) captured;
static _Atomic(CUstream) capturing_stream;

bool work_is_captured(void) {
    return captured != NULL;
}

static CUresult work_submit(ApiCall *call, Work work, CUstream stream) {
    work.stream = (uint32_t)(uintptr_t)stream;
    /* A measured kernel gets one record, with no times. */
    if (work.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && profiler_kernel(work.duration_ns))
        work.duration_ns = DOUBLE_UNTIMED;
    CUgraph graph = captured;
    if (graph) {
        rule(graph->count < sizeof graph->nodes / sizeof *graph->nodes, "graphs are small");
        graph->nodes[graph->count++] = work;
    } else {
        activity_submit(&work);
    }
    return call_exit(call, CUDA_SUCCESS);
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
    const DoubleKernel *kernel = (const DoubleKernel *)f;
    ApiCall call;
    DRIVER_ENTER(&call, cuLaunchKernel, kernel->symbol, f, gridDimX, gridDimY, gridDimZ, blockDimX,
                 blockDimY, blockDimZ, sharedMemBytes, hStream, kernelParams, extra);
    if (!gridDimX)
        return call_exit(&call, CUDA_ERROR_INVALID_VALUE);
    driver_kernels_start();
    Work work = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                 .symbol = kernel->symbol,
                 .duration_ns = kernel->duration_ns};
    return work_submit(&call, work, hStream);
}

#define TRANSFER(record, size, way, source, destination)                                           \
    ((Work){.kind = CUPTI_ACTIVITY_KIND_##record,                                                  \
            .duration_ns = 1000 + (size) / 10,                                                     \
            .bytes = (size),                                                                       \
            .direction = CUPTI_ACTIVITY_MEMCPY_KIND_##way,                                         \
            .from = CUPTI_ACTIVITY_MEMORY_KIND_##source,                                           \
            .to = CUPTI_ACTIVITY_MEMORY_KIND_##destination})

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemcpyHtoDAsync_v2, NULL, dstDevice, srcHost, ByteCount, hStream);
    return work_submit(&call, TRANSFER(MEMCPY, ByteCount, HTOD, PAGEABLE, DEVICE), hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemcpyDtoHAsync_v2, NULL, dstHost, srcDevice, ByteCount, hStream);
    return work_submit(&call, TRANSFER(MEMCPY, ByteCount, DTOH, DEVICE, PINNED), hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemcpyDtoDAsync_v2, NULL, dstDevice, srcDevice, ByteCount, hStream);
    return work_submit(&call, TRANSFER(MEMCPY, ByteCount, DTOD, DEVICE, DEVICE), hStream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemcpyPeerAsync, NULL, dstDevice, dstContext, srcDevice, srcContext,
                 ByteCount, hStream);
    return work_submit(&call, TRANSFER(MEMCPY2, ByteCount, PTOP, DEVICE, DEVICE), hStream);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuMemsetD8Async, NULL, dstDevice, uc, N, hStream);
    return work_submit(&call, TRANSFER(MEMSET, N, UNKNOWN, UNKNOWN, DEVICE), hStream);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    ApiCall call;
    DRIVER_ENTER(&call, cuStreamBeginCapture_v2, NULL, hStream, mode);
    capturing_stream = hStream;
    captured = calloc(1, sizeof(struct CUgraph_st));
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    ApiCall call;
    DRIVER_ENTER(&call, cuStreamEndCapture, NULL, hStream, phGraph);
    *phGraph = atomic_exchange(&captured, NULL);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuGraphLaunch, NULL, hGraphExec, hStream);
    CUgraph graph = (CUgraph)hGraphExec;
    Work whole = {.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                  .stream = (uint32_t)(uintptr_t)hStream,
                  .graph = 1};
    bool hides_nodes = activity_is_enabled(whole.kind);
    for (size_t i = 0; i < graph->count; i++) {
        Work work = graph->nodes[i];
        work.graph = 1;
        if (work.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            profiler_kernel(work.duration_ns);
        work.stream = (uint32_t)(uintptr_t)hStream;
        whole.duration_ns += work.duration_ns;
        if (!hides_nodes)
            activity_submit(&work);
    }
    if (hides_nodes)
        activity_submit(&whole);
    return call_exit(&call, CUDA_SUCCESS);
}

/* It ends the stream's capture, with no call of cuStreamEndCapture. */
CUresult cuStreamDestroy(CUstream hStream) {
    ApiCall call;
    DRIVER_ENTER(&call, cuStreamDestroy_v2, NULL, hStream);
    CUpti_ResourceData resource = {.context = context_current(), .resourceHandle = {hStream}};
    callback_send(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, &resource);
    if (hStream == capturing_stream)
        free(atomic_exchange(&captured, NULL));
    return call_exit(&call, CUDA_SUCCESS);
}

/* In a transcript, the handle of a graph or a node is its id. Any other graph's id is 1. */
CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *pId) {
    *pId = (uintptr_t)graph < 4096 ? (uint32_t)(uintptr_t)graph : 1;
    return graph ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec graphExec, uint32_t *pId) {
    return cuptiGetGraphId((CUgraph)graphExec, pId);
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId) {
    *nodeId = (uintptr_t)node;
    return node ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    ApiCall call;
    DRIVER_ENTER(&call, cuGraphDestroy, NULL, hGraph);
    free(hGraph);
    return call_exit(&call, CUDA_SUCCESS);
}

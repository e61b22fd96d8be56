// `gpu_corners SCENE` for test_corners.py: graphs, captures, threads, waits and steps.
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <scopetab/device.h>

#include "spin.cuh"

// The exit status of a scene that this toolkit cannot build.
[[maybe_unused]] constexpr int too_old = 77;

template <typename Work> static cudaGraphExec_t graph_capture(cudaStream_t stream, Work work) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static void spin_in(const char *scope, int duration_ms, cudaStream_t stream) {
    sctab_begin(scope);
    spin<<<1, 1, 0, stream>>>(duration_ms);
    sctab_end();
}

static void scene_captured() {
    cudaStream_t stream = stream_new();
    spin_in("warm-up", 0, stream);
    cudaGraphExec_t graph = graph_capture(stream, [&] {
        spin_in("attention", 10, stream);
        spin_in("mlp", 30, stream);
    });
    SCTAB_SCOPE("replay");
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(graph, stream));
}

// Prints the nanoseconds of a node, from launch to finish.
static void scene_short_nodes() {
    cudaStream_t stream = stream_new();
    spin_in("warm-up", 0, stream);
    cudaGraphExec_t graph = graph_capture(stream, [&] {
        for (int i = 0; i < 500; i++)
            spin<<<1, 1, 0, stream>>>(0);
    });
    SCTAB_SCOPE("replay");
    uint64_t start_ns = sctab_now_ns();
    for (int i = 0; i < 200; i++)
        CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    std::printf("%llu\n", (unsigned long long)(sctab_now_ns() - start_ns) / (500 * 200));
}

#if CUDART_VERSION >= 12040
__global__ void three_times(cudaGraphConditionalHandle handle) {
    static __device__ unsigned rounds;
    cudaGraphSetConditional(handle, ++rounds % 3 != 0);
}

static void scene_conditional() {
    cudaStream_t stream = stream_new();
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphNodeParams loop = {};
    CHECK(cudaGraphCreate(&graph, 0));
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
    cudaGraph_t body = loop.conditional.phGraph_out[0];
    CHECK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    spin<<<1, 1, 0, stream>>>(10);
    three_times<<<1, 1, 0, stream>>>(loop.conditional.handle);
    CHECK(cudaStreamEndCapture(stream, &body));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (const char *scope : {"first", "second"}) {
        SCTAB_SCOPE(scope);
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}
#else
static void scene_conditional() {
    std::exit(too_old);
}
#endif

static void scene_crowd() {
    cudaStream_t stream = stream_new();
    spin_in("busy", 2000, stream);
    std::vector<std::thread> threads;
    for (int i = 0; i < 300; i++)
        threads.emplace_back(spin_in, "crowd", 0, stream);
    for (std::thread &thread : threads)
        thread.join();
}

static void scene_abandon() {
    cudaStream_t stream = stream_new(), doomed = stream_new();
    spin_in("warm-up", 0, stream);
    CHECK(cudaStreamBeginCapture(doomed, cudaStreamCaptureModeRelaxed));
    CHECK(cudaStreamDestroy(doomed));
    spin_in("after", 100, stream);
}

static void scene_batch() {
#if CUDART_VERSION >= 13000
    constexpr size_t count = 8, each_bytes = 1 << 20;
    char *host, *device;
    CHECK(cudaMallocHost(&host, 2 * count * each_bytes));
    CHECK(cudaMalloc(&device, 2 * count * each_bytes));
    void *to[count];
    const void *from[count];
    size_t sizes[count], first = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = device + 2 * i * each_bytes;
        from[i] = host + 2 * i * each_bytes;
        sizes[i] = each_bytes;
    }
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    SCTAB_SCOPE("upload");
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, count, &attributes, &first, 1, stream_new()));
#else
    std::exit(too_old);
#endif
}

// The critical path is `produce` and then `consume`; `side` runs beside the first.
static void scene_waits() {
    cudaStream_t first = stream_new(), second = stream_new();
    cudaEvent_t ready;
    CHECK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
    spin_in("warm-up", 0, first);
    spin_in("produce", 200, first);
    CHECK(cudaEventRecord(ready, first));
    spin_in("side", 50, second);
    SCTAB_SCOPE("join");
    CHECK(cudaStreamWaitEvent(second, ready));
    spin_in("consume", 100, second);
    CHECK(cudaStreamSynchronize(second));
}

// No step waits for the GPU, so the switch happens while kernels still run.
static void scene_steps() {
    cudaStream_t stream = stream_new();
    spin_in("warm-up", 0, stream);
    cudaGraphExec_t graph = graph_capture(stream, [&] { spin<<<1, 1, 0, stream>>>(2); });
    for (int step = 0; step < 100; step++) {
        spin_in("forward", 5, stream);
        sctab_begin("replay");
        CHECK(cudaGraphLaunch(graph, stream));
        sctab_end();
        sctab_step();
    }
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> scenes = {{"captured", scene_captured},
                                                      {"short_nodes", scene_short_nodes},
                                                      {"conditional", scene_conditional},
                                                      {"crowd", scene_crowd},
                                                      {"abandon", scene_abandon},
                                                      {"batch", scene_batch},
                                                      {"waits", scene_waits},
                                                      {"steps", scene_steps}};
    if (argc != 2 || !scenes.count(argv[1]))
        return 2;
    scenes.at(argv[1])();
}

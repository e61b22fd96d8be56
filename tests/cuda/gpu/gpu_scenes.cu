// `gpu_scenes SCENE` for test_timing.py. Each scene prints what it measured by its own means.
#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include <scopetab/device.h>

#include "spin.cuh"

// The work that a scope puts on a stream, between two CUDA events.
class Timed {
  public:
    template <typename Work>
    Timed(const char *scope, cudaStream_t stream, Work work) : name(scope) {
        CHECK(cudaEventCreate(&start));
        CHECK(cudaEventCreate(&end));
        {
            // Keeps the stream busy, so that the events do not count the time of launching.
            SCTAB_SCOPE("lead-in");
            spin<<<1, 1, 0, stream>>>(20);
        }
        CHECK(cudaEventRecord(start, stream));
        sctab_begin(name);
        work();
        sctab_end();
        CHECK(cudaEventRecord(end, stream));
    }

    void print() const {
        float elapsed_ms;
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaEventElapsedTime(&elapsed_ms, start, end));
        std::printf("%s %.0f\n", name, elapsed_ms * 1e6);
    }

  private:
    const char *name;
    cudaEvent_t start, end;
};

static void scene_known() {
    cudaStream_t stream = stream_new();
    Timed brief("brief", stream, [&] { spin<<<1, 1, 0, stream>>>(10); });
    Timed lengthy("lengthy", stream, [&] { spin<<<1, 1, 0, stream>>>(200); });
    brief.print();
    lengthy.print();
}

static void scene_streams() {
    auto run = [](const char *name, int duration_ms) {
        cudaStream_t stream = stream_new();
        Timed(name, stream, [&] { spin<<<1, 1, 0, stream>>>(duration_ms); }).print();
    };
    run("alone", 10);
    std::thread left(run, "left", 400), right(run, "right", 600);
    left.join();
    right.join();
}

static void scene_graph() {
    cudaStream_t stream = stream_new();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    sctab_begin("capture");
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 3; i++)
        spin<<<1, 1, 0, stream>>>(20);
    // Long enough for the timer to flush, which must not break the capture.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    CHECK(cudaStreamEndCapture(stream, &graph));
    sctab_end();
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    Timed("replay", stream, [&] {
        for (int i = 0; i < 4; i++)
            CHECK(cudaGraphLaunch(executable, stream));
    }).print();
}

static void scene_memory() {
    std::vector<char> host(64 << 20);
    void *device;
    CHECK(cudaFree(nullptr));
    sctab_begin("fill");
    CHECK(cudaMalloc(&device, host.size()));
    CHECK(cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice));
    CHECK(cudaMemset(device, 1, host.size()));
    sctab_end();
    sctab_begin("empty");
    CHECK(cudaFree(device));
    sctab_end();
    CHECK(cudaDeviceReset());
}

static void scene_late() {
    spin<<<1, 1>>>(1);
    CHECK(cudaDeviceSynchronize());
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_CUDA | SCTAB_TIMELINE;
    options.output = "out.sctab";
    if (sctab_start(&options) != 0)
        std::exit(1);
    SCTAB_SCOPE("late");
    spin<<<1, 1>>>(100);
}

static void launch_cost_print(const char *name) {
    uint64_t best_ns = UINT64_MAX;
    for (int round = 0; round < 50; round++) {
        SCTAB_SCOPE("round");
        uint64_t start_ns = sctab_now_ns();
        for (int i = 0; i < 500; i++)
            spin<<<1, 1>>>(0);
        best_ns = std::min(best_ns, (sctab_now_ns() - start_ns) / 500);
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("%s %llu\n", name, (unsigned long long)best_ns);
}

static void scene_sessions() {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_CUDA;
    options.output = "out.sctab";
    launch_cost_print("before");
    for (int session = 0; session < 2; session++) {
        if (sctab_start(&options) != 0)
            std::exit(1);
        launch_cost_print("during");
        sctab_stop();
    }
    launch_cost_print("after");
}

int main(int argc, char **argv) {
    std::string scene = argc > 1 ? argv[1] : "";
    if (scene == "known")
        scene_known();
    else if (scene == "streams")
        scene_streams();
    else if (scene == "graph")
        scene_graph();
    else if (scene == "memory")
        scene_memory();
    else if (scene == "late")
        scene_late();
    else if (scene == "sessions")
        scene_sessions();
    else
        return 2;
}

/* Launches for test_counter_collection.py, run against the double: `counter_scenes SCENE`. It
 * prints how many kernels the range profiler replayed. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include <scopetab/scopetab.h>

#include "double.h"

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(9)))

static const DoubleKernel brief = {"_Z4gemmPf", 1000}, lengthy = {"_Z4gemmPf", 3000};
static const DoubleKernel relu = {"relu", 200}, gather = {"ncclDevKernel_AllGather", 50};

static void launch_in(const char *scope, const DoubleKernel *kernel) {
    sctab_begin(scope);
    CHECK(double_launch(kernel, 7) == cudaSuccess);
    sctab_end();
}

static void scene_layers(void) {
    SCTAB_SCOPE("step");
    launch_in("forward", &brief);
    launch_in("forward", &lengthy);
    launch_in("activate", &relu);
    launch_in("backward", &brief);
}

static void scene_devices(void) {
    launch_in("first", &brief);
    cudaSetDevice(1);
    launch_in("second", &lengthy);
}

static void scene_awkward(void) {
    CUgraph graph;
    launch_in("plain", &brief);
    launch_in("collective", &gather);
    CHECK(cuLaunchKernel((CUfunction)&relu, 0, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) != CUDA_SUCCESS);
    cuStreamBeginCapture(double_stream(7), CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch_in("capture", &relu);
    cuStreamEndCapture(double_stream(7), &graph);
    cuGraphLaunch((CUgraphExec)graph, double_stream(7));
    cuGraphDestroy(graph);
    cudaDeviceReset();
    sctab_pause();
    launch_in("paused", &lengthy);
    sctab_resume();
    launch_in("plain", &brief);
}

static atomic_bool enough;

static void *launch_many(void *kernel) {
    for (int i = 0; i < 300; i++)
        launch_in(kernel == &relu ? "other" : "wanted", kernel);
    return NULL;
}

static void *launch_until_enough(void *kernel) {
    while (!enough)
        launch_in("busy", kernel);
    return NULL;
}

static void scene_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, launch_many, (void *)(i % 2 ? &relu : &brief));
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void session_start(const char *counters) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.counters = counters;
    options.output = "out.sctab";
    CHECK(sctab_start(&options) == 0);
}

static void scene_sessions(void) {
    pthread_t thread;
    cudaSetDevice(0);
    pthread_create(&thread, NULL, launch_until_enough, (void *)&relu);
    for (int i = 0; i < 4; i++) {
        session_start("flops");
        launch_in("early", &brief);
        CHECK(sctab_stop() == 0 && double_profilers().enabled == 0);
    }
    enough = true;
    pthread_join(thread, NULL);
    session_start("dram__bytes.sum");
    launch_in("late", &lengthy);
    CHECK(sctab_stop() == 0);
}

static void scene_misspelt(void) {
    session_start("dram__bytse.sum");
    scene_layers();
}

static void scene_fatal(void) {
    launch_in("before", &brief);
    double_fail("no device memory");
    launch_in("after", &brief);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"layers", scene_layers},     {"devices", scene_devices},
                  {"awkward", scene_awkward},   {"threads", scene_threads},
                  {"sessions", scene_sessions}, {"misspelt", scene_misspelt},
                  {"fatal", scene_fatal}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    printf("%d\n", double_profilers().kernels_replayed);
    return 0;
}

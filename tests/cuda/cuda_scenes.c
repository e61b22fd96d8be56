/* Uses of CUDA for test_cuda.py, run against the double: `cuda_scenes SCENE [OUTPUT]`. With an
 * output it starts a session of its own; without, it relies on `scopetab run`. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <scopetab/device.h>

#include "double.h"

#define MS UINT64_C(1000000)
#define REPEAT(count) for (long repeat = 0; repeat < (count); repeat++)
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(9)))

static const DoubleKernel scale = {"_Z5scaleIfEvPT_i", 3 * MS}, triton = {"triton_fused_0", 5 * MS};
static const DoubleKernel tiny = {"tiny", 10}, slow = {"slow", 60000 * MS};
static const char *output;

static void session_start(void) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_CUDA;
    options.output = output;
    CHECK(sctab_start(&options) == 0);
}

static void launch_in(const char *scope, const DoubleKernel *kernel, uintptr_t stream) {
    sctab_begin(scope);
    double_launch(kernel, stream);
    sctab_end();
}

static int64_t device_ns_so_far(void) {
    sctab_table *table = sctab_query(NULL, NULL);
    CHECK(table);
    int64_t total_ns = sctab_table_integer(table, SCTAB_TOTALS, "self_device_ns");
    sctab_table_free(table);
    return total_ns;
}

static void scene_nested(void) {
    cudaSetDevice(0);
    REPEAT(40) {
        SCTAB_SCOPE("step");
        double_launch(&tiny, 7);
        launch_in("forward", &scale, 7);
        SCTAB_SCOPE("fused");
        cuLaunchKernel((CUfunction)&triton, 1, 1, 1, 1, 1, 1, 0, double_stream(8), NULL, NULL);
        cudaGetLastError();
    }
    CHECK(double_state().synchronisations == 0);
}

static void scene_transfers(void) {
    SCTAB_SCOPE("move");
    cudaMemcpyAsync(NULL, NULL, 1000000, cudaMemcpyHostToDevice, NULL);
    cudaMemcpyAsync(NULL, NULL, 1000000, cudaMemcpyHostToDevice, NULL);
    cudaMemcpyAsync(NULL, NULL, 20000, cudaMemcpyDeviceToHost, NULL);
    cuMemcpyPeerAsync(0, NULL, 0, NULL, 300, NULL);
    cudaMemsetAsync(NULL, 0, 4000, NULL);
}

static void scene_graph(void) {
    CUgraph graph;
    cudaSetDevice(0);
    sctab_begin("capture");
    cuStreamBeginCapture(double_stream(7), CU_STREAM_CAPTURE_MODE_GLOBAL);
    double_launch(&scale, 7);
    double_launch(&triton, 7);
    cudaMemsetAsync(NULL, 0, 4000, double_stream(7));
    cuStreamEndCapture(double_stream(7), &graph);
    sctab_end();
    REPEAT(70) {
        SCTAB_SCOPE(repeat < 50 ? "early" : "late");
        cuGraphLaunch((CUgraphExec)graph, double_stream(7));
    }
    cuGraphDestroy(graph);
}

static void scene_stop_in_capture(void) {
    CUgraph graph;
    launch_in("before", &tiny, 7);
    cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK(sctab_stop() == 0);
    cuStreamEndCapture(double_stream(8), &graph);
    cuGraphDestroy(graph);
}

static void *worker_run(void *argument) {
    int number = *(int *)argument;
    char name[32];
    snprintf(name, sizeof name, "worker %d", number);
    DoubleKernel kernel = {"slow", (uint64_t)(number + 1) * 100 * MS};
    cudaSetDevice(number % 2);
    REPEAT(300) launch_in(name, &kernel, 10 + (uintptr_t)number);
    return NULL;
}

static void scene_threads(void) {
    pthread_t threads[6];
    int numbers[6] = {0, 1, 2, 3, 4, 5};
    REPEAT(6) pthread_create(&threads[repeat], NULL, worker_run, &numbers[repeat]);
    REPEAT(6) pthread_join(threads[repeat], NULL);
}

static void scene_memory(void) {
    void *weights, *refused;
    CUdeviceptr rows, scratch;
    CUmemGenericAllocationHandle block;
    size_t pitch;
    sctab_begin("load");
    cudaMalloc(&weights, 1000);
    cudaMalloc(&refused, (size_t)1 << 50);
    cuMemAllocPitch(&rows, &pitch, 100, 10, 4);
    sctab_end();
    sctab_begin("scratch");
    cuMemAllocAsync(&scratch, 70000, NULL);
    cuMemFreeAsync(scratch, NULL);
    cuMemCreate(&block, 9000, &(CUmemAllocationProp){.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
                0);
    cuMemRelease(block);
    sctab_end();
    sctab_begin("unload");
    cudaFree(weights);
    cudaFree(weights);
    cudaFree(NULL);
    sctab_end();
    SCTAB_SCOPE("reset");
    double_launch(&slow, 7);
    cudaDeviceReset();
}

/* Each block is released as soon as it is mapped, and one call takes both away. */
static void scene_mapped(void) {
    CUmemGenericAllocationHandle block;
    CUmemAllocationProp device = {.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    cudaSetDevice(0);
    REPEAT(2) {
        SCTAB_SCOPE("grow");
        cuMemCreate(&block, 4096, &device, 0);
        cuMemMap(0x10000 + 4096 * (CUdeviceptr)repeat, 4096, 0, block, 0);
        cuMemRelease(block);
    }
    sctab_begin("shrink");
    cuMemUnmap(0x10000, 8192);
    sctab_end();
    sctab_begin("share");
    cuMemCreate(&block, 1000, &device, 0);
    cuMemMap(0x10000, 1000, 0, block, 0);
    cuMemRetainAllocationHandle(&block, NULL);
    cuMemRelease(block);
    cuMemUnmap(0x10000, 1000);
    sctab_end();
    SCTAB_SCOPE("release");
    cuMemRelease(block);
}

static void scene_long_capture(void) {
    CUgraph graph;
    launch_in("before", &tiny, 7);
    cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
    usleep(450000);
    cuStreamEndCapture(double_stream(8), &graph);
    cuGraphDestroy(graph);
}

static void scene_strays(void) {
    static const DoubleKernel untimed = {"untimed", DOUBLE_UNTIMED}, nameless = {NULL, 77};
    double_launch(&scale, 7);
    SCTAB_SCOPE("scope");
    REPEAT(3) double_launch(&untimed, 7);
    double_launch(&nameless, 7);
    cuLaunchKernel((CUfunction)&triton, 0, 0, 0, 1, 1, 1, 0, NULL, NULL, NULL);
}

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void scene_many(void) {
    const char *launches = getenv("LAUNCHES");
    CHECK(launches);
    long count = strtol(launches, NULL, 10), halfway_kib = 0;
    REPEAT(count) {
        launch_in("many", &tiny, 7);
        if (repeat == count / 2)
            halfway_kib = peak_kib();
    }
    printf("%ld\n", peak_kib() - halfway_kib);
}

static void scene_killed(void) {
    launch_in("before", &scale, 7);
    while (double_state().buffers_held)
        usleep(10000);
    sctab_snapshot(); /* waits for the delivery that is under way */
    raise(SIGKILL);
}

static void scene_vanishes(void) {
    launch_in("lost", &slow, 7);
    _exit(0);
}

static void scene_endless(void) {
    static const DoubleKernel endless = {"endless", DOUBLE_FOREVER};
    launch_in("finite", &tiny, 7);
    launch_in("endless", &endless, 8);
}

static void scene_controls(void) {
    launch_in("forgotten", &slow, 7);
    CHECK(sctab_reset() == 0);
    launch_in("kept", &scale, 7);
    CHECK(sctab_pause() == 0);
    launch_in("paused", &triton, 7);
    CHECK(sctab_resume() == 0);
    CHECK(device_ns_so_far() == 0 && double_state().synchronisations == 0);
    cudaDeviceSynchronize();
    CHECK(device_ns_so_far() == 3 * MS);
}

static void scene_restart(void) {
    REPEAT(3) {
        if (repeat)
            session_start();
        launch_in("inside", &scale, 7);
        CHECK(sctab_stop() == 0);
        DoubleState state = double_state();
        CHECK(!state.subscribed && !state.attached && !state.kinds_enabled && !state.buffers_held);
        launch_in("outside", &triton, 7);
        CHECK(device_ns_so_far() == 3 * MS);
    }
}

static void scene_stop(void) {
    launch_in("inside", &scale, 7);
    CHECK(sctab_stop() == 0);
    CHECK(!double_state().subscribed);
    puts(double_state().attached ? "attached" : "detached");
}

static atomic_bool finished;

static void *busy_run(void *unused) {
    while (!finished)
        launch_in("busy", &tiny, 9);
    return unused;
}

static void scene_restart_while_busy(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, busy_run, NULL);
    REPEAT(10) {
        while (!device_ns_so_far())
            usleep(1000);
        CHECK(sctab_stop() == 0);
        session_start();
    }
    finished = true;
    pthread_join(thread, NULL);
}

static size_t threads_awake(void) {
    glob_t threads;
    size_t awake = 0;
    CHECK(glob("/proc/self/task/*/stat", 0, NULL, &threads) == 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char state = 'R';
        FILE *file = fopen(threads.gl_pathv[i], "r");
        CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1 && fclose(file) == 0);
        awake += state != 'S';
    }
    globfree(&threads);
    return awake;
}

/* A thread that is still starting may hold a lock of AddressSanitizer's, which a child inherits. */
static pid_t fork_when_quiet(void) {
    while (threads_awake() > 1)
        usleep(1000);
    return fork();
}

static void scene_fork(void) {
    launch_in("parent", &slow, 7);
    pid_t child = fork_when_quiet();
    if (!child) {
        SCTAB_SCOPE("child");
        return;
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    launch_in("parent", &slow, 7);
}

static void scene_fork_and_launch(void) {
    pid_t child = fork_when_quiet();
    if (child)
        CHECK(waitpid(child, NULL, 0) == child);
    else
        REPEAT(3) cuLaunchKernel((CUfunction)&triton, 0, 0, 0, 1, 1, 1, 0, NULL, NULL, NULL);
}

static void scene_reset(void) {
    cudaSetDevice(0);
    CHECK(sctab_reset() == 0);
    launch_in("after", &scale, 7);
}

static void scene_fatal(void) {
    if (CUPTI_API_VERSION < 22)
        _exit(77);
    launch_in("before", &scale, 7);
    cudaDeviceSynchronize();
    device_ns_so_far();
    double_fail("no device memory");
    launch_in("after", &scale, 7);
    CHECK(sctab_stop() == 0 && !double_state().attached);
}

static void rival_request(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    static uint64_t space[8192];
    *buffer = (uint8_t *)space;
    *size_bytes = sizeof space;
    *max_records = 0;
}

static void rival_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size_bytes,
                           size_t valid_bytes) {
    (void)context, (void)stream, (void)buffer, (void)size_bytes, (void)valid_bytes;
}

static void scene_rival(void) {
    cudaSetDevice(0);
    cuptiActivityRegisterCallbacks(rival_request, rival_complete);
    REPEAT(5) launch_in("taken", &scale, 7);
}

static void scene_no_work(void) {
    SCTAB_SCOPE("ask");
    cuInit(0);
}

static void scene_no_cuda(void) {
    SCTAB_SCOPE("host");
}

/* clang-format off */
#define SCENE(name) {#name, scene_##name}
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(nested), SCENE(transfers), SCENE(graph), SCENE(stop_in_capture), SCENE(threads),
    SCENE(memory), SCENE(strays), SCENE(many), SCENE(killed), SCENE(endless), SCENE(controls),
    SCENE(restart), SCENE(stop), SCENE(restart_while_busy), SCENE(fork), SCENE(fatal),
    SCENE(rival), SCENE(fork_and_launch), SCENE(reset), SCENE(no_cuda), SCENE(mapped),
    SCENE(long_capture), SCENE(no_work), SCENE(vanishes)};
/* clang-format on */

int main(int argc, char **argv) {
    output = argc > 2 ? argv[2] : NULL;
    if (output)
        session_start();
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}

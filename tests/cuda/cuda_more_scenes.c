/* Uses of CUDA for test_cuda_options.py, run against the double under `scopetab run`:
 * `cuda_more_scenes SCENE`. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include <scopetab/scopetab.h>

#include "double.h"

#define MS UINT64_C(1000000)
#define REPEAT(count) for (long repeat = 0; repeat < (count); repeat++)

static const DoubleKernel tiny = {"tiny", 800}, brief = {"brief", 50000},
                          slow = {"slow", 60000 * MS};

static void launch_in(const char *scope, const DoubleKernel *kernel) {
    sctab_begin(scope);
    double_launch(kernel, 7);
    sctab_end();
}

static void *launch_once(void *unused) {
    launch_in("crowd", &tiny);
    return unused;
}

/* No thread's buffer can come back, as its kernel waits behind the first. */
static void scene_crowd(void) {
    pthread_t threads[300];
    launch_in("busy", &slow);
    REPEAT(300) pthread_create(&threads[repeat], NULL, launch_once, NULL);
    REPEAT(300) pthread_join(threads[repeat], NULL);
}

static void scene_abandon(void) {
    cudaSetDevice(0);
    cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
    cuStreamDestroy(double_stream(8));
    launch_in("after", &slow);
}

/* The double aborts if the stop then synchronises. */
static void scene_other_stream_destroyed(void) {
    CUgraph graph;
    launch_in("before", &tiny);
    cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
    cuStreamDestroy(double_stream(9));
    sctab_stop();
    cuStreamEndCapture(double_stream(8), &graph);
    cuGraphDestroy(graph);
}

static void scene_absent_data(void) {
    void *block;
    cudaMalloc(&block, 1000);
    cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
    double_resources_without_data();
    cuStreamDestroy(double_stream(8));
    launch_in("after", &slow);
}

static void graph_replay(const DoubleKernel *kernel) {
    CUgraph graph;
    cudaSetDevice(0);
    cuStreamBeginCapture(double_stream(7), CU_STREAM_CAPTURE_MODE_GLOBAL);
    REPEAT(10) double_launch(kernel, 7);
    cuStreamEndCapture(double_stream(7), &graph);
    REPEAT(200) {
        SCTAB_SCOPE("replay");
        cuGraphLaunch((CUgraphExec)graph, double_stream(7));
    }
    cuGraphDestroy(graph);
}

static void scene_short_nodes(void) {
    graph_replay(&tiny);
}

static void scene_long_nodes(void) {
    graph_replay(&brief);
}

static void scene_kinds(void) {
    launch_in("first", &tiny);
    printf("%d\n", double_state().kinds_enabled);
}

static void ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

/* What torch.profiler does when it starts. */
static void scene_own_profiler(void) {
    CUpti_SubscriberHandle subscriber;
    launch_in("before", &tiny);
    printf("%d\n", (int)cuptiSubscribe(&subscriber, ignore, NULL));
    launch_in("after", &tiny);
}

/* Prints a 1 for each step in which CUPTI had anything to do for a launch. Each block is freed in
 * the step after its own. A kernel takes 1 µs more than the one before it. */
static void scene_steps(void) {
    void *block = NULL;
    REPEAT(22) {
        cudaFree(block);
        cudaMalloc(&block, 1000);
        launch_in("forward", &(DoubleKernel){"product", 1000 * ((uint64_t)repeat + 1)});
        DoubleState state = double_state();
        putchar(state.kinds_enabled || state.hears_launches ? '1' : '0');
        usleep(1000);
        sctab_step();
    }
}

static void scene_one_step(void) {
    launch_in("forward", &tiny);
    sctab_step();
    launch_in("forward", &tiny);
}

/* Step 4, which is due to be traced, begins in the middle of a capture. */
static void scene_step_in_capture(void) {
    CUgraph graph;
    REPEAT(7) {
        launch_in("forward", &(DoubleKernel){"product", 1000 * ((uint64_t)repeat + 1)});
        if (repeat == 3)
            cuStreamBeginCapture(double_stream(8), CU_STREAM_CAPTURE_MODE_GLOBAL);
        sctab_step();
        if (repeat == 3) {
            cuStreamEndCapture(double_stream(8), &graph);
            cuGraphDestroy(graph);
        }
    }
}

static atomic_bool finished;

static void *launch_until_finished(void *unused) {
    while (!finished)
        launch_in("busy", &tiny);
    return unused;
}

static void scene_steps_beside_a_thread(void) {
    pthread_t thread;
    cudaSetDevice(0);
    pthread_create(&thread, NULL, launch_until_finished, NULL);
    REPEAT(200) {
        usleep(200);
        sctab_step();
    }
    finished = true;
    pthread_join(thread, NULL);
}

/* Both kernels would still be running at the block's end. */
static void scene_block(void) {
    launch_in("before", &slow);
    sctab_block *block = sctab_block_begin("--cuda");
    launch_in("inside", &slow);
    sctab_profile *profile = sctab_block_end(block);
    sctab_save(profile, "block.sctab");
    sctab_profile_free(profile);
}

/* clang-format off */
#define SCENE(name) {#name, scene_##name}
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(kinds), SCENE(crowd), SCENE(abandon), SCENE(other_stream_destroyed), SCENE(absent_data),
    SCENE(short_nodes), SCENE(long_nodes), SCENE(own_profiler), SCENE(steps),
    SCENE(one_step), SCENE(step_in_capture), SCENE(steps_beside_a_thread), SCENE(block)};
/* clang-format on */

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}

/* OpenCL work in scopetab's table, through the public device interface. No scope waits for its
 * work: each piece is completed later, on the OpenCL runtime's own thread.
 *
 *     cc -Iinclude examples/opencl/opencl_example.c -Lbuild -lscopetab -lOpenCL \
 *         -Wl,-rpath,$PWD/build
 *     build/scopetab run -- ./a.out */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <scopetab/device.h>

enum { COUNT = 1 << 16, STEPS = 10 };

static const char *source = "kernel void decay(global float *values, int rounds) {\n"
                            "    float value = values[get_global_id(0)];\n"
                            "    for (int i = 0; i < rounds; i++)\n"
                            "        value = value * 0.999f + 0.002f;\n"
                            "    values[get_global_id(0)] = value;\n"
                            "}\n";

static void check(cl_int result, const char *what) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "opencl_example: %s failed with error %d\n", what, result);
        exit(1);
    }
}

/* ---- The bridge between OpenCL's events and scopetab ---- */

typedef struct Pending {
    sctab_launch launch;
    sctab_work work;
    uint64_t enqueued_ns;
} Pending;

static sem_t completions;
static int pending_count;
static _Atomic uint64_t device_total_ns;

/* 0 if the runtime cannot tell, which scopetab counts as untimed work. */
static uint64_t event_ns(cl_event event, cl_profiling_info moment) {
    cl_ulong time_ns = 0;
    clGetEventProfilingInfo(event, moment, sizeof time_ns, &time_ns, NULL);
    return time_ns;
}

static void CL_CALLBACK work_completed(cl_event event, cl_int status, void *data) {
    Pending *pending = data;
    if (status == CL_COMPLETE) {
        /* The moment of enqueueing is known on both clocks. */
        sctab_device_clock(0, event_ns(event, CL_PROFILING_COMMAND_QUEUED), pending->enqueued_ns);
        pending->work.start_ns = event_ns(event, CL_PROFILING_COMMAND_START);
        pending->work.end_ns = event_ns(event, CL_PROFILING_COMMAND_END);
    }
    sctab_device_complete(pending->launch, &pending->work);
    device_total_ns += pending->work.end_ns - pending->work.start_ns;
    clReleaseEvent(event);
    free(pending);
    sem_post(&completions);
}

/* Call it just before enqueueing, inside the scope that is to own the work. */
static Pending *work_launch(sctab_work_kind kind, const char *name, uint64_t moved_bytes) {
    Pending *pending = malloc(sizeof *pending);
    check(pending ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "malloc");
    *pending = (Pending){sctab_device_launch(), SCTAB_WORK_INIT, sctab_now_ns()};
    pending->work.kind = kind;
    pending->work.name = name;
    pending->work.moved_bytes = moved_bytes;
    return pending;
}

static void work_follow(Pending *pending, cl_event event) {
    check(clSetEventCallback(event, CL_COMPLETE, work_completed, pending), "clSetEventCallback");
    pending_count++;
}

/* clFinish does not wait for callbacks. */
static void work_await(cl_command_queue queue) {
    check(clFinish(queue), "clFinish");
    for (; pending_count > 0; pending_count--)
        sem_wait(&completions);
}

/* ---- The program ---- */

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static float values[COUNT];

static void set_up(void) {
    SCTAB_FUNCTION();
    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    check(result, "clCreateContext");
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &result);
    check(result, "clCreateCommandQueue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &result);
    check(result, "clCreateProgramWithSource");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "clBuildProgram");
    kernel = clCreateKernel(program, "decay", &result);
    check(result, "clCreateKernel");
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, &result);
    check(result, "clCreateBuffer");
    sctab_allocated(SCTAB_DEVICE, sizeof values);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
}

static void upload(void) {
    SCTAB_FUNCTION();
    cl_event event;
    Pending *pending = work_launch(SCTAB_COPY, "write buffer", sizeof values);
    check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, &event),
          "clEnqueueWriteBuffer");
    work_follow(pending, event);
}

static void decay(const char *scope, cl_int rounds) {
    SCTAB_SCOPE(scope);
    size_t size = COUNT;
    cl_event event;
    check(clSetKernelArg(kernel, 1, sizeof rounds, &rounds), "clSetKernelArg");
    Pending *pending = work_launch(SCTAB_KERNEL, "decay", 0);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event),
          "clEnqueueNDRangeKernel");
    work_follow(pending, event);
}

static void download(void) {
    SCTAB_FUNCTION();
    cl_event event;
    Pending *pending = work_launch(SCTAB_COPY, "read buffer", sizeof values);
    check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, &event),
          "clEnqueueReadBuffer");
    work_follow(pending, event);
}

int main(void) {
    sem_init(&completions, 0, 0);
    set_up();
    upload();
    for (int step = 0; step < STEPS; step++) {
        SCTAB_SCOPE("step");
        decay("light", 20);
        decay("heavy", 200);
    }
    download();
    sctab_begin("wait");
    work_await(queue);
    sctab_end();
    printf("first value: %.2f\ndevice time: %llu ns\n", values[0],
           (unsigned long long)device_total_ns);
    return 0;
}

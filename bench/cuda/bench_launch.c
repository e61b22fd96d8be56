/* scopetab's own work for a CUDA launch and its record: the CPU time of all threads with a session,
 * less that of the test double serving a client that does nothing. No GPU takes part. */
#include <stdlib.h>
#include <time.h>

#include <scopetab/scopetab.h>

#include "double.h"
#include "support/ratio.h"

enum { LAUNCHES = 300000, ROUNDS = 11, KERNELS = 64, BUFFER_BYTES = 1 << 20 };

static DoubleKernel kernels[KERNELS];

static double cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Template instances with names as long as PyTorch's: about 200 bytes, alike until the end. */
static void kernels_make(void) {
    static char symbols[KERNELS][256];
    for (int i = 0; i < KERNELS; i++) {
        snprintf(symbols[i], sizeof symbols[i], "_Z190k%0189dILi%dEEvPf", 0, i);
        kernels[i] = (DoubleKernel){symbols[i], 10};
    }
}

static double floor_ns(void) {
    double start_ns = cpu_ns();
    ratio_floor(LAUNCHES);
    return (cpu_ns() - start_ns) / LAUNCHES;
}

static double launches_ns(void) {
    uint32_t seed = 1;
    double start_ns = cpu_ns();
    for (int i = 0; i < LAUNCHES; i++) {
        seed = seed * 1664525 + 1013904223;
        double_launch(&kernels[(seed >> 16) % KERNELS], 7);
    }
    cudaDeviceSynchronize();
    cuptiActivityFlushAll(0);
    return (cpu_ns() - start_ns) / LAUNCHES;
}

static void idle_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static void idle_request(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    static uint64_t space[BUFFER_BYTES / 8];
    *buffer = (uint8_t *)space;
    *size_bytes = sizeof space;
    *max_records = 0;
}

static void idle_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size_bytes,
                          size_t valid_bytes) {
    (void)context, (void)stream, (void)buffer, (void)size_bytes, (void)valid_bytes;
}

static double idle_client_ns(void) {
    CUpti_SubscriberHandle subscriber;
    cuptiSubscribe(&subscriber, idle_callback, NULL);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    cuptiActivityRegisterCallbacks(idle_request, idle_complete);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    launches_ns();
    double each_ns = launches_ns();
    cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    cuptiUnsubscribe(subscriber);
    return each_ns;
}

static double session_ns(void) {
    sctab_options options = SCTAB_OPTIONS_INIT;
    options.flags = SCTAB_CUDA;
    sctab_start(&options);
    sctab_begin("launch");
    launches_ns(); /* touches the pages that a session touches once */
    double each_ns = launches_ns();
    sctab_end();
    sctab_stop();
    sctab_table *table = sctab_query(NULL, NULL);
    if (!table || sctab_table_integer(table, 0, "self_device_ns") != 20 * (int64_t)LAUNCHES) {
        sctab_print(NULL, stderr, NULL);
        fputs("bench_launch: the session did not get every record\n", stderr);
        exit(1);
    }
    sctab_table_free(table);
    return each_ns;
}

static double median(double values[ROUNDS]) {
    qsort(values, ROUNDS, sizeof *values, ratio_compare);
    return values[ROUNDS / 2];
}

int main(void) {
    double floors_ns[ROUNDS], own_ns[ROUNDS];
    kernels_make();
    for (int round = 0; round < ROUNDS; round++) {
        floors_ns[round] = floor_ns();
        own_ns[round] = session_ns();
        own_ns[round] -= idle_client_ns();
    }
    double ratio = median(own_ns) / median(floors_ns);
    printf("A CUDA launch and its record, against the double: %.0f ns, %.2fx two counter reads "
           "(target 6x)%s\n",
           median(own_ns), ratio, ratio > 6 ? "  MISSED" : "");
    return 0;
}

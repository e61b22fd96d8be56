/* A range takes in every kernel of its context, so a device's lock is held from a launch's entry
 * to its exit, also for launches that are not measured. A device profiles one context at a time. */
#include "source/cuda/counters/nvidia/collect.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/demangle.h"
#include "base/gpu_metrics.h"
#include "base/pattern.h"
#include "record/hooks.h"
#include "source/cuda/counters/counter_set.h"
#include "source/cuda/counters/nvidia/range.h"
#include "source/cuda/cupti/captures.h"
#include "source/device/launches.h"

typedef struct Device {
    RangeRequest request; /* its metrics are owned, and NULL until the first launch */
    Range *range;
    bool idle; /* nothing more will be measured here */
    /* Of the call that holds the lock. */
    unsigned depth;
    bool measuring;
    sctab_launch launch;
    char *kernel;
} Device;

/* It changes only while `active` is false and no device is locked, but for what `choosing` guards.
 */
static struct {
    const Nvidia *nvidia;
    char *list, *kernels;
    uint64_t limit;
    bool chosen;
    Catalogue *catalogue;
    CounterSet set;
} session;

static __typeof__(cuCtxGetDevice) *device_get; /* bound once, and called before any lock */
static atomic_bool active, any_match, abandoned;
static atomic_uint_fast64_t launches_taken;
static pthread_mutex_t choosing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t locks[DEVICE_LIMIT] = {[0 ... DEVICE_LIMIT - 1] = PTHREAD_MUTEX_INITIALIZER};
static Device devices[DEVICE_LIMIT];
static _Atomic(CUcontext) profiled[DEVICE_LIMIT]; /* each range's, for reading with no lock */
static __thread Device *held __attribute__((tls_model("initial-exec")));

static void warn_unavailable(Error *error) {
    error_format(error, "counters are missing, and timing goes on: %s", error->message);
    record_warn("counters_unavailable", 1, error->message);
}

static void warn_in_graph(void) {
    record_warn("counters_in_graph", 1,
                "launch of a CUDA graph, or during the capture of one, has no counters");
}

static void session_free(void) {
    free(session.list);
    free(session.kernels);
    vec_free(&session.set);
    catalogue_close(session.catalogue);
    memset(&session, 0, sizeof session);
}

void collect_start(const Nvidia *nvidia, const sctab_options *options) {
    static const char *const name = "cuCtxGetDevice";
    if (!options->counters)
        return;
    Error error = {"CUPTI gave up earlier in this process"};
    if (abandoned) {
        warn_unavailable(&error);
        return;
    }
    session.nvidia = nvidia;
    session.list = strdup(options->counters);
    session.kernels = strdup(options->counter_kernels ? options->counter_kernels : "");
    session.limit = options->counter_launches ? options->counter_launches : UINT64_MAX;
    launches_taken = 0;
    any_match = false;
    active = ((session.list && session.kernels) || error_memory(&error)) &&
             (device_get || library_bind(nvidia->driver_library, &name, 1, &device_get, &error));
    if (!active)
        warn_unavailable(&error);
}

static void device_rest(Device *device) {
    if (abandoned || !device->range)
        return;
    range_close(device->range);
    device->range = NULL;
    profiled[device - devices] = NULL;
}

void collect_abandon(void) {
    if (atomic_exchange(&active, false))
        abandoned = true;
}

void collect_stop(void) {
    if (abandoned)
        return;
    bool was_active = atomic_exchange(&active, false);
    for (size_t at = 0; was_active && at < DEVICE_LIMIT; at++) {
        pthread_mutex_lock(&locks[at]);
        if (devices[at].range) {
            session.nvidia->driver.cuCtxSetCurrent(devices[at].request.context);
            device_rest(&devices[at]);
            session.nvidia->driver.cuCtxSetCurrent(NULL);
        }
        free(devices[at].request.metrics);
        devices[at] = (Device){0};
        pthread_mutex_unlock(&locks[at]);
    }
    if (session.set.count && !any_match && *session.kernels)
        record_warn("counters_no_match", 1,
                    "session in which no kernel's name matched --counter-kernels");
    session_free();
}

/* The chips can be asked for only once the driver has started, which a launch proves. */
static void session_choose(void) {
    Error error;
    session.chosen = true;
    session.catalogue = catalogue_open(NULL, &error);
    if (session.catalogue &&
        counter_set_add(&session.set, session.catalogue, session.list, &error) &&
        counter_set_add_duration(&session.set, session.catalogue, &error))
        return;
    vec_free(&session.set);
    warn_unavailable(&error);
}

static bool device_choose(Device *device, Error *error) {
    uint32_t number = (uint32_t)(device - devices);
    RangeRequest *request = &device->request;
    pthread_mutex_lock(&choosing);
    if (!session.chosen)
        session_choose();
    pthread_mutex_unlock(&choosing);
    request->nvidia = session.nvidia;
    request->metrics = calloc(session.set.count + 1, sizeof *request->metrics);
    if (!request->metrics)
        return error_memory(error);
    request->count =
        counter_set_on_device(&session.set, session.catalogue, number, request->metrics);
    request->chip = request->count ? device_chip(session.catalogue, number)->name : NULL;
    device->idle = !request->count;
    VEC_EACH (counter, &session.set) {
        const BaseMetric *base = catalogue_base(session.catalogue, counter->nameid);
        if (counter->device == QUALIFIER_NONE && !counter->from_preset &&
            base_next_device(session.catalogue, base, number) != number) {
            error_format(error, "counter that a device lacks, first: %s on device %u",
                         counter->metric.text, number);
            record_warn("counters_not_on_device", 1, error->message);
        }
    }
    return true;
}

static void device_give_up(Device *device, Error *error) {
    device->idle = true;
    device_rest(device);
    error_format(error, "device %td: %s", device - devices, error->message);
    warn_unavailable(error);
}

static bool device_start(Device *device, CUcontext context, Error *error) {
    if (device->request.context != context)
        device_rest(device);
    device->request.context = context;
    if (!device->range)
        device->range = range_open(&device->request, error);
    profiled[device - devices] = device->range ? context : NULL;
    return device->range && range_start(device->range, error);
}

static bool launch_is_wanted(const char *kernel) {
    if (!pattern_occurs(session.kernels, kernel))
        return false;
    any_match = true;
    if (captures_active()) {
        warn_in_graph();
        return false;
    }
    if (strncmp(kernel, "nccl", 4) == 0) {
        record_warn("counters_collective", 1,
                    "NCCL kernel has no counters: replayed without its peers, it would hang");
        return false;
    }
    uint_fast64_t taken = launches_taken;
    while (taken < session.limit)
        if (atomic_compare_exchange_weak(&launches_taken, &taken, taken + 1))
            return true;
    record_warn("counters_limit", 1, "launch past --counter-launches has no counters");
    return false;
}

static void kernel_enters(Device *device, const CUpti_CallbackData *data) {
    const char *symbol =
        data->symbolName && *data->symbolName ? data->symbolName : "[unnamed kernel]";
    Error error;
    device->kernel = demangle(symbol);
    if (!device->kernel)
        device->kernel = strdup(symbol);
    if (!device->kernel || !launch_is_wanted(device->kernel))
        return;
    device->launch = sctab_device_launch();
    device->measuring = device_start(device, data->context, &error);
    if (device->measuring) {
        /* CUPTI gives a measured kernel a record with no times, so kernel_exits times it. */
        launches_withdraw(data->correlationId);
    } else {
        launches_taken--;
        device_give_up(device, &error);
    }
}

static void device_release(Device *device) {
    free(device->kernel);
    device->kernel = NULL;
    device->measuring = false;
    held = NULL;
    pthread_mutex_unlock(&locks[device - devices]);
}

static bool role_needs_lock(CallRole role) {
    /* Measuring synchronises the context, which would break a capture that began meanwhile. */
    return role == CALL_KERNEL || role == CALL_GRAPH || role == CALL_BEGINS_CAPTURE;
}

void collect_call_enters(CallRole role, const CUpti_CallbackData *data) {
    if (LIKELY(!active) || !role_needs_lock(role))
        return;
    if (held) {
        held->depth++;
        return;
    }
    CUdevice number;
    Error error;
    if (device_get(&number) != CUDA_SUCCESS || number < 0 || number >= DEVICE_LIMIT)
        return;
    Device *device = held = &devices[number];
    pthread_mutex_lock(&locks[number]);
    device->depth = 1;
    if (active && !device->idle && !device->request.metrics && !device_choose(device, &error))
        device_give_up(device, &error);
    if (active && !device->idle && SCTAB_RECORDING()) {
        if (role == CALL_KERNEL)
            kernel_enters(device, data);
        else if (role == CALL_GRAPH)
            warn_in_graph();
    }
    if (device->measuring || (active && !device->idle && launches_taken < session.limit))
        return;
    device_rest(device);
    device_release(device);
}

/* The measured kernel, which has just finished. Without values it is untimed, and counted so. */
static sctab_work kernel_describe(const Device *device, const double *values) {
    const RangeRequest *request = &device->request;
    sctab_work work = SCTAB_WORK_INIT;
    work.name = device->kernel;
    work.device = (uint32_t)(device - devices);
    uint64_t now_ns = sctab_now_ns();
    for (size_t i = 0; values && i < request->count; i++) {
        if (strcmp(request->metrics[i], METRIC_DURATION) == 0 && values[i] >= 1 &&
            values[i] < (double)now_ns) {
            work.start_ns = now_ns - (uint64_t)values[i];
            work.end_ns = now_ns;
        }
    }
    return work;
}

static void values_record(const Device *device, sctab_work work, const double *values) {
    const RangeRequest *request = &device->request;
    for (size_t i = 0; i < request->count; i++) {
        if (__builtin_isfinite(values[i])) {
            record_counter(device->launch, &work, request->metrics[i], values[i]);
        } else {
            Error text;
            error_format(&text, "counter value that is not a number is left out, first: %s",
                         request->metrics[i]);
            record_warn("counters_not_a_number", 1, text.message);
        }
    }
}

static void kernel_exits(Device *device, const CUpti_CallbackData *data) {
    bool launched = *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS;
    const double *values = NULL;
    Error error;
    bool finished = range_finish(device->range, &values, &error);
    sctab_work work = kernel_describe(device, finished ? values : NULL);
    if (launched)
        record_work(device->launch, &work, NULL);
    if (!finished)
        device_give_up(device, &error);
    else if (!launched)
        launches_taken--;
    else if (values)
        values_record(device, work, values);
    else
        record_warn("counters_lost", 1, "launch for which CUPTI gave no counters of its own");
}

void collect_call_exits(CallRole role, const CUpti_CallbackData *data) {
    Device *device = held;
    if (LIKELY(!device) || !role_needs_lock(role) || --device->depth)
        return;
    if (device->measuring && !abandoned)
        kernel_exits(device, data);
    device_release(device);
}

/* The driver may hold locks here that a measured launch needs, so this waits for no other
 * context's. */
void collect_context_ends(CUcontext context) {
    for (size_t at = 0; active && !held && at < DEVICE_LIMIT; at++) {
        if (profiled[at] != context)
            continue;
        pthread_mutex_lock(&locks[at]);
        if (devices[at].request.context == context)
            device_rest(&devices[at]);
        pthread_mutex_unlock(&locks[at]);
    }
}

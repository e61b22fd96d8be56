/* The order in which CUPTI's parts start and stop, and what happens at exit and after a fork. */
#include "source/cuda/backend.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "base/os/thread.h"
#include "record/device_hooks.h"
#include "record/hooks.h"
#include "record/recorder.h"
#include "source/cuda/counters/nvidia/collect.h"
#include "source/cuda/cupti/allocations.h"
#include "source/cuda/cupti/api.h"
#include "source/cuda/cupti/captures.h"
#include "source/cuda/cupti/contexts.h"
#include "source/cuda/cupti/records.h"
#include "source/device/graph_launches.h"
#include "source/device/graph_nodes.h"
#include "source/device/launches.h"
#include "source/device/traced_steps.h"

/* The period bounds what a crash loses. The limit keeps a kernel that never ends from holding up a
 * program that would have exited under it. */
enum { FLUSH_PERIOD_MS = 200, STOP_LIMIT_MS = 5000 };

static Nvidia nvidia;
static Ticker ticker;
static void (*session_stop)(void);
static uint64_t kernels_due;
static atomic_bool attached, exiting, device_idle, work_given, devices_named;
static bool inherited; /* this is the fork of a process that had started CUPTI */

static void exit_handle(void) {
    exiting = true;
    session_stop();
}

/* Exit handlers run last to first, and those of the driver, the runtime and CUPTI take away what a
 * flush needs. They are registered as each part of CUDA is first used, so ours is registered again
 * after that. */
static void exit_handle_after_driver(void) {
    work_given = true;
    atexit(exit_handle);
}

static void exit_handle_after_cupti(void) {
    static bool registered;
    if (!registered)
        atexit(exit_handle);
    registered = true;
}

static bool libraries_open(Error *error) {
    static bool opened;
    bool outermost = thread_own_work_begin();
    opened = opened || (nvidia_open_driver(&nvidia, error) && nvidia_open_cupti(&nvidia, error));
    demangle_prepare();
    thread_own_work_end(outermost);
    return opened;
}

/* Once a session, outside any callback. */
static void device_names_record(void) {
    char models[512] = "", name[128] = "";
    int count = 0;
    if (!work_given || atomic_exchange(&devices_named, true) ||
        nvidia.driver.cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device;
        if (nvidia.driver.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS &&
            nvidia.driver.cuDeviceGetName(name, sizeof name - 1, device) == CUDA_SUCCESS &&
            !strstr(models, name))
            snprintf(models + strlen(models), sizeof models - strlen(models), "%s\n", name);
    }
    record_device_names(models);
}

/* A flush makes CUPTI read from the device, and nothing promises that a capture survives that. */
void backend_flush(void) {
    if (!work_given || captures_active())
        return;
    api_mute_thread(true);
    records_flush();
    device_names_record();
    api_mute_thread(false);
}

/* For --device-every. Callbacks are on whenever records are, so each record finds its launch. */
static bool tracing_switch(bool on) {
    /* As for a flush, nothing promises that a capture survives the change. */
    if (captures_active())
        return false;
    Error error;
    bool switched = true;
    api_mute_thread(true);
    if (on) {
        api_trace(true);
        switched = records_enable(&error);
    }
    api_count_kernels(on && switched);
    if (!on || !switched) {
        records_disable();
        api_trace(false);
    }
    api_mute_thread(false);
    if (!switched)
        record_warn("cuda_failed", 1, error.message);
    return switched;
}

static void parts_stop(bool detach) {
    records_stop(kernels_due);
    api_stop(detach);
    launches_close();
    graph_launches_forget();
    graph_nodes_forget();
    captures_forget(NULL);
    contexts_forget_all();
    allocations_forget_all();
}

bool backend_start(const sctab_options *options, void (*at_exit)(void), Error *error) {
    if (inherited)
        return true;
    if (attached)
        return error_set(error, "CUPTI has not returned from the last session's stop");
    if (!session_stop) /* before any callback can register the exit handler */
        session_stop = at_exit;
    if (!libraries_open(error))
        return false;
    if (!launches_open())
        return error_memory(error);
    /* Subscribing comes first: it fails under another profiler, whose records we must not take. */
    if (!api_start(&nvidia, options, exit_handle_after_driver, error)) {
        launches_close();
        return false;
    }
    kernels_due = 0;
    devices_named = false;
    if (!records_start(&nvidia, options->flags, error) ||
        !ticker_start(&ticker, backend_flush, FLUSH_PERIOD_MS, error)) {
        parts_stop(false);
        return false;
    }
    collect_start(&nvidia, options);
    api_count_kernels(true);
    traced_steps_start(options->device_every, tracing_switch);
    attached = true;
    exit_handle_after_cupti();
    return true;
}

static void device_wait(void) {
    api_mute_thread(true);
    contexts_synchronise(&nvidia);
    device_names_record();
    api_mute_thread(false);
}

void backend_wait(void) {
    if (!inherited && work_given && !os_run_within(device_wait, STOP_LIMIT_MS))
        record_warn("cuda_busy", 1,
                    "start or end of a block at which the GPU was still busy after 5 s: the block "
                    "may lack some of its work, or have earlier work");
}

static void cupti_leave(void) {
    api_mute_thread(true);
    collect_stop();
    ticker_stop(&ticker);
    parts_stop(device_idle && !exiting);
    api_mute_thread(false);
    attached = false;
}

/* Both halves run on threads of their own. That leaves the caller's current context alone, and
 * survives an exit from a signal handler that interrupted CUDA with a lock held. */
void backend_stop(void) {
    if (inherited)
        return;
    traced_steps_stop();
    /* Many a process only asks for the devices. It has no records, and as our exit handler was not
     * registered again, the driver's may have run. */
    if (exiting && !work_given) {
        records_abandon();
        collect_abandon();
        ticker_stop(&ticker);
        return;
    }
    kernels_due = api_kernels_launched();
    device_idle = os_run_within(device_wait, STOP_LIMIT_MS);
    if (!device_idle)
        record_warn("cuda_busy", 1,
                    "stop at which the GPU was still busy after 5 s: unfinished work has no time");
    if (!os_run_within(cupti_leave, STOP_LIMIT_MS))
        record_warn("cuda_failed", 1, "CUPTI did not stop within 5 s: CUDA time may be missing");
}

void backend_forked(void) {
    traced_steps_forked();
    inherited |= attached;
    if (inherited) {
        records_abandon();
        api_forked();
    }
}

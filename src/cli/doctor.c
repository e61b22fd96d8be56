/* scopetab doctor: tries each thing that recording depends on, and says how to mend what fails. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "cli/arguments.h"
#include "cli/cli.h"
#include "collect/group.h"
#include "collect/sampling/sampling.h"
#include "source/cuda/library.h"
#if SCOPETAB_HAVE_CUDA
#include "source/cuda/counters/nvidia/profiler.h"
#else
#include "source/cuda/backend.h"
#endif

PRINTF_LIKE(3)
static void finding(const char *topic, const char *verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-10s%-9s", topic, verdict);
    vprintf(format, arguments);
    va_end(arguments);
    /* What comes next may crash inside a broken driver. */
    putchar('\n');
    fflush(stdout);
}

static bool missing(const char *topic, const Error *error) {
    finding(topic, "missing", "%s", error->message);
    return false;
}

static void clock_examine(void) {
    if (clock_ticks_usable())
        finding("clock", "ok", "the CPU's time stamp counter");
    else
        finding("clock", "ok",
                "CLOCK_MONOTONIC_RAW, which is as exact but slower, since the kernel does not "
                "trust the CPU's counter; see current_clocksource under "
                "/sys/devices/system/clocksource");
}

static bool spool_examine(void) {
    Error error;
    SpoolGroup group = {0};
    if (!group_join(&group, NULL, true, &error))
        return missing("spool", &error);
    bool room = group_check_room(&group, &error) || missing("spool", &error);
    if (room)
        finding("spool", "ok", "recordings in progress fit in %.*s",
                (int)(strrchr(group.folder, '/') - group.folder), group.folder);
    group_abandon(&group);
    Listing left = {0};
    if (groups_abandoned(&left, &error) && left.paths.count)
        finding("recovery", "waiting",
                "recordings left by killed runs: %zu; see `scopetab recover`", left.paths.count);
    listing_free(&left);
    return room;
}

static void sampling_examine(void) {
    Error error;
    if (!sampling_check_timers(&error)) {
        missing("sampling", &error);
        return;
    }
    finding("sampling", "ok", "timers on the threads' CPU clocks, unwound with libdw");
    if (sampling_check_waits(&error) || missing("waits", &error))
        finding("waits", "ok", "blocked threads can be read through /proc");
    if (sampling_check_events(&error))
        finding("perf", "ok", "static programs and `run --pid` can be sampled");
    else
        finding("perf", "missing", "only static programs and `run --pid` need it: %s",
                error.message);
}

/* Says that the topics from `first` on could not be tried. */
static bool rest_skip(const char *first, const char *needed) {
    static const char *const topics[] = {"devices", "CUPTI", "counters"};
    bool reached = false;
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        reached |= strcmp(topics[i], first) == 0;
        if (reached)
            finding(topics[i], "skipped", "needs %s", needed);
    }
    return false;
}

static void driver_found(void *library, int version) {
    finding("driver", "ok", "for CUDA %d.%d, %s", version / 1000, version % 1000 / 10,
            os_library_path(library));
}

#if SCOPETAB_HAVE_CUDA

static void device_examine(const Nvidia *nvidia, int ordinal) {
    char topic[32], name[256] = "unknown";
    int major = 0, minor = 0;
    CUdevice device;
    if (nvidia->driver.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS) {
        nvidia->driver.cuDeviceGetName(name, sizeof name, device);
        nvidia->driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                            device);
        nvidia->driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                            device);
    }
    snprintf(topic, sizeof topic, "device %d", ordinal);
    finding(topic, "ok", "%s, compute capability %d.%d", name, major, minor);
}

/* Gives their number. */
static int devices_examine(const Nvidia *nvidia) {
    int count = 0;
    CUresult result = nvidia->driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = nvidia->driver.cuDeviceGetCount(&count);
    if (result != CUDA_SUCCESS || count <= 0) {
        const char *reason = NULL;
        nvidia->driver.cuGetErrorString(result ? result : CUDA_ERROR_NO_DEVICE, &reason);
        finding("devices", "missing",
                "%s (%d); see whether nvidia-smi lists a GPU, and what CUDA_VISIBLE_DEVICES holds",
                reason ? reason : "unknown error", (int)result);
        return 0;
    }
    for (int ordinal = 0; ordinal < count; ordinal++)
        device_examine(nvidia, ordinal);
    return count;
}

static void CUPTIAPI callback_ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                     const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static bool timing_examine(const Nvidia *nvidia) {
    Error error;
    CUpti_SubscriberHandle subscriber;
    if (!nvidia_subscribe(nvidia, callback_ignore, &subscriber, &error))
        return missing("timing", &error);
    nvidia->cupti.cuptiUnsubscribe(subscriber);
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    if (injected && *injected && !strstr(injected, "libscopetab")) {
        error_format(&error, "CUDA_INJECTION64_PATH is set, and `scopetab run` leaves it to its "
                             "owner; unset it");
        return missing("timing", &error);
    }
    finding("timing", "ok", "CUPTI accepts scopetab, and no other profiler is attached");
    return true;
}

static void counters_examine(const Nvidia *nvidia, int ordinal) {
    Error error;
    if (counters_permitted(nvidia, ordinal, &error))
        finding("counters", "ok", "device %d: this user can read them", ordinal);
    else
        finding("counters", "missing", "device %d: %s", ordinal, error.message);
}

static bool cuda_examine(void) {
    static Nvidia nvidia;
    Error error;
    if (!nvidia_open_driver(&nvidia, &error))
        return missing("driver", &error) || rest_skip("devices", "a driver");
    driver_found(nvidia.driver_library, nvidia.driver_version);
    int devices = devices_examine(&nvidia);
    if (!devices)
        return rest_skip("CUPTI", "a device");
    if (!nvidia_open_cupti(&nvidia, &error))
        return missing("CUPTI", &error) || rest_skip("counters", "CUPTI");
    finding("CUPTI", "ok", "version %u, %s", nvidia.cupti_version,
            os_library_path(nvidia.cupti_library));
    bool timing = timing_examine(&nvidia);
    for (int ordinal = 0; ordinal < devices; ordinal++)
        counters_examine(&nvidia, ordinal);
    return timing;
}

#else

static bool cuda_examine(void) {
    Error error;
    int version;
    void *driver = library_open_driver(&version, &error);
    if (driver)
        driver_found(driver, version);
    else
        missing("driver", &error);
    return backend_start(NULL, NULL, &error) || missing("toolkit", &error) ||
           rest_skip("devices", "a build with the toolkit");
}

#endif

static const CommandLine command_line = {
    .command = "doctor",
    .usage =
        "Usage: scopetab doctor\n\n"
        "Says what scopetab finds on this machine: the clock, room to record, sampling, the\n"
        "NVIDIA driver, devices, CUPTI and the permission to read GPU counters, and how to mend\n"
        "what is missing. The exit status is 0 whatever it finds.\n",
    .taken = "",
};

int command_doctor(int argc, char **argv) {
    int status, first = arguments_read(&command_line, argc, argv, NULL, NULL, &status);
    if (first < 0)
        return status;
    if (first < argc)
        return cli_usage("doctor", "unexpected argument '%s'", argv[first]);
    clock_examine();
    bool room = spool_examine();
    sampling_examine();
    bool cuda = cuda_examine();
    puts(!room  ? "\n`scopetab run` cannot record until the spool has room."
         : cuda ? "\nCPU and CUDA time can be recorded."
                : "\nCPU time can be recorded, but not CUDA time.");
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_DONE : cli_fail("cannot write the output");
}

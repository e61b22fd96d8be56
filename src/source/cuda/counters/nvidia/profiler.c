/* Starting CUPTI's profiler, naming the installed chips, and explaining refusals. */
#include "source/cuda/counters/nvidia/profiler.h"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "source/cuda/counters/chip.h"

static const struct {
    CUptiResult result;
    const char *advice;
} refusals[] = {
    {CUPTI_ERROR_INSUFFICIENT_PRIVILEGES,
     "this user may not read GPU counters (ERR_NVGPUCTRPERM); run as root or with CAP_SYS_ADMIN, "
     "or put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in a file under "
     "/etc/modprobe.d and reboot"},
    {CUPTI_ERROR_HARDWARE_BUSY,
     "the GPU's counters are busy; stop the other profiler, or pause DCGM with `dcgmi profile "
     "--pause`"},
    {CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED,
     "this virtual GPU has no counters; use a GPU that is passed through whole"},
    {CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES,
     "profiling is off for this virtual GPU; have the host's administrator set enable_profiling=1 "
     "for it"},
    {(CUptiResult)43, /* CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED, which CUDA 12.0 lacks */
     "a MIG instance cannot give these counters; use a whole GPU, or turn MIG off with `nvidia-smi "
     "-mig 0`"},
    {CUPTI_ERROR_NOT_SUPPORTED,
     "CUPTI cannot collect this set on this GPU; leave out any ctc metric, and take PCIe and "
     "NVLink metrics in a run of their own"},
    {CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED,
     "confidential computing hides the counters; put the GPU in its devtools mode"},
};

bool profiler_check(const Nvidia *nvidia, const char *call, CUptiResult result, Error *error) {
    if (nvidia_check(nvidia, call, result, error))
        return true;
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].result == result)
            return error_set(error, "%s (%s)", refusals[i].advice, error->message);
    return false;
}

bool profiler_initialise(const Nvidia *nvidia, Error *error) {
    static const char *const name = "cuptiProfilerInitialize";
    __typeof__(cuptiProfilerInitialize) *initialise;
    PROFILER_PARAMS(Profiler_Initialize, params, .pPriv = NULL);
    return library_bind(nvidia->cupti_library, &name, 1, &initialise, error) &&
           profiler_check(nvidia, name, initialise(&params), error);
}

static bool devices_count(Nvidia *nvidia, int *count, Error *error) {
    if (!nvidia_open_driver(nvidia, error))
        return false;
    CUresult result = nvidia->driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = nvidia->driver.cuDeviceGetCount(count);
    if (result == CUDA_SUCCESS)
        return *count > 0 || error_set(error, "the driver sees no GPU");
    const char *reason = NULL;
    nvidia->driver.cuGetErrorString(result, &reason);
    return error_set(error, "the driver gave error %d (%s)", (int)result, reason ? reason : "?");
}

bool chips_installed(const char *names[DEVICE_LIMIT], size_t *count, Error *error) {
    static const char *const name = "cuptiDeviceGetChipName";
    __typeof__(cuptiDeviceGetChipName) *chip_name_get;
    Nvidia nvidia = {0};
    int devices = 0;
    if (!devices_count(&nvidia, &devices, error) || !nvidia_open_cupti(&nvidia, error) ||
        !library_bind(nvidia.cupti_library, &name, 1, &chip_name_get, error))
        return false;
    /* A user who may not read counters may still be told the chips. */
    Error refusal;
    bool initialised = profiler_initialise(&nvidia, &refusal), any = false;
    *count = min_u64((uint64_t)devices, DEVICE_LIMIT);
    for (size_t device = 0; device < *count; device++) {
        PROFILER_PARAMS(Device_GetChipName, chip, .deviceIndex = device);
        bool named = profiler_check(&nvidia, name, chip_name_get(&chip), error);
        names[device] = named && chip.pChipName ? chip.pChipName : "";
        any |= named;
    }
    if (!any && !initialised)
        *error = refusal;
    return any;
}

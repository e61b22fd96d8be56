/* Whether a device's counters can be read, found out by preparing to read one. */
#include "base/gpu_metrics.h"
#include "source/cuda/counters/catalogue.h"
#include "source/cuda/counters/nvidia/profiler.h"
#include "source/cuda/counters/nvidia/range.h"

#define CALLS(X) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)

static bool range_opens(const Nvidia *nvidia, int ordinal, const char *chip, Error *error) {
    static const char *const names[] = {CALLS(LIBRARY_NAME)};
    struct {
        CALLS(LIBRARY_FIELD)
    } calls;
    RangeRequest request = {nvidia, NULL, chip, (const char *[]){METRIC_DURATION}, 1};
    CUdevice device;
    if (!library_bind(nvidia->driver_library, names, COUNT_OF(names), &calls, error))
        return false;
    CUresult result = nvidia->driver.cuDeviceGet(&device, ordinal);
    if (result == CUDA_SUCCESS)
        result = calls.cuDevicePrimaryCtxRetain(&request.context, device);
    if (result != CUDA_SUCCESS)
        return error_set(error, "no context could be made (error %d); see who else uses the GPU",
                         (int)result);
    nvidia->driver.cuCtxSetCurrent(request.context);
    Range *range = range_open(&request, error);
    bool opened = range != NULL;
    range_close(range);
    nvidia->driver.cuCtxSetCurrent(NULL);
    calls.cuDevicePrimaryCtxRelease(device);
    return opened;
}

bool counters_permitted(const Nvidia *nvidia, int ordinal, Error *error) {
    const char *chips[DEVICE_LIMIT];
    size_t count;
    if (!chips_installed(chips, &count, error))
        return false;
    if ((size_t)ordinal >= count)
        return error_set(error, "only the first %d devices can have counters", DEVICE_LIMIT);
    Catalogue *catalogue = catalogue_open(chips[ordinal], error);
    bool permitted = catalogue && range_opens(nvidia, ordinal, catalogue->chips[0].name, error);
    catalogue_close(catalogue);
    return permitted;
}

/* What the callers of CUPTI's profiler functions share. */
#ifndef SOURCE_CUDA_COUNTERS_NVIDIA_PROFILER_H
#define SOURCE_CUDA_COUNTERS_NVIDIA_PROFILER_H

#include "base/sized.h"
#include "source/cuda/cupti/nvidia.h"

/* Declares a function's parameters, with their size. */
#define PROFILER_PARAMS(type, variable, ...)                                                       \
    CUpti_##type##_Params variable = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}

/* The same for a struct that later headers extend: the CUPTI in use may be older than they are. */
#define PROFILER_PARAMS_THROUGH(type, last, variable, ...)                                         \
    CUpti_##type##_Params variable = {.structSize = SIZE_THROUGH(CUpti_##type##_Params, last),     \
                                      __VA_ARGS__}

/* As nvidia_check, but a refusal also says how to mend it. */
bool profiler_check(const Nvidia *nvidia, const char *call, CUptiResult result, Error *error);

/* The other profiler functions need this first. The driver is initialised. It is never undone:
 * the program may be using the profiler too. */
bool profiler_initialise(const Nvidia *nvidia, Error *error);

/* For `scopetab doctor`: whether this user can read a device's counters now. It makes a context
 * there, and leaves the calling thread with none. */
bool counters_permitted(const Nvidia *nvidia, int ordinal, Error *error);

#endif

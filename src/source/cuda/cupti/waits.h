/* The waits and event records of a session with a timeline, for the critical path. */
#ifndef SOURCE_CUDA_CUPTI_WAITS_H
#define SOURCE_CUDA_CUPTI_WAITS_H

#include "source/cuda/cupti/nvidia.h"
#include "source/device/launches.h"

/* Before the kinds SYNCHRONIZATION and CUDA_EVENT are enabled. */
void waits_start(const Nvidia *libraries);

/* For the exit of any call, which may precede waits_start. A wait's record names its context, and
 * not its device. */
void waits_note_context(const Nvidia *libraries, const CUpti_CallbackData *call);

/* Passes over records of other kinds. */
void waits_record_read(LaunchWindow *launches, const CUpti_Activity *record);

#endif

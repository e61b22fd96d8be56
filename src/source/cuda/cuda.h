/* All that a session needs of CUDA. It links with or without the toolkit. Any thread may call
 * these, but not from a signal handler. See docs/cuda.md. */
#ifndef SOURCE_CUDA_CUDA_H
#define SOURCE_CUDA_CUDA_H

#include <scopetab/scopetab.h>

#include "base/util.h"

/* Starts timing CUDA work into the recorder, which must be recording. Of `options` it reads the
 * counter fields, and keeps no pointer. It never fails: whatever stands in the way becomes the
 * warning `cuda_unavailable`. A second call before cuda_stop changes only the counters. */
void cuda_start(const sctab_options *options);

/* True from the moment cuda_start is entered until cuda_stop, whether or not CUDA was found. */
bool cuda_started(void);

/* Hands the recorder the work that has finished, without waiting for the device. */
void cuda_flush(void);

/* Waits until the devices have finished their work, for at most 5 s. */
void cuda_wait(void);

/* After a reset: repeats a `cuda_unavailable` that went with the earlier figures. */
void cuda_was_reset(void);

/* Waits for the devices, hands over the rest, and detaches. Call it while the recorder still
 * records. It also runs by itself at exit, before the driver shuts down. Like cuda_flush, it does
 * nothing unless started. */
void cuda_stop(void);

/* For the child's side of fork: lets go of the parent's state, with no lock and no CUDA call. */
void cuda_forked(void);

#endif

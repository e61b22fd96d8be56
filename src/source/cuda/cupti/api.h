/* The program's runtime and driver calls, as CUPTI's one subscriber sees them: each is a CPU row,
 * and those that give the device work are noted as launches. */
#ifndef SOURCE_CUDA_CUPTI_API_H
#define SOURCE_CUDA_CUPTI_API_H

#include <scopetab/scopetab.h>

#include "source/cuda/cupti/nvidia.h"

/* `first_work` is called a few times in the life of the process: after the first runtime call that
 * gives a device work, the driver's first kernel, its first graph, and its first other work. It is
 * the same at each start. A failure leaves nothing subscribed. */
bool api_start(const Nvidia *nvidia, const sctab_options *options, void (*first_work)(void),
               Error *error);

/* Unsubscribes, and with `detach` takes CUPTI out of the driver as well, where that is safe. */
void api_stop(bool detach);

/* Until it is called with false, the calling thread's CUDA calls are not the program's. */
void api_mute_thread(bool muted);

/* For a session with `device_every`. While off, calls are no rows and launches are not noted, but
 * allocations and captures are still followed. One thread at a time may call it. */
void api_trace(bool on);

/* Kernels that the driver has accepted outside graphs, while counting was on. Each should get a
 * record. */
void api_count_kernels(bool on);
uint64_t api_kernels_launched(void);

/* The subscription survives a fork, but CUPTI's threads do not: from here on nothing is recorded,
 * and the first launch says so. */
void api_forked(void);

#endif

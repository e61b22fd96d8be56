/* The table of CUDA's functions by callback id, and which of them CUPTI calls us for. */
#ifndef SOURCE_CUDA_CUPTI_CALLS_H
#define SOURCE_CUDA_CUPTI_CALLS_H

#include <stdatomic.h>

#include <scopetab/scopetab.h>

#include "source/cuda/call_names.h"
#include "source/cuda/cupti/nvidia.h"

enum { CALL_IDS = 2048 }; /* CUDA 13.0 has about 800 in the driver and 500 in the runtime */

typedef struct Call {
    sctab_site site;
    CallRole role;
    char name[CALL_NAME_BYTES];
} Call;

/* The runtime's, then the driver's. They are filled once. */
extern Call calls[2][CALL_IDS] __attribute__((visibility("hidden")));

/* Likewise, by role: whether such a call has given a device work in the life of the process. */
extern atomic_bool calls_work_seen[2][CALL_GRAPH + 1] __attribute__((visibility("hidden")));

/* Enables the callback of every function that is not CALL_IGNORED. */
bool calls_start(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, Error *error);

/* Switches the callbacks that an untraced step can do without. One thread at a time. */
void calls_switch(const Nvidia *nvidia, CUpti_SubscriberHandle subscriber, bool on);

/* The first argument of a call, for functions that our headers may be too old to declare. */
#define CALL_FIRST_ARGUMENT(Type, data) (*(const Type *)(data)->functionParams)

#endif

/* Lends CUPTI its buffers, and turns the records that come back into the recorder's device work. */
#ifndef SOURCE_CUDA_CUPTI_RECORDS_H
#define SOURCE_CUDA_CUPTI_RECORDS_H

#include <stdatomic.h>

#include "source/cuda/cupti/nvidia.h"

/* Turns on the records that the session's flags call for. After a failure too, records_stop cleans
 * up. */
bool records_start(const Nvidia *nvidia, uint32_t flags, Error *error);
/* Switch them between the start and the stop. Work that was launched earlier still arrives. */
bool records_enable(Error *error);
void records_disable(void);

/* For records_expect: whether there was such a call since the last flush began. */
extern atomic_bool records_work_is_new __attribute__((visibility("hidden")));
void records_expect_first(void);

/* For each call that gave the device work. Until its records are taken the profile has the warning
 * `cuda_pending`, which is all that a process that dies can leave of them. */
static inline void records_expect(void) {
    if (UNLIKELY(!records_work_is_new))
        records_expect_first();
}

/* Takes the buffers whose work has all finished. */
void records_flush(void);
/* Turns records off and takes every buffer. `kernels_launched` were launched outside graphs, so
 * each should have had a record by now. */
void records_stop(uint64_t kernels_launched);
/* From here on CUPTI is not called, and gets no buffer. It takes no lock. */
void records_abandon(void);

#endif

/* The sampler as a source of libscopetab. Sampling itself runs in the preloaded library. */
#include "source/sampler/link.h"

#include "record/recorder.h"
#include "source/source.h"

/* Null unless `scopetab run` has preloaded its library. */
#pragma weak scopetab_sampler_follow

static void sampler_start(const SourceStart *start) {
    (void)start;
    void (*volatile follow)(int64_t, uint64_t) = scopetab_sampler_follow;
    if (follow)
        follow((int64_t)((uintptr_t)&thread_state.current - thread_pointer()), SCOPE_LAYOUT);
}

const Source sampler_source = {.start = sampler_start};

/* The table of open spans. An id is a serial number, which also picks the span's slot. */
#include "source/nvtx/spans.h"

#include <scopetab/scopetab.h>

#include "base/os/cpu_basics.h"
#include "record/hooks.h"

#define SLOTS 65536
#define TRIES 256
/* The id of a span that is not recorded. */
#define ID_IGNORED UINT64_MAX

static struct {
    uint64_t id; /* 0 if free */
    sctab_async span;
} slots[SLOTS];

static uint64_t latest_id;

uint64_t span_start(const char *name) {
    if (!SCTAB_RECORDING())
        return ID_IGNORED;
    for (int i = 0; i < TRIES; i++) {
        uint64_t id = FETCH_ADD(latest_id, 1) + 1, none = 0;
        if (SWAP_IF(slots[id % SLOTS].id, &none, ID_IGNORED)) {
            slots[id % SLOTS].span = sctab_async_begin(name);
            PUBLISH(slots[id % SLOTS].id, id);
            return id;
        }
    }
    record_warn(
        "nvtx_span_cap", 1,
        "NVTX range that started while too many others were open (at most 65,536), left out");
    return ID_IGNORED;
}

void span_end(uint64_t id) {
    uint64_t expected = id;
    if (!id || id == ID_IGNORED)
        return;
    if (!SWAP_IF(slots[id % SLOTS].id, &expected, ID_IGNORED)) {
        record_warn("nvtx_unknown_id", 1, "nvtxRangeEnd of a range that was not open, ignored");
        return;
    }
    sctab_async span = slots[id % SLOTS].span;
    PUBLISH(slots[id % SLOTS].id, 0);
    sctab_async_end(span);
}

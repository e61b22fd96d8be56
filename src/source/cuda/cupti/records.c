/* Activity buffers and the four kinds of record that are device time. */
#include "source/cuda/cupti/records.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "base/os/pages.h"
#include "record/hooks.h"
#include "source/cuda/work_names.h"
#include "source/device/launches.h"

/* The newest layouts that both CUDA 12 and 13 declare. Later ones only add fields at the end. */
typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopyRecord;
typedef CUpti_ActivityMemset4 MemsetRecord;

/* Plain KERNEL would make kernels run one at a time. */
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

/* CUPTI may hold a buffer for each launching thread. Past the cap it drops records, and counts. */
enum { BUFFER_BYTES = 1 << 20, BUFFERS_MAX = 256 };

static const Nvidia *nvidia;
static atomic_bool running, work_new;    /* the latter: since the last flush began */
static _Atomic uint64_t epoch_offset_ns; /* of the clock that CUPTI is given, from ours */
static uint8_t *_Atomic lent[BUFFERS_MAX];
static uint8_t *_Atomic spare[4]; /* a fresh buffer costs a page fault for every 19 kernels */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of what follows */
static WorkNames names;
static char copy_names[11][8][8][48]; /* by direction, source and destination; empty until met */
static uint64_t kernels_seen, records_dropped;

static const char *memory_name(unsigned kind) {
    static const char *const texts[] = {"Unknown", "Pageable", "Pinned",        "Device",
                                        "Array",   "Managed",  "Device Static", "Managed Static"};
    return texts[kind < COUNT_OF(texts) ? kind : 0];
}

/* As PyTorch spells them, so that a live profile and a trace have the same rows. */
static const char *copy_name(unsigned direction, unsigned from, unsigned to) {
    static const char *const directions[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                             "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
    direction = direction < COUNT_OF(directions) ? direction : 0;
    char *name = copy_names[direction][from < 8 ? from : 0][to < 8 ? to : 0];
    if (!*name)
        snprintf(name, sizeof ***copy_names, "Memcpy %s (%s -> %s)", directions[direction],
                 memory_name(from), memory_name(to));
    return name;
}

static const char *memset_name(unsigned memory) {
    static char texts[8][32];
    char *name = texts[memory < COUNT_OF(texts) ? memory : 0];
    if (!*name)
        snprintf(name, sizeof *texts, "Memset (%s)", memory_name(memory));
    return name;
}

/* The fields that all four records have, each at a place of its own. */
#define WORK_OF(record, work_kind, work_name, size_bytes)                                          \
    ((sctab_work){sizeof(sctab_work), work_kind, work_name, (record)->deviceId,                    \
                  (record)->streamId, (record)->start, (record)->end, size_bytes})

/* What the reading of one buffer keeps. It is on the stack, away from what launches write. */
typedef struct Reading {
    LaunchWindow launches;
    uint64_t kernels;
} Reading;

static void work_complete(Reading *reading, uint32_t correlation, sctab_work work) {
    sctab_launch launch = {{0, 0}};
    if (!launches_find(&reading->launches, correlation, &launch))
        record_warn("cuda_launch_unknown", 1,
                    "CUDA work whose launch was not seen, or was too long ago: it is unattributed");
    /* A forced flush hands over work that has begun and not ended. */
    bool timed = work.start_ns && work.end_ns;
    work.start_ns = timed ? work.start_ns - epoch_offset_ns : 0;
    work.end_ns = timed ? work.end_ns - epoch_offset_ns : 0;
    if (!work.name || !*work.name)
        work.name = "[unnamed kernel]";
    WorkName *name = work_names_get(&names, work.name);
    if (name && name->demangled)
        work.name = name->demangled;
    record_work(launch, &work, name ? &name->site : NULL);
}

static void record_read(Reading *reading, const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const KernelRecord *kernel = (const KernelRecord *)record;
        reading->kernels += !kernel->graphId;
        work_complete(reading, kernel->correlationId,
                      WORK_OF(kernel, SCTAB_KERNEL, kernel->name, 0));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CopyRecord *copy = (const CopyRecord *)record;
        const char *name = copy_name(copy->copyKind, copy->srcKind, copy->dstKind);
        work_complete(reading, copy->correlationId, WORK_OF(copy, SCTAB_COPY, name, copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const PeerCopyRecord *copy = (const PeerCopyRecord *)record;
        const char *name = copy_name(copy->copyKind, copy->srcKind, copy->dstKind);
        work_complete(reading, copy->correlationId, WORK_OF(copy, SCTAB_COPY, name, copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const MemsetRecord *set = (const MemsetRecord *)record;
        const char *name = memset_name(set->memoryKind);
        work_complete(reading, set->correlationId, WORK_OF(set, SCTAB_MEMSET, name, set->bytes));
    }
}

static void dropped_count(void) {
    size_t dropped = 0;
    if (nvidia->cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) != CUPTI_SUCCESS ||
        !dropped)
        return;
    records_dropped += dropped;
    record_warn("cuda_dropped", dropped,
                "CUDA record that CUPTI dropped for lack of buffer space: its time is missing");
}

static void buffer_read(uint8_t *buffer, size_t valid_bytes) {
    Reading reading = {0};
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (valid_bytes && (result = nvidia->cupti.cuptiActivityGetNextRecord(
                               buffer, valid_bytes, &record)) == CUPTI_SUCCESS)
        record_read(&reading, record);
    kernels_seen += reading.kernels;
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        record_warn("cuda_unreadable", 1,
                    "buffer of CUDA records that CUPTI could not read to its end: the rest of its "
                    "time is missing");
    dropped_count();
}

static bool slot_replace(uint8_t *_Atomic *slots, size_t count, uint8_t *before, uint8_t *after) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *expected = before;
        if (slots[i] == before && atomic_compare_exchange_strong(&slots[i], &expected, after))
            return true;
    }
    return false;
}

static uint8_t *buffer_take(void) {
    uint8_t *buffer = NULL;
    for (size_t i = 0; !buffer && i < COUNT_OF(spare); i++)
        buffer = atomic_exchange(&spare[i], NULL);
    return buffer ? buffer : os_pages_alloc(BUFFER_BYTES);
}

static void buffer_give_back(uint8_t *buffer) {
    if (!running || !slot_replace(spare, COUNT_OF(spare), NULL, buffer))
        os_pages_free(buffer, BUFFER_BYTES);
}

static void CUPTIAPI buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    *buffer = running ? buffer_take() : NULL;
    if (*buffer && !slot_replace(lent, COUNT_OF(lent), NULL, *buffer)) {
        buffer_give_back(*buffer);
        *buffer = NULL;
    }
    *size_bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void CUPTIAPI buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                                      size_t size_bytes, size_t valid_bytes) {
    (void)context, (void)stream, (void)size_bytes;
    if (running) {
        pthread_mutex_lock(&lock);
        if (running)
            buffer_read(buffer, valid_bytes);
        pthread_mutex_unlock(&lock);
    }
    /* A profiler that used CUPTI before us may have left buffers of its own. */
    if (buffer && slot_replace(lent, COUNT_OF(lent), buffer, NULL))
        buffer_give_back(buffer);
}

/* Our clock, which nothing steps or slews, set to read as CUPTI's own, the time of day. CUPTI may
 * keep to its own for a context that is older than the session, and for the first records of a
 * later session; and it cannot be given back its own for the next profiler. */
static uint64_t CUPTIAPI timestamp_ns(void) {
    return clock_raw_ns() + epoch_offset_ns;
}

bool records_start(const Nvidia *libraries, Error *error) {
    nvidia = libraries;
    epoch_offset_ns = (uint64_t)clock_epoch_ns() - clock_raw_ns();
    work_new = false;
    running = true;
    /* The clock must precede any enabling. */
    if (!CUPTI_TRY(nvidia, error, cuptiActivityRegisterTimestampCallback, timestamp_ns) ||
        !CUPTI_TRY(nvidia, error, cuptiActivityRegisterCallbacks, buffer_requested,
                   buffer_completed))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!CUPTI_TRY(nvidia, error, cuptiActivityEnable, kinds[i]))
            return false;
    return true;
}

static void pending_show(bool pending) {
    record_warn_set("cuda_pending", pending,
                    "process whose latest CUDA work was not collected, as it was still running or "
                    "ended by a signal or _exit: that time is missing");
}

void records_expect(void) {
    if (UNLIKELY(!work_new) && running && !atomic_exchange(&work_new, true))
        pending_show(true);
}

void records_flush(void) {
    if (!running)
        return;
    work_new = false;
    nvidia->cupti.cuptiActivityFlushAll(0);
    bool held = false;
    for (size_t i = 0; i < BUFFERS_MAX; i++)
        held |= lent[i] != NULL;
    if (running)
        pending_show(held || work_new);
}

void records_stop(uint64_t kernels_launched) {
    for (size_t i = 0; running && i < COUNT_OF(kinds); i++)
        nvidia->cupti.cuptiActivityDisable(kinds[i]);
    if (running)
        nvidia->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    if (running)
        dropped_count();
    running = false;
    pending_show(false);
    if (kernels_launched > kernels_seen + records_dropped)
        record_warn(
            "cuda_unreported", kernels_launched - kernels_seen - records_dropped,
            "kernel that CUPTI never reported, as happens when the program starts a "
            "profiler of its own, or CUPTI is too old or too new for the GPU: its time is missing");
    kernels_seen = records_dropped = 0;
    work_names_free(&names);
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        os_pages_free(atomic_exchange(&spare[i], NULL), BUFFER_BYTES);
    pthread_mutex_unlock(&lock);
}

void records_abandon(void) {
    running = false;
}

/* CUPTI's activity records: which kinds are on, and how each becomes device work. */
#include "source/cuda/cupti/records.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/cuda_names.h"
#include "base/os/clock.h"
#include "record/device_hooks.h"
#include "record/hooks.h"
#include "source/cuda/cupti/waits.h"
#include "source/cuda/work_names.h"
#include "source/device/buffers.h"
#include "source/device/graph_launches.h"
#include "source/device/graph_nodes.h"
#include "source/device/launches.h"

/* The newest layouts that both CUDA 12 and 13 declare. Later ones only add fields at the end. */
typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopyRecord;
typedef CUpti_ActivityMemset4 MemsetRecord;
typedef CUpti_ActivityGraphTrace GraphRecord;

/* Tracing costs a graph's node about 1 µs. That matters where many nodes average under this. */
enum { SHORT_NODE_NS = 4000, MANY_NODES = 1000 };

atomic_bool records_work_is_new;

static const Nvidia *nvidia;
static CUpti_ActivityKind kinds[8]; /* that this session asks for; the first 0 ends them */
static atomic_bool running;
static _Atomic uint64_t epoch_offset_ns; /* of the clock that CUPTI is given, from ours */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of what follows */
static WorkNames names;
static char copy_names[11][8][8][CUDA_WORK_NAME_BYTES]; /* by direction, source and destination;
                                                           empty until met */
static uint64_t kernels_seen, records_dropped, graph_nodes, graph_nodes_ns;
static bool captures_own;

static const char *copy_name(unsigned direction, unsigned from, unsigned to) {
    char *name = copy_names[direction < COUNT_OF(copy_names) ? direction : 0][from < 8 ? from : 0]
                           [to < 8 ? to : 0];
    if (!*name)
        cuda_copy_name(name, direction, from, to);
    return name;
}

static const char *memset_name(unsigned memory) {
    static char texts[8][CUDA_WORK_NAME_BYTES];
    char *name = texts[memory < COUNT_OF(texts) ? memory : 0];
    if (!*name)
        cuda_memset_name(name, memory);
    return name;
}

/* The fields that all four records have, each at a place of its own. */
#define WORK_OF(record, work_kind, work_name, size_bytes)                                          \
    ((sctab_work){sizeof(sctab_work), work_kind, work_name, (record)->deviceId,                    \
                  (record)->streamId, (record)->start, (record)->end, size_bytes})

/* Where a record came from. `graph` and `node` are 0 outside graphs. */
typedef struct WorkOrigin {
    uint32_t correlation, graph;
    uint64_t node;
} WorkOrigin;

#define ORIGIN_OF(record)                                                                          \
    ((WorkOrigin){(record)->correlationId, (record)->graphId, (record)->graphNodeId})

/* What the reading of one buffer keeps. It is on the stack, away from what launches write. */
typedef struct BufferScan {
    LaunchWindow launches;
    uint64_t kernels, graph_nodes, graph_nodes_ns;
} BufferScan;

static NOINLINE void graph_node_place(BufferScan *scan, WorkOrigin origin, const sctab_work *work,
                                      sctab_launch *launch) {
    scan->graph_nodes += work->end_ns > work->start_ns;
    scan->graph_nodes_ns += work->end_ns > work->start_ns ? work->end_ns - work->start_ns : 0;
    if (captures_own &&
        !record_launch_extend(launch, graph_nodes_find(origin.node, work->start_ns)))
        record_warn(
            "cuda_graph_unmatched", 1,
            "work of a CUDA graph whose capture is unknown, so its launch keeps it: the "
            "graph was updated, nested or built node by node, or is older than the session");
}

ALWAYS_INLINE void work_complete(BufferScan *scan, WorkOrigin origin, sctab_work work) {
    /* A forced flush hands over work that has begun and not ended. */
    bool timed = work.start_ns && work.end_ns;
    work.start_ns = timed ? work.start_ns - epoch_offset_ns : 0;
    work.end_ns = timed ? work.end_ns - epoch_offset_ns : 0;
    sctab_launch launch = {{0, 0}};
    const LaunchEntry *entry = launches_find(&scan->launches, origin.correlation);
    if (entry && entry->withdrawn)
        return;
    if (entry)
        launch = entry->launch;
    /* The body of a conditional node has no correlation id, but has its graph's id. */
    else if (origin.correlation || !graph_launches_find(origin.graph, work.start_ns, &launch))
        record_warn("cuda_launch_unknown", 1,
                    "CUDA work whose launch was not seen, or was too long ago: it is unattributed");
    if (origin.graph)
        graph_node_place(scan, origin, &work, &launch);
    if (!work.name || !*work.name)
        work.name = "[unnamed kernel]";
    WorkName *name = work_names_get(&names, work.name);
    if (name && name->demangled)
        work.name = name->demangled;
    record_work(launch, &work, name ? &name->site : NULL);
}

static void record_read(BufferScan *scan, const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const KernelRecord *kernel = (const KernelRecord *)record;
        scan->kernels += !kernel->graphId;
        work_complete(scan, ORIGIN_OF(kernel), WORK_OF(kernel, SCTAB_KERNEL, kernel->name, 0));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        /* One record may stand for several copies of a batch. It has their bytes and their time. */
        const CopyRecord *copy = (const CopyRecord *)record;
        const char *name = copy_name(copy->copyKind, copy->srcKind, copy->dstKind);
        work_complete(scan, ORIGIN_OF(copy), WORK_OF(copy, SCTAB_COPY, name, copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const PeerCopyRecord *copy = (const PeerCopyRecord *)record;
        const char *name = copy_name(copy->copyKind, copy->srcKind, copy->dstKind);
        work_complete(scan, ORIGIN_OF(copy), WORK_OF(copy, SCTAB_COPY, name, copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const MemsetRecord *set = (const MemsetRecord *)record;
        const char *name = memset_name(set->memoryKind);
        work_complete(scan, ORIGIN_OF(set), WORK_OF(set, SCTAB_MEMSET, name, set->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
        const GraphRecord *graph = (const GraphRecord *)record;
        work_complete(scan, (WorkOrigin){.correlation = graph->correlationId},
                      WORK_OF(graph, SCTAB_KERNEL, CUDA_WHOLE_GRAPH_NAME, 0));
    } else {
        waits_record_read(&scan->launches, record);
    }
}

static void graph_nodes_judge(const BufferScan *scan) {
    graph_nodes += scan->graph_nodes;
    graph_nodes_ns += scan->graph_nodes_ns;
    bool are_short = graph_nodes >= MANY_NODES && graph_nodes_ns / graph_nodes < SHORT_NODE_NS;
    if (scan->graph_nodes)
        record_device_figure(FIGURE_SHORT_GRAPH_NODES, are_short ? graph_nodes : 0);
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
    BufferScan scan = {0};
    names.batch++;
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (valid_bytes && (result = nvidia->cupti.cuptiActivityGetNextRecord(
                               buffer, valid_bytes, &record)) == CUPTI_SUCCESS) {
        /* Another CPU wrote the records, and a kernel's fields lie in three cache lines. */
        for (size_t line = 0; line < 4; line++)
            __builtin_prefetch((const char *)record + 1024 + 64 * line);
        record_read(&scan, record);
    }
    kernels_seen += scan.kernels;
    graph_nodes_judge(&scan);
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        record_warn("cuda_unreadable", 1,
                    "buffer of CUDA records that CUPTI could not read to its end: the rest of its "
                    "time is missing");
    dropped_count();
}

static void CUPTIAPI buffer_requested(uint8_t **buffer, size_t *size_bytes, size_t *max_records) {
    *size_bytes = 0;
    *buffer = running ? buffers_lend(size_bytes) : NULL;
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
    buffers_take_back(buffer, running);
}

/* Our clock, which nothing steps or slews, set to read as CUPTI's own, the time of day. CUPTI may
 * keep to its own for a context that is older than the session, and for the first records of a
 * later session; and it cannot be given back its own for the next profiler. */
static uint64_t CUPTIAPI timestamp_ns(void) {
    return clock_raw_ns() + epoch_offset_ns;
}

static void kinds_choose(uint32_t flags) {
    size_t count = 0;
    kinds[count++] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL; /* KERNEL would run one at a time */
    kinds[count++] = CUPTI_ACTIVITY_KIND_MEMCPY;
    kinds[count++] = CUPTI_ACTIVITY_KIND_MEMCPY2;
    kinds[count++] = CUPTI_ACTIVITY_KIND_MEMSET;
    if (flags & SCTAB_WHOLE_GRAPHS)
        kinds[count++] = CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
    if (flags & SCTAB_TIMELINE) {
        kinds[count++] = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
        kinds[count++] = CUPTI_ACTIVITY_KIND_CUDA_EVENT;
    }
    kinds[count] = CUPTI_ACTIVITY_KIND_INVALID;
}

bool records_enable(Error *error) {
    for (const CUpti_ActivityKind *kind = kinds; running && *kind; kind++)
        if (!CUPTI_TRY(nvidia, error, cuptiActivityEnable, *kind))
            return false;
    return true;
}

void records_disable(void) {
    for (const CUpti_ActivityKind *kind = kinds; running && *kind; kind++)
        nvidia->cupti.cuptiActivityDisable(*kind);
}

bool records_start(const Nvidia *libraries, uint32_t flags, Error *error) {
    nvidia = libraries;
    kinds_choose(flags);
    captures_own = flags & SCTAB_GRAPH_OWNER_CAPTURE;
    epoch_offset_ns = (uint64_t)clock_epoch_ns() - clock_raw_ns();
    records_work_is_new = false;
    running = true;
    if (flags & SCTAB_TIMELINE)
        waits_start(nvidia);
    /* The clock must precede any enabling. */
    return CUPTI_TRY(nvidia, error, cuptiActivityRegisterTimestampCallback, timestamp_ns) &&
           CUPTI_TRY(nvidia, error, cuptiActivityRegisterCallbacks, buffer_requested,
                     buffer_completed) &&
           records_enable(error);
}

static void pending_show(bool pending) {
    record_warn_set("cuda_pending", pending,
                    "process whose latest CUDA work was not collected, as it was still running or "
                    "ended by a signal or _exit: that time is missing");
}

void records_expect_first(void) {
    if (running && !atomic_exchange(&records_work_is_new, true))
        pending_show(true);
}

void records_flush(void) {
    if (!running)
        return;
    records_work_is_new = false;
    nvidia->cupti.cuptiActivityFlushAll(0);
    if (running)
        pending_show(buffers_are_lent() || records_work_is_new);
}

void records_stop(uint64_t kernels_launched) {
    records_disable();
    if (running)
        nvidia->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    if (running)
        dropped_count();
    running = false;
    pending_show(false);
    if (kernels_launched > kernels_seen + records_dropped)
        record_warn("cuda_unreported", kernels_launched - kernels_seen - records_dropped,
                    "kernel that CUPTI never reported, as happens when the program starts a "
                    "profiler of its own (--no-cuda leaves CUDA to it), or CUPTI is too old or too "
                    "new for the GPU: its time is missing");
    kernels_seen = records_dropped = graph_nodes = graph_nodes_ns = 0;
    work_names_free(&names);
    buffers_free_spares();
    pthread_mutex_unlock(&lock);
}

void records_abandon(void) {
    running = false;
}

/* CUPTI's activity records. As in the real one, a record is written at its launch, and its buffer
 * is held until all its work has ended. Each launching thread fills a buffer of its own. Full
 * buffers go back newest first, from another thread. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "parts.h"

typedef struct Buffer {
    struct Buffer *older;
    struct Buffer **filler; /* where its thread keeps it; NULL once it is full */
    uint8_t *bytes;
    size_t size_bytes, valid_bytes, records;
    uint64_t last_end_ns[DEVICES];
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t delivery = PTHREAD_MUTEX_INITIALIZER; /* taken before `lock` */
static pthread_cond_t backlog = PTHREAD_COND_INITIALIZER;
static Buffer *newest, *filling[1024];
static size_t threads_seen;
static __thread Buffer **own;
static int buffers_held;
static size_t records_dropped, records_a_buffer;
static uint64_t kinds, stream_end_ns[DEVICES][STREAMS], waited_until_ns[DEVICES];
static bool holds, has_worker;
static CUpti_TimestampCallbackFunc timestamp;
static CUpti_BuffersCallbackRequestFunc requested;
static CUpti_BuffersCallbackCompleteFunc completed;
static __thread uint64_t planned_start_ns, planned_duration_ns;

uint64_t activity_now_ns(void) {
    struct timespec time;
    if (timestamp)
        return timestamp();
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool has_ended(uint32_t device, uint64_t end_ns) {
    return end_ns <= waited_until_ns[device] || end_ns <= activity_now_ns();
}

static size_t record_bytes(CUpti_ActivityKind kind) {
    return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? sizeof(KernelRecord)
           : kind == CUPTI_ACTIVITY_KIND_MEMCPY          ? sizeof(CopyRecord)
           : kind == CUPTI_ACTIVITY_KIND_MEMCPY2         ? sizeof(CUpti_ActivityMemcpyPtoP4)
           : kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE     ? sizeof(CUpti_ActivityGraphTrace)
           : kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION ? sizeof(WaitRecord)
           : kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT      ? sizeof(EventRecord)
                                                         : sizeof(CUpti_ActivityMemset4);
}

/* In a forced flush, kernels that have not ended go out without an end. */
static void buffer_cut_short(Buffer *buffer) {
    for (size_t at = 0; at < buffer->valid_bytes;) {
        KernelRecord *kernel = (KernelRecord *)(buffer->bytes + at);
        if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
            !has_ended(kernel->deviceId, kernel->end))
            kernel->end = CUPTI_TIMESTAMP_UNKNOWN;
        at += record_bytes(kernel->kind);
    }
}

static Buffer *buffer_take(bool with_unfilled, bool forced) {
    for (Buffer **link = &newest; *link && (forced || !holds); link = &(*link)->older) {
        Buffer *buffer = *link;
        if (buffer->filler && !with_unfilled)
            continue;
        bool ended = true;
        for (uint32_t device = 0; device < DEVICES; device++)
            ended &= has_ended(device, buffer->last_end_ns[device]);
        if (!forced && !ended)
            continue;
        if (!ended)
            buffer_cut_short(buffer);
        if (buffer->filler)
            *buffer->filler = NULL;
        *link = buffer->older;
        buffers_held--;
        return buffer;
    }
    return NULL;
}

static void buffers_deliver(bool with_unfilled, bool forced) {
    Buffer *taken = NULL, **last = &taken;
    pthread_mutex_lock(&delivery);
    pthread_mutex_lock(&lock);
    while ((*last = buffer_take(with_unfilled, forced)))
        last = &(*last)->older;
    CUpti_BuffersCallbackCompleteFunc complete = completed;
    pthread_mutex_unlock(&lock);
    for (Buffer *buffer = taken, *older; buffer; buffer = older) {
        complete(NULL, 0, buffer->bytes, buffer->size_bytes, buffer->valid_bytes);
        older = buffer->older;
        free(buffer);
    }
    pthread_mutex_unlock(&delivery);
}

static void *worker_run(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        pthread_cond_wait(&backlog, &lock); /* NOLINT: a spurious wake-up does no harm */
        pthread_mutex_unlock(&lock);
        buffers_deliver(false, false);
    }
    return unused;
}

static void buffer_close(void) {
    if (own && *own) {
        (*own)->filler = NULL;
        *own = NULL;
    }
}

static void *record_place(size_t size_bytes) {
    if (!own)
        own = &filling[threads_seen++ % (sizeof filling / sizeof *filling)];
    if (!*own || (*own)->valid_bytes + size_bytes > (*own)->size_bytes ||
        (*own)->records == records_a_buffer) {
        buffer_close();
        Buffer *buffer = calloc(1, sizeof *buffer);
        size_t most_records = 0;
        rule(buffer && requested, "buffer callbacks are registered");
        requested(&buffer->bytes, &buffer->size_bytes, &most_records);
        if (!buffer->bytes) {
            free(buffer);
            return NULL;
        }
        rule((uintptr_t)buffer->bytes % ACTIVITY_RECORD_ALIGNMENT == 0, "buffers are aligned");
        buffer->older = newest;
        buffer->filler = own;
        newest = *own = buffer;
        if (++buffers_held >= 3)
            pthread_cond_signal(&backlog);
    }
    (*own)->records++;
    (*own)->valid_bytes += size_bytes;
    return (*own)->bytes + (*own)->valid_bytes - size_bytes;
}

#define RECORD(Type, ...)                                                                          \
    *(Type *)place = (Type) {                                                                      \
        .kind = work->kind, .start = start_ns, .end = end_ns, .deviceId = device,                  \
        .streamId = work->stream, .graphId = work->graph, .correlationId = call_correlation(),     \
        __VA_ARGS__                                                                                \
    }
#define COPY                                                                                       \
    .bytes = work->bytes, .copyKind = work->direction, .srcKind = work->from, .dstKind = work->to

static void record_write(const Work *work, uint32_t device, uint64_t start_ns, uint64_t end_ns) {
    void *place = record_place(record_bytes(work->kind));
    if (!place)
        records_dropped++;
    else if (work->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        RECORD(KernelRecord, .name = work->symbol);
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        RECORD(CopyRecord, COPY);
    else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        RECORD(CUpti_ActivityMemcpyPtoP4, COPY);
    else if (work->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE)
        RECORD(CUpti_ActivityGraphTrace, .contextId = 1);
    else
        RECORD(CUpti_ActivityMemset4, .bytes = work->bytes, .memoryKind = work->to);
    if (place && end_ns > (*own)->last_end_ns[device])
        (*own)->last_end_ns[device] = end_ns;
}

bool activity_is_enabled(CUpti_ActivityKind kind) {
    pthread_mutex_lock(&lock);
    bool enabled = kinds >> kind & 1;
    pthread_mutex_unlock(&lock);
    return enabled;
}

void activity_add(const void *record) {
    CUpti_ActivityKind kind = record ? *(const CUpti_ActivityKind *)record : 0;
    pthread_mutex_lock(&lock);
    void *place = kinds >> kind & 1 ? record_place(record_bytes(kind)) : NULL;
    if (record && place)
        memcpy(place, record, record_bytes(kind));
    if (!record)
        buffer_close();
    pthread_mutex_unlock(&lock);
}

void double_plan(uint64_t start_ns, uint64_t duration_ns) {
    planned_start_ns = start_ns;
    planned_duration_ns = duration_ns;
}

void activity_submit(const Work *work) {
    uint32_t device = context_current()->device;
    pthread_mutex_lock(&lock);
    uint64_t *free_at_ns = &stream_end_ns[device][work->stream % STREAMS];
    uint64_t start_ns = activity_now_ns(), duration_ns = work->duration_ns;
    start_ns = start_ns > *free_at_ns ? start_ns : *free_at_ns;
    if (planned_start_ns)
        start_ns = planned_start_ns, duration_ns = planned_duration_ns;
    else if (duration_ns == DOUBLE_UNTIMED)
        start_ns = 0;
    planned_start_ns = 0;
    if (start_ns + duration_ns > *free_at_ns)
        *free_at_ns = start_ns + duration_ns;
    if (kinds >> work->kind & 1)
        record_write(work, device, start_ns, start_ns + duration_ns);
    /* A real launch blocks when the queue is deep, so the worker cannot fall far behind. */
    bool behind = buffers_held > 8 && own && *own && (*own)->records == 1;
    pthread_mutex_unlock(&lock);
    if (behind)
        buffers_deliver(false, false);
}

/* Time jumps to the end of the device's work, unless some of it never ends. */
void activity_synchronise(uint32_t device) {
    pthread_mutex_lock(&lock);
    uint64_t end_ns = waited_until_ns[device];
    for (size_t stream = 0; stream < STREAMS; stream++)
        end_ns = end_ns > stream_end_ns[device][stream] ? end_ns : stream_end_ns[device][stream];
    bool endless = end_ns > activity_now_ns() + DOUBLE_FOREVER / 2;
    if (!endless)
        waited_until_ns[device] = end_ns;
    pthread_mutex_unlock(&lock);
    if (endless)
        for (;;)
            pause();
}

void activity_detach(void) {
    pthread_mutex_lock(&lock);
    for (Buffer *buffer; (buffer = buffer_take(true, true));)
        free(buffer);
    kinds = 0;
    pthread_mutex_unlock(&lock);
}

void activity_state(DoubleState *state) {
    pthread_mutex_lock(&lock);
    state->kinds_enabled = __builtin_popcountll(kinds);
    state->buffers_held = buffers_held;
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    cupti_attach();
    pthread_mutex_lock(&lock);
    rule(!kinds, "the timestamp callback comes before any kind is enabled");
    /* The real one may keep to the time of day for a context that is older than its subscriber. */
    timestamp = fault("own-clock") ? NULL : funcTimestamp;
    memset(stream_end_ns, 0, sizeof stream_end_ns);
    memset(waited_until_ns, 0, sizeof waited_until_ns);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    cupti_attach();
    rule(!fault("other-profiler"), "another profiler's records are left alone");
    pthread_mutex_lock(&lock);
    requested = funcBufferRequested;
    completed = funcBufferCompleted;
    holds = fault("hold-buffers");
    records_a_buffer = setting("DOUBLE_RECORDS_A_BUFFER", 16);
    pthread_t worker;
    if (!has_worker && pthread_create(&worker, NULL, worker_run, NULL) == 0)
        has_worker = pthread_detach(worker) == 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    cupti_attach();
    rule(kind != CUPTI_ACTIVITY_KIND_KERNEL, "kernels are not serialised");
    if (kind == CUPTI_ACTIVITY_KIND_MEMSET && fault("enable-refused"))
        return CUPTI_ERROR_NOT_COMPATIBLE;
    pthread_mutex_lock(&lock);
    kinds |= UINT64_C(1) << kind;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    cupti_attach();
    pthread_mutex_lock(&lock);
    kinds &= ~(UINT64_C(1) << kind);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    cupti_attach();
    rule(flag || !fault("fragile-capture") || !work_is_captured(), "a capture is left in peace");
    buffers_deliver(true, flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + record_bytes((*record)->kind) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    if ((*record)->kind == CUPTI_ACTIVITY_KIND_MEMSET && fault("unreadable-memset"))
        return CUPTI_ERROR_INVALID_KIND;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
    rule(!context && !streamId, "dropped records are those of the global queue");
    pthread_mutex_lock(&lock);
    *dropped = records_dropped;
    records_dropped = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

/* One event of a trace, in no format's spelling: what an importer gives to trace_add. */
#ifndef IMPORT_FOLD_EVENT_H
#define IMPORT_FOLD_EVENT_H

#include "base/hash.h"
#include "import/io/text.h"
#include "model/timeline.h"

typedef enum Phase {
    PHASE_COMPLETE, /* a start and a duration */
    PHASE_BEGIN,    /* the two halves of a span, which are paired on their track */
    PHASE_END,
    PHASE_ASYNC_BEGIN, /* the halves of an async span, which are paired by `amount` */
    PHASE_ASYNC_END,
    PHASE_FLOW_START, /* of an arrow to device work; `amount` pairs it with its end */
    PHASE_FLOW_END,
    PHASE_MEMORY,    /* an allocation or, with a negative `amount`, a free */
    PHASE_TIME_ONLY, /* it only shows how far its thread got, for spans that never end */
    /* From here on, events have no time. */
    PHASE_PROCESS_NAME,
    PHASE_PROCESS_LABELS, /* a second name, such as "GPU 0" */
    PHASE_THREAD_NAME,
    PHASE_HOST_NAME,
    PHASE_RANK,    /* of its process, in `amount` */
    PHASE_WARNING, /* `name` is the code, `detail` the message and `amount` the count */
} Phase;

/* What an event is: a NodeKind, or one of these. */
enum {
    KIND_SYNC = NODE_KINDS, /* a wait for a device */
    KIND_COUNTER_RANGE,     /* the hardware counters of one kernel */
    KIND_OUT_OF_MEMORY,
    KIND_STEP,    /* step number `amount` of its process */
    KIND_SESSION, /* a stretch of wall time during which the profiler was on */
    KIND_SKIPPED,
};

/* A pid or a tid: a number, or else text. */
typedef struct TrackId {
    const char *text; /* NULL for a number */
    int64_t number;   /* or the text's length */
} TrackId;

#define ID_ABSENT INT64_MIN
/* Only PHASE_END has these, to leave what its begin said. Other events use 0. */
#define AMOUNT_ABSENT (-1)
#define STREAM_ABSENT UINT32_MAX
#define DEVICE_ABSENT UINT16_MAX

/* Start from event_blank. The texts need only last until trace_add returns. */
typedef struct TraceEvent {
    int64_t start_ns, duration_ns; /* the duration is not negative, and their sum fits */
    Text name;
    Text detail; /* of a CPU span, its input shapes: see Trace.spell_inputs */
    /* Of an operator, its other inputs, likewise. Of a scope, the type of operator that it runs,
     * such as "Conv". Of device work, the name of the span that launched it, if that is its only
     * link. */
    Text arguments;
    TrackId pid, tid;
    /* Device work belongs to the span around the API call with its correlation, or else to the span
     * with its external id. A flow has its own id, as written, for a correlation, and
     * an allocation or a free has its address. */
    int64_t correlation, external_id;
    /* Of a copy or memset, the bytes. Of a counter range, its first position in
     * Trace.counter_samples; of a kernel that `has_sums`, its first in Trace.counter_sums. */
    int64_t amount;
    union {
        struct {
            uint32_t sequence;
            uint32_t forward_thread; /* 0 in a forward operator */
        } autograd;                  /* if `has_sequence` */
        struct {
            int64_t recorded_correlation; /* of the call that recorded the event, or ID_ABSENT */
            uint32_t event_stream;
            uint16_t kind; /* a WaitKind */
        } wait;            /* if `has_wait`, which is for KIND_SYNC */
        struct {
            int64_t
                total_bytes; /* that the allocator holds afterwards, from before the trace too */
            int64_t device;
        } memory; /* if `has_total` */
    };
    uint32_t type_hash; /* set by event_hash */
    uint32_t stream;
    uint16_t device;     /* under PHASE_MEMORY, a MemorySpace */
    uint8_t phase, kind; /* a Phase, and a NodeKind or a KIND_ value */
    bool has_arguments;  /* under PHASE_END: some field is to replace that of the begin */
    bool has_sums, has_sequence, has_wait, has_total;
    bool correlated; /* a scope whose id is `correlation`: see Writer.calls_are_correlated */
    bool pageable;   /* a copy from or to pageable memory, whose name does not say so */
    bool global;     /* an async span that may end in another process */
    bool indirect;   /* a flow from a runtime's own thread, which one from an operator overrides */
    bool open;       /* the call had not ended when its profile was made */
} TraceEvent;

static const TraceEvent event_blank = {.name = {"", 0},
                                       .detail = {"", 0},
                                       .arguments = {"", 0},
                                       .correlation = ID_ABSENT,
                                       .external_id = ID_ABSENT};

/* Call this on each event that has a kind, once that and the texts are set. It is apart from
 * trace_add so that a parser's threads can do it side by side. */
ALWAYS_INLINE void event_hash(TraceEvent *event) {
    uint64_t hash = hash_bytes(event->name.bytes, event->name.length) + event->kind;
    if (event->detail.length)
        hash = hash_pair(hash, hash_bytes(event->detail.bytes, event->detail.length));
    if (event->arguments.length && kind_is_cpu_span(event->kind))
        hash = hash_pair(hash, hash_bytes(event->arguments.bytes, event->arguments.length));
    event->type_hash = (uint32_t)hash;
}

static inline uint16_t device_checked(int64_t device) {
    return device >= 0 && device < DEVICE_ABSENT ? (uint16_t)device : 0;
}

#endif

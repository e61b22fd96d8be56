/* The single events behind a profile's trees. They come in no particular order.
 *
 * Times are nanoseconds since the Unix epoch in a recording, and the trace's own in an import. An
 * event's thread and process are its node's. start_ns + duration_ns never overflows. */
#ifndef MODEL_TIMELINE_H
#define MODEL_TIMELINE_H

#include "base/vocabulary.h"
#include "model/node.h"

enum {
    SPAN_OPEN = 1,
    SPAN_REDISPATCHED = 2,
    SPAN_NESTED = 4, /* an async span inside another of its name and id; it adds to no total */
};

/* One call of a CPU span, a mark or an async span. */
typedef struct SpanEvent {
    int64_t start_ns, duration_ns, self_ns;
    NodeId node;
    uint32_t flags;
} SpanEvent;

#define LAUNCH_UNKNOWN INT64_MIN

/* One kernel, copy or memset. */
typedef struct WorkEvent {
    int64_t start_ns, duration_ns;
    /* An instant on the CPU, inside the owning call and inside the API call if there is one. With
     * the node's parent it identifies the owning call. */
    int64_t launch_ns;
    int64_t moved_bytes;
    NodeId node;
    uint32_t stream;
} WorkEvent;

/* An allocation or, with negative bytes, a free. The node is the innermost span, or a root. */
typedef struct MemoryEvent {
    int64_t time_ns, bytes;
    NodeId node;
    uint32_t space;
} MemoryEvent;

/* A call that made its own thread, or a stream, wait for device work. An event stands for the work
 * that was launched on `event_stream` before `recorded_ns`. */
typedef struct WaitEvent {
    int64_t call_ns;     /* an instant inside the call that asked for the wait */
    int64_t recorded_ns; /* likewise of the call that recorded the event; or LAUNCH_UNKNOWN */
    NodeId node;         /* of the call that asked, or else any CPU span or root of its thread */
    uint32_t stream, event_stream;
    uint16_t device;
    uint16_t kind; /* a WaitKind */
} WaitEvent;

typedef struct StepEvent {
    int64_t start_ns, duration_ns, number;
    uint32_t process;
} StepEvent;

typedef struct Timeline {
    bool kept; /* events were asked for, though there may be none */
    VEC(SpanEvent) spans;
    VEC(WorkEvent) work;
    VEC(MemoryEvent) memory;
    VEC(StepEvent) steps;
    VEC(WaitEvent) waits;
} Timeline;

static inline size_t timeline_events(const Timeline *timeline) {
    return timeline->spans.count + timeline->work.count + timeline->memory.count +
           timeline->steps.count + timeline->waits.count;
}

static inline void timeline_free(Timeline *timeline) {
    vec_free(&timeline->spans);
    vec_free(&timeline->work);
    vec_free(&timeline->memory);
    vec_free(&timeline->steps);
    vec_free(&timeline->waits);
    timeline->kept = false;
}

#endif

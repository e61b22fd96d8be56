/* One process's device work, stream by stream, and the work that each stream was told to wait for.
 */
#ifndef ANALYSE_TIMELINE_STREAMS_H
#define ANALYSE_TIMELINE_STREAMS_H

#include "analyse/timeline/survey.h"

/* The clocks of a device and its host disagree a little, so work may seem to end this long after
 * what waited for it. */
#define CLOCK_SLACK_NS 5000

typedef struct QueuedWork {
    const WorkEvent *event;
    int64_t queued_ns; /* its launch, but never before that of the work ahead of it */
    uint32_t device;
} QueuedWork;

/* From this call on, a stream's new work runs only after `awaited`, which may be NULL. */
typedef struct StreamWait {
    const WaitEvent *event;
    const QueuedWork *awaited;
} StreamWait;

typedef struct Stream {
    uint32_t device, id;
    const QueuedWork *first, *end; /* its work, by start */
    VEC(StreamWait) waits;         /* by call */
} Stream;

typedef struct Streams {
    VEC(QueuedWork) work;
    VEC(Stream) list;     /* by device and id; it includes streams that only wait */
    bool has_event_links; /* a record says which event some stream waited for */
} Streams;

/* False when memory runs out; streams_free is still due. */
bool streams_build(Streams *streams, const LoopSurvey *survey, uint32_t process);
void streams_free(Streams *streams);

/* The stream with this id on this device, or failing that on another; or NULL. */
const Stream *streams_find(const Streams *streams, uint32_t device, uint32_t id);

/* The stream's last work that was launched by the one instant and had ended by the other; or NULL.
 */
const QueuedWork *stream_last(const Stream *stream, int64_t launched_ns, int64_t ended_ns);
/* The work that ends last of what the stream had been told to wait for by then; or NULL. */
const QueuedWork *stream_awaited(const Stream *stream, int64_t time_ns);
/* What must end for the stream to get as far as the host had filled it by then: its own last work,
 * or what it waits for. NULL if there is nothing, or no stream. */
const QueuedWork *stream_reached(const Stream *stream, int64_t time_ns);

/* INT64_MIN for NULL. */
static inline int64_t queued_end_ns(const QueuedWork *work) {
    return work ? work_time(work->event).end_ns : INT64_MIN;
}

/* The one that ends later; `a` if they tie. */
static inline const QueuedWork *queued_later(const QueuedWork *a, const QueuedWork *b) {
    return queued_end_ns(b) > queued_end_ns(a) ? b : a;
}

#endif

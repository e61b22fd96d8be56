/* The calls in which a CPU thread waited for device work, and the work that each waited for. */
#ifndef ANALYSE_TIMELINE_HOST_WAITS_H
#define ANALYSE_TIMELINE_HOST_WAITS_H

#include "analyse/timeline/streams.h"

typedef enum WaitEvidence {
    WAIT_RECORDED,   /* by a sync record, or by the call's own copy */
    WAIT_INFERRED,   /* from the call's name and time */
    WAIT_QUEUE_FULL, /* a launch that had to wait for room in the device's queue; inferred too */
} WaitEvidence;

typedef struct HostWait {
    Interval call;
    const QueuedWork *awaited; /* it was still to end when the call began */
    NodeId node;
    uint32_t thread;
    WaitEvidence evidence;
} HostWait;

typedef VEC(HostWait) HostWaits;

/* Fills an empty list, ordered by thread and start, which the caller frees with vec_free. A call
 * that found its work finished is left out. False when memory runs out. */
bool host_waits_build(HostWaits *waits, const LoopSurvey *survey, uint32_t process,
                      const Streams *streams);

/* The thread's last wait that began before the instant, or NULL. */
const HostWait *host_waits_before(const HostWaits *waits, uint32_t thread, int64_t time_ns);

#endif

/* The critical path: the chain of CPU time, device work and delays that ended each step. */
#ifndef ANALYSE_TIMELINE_CRITICAL_H
#define ANALYSE_TIMELINE_CRITICAL_H

#include "model/profile.h"

/* Time on the path that is no node's. */
typedef enum Delay {
    DELAY_LAUNCH,   /* from the end of a launch to the start of its work */
    DELAY_STREAM,   /* between consecutive work on a stream */
    DELAY_EVENT,    /* from work on one stream to the work on another that waited for it */
    DELAY_SYNC,     /* from the end of work to the return of the call that waited for it */
    DELAY_NO_SCOPE, /* on a thread with no open span */
    DELAYS
} Delay;

typedef struct CriticalPath {
    int64_t *node_ns; /* by node id */
    int64_t delay_ns[DELAYS];
    int64_t total_ns;        /* the sum of both, and the length of the steps */
    size_t steps;            /* 0 if the path runs through the whole profile instead */
    size_t untraced_steps;   /* left out, since --device-every kept no device records of them */
    uint64_t inferred_waits; /* links on the path that no sync record gave */
    uint64_t queue_waits;    /* links from a launch that found the device's queue full */
    bool has_sync_records;
} CriticalPath;

/* The profile has a timeline. False when memory runs out; critical_path_free is still due. */
bool critical_path_find(CriticalPath *path, const Profile *profile);
void critical_path_free(CriticalPath *path);

#endif

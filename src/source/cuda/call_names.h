/* What a runtime or driver function does, told from CUPTI's name for it. Going by name covers the
 * functions of a CUDA newer than the headers that scopetab was built with. */
#ifndef SOURCE_CUDA_CALL_NAMES_H
#define SOURCE_CUDA_CALL_NAMES_H

#include "base/util.h"

typedef enum CallRole {
    CALL_IGNORED, /* too slight and too frequent to be worth a callback */
    CALL_PLAIN,   /* a row, as are all that follow */
    CALL_WAIT,    /* records an event, or makes a thread or a stream wait */
    CALL_WORK,    /* may give the device work */
    CALL_KERNEL,  /* the driver's launch of one kernel */
    CALL_GRAPH,   /* the driver's launch of a graph */
    /* The rest change state that outlasts a step, so they are followed in untraced steps too. */
    CALL_MEMORY,
    CALL_BEGINS_CAPTURE, /* the first argument of these three is the stream */
    CALL_ENDS_CAPTURE,
    CALL_ENDS_STREAM,
    CALL_UPDATES_GRAPH,
    CALL_ENDS_CONTEXT
} CallRole;

static inline bool role_gives_work(CallRole role) {
    return role >= CALL_WORK && role <= CALL_GRAPH;
}

enum { CALL_NAME_BYTES = 64 };

/* Also writes the name as programs spell it: cudaMemcpy for cudaMemcpy_ptds_v7000. */
CallRole call_classify(const char *cupti_name, char name[CALL_NAME_BYTES]);

#endif

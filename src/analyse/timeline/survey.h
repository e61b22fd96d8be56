/* What the analyses of steps, waits and ranks start from: the part that each node plays in a
 * training loop, and a profile's events sorted out by process. */
#ifndef ANALYSE_TIMELINE_SURVEY_H
#define ANALYSE_TIMELINE_SURVEY_H

#include "model/intervals.h"

/* A node may have several roles. A node has none that a span above it has too, so that calls with
 * one role never nest. */
enum {
    ROLE_STEP = 1 << 0,      /* ProfilerStep*, or the mark that ends a step */
    ROLE_OPTIMIZER = 1 << 1, /* Optimizer.step */
    ROLE_LOADER = 1 << 2,    /* fetches a batch from the data loader */
    ROLE_OPERATOR = 1 << 3,
    ROLE_BACKWARD = 1 << 4,      /* the autograd engine evaluates a function */
    ROLE_COMMUNICATION = 1 << 5, /* a span or device work, as analyse/communication.h says */
    /* Communication that lasts until the ranks have met: a kernel, or a span of a library that
     * transfers on the CPU. `nccl:all_reduce` is none, since it only launches a kernel. */
    ROLE_COLLECTIVE = 1 << 6,
    ROLE_PAGEABLE = 1 << 7, /* a copy from or to pageable memory */
    /* Calls into a device's runtime, and the kinds of them that wait. */
    ROLE_API = 1 << 8,
    ROLE_DEVICE_SYNC = 1 << 9,
    ROLE_STREAM_SYNC = 1 << 10,
    ROLE_EVENT_SYNC = 1 << 11,
    ROLE_MEMCPY = 1 << 12,
    ROLE_STREAM_WAIT = 1 << 13, /* makes a stream wait, and returns at once */
    ROLE_LAUNCH = 1 << 14,      /* launches one kernel */
    ROLES_SYNC = ROLE_DEVICE_SYNC | ROLE_STREAM_SYNC | ROLE_EVENT_SYNC,
};

typedef struct NodeRoles {
    uint16_t own, above; /* `above` holds those of all spans around the node */
} NodeRoles;

#define THREAD_NONE (THREAD_POOL - 1)

/* Positions in one of the timeline's arrays, or among the nodes. */
typedef VEC(uint32_t) Positions;

typedef struct ProcessSurvey {
    Positions nodes, spans, work, waits, memory;
    uint32_t stepper; /* the thread that marks steps, or else drives the work; or THREAD_NONE */
    unsigned roles;   /* of all its nodes */
    bool has_device;  /* it launched device work */
    Interval extent;  /* from its first event's start to its last one's end; empty without events */
} ProcessSurvey;

/* Valid until the profile changes. */
typedef struct LoopSurvey {
    const Profile *profile;
    NodeRoles *roles;         /* by node id */
    ProcessSurvey *processes; /* by position; one more, after them, holds the nodes of the pool */
} LoopSurvey;

/* It works without a timeline too. `communication` is the pattern of --communication, or NULL.
 * False when memory runs out; survey_free is still due. */
bool survey_build(LoopSurvey *survey, const Profile *profile, const char *communication);
void survey_free(LoopSurvey *survey);

static inline bool survey_node_is(const LoopSurvey *survey, NodeId node, unsigned roles) {
    return survey->roles[node].own & roles;
}

/* Whether the node, or a span around it, has one of the roles. */
static inline bool survey_node_within(const LoopSurvey *survey, NodeId node, unsigned roles) {
    return (survey->roles[node].own | survey->roles[node].above) & roles;
}

static inline uint32_t survey_node_thread(const LoopSurvey *survey, NodeId node) {
    return survey->profile->nodes.items[node].thread;
}

static inline const char *survey_node_name(const LoopSurvey *survey, NodeId node) {
    return profile_text(survey->profile, survey->profile->nodes.items[node].key.name);
}

static inline Interval work_time(const WorkEvent *work) {
    return (Interval){work->start_ns, work->start_ns + work->duration_ns};
}

#endif

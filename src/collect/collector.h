/* The state that the parts of spool_collect share. */
#ifndef COLLECT_COLLECTOR_H
#define COLLECT_COLLECTOR_H

#include "collect/collect.h"

/* What was read of one node. The array of them is indexed by SpoolNode.number. */
typedef struct NodeReading {
    const SpoolNode *node; /* NULL for a number with no readable node */
    uint32_t parent;       /* for device work, the owner */
    NodeId id;
    Style style;
    bool open;           /* and not ended by another thread */
    uint64_t start, end; /* of the call that is still open in the spool; start is 0 without one */
    uint64_t calls;      /* that have ended */
    int64_t total_ns, children_ns;
    int64_t child_cost_ns; /* of recording its children's calls, as far as that falls in its self
                              time */
    Timing timing;
    /* The same from the timeline. */
    uint64_t event_calls;
    int64_t event_total_ns, event_children_ns;
    Timing event_timing;
} NodeReading;

/* A wait, or the recording of an event, before the two are joined. */
typedef struct WaitReading {
    uint64_t event;
    WaitEvent wait;
} WaitReading;

typedef struct Collector {
    const SpoolSource *source;
    const Spool *spool;
    Profile *profile;
    FunctionNames *functions;
    uint64_t ns_per_tick; /* with SCALE_BITS of fraction */
    uint64_t end;         /* of the session, in ticks */
    /* In ticks. Where --keep-last has let events go, the timeline is cut to these; else the first
     * is 0. */
    uint64_t events_from, events_until;
    VEC(const SpoolTree *) trees;
    VEC(WaitReading) waits;
    NodeReading *readings;
    uint32_t count;
    uint64_t damaged; /* places where the spool made no sense */
} Collector;

#define SCALE_BITS 48
/* No real figure comes near this, and sums of a few cannot overflow. */
#define COLLECT_MAX_NS (INT64_C(1) << 60)

/* The reader's address for one of the writer's; NULL for NULL and, counted, for a wild one. */
const void *collector_at(Collector *collector, const void *pointer, size_t size_bytes);
/* NAME_NONE when memory runs out. */
NameId collector_name(Collector *collector, const SpoolName *name);
/* The same as text, cut to fit; empty if there is none. */
void collector_name_copy(Collector *collector, const SpoolName *name, char *out, size_t size_bytes);
/* What was read of the node at one of the writer's addresses, or NULL. */
NodeReading *collector_reading(Collector *collector, const SpoolNode *pointer);
/* The node of a root's reading, which adds its thread if need be. NODE_NONE when memory runs out.
 */
NodeId collector_root(Collector *collector, NodeReading *root);

static inline int64_t collector_ns(const Collector *collector, uint64_t ticks) {
    Uint128 ns = (Uint128)max_i64((int64_t)ticks, 0) * collector->ns_per_tick >> SCALE_BITS;
    return ns < COLLECT_MAX_NS ? (int64_t)ns : COLLECT_MAX_NS;
}

/* Nanoseconds since the epoch, for a reading of the spool's clock. */
static inline int64_t collector_time_ns(const Collector *collector, uint64_t ticks) {
    return collector->spool->epoch_ns +
           collector_ns(collector, ticks - collector->spool->start.ticks);
}

/* Each of these gives false when memory runs out. */
bool reading_take(Collector *collector, NodeReading *reading);
bool extras_collect(Collector *collector, const NodeReading *reading);
/* Sets part->overhead_ns, given part->self_ns. Children must be settled before their parent. */
bool cost_settle(Collector *collector, const NodeReading *reading, Node *part);
bool events_collect(Collector *collector);
bool ring_collect(Collector *collector);
/* One chunk's events. `last_end` is the end of the span before them, and then that of their last.
 */
bool event_words_read(Collector *collector, const uint64_t *words, size_t count,
                      uint64_t *last_end);
bool wait_read(Collector *collector, uint32_t stream, const uint64_t *words);
bool waits_join(Collector *collector);
bool device_figures_collect(Collector *collector);
bool step_figures_collect(Collector *collector);
bool holders_collect(Collector *collector);
bool warnings_collect(Collector *collector);

/* If a framework scope's text has details, puts them in `key` and narrows the text to the name. */
bool details_split(const char **text, size_t *length, Profile *profile, NodeKey *key);
/* A second dispatch is part of its parent's call, so it has the inputs of that call. */
void second_dispatch_key(const Collector *collector, const NodeReading *reading, NodeKey *key);
/* Turns the number of a scope's cause into the link of model/cause.h. The key's arguments become
 * NAME_NONE when memory runs out. */
void cause_key(const Collector *collector, const NodeReading *reading, NodeKey *key);
/* True if the process's steps come from Optimizer.step. */
bool steps_are_implied(Collector *collector);
/* True for an implied step mark of a process that has steps of its own. */
bool step_is_overruled(Collector *collector, const NodeReading *reading);
/* These give false when memory runs out. The first makes the latest span a step. */
bool numbered_step_add(Collector *collector, uint64_t number);
bool tensor_peaks_collect(Collector *collector);

#endif

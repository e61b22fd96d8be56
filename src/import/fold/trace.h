/* The builder that importers feed. It knows no file format.
 *
 *     Trace *trace = trace_new(pytorch_rules, keep_events);
 *     trace_add(trace, events, count);          any number of times, with events in any order
 *     writers_apply(trace);                     see import/writers/writers.h
 *     Profile *profile = trace_fold(trace);     nests the spans and gives device work to them
 *     trace_free(trace);
 *
 * Until the fold, events are held compactly: 24 bytes for a span. One thread at a time may use a
 * trace. Functions give false, NULL or INDEX_NONE when memory runs out. */
#ifndef IMPORT_FOLD_TRACE_H
#define IMPORT_FOLD_TRACE_H

#include "import/fold/event.h"
#include "model/rules.h"

#define STEP_NONE (-1)

#define MODULE_FRAME_PREFIX "nn.Module: "

/* What all events of one name, kind and inputs share. */
typedef struct EventType {
    Text written_name, written_shapes, written_arguments; /* as the importer gave them */
    NameId name, shapes, arguments, origin;               /* as in NodeKey */
    int64_t step;    /* the N of ProfilerStep#N, or STEP_NONE */
    uint32_t varies; /* the type that type_variant made this from, or INDEX_NONE */
    uint8_t kind;    /* as in TraceEvent */
    bool is_module;  /* the frame of an nn.Module */
    bool removed;    /* the rules leave it out */
    bool launches;   /* an API call that starts one kernel */
} EventType;

/* A correlation or an external id, renumbered to fit 32 bits. Equal ids have equal links. */
typedef uint32_t Link;
#define LINK_NONE 0U
#define LINK_ZERO 1U /* the id 0 */

/* A stretch of CPU time on a track, or a mark. */
typedef struct Span {
    int64_t start_ns, duration_ns;
    Link link;                 /* an API call's correlation; any other span's external id */
    uint32_t type : 28;        /* a position in Trace.types */
    uint32_t correlated : 1;   /* its link is a correlation, though it may be no API call */
    uint32_t open : 1;         /* it had no end */
    uint32_t redispatch : 1;   /* the only child of a span of its name: see redispatch.c */
    uint32_t redispatches : 1; /* the parent of such a child */
} Span;

/* Any other timed event: device work, waits, async spans, steps and sessions. */
typedef struct Record {
    int64_t start_ns, duration_ns;
    int64_t amount; /* as in TraceEvent */
    Link correlation, external_id;
    uint32_t type, track, stream;
    uint16_t device;
    bool open : 1, has_sums : 1, pageable : 1;
    bool nested : 1; /* an async span inside another of its name and id */
    /* For work that covers other work on its track: see writers/nested_work.c. */
    bool may_cover : 1, figures_only : 1, timeline_only : 1;
} Record;

/* The next four hold what few spans and records have, by their position. */
typedef struct AutogradCall {
    uint32_t span, sequence, forward_thread;
} AutogradCall;

typedef struct CopyDetails {
    int64_t bytes;
    uint32_t span;
    bool pageable;
} CopyDetails;

typedef struct NamedOwner {
    uint32_t record;
    NameId name;
} NamedOwner;

typedef struct Wait {
    uint32_t record, event_stream;
    Link recorded;
    uint16_t kind; /* a WaitKind */
} Wait;

/* The start or the end of an arrow. */
typedef struct Flow {
    int64_t time_ns, id;
    uint32_t track;
    uint32_t name : 30; /* from flow_name */
    uint32_t is_end : 1, indirect : 1;
} Flow;

static inline uint32_t flow_name(Text name) {
    return (uint32_t)hash_bytes(name.bytes, name.length) >> 2;
}

/* The most that one allocator has held, as its own running total says. */
typedef struct AllocatorPeak {
    int64_t bytes, device;
    uint32_t process, space;
} AllocatorPeak;

/* One counter's value in a counter range. A range's last has the metric NAME_NONE. */
typedef struct CounterSample {
    NameId metric;
    double value;
} CounterSample;

typedef struct Allocation {
    int64_t time_ns, bytes;
    int64_t address; /* or ID_ABSENT */
    uint32_t track, space;
    NodeId node; /* the innermost span around it, or its thread's root; set by nesting */
} Allocation;

typedef enum EdgeType { EDGE_SPAN, EDGE_RECORD, EDGE_SKIPPED, EDGE_END } EdgeType;

/* A begin or an end that has not been paired yet. A begin's span or record is stored already, at
 * `position`, with no duration. An end's `position` is one more than that of its EndArguments, or 0
 * if it has none. */
typedef struct Edge {
    int64_t time_ns;
    uint32_t position;
    uint32_t name : 30; /* a hash, or 0 for no name */
    uint32_t type : 2;  /* an EdgeType */
} Edge;

/* What an end adds to its begin. Absent values are marked as in TraceEvent. */
typedef struct EndArguments {
    int64_t amount;
    Link correlation, external_id;
    uint32_t shapes; /* a type that has them, or INDEX_NONE */
    uint32_t stream;
    uint16_t device;
} EndArguments;

typedef struct AsyncEdge {
    uint64_t key; /* equal in a begin and its end */
    int64_t time_ns;
    uint32_t track;
    uint32_t type : 30, is_end : 1, open : 1;
} AsyncEdge;

/* A TrackId whose text is interned. */
typedef struct TrackKey {
    int64_t number;
    NameId text; /* NAME_NONE for a number */
} TrackKey;

/* The tracks of one pid, which may well be a device. It becomes a process of the profile only if
 * one of its tracks becomes a thread. */
typedef struct TraceProcess {
    TrackKey pid;
    NameId name, labels, host;
    int32_t rank;
    NameId rank_label; /* what the processes of one rank share in a joined trace, or NAME_EMPTY */
    uint32_t launcher; /* of a device, the process that uses it; UINT32_MAX if unknown */
    uint32_t in_profile, first_thread; /* positions in the profile; UINT32_MAX until then */
} TraceProcess;

/* The events of one pid and tid. */
typedef struct Track {
    TrackKey pid, tid;
    uint32_t process; /* a position in Trace.processes */
    NameId name;
    uint32_t thread; /* a position in the profile; UINT32_MAX until it has one */
    bool has_async;
    int64_t latest_ns; /* the latest time that any of its events reaches */
    VEC(Span) spans;
    VEC(Edge) edges;
    VEC(Allocation) allocations;
    VEC(AutogradCall) autograd_calls;
    VEC(CopyDetails) copies;
} Track;

typedef struct Trace Trace;

struct Trace {
    Profile *profile; /* names and warnings go straight into it */
    const Rules *rules;
    bool keep_events;

    /* The importer may set these. The first two apply to processes that give none of their own. */
    int32_t rank;
    NameId host;
    NameId device_name; /* the model of its first device, or NAME_EMPTY */
    /* Sets a type's shapes and arguments from the written texts, once for each type. If this is
     * NULL, they must be spelled as in a NodeKey already. */
    bool (*spell_inputs)(Trace *trace, EventType *type);
    VEC(CounterSample) counter_samples;
    VEC(CounterValue) counter_sums; /* a kernel's last has the metric NAME_NONE */

    VEC(EventType) types;
    VEC(TraceProcess) processes;
    VEC(Track) tracks;
    VEC(Record) records;
    VEC(AsyncEdge) async_edges;
    VEC(EndArguments) end_arguments;
    VEC(NamedOwner) named_owners;
    VEC(Wait) waits;
    VEC(Flow) flows;
    VEC(AllocatorPeak) allocator_peaks;
    bool has_modules, has_time_zero;
    bool is_own_export; /* scopetab wrote it */

    VEC(int64_t) large_ids; /* the ids that are too large to be their own links */
    Index type_index, variant_index, peak_index, process_index, track_index, large_id_index;
    uint32_t last_track;                     /* of the latest event */
    int64_t last_start_ns, last_correlation; /* of the latest complete event */
    Arena arena;
};

Trace *trace_new(bool pytorch_rules, bool keep_events);
bool trace_add(Trace *trace, const TraceEvent *events, size_t count);
/* Uses the events up. The caller owns the profile. */
Profile *trace_fold(Trace *trace);
/* Takes NULL too. */
void trace_free(Trace *trace);

/* The rest is for import/writers. */

/* Pairs begins with ends, and finds modules. A second call does nothing. */
bool trace_settle(Trace *trace);
bool trace_link(Trace *trace, int64_t id, Link *link);
/* A link that nothing has yet, or LINK_NONE when memory runs out. */
Link trace_new_link(Trace *trace);
/* Into the order in which they nest. */
bool spans_sort(Span *spans, size_t count);

static inline int32_t rank_checked(int64_t rank) {
    return rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : RANK_NONE;
}

#endif

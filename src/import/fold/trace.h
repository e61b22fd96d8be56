/* The builder that importers feed. It knows no file format.
 *
 *     Trace *trace = trace_new(pytorch_rules, keep_events);
 *     trace_add(trace, events, count);          any number of times, with events in any order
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

/* What all events of one name, kind and shapes share. */
typedef struct EventType {
    Text written_name, written_shapes; /* as the importer gave them */
    NameId name, shapes;               /* as rows show them */
    int64_t step;                      /* the N of ProfilerStep#N, or STEP_NONE */
    uint8_t kind;                      /* as in TraceEvent */
    bool removed;                      /* the rules leave it out */
    bool launches;                     /* an API call that starts one kernel */
} EventType;

/* A correlation or an external id, renumbered to fit 32 bits. Equal ids have equal links. */
typedef uint32_t Link;
#define LINK_NONE 0U
#define LINK_ZERO 1U /* the id 0 */

/* A stretch of CPU time on a track, or a mark. */
typedef struct Span {
    int64_t start_ns, duration_ns;
    Link link;                 /* an API call's correlation; any other span's external id */
    uint32_t type : 29;        /* a position in Trace.types */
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
    bool open, has_sums;
} Record;

/* One counter's value in a counter range. A range's last has the metric NAME_NONE. */
typedef struct CounterSample {
    NameId metric;
    double value;
} CounterSample;

typedef struct Allocation {
    int64_t time_ns, bytes;
    uint32_t track, space;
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
    NameId name, host;
    int32_t rank;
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
} Track;

typedef struct Trace Trace;

struct Trace {
    Profile *profile; /* names and warnings go straight into it */
    const Rules *rules;
    bool keep_events;

    /* The importer may set these. The first two apply to processes that give none of their own. */
    int32_t rank;
    NameId host;
    /* Sets type->shapes from the written text, once for each type. If this is NULL, the text must
     * be spelled as Python prints lists already: "[[2, 3], []]". */
    bool (*spell_inputs)(Trace *trace, EventType *type);
    VEC(CounterSample) counter_samples;
    VEC(CounterValue) counter_sums; /* a kernel's last has the metric NAME_NONE */

    VEC(EventType) types;
    VEC(TraceProcess) processes;
    VEC(Track) tracks;
    VEC(Record) records;
    VEC(AsyncEdge) async_edges;
    VEC(EndArguments) end_arguments;

    VEC(int64_t) large_ids; /* the ids that are too large to be their own links */
    Index type_index, process_index, track_index, large_id_index;
    uint32_t last_track; /* of the latest event */
    Arena arena;
};

Trace *trace_new(bool pytorch_rules, bool keep_events);
bool trace_add(Trace *trace, const TraceEvent *events, size_t count);
/* Uses the events up. The caller owns the profile. */
Profile *trace_fold(Trace *trace);
/* Takes NULL too. */
void trace_free(Trace *trace);

static inline int32_t rank_checked(int64_t rank) {
    return rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : RANK_NONE;
}

#endif

/* A trace's events, held compactly until all are known and can be nested. */
#ifndef IMPORT_FOLD_TRACE_H
#define IMPORT_FOLD_TRACE_H

#include "import/chrome/event.h"
#include "model/profile.h"

#define STEP_NONE (-1)

/* What the calls of one name, shapes and kind share. */
typedef struct Label {
    Text written_name, written_shapes;
    NameId name, shapes;
    int64_t step;
    uint8_t kind;  /* as in Event */
    bool removed;  /* PyTorch's table leaves it out */
    bool launches; /* an API call that starts one kernel */
} Label;

/* Correlations and external ids, made small. Equal ids have equal links. */
typedef uint32_t Link;
#define LINK_NONE 0U
#define LINK_ZERO 1U /* the id 0 */

typedef struct Span {
    int64_t start_ns, duration_ns;
    Link link; /* an API call's correlation; any other's external id */
    uint32_t label : 29;
    uint32_t open : 1;       /* it had no end */
    uint32_t repeats : 1;    /* the only child of a span of its name */
    uint32_t superseded : 1; /* the parent of such a child */
} Span;

/* Anything that is no CPU span: device records, async spans, steps and sessions. */
typedef struct Record {
    int64_t start_ns, duration_ns;
    /* As in Event. Of a counter range, its first position in `readings`; of a kernel that has
     * sums, its first in `counter_sums`. */
    int64_t amount;
    Link correlation, external_id;
    uint32_t label, track, stream;
    uint16_t device;
    bool open, has_sums;
} Record;

/* A counter range's readings end with one whose metric is NAME_NONE. */
typedef struct Reading {
    NameId metric;
    double value;
} Reading;

typedef struct Allocation {
    int64_t time_ns, bytes;
    uint32_t track, space;
} Allocation;

typedef enum EdgeType { EDGE_SPAN, EDGE_RECORD, EDGE_SKIPPED, EDGE_END } EdgeType;

/* A B event, whose span or record lies at `position` with no duration yet; or an E event, whose
 * `position` is one more than that of its arguments, or 0. */
typedef struct Edge {
    int64_t time_ns;
    uint32_t position;
    uint32_t name : 30; /* a hash, or 0 for no name */
    uint32_t type : 2;
} Edge;

/* What an E event adds to its B's arguments. Absent ones are as in its Event. */
typedef struct EndArguments {
    int64_t amount;
    Link correlation, external_id;
    uint32_t shapes; /* a label that has them, or INDEX_NONE */
    uint32_t stream;
    uint16_t device;
} EndArguments;

typedef struct AsyncEdge {
    uint64_t key; /* of process, category and id */
    int64_t time_ns;
    uint32_t track;
    uint32_t label : 30, is_end : 1, open : 1;
} AsyncEdge;

/* A Party, interned. */
typedef struct PartyKey {
    int64_t number;
    NameId text; /* NAME_NONE for a number */
} PartyKey;

/* The events of one pid. It becomes a process if one of its tracks becomes a thread. */
typedef struct Group {
    PartyKey pid;
    NameId name, host;
    int32_t rank;
    uint32_t process, first_thread; /* in the profile; UINT32_MAX until then */
} Group;

/* The events of one pid and tid. */
typedef struct Track {
    PartyKey pid, tid;
    uint32_t group;
    NameId name;
    uint32_t thread; /* in the profile; UINT32_MAX until it is one */
    bool has_async;
    int64_t latest_ns;
    VEC(Span) spans;
    VEC(Edge) edges;
    VEC(Allocation) allocations;
} Track;

/* Zeroed, with the first three set, it is empty. Names go straight into the profile. */
typedef struct Trace {
    Profile *profile;
    bool pytorch_rules;
    int32_t rank;
    NameId host;

    VEC(Label) labels;
    VEC(Group) groups;
    VEC(Track) tracks;
    VEC(Record) records;
    VEC(Reading) readings;
    VEC(CounterValue) counter_sums; /* a kernel's end as readings do */
    VEC(AsyncEdge) async_edges;
    VEC(EndArguments) end_arguments;

    VEC(int64_t) large_ids;
    Index label_index, group_index, track_index, large_id_index;
    uint32_t last_track;
    Arena arena;
} Trace;

/* Stores a batch's events. False when memory runs out. */
bool trace_add(Trace *trace, const Batch *batch);
/* Leaves the profile. */
void trace_free(Trace *trace);

/* A warning's "first place" for what is found only once the events are in order of time. */
typedef struct Finding {
    uint64_t count;
    int64_t time_ns;
    uint32_t track;
    NameId name;
} Finding;

void finding_add(Finding *finding, uint32_t track, int64_t time_ns, NameId name);
bool finding_warn(const Finding *finding, const Trace *trace, const char *code, const char *text);

static inline int32_t rank_checked(int64_t rank) {
    return rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : RANK_NONE;
}

#endif

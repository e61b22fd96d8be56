/* Matching begins with ends by time, since a file may list them in any order. */
#include "import/fold/pairs.h"

#include "import/fold/anomaly.h"
#include "import/fold/sort.h"
#include "import/fold/types.h"

/* How many begins an end looks at to find its own name. */
enum { NAME_SEARCH_DEPTH = 64, NAME_BUCKETS = 1024 };

/* Open begins are on a stack, and those whose names hash alike are also chained from the top down,
 * so that an end finds its name without searching the stack. Places in the stack count from 1. */
typedef struct Begin {
    Edge edge;
    uint32_t below; /* the next open one of its bucket */
    bool closed;
} Begin;

typedef struct Pairing {
    Trace *trace;
    VEC(Begin) begins;           /* the top one is open */
    uint32_t tops[NAME_BUCKETS]; /* by name */
    Anomaly no_begin, no_end, too_long;
} Pairing;

static bool edge_before(const Edge *a, const Edge *b) {
    return a->time_ns < b->time_ns;
}

static bool async_edge_before(const AsyncEdge *a, const AsyncEdge *b) {
    return a->key != b->key ? a->key < b->key : a->time_ns < b->time_ns;
}

SORT_DEFINE(edges_sort, Edge, edge_before)
SORT_DEFINE(async_edges_sort, AsyncEdge, async_edge_before)

static int64_t pair_length(Pairing *pairing, uint32_t track, uint32_t type, int64_t start_ns,
                           int64_t end_ns, bool open) {
    NameId name = pairing->trace->types.items[type].name;
    if (open)
        anomaly_add(&pairing->no_end, track, start_ns, name);
    int64_t length_ns;
    if (!__builtin_sub_overflow(end_ns, start_ns, &length_ns))
        return length_ns;
    anomaly_add(&pairing->too_long, track, start_ns, name);
    return INT64_MAX;
}

static void edge_close(Pairing *pairing, uint32_t track, Edge begin, int64_t end_ns, bool open) {
    Trace *trace = pairing->trace;
    if (begin.type == EDGE_SPAN) {
        Span *span = &trace->tracks.items[track].spans.items[begin.position];
        span->duration_ns = pair_length(pairing, track, span->type, begin.time_ns, end_ns, open);
        span->open |= open;
    } else if (begin.type == EDGE_RECORD) {
        Record *record = &trace->records.items[begin.position];
        record->duration_ns = pair_length(pairing, track, record->type, begin.time_ns,
                                          max_i64(end_ns, begin.time_ns), open);
    }
}

static bool span_amend(Trace *trace, Span *span, const EndArguments *arguments) {
    EventType type = trace->types.items[span->type];
    Link link = type.kind == NODE_API ? arguments->correlation : arguments->external_id;
    span->link = link ? link : span->link;
    if (arguments->shapes == INDEX_NONE)
        return true;
    uint32_t shaped =
        type_with(trace, type.written_name, trace->types.items[arguments->shapes].written_shapes,
                  type.written_arguments, type.kind);
    span->type = shaped;
    return shaped != INDEX_NONE;
}

static void record_amend(const Trace *trace, Record *record, const EndArguments *arguments) {
    if (arguments->correlation)
        record->correlation = arguments->correlation;
    if (arguments->external_id)
        record->external_id = arguments->external_id;
    if (arguments->stream != STREAM_ABSENT)
        record->stream = arguments->stream;
    if (arguments->device != DEVICE_ABSENT)
        record->device = arguments->device;
    if (arguments->amount != AMOUNT_ABSENT &&
        kind_is_device_work(trace->types.items[record->type].kind))
        record->amount = arguments->amount;
}

/* An end's arguments are added to its begin's, and win where both have one. */
static bool arguments_merge(Trace *trace, Track *track, Edge begin, Edge end) {
    const EndArguments *arguments = &trace->end_arguments.items[end.position - 1];
    if (begin.type == EDGE_RECORD)
        record_amend(trace, &trace->records.items[begin.position], arguments);
    return begin.type != EDGE_SPAN ||
           span_amend(trace, &track->spans.items[begin.position], arguments);
}

static bool begin_push(Pairing *pairing, Edge edge) {
    uint32_t *top = &pairing->tops[edge.name % NAME_BUCKETS];
    if (!vec_push(&pairing->begins, (Begin){edge, *top, false}))
        return false;
    *top = (uint32_t)pairing->begins.count;
    return true;
}

/* What points at the innermost open begin of a name, or NULL. */
static uint32_t *begin_find(Pairing *pairing, uint32_t name) {
    uint32_t *place = &pairing->tops[name % NAME_BUCKETS];
    for (int tries = 0; pairing->begins.items && *place && tries < NAME_SEARCH_DEPTH; tries++) {
        Begin *begin = &pairing->begins.items[*place - 1];
        if (begin->edge.name == name)
            return place;
        place = &begin->below;
    }
    return NULL;
}

/* Takes the begin that `place` points at or, given NULL, the innermost. */
static Edge begin_take(Pairing *pairing, uint32_t *place) {
    Begin *begins = pairing->begins.items;
    if (!place)
        place = &pairing->tops[begins[pairing->begins.count - 1].edge.name % NAME_BUCKETS];
    Begin *begin = &begins[*place - 1];
    *place = begin->below;
    begin->closed = true;
    while (pairing->begins.count && begins[pairing->begins.count - 1].closed)
        pairing->begins.count--;
    return begin->edge;
}

/* A span of no length may be listed end first. Puts its begin in front, if that is so. */
static bool begin_advance(Edge *end, size_t left) {
    for (size_t i = 1; i < min_u64(left, NAME_SEARCH_DEPTH) && end[i].time_ns == end->time_ns;
         i++) {
        Edge begin = end[i];
        if (begin.type != EDGE_END && begin.name == end->name) {
            memmove(end + 1, end, i * sizeof *end);
            *end = begin;
            return true;
        }
    }
    return false;
}

/* An end closes the innermost begin of its name or, as it may have any name, the innermost. */
static bool track_match(Pairing *pairing, uint32_t position) {
    Track *track = &pairing->trace->tracks.items[position];
    bool ok = edges_sort(track->edges.items, track->edges.count);
    for (size_t i = 0; ok && i < track->edges.count; i++) {
        Edge *edge = &track->edges.items[i];
        bool named_end = edge->type == EDGE_END && edge->name;
        uint32_t *place = named_end ? begin_find(pairing, edge->name) : NULL;
        if (edge->type != EDGE_END ||
            (named_end && !place && begin_advance(edge, track->edges.count - i))) {
            ok = begin_push(pairing, *edge);
        } else if (pairing->begins.count) {
            Edge begin = begin_take(pairing, place);
            edge_close(pairing, position, begin, edge->time_ns, false);
            ok = !edge->position || arguments_merge(pairing->trace, track, begin, *edge);
        } else {
            anomaly_add(&pairing->no_begin, position, edge->time_ns, NAME_EMPTY);
        }
    }
    while (ok && pairing->begins.count)
        edge_close(pairing, position, begin_take(pairing, NULL), track->latest_ns, true);
    vec_free(&track->edges);
    return ok;
}

/* Closes open[at], the innermost of `at + 1` begins of one id that are around it. */
static bool async_close(Pairing *pairing, const AsyncEdge *open, size_t at, const AsyncEdge *end) {
    AsyncEdge begin = open[at];
    Trace *trace = pairing->trace;
    int64_t end_ns = end ? end->time_ns : trace->tracks.items[begin.track].latest_ns;
    Record record = {.start_ns = begin.time_ns,
                     .type = begin.type,
                     .track = begin.track,
                     .open = !end || begin.open};
    for (size_t up = 1; up <= min_u64(at, NAME_SEARCH_DEPTH) && !record.nested; up++)
        record.nested = open[at - up].type == begin.type;
    record.duration_ns = pair_length(pairing, begin.track, begin.type, begin.time_ns, end_ns, !end);
    return vec_push(&trace->records, record);
}

/* Spans of one id nest as a rule, but Node ends a resource while its callback still runs. */
static bool async_end(Pairing *pairing, AsyncEdge *open, size_t depth, const AsyncEdge *end) {
    size_t at = depth - 1;
    while (at && depth - at < NAME_SEARCH_DEPTH && open[at].type != end->type)
        at--;
    at = open[at].type == end->type ? at : depth - 1;
    bool ok = async_close(pairing, open, at, end);
    memmove(open + at, open + at + 1, (depth - 1 - at) * sizeof *open);
    return ok;
}

static bool async_match(Pairing *pairing) {
    Trace *trace = pairing->trace;
    AsyncEdge *edges = trace->async_edges.items;
    size_t count = trace->async_edges.count, depth = 0;
    bool ok = async_edges_sort(edges, count);
    for (size_t i = 0; ok && i < count; i++) {
        AsyncEdge edge = edges[i];
        if (!edge.is_end)
            edges[depth++] = edge;
        else if (depth)
            ok = async_end(pairing, edges, depth--, &edge);
        else
            anomaly_add(&pairing->no_begin, edge.track, edge.time_ns,
                        trace->types.items[edge.type].name);
        while (ok && depth && (i + 1 == count || edges[i + 1].key != edge.key))
            ok = async_close(pairing, edges, --depth, NULL);
    }
    vec_free(&trace->async_edges);
    return ok;
}

bool pairs_match(Trace *trace) {
    Pairing pairing = {.trace = trace};
    bool ok = true;
    for (uint32_t i = 0; ok && i < trace->tracks.count; i++)
        ok = track_match(&pairing, i);
    vec_free(&pairing.begins);
    vec_free(&trace->end_arguments);
    return ok && async_match(&pairing) &&
           anomaly_warn(&pairing.no_begin, trace, "unmatched_end", "end with no begin dropped") &&
           anomaly_warn(&pairing.no_end, trace, "unmatched_begin",
                        "begin with no end, ended at the latest time of its thread") &&
           anomaly_warn(&pairing.too_long, trace, "invalid_time",
                        "span cut to the longest that 64-bit nanoseconds hold");
}

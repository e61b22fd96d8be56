/* Matching begins with ends by time, since a file may list them in any order. */
#include "import/pairs.h"

#include "import/sort.h"

/* How far down its id's open spans an `e` looks for its own name. */
enum { NAME_SEARCH_DEPTH = 64 };

typedef struct Pairing {
    Trace *trace;
    Finding no_begin, no_end, too_long;
} Pairing;

static bool edge_before(const Edge *a, const Edge *b) {
    return a->time_ns < b->time_ns;
}

static bool async_edge_before(const AsyncEdge *a, const AsyncEdge *b) {
    return a->key != b->key ? a->key < b->key : a->time_ns < b->time_ns;
}

SORT_DEFINE(edges_sort, Edge, edge_before)
SORT_DEFINE(async_edges_sort, AsyncEdge, async_edge_before)

static int64_t pair_length(Pairing *pairing, uint32_t track, uint32_t label, int64_t start_ns,
                           int64_t end_ns, bool open) {
    NameId name = pairing->trace->labels.items[label].name;
    if (open)
        finding_add(&pairing->no_end, track, start_ns, name);
    int64_t length_ns;
    if (!__builtin_sub_overflow(end_ns, start_ns, &length_ns))
        return length_ns;
    finding_add(&pairing->too_long, track, start_ns, name);
    return INT64_MAX;
}

static void edge_close(Pairing *pairing, uint32_t track, Edge begin, int64_t end_ns, bool open) {
    Trace *trace = pairing->trace;
    if (begin.type == EDGE_SPAN) {
        Span *span = &trace->tracks.items[track].spans.items[begin.position];
        span->duration_ns = pair_length(pairing, track, span->label, begin.time_ns, end_ns, open);
        span->open = open;
    } else if (begin.type == EDGE_RECORD) {
        Record *record = &trace->records.items[begin.position];
        record->duration_ns = pair_length(pairing, track, record->label, begin.time_ns,
                                          max_i64(end_ns, begin.time_ns), open);
    }
}

/* The stack of open begins grows in the part of the array that has been read. */
static bool track_match(Pairing *pairing, uint32_t position) {
    Track *track = &pairing->trace->tracks.items[position];
    Edge *edges = track->edges.items;
    if (!edges_sort(edges, track->edges.count))
        return false;
    size_t depth = 0;
    for (size_t i = 0; i < track->edges.count; i++) {
        if (edges[i].type != EDGE_END)
            edges[depth++] = edges[i];
        else if (depth)
            edge_close(pairing, position, edges[--depth], edges[i].time_ns, false);
        else
            finding_add(&pairing->no_begin, position, edges[i].time_ns, NAME_EMPTY);
    }
    while (depth)
        edge_close(pairing, position, edges[--depth], track->latest_ns, true);
    vec_free(&track->edges);
    return true;
}

static bool async_close(Pairing *pairing, AsyncEdge begin, const AsyncEdge *end) {
    Trace *trace = pairing->trace;
    int64_t end_ns = end ? end->time_ns : trace->tracks.items[begin.track].latest_ns;
    Record record = {
        .start_ns = begin.time_ns, .label = begin.label, .track = begin.track, .open = !end};
    record.duration_ns =
        pair_length(pairing, begin.track, begin.label, begin.time_ns, end_ns, !end);
    return vec_push(&trace->records, record);
}

/* Spans of one id nest as a rule, but Node ends a resource while its callback still runs. */
static bool async_end(Pairing *pairing, AsyncEdge *open, size_t depth, const AsyncEdge *end) {
    size_t at = depth - 1;
    while (at && depth - at < NAME_SEARCH_DEPTH && open[at].label != end->label)
        at--;
    at = open[at].label == end->label ? at : depth - 1;
    AsyncEdge begin = open[at];
    memmove(open + at, open + at + 1, (depth - 1 - at) * sizeof *open);
    return async_close(pairing, begin, end);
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
            finding_add(&pairing->no_begin, edge.track, edge.time_ns,
                        trace->labels.items[edge.label].name);
        while (ok && depth && (i + 1 == count || edges[i + 1].key != edge.key))
            ok = async_close(pairing, edges[--depth], NULL);
    }
    vec_free(&trace->async_edges);
    return ok;
}

bool pairs_match(Trace *trace) {
    Pairing pairing = {.trace = trace};
    for (uint32_t i = 0; i < trace->tracks.count; i++)
        if (!track_match(&pairing, i))
            return false;
    return async_match(&pairing) &&
           finding_warn(&pairing.no_begin, trace, "unmatched_end", "end with no begin dropped") &&
           finding_warn(&pairing.no_end, trace, "unmatched_begin",
                        "begin with no end, ended at the latest time of its thread") &&
           finding_warn(&pairing.too_long, trace, "invalid_time",
                        "span cut to the longest that 64-bit nanoseconds hold");
}

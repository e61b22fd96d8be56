/* Finding the span that launched work which has no ids, and giving the two an id in common. */
#include "import/fold/types.h"
#include "import/writers/stages.h"

/* How far down the stack of open spans a flow looks for one of its own name. */
enum { NAME_SEARCH_DEPTH = 16 };

typedef struct Launch {
    const Arrow *arrow;
    Record *work;
} Launch;

typedef struct NamedSpan {
    NameId name;
    int64_t start_ns;
    Span *span;
} NamedSpan;

typedef struct Owners {
    Trace *trace;
    VEC(Launch) launches;
    VEC(Span *) open;
    VEC(NamedSpan) named;
} Owners;

static bool needs_owner(const Trace *trace, const Record *record) {
    return !record->correlation && record->external_id <= LINK_ZERO &&
           kind_is_device_work(trace->types.items[record->type].kind);
}

static bool work_link(Trace *trace, Record *work, Span *owner) {
    bool is_call = trace->types.items[owner->type].kind == NODE_API;
    if (owner->link <= LINK_ZERO || (owner->correlated && !is_call)) {
        owner->link = trace_new_link(trace);
        owner->correlated = false;
    }
    *(is_call ? &work->correlation : &work->external_id) = owner->link;
    return owner->link != LINK_NONE;
}

static int launch_compare(const void *left, const void *right) {
    const Arrow *a = ((const Launch *)left)->arrow, *b = ((const Launch *)right)->arrow;
    return a->start_track != b->start_track ? COMPARE(a->start_track, b->start_track)
                                            : COMPARE(a->start_ns, b->start_ns);
}

/* For a span that starts no later. */
static bool span_covers(const Span *span, int64_t time_ns) {
    return span->start_ns == time_ns || time_ns < span->start_ns + span->duration_ns;
}

/* The innermost open span, unless one further out has the flow's name: with times in whole
 * microseconds, a parent and its first child often start together. */
static Span *span_at_arrow(Owners *owners, const Arrow *arrow) {
    Span **open = owners->open.items;
    while (owners->open.count && !span_covers(open[owners->open.count - 1], arrow->start_ns))
        owners->open.count--;
    size_t count = owners->open.count;
    for (size_t up = 1; up <= min_u64(count, NAME_SEARCH_DEPTH); up++) {
        Span *span = open[count - up];
        if (span->start_ns == arrow->start_ns &&
            flow_name(owners->trace->types.items[span->type].written_name) == arrow->name)
            return span;
    }
    return count ? open[count - 1] : NULL;
}

static bool launches_link(Owners *owners) {
    Track *track = NULL;
    size_t next = 0;
    vec_sort(&owners->launches, launch_compare);
    VEC_EACH (launch, &owners->launches) {
        if (!track || track != &owners->trace->tracks.items[launch->arrow->start_track]) {
            track = &owners->trace->tracks.items[launch->arrow->start_track];
            next = owners->open.count = 0;
            if (!spans_sort(track->spans.items, track->spans.count))
                return false;
        }
        while (next < track->spans.count &&
               track->spans.items[next].start_ns <= launch->arrow->start_ns)
            if (!vec_push(&owners->open, &track->spans.items[next++]))
                return false;
        Span *owner = span_at_arrow(owners, launch->arrow);
        if (owner && !work_link(owners->trace, launch->work, owner))
            return false;
    }
    return true;
}

static bool flows_follow(Owners *owners, Arrows *arrows) {
    Trace *trace = owners->trace;
    VEC_EACH (record, &trace->records) {
        if (!needs_owner(trace, record))
            continue;
        if (!arrows_pair(arrows))
            return false;
        const Arrow *arrow = arrow_into(arrows, record);
        if (arrow && !vec_push(&owners->launches, (Launch){arrow, record}))
            return false;
    }
    return launches_link(owners);
}

static int named_compare(const void *left, const void *right) {
    const NamedSpan *a = left, *b = right;
    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->span->duration_ns, b->span->duration_ns);
}

/* The last span of the name to start by `time_ns`. The device's clock may be a little ahead of the
 * host's, so failing that it is the first. */
static Span *span_named(const Owners *owners, NameId name, int64_t time_ns) {
    const NamedSpan *named = owners->named.items;
    size_t low = 0, high = owners->named.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (named[middle].name != name ? named[middle].name < name
                                       : named[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && named[low - 1].name == name)
        return named[low - 1].span;
    return low < owners->named.count && named[low].name == name ? named[low].span : NULL;
}

static bool names_follow(Owners *owners) {
    Trace *trace = owners->trace;
    VEC_EACH (track, &trace->tracks)
        VEC_EACH (span, &track->spans)
            if (!vec_push(&owners->named,
                          (NamedSpan){trace->types.items[span->type].name, span->start_ns, span}))
                return false;
    vec_sort(&owners->named, named_compare);
    VEC_EACH (named, &trace->named_owners) {
        Record *work = &trace->records.items[named->record];
        Span *owner =
            needs_owner(trace, work) ? span_named(owners, named->name, work->start_ns) : NULL;
        if (owner && !work_link(trace, work, owner))
            return false;
    }
    return true;
}

bool owners_link(Trace *trace, Arrows *arrows) {
    Owners owners = {.trace = trace};
    bool ok = (!trace->flows.count || flows_follow(&owners, arrows)) &&
              (!trace->named_owners.count || names_follow(&owners));
    vec_free(&owners.launches);
    vec_free(&owners.open);
    vec_free(&owners.named);
    return ok;
}

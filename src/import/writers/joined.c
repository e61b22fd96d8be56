/* Ranks that were joined into one file each count their ids from 1, so a kernel's correlation fits
 * a launch in every rank. This finds the process that each device record belongs to, and renumbers
 * all ids so that no two processes share one. */
#include "import/fold/anomaly.h"
#include "import/writers/stages.h"

/* A span that has an id. */
typedef struct IdUse {
    int64_t start_ns;
    Link link;
    uint32_t process : 30;
    uint32_t is_call : 1; /* the id is a correlation */
    uint32_t taken : 1;   /* a flow leads from it to some work */
} IdUse;

typedef struct Joined {
    Trace *trace;
    Arrows *arrows;
    VEC(IdUse) uses; /* sorted */
    uint32_t *hosts; /* by record: its process, or UINT32_MAX */
    bool *has_ids;   /* by process */
    Anomaly guessed;
} Joined;

static bool span_has_id(const Trace *trace, const Span *span) {
    return trace->types.items[span->type].kind == NODE_API ? span->link != LINK_NONE
                                                           : span->link > LINK_ZERO;
}

static size_t processes_with_ids(const Joined *joined) {
    const Trace *trace = joined->trace;
    size_t count = 0;
    VEC_EACH (track, &trace->tracks)
        for (size_t i = 0; i < track->spans.count && !joined->has_ids[track->process]; i++)
            count += joined->has_ids[track->process] = span_has_id(trace, &track->spans.items[i]);
    return count;
}

static int id_compare(const IdUse *a, const IdUse *b) {
    return a->link != b->link ? COMPARE(a->link, b->link) : COMPARE(a->is_call, b->is_call);
}

static int use_compare(const void *left, const void *right) {
    const IdUse *a = left, *b = right;
    if (id_compare(a, b))
        return id_compare(a, b);
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(b->start_ns, a->start_ns);
}

/* Keeps each process's last span with each id. */
static bool uses_list(Joined *joined, bool *collide) {
    const Trace *trace = joined->trace;
    VEC_EACH (track, &trace->tracks)
        VEC_EACH (span, &track->spans)
            if (span_has_id(trace, span) &&
                !vec_push(&joined->uses,
                          (IdUse){span->start_ns, span->link, track->process,
                                  trace->types.items[span->type].kind == NODE_API, false}))
                return false;
    vec_sort(&joined->uses, use_compare);
    size_t kept = 0;
    VEC_EACH (use, &joined->uses) {
        bool same_id = kept && !id_compare(&joined->uses.items[kept - 1], use);
        if (same_id && joined->uses.items[kept - 1].process == use->process)
            continue;
        *collide |= same_id;
        joined->uses.items[kept++] = *use;
    }
    joined->uses.count = kept;
    return true;
}

typedef struct Candidates {
    IdUse *first;
    size_t count;
} Candidates;

static Candidates uses_of(const Joined *joined, IdUse wanted) {
    size_t low = 0, high = joined->uses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (id_compare(&joined->uses.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < joined->uses.count && !id_compare(&joined->uses.items[high], &wanted))
        high++;
    return (Candidates){joined->uses.items + low, high - low};
}

static Candidates candidates_of(const Joined *joined, const Record *record) {
    Candidates calls = uses_of(joined, (IdUse){.link = record->correlation, .is_call = true});
    return calls.count ? calls : uses_of(joined, (IdUse){.link = record->external_id});
}

static uint32_t own_process(const Trace *trace, const Record *record) {
    return trace->tracks.items[record->track].process;
}

/* What the file says outright: a flow, a label, or the record's lying in the process itself. */
static uint32_t host_stated(Joined *joined, const Record *record) {
    const Trace *trace = joined->trace;
    uint32_t own = own_process(trace, record);
    NameId label = trace->processes.items[own].rank_label;
    const Arrow *arrow = arrow_into(joined->arrows, record);
    Candidates candidates = candidates_of(joined, record);
    for (size_t i = 0; i < candidates.count; i++) {
        IdUse *use = &candidates.first[i];
        if (arrow ? use->process == trace->tracks.items[arrow->start_track].process
                  : use->process == own ||
                        (label && trace->processes.items[use->process].rank_label == label)) {
            use->taken = true;
            return use->process;
        }
    }
    if (arrow)
        return trace->tracks.items[arrow->start_track].process;
    /* The launch is missing from its own rank, and another rank's must not stand in for it. */
    return label ? trace->processes.items[own].launcher : UINT32_MAX;
}

/* The only launch that no other work has taken, if there is just one. */
static uint32_t host_left(const Joined *joined, const Record *record) {
    Candidates candidates = candidates_of(joined, record);
    uint32_t host = UINT32_MAX;
    for (size_t i = 0; i < candidates.count; i++) {
        if (candidates.first[i].taken)
            continue;
        if (host != UINT32_MAX)
            return UINT32_MAX;
        host = candidates.first[i].process;
    }
    return host;
}

/* The process that other work on the device is known to be from, or else the last to launch before
 * the work began. */
static uint32_t host_guessed(Joined *joined, const Record *record) {
    const Trace *trace = joined->trace;
    uint32_t launcher = trace->processes.items[own_process(trace, record)].launcher;
    Candidates candidates = candidates_of(joined, record);
    const IdUse *best = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        const IdUse *use = &candidates.first[i];
        if (use->process == launcher) {
            best = use;
            break;
        }
        if (!best || (use->start_ns <= record->start_ns &&
                      (use->start_ns > best->start_ns || best->start_ns > record->start_ns)))
            best = use;
    }
    if (candidates.count > 1 && kind_is_device_work(trace->types.items[record->type].kind))
        anomaly_add(&joined->guessed, record->track, record->start_ns,
                    trace->types.items[record->type].name);
    return best ? best->process : launcher;
}

static void hosts_find(Joined *joined) {
    Trace *trace = joined->trace;
    for (size_t i = 0; i < trace->records.count; i++)
        joined->hosts[i] = host_stated(joined, &trace->records.items[i]);
    for (size_t i = 0; i < trace->records.count; i++) {
        const Record *record = &trace->records.items[i];
        if (joined->hosts[i] == UINT32_MAX)
            joined->hosts[i] = host_left(joined, record);
        uint32_t *launcher = &trace->processes.items[own_process(trace, record)].launcher;
        *launcher = *launcher == UINT32_MAX ? joined->hosts[i] : *launcher;
    }
    for (size_t i = 0; i < trace->records.count; i++)
        if (joined->hosts[i] == UINT32_MAX)
            joined->hosts[i] = host_guessed(joined, &trace->records.items[i]);
}

/* The new ids lie near INT64_MIN, where no writer's do. The external id 0 stands for none. */
static bool link_renumber(Trace *trace, Link *link, uint32_t process, bool is_correlation) {
    uint64_t id = UINT64_C(1) << 63 | (uint64_t)(process & INT32_MAX) << 32 | *link;
    return *link == LINK_NONE || (*link == LINK_ZERO && !is_correlation) ||
           trace_link(trace, (int64_t)id, link);
}

static bool ids_renumber(Joined *joined) {
    Trace *trace = joined->trace;
    VEC_EACH (track, &trace->tracks)
        VEC_EACH (span, &track->spans)
            if (span_has_id(trace, span) &&
                !link_renumber(trace, &span->link, track->process, true))
                return false;
    for (size_t i = 0; i < trace->records.count; i++) {
        Record *record = &trace->records.items[i];
        if (!link_renumber(trace, &record->correlation, joined->hosts[i], true) ||
            !link_renumber(trace, &record->external_id, joined->hosts[i], false))
            return false;
    }
    VEC_EACH (wait, &trace->waits)
        if (!link_renumber(trace, &wait->recorded, joined->hosts[wait->record], true))
            return false;
    return true;
}

static bool collisions_settle(Joined *joined) {
    Trace *trace = joined->trace;
    bool collide = false;
    if (processes_with_ids(joined) < 2)
        return true;
    if (!uses_list(joined, &collide))
        return false;
    if (!collide)
        return true;
    joined->hosts = calloc(trace->records.count, sizeof *joined->hosts);
    if (!joined->hosts || !arrows_pair(joined->arrows))
        return false;
    hosts_find(joined);
    vec_free(&joined->uses);
    return ids_renumber(joined) &&
           anomaly_warn(&joined->guessed, trace, "ambiguous_owner",
                        "device record whose owner is a guess: several processes have its id, so "
                        "give each rank's trace as a file of its own");
}

bool joined_ids_separate(Trace *trace, Arrows *arrows) {
    if (!trace->records.count)
        return true;
    Joined joined = {trace, arrows, .has_ids = calloc(trace->processes.count, sizeof(bool))};
    bool ok = joined.has_ids && collisions_settle(&joined);
    vec_free(&joined.uses);
    free(joined.hosts);
    free(joined.has_ids);
    return ok;
}

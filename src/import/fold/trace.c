/* Storing events by thread. */
#include "import/fold/trace.h"

#include "base/hash.h"
#include "import/fold/modules.h"
#include "import/fold/pairs.h"
#include "import/fold/types.h"

/* Ids below this are their own links; others are numbered as they come. */
#define SMALL_IDS (UINT32_C(3) << 30)

/* With this many, the hash tables outgrow the cache. */
enum { MANY_NAMES = 10000, LOOK_AHEAD = 8 };

enum { WARNING_KINDS_MAX = 256 };

static NOINLINE bool large_link(Trace *trace, int64_t id, Link *link) {
    uint64_t hash = hash_numbers((uint64_t)id, 0);
    INDEX_EACH (position, &trace->large_id_index, hash) {
        *link = LINK_ZERO + SMALL_IDS + position;
        if (trace->large_ids.items[position] == id)
            return true;
    }
    uint32_t position = (uint32_t)trace->large_ids.count;
    *link = LINK_ZERO + SMALL_IDS + position;
    return vec_push(&trace->large_ids, id) && index_add(&trace->large_id_index, hash, position);
}

ALWAYS_INLINE bool link_find(Trace *trace, int64_t id, Link *link) {
    *link = id == ID_ABSENT ? LINK_NONE : LINK_ZERO + (Link)id;
    return LIKELY((uint64_t)id < SMALL_IDS || id == ID_ABSENT) || large_link(trace, id, link);
}

bool trace_link(Trace *trace, int64_t id, Link *link) {
    return link_find(trace, id, link);
}

Link trace_new_link(Trace *trace) {
    Link link = LINK_ZERO + SMALL_IDS + (Link)trace->large_ids.count;
    return vec_push(&trace->large_ids, ID_ABSENT) ? link : LINK_NONE;
}

ALWAYS_INLINE bool track_id_intern(Trace *trace, TrackId id, TrackKey *key) {
    *key = (TrackKey){id.number, NAME_NONE};
    if (LIKELY(!id.text))
        return true;
    *key = (TrackKey){0, names_intern(&trace->profile->names, id.text, (size_t)id.number)};
    return key->text != NAME_NONE;
}

static bool keys_are_equal(TrackKey a, TrackKey b) {
    return a.number == b.number && a.text == b.text;
}

static uint64_t key_hash(TrackKey key) {
    return hash_pair((uint64_t)key.number, key.text);
}

static uint32_t process_find(Trace *trace, TrackKey pid) {
    uint64_t hash = hash_pair(key_hash(pid), 0);
    INDEX_EACH (position, &trace->process_index, hash)
        if (keys_are_equal(trace->processes.items[position].pid, pid))
            return position;
    uint32_t position = (uint32_t)trace->processes.count;
    TraceProcess process = {.pid = pid,
                            .name = pid.text == NAME_NONE ? NAME_EMPTY : pid.text,
                            .host = NAME_EMPTY,
                            .rank = RANK_NONE,
                            .launcher = UINT32_MAX,
                            .in_profile = UINT32_MAX,
                            .first_thread = UINT32_MAX};
    return vec_push(&trace->processes, process) && index_add(&trace->process_index, hash, position)
               ? position
               : INDEX_NONE;
}

static uint32_t track_find(Trace *trace, TrackKey pid, TrackKey tid) {
    uint64_t hash = hash_pair(key_hash(pid), key_hash(tid));
    INDEX_EACH (position, &trace->track_index, hash) {
        const Track *track = &trace->tracks.items[position];
        if (keys_are_equal(track->pid, pid) && keys_are_equal(track->tid, tid))
            return position;
    }
    uint32_t position = (uint32_t)trace->tracks.count;
    Track track = {.pid = pid,
                   .tid = tid,
                   .process = process_find(trace, pid),
                   .name = tid.text == NAME_NONE ? NAME_EMPTY : tid.text,
                   .thread = UINT32_MAX,
                   .latest_ns = INT64_MIN};
    return track.process != INDEX_NONE && vec_push(&trace->tracks, track) &&
                   index_add(&trace->track_index, hash, position)
               ? position
               : INDEX_NONE;
}

/* Also leaves its position in `last_track`. */
ALWAYS_INLINE Track *track_of(Trace *trace, const TraceEvent *event) {
    TrackKey pid, tid;
    if (!track_id_intern(trace, event->pid, &pid) || !track_id_intern(trace, event->tid, &tid))
        return NULL;
    if (trace->tracks.count) {
        Track *last = &trace->tracks.items[trace->last_track];
        if (keys_are_equal(last->tid, tid) && keys_are_equal(last->pid, pid))
            return last;
    }
    uint32_t position = track_find(trace, pid, tid);
    if (position == INDEX_NONE)
        return NULL;
    trace->last_track = position;
    return &trace->tracks.items[position];
}

/* These two are for the record that is stored next. */
static bool wait_add(Trace *trace, const TraceEvent *event) {
    Wait wait = {(uint32_t)trace->records.count, event->wait.event_stream,
                 .kind = event->wait.kind};
    return link_find(trace, event->wait.recorded_correlation, &wait.recorded) &&
           vec_push(&trace->waits, wait);
}

static bool named_owner_add(Trace *trace, Text name) {
    NamedOwner owner = {(uint32_t)trace->records.count,
                        names_intern(&trace->profile->names, name.bytes, name.length)};
    return owner.name != NAME_NONE && vec_push(&trace->named_owners, owner);
}

static bool record_add(Trace *trace, const TraceEvent *event, uint32_t type) {
    Record record = {.start_ns = event->start_ns,
                     .duration_ns = event->duration_ns,
                     .amount = event->amount,
                     .type = type,
                     .track = trace->last_track,
                     .stream = event->stream,
                     .device = event->device,
                     .has_sums = event->has_sums,
                     .pageable = event->pageable};
    if ((event->has_wait && trace->keep_events && !wait_add(trace, event)) ||
        (event->arguments.length && !named_owner_add(trace, event->arguments)))
        return false;
    return link_find(trace, event->correlation, &record.correlation) &&
           link_find(trace, event->external_id, &record.external_id) &&
           vec_push(&trace->records, record);
}

static bool edge_add(Track *track, const TraceEvent *event, EdgeType type, size_t position) {
    Text name = event->name;
    uint32_t hash = name.length ? (uint32_t)hash_bytes(name.bytes, name.length) >> 3 | 1U << 29 : 0;
    return vec_push(&track->edges, (Edge){event->start_ns, (uint32_t)position, hash, type});
}

ALWAYS_INLINE bool span_store(Trace *trace, Track *track, const TraceEvent *event, uint32_t type) {
    uint32_t position = (uint32_t)track->spans.count;
    Span span = {event->start_ns, event->duration_ns, .type = type, .correlated = event->correlated,
                 .open = event->open};
    bool by_correlation = event->kind == NODE_API || event->correlated;
    if (!link_find(trace, by_correlation ? event->correlation : event->external_id, &span.link) ||
        !vec_push(&track->spans, span))
        return false;
    if (event->has_sequence)
        return vec_push(&track->autograd_calls, (AutogradCall){position, event->autograd.sequence,
                                                               event->autograd.forward_thread});
    return LIKELY(!event->amount) ||
           vec_push(&track->copies, (CopyDetails){event->amount, position, event->pageable});
}

ALWAYS_INLINE bool span_add(Trace *trace, Track *track, const TraceEvent *event) {
    uint32_t type = type_find(trace, event);
    if (UNLIKELY(type == INDEX_NONE))
        return false;
    uint8_t kind = event->kind;
    EdgeType edge = EDGE_SKIPPED;
    size_t position = 0;
    if (UNLIKELY(kind == KIND_SKIPPED || trace->types.items[type].removed ||
                 (kind == KIND_OUT_OF_MEMORY && !trace->rules->out_of_memory_is_span))) {
        /* Only a begin is kept, so that its end does not close another span. */
    } else if (kind <= NODE_MARK || kind == KIND_OUT_OF_MEMORY) {
        edge = EDGE_SPAN;
        position = track->spans.count;
        if (!span_store(trace, track, event, type))
            return false;
    } else {
        edge = EDGE_RECORD;
        position = trace->records.count;
        if (!record_add(trace, event, type))
            return false;
    }
    if (UNLIKELY(event->phase != PHASE_COMPLETE))
        return edge_add(track, event, edge, position);
    trace->has_time_zero |= !event->start_ns;
    if (kind != NODE_MARK && kind != KIND_OUT_OF_MEMORY) {
        trace->last_start_ns = event->start_ns;
        trace->last_correlation = event->correlation;
    }
    return true;
}

static bool end_add(Trace *trace, Track *track, const TraceEvent *event) {
    if (!event->has_arguments)
        return edge_add(track, event, EDGE_END, 0);
    EndArguments arguments = {event->amount, .shapes = INDEX_NONE, event->stream, event->device};
    if (event->detail.length &&
        (arguments.shapes = type_with(trace, TEXT_EMPTY, event->detail, TEXT_EMPTY, NODE_SCOPE)) ==
            INDEX_NONE)
        return false;
    return link_find(trace, event->correlation, &arguments.correlation) &&
           link_find(trace, event->external_id, &arguments.external_id) &&
           vec_push(&trace->end_arguments, arguments) &&
           edge_add(track, event, EDGE_END, trace->end_arguments.count);
}

static bool async_add(Trace *trace, Track *track, const TraceEvent *event) {
    uint32_t type = type_find(trace, event);
    bool is_end = event->phase == PHASE_ASYNC_END;
    track->has_async |= !is_end;
    return type != INDEX_NONE &&
           vec_push(&trace->async_edges,
                    (AsyncEdge){hash_numbers((uint64_t)event->amount,
                                             event->global ? UINT64_MAX : track->process),
                                event->start_ns, trace->last_track, type, is_end, event->open});
}

static bool flow_add(Trace *trace, const TraceEvent *event) {
    return vec_push(&trace->flows, (Flow){event->start_ns, event->amount, trace->last_track,
                                          flow_name(event->name), event->phase == PHASE_FLOW_END,
                                          event->indirect});
}

static bool allocator_peak_raise(Trace *trace, uint32_t process, const TraceEvent *event) {
    /* Before a free, the allocator held more than the record says. */
    int64_t freed_bytes = event->amount < 0 ? -max_i64(event->amount, -INT64_MAX) : 0;
    AllocatorPeak peak = {add_i64(event->memory.total_bytes, freed_bytes), event->memory.device,
                          process, event->device};
    uint64_t hash = hash_numbers((uint64_t)process << 8 | peak.space, (uint64_t)peak.device);
    INDEX_EACH (position, &trace->peak_index, hash) {
        AllocatorPeak *known = &trace->allocator_peaks.items[position];
        if (known->process == process && known->space == peak.space &&
            known->device == peak.device) {
            known->bytes = max_i64(known->bytes, peak.bytes);
            return true;
        }
    }
    return vec_push(&trace->allocator_peaks, peak) &&
           index_add(&trace->peak_index, hash, (uint32_t)trace->allocator_peaks.count - 1);
}

static bool allocation_add(Trace *trace, Track *track, const TraceEvent *event) {
    return vec_push(&track->allocations,
                    (Allocation){event->start_ns, event->amount, event->correlation,
                                 trace->last_track, event->device, NODE_NONE}) &&
           (!event->has_total || allocator_peak_raise(trace, track->process, event));
}

/* A trace that scopetab exported has its profile's warnings. A profile has some dozens of kinds at
 * most, and finding one is a linear search. */
static bool warning_add(Trace *trace, const TraceEvent *event) {
    Profile *profile = trace->profile;
    if (profile->warnings.count >= WARNING_KINDS_MAX)
        return profile_warn(profile, "invalid_event", 1,
                            "scopetab_warning event left out, being past the first %d kinds",
                            WARNING_KINDS_MAX);
    const char *code = arena_text(&trace->arena, event->name.bytes, event->name.length);
    return code && profile_warn(profile, code, (uint64_t)event->amount, "%.*s",
                                (int)event->detail.length, event->detail.bytes);
}

static bool metadata_add(Trace *trace, Track *track, const TraceEvent *event) {
    if (event->phase == PHASE_WARNING)
        return warning_add(trace, event);
    TraceProcess *process = &trace->processes.items[track->process];
    if (event->phase == PHASE_RANK) {
        process->rank = rank_checked(event->amount);
        return true;
    }
    NameId name = names_intern(&trace->profile->names, event->name.bytes, event->name.length);
    if (event->phase == PHASE_HOST_NAME)
        process->host = name;
    else if (event->phase == PHASE_PROCESS_LABELS)
        process->labels = name;
    else if (name != NAME_EMPTY)
        *(event->phase == PHASE_THREAD_NAME ? &track->name : &process->name) = name;
    return name != NAME_NONE;
}

/* Kineto follows each launch and each kernel with a flow whose id is its correlation, which tells
 * nothing new. */
ALWAYS_INLINE bool is_redundant_flow(const Trace *trace, const TraceEvent *event) {
    return UNLIKELY(event->phase == PHASE_FLOW_START || event->phase == PHASE_FLOW_END) &&
           event->start_ns == trace->last_start_ns &&
           event->correlation == trace->last_correlation && event->correlation != ID_ABSENT;
}

ALWAYS_INLINE bool event_add(Trace *trace, const TraceEvent *event) {
    if (is_redundant_flow(trace, event))
        return true;
    Track *track = track_of(trace, event);
    if (UNLIKELY(!track))
        return false;
    if (UNLIKELY(event->phase >= PHASE_PROCESS_NAME))
        return metadata_add(trace, track, event);
    if (event->kind < KIND_STEP)
        track->latest_ns = max_i64(track->latest_ns, event->start_ns + event->duration_ns);
    if (LIKELY(event->phase <= PHASE_BEGIN))
        return span_add(trace, track, event);
    switch (event->phase) {
    case PHASE_END:
        return end_add(trace, track, event);
    case PHASE_MEMORY:
        return allocation_add(trace, track, event);
    case PHASE_FLOW_START:
    case PHASE_FLOW_END:
        return flow_add(trace, event);
    case PHASE_TIME_ONLY:
        return true;
    default:
        return async_add(trace, track, event);
    }
}

Trace *trace_new(bool pytorch_rules, bool keep_events) {
    Trace *trace = calloc(1, sizeof *trace);
    Profile *profile = trace ? profile_new() : NULL;
    if (!profile) {
        free(trace);
        return NULL;
    }
    profile->pytorch_rules = pytorch_rules;
    profile->timeline.kept = keep_events;
    *trace = (Trace){.profile = profile,
                     .rules = profile_rules(profile),
                     .keep_events = keep_events,
                     .last_correlation = ID_ABSENT,
                     .rank = RANK_NONE};
    return trace;
}

bool trace_add(Trace *trace, const TraceEvent *events, size_t count) {
    bool many_names = trace->types.count > MANY_NAMES;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(many_names) && i + LOOK_AHEAD < count)
            type_prefetch(trace, &events[i + LOOK_AHEAD]);
        if (!event_add(trace, &events[i]))
            return false;
    }
    return true;
}

bool trace_settle(Trace *trace) {
    bool ok = pairs_match(trace);
    index_free(&trace->type_index);
    return ok && modules_assign(trace);
}

void trace_free(Trace *trace) {
    if (!trace)
        return;
    VEC_EACH (track, &trace->tracks) {
        vec_free(&track->spans);
        vec_free(&track->edges);
        vec_free(&track->allocations);
        vec_free(&track->autograd_calls);
        vec_free(&track->copies);
    }
    vec_free(&trace->types);
    vec_free(&trace->processes);
    vec_free(&trace->tracks);
    vec_free(&trace->records);
    vec_free(&trace->counter_samples);
    vec_free(&trace->counter_sums);
    vec_free(&trace->async_edges);
    vec_free(&trace->end_arguments);
    vec_free(&trace->named_owners);
    vec_free(&trace->waits);
    vec_free(&trace->flows);
    vec_free(&trace->allocator_peaks);
    vec_free(&trace->large_ids);
    index_free(&trace->type_index);
    index_free(&trace->variant_index);
    index_free(&trace->peak_index);
    index_free(&trace->process_index);
    index_free(&trace->track_index);
    index_free(&trace->large_id_index);
    arena_free(&trace->arena);
    profile_free(trace->profile);
    free(trace);
}

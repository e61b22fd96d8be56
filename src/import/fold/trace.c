/* Storing events by thread. */
#include "import/fold/trace.h"

#include <stdio.h>

#include "base/hash.h"
#include "import/fold/types.h"
#include "import/chrome/counters.h"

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

ALWAYS_INLINE bool party_intern(Trace *trace, Party party, PartyKey *key) {
    *key = (PartyKey){party.number, NAME_NONE};
    if (LIKELY(!party.text))
        return true;
    *key = (PartyKey){0, names_intern(&trace->profile->names, party.text, (size_t)party.number)};
    return key->text != NAME_NONE;
}

static bool party_same(PartyKey a, PartyKey b) {
    return a.number == b.number && a.text == b.text;
}

static uint64_t party_hash(PartyKey key) {
    return hash_pair((uint64_t)key.number, key.text);
}

static uint32_t group_find(Trace *trace, PartyKey pid) {
    uint64_t hash = hash_pair(party_hash(pid), 0);
    INDEX_EACH (position, &trace->group_index, hash)
        if (party_same(trace->groups.items[position].pid, pid))
            return position;
    uint32_t position = (uint32_t)trace->groups.count;
    Group group = {.pid = pid,
                   .name = pid.text == NAME_NONE ? NAME_EMPTY : pid.text,
                   .host = NAME_EMPTY,
                   .rank = RANK_NONE,
                   .process = UINT32_MAX,
                   .first_thread = UINT32_MAX};
    return vec_push(&trace->groups, group) && index_add(&trace->group_index, hash, position)
               ? position
               : INDEX_NONE;
}

static uint32_t track_find(Trace *trace, PartyKey pid, PartyKey tid) {
    uint64_t hash = hash_pair(party_hash(pid), party_hash(tid));
    INDEX_EACH (position, &trace->track_index, hash) {
        const Track *track = &trace->tracks.items[position];
        if (party_same(track->pid, pid) && party_same(track->tid, tid))
            return position;
    }
    uint32_t position = (uint32_t)trace->tracks.count;
    Track track = {.pid = pid,
                   .tid = tid,
                   .group = group_find(trace, pid),
                   .name = tid.text == NAME_NONE ? NAME_EMPTY : tid.text,
                   .thread = UINT32_MAX,
                   .latest_ns = INT64_MIN};
    return track.group != INDEX_NONE && vec_push(&trace->tracks, track) &&
                   index_add(&trace->track_index, hash, position)
               ? position
               : INDEX_NONE;
}

/* Also leaves its position in `last_track`. */
ALWAYS_INLINE Track *track_of(Trace *trace, const Event *event) {
    PartyKey pid, tid;
    if (!party_intern(trace, event->pid, &pid) || !party_intern(trace, event->tid, &tid))
        return NULL;
    if (trace->tracks.count) {
        Track *last = &trace->tracks.items[trace->last_track];
        if (party_same(last->tid, tid) && party_same(last->pid, pid))
            return last;
    }
    uint32_t position = track_find(trace, pid, tid);
    if (position == INDEX_NONE)
        return NULL;
    trace->last_track = position;
    return &trace->tracks.items[position];
}

static bool record_add(Trace *trace, const Event *event, uint32_t label) {
    Record record = {.start_ns = event->start_ns,
                     .duration_ns = event->duration_ns,
                     .amount = event->amount,
                     .label = label,
                     .track = trace->last_track,
                     .stream = event->stream,
                     .device = event->device};
    if (event->kind == KIND_COUNTER_RANGE) {
        record.amount = (int64_t)trace->readings.count;
        if (!readings_add(trace, event->detail))
            return false;
    } else if (event->kind == NODE_KERNEL && event->detail.length) {
        record.amount = (int64_t)trace->counter_sums.count;
        record.has_sums = true;
        if (!readings_add_sums(trace, event->detail))
            return false;
    }
    return link_find(trace, event->correlation, &record.correlation) &&
           link_find(trace, event->external_id, &record.external_id) &&
           vec_push(&trace->records, record);
}

static bool edge_add(Track *track, const Event *event, EdgeType type, size_t position) {
    Text name = event->name;
    uint32_t hash = name.length ? (uint32_t)hash_bytes(name.bytes, name.length) >> 3 | 1U << 29 : 0;
    return vec_push(&track->edges, (Edge){event->start_ns, (uint32_t)position, hash, type});
}

ALWAYS_INLINE bool span_add(Trace *trace, Track *track, const Event *event) {
    uint32_t label = label_find(trace, event);
    if (UNLIKELY(label == INDEX_NONE))
        return false;
    uint8_t kind = event->kind;
    EdgeType type = EDGE_SKIPPED;
    size_t position = 0;
    if (UNLIKELY(kind == KIND_SKIPPED || trace->labels.items[label].removed ||
                 (kind == KIND_OUT_OF_MEMORY && !trace->pytorch_rules))) {
        /* Only a B is kept, to meet its E. */
    } else if (kind <= NODE_MARK || kind == KIND_OUT_OF_MEMORY) {
        Link link;
        type = EDGE_SPAN;
        position = track->spans.count;
        if (!link_find(trace, kind == NODE_API ? event->correlation : event->external_id, &link) ||
            !vec_push(&track->spans,
                      (Span){event->start_ns, event->duration_ns, link, label, event->open, 0, 0}))
            return false;
    } else {
        type = EDGE_RECORD;
        position = trace->records.count;
        if (!record_add(trace, event, label))
            return false;
    }
    return event->phase == PHASE_COMPLETE || edge_add(track, event, type, position);
}

static bool end_add(Trace *trace, Track *track, const Event *event) {
    if (!event->has_arguments)
        return edge_add(track, event, EDGE_END, 0);
    EndArguments arguments = {event->amount, .shapes = INDEX_NONE, event->stream, event->device};
    if (event->detail.length && (arguments.shapes = label_with(trace, (Text){"", 0}, event->detail,
                                                               NODE_SCOPE)) == INDEX_NONE)
        return false;
    return link_find(trace, event->correlation, &arguments.correlation) &&
           link_find(trace, event->external_id, &arguments.external_id) &&
           vec_push(&trace->end_arguments, arguments) &&
           edge_add(track, event, EDGE_END, trace->end_arguments.count);
}

static bool async_add(Trace *trace, Track *track, const Event *event) {
    uint32_t label = label_find(trace, event);
    bool is_end = event->phase == PHASE_ASYNC_END;
    track->has_async |= !is_end;
    return label != INDEX_NONE &&
           vec_push(&trace->async_edges,
                    (AsyncEdge){hash_numbers((uint64_t)event->amount, track->group),
                                event->start_ns, trace->last_track, label, is_end, event->open});
}

/* An export brings its profile's warnings along. A profile has some dozens of kinds at most. */
static bool warning_add(Trace *trace, const Event *event) {
    Profile *profile = trace->profile;
    if (profile->warnings.count >= WARNING_KINDS_MAX)
        return profile_warn(profile, "invalid_event", 1,
                            "scopetab_warning event left out, being past the first %d kinds",
                            WARNING_KINDS_MAX);
    const char *code = arena_text(&trace->arena, event->name.bytes, event->name.length);
    return code && profile_warn(profile, code, (uint64_t)event->amount, "%.*s",
                                (int)event->detail.length, event->detail.bytes);
}

static bool metadata_add(Trace *trace, Track *track, const Event *event) {
    if (event->phase == PHASE_WARNING)
        return warning_add(trace, event);
    Group *group = &trace->groups.items[track->group];
    if (event->phase == PHASE_RANK) {
        group->rank = rank_checked(event->amount);
        return true;
    }
    NameId name = names_intern(&trace->profile->names, event->name.bytes, event->name.length);
    if (event->phase == PHASE_HOST_NAME)
        group->host = name;
    else if (name != NAME_EMPTY)
        *(event->phase == PHASE_THREAD_NAME ? &track->name : &group->name) = name;
    return name != NAME_NONE;
}

ALWAYS_INLINE bool event_add(Trace *trace, const Event *event) {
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
        return vec_push(&track->allocations, (Allocation){event->start_ns, event->amount,
                                                          trace->last_track, event->device});
    case PHASE_TIME_ONLY:
        return true;
    default:
        return async_add(trace, track, event);
    }
}

bool trace_add(Trace *trace, const Batch *batch) {
    bool many_names = trace->labels.count > MANY_NAMES;
    for (size_t i = 0; i < batch->events.count; i++) {
        if (UNLIKELY(many_names) && i + LOOK_AHEAD < batch->events.count)
            label_prefetch(trace, &batch->events.items[i + LOOK_AHEAD]);
        if (!event_add(trace, &batch->events.items[i]))
            return false;
    }
    return true;
}

void trace_free(Trace *trace) {
    VEC_EACH (track, &trace->tracks) {
        vec_free(&track->spans);
        vec_free(&track->edges);
        vec_free(&track->allocations);
    }
    vec_free(&trace->labels);
    vec_free(&trace->groups);
    vec_free(&trace->tracks);
    vec_free(&trace->records);
    vec_free(&trace->readings);
    vec_free(&trace->counter_sums);
    vec_free(&trace->async_edges);
    vec_free(&trace->end_arguments);
    vec_free(&trace->large_ids);
    index_free(&trace->label_index);
    index_free(&trace->group_index);
    index_free(&trace->track_index);
    index_free(&trace->large_id_index);
    arena_free(&trace->arena);
}

void finding_add(Finding *finding, uint32_t track, int64_t time_ns, NameId name) {
    if (!finding->count || time_ns < finding->time_ns)
        *finding = (Finding){finding->count, time_ns, track, name};
    finding->count++;
}

static const char *party_spell(const Trace *trace, PartyKey party, char digits[static 24]) {
    snprintf(digits, 24, "%lld", (long long)party.number);
    return party.text == NAME_NONE ? digits : profile_text(trace->profile, party.text);
}

bool finding_warn(const Finding *finding, const Trace *trace, const char *code, const char *text) {
    if (!finding->count)
        return true;
    const Track *track = &trace->tracks.items[finding->track];
    char pid[24], tid[24];
    unsigned long long size_ns =
        finding->time_ns < 0 ? 0 - (uint64_t)finding->time_ns : (uint64_t)finding->time_ns;
    const char *quote = finding->name ? "\"" : "";
    return profile_warn(trace->profile, code, finding->count,
                        "%s; first%s%s%.100s%s at ts %s%llu.%03llu, pid %.40s, tid %.40s", text,
                        finding->name ? " " : "", quote,
                        profile_text(trace->profile, finding->name), quote,
                        finding->time_ns < 0 ? "-" : "", size_ns / 1000, size_ns % 1000,
                        party_spell(trace, track->pid, pid), party_spell(trace, track->tid, tid));
}

/* Giving device work to the spans that launched it. */
#include "import/fold/folding.h"
#include "import/fold/sort.h"
#include "model/measure.h"

static bool claim_before(const Claim *a, const Claim *b) {
    return a->link < b->link;
}

SORT_DEFINE(claims_sort, Claim, claim_before)

Claim *claims_find(Claims *claims, Link link) {
    Claim *items = claims->list.items;
    size_t count = claims->list.count, low = claims->finger, high = low;
    /* Widens [low, high] until the first item that is not below the link lies in it. */
    for (size_t step = 1; low && items[low - 1].link >= link; step *= 2) {
        high = low - 1;
        low -= min_u64(step, low);
    }
    for (size_t step = 1; high < count && items[high].link < link; step *= 2) {
        low = high + 1;
        high = min_u64(high + step, count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].link < link)
            low = middle + 1;
        else
            high = middle;
    }
    claims->finger = low;
    return low < count && items[low].link == link ? &items[low] : NULL;
}

static bool claims_add(Claims *claims, Link link) {
    size_t count = claims->list.count;
    return (count && claims->list.items[count - 1].link == link) ||
           vec_push(&claims->list, (Claim){LAUNCH_UNKNOWN, link, NODE_NONE});
}

static bool kind_is_work(const Folding *folding, uint8_t kind) {
    return kind_is_device_work(kind) ||
           (folding->rules->waits_are_work && (kind == KIND_SYNC || kind == KIND_COUNTER_RANGE));
}

bool work_prepare(Folding *folding) {
    Trace *trace = folding->trace;
    bool any_external = false, any_both = false, any_differ = false, ok = true;
    VEC_EACH (record, &trace->records) {
        uint8_t kind = trace->types.items[record->type].kind;
        folding->has_counters |= kind == KIND_COUNTER_RANGE;
        if (!kind_is_work(folding, kind))
            continue;
        bool both = record->external_id && record->correlation;
        any_external |= record->external_id != LINK_NONE;
        any_both |= both;
        any_differ |= both && record->external_id != record->correlation;
        if (record->correlation)
            ok = ok && claims_add(&folding->by_correlation, record->correlation);
        /* Kineto writes 0 where it knows of no operator. */
        if (record->external_id > LINK_ZERO)
            ok = ok && claims_add(&folding->by_external_id, record->external_id);
    }
    VEC_EACH (wait, &trace->waits) {
        Link call = trace->records.items[wait->record].correlation;
        ok = ok && (!call || claims_add(&folding->by_correlation, call)) &&
             (!wait->recorded || claims_add(&folding->by_correlation, wait->recorded));
    }
    /* Some versions write the correlation into the external id, which then names no operator. */
    folding->ids_link = any_both ? any_differ : any_external;
    if (!folding->ids_link)
        vec_free(&folding->by_external_id.list);
    return ok &&
           claims_sort(folding->by_correlation.list.items, folding->by_correlation.list.count) &&
           claims_sort(folding->by_external_id.list.items, folding->by_external_id.list.count);
}

static Claim claim_of(Claims *claims, Link link) {
    const Claim *claim = link ? claims_find(claims, link) : NULL;
    return claim ? *claim : (Claim){LAUNCH_UNKNOWN, link, NODE_NONE};
}

static bool claim_owns(const Folding *folding, Claim claim) {
    return claim.owner != NODE_NONE &&
           folding->profile->nodes.items[claim.owner].key.kind != NODE_ROOT;
}

/* Its owner is a root if the launch lies under no span, and NODE_NONE if nothing claims it. */
ALWAYS_INLINE Claim work_claim(Folding *folding, const Record *record) {
    Claim launch = claim_of(&folding->by_correlation, record->correlation);
    bool launch_counts = !folding->rules->external_id_comes_first || !folding->ids_link;
    if (launch_counts && claim_owns(folding, launch))
        return launch;
    Claim by_id = claim_of(&folding->by_external_id, record->external_id);
    if (claim_owns(folding, by_id))
        return by_id;
    const Profile *profile = folding->profile;
    if (launch.owner != NODE_NONE)
        launch.owner = profile->threads.items[profile->nodes.items[launch.owner].thread].root;
    return launch;
}

/* The first thread with an API call, or else with an operator, or else of a real process: Kineto
 * puts its own overhead under pid -1. */
static uint32_t likely_launcher(const Profile *profile) {
    uint64_t best = UINT64_MAX;
    VEC_EACH (node, &profile->nodes) {
        bool real = profile->processes.items[profile->threads.items[node->thread].process].pid >= 0;
        uint64_t doubt = node->key.kind == NODE_API ? 0 : node->key.kind == NODE_OPERATOR ? 1 : 2;
        best = min_u64(best, (doubt + !real) << 32 | node->thread);
    }
    return (uint32_t)best;
}

static bool launchers_find(Folding *folding) {
    const Trace *trace = folding->trace;
    VEC_EACH (record, &trace->records) {
        while (folding->launchers.count <= record->device)
            if (!vec_push(&folding->launchers, UINT32_MAX))
                return false;
        if (!kind_is_work(folding, trace->types.items[record->type].kind))
            continue;
        NodeId owner = work_claim(folding, record).owner;
        uint32_t *thread = &folding->launchers.items[record->device];
        if (owner != NODE_NONE)
            *thread = min_u64(*thread, folding->profile->nodes.items[owner].thread);
    }
    folding->likely_launcher = likely_launcher(folding->profile);
    return true;
}

/* For work that nothing claims. Its pid names a process, unless it is just the device's number. */
static NodeId stray_root(Folding *folding, const Record *record) {
    const Trace *trace = folding->trace;
    const Profile *profile = folding->profile;
    if (!profile->threads.count)
        return fold_root(folding, record->track);
    if (!folding->launchers.count && !launchers_find(folding))
        return NODE_NONE;
    const TraceProcess *process =
        &trace->processes.items[trace->tracks.items[record->track].process];
    if (process->first_thread == UINT32_MAX && process->launcher != UINT32_MAX &&
        trace->processes.items[process->launcher].first_thread != UINT32_MAX)
        return profile->threads.items[trace->processes.items[process->launcher].first_thread].root;
    uint32_t thread = process->first_thread, launcher = folding->launchers.items[record->device];
    if (launcher != UINT32_MAX && (thread == UINT32_MAX || process->pid.number == record->device))
        thread = launcher;
    return profile->threads.items[thread == UINT32_MAX ? folding->likely_launcher : thread].root;
}

Claim work_owner(Folding *folding, const Record *record) {
    Claim claim = work_claim(folding, record);
    if (claim.owner == NODE_NONE)
        claim.owner = stray_root(folding, record);
    return claim;
}

static bool work_count(Folding *folding, const Record *record, NodeId id, int64_t moved_bytes) {
    if (moved_bytes) {
        NodeExtra *extra = node_extra(&folding->profile->nodes.items[id]);
        if (!extra)
            return false;
        extra->moved_bytes = add_i64(extra->moved_bytes, moved_bytes);
    }
    if (record->pageable &&
        !profile_add_measure(folding->profile, id, &measure_pageable, record->duration_ns))
        return false;
    return paths_add_call(&folding->paths, id, record->duration_ns, 0) &&
           (!folding->rules->first_seen_order ||
            order_note(folding, id, record->start_ns, record->duration_ns));
}

NodeId work_add(Folding *folding, const Record *record, Claim owner) {
    Profile *profile = folding->profile;
    const EventType *type = &folding->trace->types.items[record->type];
    NodeKind kind = type->kind < NODE_KINDS ? type->kind : NODE_KERNEL;
    NodeId id = paths_find(&folding->paths,
                           (NodeKey){owner.owner, type->name, .kind = kind,
                                     .device = kind_is_device_work(kind) ? record->device : 0});
    if (id == NODE_NONE)
        return NODE_NONE;
    int64_t moved_bytes = kind == NODE_COPY || kind == NODE_MEMSET ? record->amount : 0;
    if (!record->timeline_only && !work_count(folding, record, id, moved_bytes))
        return NODE_NONE;
    if (!folding->keep_events || !kind_is_device_work(kind) || record->figures_only)
        return id;
    WorkEvent event = {record->start_ns, record->duration_ns, owner.time_ns, moved_bytes, id,
                       record->stream};
    return vec_push(&profile->timeline.work, event) ? id : NODE_NONE;
}

/* A sync record has the correlation of the call that waited, and names the call that recorded the
 * event. The times of those calls are what the timeline keeps. */
static bool waits_keep(Folding *folding) {
    const Trace *trace = folding->trace;
    VEC_EACH (wait, &trace->waits) {
        const Record *record = &trace->records.items[wait->record];
        if (trace->types.items[record->type].kind != KIND_SYNC || !folding->profile->threads.count)
            continue;
        Claim call = claim_of(&folding->by_correlation, record->correlation);
        if (call.owner == NODE_NONE)
            call = (Claim){record->start_ns, LINK_NONE, stray_root(folding, record)};
        WaitEvent event = {.call_ns = call.time_ns,
                           .recorded_ns =
                               claim_of(&folding->by_correlation, wait->recorded).time_ns,
                           .node = call.owner,
                           .stream = record->stream,
                           .event_stream = wait->event_stream,
                           .device = record->device,
                           .kind = wait->kind};
        if (call.owner == NODE_NONE || !vec_push(&folding->profile->timeline.waits, event))
            return false;
    }
    return true;
}

bool work_attribute(Folding *folding) {
    const Trace *trace = folding->trace;
    VEC_EACH (record, &trace->records) {
        uint8_t kind = trace->types.items[record->type].kind;
        Claim owner;
        if (kind == NODE_DEVICE_ANNOTATION && folding->rules->keeps_device_annotations)
            owner = (Claim){LAUNCH_UNKNOWN, LINK_NONE, stray_root(folding, record)};
        else if (kind_is_work(folding, kind) && kind != KIND_COUNTER_RANGE)
            owner = work_owner(folding, record);
        else
            continue;
        NodeId node = work_add(folding, record, owner);
        if (node == NODE_NONE || (record->has_sums && !sums_attach(folding, record, node)))
            return false;
    }
    return waits_keep(folding);
}

/* The order of a fold's stages, and the processes, threads and sessions that it makes. */

#include "import/fold/folding.h"

#include "model/device_name.h"
#include "model/intervals.h"

static const Interval no_interval = {INT64_MAX, INT64_MIN};

typedef struct TrackOrder {
    uint32_t track;
    int64_t numbers[2];
    const char *texts[2];
} TrackOrder;

static void interval_widen(Interval *interval, int64_t start_ns, int64_t duration_ns) {
    interval->start_ns = min_i64(interval->start_ns, start_ns);
    interval->end_ns = max_i64(interval->end_ns, start_ns + duration_ns);
}

NodeId fold_root(Folding *folding, uint32_t position) {
    Trace *trace = folding->trace;
    Profile *profile = folding->profile;
    Track *track = &trace->tracks.items[position];
    TraceProcess *process = &trace->processes.items[track->process];
    if (process->in_profile == UINT32_MAX)
        process->in_profile = profile_add_process(
            profile, (Process){.name = process->name,
                               .host = process->host == NAME_EMPTY ? trace->host : process->host,
                               .pid = process->pid.number,
                               .rank = process->rank == RANK_NONE ? trace->rank : process->rank,
                               .life = no_interval});
    if (track->thread == UINT32_MAX)
        track->thread =
            profile_add_thread(profile, process->in_profile, track->tid.number, track->name);
    if (process->first_thread == UINT32_MAX)
        process->first_thread = track->thread;
    return track->thread == UINT32_MAX ? NODE_NONE : profile->threads.items[track->thread].root;
}

static int track_order_compare(const void *left, const void *right) {
    const TrackOrder *a = left, *b = right;
    int order = 0;
    for (int i = 0; i < 2 && !order; i++) {
        order = strcmp(a->texts[i], b->texts[i]);
        order = order ? order : COMPARE(a->numbers[i], b->numbers[i]);
    }
    return order ? order : COMPARE(a->track, b->track);
}

static const char *track_id_text(const Profile *profile, TrackKey key) {
    return key.text == NAME_NONE ? "" : profile_text(profile, key.text);
}

/* By pid and tid, so that the order of the file's events does not show in the threads'. */
static bool threads_add(Folding *folding) {
    Trace *trace = folding->trace;
    VEC(TrackOrder) order = {0};
    bool ok = true;
    VEC_EACH (track, &trace->tracks) {
        TrackOrder entry = {
            (uint32_t)(track - trace->tracks.items),
            {track->pid.number, track->tid.number},
            {track_id_text(trace->profile, track->pid), track_id_text(trace->profile, track->tid)}};
        if (track->spans.count || track->allocations.count || track->has_async)
            ok = ok && vec_push(&order, entry);
    }
    vec_sort(&order, track_order_compare);
    VEC_EACH (entry, &order)
        ok = ok && fold_root(folding, entry->track) != NODE_NONE;
    vec_free(&order);
    return ok;
}

static bool track_fold(Folding *folding, uint32_t position, Interval *wall) {
    Track *track = &folding->trace->tracks.items[position];
    if (track->thread == UINT32_MAX)
        return true;
    Interval extent = no_interval;
    VEC_EACH (span, &track->spans)
        interval_widen(&extent, span->start_ns, span->duration_ns);
    Profile *profile = folding->profile;
    Interval *life = &profile->processes.items[profile->threads.items[track->thread].process].life;
    for (int end = 0; end < 2 && track->spans.count; end++) {
        interval_widen(wall, end ? extent.end_ns : extent.start_ns, 0);
        interval_widen(life, end ? extent.end_ns : extent.start_ns, 0);
    }
    bool ok = nest_track(folding, position);
    vec_free(&track->spans);
    return ok;
}

static int step_compare(const void *left, const void *right) {
    const StepEvent *a = left, *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->number != b->number ? COMPARE(a->number, b->number)
                                  : COMPARE(a->start_ns, b->start_ns);
}

/* Spans of one process that bear the same number at the same time mark one step. */
static void steps_unite(Timeline *timeline) {
    vec_sort(&timeline->steps, step_compare);
    size_t kept = 0;
    VEC_EACH (step, &timeline->steps) {
        StepEvent *last = kept ? &timeline->steps.items[kept - 1] : NULL;
        if (last && last->process == step->process && last->number == step->number &&
            distance_i64(last->start_ns, step->start_ns) < max_i64(last->duration_ns, 1))
            last->duration_ns =
                max_i64(last->duration_ns,
                        distance_i64(last->start_ns, step->start_ns + step->duration_ns));
        else
            timeline->steps.items[kept++] = *step;
    }
    timeline->steps.count = kept;
}

static bool async_fold(Folding *folding, const Record *record) {
    NodeKey key = {.parent = fold_root(folding, record->track),
                   .name = folding->trace->types.items[record->type].name,
                   .kind = NODE_ASYNC};
    SpanEvent call = {record->start_ns, record->duration_ns, 0, paths_find(&folding->paths, key),
                      record->open ? SPAN_OPEN : 0};
    if (record->nested && !folding->rules->totals_count_recursion)
        call.flags |= SPAN_NESTED;
    return call.node != NODE_NONE && fold_call(folding, call);
}

static bool step_fold(Folding *folding, const Record *record) {
    const Trace *trace = folding->trace;
    uint32_t process =
        trace->processes.items[trace->tracks.items[record->track].process].in_profile;
    return !folding->keep_events || process == UINT32_MAX ||
           vec_push(&folding->profile->timeline.steps,
                    (StepEvent){record->start_ns, record->duration_ns, record->amount, process});
}

/* Folds sessions, steps and async spans, and widens the wall time by every other record. */
static bool records_fold(Folding *folding, Interval *wall) {
    bool ok = true;
    VEC_EACH (record, &folding->trace->records) {
        uint8_t kind = folding->trace->types.items[record->type].kind;
        if (kind == KIND_SESSION)
            ok = ok &&
                 vec_push(&folding->profile->sessions,
                          (Interval){record->start_ns, record->start_ns + record->duration_ns});
        else if (kind == KIND_STEP)
            ok = ok && step_fold(folding, record);
        else if (kind != KIND_SKIPPED)
            interval_widen(wall, record->start_ns, record->duration_ns);
        if (kind == NODE_ASYNC)
            ok = ok && async_fold(folding, record);
    }
    return ok;
}

/* Shortens an interval whose length would not fit in 64 bits. */
static Interval interval_fit(Interval interval) {
    return (Interval){interval.start_ns,
                      min_i64(interval.end_ns, add_i64(interval.start_ns, INT64_MAX))};
}

static bool sessions_settle(Profile *profile, Interval wall) {
    bool has_spans = wall.start_ns <= wall.end_ns;
    wall = has_spans ? interval_fit(wall) : (Interval){0, 0};
    VEC_EACH (process, &profile->processes)
        process->life =
            process->life.start_ns > process->life.end_ns ? wall : interval_fit(process->life);
    return profile_warn(profile, "no_spans",
                        !has_spans && !profile_has_warning(profile, "no_spans"),
                        "trace with no spans; was the profiler active while the work ran?") &&
           (profile->sessions.count || !has_spans || vec_push(&profile->sessions, wall));
}

static bool stages_run(Folding *folding) {
    Trace *trace = folding->trace;
    Profile *profile = folding->profile;
    Interval wall = no_interval;
    if (!trace_settle(trace) || !autograd_link(trace) || !threads_add(folding) ||
        !work_prepare(folding) || !memory_prepare(folding))
        return false;
    for (uint32_t i = 0; i < trace->tracks.count; i++)
        if (!track_fold(folding, i, &wall))
            return false;
    if (!work_attribute(folding) || !ranges_attach(folding) || !records_fold(folding, &wall) ||
        !memory_finish(folding))
        return false;
    steps_unite(&profile->timeline);
    /* A trace that scopetab exported already has this warning, for the same spans. */
    if (!profile_has_warning(profile, "overlap") &&
        !anomaly_warn(&folding->overlaps, trace, "overlap",
                      "span outlasted by one that began inside it"))
        return false;
    return sessions_settle(profile, wall);
}

Profile *trace_fold(Trace *trace) {
    Profile *profile = trace->profile;
    Folding folding = {.trace = trace,
                       .profile = profile,
                       .rules = trace->rules,
                       .keep_events = trace->keep_events,
                       .paths.profile = profile};
    bool ok = stages_run(&folding);
    ok = paths_finish(&folding.paths) && ok;
    ok = ok && (!trace->rules->first_seen_order || order_nodes(&folding));
    ok = ok && trace->device_name != NAME_NONE &&
         profile_add_device_name(profile, profile_text(profile, trace->device_name));
    vec_free(&folding.by_correlation.list);
    vec_free(&folding.by_external_id.list);
    vec_free(&folding.launches);
    vec_free(&folding.launchers);
    vec_free(&folding.levels);
    vec_free(&folding.first_calls);
    if (!ok)
        return NULL;
    trace->profile = NULL;
    return profile;
}

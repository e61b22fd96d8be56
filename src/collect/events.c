/* Reading the trees' chunks of events into the timeline. */
#include "collect/collector.h"

#include <string.h>

#include "model/recording_quality.h"

/* Whether an event that ended then is inside a timeline that --keep-last has cut. */
static bool is_kept(const Collector *collector, uint64_t ticks) {
    return !collector->events_from ||
           (ticks >= collector->events_from && ticks <= collector->events_until);
}

static bool span_add(Collector *collector, NodeReading *reading, uint64_t end, uint64_t duration,
                     uint32_t flags) {
    if (collector->events_from) /* its children from before then are gone */
        duration = min_u64(duration, end - min_u64(end, collector->events_from));
    /* Converting both ends, and not the duration, keeps children inside their parents. */
    int64_t start_ns = collector_time_ns(collector, end - duration);
    int64_t duration_ns = max_i64(collector_time_ns(collector, end) - start_ns, 0);
    bool takes_time = reading->style < STYLE_MARK;
    SpanEvent span = {start_ns, duration_ns,
                      takes_time ? max_i64(duration_ns - reading->event_children_ns, 0) : 0,
                      reading->id, flags};
    reading->event_children_ns = 0;
    NodeReading *parent = &collector->readings[reading->parent];
    if (parent->open)
        parent->end = max_u64(parent->end, end);
    if (takes_time)
        parent->event_children_ns = add_i64(parent->event_children_ns, duration_ns);
    return vec_push(&collector->profile->timeline.spans, span);
}

static bool ended_span_add(Collector *collector, NodeReading *reading, uint64_t end,
                           uint64_t duration) {
    if (reading->style >= STYLE_KERNEL) {
        collector->damaged++;
        return true;
    }
    /* A snapshot reads events after nodes, and leaves out the calls that ended in between. With its
     * first events gone, only the call that it saw open tells which those are. */
    bool seen_open = collector->events_from && reading->start && end - duration >= reading->start;
    if (reading->event_calls == reading->calls || seen_open || !is_kept(collector, end))
        return true;
    if (!span_add(collector, reading, end, duration, 0))
        return false;
    const Timeline *timeline = &collector->profile->timeline;
    int64_t duration_ns = timeline->spans.items[timeline->spans.count - 1].duration_ns;
    reading->event_calls++;
    reading->event_total_ns = min_i64(reading->event_total_ns + duration_ns, COLLECT_MAX_NS);
    collector->end = max_u64(collector->end, end);
    return !reading->timing.count || timing_add(&reading->event_timing, duration_ns);
}

/* A piece is a span that is no call of its own, like an operator's second dispatch. */
static bool piece_add(Collector *collector, NodeReading *reading, const uint64_t *words) {
    return reading->style >= STYLE_MARK || !is_kept(collector, words[0]) ||
           span_add(collector, reading, words[0], words[1], SPAN_REDISPATCHED);
}

static bool work_add(Collector *collector, NodeReading *reading, uint32_t stream,
                     const uint64_t *words) {
    const Spool *spool = collector->spool;
    if (reading->style < STYLE_KERNEL || reading->style > STYLE_MEMSET ||
        reading->event_calls == reading->calls)
        return true;
    reading->event_calls++;
    int64_t since_ns = (int64_t)(words[0] - spool->start.raw_ns);
    WorkEvent work = {spool->epoch_ns + max_i64(-COLLECT_MAX_NS, min_i64(since_ns, COLLECT_MAX_NS)),
                      (int64_t)min_u64(words[1], COLLECT_MAX_NS),
                      words[2] ? collector_time_ns(collector, words[2]) : LAUNCH_UNKNOWN,
                      (int64_t)words[3],
                      reading->id,
                      stream};
    int64_t from_ns = collector->profile->processes.items[0].events_from_ns;
    return (from_ns && work.start_ns + work.duration_ns < from_ns) ||
           vec_push(&collector->profile->timeline.work, work);
}

static bool memory_add(Collector *collector, const NodeReading *reading, uint64_t space,
                       const uint64_t *words) {
    MemoryEvent change = {collector_time_ns(collector, words[0]), (int64_t)words[1], reading->id,
                          space != 0};
    return (reading->style >= STYLE_MARK && reading->style != STYLE_ROOT) ||
           !is_kept(collector, words[0]) || vec_push(&collector->profile->timeline.memory, change);
}

bool event_words_read(Collector *collector, const uint64_t *chunk, size_t count,
                      uint64_t *last_end) {
    static const uint8_t further_words[16] = {
        [EVENT_SPAN] = 1,  [EVENT_LONG] = 2, [EVENT_WORK] = 4, [EVENT_MEMORY] = 2,
        [EVENT_PIECE] = 2, [EVENT_WAIT] = 3, [EVENT_STEP] = 1};
    bool ok = true;
    uint64_t first;
    for (size_t at = 0; ok && at < count && (first = ACQUIRE(chunk[at])); at++) {
        bool is_short = first & EVENT_SHORT;
        unsigned kind = first >> 60,
                 shift = is_short ? EVENT_DURATION_BITS + EVENT_GAP_BITS : EVENT_SMALL_BITS;
        uint64_t number = first >> shift & ((1U << SPOOL_NODE_BITS) - 1);
        uint64_t small = first & ((UINT64_C(1) << shift) - 1), duration = 0;
        const uint64_t *words = chunk + at + 1;
        at += further_words[kind];
        if (at >= count || (!is_short && !further_words[kind])) {
            collector->damaged++;
            break;
        }
        if (is_short) {
            *last_end += small & ((1U << EVENT_GAP_BITS) - 1);
            duration = small >> EVENT_GAP_BITS;
        } else if (kind == EVENT_SPAN || kind == EVENT_LONG) {
            *last_end = words[0];
            duration = kind == EVENT_SPAN ? small : words[1];
        }
        NodeReading *reading = number < collector->count ? &collector->readings[number] : NULL;
        if (!reading || !reading->node || (reading->id == NODE_NONE && kind != EVENT_WAIT))
            continue; /* a node that is newer than the snapshot */
        if (kind == EVENT_WAIT && !is_kept(collector, words[0]))
            continue;
        ok = kind == EVENT_WAIT     ? wait_read(collector, (uint32_t)small, words)
             : kind == EVENT_STEP   ? numbered_step_add(collector, words[0])
             : kind == EVENT_WORK   ? work_add(collector, reading, (uint32_t)small, words)
             : kind == EVENT_MEMORY ? memory_add(collector, reading, small, words)
             : kind == EVENT_PIECE  ? piece_add(collector, reading, words)
                                    : ended_span_add(collector, reading, *last_end, duration);
    }
    return ok;
}

static bool tree_events_read(Collector *collector, const SpoolTree *tree) {
    uint64_t last_end = 0;
    const SpoolChunk *before = NULL, *pointer = ACQUIRE(tree->first_chunk), *chunk;
    /* Chunks are handed out in address order, so this also ends a damaged list that loops. */
    while (
        (uintptr_t)pointer > (uintptr_t)before &&
        (chunk = collector_at(collector, pointer, sizeof *chunk)) &&
        collector_at(collector, pointer, sizeof *chunk + min_u64(chunk->count, UINT32_MAX) * 8) &&
        chunk->count <= UINT32_MAX) {
        before = pointer;
        /* Read first: a chunk that has a successor no longer changes. */
        pointer = ACQUIRE(chunk->next);
        if (!event_words_read(collector, chunk->words, chunk->count, &last_end))
            return false;
    }
    return true;
}

/* Notes from when on the timeline lacks events, if it does. */
static bool timeline_end_note(Collector *collector) {
    const Spool *spool = collector->spool;
    Profile *profile = collector->profile;
    uint64_t full = LOAD(spool->timeline_full), work_ns = LOAD(spool->timeline_lost_work_ns);
    if (!full || !profile->threads.count)
        return true;
    int64_t full_ns = collector_time_ns(collector, full);
    if (work_ns)
        full_ns = min_i64(full_ns, spool->epoch_ns +
                                       max_i64(0, min_i64((int64_t)(work_ns - spool->start.raw_ns),
                                                          COLLECT_MAX_NS)));
    return profile_add_measure(profile, profile->threads.items[0].root, &measure_timeline_full,
                               full_ns);
}

static int step_compare(const void *a, const void *b) {
    return COMPARE(((const StepEvent *)a)->start_ns, ((const StepEvent *)b)->start_ns);
}

/* Step marks are the borders. What follows the last is a step only if a scope begins in it. */
static bool steps_derive(Collector *collector) {
    Profile *profile = collector->profile;
    Timeline *timeline = &profile->timeline;
    if (timeline->steps.count) { /* numbered ones, which have borders of their own */
        vec_sort(&timeline->steps, step_compare);
        return true;
    }
    bool *is_step = calloc(profile->nodes.count + 1, sizeof *is_step);
    bool ok =
        is_step && vec_push(&timeline->steps, (StepEvent){.start_ns = collector->spool->epoch_ns});
    uint64_t marks = 0;
    for (uint32_t i = 0; ok && i < collector->count; i++) {
        if (collector->readings[i].node && collector->readings[i].style == STYLE_STEP) {
            is_step[collector->readings[i].id] = true;
            marks += collector->readings[i].calls;
        }
    }
    int64_t last_begin_ns = INT64_MIN;
    VEC_EACH (span, &timeline->spans) {
        if (ok && is_step[span->node])
            ok = vec_push(&timeline->steps, (StepEvent){.start_ns = span->start_ns});
        else
            last_begin_ns = max_i64(last_begin_ns, span->start_ns);
    }
    free(is_step);
    if (!ok)
        return false;
    vec_sort(&timeline->steps, step_compare);
    size_t count = timeline->steps.count;
    StepEvent *steps = timeline->steps.items;
    uint64_t marks_gone = collector->events_from ? marks - min_u64(marks, count - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        int64_t end_ns =
            i + 1 < count ? steps[i + 1].start_ns : collector_time_ns(collector, collector->end);
        steps[i].duration_ns = max_i64(end_ns - steps[i].start_ns, 0);
        steps[i].number = (int64_t)(marks_gone + i);
    }
    /* Past the timeline's cap, the marks that would end the last step are missing. */
    bool cut = false;
    VEC_EACH (tree, &collector->trees)
        cut |= LOAD((*tree)->incidents[INCIDENT_TIMELINE_CAP].count) != 0;
    /* What follows the last Optimizer.step, such as saving the model, is no step of training. */
    bool implied = steps_are_implied(collector);
    timeline->steps.count -=
        count == 1 || cut || implied || last_begin_ns < steps[count - 1].start_ns;
    /* One thread may have had room for its marks after another had none for its scopes. */
    int64_t full_ns = timeline_full_ns(profile, 0);
    while (timeline->steps.count && steps[timeline->steps.count - 1].start_ns +
                                            steps[timeline->steps.count - 1].duration_ns >
                                        full_ns)
        timeline->steps.count--;
    /* Under --keep-last, the first step began before the timeline does. */
    if (collector->events_from && timeline->steps.count)
        memmove(steps, steps + 1, --timeline->steps.count * sizeof *steps);
    return true;
}

bool events_collect(Collector *collector) {
    collector->profile->timeline.kept = true;
    if (!ring_collect(collector))
        return false;
    VEC_EACH (tree, &collector->trees)
        if (!tree_events_read(collector, *tree))
            return false;
    for (uint32_t i = collector->count; i-- > 0;) {
        NodeReading *reading = &collector->readings[i];
        if (reading->open && !collector->source->running)
            reading->end = collector->end;
        uint64_t end = max_u64(reading->end, reading->start);
        if (reading->node && reading->start &&
            !span_add(collector, reading, end, end - reading->start, reading->open ? SPAN_OPEN : 0))
            return false;
    }
    return waits_join(collector) && timeline_end_note(collector) && steps_derive(collector);
}

/* Takes each wait from its sync record where there is one, and else from the call's name and time.
 */
#include "analyse/timeline/host_waits.h"

#include <string.h>

#include "analyse/calls.h"

/* CUDA queues about a thousand launches, and then makes the next one wait. A launch is taken to
 * have done so if it was several times slower than usual while half as many were outstanding. */
enum { FULL_QUEUE_LAUNCHES = 500, BLOCKED_LAUNCH_NS = 50000 };

typedef struct SyncRecord {
    uint32_t thread;
    const WaitEvent *event;
} SyncRecord;

typedef struct WaitSearch {
    const LoopSurvey *survey;
    const Streams *streams;
    VEC(SyncRecord) records; /* of waits by the host, by thread and time */
} WaitSearch;

static int record_compare(const void *left, const void *right) {
    const SyncRecord *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->event->call_ns, b->event->call_ns);
}

static int wait_compare(const void *left, const void *right) {
    const HostWait *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->call.start_ns, b->call.start_ns);
}

/* The record that was made inside the call, or NULL. */
static const WaitEvent *record_find(const WaitSearch *search, const HostWait *wait) {
    SyncRecord key = {wait->thread, &(WaitEvent){.call_ns = wait->call.start_ns}};
    size_t low = 0, high = search->records.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (record_compare(&search->records.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const SyncRecord *found = low < search->records.count ? &search->records.items[low] : NULL;
    return found && found->thread == wait->thread && found->event->call_ns < wait->call.end_ns
               ? found->event
               : NULL;
}

static const QueuedWork *record_awaited(const Streams *streams, const WaitEvent *event) {
    if (event->kind == WAIT_HOST_FOR_EVENT)
        return stream_reached(streams_find(streams, event->device, event->event_stream),
                              event->recorded_ns);
    if (event->kind == WAIT_HOST_FOR_STREAM)
        return stream_reached(streams_find(streams, event->device, event->stream), event->call_ns);
    const QueuedWork *last = NULL;
    VEC_EACH (stream, &streams->list)
        if (stream->device == event->device)
            last = queued_later(last, stream_reached(stream, event->call_ns));
    return last;
}

/* Of the work that was launched before the call, that which ended last by the call's end. A call
 * that `drains` a stream cannot have waited for one that still had such work to do. */
static const QueuedWork *last_to_end(const Streams *streams, Interval call, bool drains) {
    const QueuedWork *last = NULL, *overdue = NULL;
    VEC_EACH (stream, &streams->list) {
        const QueuedWork *ended = stream_last(stream, call.start_ns, call.end_ns);
        const QueuedWork *queued = stream_last(stream, call.start_ns, INT64_MAX);
        if (!drains || ended == queued)
            last = queued_later(last, ended);
        else if (queued_end_ns(queued) <= add_i64(call.end_ns, CLOCK_SLACK_NS))
            overdue = queued_later(overdue, queued);
    }
    return queued_end_ns(last) > call.start_ns ? last : overdue;
}

/* The copy that the call itself launched, if the call is one that waits for its copy: any but
 * cudaMemcpyAsync, and that too with pageable memory. */
static const QueuedWork *own_copy(const WaitSearch *search, const HostWait *wait) {
    bool returns_early = strstr(survey_node_name(search->survey, wait->node), "Async");
    VEC_EACH (stream, &search->streams->list) {
        const QueuedWork *work =
            stream_last(stream, wait->call.end_ns - 1, add_i64(wait->call.end_ns, CLOCK_SLACK_NS));
        if (work && work->event->launch_ns >= wait->call.start_ns &&
            survey_node_thread(search->survey, work->event->node) == wait->thread &&
            (!returns_early || survey_node_is(search->survey, work->event->node, ROLE_PAGEABLE)))
            return work;
    }
    return NULL;
}

static bool queue_was_full(const Streams *streams, int64_t time_ns) {
    ptrdiff_t outstanding = 0;
    VEC_EACH (stream, &streams->list) {
        const QueuedWork *queued = stream_last(stream, time_ns, INT64_MAX);
        const QueuedWork *ended = stream_last(stream, time_ns, time_ns);
        if (queued)
            outstanding += queued + 1 - (ended ? ended + 1 : stream->first);
    }
    return outstanding >= FULL_QUEUE_LAUNCHES;
}

static void call_resolve(const WaitSearch *search, HostWait *wait) {
    const LoopSurvey *survey = search->survey;
    if (survey_node_is(survey, wait->node, ROLES_SYNC)) {
        const WaitEvent *record = record_find(search, wait);
        wait->awaited = record ? record_awaited(search->streams, record) : NULL;
        /* A record that leads to no work, or to work that outlasts the call, is of no use. */
        if (wait->awaited &&
            queued_end_ns(wait->awaited) <= add_i64(wait->call.end_ns, CLOCK_SLACK_NS))
            return;
        wait->evidence = WAIT_INFERRED;
        wait->awaited = last_to_end(search->streams, wait->call,
                                    !survey_node_is(survey, wait->node, ROLE_EVENT_SYNC));
        return;
    }
    if (survey_node_is(survey, wait->node, ROLE_MEMCPY))
        wait->awaited = own_copy(search, wait);
    if (!wait->awaited && interval_ns(wait->call) >= BLOCKED_LAUNCH_NS &&
        queue_was_full(search->streams, wait->call.start_ns)) {
        wait->evidence = WAIT_QUEUE_FULL;
        wait->awaited = last_to_end(search->streams, wait->call, false);
    }
}

static bool records_list(WaitSearch *search, const ProcessSurvey *process) {
    VEC_EACH (at, &process->waits) {
        const WaitEvent *event = &search->survey->profile->timeline.waits.items[*at];
        bool names_work =
            event->kind != WAIT_HOST_FOR_EVENT || event->recorded_ns != LAUNCH_UNKNOWN;
        if (event->kind != WAIT_STREAM_FOR_EVENT && names_work &&
            !vec_push(&search->records,
                      (SyncRecord){survey_node_thread(search->survey, event->node), event}))
            return false;
    }
    vec_sort(&search->records, record_compare);
    return true;
}

static bool wait_keep(HostWaits *waits, const HostWait *wait) {
    return queued_end_ns(wait->awaited) <= wait->call.start_ns || vec_push(waits, *wait);
}

bool host_waits_build(HostWaits *waits, const LoopSurvey *survey, uint32_t process,
                      const Streams *streams) {
    const ProcessSurvey *own = &survey->processes[process];
    WaitSearch search = {.survey = survey, .streams = streams};
    bool ok = records_list(&search, own);
    for (size_t i = 0; ok && streams->work.count && i < own->spans.count; i++) {
        const SpanEvent *span = &survey->profile->timeline.spans.items[own->spans.items[i]];
        if (!survey_node_is(survey, span->node, ROLES_SYNC | ROLE_MEMCPY | ROLE_LAUNCH) ||
            !survey_node_is(survey, span->node, ROLE_API) || !span->duration_ns)
            continue;
        HostWait wait = {span_time(span), NULL, span->node, survey_node_thread(survey, span->node),
                         WAIT_RECORDED};
        call_resolve(&search, &wait);
        ok = wait_keep(waits, &wait);
    }
    /* Where the runtime's calls were not recorded, a wait is taken to end with its work. */
    for (size_t i = 0; ok && !(own->roles & ROLE_API) && i < search.records.count; i++) {
        const SyncRecord *record = &search.records.items[i];
        const QueuedWork *awaited = record_awaited(streams, record->event);
        ok = wait_keep(waits, &(HostWait){{record->event->call_ns, queued_end_ns(awaited)},
                                          awaited,
                                          record->event->node,
                                          record->thread,
                                          WAIT_RECORDED});
    }
    vec_free(&search.records);
    vec_sort(waits, wait_compare);
    return ok;
}

const HostWait *host_waits_before(const HostWaits *waits, uint32_t thread, int64_t time_ns) {
    HostWait key = {.call.start_ns = time_ns, .thread = thread};
    size_t low = 0, high = waits->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wait_compare(&waits->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && waits->items[low - 1].thread == thread ? &waits->items[low - 1] : NULL;
}

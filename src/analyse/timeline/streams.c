/* Orders work by stream, and resolves each event that a stream waited for to the work behind it. */
#include "analyse/timeline/streams.h"

static int work_compare(const void *left, const void *right) {
    const QueuedWork *a = left, *b = right;
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    if (a->event->stream != b->event->stream)
        return COMPARE(a->event->stream, b->event->stream);
    if (a->event->start_ns != b->event->start_ns)
        return COMPARE(a->event->start_ns, b->event->start_ns);
    return a->event->duration_ns != b->event->duration_ns
               ? COMPARE(a->event->duration_ns, b->event->duration_ns)
               : COMPARE(a->event, b->event);
}

static int stream_compare(const void *left, const void *right) {
    const Stream *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->id, b->id);
}

static int wait_compare(const void *left, const void *right) {
    const WaitEvent *a = ((const StreamWait *)left)->event, *b = ((const StreamWait *)right)->event;
    return a->call_ns != b->call_ns ? COMPARE(a->call_ns, b->call_ns) : COMPARE(a, b);
}

static Stream *stream_exact(const Streams *streams, uint32_t device, uint32_t id) {
    Stream key = {.device = device, .id = id};
    return streams->list.count
               ? bsearch(&key, streams->list.items, streams->list.count, sizeof key, stream_compare)
               : NULL;
}

const Stream *streams_find(const Streams *streams, uint32_t device, uint32_t id) {
    const Stream *found = stream_exact(streams, device, id);
    for (size_t at = 0; !found && at < streams->list.count; at++)
        found = streams->list.items[at].id == id ? &streams->list.items[at] : NULL;
    return found;
}

const QueuedWork *stream_last(const Stream *stream, int64_t launched_ns, int64_t ended_ns) {
    const QueuedWork *low = stream->first, *high = stream->end;
    while (low != high) {
        const QueuedWork *middle = low + (high - low) / 2;
        if (middle->queued_ns <= launched_ns && queued_end_ns(middle) <= ended_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low == stream->first ? NULL : low - 1;
}

const QueuedWork *stream_awaited(const Stream *stream, int64_t time_ns) {
    size_t low = 0, high = stream->waits.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stream->waits.items[middle].event->call_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? stream->waits.items[low - 1].awaited : NULL;
}

const QueuedWork *stream_reached(const Stream *stream, int64_t time_ns) {
    if (!stream)
        return NULL;
    return queued_later(stream_last(stream, time_ns, INT64_MAX), stream_awaited(stream, time_ns));
}

static bool work_order(Streams *streams, const LoopSurvey *survey, const ProcessSurvey *process) {
    const Profile *profile = survey->profile;
    if (!vec_reserve(&streams->work, process->work.count))
        return false;
    VEC_EACH (at, &process->work) {
        const WorkEvent *event = &profile->timeline.work.items[*at];
        uint32_t device = profile->nodes.items[event->node].key.device;
        if (!vec_push(&streams->work, (QueuedWork){event, event->launch_ns, device}))
            return false;
    }
    vec_sort(&streams->work, work_compare);
    Stream *last = NULL;
    VEC_EACH (work, &streams->work) {
        if (last && last->device == work->device && last->id == work->event->stream) {
            work->queued_ns = max_i64(work->queued_ns, work[-1].queued_ns);
            last->end = work + 1;
            continue;
        }
        if (!vec_push(&streams->list,
                      (Stream){work->device, work->event->stream, work, work + 1, .waits = {0}}))
            return false;
        last = &streams->list.items[streams->list.count - 1];
    }
    return true;
}

static bool wait_add(Streams *streams, const WaitEvent *event) {
    if (!stream_exact(streams, event->device, event->stream)) {
        if (!vec_push(&streams->list, (Stream){.device = event->device, .id = event->stream}))
            return false;
        vec_sort(&streams->list, stream_compare);
    }
    Stream *stream = stream_exact(streams, event->device, event->stream);
    if (!stream)
        return false;
    const Stream *source = streams_find(streams, event->device, event->event_stream);
    const QueuedWork *awaited = queued_later(stream_awaited(stream, event->call_ns),
                                             stream_reached(source, event->recorded_ns));
    return vec_push(&stream->waits, (StreamWait){event, awaited});
}

/* In the order of the calls, so that an event stands for what its own stream waits for, too. */
static bool waits_resolve(Streams *streams, const LoopSurvey *survey,
                          const ProcessSurvey *process) {
    VEC(StreamWait) waits = {0};
    bool ok = true;
    VEC_EACH (at, &process->waits) {
        const WaitEvent *event = &survey->profile->timeline.waits.items[*at];
        if (event->kind == WAIT_STREAM_FOR_EVENT && event->recorded_ns != LAUNCH_UNKNOWN)
            ok = ok && vec_push(&waits, (StreamWait){event, NULL});
    }
    vec_sort(&waits, wait_compare);
    VEC_EACH (wait, &waits)
        ok = ok && wait_add(streams, wait->event);
    streams->has_event_links = waits.count;
    vec_free(&waits);
    return ok;
}

bool streams_build(Streams *streams, const LoopSurvey *survey, uint32_t process) {
    *streams = (Streams){0};
    return work_order(streams, survey, &survey->processes[process]) &&
           waits_resolve(streams, survey, &survey->processes[process]);
}

void streams_free(Streams *streams) {
    VEC_EACH (stream, &streams->list)
        vec_free(&stream->waits);
    vec_free(&streams->list);
    vec_free(&streams->work);
}

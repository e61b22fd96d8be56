/* CUPTI gives the time 0 to a record that it could not time, and Kineto passes that on. Such a
 * record would stretch the timeline back to the clock's start, which may be years. But many traces
 * really do begin at 0, so the other events decide. */
#include "import/fold/anomaly.h"
#include "import/fold/types.h"
#include "import/writers/stages.h"

enum { FAR_NS = 1000000000 };

static void extent_add(Interval *extent, int64_t start_ns, int64_t duration_ns) {
    extent->start_ns = min_i64(extent->start_ns, start_ns);
    extent->end_ns = max_i64(extent->end_ns, start_ns + duration_ns);
}

static bool is_device_record(const Trace *trace, const Record *record) {
    uint8_t kind = trace->types.items[record->type].kind;
    return kind_is_device_work(kind) || kind == KIND_SYNC || kind == NODE_DEVICE_ANNOTATION;
}

static bool span_is_suspect(const Trace *trace, const Span *span) {
    return !span->start_ns &&
           (!span->duration_ns || trace->types.items[span->type].kind == NODE_API);
}

/* Of all that is surely timed. */
static Interval timed_extent(const Trace *trace) {
    Interval extent = {INT64_MAX, INT64_MIN};
    VEC_EACH (track, &trace->tracks)
        VEC_EACH (span, &track->spans)
            if (!span_is_suspect(trace, span))
                extent_add(&extent, span->start_ns, span->duration_ns);
    VEC_EACH (record, &trace->records)
        if (trace->types.items[record->type].kind < KIND_STEP &&
            (record->start_ns || !is_device_record(trace, record)))
            extent_add(&extent, record->start_ns, record->duration_ns);
    return extent;
}

static void spans_drop(Trace *trace, uint32_t position, Anomaly *dropped) {
    Track *track = &trace->tracks.items[position];
    size_t kept = 0;
    VEC_EACH (span, &track->spans) {
        if (span_is_suspect(trace, span))
            anomaly_add(dropped, position, 0, trace->types.items[span->type].name);
        else
            track->spans.items[kept++] = *span;
    }
    track->spans.count = kept;
}

bool untimed_drop(Trace *trace) {
    if (!trace->has_time_zero || trace->is_own_export)
        return true;
    Interval timed = timed_extent(trace);
    if (timed.start_ns <= 0 || timed.start_ns > timed.end_ns)
        return true;
    /* The rest of the trace starts later than a second, and later than its own length. */
    bool is_far = timed.start_ns > max_i64(FAR_NS, timed.end_ns - timed.start_ns);
    Anomaly dropped = {0};
    VEC_EACH (record, &trace->records) {
        if (record->start_ns || !is_device_record(trace, record) ||
            (record->duration_ns && !is_far))
            continue;
        anomaly_add(&dropped, record->track, 0, trace->types.items[record->type].name);
        if (!record_skip(trace, record))
            return false;
    }
    for (uint32_t i = 0; is_far && i < trace->tracks.count; i++)
        spans_drop(trace, i, &dropped);
    return anomaly_warn(&dropped, trace, "untimed_event",
                        "event left out: it has the time 0, so it was never timed");
}

/* Finds the steps of a process, or something to stand for them, and leaves out those that say
 * nothing about the rest: the warm-up, and what follows the last whole step. */
#include "analyse/calls.h"
#include "analyse/findings/gather.h"
#include "base/median.h"

static bool step_add(Gathering *gathering, Interval time, int64_t number) {
    StepEvent event = {time.start_ns, interval_ns(time), number, gathering->process};
    return vec_push(&gathering->steps, (StepTime){.event = event});
}

/* The first call only starts the first step, since the trace may begin anywhere before it. */
static bool optimizer_steps_add(Gathering *gathering) {
    VEC(int64_t) ends_ns = {0};
    bool ok = true;
    VEC_EACH (at, &gathering->own->spans) {
        const SpanEvent *span = &gathering->survey->profile->timeline.spans.items[*at];
        if (survey_node_is(gathering->survey, span->node, ROLE_OPTIMIZER) &&
            survey_node_thread(gathering->survey, span->node) == gathering->own->stepper)
            ok = ok && vec_push(&ends_ns, span_time(span).end_ns);
    }
    vec_sort(&ends_ns, compare_i64);
    for (size_t at = 1; ok && at < ends_ns.count; at++)
        ok = step_add(gathering, (Interval){ends_ns.items[at - 1], ends_ns.items[at]}, (int64_t)at);
    vec_free(&ends_ns);
    return ok;
}

/* With a device, the time before the first batch or launch and after the last work is the program's
 * start and end, which no change to its loop would shorten. */
static Interval active_time(const Gathering *gathering) {
    const Timeline *timeline = &gathering->survey->profile->timeline;
    if (!gathering->own->work.count)
        return gathering->own->extent;
    Interval time = {INT64_MAX, INT64_MIN};
    VEC_EACH (at, &gathering->own->work) {
        time.start_ns = min_i64(time.start_ns, work_origin_ns(&timeline->work.items[*at]));
        time.end_ns = max_i64(time.end_ns, work_time(&timeline->work.items[*at]).end_ns);
    }
    VEC_EACH (at, &gathering->own->spans)
        if (survey_node_is(gathering->survey, timeline->spans.items[*at].node, ROLE_LOADER))
            time.start_ns = min_i64(time.start_ns, timeline->spans.items[*at].start_ns);
    return time;
}

/* A recording's last step may be ended by the program's exit, and not by a mark. */
static bool is_unmarked(const Gathering *gathering, const StepEvent *last) {
    bool any_mark = false;
    VEC_EACH (at, &gathering->own->spans) {
        const SpanEvent *span = &gathering->survey->profile->timeline.spans.items[*at];
        if (!survey_node_is(gathering->survey, span->node, ROLE_STEP) || span->duration_ns)
            continue;
        if (span->start_ns > last->start_ns)
            return false;
        any_mark = true;
    }
    return any_mark;
}

/* The median duration of the steps from `first` to before `end`; -1 when memory runs out. */
static int64_t median_ns(const StepTimes *steps, size_t first, size_t end) {
    int64_t *durations_ns = calloc(end - first + 1, sizeof *durations_ns);
    if (!durations_ns)
        return -1;
    for (size_t at = first; at < end; at++)
        durations_ns[at - first] = steps->items[at].event.duration_ns;
    int64_t middle_ns = median_i64(durations_ns, end - first);
    free(durations_ns);
    return middle_ns;
}

static bool edges_leave_out(Gathering *gathering) {
    StepTimes *steps = &gathering->steps;
    size_t first = 0, end = steps->count;
    if (end > 1) {
        /* PyTorch's profiler opens a step that its stop ends at once. */
        StepTime *last = &steps->items[end - 1];
        if (last->event.duration_ns < median_ns(steps, 0, end - 1) / 10 ||
            is_unmarked(gathering, &last->event))
            steps->items[--end].outlier = -1;
    }
    if (end > 1 && steps->items[0].event.duration_ns / 3 > median_ns(steps, 1, end) / 2) {
        gathering->worker.warm_up_ns = steps->items[0].event.duration_ns;
        steps->items[first++].outlier = -1;
    }
    int64_t middle_ns = median_ns(steps, first, end);
    VEC_EACH (step, steps)
        step->median_ns = middle_ns;
    return middle_ns >= 0;
}

bool steps_choose(Gathering *gathering, const StepTimes *marked) {
    Worker *worker = &gathering->worker;
    VEC_EACH (step, marked)
        if (step->event.process == gathering->process && !step->untraced &&
            !step_add(gathering, step_time(&step->event), step->event.number))
            return false;
    worker->source = STEPS_MARKED;
    if (!gathering->steps.count) {
        worker->source = STEPS_OPTIMIZER;
        if (!optimizer_steps_add(gathering))
            return false;
    }
    if (!gathering->steps.count) {
        worker->source = STEPS_NONE;
        if (!step_add(gathering, active_time(gathering), 0))
            return false;
    }
    return edges_leave_out(gathering);
}

/* Collects the instants of each part, then takes from each what a part before it has claimed. */
#include "analyse/timeline/split.h"

#include "analyse/calls.h"

const PartName part_names[PARTS] = {
    [PART_COMPUTE] = {"compute_ns", "Compute"},
    [PART_COMMUNICATION] = {"communication_ns", "Communication"},
    [PART_COPY] = {"copy_ns", "Copies"},
    [PART_INPUT] = {"input_ns", "Input"},
    [PART_HOST] = {"host_ns", "Host"},
};

/* Takes the instants of `taken` out of `set`. */
static bool intervals_remove(Intervals *set, const Intervals *taken) {
    if (!taken->count)
        return true;
    Intervals rest = {0};
    bool ok = true;
    VEC_EACH (interval, set) {
        int64_t from_ns = interval->start_ns;
        for (size_t at = intervals_find(taken, from_ns);
             at < taken->count && taken->items[at].start_ns < interval->end_ns; at++) {
            if (taken->items[at].start_ns > from_ns)
                ok = ok && vec_push(&rest, (Interval){from_ns, taken->items[at].start_ns});
            from_ns = taken->items[at].end_ns;
        }
        if (from_ns < interval->end_ns)
            ok = ok && vec_push(&rest, (Interval){from_ns, interval->end_ns});
    }
    vec_free(set);
    *set = rest;
    return ok;
}

int64_t intervals_within_ns(const Intervals *set, Interval interval) {
    int64_t sum_ns = 0;
    for (size_t at = intervals_find(set, interval.start_ns);
         at < set->count && set->items[at].start_ns < interval.end_ns; at++)
        sum_ns = add_i64(sum_ns, interval_ns(interval_clip(set->items[at], interval)));
    return sum_ns;
}

static bool work_collect(PartTimes *times, const LoopSurvey *survey, const ProcessSurvey *process) {
    const Profile *profile = survey->profile;
    VEC_EACH (at, &process->work) {
        const WorkEvent *work = &profile->timeline.work.items[*at];
        StepPart part =
            profile->nodes.items[work->node].key.kind == NODE_KERNEL ? PART_COMPUTE : PART_COPY;
        if (survey_node_is(survey, work->node, ROLE_COMMUNICATION))
            part = PART_COMMUNICATION;
        if (!vec_push(&times->of[part], work_time(work)))
            return false;
    }
    return true;
}

/* Gloo transfers on threads of its own, and the stepping thread has no span while it waits for
 * them. So it is taken to wait whenever one of them runs and it is in no operator or loader. */
static bool spans_collect(PartTimes *times, const LoopSurvey *survey,
                          const ProcessSurvey *process) {
    const Profile *profile = survey->profile;
    unsigned transfers = process->has_device ? ROLE_COLLECTIVE : ROLE_COMMUNICATION;
    bool needs_operators = !process->has_device || (process->roles & ROLE_COLLECTIVE);
    Intervals operators = {0}, elsewhere = {0};
    bool ok = true;
    VEC_EACH (at, &process->spans) {
        const SpanEvent *span = &profile->timeline.spans.items[*at];
        const Node *node = &profile->nodes.items[span->node];
        bool stepping = node->thread == process->stepper && node->key.kind != NODE_ASYNC;
        Intervals *list = NULL;
        if (survey_node_is(survey, span->node, transfers))
            list = stepping ? &times->of[PART_COMMUNICATION] : &elsewhere;
        else if (stepping && survey_node_is(survey, span->node, ROLE_LOADER))
            list = &times->of[PART_INPUT];
        else if (stepping && needs_operators && survey_node_is(survey, span->node, ROLE_OPERATOR))
            list = &operators;
        ok = ok && (!list || vec_push(list, span_time(span)));
    }
    intervals_unite(&operators);
    intervals_unite(&elsewhere);
    intervals_unite(&times->of[PART_INPUT]);
    ok = ok && intervals_remove(&elsewhere, &operators) &&
         intervals_remove(&elsewhere, &times->of[PART_INPUT]);
    VEC_EACH (interval, &elsewhere)
        ok = ok && vec_push(&times->of[PART_COMMUNICATION], *interval);
    vec_free(&elsewhere);
    if (process->has_device)
        vec_free(&operators);
    else
        times->of[PART_COMPUTE] = operators;
    return ok;
}

bool part_times_build(PartTimes *times, const LoopSurvey *survey, uint32_t process) {
    static const StepPart with_device[] = {PART_COMPUTE, PART_COMMUNICATION, PART_COPY, PART_INPUT};
    static const StepPart without[] = {PART_COMMUNICATION, PART_INPUT, PART_COMPUTE, PART_COPY};
    const ProcessSurvey *own = &survey->processes[process];
    const StepPart *order = own->has_device ? with_device : without;
    *times = (PartTimes){0};
    bool ok = spans_collect(times, survey, own) && work_collect(times, survey, own);
    for (int i = 0; ok && i < PART_HOST; i++) {
        intervals_unite(&times->of[order[i]]);
        for (int earlier = 0; ok && earlier < i; earlier++)
            ok = intervals_remove(&times->of[order[i]], &times->of[order[earlier]]);
    }
    return ok;
}

void part_times_free(PartTimes *times) {
    for (int part = 0; part < PART_HOST; part++)
        vec_free(&times->of[part]);
}

Split part_times_split(const PartTimes *times, Interval interval) {
    Split split = {.ns[PART_HOST] = interval_ns(interval)};
    for (int part = 0; part < PART_HOST; part++) {
        split.ns[part] =
            min_i64(intervals_within_ns(&times->of[part], interval), split.ns[PART_HOST]);
        split.ns[PART_HOST] -= split.ns[part];
    }
    return split;
}

Split *steps_split(const LoopSurvey *survey, const StepTimes *steps) {
    Split *splits = calloc(steps->count + 1, sizeof *splits);
    PartTimes times = {0};
    for (size_t at = 0; splits && at < steps->count; at++) {
        const StepEvent *step = &steps->items[at].event;
        if (!at || step->process != steps->items[at - 1].event.process) {
            part_times_free(&times);
            if (!part_times_build(&times, survey, step->process)) {
                free(splits);
                splits = NULL;
                break;
            }
        }
        splits[at] = part_times_split(&times, step_time(step));
    }
    part_times_free(&times);
    return splits;
}

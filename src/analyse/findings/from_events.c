/* A worker's facts from a timeline. */
#include "analyse/calls.h"
#include "analyse/findings/gather.h"
#include "analyse/timeline/host_waits.h"
#include "analyse/timeline/step_growth.h"
#include "base/median.h"
#include "base/pattern.h"
#include "model/step_measures.h"

/* Without steps, this many of a device's longest gaps are taken for set-up. */
enum { SET_UP_GAPS = 3, RECURRING_LAUNCHES = 20 };

typedef struct EventFacts {
    Gathering *gathering;
    PartTimes times;
    Split *splits; /* by step */
    int64_t usual_steps;
} EventFacts;

/* The usual step in which the instant lies, or NULL. */
static const StepTime *usual_step_at(const Gathering *gathering, int64_t time_ns) {
    size_t at = steps_find(&gathering->steps, gathering->process, time_ns);
    return at == SIZE_MAX || gathering->steps.items[at].outlier ? NULL
                                                                : &gathering->steps.items[at];
}

static Split short_steps_mean(const EventFacts *events) {
    const StepTimes *steps = &events->gathering->steps;
    Split sum = {{0}};
    int64_t count = 0;
    for (size_t at = 0; at < steps->count; at++) {
        count += !steps->items[at].outlier;
        for (int part = 0; !steps->items[at].outlier && part < PARTS; part++)
            sum.ns[part] = add_i64(sum.ns[part], events->splits[at].ns[part]);
    }
    for (int part = 0; part < PARTS; part++)
        sum.ns[part] /= max_i64(count, 1);
    return sum;
}

/* The part that accounts for most of a step's excess, or PARTS. */
static int part_grown(const Split *step, const Split *usual, int64_t excess_ns) {
    int part = 0;
    while (part < PARTS && step->ns[part] - usual->ns[part] <= excess_ns / 2)
        part++;
    return part;
}

/* A long step is no outlier if it has a cause that recurs and has a finding of its own: a loader
 * with several workers delivers in bursts, and a rank may be late now and then. Nor is a step in
 * which the host only waited for the device to catch up. */
static bool slow_steps_mark(EventFacts *events) {
    StepTimes *steps = &events->gathering->steps;
    int64_t *launched_ns = steps_launched_ns(events->gathering->survey->profile, steps);
    int64_t counted = 0, mean_launched_ns = 0, by_part[PARTS + 1] = {0};
    if (!launched_ns)
        return false;
    for (size_t at = 0; at < steps->count; at++) {
        counted += !steps->items[at].outlier;
        mean_launched_ns =
            add_i64(mean_launched_ns, steps->items[at].outlier ? 0 : launched_ns[at]);
    }
    mean_launched_ns /= max_i64(counted, 1);
    VEC_EACH (step, steps)
        if (counted > 2 && !step->outlier && step->median_ns &&
            step->event.duration_ns / SLOW_STEP_FACTOR >= step->median_ns)
            step->outlier = 1;
    Split usual = short_steps_mean(events);
    for (int round = 0; round < 2; round++) {
        for (size_t at = 0; at < steps->count; at++) {
            StepTime *step = &steps->items[at];
            if (step->outlier <= 0)
                continue;
            int64_t excess_ns = step->event.duration_ns - step->median_ns;
            int part = part_grown(&events->splits[at], &usual, excess_ns);
            bool recurs = (part == PART_INPUT || part == PART_COMMUNICATION) && by_part[part] > 1;
            bool caught_up = part == PART_COMPUTE && events->gathering->own->has_device &&
                             launched_ns[at] - mean_launched_ns < excess_ns / 4;
            by_part[part] += !round;
            step->outlier = !round || !(recurs || caught_up);
        }
    }
    free(launched_ns);
    return true;
}

static bool slow_steps_describe(EventFacts *events) {
    Gathering *gathering = events->gathering;
    const Profile *profile = gathering->survey->profile;
    SlowSteps *slow = &gathering->worker.slow;
    size_t longest = 0;
    for (size_t at = 0; at < gathering->steps.count; at++) {
        const StepTime *step = &gathering->steps.items[at];
        slow->count += step->outlier > 0;
        if (step->outlier > 0 && step->event.duration_ns > slow->longest_ns) {
            slow->longest_ns = step->event.duration_ns;
            slow->number = step->event.number;
            longest = at;
        }
    }
    StepGrowth *growth = slow->count ? steps_growth(profile, &gathering->steps) : NULL;
    if (!growth)
        return !slow->count;
    Split usual = short_steps_mean(events);
    int64_t excess_ns = slow->longest_ns - gathering->steps.items[longest].median_ns;
    slow->only_waited =
        part_grown(&events->splits[longest], &usual, excess_ns) == PART_COMMUNICATION;
    const char *name = profile_text(profile, growth[longest].name);
    if (growth[longest].excess_ns > excess_ns / 5 && !pattern_occurs("^ProfilerStep", name))
        slow->cause = (NameTime){names_intern_text(&gathering->facts->names, name),
                                 growth[longest].excess_ns};
    free(growth);
    return true;
}

static void calls_count(EventFacts *events) {
    Gathering *gathering = events->gathering;
    const Timeline *timeline = &gathering->survey->profile->timeline;
    Worker *worker = &gathering->worker;
    VEC_EACH (at, &gathering->own->spans) {
        const SpanEvent *span = &timeline->spans.items[*at];
        if (!usual_step_at(gathering, span->start_ns))
            continue;
        int64_t *usual_ns = &gathering->usual_ns[span->node];
        *usual_ns = add_i64(*usual_ns, counts_whole_time(gathering, span->node) ? span->duration_ns
                                                                                : span->self_ns);
        worker->loader_calls += survey_node_is(gathering->survey, span->node, ROLE_LOADER);
    }
    VEC_EACH (at, &gathering->own->work) {
        const WorkEvent *work = &timeline->work.items[*at];
        if (usual_step_at(gathering, work_origin_ns(work))) {
            gathering->usual_ns[work->node] =
                add_i64(gathering->usual_ns[work->node], work->duration_ns);
            worker->launches++;
        }
        const StepTime *step = survey_node_is(gathering->survey, work->node, ROLE_PAGEABLE)
                                   ? usual_step_at(gathering, work->start_ns)
                                   : NULL;
        if (step)
            worker->ns[WORKER_PAGEABLE] = add_i64(
                worker->ns[WORKER_PAGEABLE],
                intervals_within_ns(&events->times.of[PART_COPY],
                                    interval_clip(work_time(work), step_time(&step->event))));
    }
    worker->ns[WORKER_PAGEABLE] = min_i64(worker->ns[WORKER_PAGEABLE], worker->ns[PART_COPY]);
}

/* By step: when its first and its last kernel were launched. NULL when memory runs out. */
static Interval *launch_times(const Gathering *gathering) {
    const Profile *profile = gathering->survey->profile;
    Interval *times = calloc(gathering->steps.count + 1, sizeof *times);
    for (size_t at = 0; times && at < gathering->steps.count; at++)
        times[at] = (Interval){INT64_MAX, INT64_MIN};
    for (size_t i = 0; times && i < gathering->own->work.count; i++) {
        const WorkEvent *work = &profile->timeline.work.items[gathering->own->work.items[i]];
        size_t at = steps_find(&gathering->steps, gathering->process, work_origin_ns(work));
        if (at != SIZE_MAX && profile->nodes.items[work->node].key.kind == NODE_KERNEL)
            times[at] = (Interval){min_i64(times[at].start_ns, work_origin_ns(work)),
                                   max_i64(times[at].end_ns, work_origin_ns(work))};
    }
    return times;
}

static int wait_compare(const void *left, const void *right) {
    return COMPARE(((const HostWait *)left)->call.end_ns, ((const HostWait *)right)->call.end_ns);
}

/* A sync is in mid-step if kernels of its step were launched both before and after it. Without
 * steps, a bare synchronisation is taken to end an iteration, and only those in operators count. */
static void stalls_weigh(EventFacts *events, HostWaits *waits, const Interval *launches) {
    Gathering *gathering = events->gathering;
    Worker *worker = &gathering->worker;
    const HostWait *worst = NULL;
    int64_t worst_ns = 0, blocked_ns = 0;
    vec_sort(waits, wait_compare);
    VEC_EACH (wait, waits) {
        const StepTime *step = usual_step_at(gathering, wait->call.start_ns);
        const HostWait *next = wait + 1 < waits->items + waits->count ? wait + 1 : NULL;
        if (!step || wait->evidence == WAIT_QUEUE_FULL ||
            (worker->source == STEPS_NONE &&
             !survey_node_within(gathering->survey, wait->node, ROLE_OPERATOR | ROLE_MEMCPY)))
            continue;
        Interval kernels = launches[step - gathering->steps.items];
        Interval after = {queued_end_ns(wait->awaited), step_time(&step->event).end_ns};
        if (kernels.start_ns > wait->call.start_ns || kernels.end_ns < wait->call.end_ns)
            continue;
        after.end_ns = next ? min_i64(after.end_ns, queued_end_ns(next->awaited)) : after.end_ns;
        /* item() waits twice in a row, for its copy and then for the stream. */
        blocked_ns = add_i64(blocked_ns, interval_ns(wait->call));
        int64_t idle_ns = min_i64(part_times_split(&events->times, after).ns[PART_HOST],
                                  scaled_i64(blocked_ns, STALL_REACH, 1));
        if (idle_ns <= 0)
            continue;
        blocked_ns = 0;
        worker->stalls++;
        worker->ns[WORKER_STALL] = add_i64(worker->ns[WORKER_STALL], idle_ns);
        worst = idle_ns > worst_ns ? wait : worst;
        worst_ns = max_i64(worst_ns, idle_ns);
    }
    worker->ns[WORKER_STALL] = min_i64(worker->ns[WORKER_STALL], worker->ns[PART_HOST]);
    if (worst)
        worker->staller = staller_name(gathering->facts, gathering->survey, worst->node);
}

static bool stalls_find(EventFacts *events) {
    const Gathering *gathering = events->gathering;
    Streams streams;
    HostWaits waits = {0};
    Interval *launches = launch_times(gathering);
    bool ok = streams_build(&streams, gathering->survey, gathering->process) && launches &&
              host_waits_build(&waits, gathering->survey, gathering->process, &streams);
    if (ok)
        stalls_weigh(events, &waits, launches);
    free(launches);
    vec_free(&waits);
    streams_free(&streams);
    return ok;
}

/* Without steps nothing shows that idle time recurs, except that it comes in many gaps. */
static bool idle_find(EventFacts *events) {
    Worker *worker = &events->gathering->worker;
    int64_t set_up_ns = 0, longest_ns[SET_UP_GAPS + 1] = {0};
    Intervals taken = {0};
    bool ok = true;
    for (int part = 0; worker->source == STEPS_NONE && part < PART_HOST; part++)
        VEC_EACH (interval, &events->times.of[part])
            ok = ok && vec_push(&taken, *interval);
    int64_t start_ns = events->gathering->steps.items[0].event.start_ns;
    intervals_unite(&taken);
    VEC_EACH (interval, &taken) {
        longest_ns[0] = distance_i64(start_ns, interval->start_ns);
        if (longest_ns[0] > longest_ns[1])
            qsort(longest_ns, COUNT_OF(longest_ns), sizeof *longest_ns, compare_i64);
        start_ns = interval->end_ns;
    }
    for (int at = 1; at <= SET_UP_GAPS; at++)
        set_up_ns = add_i64(set_up_ns, longest_ns[at]);
    vec_free(&taken);
    if (worker->source != STEPS_NONE || worker->launches >= RECURRING_LAUNCHES)
        worker->ns[WORKER_IDLE] =
            distance_i64(add_i64(worker->ns[WORKER_STALL], set_up_ns), worker->ns[PART_HOST]);
    return ok;
}

/* The first step that counts is passed over, since caches fill in it. The rise is that of the
 * median step, so that a few large allocations do not make a trend. */
static bool growth_find(Gathering *gathering, MemorySpace space) {
    const StepTimes *steps = &gathering->steps;
    MemoryGrowth *growth = &gathering->worker.growth[space];
    int64_t *net_bytes = calloc(steps->count + 1, sizeof *net_bytes);
    if (!net_bytes)
        return false;
    VEC_EACH (i, &gathering->own->memory) {
        const MemoryEvent *event = &gathering->survey->profile->timeline.memory.items[*i];
        size_t at = event->space == space ? steps_find(steps, gathering->process, event->time_ns)
                                          : SIZE_MAX;
        if (at != SIZE_MAX)
            net_bytes[at] = add_i64(net_bytes[at], event->bytes);
    }
    int64_t sum_bytes = 0;
    for (size_t at = 1; at < steps->count; at++) {
        if (steps->items[at].outlier < 0)
            continue;
        growth->rising_steps += net_bytes[at] > 0;
        sum_bytes = add_i64(sum_bytes, net_bytes[at]);
        net_bytes[growth->steps++] = net_bytes[at];
    }
    growth->bytes = min_i64(
        sum_bytes, scaled_i64(median_i64(net_bytes, (size_t)growth->steps), growth->steps, 1));
    free(net_bytes);
    return true;
}

static void steps_sum(EventFacts *events) {
    const StepTimes *steps = &events->gathering->steps;
    Worker *worker = &events->gathering->worker;
    for (size_t at = 0; at < steps->count; at++) {
        const StepTime *step = &steps->items[at];
        if (step->outlier < 0)
            continue;
        worker->steps++;
        events->usual_steps += !step->outlier;
        worker->ns[WORKER_TIME] = add_i64(worker->ns[WORKER_TIME], step->event.duration_ns);
        for (int part = 0; !step->outlier && part < PARTS; part++)
            worker->ns[part] = add_i64(worker->ns[part], events->splits[at].ns[part]);
    }
}

/* So far the figures are those of the usual steps. A mean one now stands in for each slow step. */
static void figures_extend(EventFacts *events) {
    Worker *worker = &events->gathering->worker;
    int64_t time_ns = worker->ns[WORKER_TIME], parts_ns = 0;
    for (int figure = 0; figure < WORKER_FIGURES; figure++)
        worker->ns[figure] = scaled_i64(worker->ns[figure], worker->steps, events->usual_steps);
    for (int part = 0; part < PARTS; part++)
        parts_ns = add_i64(parts_ns, worker->ns[part]);
    worker->ns[WORKER_TIME] = time_ns;
    worker->ns[WORKER_SLOW_EXCESS] = distance_i64(parts_ns, time_ns);
    worker->launches = scaled_i64(worker->launches, worker->steps, events->usual_steps);
    worker->stalls = scaled_i64(worker->stalls, worker->steps, events->usual_steps);
    worker->loader_calls = scaled_i64(worker->loader_calls, worker->steps, events->usual_steps);
}

bool gather_from_events(Gathering *gathering) {
    EventFacts events = {.gathering = gathering,
                         .splits = calloc(gathering->steps.count + 1, sizeof(Split))};
    bool ok =
        part_times_build(&events.times, gathering->survey, gathering->process) && events.splits;
    for (size_t at = 0; ok && at < gathering->steps.count; at++)
        events.splits[at] =
            part_times_split(&events.times, step_time(&gathering->steps.items[at].event));
    ok = ok && slow_steps_mark(&events) && slow_steps_describe(&events) &&
         growth_find(gathering, MEMORY_HOST) && growth_find(gathering, MEMORY_DEVICE);
    if (ok) {
        steps_sum(&events);
        calls_count(&events);
        ok = !gathering->own->has_device || (stalls_find(&events) && idle_find(&events));
        figures_extend(&events);
    }
    free(events.splits);
    part_times_free(&events.times);
    return ok;
}

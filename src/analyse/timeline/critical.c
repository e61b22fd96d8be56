/* Walks back from the end of each step. The walk is either on a CPU thread or at a piece of device
 * work, and charges every instant that it passes to one node or delay:
 *
 *   thread --- a call that waited for the device ---> work
 *   work ----- the work before it, or an event -----> work
 *   work ----- its launch --------------------------> the launching thread */
#include "analyse/timeline/critical.h"

#include "analyse/activity.h"
#include "analyse/timeline/host_waits.h"
#include "analyse/timeline/innermost.h"
#include "base/median.h"

/* Work starts within this time of its launch or its predecessor unless something else holds it. */
enum { USUAL_DELAY_NS = 10000 };

/* A backward function or a collective that another thread runs for the stepping thread, which
 * meanwhile waits with no span to show it. */
typedef struct Errand {
    Interval time;
    NodeId node;
    uint32_t latest; /* of the errands up to this one, the position of the one that ends last */
} Errand;

typedef struct PathWalk {
    CriticalPath *path;
    const LoopSurvey *survey;
    const Innermost *innermost;
    /* Of one process. */
    uint32_t stepper;
    Streams streams;
    HostWaits waits;
    VEC(Errand) errands;          /* by start */
    VEC(int64_t) stream_waits_ns; /* when cudaStreamWaitEvent was called, if no record says more */
    /* Where it stands. */
    int64_t begin_ns, now_ns;
    int64_t followed_ns; /* the start of the last wait that was followed; none is followed twice */
    uint32_t thread;
    const QueuedWork *work; /* NULL while it is on `thread` */
} PathWalk;

static void charge(PathWalk *walk, int64_t *account_ns, int64_t back_to_ns) {
    back_to_ns = min_i64(max_i64(back_to_ns, walk->begin_ns), walk->now_ns);
    *account_ns = add_i64(*account_ns, distance_i64(back_to_ns, walk->now_ns));
    walk->now_ns = back_to_ns;
}

static NodeId stretch_node(const PathWalk *walk, Stretch stretch) {
    return stretch.call == CALL_NONE ? NODE_NONE
                                     : walk->innermost->calls.items[stretch.call].event->node;
}

/* Of the errands that began before now, the one that ends last; or NULL. */
static const Errand *errand_before(const PathWalk *walk) {
    size_t low = 0, high = walk->errands.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (walk->errands.items[middle].time.start_ns < walk->now_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &walk->errands.items[walk->errands.items[low - 1].latest] : NULL;
}

/* Moves to the work that the thread was waiting for just now, if any. Otherwise it raises
 * `back_to_ns` to the end of the thread's last wait. */
static bool wait_follow(PathWalk *walk, uint32_t thread, int64_t *back_to_ns) {
    const HostWait *wait =
        host_waits_before(&walk->waits, thread, min_i64(walk->now_ns, walk->followed_ns));
    if (!wait)
        return false;
    if (wait->call.end_ns < walk->now_ns) {
        *back_to_ns = max_i64(*back_to_ns, wait->call.end_ns);
        return false;
    }
    if (queued_end_ns(wait->awaited) > add_i64(walk->now_ns, CLOCK_SLACK_NS)) {
        *back_to_ns = max_i64(*back_to_ns, wait->call.start_ns);
        return false;
    }
    walk->path->inferred_waits += wait->evidence == WAIT_INFERRED;
    walk->path->queue_waits += wait->evidence == WAIT_QUEUE_FULL;
    walk->followed_ns = wait->call.start_ns;
    walk->work = wait->awaited;
    charge(walk, &walk->path->delay_ns[DELAY_SYNC], queued_end_ns(wait->awaited));
    return true;
}

/* Passes one stretch of CPU time. */
static void thread_advance(PathWalk *walk) {
    const LoopSurvey *survey = walk->survey;
    uint32_t thread = walk->thread;
    Stretch stretch = innermost_at(walk->innermost, thread, walk->now_ns - 1);
    NodeId node = stretch_node(walk, stretch);
    const Errand *errand = errand_before(walk);
    bool runs_errands = errand && survey_node_thread(survey, errand->node) == thread;
    if (thread != walk->stepper && node == NODE_NONE &&
        (stretch.start_ns <= walk->begin_ns || runs_errands)) {
        walk->thread = walk->stepper;
        return;
    }
    int64_t back_to_ns = stretch.start_ns;
    unsigned busy = ROLE_OPERATOR | ROLE_API | ROLE_LOADER;
    bool may_wait = node == NODE_NONE || !survey_node_within(survey, node, busy);
    if (errand && may_wait && errand->time.end_ns < walk->now_ns) {
        back_to_ns = max_i64(back_to_ns, errand->time.end_ns);
    } else if (errand && may_wait) {
        back_to_ns = max_i64(back_to_ns, errand->time.start_ns);
        node = errand->node;
        if (survey_node_is(survey, node, ROLE_BACKWARD)) {
            thread = survey_node_thread(survey, node);
            stretch = innermost_at(walk->innermost, thread, walk->now_ns - 1);
            back_to_ns = max_i64(back_to_ns, stretch.start_ns);
            node = stretch_node(walk, stretch);
        }
    }
    if (wait_follow(walk, thread, &back_to_ns))
        return;
    CriticalPath *path = walk->path;
    charge(walk, node == NODE_NONE ? &path->delay_ns[DELAY_NO_SCOPE] : &path->node_ns[node],
           back_to_ns);
}

/* The outermost API call that launched the work, or only the instant where none was recorded. */
static Interval launch_call(const PathWalk *walk, const WorkEvent *work) {
    const Calls *calls = &walk->innermost->calls;
    uint32_t thread = survey_node_thread(walk->survey, work->node);
    CallId id = innermost_at(walk->innermost, thread, work->launch_ns).call;
    for (; id != CALL_NONE; id = calls->items[id].parent) {
        const SpanEvent *span = calls->items[id].event;
        if (survey_node_is(walk->survey, span->node, ROLE_API))
            return span_time(span);
        if (!survey_node_within(walk->survey, span->node, ROLE_API))
            break;
    }
    return (Interval){work->launch_ns, work->launch_ns};
}

/* The last call of cudaStreamWaitEvent between the two instants, or INT64_MIN. */
static int64_t stream_wait_between(const PathWalk *walk, int64_t from_ns, int64_t to_ns) {
    size_t low = 0, high = walk->stream_waits_ns.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (walk->stream_waits_ns.items[middle] <= to_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low && walk->stream_waits_ns.items[low - 1] >= from_ns
               ? walk->stream_waits_ns.items[low - 1]
               : INT64_MIN;
}

/* For work that started late for no known reason: the work on another stream that ended last before
 * it, and either was launched before a call of cudaStreamWaitEvent that could apply to it, or came
 * from the same launch, as the branches of a graph do. */
static const QueuedWork *event_infer(const PathWalk *walk, const Stream *own,
                                     const QueuedWork *work) {
    const WorkEvent *event = work->event;
    int64_t since_ns = work == own->first ? INT64_MIN : work[-1].queued_ns;
    int64_t asked_ns = stream_wait_between(walk, since_ns, work->queued_ns);
    const QueuedWork *last = NULL;
    VEC_EACH (stream, &walk->streams.list) {
        if (stream == own)
            continue;
        const QueuedWork *sibling = stream_last(stream, work->queued_ns, event->start_ns);
        if (sibling && sibling->event->launch_ns == event->launch_ns)
            last = queued_later(last, sibling);
        else if (asked_ns != INT64_MIN)
            last = queued_later(last, stream_last(stream, asked_ns, event->start_ns));
    }
    return last;
}

/* Starting earlier keeps the walk from going in circles among work of no length. */
static bool can_precede(const QueuedWork *before, const WorkEvent *work) {
    return before && before->event->start_ns < work->start_ns &&
           queued_end_ns(before) <= add_i64(work->start_ns, CLOCK_SLACK_NS);
}

/* Passes one piece of device work, and the delay before it. */
static void work_advance(PathWalk *walk) {
    CriticalPath *path = walk->path;
    const QueuedWork *work = walk->work;
    const WorkEvent *event = work->event;
    charge(walk, &path->node_ns[event->node], event->start_ns);
    if (walk->now_ns == walk->begin_ns)
        return;
    const Stream *stream = streams_find(&walk->streams, work->device, event->stream);
    const QueuedWork *queued = work == stream->first ? NULL : work - 1;
    const QueuedWork *awaited = stream_awaited(stream, work->queued_ns);
    const QueuedWork *before = queued_later(queued, can_precede(awaited, event) ? awaited : NULL);
    /* A call that outlasts the start of its work, such as a blocking copy, launched it early on. */
    bool known = event->launch_ns != LAUNCH_UNKNOWN;
    Interval call = known ? launch_call(walk, event) : (Interval){INT64_MIN, INT64_MIN};
    int64_t launched_ns = call.end_ns <= event->start_ns ? call.end_ns : call.start_ns;
    int64_t ready_ns = max_i64(launched_ns, queued_end_ns(before));
    if (known && distance_i64(ready_ns, event->start_ns) > USUAL_DELAY_NS) {
        awaited = event_infer(walk, stream, work);
        if (can_precede(awaited, event) && queued_end_ns(awaited) > ready_ns) {
            before = awaited;
            path->inferred_waits++;
        }
    }
    /* Work that follows its predecessor at once was held by that, even if it was launched during
     * the same long call, as a graph's work is. */
    if (before && queued_end_ns(before) >= min_i64(launched_ns, event->start_ns)) {
        walk->work = before;
        charge(walk, &path->delay_ns[before == queued ? DELAY_STREAM : DELAY_EVENT],
               queued_end_ns(before));
        return;
    }
    walk->work = NULL;
    walk->thread = known ? survey_node_thread(walk->survey, event->node) : walk->stepper;
    if (known)
        charge(walk, &path->delay_ns[DELAY_LAUNCH], call.end_ns);
}

static void walk_back(PathWalk *walk, Interval time, uint32_t thread, const QueuedWork *work) {
    walk->begin_ns = time.start_ns;
    walk->now_ns = time.end_ns;
    walk->followed_ns = INT64_MAX;
    walk->thread = thread;
    walk->work = work;
    walk->path->total_ns = add_i64(walk->path->total_ns, interval_ns(time));
    if (thread == THREAD_NONE)
        charge(walk, &walk->path->delay_ns[DELAY_NO_SCOPE], time.start_ns);
    while (walk->now_ns > walk->begin_ns)
        (walk->work ? work_advance : thread_advance)(walk);
}

static int errand_compare(const void *left, const void *right) {
    const Errand *a = left, *b = right;
    return a->time.start_ns != b->time.start_ns ? COMPARE(a->time.start_ns, b->time.start_ns)
                                                : COMPARE(a->node, b->node);
}

static bool walk_enter(PathWalk *walk, uint32_t process) {
    const LoopSurvey *survey = walk->survey;
    const ProcessSurvey *own = &survey->processes[process];
    walk->stepper = own->stepper;
    bool ok = streams_build(&walk->streams, survey, process) &&
              host_waits_build(&walk->waits, survey, process, &walk->streams);
    VEC_EACH (at, &own->spans) {
        const SpanEvent *span = &survey->profile->timeline.spans.items[*at];
        const Node *node = &survey->profile->nodes.items[span->node];
        if (survey_node_is(survey, span->node, ROLE_STREAM_WAIT) && !walk->streams.has_event_links)
            ok = ok && vec_push(&walk->stream_waits_ns, span->start_ns);
        if (survey_node_is(survey, span->node, ROLE_BACKWARD | ROLE_COLLECTIVE) &&
            (node->thread != own->stepper || node->key.kind == NODE_ASYNC))
            ok = ok && vec_push(&walk->errands, (Errand){span_time(span), span->node, 0});
    }
    vec_sort(&walk->stream_waits_ns, compare_i64);
    vec_sort(&walk->errands, errand_compare);
    Errand *errands = walk->errands.items;
    for (uint32_t at = 0, latest = 0; at < walk->errands.count; at++) {
        latest = errands[at].time.end_ns >= errands[latest].time.end_ns ? at : latest;
        errands[at].latest = latest;
    }
    return ok;
}

static void walk_leave(PathWalk *walk) {
    streams_free(&walk->streams);
    vec_free(&walk->waits);
    vec_free(&walk->errands);
    vec_free(&walk->stream_waits_ns);
}

static bool steps_walk(PathWalk *walk, const StepTimes *steps) {
    for (size_t at = 0; at < steps->count; at++) {
        const StepEvent *step = &steps->items[at].event;
        if (!at || step->process != steps->items[at - 1].event.process) {
            walk_leave(walk);
            if (!walk_enter(walk, step->process))
                return false;
        }
        walk->path->steps += !steps->items[at].untraced;
        walk->path->untraced_steps += steps->items[at].untraced;
        if (!steps->items[at].untraced)
            walk_back(walk, step_time(step), walk->stepper, NULL);
    }
    return true;
}

/* Starts from whatever ended last: a span of any thread, or else device work. */
static bool process_walk(PathWalk *walk, uint32_t process) {
    const LoopSurvey *survey = walk->survey;
    const ProcessSurvey *own = &survey->processes[process];
    walk_leave(walk);
    if (!walk_enter(walk, process))
        return false;
    uint32_t thread = THREAD_NONE;
    VEC_EACH (at, &own->spans) {
        const SpanEvent *span = &survey->profile->timeline.spans.items[*at];
        if (span_time(span).end_ns == own->extent.end_ns && thread != own->stepper)
            thread = survey_node_thread(survey, span->node);
    }
    const QueuedWork *last = NULL;
    for (size_t at = 0; thread == THREAD_NONE && at < walk->streams.work.count; at++)
        last = queued_later(last, &walk->streams.work.items[at]);
    walk_back(walk, own->extent, thread == THREAD_NONE ? own->stepper : thread, last);
    return true;
}

/* Without steps, each process that used a device has a path. If none did, each rank's longest
 * process has one; processes without a rank count as one rank. */
static bool profile_walk(PathWalk *walk) {
    const Profile *profile = walk->survey->profile;
    const ProcessSurvey *all = walk->survey->processes;
    bool ok = true;
    for (uint32_t at = 0; ok && at < profile->processes.count; at++) {
        bool chosen = all[at].has_device || !profile->timeline.work.count;
        for (uint32_t other = 0; chosen && !all[at].has_device && other < profile->processes.count;
             other++) {
            int order = COMPARE(interval_ns(all[other].extent), interval_ns(all[at].extent));
            chosen = profile->processes.items[other].rank != profile->processes.items[at].rank ||
                     order < 0 || (!order && other >= at);
        }
        ok = !chosen || process_walk(walk, at);
    }
    return ok;
}

bool critical_path_find(CriticalPath *path, const Profile *profile) {
    *path = (CriticalPath){.node_ns = calloc(profile->nodes.count + 1, sizeof(int64_t)),
                           .has_sync_records = profile->timeline.waits.count};
    LoopSurvey survey = {0};
    Innermost innermost = {0};
    StepTimes steps = {0};
    PathWalk walk = {.path = path, .survey = &survey, .innermost = &innermost};
    bool ok = path->node_ns && innermost_build(&innermost, profile) &&
              survey_build(&survey, profile, NULL) && steps_build(&steps, profile) &&
              (steps.count ? steps_walk(&walk, &steps) : profile_walk(&walk));
    walk_leave(&walk);
    vec_free(&steps);
    innermost_free(&innermost);
    survey_free(&survey);
    return ok;
}

void critical_path_free(CriticalPath *path) {
    free(path->node_ns);
    path->node_ns = NULL;
}

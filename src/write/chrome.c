/* --format chrome: a timeline as a trace that Perfetto shows, and that reads back the same. */
#include <inttypes.h>
#include <string.h>

#include "analyse/activity.h"
#include "analyse/calls.h"
#include "view/analysis/allocations.h"
#include "write/chrome_tree.h"
#include "write/report.h"

/* Viewers drop spans that overlap on one track, so a stream has up to this many. */
enum { LANES_MAX = 64 };

typedef struct Launch {
    const WorkEvent *work;
    uint32_t process, device;
    CallId call; /* the API call, or else the owner, or CALL_NONE */
} Launch;

typedef struct ApiCall {
    NodeId owner;     /* the nearest node above it that is no API call */
    CallId outermost; /* of the API calls that hold it; or itself */
    CallId id;
} ApiCall;

typedef struct Trace {
    Chrome *chrome;
    const Profile *profile;
    Calls calls;
    VEC(ApiCall) api_calls; /* by owner, then in the order of `calls` */
    VEC(Launch) launches;   /* by track and start */
    StepTimes steps;
    bool *linked;     /* by call */
    bool *step_named; /* by step: it was written as a span named ProfilerStep#N */
} Trace;

static int api_compare(const void *left, const void *right) {
    const ApiCall *a = left, *b = right;
    return a->owner != b->owner ? COMPARE(a->owner, b->owner) : COMPARE(a->id, b->id);
}

static int stream_compare(const Launch *a, const Launch *b) {
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->device != b->device ? COMPARE(a->device, b->device)
                                  : COMPARE(a->work->stream, b->work->stream);
}

static int launch_compare(const void *left, const void *right) {
    const Launch *a = left, *b = right;
    int order = stream_compare(a, b);
    order = order ? order : COMPARE(a->work->start_ns, b->work->start_ns);
    return order ? order : COMPARE(a->work, b->work);
}

static CallId launch_call(const Trace *trace, const WorkEvent *work) {
    NodeId node = trace->profile->nodes.items[work->node].key.parent;
    CallId owner = calls_owner(&trace->calls, trace->profile, work);
    size_t low = 0, high = trace->api_calls.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        ApiCall api = trace->api_calls.items[middle];
        if (api.owner != node ? api.owner < node
                              : trace->calls.items[api.id].event->start_ns <= work->launch_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || trace->api_calls.items[low - 1].owner != node)
        return owner;
    ApiCall api = trace->api_calls.items[low - 1];
    const Call *calls = trace->calls.items;
    CallId id = span_time(calls[api.id].event).end_ns >= work->launch_ns ? api.id : api.outermost;
    bool holds = span_time(calls[id].event).end_ns >= work->launch_ns;
    return holds && calls[api.outermost].parent == owner ? id : owner;
}

/* One API call can hold another, as the runtime's holds the driver's. */
static bool api_calls_list(Trace *trace) {
    const Node *nodes = trace->profile->nodes.items;
    const Call *calls = trace->calls.items;
    CallId *outermost = calloc(trace->calls.count + 1, sizeof *outermost);
    bool ok = outermost;
    for (CallId id = 0; ok && id < trace->calls.count; id++) {
        NodeKey key = nodes[calls[id].event->node].key;
        if (key.kind != NODE_API)
            continue;
        bool nested = nodes[key.parent].key.kind == NODE_API && calls[id].parent != CALL_NONE;
        outermost[id] = nested ? outermost[calls[id].parent] : id;
        NodeId owner = nodes[calls[outermost[id]].event->node].key.parent;
        ok = vec_push(&trace->api_calls, (ApiCall){owner, outermost[id], id});
    }
    free(outermost);
    vec_sort(&trace->api_calls, api_compare);
    return ok;
}

static bool launches_link(Trace *trace) {
    const Node *nodes = trace->profile->nodes.items;
    VEC_EACH (work, &trace->profile->timeline.work) {
        Launch launch = {work, node_process(trace->profile, work->node),
                         nodes[work->node].key.device, launch_call(trace, work)};
        if (!vec_push(&trace->launches, launch))
            return false;
        if (launch.call != CALL_NONE)
            trace->linked[launch.call] = true;
    }
    vec_sort(&trace->launches, launch_compare);
    return true;
}

static void spans_put(Trace *trace) {
    const Profile *profile = trace->profile;
    NameId step_name = names_find(&profile->names, "ProfilerStep*", strlen("ProfilerStep*"));
    for (CallId id = 0; id < trace->calls.count && !ferror(trace->chrome->json.out); id++) {
        const SpanEvent *span = trace->calls.items[id].event;
        NameId name = profile->nodes.items[span->node].key.name;
        size_t at = name == step_name ? steps_find(&trace->steps, node_process(profile, span->node),
                                                   span->start_ns)
                                      : SIZE_MAX;
        const StepEvent *step = at == SIZE_MAX ? NULL : &trace->steps.items[at].event;
        char numbered[40] = "";
        if (step && !trace->step_named[at] && step->number >= 0 &&
            step->start_ns == span->start_ns && step->duration_ns == span->duration_ns) {
            snprintf(numbered, sizeof numbered, "ProfilerStep#%" PRId64, step->number);
            trace->step_named[at] = true;
        }
        chrome_span(trace->chrome, span, *numbered ? numbered : profile_text(profile, name),
                    trace->linked[id] ? id + 1 : 0, false);
    }
}

static void work_put(Trace *trace) {
    Chrome *chrome = trace->chrome;
    Track lanes[LANES_MAX];
    int64_t free_ns[LANES_MAX];
    size_t lane_count = 0;
    for (size_t i = 0; i < trace->launches.count && !ferror(chrome->json.out); i++) {
        const Launch *launch = &trace->launches.items[i];
        const WorkEvent *work = launch->work;
        size_t lane = 0;
        if (i && stream_compare(launch - 1, launch))
            lane_count = 0;
        while (lane < lane_count && lane + 1 < LANES_MAX && free_ns[lane] > work->start_ns)
            lane++;
        if (lane == lane_count)
            lanes[lane_count++] =
                chrome_add_track(chrome, chrome->pids[launch->process],
                                 "GPU %" PRIu32 " stream %" PRIu32, launch->device, work->stream);
        free_ns[lane] = work->start_ns + work->duration_ns;
        const Call *call = launch->call == CALL_NONE ? NULL : &trace->calls.items[launch->call];
        chrome_work(chrome, work, lanes[lane], call ? launch->call + 1 : 0,
                    call && trace->profile->nodes.items[call->event->node].key.kind == NODE_API);
    }
}

static void memory_put(Chrome *chrome) {
    VEC_EACH (event, &chrome->profile->timeline.memory) {
        chrome_begin(chrome, 'i', "cpu_instant_event", "[memory]",
                     chrome_track(chrome, event->node), (Interval){event->time_ns, event->time_ns});
        json_put_string(&chrome->json, "s", "t");
        json_put_integer(chrome_arguments(chrome), "Bytes", event->bytes);
        json_put_integer(chrome_arguments(chrome), "Device Type", event->space != MEMORY_HOST);
        chrome_end(chrome);
    }
}

static void steps_put(Trace *trace) {
    Chrome *chrome = trace->chrome;
    Track track = {.pid = INT64_MIN};
    for (size_t i = 0; i < trace->steps.count; i++) {
        const StepEvent *step = &trace->steps.items[i].event;
        if (trace->step_named[i])
            continue;
        if (track.pid != chrome->pids[step->process])
            track = chrome_add_track(chrome, chrome->pids[step->process], "Steps");
        char name[32];
        snprintf(name, sizeof name, "Step %" PRId64, step->number);
        chrome_begin(chrome, 'X', "scopetab_step", name, track, step_time(step));
        json_put_integer(chrome_arguments(chrome), "number", step->number);
        chrome_end(chrome);
    }
}

static bool sessions_put(Chrome *chrome) {
    Intervals sessions = {0};
    bool ok = intervals_of_sessions(&sessions, chrome->profile);
    if (sessions.count && chrome->profile->processes.count) {
        Track track = chrome_add_track(chrome, chrome->pids[0], "Recording");
        VEC_EACH (session, &sessions) {
            chrome_begin(chrome, 'X', "scopetab_session", "Recording", track, *session);
            chrome_end(chrome);
        }
    }
    vec_free(&sessions);
    return ok;
}

static bool timeline_put(Chrome *chrome) {
    const Timeline *timeline = &chrome->profile->timeline;
    Trace trace = {.chrome = chrome,
                   .profile = chrome->profile,
                   .linked = calloc(timeline->spans.count + 1, sizeof(bool)),
                   .step_named = calloc(timeline->steps.count + 1, sizeof(bool))};
    bool ok = trace.linked && trace.step_named && calls_build(&trace.calls, trace.profile) &&
              steps_build(&trace.steps, trace.profile) && api_calls_list(&trace) &&
              launches_link(&trace) && sessions_put(chrome);
    if (ok) {
        spans_put(&trace);
        steps_put(&trace);
        memory_put(chrome);
        work_put(&trace);
    }
    calls_free(&trace.calls);
    vec_free(&trace.api_calls);
    vec_free(&trace.launches);
    vec_free(&trace.steps);
    free(trace.linked);
    free(trace.step_named);
    return ok;
}

bool write_chrome(const Report *report, FILE *out, Error *error) {
    const Profile *profile = report->profile;
    if (allocations_are_shown(profile, report->options))
        return error_set(error,
                         "a Chrome trace shows time, not who holds memory; for a flame graph "
                         "of that, use --format folded or pprof");
    bool events = profile->timeline.kept;
    Chrome chrome;
    bool ok = chrome_open(&chrome, out, profile, events ? profile_origin_ns(profile) : 0) &&
              (events ? timeline_put(&chrome) : chrome_put_tree(&chrome));
    chrome_close(&chrome);
    return ok || error_memory(error);
}

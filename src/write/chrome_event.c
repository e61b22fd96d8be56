/* The JSON of a Chrome trace: its frame, its tracks and each kind of event. */
#include "write/chrome_event.h"

#include <stdarg.h>
#include <string.h>

#include "analyse/calls.h"
#include "base/decimal.h"
#include "base/hash.h"
#include "model/cause.h"
#include "model/stacks.h"

/* Viewers hold ids in 32 bits. Linux's stay under 2^22; PyTorch's can be any 32-bit number. */
#define FIRST_SPARE_ID (1 << 30)
#define SPARE_IDS (1 << 26)

static const char *const categories[NODE_KINDS] = {
    [NODE_SCOPE] = "scope",
    [NODE_OPERATOR] = "cpu_op",
    [NODE_ANNOTATION] = "user_annotation",
    [NODE_PYTHON] = "python_function",
    [NODE_API] = "cuda_runtime",
    [NODE_OVERFLOW] = "scopetab_overflow",
    [NODE_MARK] = "scopetab_mark",
    [NODE_ASYNC] = "async",
    [NODE_KERNEL] = "kernel",
    [NODE_COPY] = "gpu_memcpy",
    [NODE_MEMSET] = "gpu_memset",
    [NODE_DEVICE_ANNOTATION] = "gpu_user_annotation",
};

static void event_start(Chrome *chrome, char phase, const char *name, Track track) {
    JsonWriter *json = &chrome->json;
    json_break_line(json, 0);
    json_begin_object(json, NULL);
    json_put_string(json, "ph", (char[]){phase, 0});
    json_put_integer(json, "pid", track.pid);
    json_put_integer(json, "tid", track.tid);
    json_put_string(json, "name", name);
}

void chrome_begin(Chrome *chrome, char phase, const char *category, const char *name, Track track,
                  Interval time) {
    JsonWriter *json = &chrome->json;
    event_start(chrome, phase, name, track);
    json_put_string(json, "cat", category);
    json_put_raw(json, "ts", decimal_fixed((Int128)time.start_ns - chrome->origin_ns, 3, "").text);
    if (phase == 'X')
        json_put_raw(json, "dur", decimal_fixed(interval_ns(time), 3, "").text);
}

JsonWriter *chrome_arguments(Chrome *chrome) {
    if (!chrome->in_arguments)
        json_begin_object(&chrome->json, "args");
    chrome->in_arguments = true;
    return &chrome->json;
}

void chrome_end(Chrome *chrome) {
    if (chrome->in_arguments)
        json_end_object(&chrome->json);
    chrome->in_arguments = false;
    json_end_object(&chrome->json);
}

static void put_name(Chrome *chrome, const char *what, Track track, const char *name) {
    if (!*name)
        return;
    event_start(chrome, 'M', what, track);
    json_put_string(chrome_arguments(chrome), "name", name);
    chrome_end(chrome);
}

static void put_number(Chrome *chrome, const char *what, Track track, const char *key,
                       int64_t number) {
    event_start(chrome, 'M', what, track);
    json_put_integer(chrome_arguments(chrome), key, number);
    chrome_end(chrome);
}

Track chrome_add_track(Chrome *chrome, int64_t pid, const char *format, ...) {
    char name[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    Track track = {pid, chrome->spare_id++};
    put_name(chrome, "thread_name", track, name);
    put_number(chrome, "thread_sort_index", track, "sort_index", track.tid);
    return track;
}

/* Keeps the real id if it fits and is free within `owner`. False when memory runs out. */
static bool id_take(Chrome *chrome, Index *taken, size_t owner, int64_t *id) {
    uint64_t hash = hash_numbers(owner, (uint32_t)*id);
    uint32_t mark = (uint32_t)*id >> 1;
    bool usable = *id >= INT32_MIN && *id <= UINT32_MAX &&
                  (*id < FIRST_SPARE_ID || *id >= FIRST_SPARE_ID + SPARE_IDS);
    INDEX_EACH (known, taken, hash)
        usable &= known != mark;
    if (!usable)
        *id = chrome->spare_id++;
    return !usable || index_add(taken, hash, mark);
}

static bool tracks_name(Chrome *chrome, Index *taken) {
    const Profile *profile = chrome->profile;
    if (profile->pool != NODE_NONE) {
        chrome->pool = (Track){1, 1};
        put_name(chrome, "thread_name", chrome->pool, "all threads");
        return true;
    }
    for (size_t i = 0; i < profile->processes.count; i++) {
        const Process *process = &profile->processes.items[i];
        Track track = {process->pid, 0};
        if (!id_take(chrome, taken, SIZE_MAX, &track.pid))
            return false;
        chrome->pids[i] = track.pid;
        put_name(chrome, "process_name", track, profile_text(profile, process->name));
        put_name(chrome, "scopetab_host", track, profile_text(profile, process->host));
        if (process->rank != RANK_NONE) {
            put_number(chrome, "scopetab_rank", track, "rank", process->rank);
            put_number(chrome, "process_sort_index", track, "sort_index", process->rank);
        }
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        chrome->tracks[i] = (Track){chrome->pids[thread->process], thread->tid};
        if (!id_take(chrome, taken, thread->process, &chrome->tracks[i].tid))
            return false;
        put_name(chrome, "thread_name", chrome->tracks[i], profile_text(profile, thread->name));
    }
    return true;
}

static void warnings_put(Chrome *chrome) {
    const Profile *profile = chrome->profile;
    VEC_EACH (warning, &profile->warnings) {
        event_start(chrome, 'M', "scopetab_warning", (Track){chrome->pids[0], 0});
        JsonWriter *json = chrome_arguments(chrome);
        json_put_string(json, "name", profile_text(profile, warning->code));
        json_put_integer(json, "number", min_u64(warning->count, INT64_MAX));
        json_put_string(json, "message", profile_text(profile, warning->message));
        chrome_end(chrome);
    }
}

/* Times count from the origin: viewers read them as doubles, which are 250 ns coarse at the epoch.
 */
bool chrome_open(Chrome *chrome, FILE *out, const Profile *profile, int64_t origin_ns) {
    *chrome = (Chrome){.json = {.out = out},
                       .profile = profile,
                       .origin_ns = origin_ns,
                       .pids = calloc(profile->processes.count + 1, sizeof *chrome->pids),
                       .tracks = calloc(profile->threads.count + 1, sizeof *chrome->tracks),
                       .counted = calloc(profile->nodes.count + 1, sizeof *chrome->counted),
                       .spare_id = FIRST_SPARE_ID};
    json_begin_object(&chrome->json, NULL);
    json_put_string(&chrome->json, "displayTimeUnit", "ns");
    json_put_integer(&chrome->json, "baseTimeNanoseconds", origin_ns);
    json_begin_array(&chrome->json, "traceEvents");
    Index taken = {0};
    bool ok = chrome->pids && chrome->tracks && chrome->counted && tracks_name(chrome, &taken);
    if (ok)
        warnings_put(chrome);
    index_free(&taken);
    return ok;
}

void chrome_close(Chrome *chrome) {
    json_break_line(&chrome->json, 0);
    json_end_array(&chrome->json);
    json_end_object(&chrome->json);
    fputc('\n', chrome->json.out);
    arena_free(&chrome->scratch);
    free(chrome->pids);
    free(chrome->tracks);
    free(chrome->counted);
}

Track chrome_track(const Chrome *chrome, NodeId node) {
    uint32_t thread = chrome->profile->nodes.items[node].thread;
    return thread == THREAD_POOL ? chrome->pool : chrome->tracks[thread];
}

/* Shapes come from a file, so only nested lists of integers are trusted to be JSON. */
static bool shapes_are_json(const char *text) {
    int depth = 0;
    for (bool wants_value = true, may_close = false;; text += strspn(text, " ")) {
        const char *digits = text + (*text == '-');
        size_t length = strspn(digits, "0123456789");
        if (*text == '[' && wants_value && depth < 64) {
            depth++, may_close = true;
        } else if (*text == ']' && may_close) {
            if (!--depth)
                return !text[1];
            wants_value = false;
        } else if (*text == ',' && !wants_value) {
            wants_value = true, may_close = false;
        } else if (length && wants_value && depth && (*digits != '0' || length == 1)) {
            text = digits + length - 1;
            wants_value = false, may_close = true;
        } else {
            return false;
        }
        text++;
    }
}

/* Writes a text as a list of strings, and overwrites it. */
static void put_list(Chrome *chrome, const char *key, char *copy, const char *separator) {
    JsonWriter *json = chrome_arguments(chrome);
    json_begin_array(json, key);
    while (copy)
        json_put_string(json, NULL, strsep(&copy, separator));
    json_end_array(json);
}

/* What tells a node from its siblings: a frame's place, or a module's path and an operator's
 * inputs. */
static void details_put(Chrome *chrome, NodeKey key) {
    const Profile *profile = chrome->profile;
    Arena *arena = &chrome->scratch;
    if (key.origin && profile->is_stacks) {
        StackFrame frame = stacks_frame_of(profile, key, arena);
        if (frame.library && *frame.library)
            json_put_string(chrome_arguments(chrome), "library", frame.library);
        if (frame.file && *frame.file)
            json_put_string(chrome_arguments(chrome), "file", frame.file);
        if (frame.line)
            json_put_integer(chrome_arguments(chrome), "line", frame.line);
    } else if (key.origin) {
        json_put_string(chrome_arguments(chrome), "module", profile_text(profile, key.origin));
    }
    char *copy = key.arguments ? strdup(profile_text(profile, key.arguments)) : NULL,
         *values = copy;
    if (copy)
        *strchrnul(copy, CAUSE_MARK) = 0;
    char *types = strsep(&values, "\n");
    if (types && *types)
        put_list(chrome, "Input type", types, ",");
    if (values && *values)
        put_list(chrome, "Concrete Inputs", values, ";");
    free(copy);
}

void chrome_span(Chrome *chrome, const SpanEvent *span, const char *name, uint64_t link,
                 bool summed) {
    JsonWriter *json = &chrome->json;
    const Node *node = &chrome->profile->nodes.items[span->node];
    const char *category = categories[node->key.kind];
    Track track = chrome_track(chrome, span->node);
    Interval time = span_time(span);
    bool async = node->key.kind == NODE_ASYNC, mark = node->key.kind == NODE_MARK;
    chrome_begin(chrome, async ? 'b' : mark ? 'i' : 'X', category, name, track, time);
    if (mark)
        json_put_string(json, "s", "t");
    if (async)
        json_put_integer(json, "id", ++chrome->flows);
    if (link)
        json_put_integer(chrome_arguments(chrome),
                         node->key.kind == NODE_API ? "correlation" : "External id", link);
    if (summed && !chrome->profile->is_stacks)
        json_put_integer(chrome_arguments(chrome), "calls", node->calls);
    if (span->flags & SPAN_OPEN)
        json_put_integer(chrome_arguments(chrome), "still open", 1);
    if (node->key.shapes) {
        const char *shapes = profile_text(chrome->profile, node->key.shapes);
        if (shapes_are_json(shapes))
            json_put_raw(chrome_arguments(chrome), "Input Dims", shapes);
        else
            json_put_string(chrome_arguments(chrome), "Input Dims", shapes);
    }
    details_put(chrome, node->key);
    chrome_end(chrome);
    if (async) {
        chrome_begin(chrome, 'e', category, name, track, (Interval){time.end_ns, time.end_ns});
        json_put_integer(json, "id", chrome->flows);
        chrome_end(chrome);
    }
}

/* A profile has them as sums over the launches of a call path, so one launch stands for all. */
static void counters_put(Chrome *chrome, NodeId node) {
    JsonWriter *json = &chrome->json;
    const NodeExtra *extra = chrome->profile->nodes.items[node].extra;
    if (!extra || !extra->counters.count || chrome->counted[node])
        return;
    chrome->counted[node] = true;
    json_begin_object(chrome_arguments(chrome), "counters of this call path");
    VEC_EACH (counter, &extra->counters) {
        json_begin_object(json, profile_text(chrome->profile, counter->metric));
        json_put_integer(json, "launches", counter->launches);
        json_put_raw(json, "sum", decimal_fixed(counter->sum, COUNTER_DECIMALS, "").text);
        json_put_raw(json, "weighted", decimal_fixed(counter->weighted, COUNTER_DECIMALS, "").text);
        json_put_integer(json, "weight_ns", counter->weight_ns);
        json_end_object(json);
    }
    json_end_object(json);
}

void chrome_work(Chrome *chrome, const WorkEvent *work, Track track, uint64_t link, bool to_api) {
    JsonWriter *json = &chrome->json;
    NodeKey key = chrome->profile->nodes.items[work->node].key;
    Interval time = {work->start_ns, work->start_ns + work->duration_ns};
    chrome_begin(chrome, 'X', categories[key.kind], profile_text(chrome->profile, key.name), track,
                 time);
    json_put_integer(chrome_arguments(chrome), "device", key.device);
    json_put_integer(chrome_arguments(chrome), "stream", work->stream);
    if (work->moved_bytes)
        json_put_integer(chrome_arguments(chrome), "bytes", work->moved_bytes);
    if (link)
        json_put_integer(chrome_arguments(chrome), to_api ? "correlation" : "External id", link);
    counters_put(chrome, work->node);
    chrome_end(chrome);
    if (!link)
        return;
    chrome_begin(chrome, 's', "ac2g", "launch", chrome_track(chrome, work->node),
                 (Interval){work->launch_ns, work->launch_ns});
    json_put_integer(json, "id", ++chrome->flows);
    chrome_end(chrome);
    chrome_begin(chrome, 'f', "ac2g", "launch", track, time);
    json_put_integer(json, "id", chrome->flows);
    json_put_string(json, "bp", "e");
    chrome_end(chrome);
}

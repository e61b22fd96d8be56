/* The JSON of a Chrome trace: its frame, its tracks and each kind of event. */
#include "write/chrome_event.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "analyse/calls.h"
#include "base/decimal.h"
#include "base/hash.h"
#include "write/escape.h"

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
    fprintf(chrome->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":",
            chrome->any ? "," : "", phase, track.pid, track.tid);
    put_json_string(chrome->out, name);
    chrome->any = true;
}

void chrome_begin(Chrome *chrome, char phase, const char *category, const char *name, Track track,
                  Interval time) {
    event_start(chrome, phase, name, track);
    fprintf(chrome->out, ",\"cat\":\"%s\",\"ts\":%s", category,
            decimal_fixed((Int128)time.start_ns - chrome->origin_ns, 3, "").text);
    if (phase == 'X')
        fprintf(chrome->out, ",\"dur\":%s", decimal_fixed(interval_ns(time), 3, "").text);
}

static void put_name(Chrome *chrome, const char *what, Track track, const char *name) {
    if (!*name)
        return;
    event_start(chrome, 'M', what, track);
    fputs(",\"args\":{\"name\":", chrome->out);
    put_json_string(chrome->out, name);
    fputs("}}", chrome->out);
}

static void put_number(Chrome *chrome, const char *what, Track track, const char *key,
                       int64_t number) {
    event_start(chrome, 'M', what, track);
    fprintf(chrome->out, ",\"args\":{\"%s\":%" PRId64 "}}", key, number);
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
        fputs(",\"args\":{\"name\":", chrome->out);
        put_json_string(chrome->out, profile_text(profile, warning->code));
        fprintf(chrome->out,
                ",\"number\":%" PRIu64 ",\"message\":", min_u64(warning->count, INT64_MAX));
        put_json_string(chrome->out, profile_text(profile, warning->message));
        fputs("}}", chrome->out);
    }
}

/* Times count from the origin: viewers read them as doubles, which are 250 ns coarse at the epoch.
 */
bool chrome_open(Chrome *chrome, FILE *out, const Profile *profile, int64_t origin_ns) {
    *chrome = (Chrome){.out = out,
                       .profile = profile,
                       .origin_ns = origin_ns,
                       .pids = calloc(profile->processes.count + 1, sizeof *chrome->pids),
                       .tracks = calloc(profile->threads.count + 1, sizeof *chrome->tracks),
                       .counted = calloc(profile->nodes.count + 1, sizeof *chrome->counted),
                       .spare_id = FIRST_SPARE_ID};
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":%" PRId64 ",\"traceEvents\":[",
            origin_ns);
    Index taken = {0};
    bool ok = chrome->pids && chrome->tracks && chrome->counted && tracks_name(chrome, &taken);
    if (ok)
        warnings_put(chrome);
    index_free(&taken);
    return ok;
}

void chrome_close(Chrome *chrome) {
    fputs("\n]}\n", chrome->out);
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

/* Writes a key of the event's `args`, which the first one opens. */
static void put_key(FILE *out, bool *open, const char *key) {
    fprintf(out, "%s\"%s\":", *open ? "," : ",\"args\":{", key);
    *open = true;
}

static void put_argument(FILE *out, bool *open, const char *key, Int128 value) {
    put_key(out, open, key);
    fputs(decimal_fixed(value, 0, "").text, out);
}

void chrome_span(Chrome *chrome, const SpanEvent *span, const char *name, uint64_t link,
                 bool summed) {
    FILE *out = chrome->out;
    const Node *node = &chrome->profile->nodes.items[span->node];
    const char *category = categories[node->key.kind];
    Track track = chrome_track(chrome, span->node);
    Interval time = span_time(span);
    bool async = node->key.kind == NODE_ASYNC, mark = node->key.kind == NODE_MARK, open = false;
    chrome_begin(chrome, async ? 'b' : mark ? 'i' : 'X', category, name, track, time);
    if (mark)
        fputs(",\"s\":\"t\"", out);
    if (async)
        fprintf(out, ",\"id\":%" PRIu64, ++chrome->flows);
    if (link)
        put_argument(out, &open, node->key.kind == NODE_API ? "correlation" : "External id", link);
    if (summed)
        put_argument(out, &open, "calls", node->calls);
    if (span->flags & SPAN_OPEN)
        put_argument(out, &open, "still open", 1);
    if (node->key.shapes) {
        const char *shapes = profile_text(chrome->profile, node->key.shapes);
        put_key(out, &open, "Input Dims");
        if (shapes_are_json(shapes))
            fputs(shapes, out);
        else
            put_json_string(out, shapes);
    }
    fputs(open ? "}}" : "}", out);
    if (async) {
        chrome_begin(chrome, 'e', category, name, track, (Interval){time.end_ns, time.end_ns});
        fprintf(out, ",\"id\":%" PRIu64 "}", chrome->flows);
    }
}

/* A profile has them as sums over the launches of a call path, so one launch stands for all. */
static void counters_put(Chrome *chrome, bool *open, NodeId node) {
    FILE *out = chrome->out;
    const NodeExtra *extra = chrome->profile->nodes.items[node].extra;
    if (!extra || !extra->counters.count || chrome->counted[node])
        return;
    chrome->counted[node] = true;
    put_key(out, open, "counters of this call path");
    VEC_EACH (counter, &extra->counters) {
        fputc(counter == extra->counters.items ? '{' : ',', out);
        put_json_string(out, profile_text(chrome->profile, counter->metric));
        fprintf(out,
                ":{\"launches\":%" PRIu64 ",\"sum\":%s,\"weighted\":%s,\"weight_ns\":%" PRId64 "}",
                counter->launches, decimal_fixed(counter->sum, COUNTER_DECIMALS, "").text,
                decimal_fixed(counter->weighted, COUNTER_DECIMALS, "").text, counter->weight_ns);
    }
    fputc('}', out);
}

void chrome_work(Chrome *chrome, const WorkEvent *work, Track track, uint64_t link, bool to_api) {
    FILE *out = chrome->out;
    NodeKey key = chrome->profile->nodes.items[work->node].key;
    Interval time = {work->start_ns, work->start_ns + work->duration_ns};
    bool open = false;
    chrome_begin(chrome, 'X', categories[key.kind], profile_text(chrome->profile, key.name), track,
                 time);
    put_argument(out, &open, "device", key.device);
    put_argument(out, &open, "stream", work->stream);
    if (work->moved_bytes)
        put_argument(out, &open, "bytes", work->moved_bytes);
    if (link)
        put_argument(out, &open, to_api ? "correlation" : "External id", link);
    counters_put(chrome, &open, work->node);
    fputs("}}", out);
    if (!link)
        return;
    chrome_begin(chrome, 's', "ac2g", "launch", chrome_track(chrome, work->node),
                 (Interval){work->launch_ns, work->launch_ns});
    fprintf(out, ",\"id\":%" PRIu64 "}", ++chrome->flows);
    chrome_begin(chrome, 'f', "ac2g", "launch", track, time);
    fprintf(out, ",\"id\":%" PRIu64 ",\"bp\":\"e\"}", chrome->flows);
}

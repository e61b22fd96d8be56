/* Importing the text of `perf script`.
 *
 * A sample weighs its period, as in `perf report`. For the clock events that is nanoseconds. For
 * others, such as cycles, the time of all samples is estimated from the usual gap between two
 * samples of a thread, and shared out by their periods. */
#include "base/hash.h"
#include "import/io/pieces.h"
#include "import/stacks/perf_lines.h"
#include "import/stacks/samples.h"

typedef struct PerfThread {
    int64_t pid, tid, latest_ns;
    NodeId root;
} PerfThread;

/* A frame's line, as a key without its parent. Most lines are seen many times. */
typedef struct KnownFrame {
    uint64_t hash;
    NodeKey key;
} KnownFrame;

typedef struct PerfScript {
    Samples samples;
    VEC(PerfThread) threads;
    VEC(KnownFrame) known;
    Index thread_index, known_index;
    NameId event;          /* the first sample's, which alone counts; NAME_NONE before it */
    uint64_t other_events; /* samples of others */
    uint64_t count;
    double weight_sum;
    bool has_periods;
    Timing gaps;
    Interval time;
    BadLines bad;
    /* The sample at hand. */
    NodeId root; /* NODE_NONE if there is none, or it does not count */
    int64_t weight;
    bool in_sample, frame_in_heading;
    VEC(NodeKey) frames; /* innermost first */
} PerfScript;

static bool perf_script_recognises(const ByteSource *source) {
    Text head = source_head_text(source), line;
    PerfHeading heading;
    PerfFrame frame;
    if (text_starts_with(head, "# ========") && memmem(head.bytes, head.length, "captured on", 11))
        return true;
    do
        text_take_line(&head, &line);
    while (head.length && (!line.length || line.bytes[0] == '#'));
    if (!perf_heading_parse(line, &heading) ||
        memchr(heading.command.bytes, '"', heading.command.length))
        return false;
    text_take_line(&head, &line);
    return (heading.time_ns >= 0 && heading.event.length) ||
           perf_frame_parse(heading.rest, &frame) ||
           (text_starts_with(line, "\t") && perf_frame_parse(line, &frame));
}

static bool sample_end(PerfScript *script) {
    NodeId node = script->root;
    script->root = NODE_NONE;
    script->in_sample = false;
    if (node == NODE_NONE)
        return true;
    for (size_t at = script->frames.count; at-- > 0;) {
        script->frames.items[at].parent = node;
        node = profile_node(script->samples.stacks, script->frames.items[at]);
    }
    script->count++;
    script->weight_sum += (double)script->weight;
    return samples_add(&script->samples, node, 1, script->weight);
}

static PerfThread *thread_find(PerfScript *script, const PerfHeading *heading) {
    uint64_t hash = hash_numbers((uint64_t)heading->pid, (uint64_t)heading->tid);
    INDEX_EACH (at, &script->thread_index, hash)
        if (script->threads.items[at].tid == heading->tid &&
            script->threads.items[at].pid == heading->pid)
            return &script->threads.items[at];
    /* With no pids, all threads are taken for one process's. */
    int64_t pid = heading->pid >= 0       ? heading->pid
                  : script->threads.count ? script->threads.items[0].tid
                                          : heading->tid;
    PerfThread thread = {heading->pid, heading->tid, -1,
                         samples_add_thread(&script->samples, pid, heading->tid, heading->command)};
    if (thread.root == NODE_NONE || !vec_push(&script->threads, thread) ||
        !index_add(&script->thread_index, hash, (uint32_t)script->threads.count - 1))
        return NULL;
    return &script->threads.items[script->threads.count - 1];
}

static bool time_note(PerfScript *script, PerfThread *thread, int64_t time_ns) {
    int64_t latest_ns = thread->latest_ns;
    if (time_ns < 0)
        return true;
    thread->latest_ns = time_ns;
    script->time.start_ns = min_i64(script->time.start_ns, time_ns);
    script->time.end_ns = max_i64(script->time.end_ns, time_ns);
    return latest_ns < 0 || time_ns <= latest_ns || timing_add(&script->gaps, time_ns - latest_ns);
}

/* False when memory runs out. `*is_frame` says whether the line was one. */
static bool frame_add(PerfScript *script, Text line, bool *is_frame) {
    uint64_t hash = hash_bytes(line.bytes, line.length);
    *is_frame = true;
    INDEX_EACH (at, &script->known_index, hash)
        if (script->known.items[at].hash == hash)
            return vec_push(&script->frames, script->known.items[at].key);
    PerfFrame frame;
    *is_frame = perf_frame_parse(line, &frame);
    if (!*is_frame)
        return true;
    Arena arena = {0};
    StackFrame place = {arena_text(&arena, frame.function.bytes, frame.function.length),
                        arena_text(&arena, frame.library.bytes, frame.library.length),
                        .kind = NODE_SCOPE};
    bool ok = place.name && place.library;
    NodeKey key = ok ? stacks_frame_key(script->samples.stacks, &place) : (NodeKey){0};
    arena_free(&arena);
    return ok && vec_push(&script->known, (KnownFrame){hash, key}) &&
           index_add(&script->known_index, hash, (uint32_t)script->known.count - 1) &&
           vec_push(&script->frames, key);
}

static bool sample_begin(PerfScript *script, const PerfHeading *heading) {
    Names *names = &script->samples.profile->names;
    NameId event = names_intern(names, heading->event.bytes, heading->event.length);
    script->in_sample = true;
    script->frames.count = 0;
    script->frame_in_heading = false;
    if (script->event == NAME_NONE)
        script->event = event;
    if (event != script->event) {
        script->other_events++;
        return event != NAME_NONE;
    }
    PerfThread *thread = event == NAME_NONE ? NULL : thread_find(script, heading);
    if (!thread)
        return false;
    script->root = thread->root;
    script->weight = heading->period ? heading->period : 1;
    script->has_periods |= heading->period != 0;
    return time_note(script, thread, heading->time_ns) &&
           (!heading->rest.length || frame_add(script, heading->rest, &script->frame_in_heading));
}

/* Gives the latest frame its file and line. */
static bool place_set(PerfScript *script, Text file, uint32_t line) {
    Arena arena = {0};
    NodeKey *key = &script->frames.items[script->frames.count - 1];
    if (key->name == NAME_NONE || key->origin == NAME_NONE)
        return false;
    StackFrame frame = stacks_frame_of(script->samples.stacks, *key, &arena);
    frame.file = arena_text(&arena, file.bytes, file.length);
    frame.line = line;
    bool ok = frame.library && frame.file;
    if (ok)
        *key = stacks_frame_key(script->samples.stacks, &frame);
    arena_free(&arena);
    return ok;
}

static bool line_take(PerfScript *script, Text line, uint64_t number) {
    if (!line.length)
        return sample_end(script);
    if (line.bytes[0] == '#')
        return true;
    PerfHeading heading;
    if (line.bytes[0] != '\t' && perf_heading_parse(line, &heading))
        return sample_end(script) && sample_begin(script, &heading);
    bool indented = line.bytes[0] == '\t' || line.bytes[0] == ' ', is_frame = false;
    if (indented && script->in_sample) {
        /* What looked like a frame in a heading that has a stack was a tracepoint's text. */
        if (script->frame_in_heading && line.bytes[0] == '\t')
            script->frames.count = script->frame_in_heading = 0;
        if (!frame_add(script, line, &is_frame))
            return false;
    }
    if (is_frame)
        return true;
    Text file;
    uint32_t source_line;
    if (script->in_sample && script->frames.count && text_starts_with(line, "  "))
        return !perf_place_parse(line, &file, &source_line) || place_set(script, file, source_line);
    bad_lines_add(&script->bad, number);
    return true;
}

static double ns_per_weight(const PerfScript *script) {
    const char *event = script->count ? profile_text(script->samples.profile, script->event) : "";
    if (script->has_periods && (strstr(event, "cpu-clock") || strstr(event, "task-clock")))
        return 1;
    if (!script->gaps.count || (*event && !strstr(event, "cycles") && !strstr(event, "-clock")))
        return 0;
    return (double)timing_percentile_ns(&script->gaps, 500000) * (double)script->count /
           script->weight_sum;
}

static Profile *perf_script_read(ByteSource *source, const ReadOptions *options, Content *content,
                                 Error *error) {
    (void)options, (void)content;
    PerfScript script = {.event = NAME_NONE, .root = NODE_NONE, .time = {INT64_MAX, 0}};
    Pieces pieces = {.source = source, .error = error};
    bool ok = samples_open(&script.samples, STACKS_CPU), cut = false;
    for (Text line; ok && pieces_next_line(&pieces, &line);) {
        /* A last line may lack its line end, and still be whole. */
        cut = pieces.cut && line.length && !strchr("): ", line.bytes[line.length - 1]);
        ok = cut || line_take(&script, line, pieces.number);
    }
    cut |= source->cut;
    Profile *profile = script.samples.profile;
    ok =
        (ok && (cut || sample_end(&script)) &&
         bad_lines_warn(&script.bad, &script.samples, "a sample's heading or frame") &&
         profile_warn(profile, "truncated", cut,
                      "the file is cut off; every whole sample before that counts") &&
         (!script.other_events ||
          profile_warn(profile, "other_events", script.other_events,
                       "sample left out, since its event is not the first one, %.80s; `perf script "
                       "--per-event-dump` writes a file for each",
                       profile_text(profile, script.event)))) ||
        error_memory(error);
    double scale = ok ? ns_per_weight(&script) : 0;
    script.time.start_ns = min_i64(script.time.start_ns, script.time.end_ns);
    vec_free(&script.threads);
    vec_free(&script.known);
    vec_free(&script.frames);
    index_free(&script.thread_index);
    index_free(&script.known_index);
    timing_free(&script.gaps);
    vec_free(&pieces.buffer);
    return samples_finish(&script.samples, ok && !pieces.failed, scale, script.time, error);
}

const Importer perf_script_importer = {perf_script_recognises, perf_script_read};

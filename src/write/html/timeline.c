/* The events of a timeline, as data for the HTML page. page/events.js reads them.
 *
 * A track is a thread, a thread's async spans, a stream or a process's steps. Its events lie in
 * lanes, within which none overlap. A lane is a text of numbers. For each event it has the time
 * since the end of the one before, the duration, the position of its label (or a step's number),
 * and in a stream 1 + the time since its launch, or 0. That takes about 8 bytes an event. */
#include <inttypes.h>

#include "analyse/calls.h"
#include "analyse/communication.h"
#include "view/select.h"
#include "write/html/html.h"

enum { EVENTS_MAX = 2000000, LANES_MAX = 128, DURATION_CLASSES = 65 };

/* In the order in which a process's tracks are drawn. Threads can be very tall, so they are last.
 */
typedef enum TrackKind { TRACK_STEPS, TRACK_STREAM, TRACK_THREAD, TRACK_ASYNC } TrackKind;

typedef struct Slice {
    int64_t start_ns, duration_ns;
    uint64_t track;  /* among its process's of that kind: a thread, or a device and a stream */
    uint64_t detail; /* a step's number; for device work, 1 + the time since its launch, or 0 */
    NodeId node;
    uint32_t process;
    uint8_t kind, lane;
} Slice;

typedef struct TimelineWriter {
    HtmlPage *page;
    const Profile *profile;
    JsonWriter json;
    VEC(Slice) slices;
    uint32_t *label_of;   /* by node id: 1 + its position in `labelled`, or 0 */
    VEC(NodeId) labelled; /* the nodes that have events */
    int64_t first_ns, last_ns;
    /* Past EVENTS_MAX the longest are kept: all above one duration class, and some in it. */
    int least_class;
    uint64_t least_class_room;
    uint64_t too_short, too_deep;
    int64_t longest_left_out_ns;
} TimelineWriter;

static int duration_class(int64_t duration_ns) {
    return duration_ns > 0 ? 64 - __builtin_clzll((uint64_t)duration_ns) : 0;
}

static void cap_choose(TimelineWriter *writer) {
    const Timeline *timeline = &writer->profile->timeline;
    uint64_t counts[DURATION_CLASSES] = {0}, room = EVENTS_MAX;
    VEC_EACH (span, &timeline->spans)
        counts[duration_class(span->duration_ns)]++;
    VEC_EACH (work, &timeline->work)
        counts[duration_class(work->duration_ns)]++;
    VEC_EACH (step, &timeline->steps)
        counts[duration_class(step->duration_ns)]++;
    int least = DURATION_CLASSES - 1;
    while (least > 0 && counts[least] <= room)
        room -= counts[least--];
    writer->least_class = least;
    writer->least_class_room = room;
}

static void slice_add(TimelineWriter *writer, Slice slice) {
    int own_class = duration_class(slice.duration_ns);
    if (own_class < writer->least_class ||
        (own_class == writer->least_class && !writer->least_class_room)) {
        writer->too_short++;
        writer->longest_left_out_ns = max_i64(writer->longest_left_out_ns, slice.duration_ns);
        return;
    }
    writer->least_class_room -= own_class == writer->least_class;
    slice.duration_ns = max_i64(slice.duration_ns, 0);
    writer->first_ns = min_i64(writer->first_ns, slice.start_ns);
    writer->last_ns = max_i64(writer->last_ns, slice.start_ns + slice.duration_ns);
    writer->page->failed |= !vec_push(&writer->slices, slice);
}

static void slices_gather(TimelineWriter *writer) {
    const Profile *profile = writer->profile;
    VEC_EACH (step, &profile->timeline.steps)
        slice_add(writer,
                  (Slice){step->start_ns, step->duration_ns, 0, (uint64_t)max_i64(step->number, 0),
                          NODE_NONE, step->process, TRACK_STEPS, 0});
    VEC_EACH (work, &profile->timeline.work) {
        uint64_t device = profile->nodes.items[work->node].key.device;
        bool launched = work->launch_ns != LAUNCH_UNKNOWN && work->launch_ns <= work->start_ns;
        uint64_t queued = launched ? 1 + (uint64_t)work->start_ns - (uint64_t)work->launch_ns : 0;
        slice_add(writer,
                  (Slice){work->start_ns, work->duration_ns, device << 32 | work->stream, queued,
                          work->node, node_process(profile, work->node), TRACK_STREAM, 0});
    }
    VEC_EACH (span, &profile->timeline.spans) {
        const Node *node = &profile->nodes.items[span->node];
        bool apart = node->key.kind == NODE_ASYNC || node->key.kind == NODE_DEVICE_ANNOTATION;
        slice_add(writer, (Slice){span->start_ns, span->duration_ns, node->thread, 0, span->node,
                                  node_process(profile, span->node),
                                  apart ? TRACK_ASYNC : TRACK_THREAD, 0});
    }
}

static int track_compare(const Slice *a, const Slice *b) {
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->track, b->track);
}

/* By track, then callers before what they call. */
static int slice_compare(const void *left, const void *right) {
    const Slice *a = left, *b = right;
    int order = track_compare(a, b);
    if (order || a->start_ns != b->start_ns)
        return order ? order : COMPARE(a->start_ns, b->start_ns);
    if (a->duration_ns != b->duration_ns)
        return COMPARE(b->duration_ns, a->duration_ns);
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->detail, b->detail);
}

/* Each slice takes the first lane that is free, which for nested calls is its depth. One that finds
 * none gets LANES_MAX. Gives the number of lanes. */
static int lanes_assign(TimelineWriter *writer, Slice *first, const Slice *end) {
    int64_t free_ns[LANES_MAX];
    int count = 0;
    for (Slice *slice = first; slice < end; slice++) {
        int lane = 0;
        while (lane < count && free_ns[lane] > slice->start_ns)
            lane++;
        slice->lane = (uint8_t)lane;
        if (lane == LANES_MAX) {
            writer->too_deep++;
            continue;
        }
        free_ns[lane] = slice->start_ns + slice->duration_ns;
        count += lane == count;
    }
    return count;
}

/* Five bits a character, lowest first: '_' to '~' if more follow, and '?' to '^' for the last. */
static void put_number(FILE *out, uint64_t value) {
    for (; value >= 32; value >>= 5)
        fputc('_' + (int)(value & 31), out);
    fputc('?' + (int)value, out);
}

static uint32_t label_of(TimelineWriter *writer, NodeId node) {
    if (!writer->label_of[node]) {
        writer->page->failed |= !vec_push(&writer->labelled, node);
        writer->label_of[node] = (uint32_t)writer->labelled.count;
    }
    return writer->label_of[node] - 1;
}

static void put_lane(TimelineWriter *writer, const Slice *first, const Slice *end, int lane) {
    FILE *out = writer->page->out;
    int64_t now_ns = writer->first_ns;
    for (const Slice *slice = first; slice < end; slice++) {
        if (slice->lane != lane)
            continue;
        put_number(out, (uint64_t)slice->start_ns - (uint64_t)now_ns);
        put_number(out, (uint64_t)slice->duration_ns);
        put_number(out, slice->kind == TRACK_STEPS ? slice->detail : label_of(writer, slice->node));
        if (slice->kind == TRACK_STREAM)
            put_number(out, slice->detail);
        now_ns = slice->start_ns + slice->duration_ns;
    }
}

/* NULL when memory runs out. */
static const char *track_name(TimelineWriter *writer, const Slice *slice) {
    Arena *arena = &writer->page->arena;
    const Profile *profile = writer->profile;
    if (slice->kind >= TRACK_THREAD) {
        const char *thread = thread_label(profile, (uint32_t)slice->track, arena);
        return thread && slice->kind == TRACK_ASYNC
                   ? arena_printf(arena, "Async spans of %s", thread)
                   : thread;
    }
    const char *own = slice->kind == TRACK_STEPS
                          ? "Steps"
                          : arena_printf(arena, "GPU %" PRIu64 " stream %" PRIu32,
                                         slice->track >> 32, (uint32_t)slice->track);
    if (profile->processes.count == 1)
        return own;
    const char *process = process_label(profile, slice->process, arena);
    return own && process ? arena_printf(arena, "%s of %s", own, process) : NULL;
}

/* A line for each track: its kind, its name's id and its lanes, with spaces between them. */
static void put_tracks(TimelineWriter *writer) {
    static const char *const kinds[] = {"steps", "stream", "thread", "async"};
    FILE *out = writer->page->out;
    Slice *all_end = writer->slices.items + writer->slices.count;
    html_block_open(out, "report", "tracks");
    for (Slice *first = writer->slices.items, *end = first; first < all_end; first = end) {
        while (end < all_end && track_compare(first, end) == 0)
            end++;
        fprintf(out, "%s %" PRIu32, kinds[first->kind],
                html_text_id(writer->page, track_name(writer, first)));
        int lanes = lanes_assign(writer, first, end);
        for (int lane = 0; lane < lanes; lane++) {
            fputc(' ', out);
            put_lane(writer, first, end, lane);
        }
        fputc('\n', out);
    }
    html_block_close(out);
}

/* Four numbers for each label: the text ids of its name, its shapes, its parent's name and its
 * colour. */
static void put_labels(TimelineWriter *writer, const char *communication) {
    const Profile *profile = writer->profile;
    json_begin_array(&writer->json, "labels");
    VEC_EACH (id, &writer->labelled) {
        NodeKey key = profile->nodes.items[*id].key;
        NameId parent =
            key.parent == NODE_NONE ? NAME_EMPTY : profile->nodes.items[key.parent].key.name;
        const char *colour = node_is_communication(profile, *id, communication) ? "communication"
                             : key.kind == NODE_KERNEL                          ? "device"
                             : kind_is_device_work(key.kind)                    ? "copy"
                                                                                : "cpu";
        const char *texts[] = {profile_text(profile, key.name), profile_text(profile, key.shapes),
                               profile_text(profile, parent), colour};
        for (size_t at = 0; at < COUNT_OF(texts); at++)
            json_put_integer(&writer->json, NULL, html_text_id(writer->page, texts[at]));
    }
    json_end_array(&writer->json);
}

static void put_description(TimelineWriter *writer, const ReportOptions *options) {
    JsonWriter *json = &writer->json;
    html_block_open(json->out, "report", "timeline");
    json_begin_object(json, NULL);
    json_put_integer(json, "start", (Int128)writer->first_ns - profile_origin_ns(writer->profile));
    json_put_integer(json, "length", (Int128)writer->last_ns - writer->first_ns);
    json_put_integer(json, "count", writer->slices.count - writer->too_deep);
    json_put_integer(json, "tooShort", writer->too_short);
    json_put_integer(json, "longestLeftOut", writer->longest_left_out_ns);
    json_put_integer(json, "tooDeep", writer->too_deep);
    json_put_integer(json, "laneLimit", LANES_MAX);
    put_labels(writer, options->communication);
    json_end_object(json);
    html_block_close(json->out);
}

void html_put_timeline(HtmlPage *page, const Profile *profile, const ReportOptions *options) {
    TimelineWriter writer = {
        page, profile, {.out = page->out}, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    cap_choose(&writer);
    slices_gather(&writer);
    writer.label_of = calloc(profile->nodes.count + 1, sizeof *writer.label_of);
    page->failed |= !writer.label_of;
    if (writer.label_of && writer.slices.count) {
        vec_sort(&writer.slices, slice_compare);
        put_tracks(&writer);
        put_description(&writer, options);
    }
    free(writer.label_of);
    vec_free(&writer.labelled);
    vec_free(&writer.slices);
}

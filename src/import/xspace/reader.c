/* Importing XLA's XSpace, the .xplane.pb that JAX and TensorFlow write, one plane at a time.
 *
 * Planes become processes and lines threads, with the ids that XLA's own conversion to a Chrome
 * trace gives them. import/writers then tells device work from the host's, as it does for such a
 * trace. */
#include <inttypes.h>

#include "import/io/importer.h"
#include "import/io/pieces.h"
#include "import/writers/writers.h"
#include "import/writers/xla.h"
#include "import/xspace/hlo.h"
#include "import/xspace/plane.h"
#include "model/device_name.h"

enum { SPACE_PLANE = 1, SPACE_ERROR = 2, SPACE_WARNING = 3 };
enum {
    LINE_ID = 1,
    LINE_NAME = 2,
    LINE_START_NS = 3,
    LINE_EVENT = 4,
    LINE_SHOWN_ID = 10,
    LINE_SHOWN_NAME = 11
};
enum {
    EVENT_NAME = 1,
    EVENT_OFFSET_PS = 2,
    EVENT_DURATION_PS = 3,
    EVENT_STAT = 4,
    EVENT_COUNT = 5
};
enum { HOST_PID = 701, NAMED_SCOPES_MAX = 64 };

typedef struct XSpace {
    Trace *trace;
    HloPrograms programs;
    int64_t devices;
    uint64_t untimed;
    /* The plane and the line at hand. */
    Plane plane;
    bool is_host;
    TraceEvent track; /* a blank event with their pid and tid */
    int64_t line_start_ns;
    Interval scoped; /* the latest event that was put inside named scopes */
} XSpace;

/* The first field is a plane, which starts with its id, if that is not 0, and its name. */
static bool xspace_recognises(const ByteSource *source) {
    ByteReader head = {source->head, source->head + source->head_bytes, false};
    ProtoField field;
    if (!proto_next_head(&head, &field) || field.tag != PROTO_BYTES(SPACE_PLANE) ||
        !proto_next(&head, &field) ||
        (field.tag == PROTO_NUMBER(PLANE_ID) && !proto_next(&head, &field)) ||
        field.tag != PROTO_BYTES(PLANE_NAME))
        return false;
    Text name = bytes_text(field.bytes);
    return text_starts_with(name, "/") || text_starts_with(name, "#Chip") ||
           text_is(name, "Task Environment") || text_is(name, "Host CPUs");
}

static bool event_add(XSpace *space, TraceEvent event) {
    event_hash(&event);
    return trace_add(space->trace, &event, 1);
}

static bool name_add(XSpace *space, Phase phase, Text name) {
    TraceEvent event = space->track;
    event.phase = phase;
    event.name = name;
    return event_add(space, event);
}

static bool text_holds_path(Text text) {
    return text.length && memchr(text.bytes, '/', text.length);
}

/* Puts a span around the event for each named scope that its operation was in. The event is the
 * operation itself on a CPU, and its launch on a GPU, whose kernel then belongs to the scope. */
static bool named_scopes_add(XSpace *space, const TraceEvent *event, const Stats *stats) {
    const StatValue *instruction = &stats->values[STAT_INSTRUCTION],
                    *program = &stats->values[STAT_PROGRAM];
    int64_t end_ns = event->start_ns + event->duration_ns;
    if (!instruction->text.length ||
        (event->start_ns >= space->scoped.start_ns && end_ns <= space->scoped.end_ns))
        return true;
    Text path = program->is_number
                    ? hlo_path(&space->programs, (uint64_t)program->number, instruction->text)
                    : TEXT_EMPTY;
    if (!text_holds_path(path))
        path = stats->values[STAT_PATH].text;
    if (!text_holds_path(path))
        path = stats->values[STAT_FRAMEWORK_PATH].text;
    TraceEvent scope = space->track;
    scope.kind = NODE_ANNOTATION;
    scope.start_ns = event->start_ns;
    scope.duration_ns = event->duration_ns;
    for (int depth = 0; depth < NAMED_SCOPES_MAX && hlo_path_take_scope(&path, &scope.name);
         depth++) {
        space->scoped = (Interval){event->start_ns, end_ns};
        if (!event_add(space, scope))
            return false;
    }
    return true;
}

static int64_t nearest_ns(int64_t time_ps) {
    return time_ps / 1000 + (time_ps % 1000 >= 500) - (time_ps % 1000 < -500);
}

static bool timed_event_add(XSpace *space, TraceEvent event, const Stats *stats) {
    const StatValue *correlation = &stats->values[STAT_CORRELATION],
                    *step = &stats->values[STAT_STEP];
    if (space->is_host && !named_scopes_add(space, &event, stats))
        return false;
    event.correlated = correlation->is_number;
    event.correlation = correlation->is_number ? correlation->number : ID_ABSENT;
    if (stats->values[STAT_COPY].text.length)
        xla_copy_details_read(stats->values[STAT_COPY].text, &event);
    if (!event_add(space, event))
        return false;
    if (!step->is_number || step->number < 0)
        return true;
    TraceEvent whole_step = space->track;
    whole_step.kind = KIND_STEP;
    whole_step.start_ns = event.start_ns;
    whole_step.duration_ns = event.duration_ns;
    whole_step.amount = step->number;
    return event_add(space, whole_step);
}

/* These give false when memory runs out. Damage shows in the message's reader. */

static bool event_read(XSpace *space, ByteReader *message) {
    Stats stats = {0};
    uint64_t name_id = 0;
    int64_t offset_ps = 0, duration_ps = 0, end_ns;
    bool is_sum = false;
    for (ProtoField field; proto_next(message, &field);) {
        name_id = field.tag == PROTO_NUMBER(EVENT_NAME) ? field.value : name_id;
        offset_ps = field.tag == PROTO_NUMBER(EVENT_OFFSET_PS) ? (int64_t)field.value : offset_ps;
        duration_ps =
            field.tag == PROTO_NUMBER(EVENT_DURATION_PS) ? (int64_t)field.value : duration_ps;
        is_sum |= field.tag == PROTO_NUMBER(EVENT_COUNT);
        if (field.tag == PROTO_BYTES(EVENT_STAT))
            get_check(message, stats_add(&stats, &space->plane, field.bytes));
    }
    const PlaneWord *name = plane_word(&space->plane.event_names, name_id);
    if (!get_check(message, !name || stats_add_shared(&stats, &space->plane, name)))
        return true;
    TraceEvent event = space->track;
    event.kind = NODE_SCOPE;
    event.name = name ? name->name : TEXT_EMPTY;
    event.duration_ns = nearest_ns(duration_ps);
    if (is_sum || duration_ps < 0 ||
        __builtin_add_overflow(space->line_start_ns, nearest_ns(offset_ps), &event.start_ns) ||
        __builtin_add_overflow(event.start_ns, event.duration_ns, &end_ns))
        return ++space->untimed;
    /* An instant, such as "MemoryAllocation". As in a Chrome trace, it is no row. */
    if (!duration_ps)
        return true;
    return timed_event_add(space, event, &stats);
}

static bool line_read(XSpace *space, ByteReader *message) {
    uint64_t id = 0, shown_id = 0;
    Text name = TEXT_EMPTY, shown_name = TEXT_EMPTY;
    ProtoField field;
    space->line_start_ns = 0;
    for (ByteReader heading = *message; proto_next(&heading, &field);) {
        id = field.tag == PROTO_NUMBER(LINE_ID) ? field.value : id;
        shown_id = field.tag == PROTO_NUMBER(LINE_SHOWN_ID) ? field.value : shown_id;
        name = field.tag == PROTO_BYTES(LINE_NAME) ? bytes_text(field.bytes) : name;
        shown_name =
            field.tag == PROTO_BYTES(LINE_SHOWN_NAME) ? bytes_text(field.bytes) : shown_name;
        if (field.tag == PROTO_NUMBER(LINE_START_NS))
            space->line_start_ns = (int64_t)field.value;
    }
    space->track.tid.number = (uint32_t)(shown_id ? shown_id : id);
    space->scoped = (Interval){INT64_MAX, INT64_MIN};
    if (!name_add(space, PHASE_THREAD_NAME, shown_name.length ? shown_name : name))
        return false;
    while (proto_next(message, &field)) {
        if (field.tag == PROTO_BYTES(LINE_EVENT) && !event_read(space, &field.bytes))
            return false;
        get_check(message, !field.bytes.failed);
    }
    return true;
}

/* The metadata plane names each compiled program, as in "jit_update(6)", and holds its HloProto. */
static bool programs_read(XSpace *space, ByteReader *plane_message) {
    VEC_EACH (name, &space->plane.event_names.items) {
        Stats stats = {0};
        if (!get_check(plane_message, stats_add_shared(&stats, &space->plane, name)))
            return true;
        Text bytes = stats.values[STAT_PROGRAM_PROTO].text;
        const StatValue *program = &stats.values[STAT_PROGRAM];
        if (!bytes.length)
            continue;
        ByteReader proto = {(const uint8_t *)bytes.bytes,
                            (const uint8_t *)bytes.bytes + bytes.length, false};
        if (!hlo_add_program(&space->programs,
                             program->is_number ? (uint64_t)program->number : name->id, &proto))
            return false;
        get_check(plane_message, !proto.failed);
    }
    return true;
}

static bool device_name_read(XSpace *space, ByteReader stat) {
    Stats stats = {0};
    stats_add(&stats, &space->plane, stat);
    Text name = stats.values[STAT_DEVICE_NAME].text;
    if (!name.length)
        return true;
    const char *text = arena_text(&space->trace->arena, name.bytes, name.length);
    return text && profile_add_device_name(space->trace->profile, text);
}

static bool lines_read(XSpace *space, ByteReader *message) {
    Text name = space->plane.name;
    space->is_host = text_starts_with(name, "/host:") || text_is(name, "Host CPUs");
    bool is_named = false;
    for (ProtoField field; proto_next(message, &field);) {
        if (field.tag == PROTO_BYTES(PLANE_STAT) && !device_name_read(space, field.bytes))
            return false;
        if (field.tag != PROTO_BYTES(PLANE_LINE))
            continue;
        if (!is_named) {
            space->devices += !space->is_host;
            space->track.pid.number =
                space->is_host ? HOST_PID : space->devices + (space->devices >= HOST_PID);
            is_named = true;
            if (!name_add(space, PHASE_PROCESS_NAME, space->is_host ? text_of("/host:CPU") : name))
                return false;
        }
        if (!line_read(space, &field.bytes))
            return false;
        get_check(message, !field.bytes.failed);
    }
    return true;
}

static bool space_field_read(XSpace *space, ProtoField *field) {
    Text text = bytes_text(field->bytes);
    if (field->tag == PROTO_BYTES(SPACE_ERROR) || field->tag == PROTO_BYTES(SPACE_WARNING))
        return profile_warn(space->trace->profile, "writer_warning", 1,
                            "problem that XLA's profiler noted in the file; first: %.*s",
                            (int)min_u64(text.length, 300), text.bytes);
    if (field->tag != PROTO_BYTES(SPACE_PLANE))
        return true;
    ByteReader dictionaries = field->bytes;
    space->plane = (Plane){0};
    bool ok = plane_read(&space->plane, &dictionaries);
    if (ok && get_check(&field->bytes, !dictionaries.failed))
        ok = text_is(space->plane.name, "/host:metadata") ? programs_read(space, &field->bytes)
                                                          : lines_read(space, &field->bytes);
    plane_free(&space->plane);
    return ok;
}

static bool planes_read(XSpace *space, ByteSource *source, Error *error) {
    Pieces pieces = {.source = source, .error = error};
    bool ok = true;
    for (ProtoField field; ok && pieces_next_field(&pieces, &field);) {
        ok = space_field_read(space, &field) || error_memory(error);
        if (ok && field.bytes.failed)
            ok = error_set(error, "damaged: the plane at byte %" PRIu64 " is not valid",
                           pieces.offset);
    }
    vec_free(&pieces.buffer);
    return (ok && !pieces.failed) || error_set(error, "XLA profile: %s", error->message);
}

static Profile *xspace_read(ByteSource *source, const ReadOptions *options, Content *content,
                            Error *error) {
    (void)content;
    XSpace space = {.trace = trace_new(options->pytorch_rules, options->events),
                    .track = event_blank};
    bool ok = space.trace ? planes_read(&space, source, error) : error_memory(error);
    hlo_free(&space.programs);
    Profile *profile = NULL;
    if (ok &&
        profile_warn(space.trace->profile, "untimed_event", space.untimed,
                     "event left out, since it is a sum with no time, or its time is not valid") &&
        writers_apply(space.trace))
        profile = trace_fold(space.trace);
    if (ok && !profile)
        error_format(error, "out of memory");
    trace_free(space.trace);
    return profile;
}

const Importer xspace_importer = {xspace_recognises, xspace_read};

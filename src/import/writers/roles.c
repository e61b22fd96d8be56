/* Applying a writer's rules to each track. */
#include "base/pattern.h"
#include "import/fold/anomaly.h"
#include "import/fold/types.h"
#include "import/writers/stages.h"
#include "import/writers/table.h"

typedef struct Role {
    const TrackRule *rule; /* NULL if none fits */
    TrackRole role;
    uint16_t device;
} Role;

typedef struct Roles {
    Trace *trace;
    const Writer *writer; /* NULL for one with no entry */
    Role *by_track;
    VEC(uint32_t)
    work_types; /* by a span's type: its work's type plus one, or 0 if not known yet */
    Anomaly device_like;
} Roles;

static const char *process_name(const Trace *trace, const Track *track) {
    return profile_text(trace->profile, trace->processes.items[track->process].name);
}

static const Writer *writer_find(const Trace *trace) {
    for (const Writer *writer = writer_table; writer->signature; writer++)
        VEC_EACH (process, &trace->processes)
            if (pattern_occurs(writer->signature, profile_text(trace->profile, process->name)))
                return writer;
    return NULL;
}

/* The number in "GPU:1", "gpu1" or "Stream #14(Compute)", after one of the words; or else -1. */
static int64_t number_after(const char *text, const char *const *words) {
    for (const char *at = text; *at; at++) {
        if (at > text && lower_case(at[-1]) >= 'a' && lower_case(at[-1]) <= 'z')
            continue;
        for (const char *const *word = words; *word; word++) {
            size_t length = strlen(*word);
            if (!text_is_like((Text){at, strnlen(at, length)}, *word))
                continue;
            const char *digits = at + length + strspn(at + length, " :#_");
            if (is_digit(*digits))
                return min_i64(strtoll(digits, NULL, 10), INT32_MAX);
        }
    }
    return -1;
}

static const char *const device_words[] = {"gpu", "tpu", "npu", "xpu",  "hpu",    "mlu",
                                           "ipu", "dcu", "gcu", "mtia", "device", NULL};
static const char *const stream_words[] = {"stream", NULL};

/* Kineto and Ascend name the device in the process's labels. */
static int64_t device_named(const Trace *trace, const Track *track) {
    int64_t device = number_after(process_name(trace, track), device_words);
    const TraceProcess *process = &trace->processes.items[track->process];
    return device >= 0 ? device
                       : number_after(profile_text(trace->profile, process->labels), device_words);
}

static uint32_t stream_of(const Trace *trace, const Track *track) {
    int64_t stream = number_after(profile_text(trace->profile, track->name), stream_words);
    if (stream < 0)
        stream = number_after(process_name(trace, track), stream_words);
    return (uint32_t)(stream >= 0 ? stream : track->tid.number);
}

static Role role_find(const Roles *roles, const Track *track) {
    const Trace *trace = roles->trace;
    for (const TrackRule *rule = roles->writer ? roles->writer->rules : NULL; rule && rule->process;
         rule++) {
        if (!pattern_occurs(rule->process, process_name(trace, track)) ||
            (rule->thread &&
             !pattern_occurs(rule->thread, profile_text(trace->profile, track->name))))
            continue;
        int64_t device =
            roles->writer->tid_is_device ? track->tid.number : device_named(trace, track);
        return (Role){rule, rule->role, device_checked(device)};
    }
    return (Role){NULL, ROLE_HOST, 0};
}

static uint8_t work_kind(const Writer *writer, const char *name) {
    if (writer->not_work && pattern_occurs(writer->not_work, name))
        return KIND_SKIPPED;
    /* XLA has kernels named "memcpy32_post" and "memset_fusion". */
    if (pattern_occurs("^memcpy$|^memcpy*2D$|^memcpy*2H$|^memcpyP2P|^memcpy*to|^memcpyOther|"
                       "^memcpy_async|^memcpy ",
                       name) &&
        !pattern_occurs("fusion", name))
        return NODE_COPY;
    return pattern_occurs("^memset$|^memset |^memset_async|^memset(", name) ? NODE_MEMSET
                                                                            : NODE_KERNEL;
}

static uint32_t work_type(Roles *roles, uint32_t span_type) {
    Trace *trace = roles->trace;
    while (roles->work_types.count <= span_type)
        if (!vec_push(&roles->work_types, 0))
            return INDEX_NONE;
    uint32_t *known = &roles->work_types.items[span_type];
    if (!*known) {
        const char *name = profile_text(trace->profile, trace->types.items[span_type].name);
        *known = type_variant(trace, span_type, work_kind(roles->writer, name), NAME_EMPTY) + 1;
    }
    return *known - 1;
}

static bool spans_become_work(Roles *roles, uint32_t position) {
    Trace *trace = roles->trace;
    Track *track = &trace->tracks.items[position];
    Role role = roles->by_track[position];
    size_t first = trace->records.count;
    Record record = {.track = position, .stream = stream_of(trace, track), .device = role.device};
    /* On a TPU's "XLA Ops" track, a loop covers the operations of its body. */
    record.may_cover = roles->writer->work_nests || role.role == ROLE_SUMMARY;
    VEC_EACH (span, &track->spans) {
        record.start_ns = span->start_ns;
        record.duration_ns = span->duration_ns;
        record.correlation = span->correlated ? span->link : LINK_NONE;
        record.external_id = span->correlated ? LINK_NONE : span->link;
        record.type = work_type(roles, span->type);
        NamedOwner owner = {(uint32_t)trace->records.count, trace->types.items[span->type].name};
        if (record.type == INDEX_NONE || !vec_push(&trace->records, record) ||
            (roles->writer->named_for_owner && !vec_push(&trace->named_owners, owner)))
            return false;
    }
    VEC_EACH (copy, &track->copies) {
        trace->records.items[first + copy->span].amount = copy->bytes;
        trace->records.items[first + copy->span].pageable = copy->pageable;
    }
    return true;
}

/* A writer with no categories has only scopes so far. */
static bool host_spans_classify(Trace *trace, const Writer *writer, Track *track) {
    VEC_EACH (span, &track->spans) {
        const EventType *type = &trace->types.items[span->type];
        bool is_call = writer->calls_are_correlated && span->correlated;
        bool is_python =
            writer->python_mark && *profile_text(trace->profile, type->name) == writer->python_mark;
        if (type->kind != NODE_SCOPE || (!is_call && !is_python))
            continue;
        uint32_t variant =
            type_variant(trace, span->type, is_call ? NODE_API : NODE_PYTHON, NAME_EMPTY);
        if (variant == INDEX_NONE)
            return false;
        span->type = variant;
    }
    return true;
}

static bool looks_like_device(const Trace *trace, const Track *track) {
    const char *thread = profile_text(trace->profile, track->name);
    return device_named(trace, track) >= 0 ||
           pattern_occurs("/device:| Hardware|CUDA HW", process_name(trace, track)) ||
           (pattern_occurs("^stream|^cuda stream|^hip stream|^gpu", thread) &&
            (number_after(thread, stream_words) >= 0 || number_after(thread, device_words) >= 0));
}

/* A span of a category that Kineto has for the host is CPU time, wherever it is. */
static void device_like_count(Roles *roles, uint32_t position) {
    const Trace *trace = roles->trace;
    const Track *track = &trace->tracks.items[position];
    if (trace->is_own_export || !track->spans.count || !looks_like_device(trace, track))
        return;
    VEC_EACH (span, &track->spans) {
        const EventType *type = &trace->types.items[span->type];
        if (type->kind == NODE_SCOPE)
            anomaly_add(&roles->device_like, position, span->start_ns, type->name);
    }
}

static bool track_apply(Roles *roles, uint32_t position) {
    Track *track = &roles->trace->tracks.items[position];
    Role role = roles->by_track[position];
    if (!roles->writer || role.role == ROLE_HOST) {
        if (!role.rule)
            device_like_count(roles, position);
        return !roles->writer || host_spans_classify(roles->trace, roles->writer, track);
    }
    bool ok = role.role == ROLE_RESTATES || spans_become_work(roles, position);
    vec_free(&track->spans);
    track->has_async = false;
    return ok;
}

/* Steps and async spans on a device's tracks would make a thread of them. */
static bool records_drop(Roles *roles) {
    Trace *trace = roles->trace;
    VEC_EACH (record, &trace->records) {
        TrackRole role = roles->by_track[record->track].role;
        bool stays = role == ROLE_HOST ||
                     (role != ROLE_RESTATES && trace->types.items[record->type].kind != NODE_ASYNC);
        if (!stays && !record_skip(trace, record))
            return false;
    }
    return true;
}

static bool tracks_apply(Roles *roles) {
    Trace *trace = roles->trace;
    uint8_t has_streams[DEVICE_ABSENT / 8 + 1] = {0}; /* a bit for each device */
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        Role role = roles->by_track[i] = role_find(roles, &trace->tracks.items[i]);
        if (role.role == ROLE_WORK && trace->tracks.items[i].spans.count)
            has_streams[role.device / 8] |= 1U << role.device % 8;
    }
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        Role *role = &roles->by_track[i];
        if (role->role == ROLE_SUMMARY && has_streams[role->device / 8] >> role->device % 8 & 1)
            role->role = ROLE_RESTATES;
    }
    if (roles->writer && !records_drop(roles))
        return false;
    for (uint32_t i = 0; i < trace->tracks.count; i++)
        if (!track_apply(roles, i))
            return false;
    return anomaly_warn(&roles->device_like, trace, "unknown_device_track",
                        "span counted as CPU time, though the name of its track suggests a device");
}

bool roles_apply(Trace *trace) {
    /* scopetab's own export marks everything by category, whatever its processes are called. */
    Roles roles = {.trace = trace,
                   .writer = trace->is_own_export ? NULL : writer_find(trace),
                   .by_track = calloc(trace->tracks.count + 1, sizeof(Role))};
    bool ok = roles.by_track && tracks_apply(&roles);
    free(roles.by_track);
    vec_free(&roles.work_types);
    return ok;
}

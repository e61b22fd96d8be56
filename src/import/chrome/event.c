/* What an event's fields mean. */
#include "import/chrome/event.h"

#include "import/json/number.h"

#define CATEGORY(text, kind)                                                                       \
    { text, sizeof(text) - 1, kind }

/* In any letter case. Any other is a scope. */
static const struct {
    const char *text;
    uint8_t length, kind;
} categories[] = {
    CATEGORY("cpu_op", NODE_OPERATOR),
    CATEGORY("cuda_runtime", NODE_API),
    CATEGORY("python_function", NODE_PYTHON),
    CATEGORY("kernel", NODE_KERNEL),
    CATEGORY("user_annotation", NODE_ANNOTATION),
    CATEGORY("gpu_memcpy", NODE_COPY),
    CATEGORY("gpu_memset", NODE_MEMSET),
    CATEGORY("cuda_driver", NODE_API),
    CATEGORY("operator", NODE_OPERATOR),
    CATEGORY("runtime", NODE_API),
    CATEGORY("memcpy", NODE_COPY),
    CATEGORY("memset", NODE_MEMSET),
    CATEGORY("xpu_runtime", NODE_API),
    CATEGORY("xpu_driver", NODE_API),
    CATEGORY("mtia_runtime", NODE_API),
    CATEGORY("mtia_ccp_events", NODE_KERNEL),
    CATEGORY("gpu_user_annotation", NODE_DEVICE_ANNOTATION),
    CATEGORY("cuda_sync", KIND_SYNC),
    CATEGORY("cuda_profiler_range", KIND_COUNTER_RANGE),
    CATEGORY("trace", KIND_SKIPPED),
    CATEGORY("scopetab_overflow", NODE_OVERFLOW),
    CATEGORY("scopetab_step", KIND_STEP),
    CATEGORY("scopetab_session", KIND_SESSION),
};

typedef enum Outcome { EVENT_KEPT, EVENT_IGNORED, EVENT_BAD_TIME, EVENT_BAD } Outcome;

ALWAYS_INLINE Text field_text(Scanner *scanner, const Fields *fields, Field field) {
    return json_text(scanner, fields_get(fields, field));
}

ALWAYS_INLINE bool field_integer(Scanner *scanner, const Fields *fields, Field field,
                                 int64_t *result) {
    return fields->present >> field & 1 && value_integer(scanner, &fields->values[field], result);
}

ALWAYS_INLINE uint8_t category_kind(Text text) {
    /* Nearly every event of a PyTorch trace has one of these, spelled so. */
    if (text_is(text, "cpu_op"))
        return NODE_OPERATOR;
    if (text_is(text, "cuda_runtime"))
        return NODE_API;
    if (text_is(text, "python_function"))
        return NODE_PYTHON;
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (text.length == categories[i].length && text_is_like(text, categories[i].text))
            return categories[i].kind;
    return NODE_SCOPE;
}

ALWAYS_INLINE TrackId track_id_read(Scanner *scanner, const Value *value) {
    int64_t number = 0;
    if (value_integer(scanner, value, &number) || !value->type || value->type == VALUE_WORD)
        return (TrackId){NULL, number};
    Text text = json_text(scanner, value);
    return (TrackId){text.bytes, (int64_t)text.length};
}

ALWAYS_INLINE int64_t id_read(Scanner *scanner, const Value *value) {
    if (!value->type || value->type == VALUE_WORD)
        return ID_ABSENT;
    TrackId id = track_id_read(scanner, value);
    return id.text ? (int64_t)hash_bytes(id.text, (size_t)id.number) : id.number;
}

/* `id2` wraps the id, as {"local": ID} or {"global": ID}. */
static int64_t async_id(Scanner *scanner, const Fields *fields) {
    Value id = *fields_get(fields, FIELD_ID), key;
    const Value *wrapped = fields_get(fields, FIELD_ID2);
    if (!id.type && *wrapped->bytes == '{') {
        Scanner again = {.end = scanner->end};
        const char *at = json_key(&again, wrapped->bytes + 1, true, &key);
        if (at && key.type)
            json_value(&again, at, 0, &id);
    }
    Text category = field_text(scanner, fields, FIELD_CATEGORY);
    return (int64_t)hash_numbers(hash_bytes(category.bytes, category.length),
                                 (uint64_t)id_read(scanner, &id));
}

ALWAYS_INLINE void name_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    const Value *name = fields_get(fields, FIELD_NAME);
    event->name = name->type == VALUE_WORD ? (Text){"", 0} : json_text(scanner, name);
    if (kind_is_cpu_span(event->kind) && fields->present >> FIELD_SHAPES & 1)
        event->detail = field_text(scanner, fields, FIELD_SHAPES);
    event_hash(event);
    int64_t open;
    if (UNLIKELY(fields->present >> FIELD_OPEN & 1))
        event->open = field_integer(scanner, fields, FIELD_OPEN, &open) && open;
}

static uint16_t device_checked(int64_t device) {
    return device >= 0 && device < DEVICE_ABSENT ? (uint16_t)device : 0;
}

ALWAYS_INLINE void work_arguments_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    int64_t number;
    if (field_integer(scanner, fields, FIELD_DEVICE, &number))
        event->device = device_checked(number);
    if (field_integer(scanner, fields, FIELD_STREAM, &number))
        event->stream = (uint32_t)number;
    if (field_integer(scanner, fields, event->kind == KIND_STEP ? FIELD_NUMBER : FIELD_BYTES,
                      &number))
        event->amount = max_i64(number, 0);
}

/* A device's events say which it is in their arguments, or else as their pid and tid. */
static void work_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
    event->device = event->pid.text ? 0 : device_checked(event->pid.number);
    event->stream = event->tid.text ? 0 : (uint32_t)event->tid.number;
    work_arguments_read(scanner, fields, event);
    const char *arguments = fields_get(fields, FIELD_ARGS)->bytes;
    const Value *sums = fields_get(fields, FIELD_COUNTER_SUMS);
    if (event->kind == KIND_COUNTER_RANGE && *arguments == '{')
        event->detail = (Text){arguments, (size_t)(scanner->end - arguments)};
    else if (event->kind == NODE_KERNEL && event->phase == PHASE_COMPLETE &&
             sums->type == VALUE_NEST)
        event->detail = json_text(scanner, sums);
    batch->has_counters |= event->kind == KIND_COUNTER_RANGE || event->detail.length;
}

ALWAYS_INLINE Outcome span_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
    event->kind = category_kind(field_text(scanner, fields, FIELD_CATEGORY));
    int64_t end_ns;
    if (event->phase == PHASE_COMPLETE &&
        (!value_time(scanner, fields_get(fields, FIELD_DURATION), &event->duration_ns) ||
         event->duration_ns < 0 ||
         __builtin_add_overflow(event->start_ns, event->duration_ns, &end_ns)))
        return EVENT_BAD_TIME;
    name_read(scanner, fields, event);
    event->correlation = id_read(scanner, fields_get(fields, FIELD_CORRELATION));
    event->external_id = id_read(scanner, fields_get(fields, FIELD_EXTERNAL_ID));
    if (!kind_is_cpu_span(event->kind))
        work_read(batch, fields, event);
    return EVENT_KEPT;
}

static Outcome end_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    const uint32_t merged = 1U << FIELD_EXTERNAL_ID | 1U << FIELD_CORRELATION | 1U << FIELD_SHAPES |
                            1U << FIELD_DEVICE | 1U << FIELD_STREAM | 1U << FIELD_BYTES;
    event->phase = PHASE_END;
    event->kind = NODE_SCOPE;
    name_read(scanner, fields, event);
    if (!(fields->present & merged))
        return EVENT_KEPT;
    event->has_arguments = true;
    event->correlation = id_read(scanner, fields_get(fields, FIELD_CORRELATION));
    event->external_id = id_read(scanner, fields_get(fields, FIELD_EXTERNAL_ID));
    event->amount = AMOUNT_ABSENT;
    event->stream = STREAM_ABSENT;
    event->device = DEVICE_ABSENT;
    work_arguments_read(scanner, fields, event);
    return EVENT_KEPT;
}

static Outcome instant_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    Text name = field_text(scanner, fields, FIELD_NAME);
    if (text_is_like(field_text(scanner, fields, FIELD_CATEGORY), "scopetab_mark")) {
        event->kind = NODE_MARK;
    } else if (text_is(name, "[OutOfMemory]")) {
        event->kind = KIND_OUT_OF_MEMORY;
    } else if (text_is(name, "[memory]")) {
        int64_t type;
        event->phase = PHASE_MEMORY;
        bool on_device = field_integer(scanner, fields, FIELD_DEVICE_TYPE, &type) && type;
        event->device = on_device ? MEMORY_DEVICE : MEMORY_HOST;
        return field_integer(scanner, fields, FIELD_BYTES, &event->amount) ? EVENT_KEPT : EVENT_BAD;
    } else {
        return EVENT_KEPT;
    }
    event->phase = PHASE_COMPLETE;
    name_read(scanner, fields, event);
    return EVENT_KEPT;
}

static Outcome warning_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    event->phase = PHASE_WARNING;
    event->detail = field_text(scanner, fields, FIELD_MESSAGE);
    bool counted = field_integer(scanner, fields, FIELD_NUMBER, &event->amount);
    return event->name.length && counted && event->amount > 0 ? EVENT_KEPT : EVENT_BAD;
}

static Outcome metadata_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    Text what = field_text(scanner, fields, FIELD_NAME);
    if (text_is(what, "scopetab_rank")) {
        event->phase = PHASE_RANK;
        return field_integer(scanner, fields, FIELD_NUMBER, &event->amount) ? EVENT_KEPT
                                                                            : EVENT_IGNORED;
    }
    event->name = field_text(scanner, fields, FIELD_ARGUMENT_NAME);
    if (text_is(what, "scopetab_warning"))
        return warning_read(scanner, fields, event);
    if (text_is(what, "process_name"))
        event->phase = PHASE_PROCESS_NAME;
    else if (text_is(what, "thread_name"))
        event->phase = PHASE_THREAD_NAME;
    else if (text_is(what, "scopetab_host"))
        event->phase = PHASE_HOST_NAME;
    else
        return EVENT_IGNORED;
    return EVENT_KEPT;
}

static Outcome other_read(Scanner *scanner, const Fields *fields, char phase, TraceEvent *event) {
    switch (phase) {
    case 'E':
        return end_read(scanner, fields, event);
    case 'b':
    case 'e':
        event->phase = phase == 'b' ? PHASE_ASYNC_BEGIN : PHASE_ASYNC_END;
        event->kind = NODE_ASYNC;
        event->amount = async_id(scanner, fields);
        name_read(scanner, fields, event);
        return EVENT_KEPT;
    case 'i':
    case 'I':
        event->phase = PHASE_TIME_ONLY;
        return instant_read(scanner, fields, event);
    case 'C':
        event->phase = PHASE_TIME_ONLY;
        return EVENT_KEPT;
    default:
        return metadata_read(scanner, fields, event);
    }
}

/* Events that make no row may be half of a trace, and all that they tell is how far their thread
 * got. So one PHASE_TIME_ONLY event stands for all of a thread's in the batch. */
ALWAYS_INLINE Outcome reach_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
    int64_t time_ns;
    if (!value_time(scanner, fields_get(fields, FIELD_START), &time_ns))
        return EVENT_IGNORED;
    TrackId pid = track_id_read(scanner, fields_get(fields, FIELD_PID));
    TrackId tid = track_id_read(scanner, fields_get(fields, FIELD_TID));
    uint32_t *position = &batch->reaches[(uint64_t)tid.number % BATCH_REACHES];
    TraceEvent *known = *position < batch->events.count ? &batch->events.items[*position] : NULL;
    if (known && known->phase == PHASE_TIME_ONLY && !memcmp(&known->pid, &pid, sizeof pid) &&
        !memcmp(&known->tid, &tid, sizeof tid)) {
        known->start_ns = max_i64(known->start_ns, time_ns);
        return EVENT_IGNORED;
    }
    *position = (uint32_t)batch->events.count;
    *event = (TraceEvent){
        .start_ns = time_ns, .name = {"", 0}, .pid = pid, .tid = tid, .phase = PHASE_TIME_ONLY};
    return EVENT_KEPT;
}

ALWAYS_INLINE Outcome event_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    static const bool wanted[256] = {
        ['X'] = true, ['B'] = true, ['E'] = true, ['b'] = true, ['e'] = true,
        ['i'] = true, ['I'] = true, ['C'] = true, ['M'] = true};
    Scanner *scanner = &batch->scanner;
    const Value *phase_value = fields_get(fields, FIELD_PHASE);
    /* Some writers end their list with {}, to be free of the last comma. */
    if (UNLIKELY(phase_value->type != VALUE_STRING || !phase_value->length))
        return fields->present ? EVENT_BAD : EVENT_IGNORED;
    batch->phased++;
    Text phase_text = json_text(scanner, phase_value);
    char phase = *phase_text.bytes;
    if (UNLIKELY(phase_text.length != 1))
        return EVENT_BAD;
    if (!wanted[(uint8_t)phase])
        return reach_read(batch, fields, event);
    /* A copy is a few vector stores; gcc would clear a compound literal far more slowly. */
    memcpy(event, &event_blank, sizeof event_blank);
    event->pid = track_id_read(scanner, fields_get(fields, FIELD_PID));
    event->tid = track_id_read(scanner, fields_get(fields, FIELD_TID));
    event->phase = phase == 'X' ? PHASE_COMPLETE : PHASE_BEGIN;
    if (!value_time(scanner, fields_get(fields, FIELD_START), &event->start_ns) && phase != 'M')
        return EVENT_BAD_TIME;
    return phase == 'X' || phase == 'B' ? span_read(batch, fields, event)
                                        : other_read(scanner, fields, phase, event);
}

void batch_reset(Batch *batch, const char *end, Sequel sequel) {
    arena_free(&batch->scanner.arena);
    batch->scanner = (Scanner){.end = end, .sequel = sequel};
    batch->repairs = (RepairLog){0};
    batch->events.count = batch->objects = batch->phased = 0;
    batch->began = batch->has_counters = false;
}

void batch_free(Batch *batch) {
    arena_free(&batch->scanner.arena);
    vec_free(&batch->events);
}

void batch_keep_repairs(Batch *batch) {
    RepairLog *fresh = &batch->scanner.repairs, *kept = &batch->repairs;
    for (Repair repair = 0; repair < REPAIRS; repair++) {
        if (!kept->counts[repair])
            kept->first[repair] = fresh->first[repair];
        kept->counts[repair] += fresh->counts[repair];
    }
    *fresh = (RepairLog){0};
}

static bool comma_is_before(const char *at) {
    while (json_is_blank(*--at))
        ;
    return *at == ',';
}

const char *batch_parse(Batch *batch, const char *at, unsigned outer_depth) {
    Scanner *scanner = &batch->scanner;
    const char *start = at;
    Fields fields;
    scanner->fault = NULL;
    while (*at == '{') {
        if (!vec_reserve(&batch->events, batch->events.count + 1)) {
            scanner->out_of_memory = true;
            break;
        }
        const char *after = fields_read(scanner, &batch->joints, at, outer_depth, &fields);
        if (!after) {
            batch->began = fields.present >> FIELD_PHASE & 1;
            scanner->repairs = (RepairLog){0};
            break;
        }
        Outcome outcome = event_read(batch, &fields, &batch->events.items[batch->events.count]);
        batch->events.count += outcome == EVENT_KEPT;
        batch->objects++;
        if (UNLIKELY(outcome > EVENT_IGNORED))
            json_repair(scanner, outcome == EVENT_BAD ? REPAIR_BAD_EVENT : REPAIR_BAD_TIME, at);
        if (UNLIKELY(scanner->repairs.any))
            batch_keep_repairs(batch);
        scanner->fault = NULL;
        at = after;
    }
    if (at > start)
        batch->after_comma = comma_is_before(at);
    return at;
}

/* What an event's fields mean. */
#include "import/chrome/event.h"

#include "import/chrome/categories.h"
#include "import/chrome/details.h"

typedef enum Outcome { EVENT_KEPT, EVENT_IGNORED, EVENT_BAD_TIME, EVENT_BAD } Outcome;

/* `id2` wraps the id, as {"local": ID} or {"global": ID}. */
static int64_t wrapped_id(Scanner *scanner, const Fields *fields, bool *global) {
    Value id = *fields_get(fields, FIELD_ID), key;
    const Value *wrapped = fields_get(fields, FIELD_ID2);
    if (!id.type && *wrapped->bytes == '{') {
        Scanner again = {.end = scanner->end};
        const char *at = json_key(&again, wrapped->bytes + 1, true, &key);
        if (at && key.type && json_value(&again, at, 0, &id))
            *global = text_is(json_text(scanner, &key), "global");
    }
    return id_read(scanner, &id);
}

static int64_t id_qualify(int64_t id, Text text) {
    return (int64_t)hash_numbers(hash_bytes(text.bytes, text.length), (uint64_t)id);
}

ALWAYS_INLINE void name_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    const Value *name = fields_get(fields, FIELD_NAME);
    event->name = name->type == VALUE_WORD ? TEXT_EMPTY : json_text(scanner, name);
    if (kind_is_cpu_span(event->kind) && fields_have(fields, FIELD_SHAPES))
        event->detail = field_text(scanner, fields, FIELD_SHAPES);
    int64_t open;
    if (UNLIKELY(fields_have(fields, FIELD_OPEN)))
        event->open = field_integer(scanner, fields, FIELD_OPEN, &open) && open;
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

/* An XLA span with a step number is a step too. The step becomes the batch's next event. */
static void step_add(Batch *batch, const Fields *fields, const TraceEvent *span) {
    int64_t number;
    if (!field_integer(&batch->scanner, fields, FIELD_STEP_NUMBER, &number) || number < 0)
        return;
    TraceEvent *step = &batch->events.items[++batch->events.count];
    *step = event_blank;
    step->start_ns = span->start_ns;
    step->duration_ns = span->duration_ns;
    step->pid = span->pid;
    step->tid = span->tid;
    step->correlation = span->correlation;
    step->kind = KIND_STEP;
    step->amount = number;
    event_hash(step);
}

ALWAYS_INLINE Outcome span_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
    event->kind = category_kind(field_text(scanner, fields, FIELD_CATEGORY));
    int64_t end_ns;
    if (UNLIKELY(event->kind == KIND_OVERHEAD))
        event->kind = batch->overhead_is_span ? NODE_SCOPE : KIND_SKIPPED;
    if (event->phase == PHASE_COMPLETE &&
        (!value_time(scanner, fields_get(fields, FIELD_DURATION), &event->duration_ns) ||
         event->duration_ns < 0 ||
         __builtin_add_overflow(event->start_ns, event->duration_ns, &end_ns)))
        return EVENT_BAD_TIME;
    name_read(scanner, fields, event);
    event->correlation = id_read(scanner, fields_get(fields, FIELD_CORRELATION));
    event->external_id = id_read(scanner, fields_get(fields, FIELD_EXTERNAL_ID));
    if (event->kind == NODE_OPERATOR && fields->present & OPERATOR_DETAILS && !batch->plain)
        operator_details_read(scanner, fields, event);
    else if (event->kind == NODE_SCOPE && fields->present & SCOPE_DETAILS)
        scope_details_read(scanner, fields, event);
    else if (event->kind == NODE_KERNEL && fields->present & KERNEL_DETAILS)
        kernel_details_read(scanner, fields, event);
    else if (event->kind == KIND_SYNC)
        sync_details_read(scanner, fields, event);
    event_hash(event);
    if (!kind_is_cpu_span(event->kind))
        work_read(batch, fields, event);
    if (event->phase != PHASE_COMPLETE)
        return EVENT_KEPT;
    batch->last_start_ns = event->start_ns;
    batch->last_correlation = event->correlation;
    if (UNLIKELY(fields_have(fields, FIELD_STEP_NUMBER)) && kind_is_cpu_span(event->kind))
        step_add(batch, fields, event);
    return EVENT_KEPT;
}

static Outcome end_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    const uint64_t merged = FIELD_BIT(FIELD_EXTERNAL_ID) | FIELD_BIT(FIELD_CORRELATION) |
                            FIELD_BIT(FIELD_SHAPES) | FIELD_BIT(FIELD_DEVICE) |
                            FIELD_BIT(FIELD_STREAM) | FIELD_BIT(FIELD_BYTES);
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
        event->has_total =
            field_integer(scanner, fields, FIELD_TOTAL_ALLOCATED, &event->memory.total_bytes);
        field_integer(scanner, fields, FIELD_DEVICE_ID, &event->memory.device);
        if (!field_integer(scanner, fields, FIELD_ADDRESS, &event->correlation))
            event->correlation = ID_ABSENT;
        return field_integer(scanner, fields, FIELD_BYTES, &event->amount) ? EVENT_KEPT : EVENT_BAD;
    } else {
        return EVENT_KEPT;
    }
    event->phase = PHASE_COMPLETE;
    name_read(scanner, fields, event);
    event_hash(event);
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
    if (text_is(what, "process_labels")) {
        event->phase = PHASE_PROCESS_LABELS;
        event->name = field_text(scanner, fields, FIELD_LABELS);
        return EVENT_KEPT;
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

/* The old phases S and F pair by name too, and b and e only by category and id. */
static Outcome async_read(Scanner *scanner, const Fields *fields, char phase, TraceEvent *event) {
    event->phase = phase == 'b' || phase == 'S' ? PHASE_ASYNC_BEGIN : PHASE_ASYNC_END;
    event->kind = NODE_ASYNC;
    name_read(scanner, fields, event);
    event_hash(event);
    event->amount = id_qualify(wrapped_id(scanner, fields, &event->global),
                               field_text(scanner, fields, FIELD_CATEGORY));
    if (phase == 'S' || phase == 'F')
        event->amount = id_qualify(event->amount, event->name);
    return EVENT_KEPT;
}

static Outcome other_read(Scanner *scanner, const Fields *fields, char phase, TraceEvent *event) {
    switch (phase) {
    case 'E':
        return end_read(scanner, fields, event);
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        return async_read(scanner, fields, phase, event);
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
ALWAYS_INLINE Outcome reach_read(Batch *batch, const Fields *fields, int64_t time_ns,
                                 TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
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
    *event = event_blank;
    event->start_ns = time_ns;
    event->pid = pid;
    event->tid = tid;
    event->phase = PHASE_TIME_ONLY;
    return EVENT_KEPT;
}

static NOINLINE Outcome flow_read(Scanner *scanner, const Fields *fields, char phase,
                                  TraceEvent *event) {
    Text category = field_text(scanner, fields, FIELD_CATEGORY);
    event->phase = phase == 's' ? PHASE_FLOW_START : PHASE_FLOW_END;
    event->pid = track_id_read(scanner, fields_get(fields, FIELD_PID));
    event->tid = track_id_read(scanner, fields_get(fields, FIELD_TID));
    event->name = field_text(scanner, fields, FIELD_NAME);
    event->correlation = wrapped_id(scanner, fields, &event->global);
    event->amount = id_qualify(event->correlation, category);
    event->indirect = category_flow(category) == FLOW_FROM_RUNTIME;
    return EVENT_KEPT;
}

/* Flows, and phases that mean nothing here. The builder drops a flow that only repeats the
 * correlation of the event before it; most do, so that is done here already, side by side. */
ALWAYS_INLINE Outcome rowless_read(Batch *batch, const Fields *fields, char phase,
                                   TraceEvent *event) {
    Scanner *scanner = &batch->scanner;
    int64_t time_ns;
    if (!value_time(scanner, fields_get(fields, FIELD_START), &time_ns))
        return EVENT_IGNORED;
    if ((phase != 's' && phase != 'f') ||
        !category_flow(field_text(scanner, fields, FIELD_CATEGORY)))
        return reach_read(batch, fields, time_ns, event);
    if (time_ns == batch->last_start_ns && batch->last_correlation != ID_ABSENT &&
        id_read(scanner, fields_get(fields, FIELD_ID)) == batch->last_correlation)
        return EVENT_IGNORED;
    *event = event_blank;
    event->start_ns = time_ns;
    return flow_read(scanner, fields, phase, event);
}

ALWAYS_INLINE Outcome event_read(Batch *batch, const Fields *fields, TraceEvent *event) {
    static const bool wanted[256] = {
        ['X'] = true, ['B'] = true, ['E'] = true, ['b'] = true, ['e'] = true, ['S'] = true,
        ['F'] = true, ['i'] = true, ['I'] = true, ['C'] = true, ['M'] = true};
    Scanner *scanner = &batch->scanner;
    const Value *phase_value = fields_get(fields, FIELD_PHASE);
    if (UNLIKELY(fields->skipped)) {
        batch->phased += phase_value->type == VALUE_STRING && phase_value->length == 1;
        return EVENT_IGNORED;
    }
    /* Some writers end their list with {}, to be free of the last comma. */
    if (UNLIKELY(phase_value->type != VALUE_STRING || !phase_value->length))
        return fields->present ? EVENT_BAD : EVENT_IGNORED;
    batch->phased++;
    Text phase_text = json_text(scanner, phase_value);
    char phase = *phase_text.bytes;
    if (UNLIKELY(phase_text.length != 1))
        return EVENT_BAD;
    if (!wanted[(uint8_t)phase])
        return rowless_read(batch, fields, phase, event);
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
    batch->last_correlation = ID_ABSENT;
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
        if (!vec_reserve(&batch->events, batch->events.count + 2)) {
            scanner->out_of_memory = true;
            break;
        }
        bool may_skip = at > start || !batch->is_guess;
        const char *after =
            fields_read(scanner, &batch->joints, at, outer_depth, may_skip, &fields);
        if (!after) {
            batch->began = fields_have(&fields, FIELD_PHASE);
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

/* Each writer's own arguments. */
#include "import/chrome/details.h"

#include "import/writers/xla.h"

/* The two lists with a zero byte between them, which JSON cannot hold: see inputs_spell. */
static Text lists_join(Scanner *scanner, Text types, Text values) {
    char *joined = arena_alloc(&scanner->arena, types.length + 1 + values.length);
    scanner->out_of_memory |= !joined;
    if (!joined)
        return types;
    memcpy(joined, types.bytes, types.length);
    joined[types.length] = 0;
    memcpy(joined + types.length + 1, values.bytes, values.length);
    return (Text){joined, types.length + 1 + values.length};
}

void operator_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    if (fields_get(fields, FIELD_INPUT_TYPES)->type == VALUE_NEST) {
        event->arguments = field_text(scanner, fields, FIELD_INPUT_TYPES);
        /* Other operators' values, such as a slice's bounds, would make a node of each call. */
        if (fields_have(fields, FIELD_INPUT_VALUES) && text_holds(event->name, "conv"))
            event->arguments = lists_join(scanner, event->arguments,
                                          field_text(scanner, fields, FIELD_INPUT_VALUES));
    }
    int64_t sequence, thread = 0;
    if (!field_integer(scanner, fields, FIELD_SEQUENCE, &sequence) || sequence < 0)
        return;
    field_integer(scanner, fields, FIELD_FORWARD_THREAD, &thread);
    event->has_sequence = true;
    event->autograd.sequence = (uint32_t)sequence;
    event->autograd.forward_thread = (uint32_t)thread;
}

void scope_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    static const char timed[] = "_kernel_time";
    if (event->external_id == ID_ABSENT) {
        event->correlation = id_read(scanner, fields_get(fields, FIELD_XLA_CORRELATION));
        event->correlated = event->correlation != ID_ABSENT;
    }
    if (fields_have(fields, FIELD_COPY_DETAILS))
        xla_copy_details_read(field_text(scanner, fields, FIELD_COPY_DETAILS), event);
    if (!event->detail.length)
        event->detail = field_text(scanner, fields, FIELD_TYPED_SHAPES);
    /* A node's "_fence_before" and "_fence_after" have the type too, but are no calls of it. */
    if (fields_get(fields, FIELD_OPERATOR_TYPE)->type == VALUE_STRING &&
        event->name.length >= strlen(timed) &&
        text_is(text_after(event->name, event->name.length - strlen(timed)), timed))
        event->arguments = field_text(scanner, fields, FIELD_OPERATOR_TYPE);
}

void kernel_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    event->arguments = field_text(scanner, fields, FIELD_OWNER_NAME);
    /* ONNX Runtime gives copies the category Kernel too. */
    if (text_starts_with(event->name, "Memcpy"))
        event->kind = NODE_COPY;
}

void sync_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event) {
    static const char *const names[WAIT_KINDS] = {[WAIT_STREAM_FOR_EVENT] = "Stream Wait Event",
                                                  [WAIT_HOST_FOR_EVENT] = "Event Sync",
                                                  [WAIT_HOST_FOR_STREAM] = "Stream Sync",
                                                  [WAIT_HOST_FOR_DEVICE] = "Context Sync"};
    Text name = fields_have(fields, FIELD_SYNC_KIND) ? field_text(scanner, fields, FIELD_SYNC_KIND)
                                                     : event->name;
    uint16_t kind = 0;
    while (kind < WAIT_KINDS && !text_is(name, names[kind]))
        kind++;
    /* Kineto writes -1 for both where it did not see the event being recorded. */
    int64_t stream = -1, recorded = -1;
    field_integer(scanner, fields, FIELD_WAIT_STREAM, &stream);
    field_integer(scanner, fields, FIELD_WAIT_CORRELATION, &recorded);
    event->has_wait = kind < WAIT_KINDS;
    event->wait.kind = kind;
    event->wait.event_stream = (uint32_t)stream;
    event->wait.recorded_correlation = recorded < 0 ? ID_ABSENT : recorded;
}

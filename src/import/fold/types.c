/* Making a type from the first event that has it: the rules about names. */
#include "import/fold/types.h"

#include "import/io/number.h"

static const char *const removed_by_pytorch[] = {
    "aten::is_leaf",
    "aten::output_nr",
    "aten::_version",
    "profiler::_record_function_enter",
    "profiler::_record_function_enter_new",
    "profiler::_record_function_exit",
};

/* Points `written` at text that lasts: the interned name's, if that is the same. */
static bool written_keep(Trace *trace, Text *written, NameId name) {
    const char *interned = profile_text(trace->profile, name);
    written->bytes = text_is(*written, interned)
                         ? interned
                         : arena_text(&trace->arena, written->bytes, written->length);
    return written->bytes;
}

static Text name_shown(EventType *type) {
    static const char step[] = "ProfilerStep#";
    const size_t step_length = sizeof step - 1;
    Text name = type->written_name;
    if (!name.length)
        return (Text){"[unnamed]", 9};
    if (name.length < step_length || memcmp(name.bytes, step, step_length) != 0)
        return name;
    int64_t number;
    if (number_scale((Text){name.bytes + step_length, name.length - step_length}, 0, &number) ==
            NUMBER_EXACT &&
        number >= 0)
        type->step = number;
    return (Text){"ProfilerStep*", step_length};
}

uint32_t type_add(Trace *trace, const TraceEvent *event, Text shapes) {
    EventType type = {.written_name = event->name,
                      .written_shapes = shapes,

                      .step = STEP_NONE,
                      .kind = event->kind};
    if (!trace->spell_inputs)
        type.shapes = names_intern(&trace->profile->names, shapes.bytes, shapes.length);
    else if (!trace->spell_inputs(trace, &type))
        return INDEX_NONE;
    Text shown = name_shown(&type);
    type.name = names_intern(&trace->profile->names, shown.bytes, shown.length);
    if (type.name == NAME_NONE || type.shapes == NAME_NONE ||
        !written_keep(trace, &type.written_name, type.name) ||
        !written_keep(trace, &type.written_shapes, type.shapes))
        return INDEX_NONE;
    const char *name = profile_text(trace->profile, type.name);
    for (size_t i = 0; trace->rules->drops_bookkeeping && i < COUNT_OF(removed_by_pytorch); i++)
        type.removed |= strcmp(name, removed_by_pytorch[i]) == 0;
    type.launches = type.kind == NODE_API &&
                    (strstr(name, "LaunchKernel") || strstr(name, "LaunchCooperativeKernel"));
    uint32_t position = (uint32_t)trace->types.count;
    return vec_push(&trace->types, type) &&
                   index_add(&trace->type_index, event->type_hash, position)
               ? position
               : INDEX_NONE;
}

uint32_t type_with(Trace *trace, Text name, Text shapes, uint8_t kind) {
    TraceEvent event = {.name = name, .detail = shapes, .kind = kind};
    event_hash(&event);
    return type_find(trace, &event);
}

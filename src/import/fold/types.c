/* Making a type from the first event that has it: the rules about names. */
#include "import/fold/types.h"

#include "base/xla_name.h"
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

static void step_read(EventType *type, Text digits) {
    int64_t number;
    if (number_scale(digits, 0, &number) == NUMBER_EXACT && number >= 0)
        type->step = number;
}

/* For a name such as "train#step_num=3,_r=1#" or "Thunk:#hlo_op=add,program_id=7#". */
static NameId xla_name_intern(Trace *trace, EventType *type) {
    static const char key[] = "step_num=";
    char *copy = arena_text(&trace->arena, type->written_name.bytes, type->written_name.length);
    if (!copy)
        return NAME_NONE;
    size_t length = type->written_name.length;
    char *open = memrchr(copy, '#', length - 1), *pair = open ? strstr(open, key) : NULL;
    if (pair && (pair[-1] == '#' || pair[-1] == ',')) {
        step_read(type, (Text){pair + strlen(key), strcspn(pair + strlen(key), ",#")});
        length = (size_t)(open - copy);
    } else if (strlen(copy) == length) {
        length = xla_name_drop_ids(copy, length);
    }
    return length ? names_intern(&trace->profile->names, copy, length)
                  : names_intern_text(&trace->profile->names, "[unnamed]");
}

/* The name that rows show. Also sets the step. */
static NameId name_intern(Trace *trace, EventType *type) {
    static const char step[] = "ProfilerStep#";
    Text name = type->written_name;
    if (text_starts_with(name, step)) {
        step_read(type, text_after(name, strlen(step)));
        name = text_of("ProfilerStep*");
    } else if (xla_name_has_metadata(name.bytes, name.length) &&
               memchr(name.bytes, '=', name.length)) {
        return xla_name_intern(trace, type);
    } else if (!name.length) {
        name = text_of("[unnamed]");
    }
    return names_intern(&trace->profile->names, name.bytes, name.length);
}

static bool inputs_intern(Trace *trace, EventType *type) {
    Names *names = &trace->profile->names;
    if (trace->spell_inputs)
        return trace->spell_inputs(trace, type);
    type->shapes = names_intern(names, type->written_shapes.bytes, type->written_shapes.length);
    type->arguments =
        names_intern(names, type->written_arguments.bytes, type->written_arguments.length);
    return type->shapes != NAME_NONE && type->arguments != NAME_NONE;
}

static uint32_t type_store(Trace *trace, const EventType *type, Index *index, uint64_t hash) {
    uint32_t position = (uint32_t)trace->types.count;
    return vec_push(&trace->types, *type) && index_add(index, hash, position) ? position
                                                                              : INDEX_NONE;
}

uint32_t type_add(Trace *trace, const TraceEvent *event, Text shapes, Text arguments) {
    EventType type = {
        event->name,        shapes, arguments, .step = STEP_NONE, .varies = INDEX_NONE,
        .kind = event->kind};
    if (!inputs_intern(trace, &type))
        return INDEX_NONE;
    type.name = name_intern(trace, &type);
    if (type.name == NAME_NONE || !written_keep(trace, &type.written_name, type.name) ||
        !written_keep(trace, &type.written_shapes, type.shapes) ||
        !written_keep(trace, &type.written_arguments, type.arguments))
        return INDEX_NONE;
    const char *name = profile_text(trace->profile, type.name);
    for (size_t i = 0; trace->rules->drops_bookkeeping && i < COUNT_OF(removed_by_pytorch); i++)
        type.removed |= strcmp(name, removed_by_pytorch[i]) == 0;
    type.launches = type.kind == NODE_API &&
                    (strstr(name, "LaunchKernel") || strstr(name, "LaunchCooperativeKernel"));
    type.is_module =
        type.kind == NODE_PYTHON && text_starts_with(text_of(name), MODULE_FRAME_PREFIX);
    trace->has_modules |= type.is_module;
    trace->is_own_export |= type.kind == KIND_SESSION;
    return type_store(trace, &type, &trace->type_index, event->type_hash);
}

uint32_t type_with(Trace *trace, Text name, Text shapes, Text arguments, uint8_t kind) {
    TraceEvent event = {.name = name, .detail = shapes, .arguments = arguments, .kind = kind};
    event_hash(&event);
    return type_find(trace, &event);
}

uint32_t type_variant(Trace *trace, uint32_t base, uint8_t kind, NameId origin) {
    uint64_t hash = hash_numbers((uint64_t)base << 8 | kind, origin);
    INDEX_EACH (position, &trace->variant_index, hash) {
        const EventType *known = &trace->types.items[position];
        if (known->varies == base && known->kind == kind && known->origin == origin)
            return position;
    }
    EventType type = trace->types.items[base];
    type.varies = base;
    type.kind = kind;
    type.origin = origin;
    return type_store(trace, &type, &trace->variant_index, hash);
}

bool record_skip(Trace *trace, Record *record) {
    record->type = type_variant(trace, record->type, KIND_SKIPPED, NAME_EMPTY);
    return record->type != INDEX_NONE;
}

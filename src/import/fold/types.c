/* The rules about names, and the one spelling of shapes. */
#include "import/fold/types.h"

#include <stdio.h>

#include "import/json/number.h"

static const char *const removed_by_pytorch[] = {
    "aten::is_leaf",
    "aten::output_nr",
    "aten::_version",
    "profiler::_record_function_enter",
    "profiler::_record_function_enter_new",
    "profiler::_record_function_exit",
};

typedef VEC(char) Chars;

static bool chars_add(Chars *chars, const char *bytes, size_t length) {
    if (!vec_reserve(chars, chars->count + length))
        return false;
    memcpy(chars->items + chars->count, bytes, length);
    chars->count += length;
    return true;
}

/* Adds the size at `*at`, however it is written, and moves past it. */
static bool size_add(Chars *out, const char **at, const char *end) {
    Text text = {*at, 0};
    for (; *at < end && !strchr("[],", **at | !**at) && !json_is_blank(**at); ++*at)
        text.length++;
    bool quoted = text.length > 2 && *text.bytes == '"';
    int64_t size;
    char digits[24];
    if (number_scale((Text){text.bytes + quoted, text.length - 2 * quoted}, 0, &size) ==
        NUMBER_EXACT)
        text = (Text){digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)size)};
    return chars_add(out, text.bytes, text.length);
}

/* As Python prints lists. Under PyTorch's rules, an input that is a list of tensors is []. */
static bool shapes_spell(Chars *out, Text written, bool pytorch_rules) {
    size_t input_start = 0;
    int64_t depth = 0;
    bool ok = true, comma_due = false, is_list = false;
    for (const char *at = written.bytes, *end = at + written.length; ok && at < end;) {
        if (*at == ',' || json_is_blank(*at)) {
            at++;
        } else if (*at == ']') {
            if (depth-- == 2 && is_list && pytorch_rules)
                out->count = input_start;
            comma_due = ok = chars_add(out, at++, 1);
        } else {
            ok = !comma_due || chars_add(out, ", ", 2);
            comma_due = *at != '[';
            ok = ok && (comma_due ? size_add(out, &at, end) : chars_add(out, at++, 1));
            if (!comma_due && ++depth == 2)
                input_start = out->count;
            is_list = comma_due ? is_list : depth > 2;
        }
    }
    return ok;
}

static NameId shapes_intern(Trace *trace, Text written) {
    if (!written.length || *written.bytes != '[')
        return NAME_EMPTY;
    Chars spelled = {0};
    NameId shapes = NAME_NONE;
    if (shapes_spell(&spelled, written, trace->pytorch_rules))
        shapes = spelled.count <= 2
                     ? NAME_EMPTY
                     : names_intern(&trace->profile->names, spelled.items, spelled.count);
    vec_free(&spelled);
    return shapes;
}

/* Points `written` at text that lasts: the interned name's, if that is the same. */
static bool written_keep(Trace *trace, Text *written, NameId name) {
    const char *interned = profile_text(trace->profile, name);
    written->bytes = text_is(*written, interned)
                         ? interned
                         : arena_text(&trace->arena, written->bytes, written->length);
    return written->bytes;
}

static Text name_shown(Label *label) {
    static const char step[] = "ProfilerStep#";
    const size_t step_length = sizeof step - 1;
    Text name = label->written_name;
    if (!name.length)
        return (Text){"[unnamed]", 9};
    if (name.length < step_length || memcmp(name.bytes, step, step_length) != 0)
        return name;
    int64_t number;
    if (number_scale((Text){name.bytes + step_length, name.length - step_length}, 0, &number) ==
            NUMBER_EXACT &&
        number >= 0)
        label->step = number;
    return (Text){"ProfilerStep*", step_length};
}

uint32_t label_add(Trace *trace, const Event *event, Text shapes) {
    Label label = {.written_name = event->name,
                   .written_shapes = shapes,
                   .shapes = shapes_intern(trace, shapes),
                   .step = STEP_NONE,
                   .kind = event->kind};
    Text shown = name_shown(&label);
    label.name = names_intern(&trace->profile->names, shown.bytes, shown.length);
    if (label.name == NAME_NONE || label.shapes == NAME_NONE ||
        !written_keep(trace, &label.written_name, label.name) ||
        !written_keep(trace, &label.written_shapes, label.shapes))
        return INDEX_NONE;
    const char *name = profile_text(trace->profile, label.name);
    for (size_t i = 0; trace->pytorch_rules && i < COUNT_OF(removed_by_pytorch); i++)
        label.removed |= strcmp(name, removed_by_pytorch[i]) == 0;
    label.launches = label.kind == NODE_API &&
                     (strstr(name, "LaunchKernel") || strstr(name, "LaunchCooperativeKernel"));
    uint32_t position = (uint32_t)trace->labels.count;
    return vec_push(&trace->labels, label) &&
                   index_add(&trace->label_index, event->label_hash, position)
               ? position
               : INDEX_NONE;
}

uint32_t label_with(Trace *trace, Text name, Text shapes, uint8_t kind) {
    Event event = {.name = name, .detail = shapes, .kind = kind};
    event_hash(&event);
    return label_find(trace, &event);
}

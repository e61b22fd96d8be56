/* Each writer spells lists its own way; a profile has one spelling. */
#include "import/chrome/inputs.h"

#include <stdio.h>

#include "import/json/number.h"

typedef VEC(char) Chars;

static bool chars_add(Chars *chars, const char *bytes, size_t length) {
    if (!vec_reserve(chars, chars->count + length + 1) || !chars->items)
        return false;
    memcpy(chars->items + chars->count, bytes, length);
    chars->count += length;
    return true;
}

/* Adds the size at `*at`, however it is written, and moves past it. */
static bool size_add(Chars *out, const char **at, const char *end) {
    Text text = {*at, 0};
    for (; *at < end && !strchr("[],{}", **at | !**at) && !json_is_blank(**at); ++*at)
        text.length++;
    bool quoted = text.length > 2 && *text.bytes == '"';
    int64_t size;
    char digits[24];
    if (number_scale((Text){text.bytes + quoted, text.length - 2 * quoted}, 0, &size) ==
        NUMBER_EXACT)
        text = (Text){digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)size)};
    return chars_add(out, text.bytes, text.length);
}

/* As Python prints lists. With `empty_lists`, an input that is a list of tensors is []. */
static bool shapes_spell(Chars *out, Text written, bool empty_lists) {
    size_t input_start = 0;
    int64_t depth = 0;
    bool ok = true, comma_due = false, is_list = false;
    for (const char *at = written.bytes, *end = at + written.length; ok && at < end;) {
        if (*at == ',' || *at == '}' || json_is_blank(*at)) {
            at++;
        } else if (*at == '{') {
            /* ONNX Runtime wraps each shape with its type, as in {"float": [1, 3]}. */
            const char *colon = memchr(at, ':', (size_t)(end - at));
            at = colon ? colon + 1 : end;
        } else if (*at == ']') {
            if (depth-- == 2 && is_list && empty_lists)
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

/* Adds the items of a JSON list without their quotes. Lists inside it keep their commas. */
static bool items_join(Chars *out, Text list, char separator) {
    bool quoted = false;
    int64_t depth = 0;
    for (const char *at = list.bytes; at < list.bytes + list.length; at++) {
        char byte = *at;
        quoted ^= byte == '"';
        depth += !quoted && byte == '[';
        bool outermost = !quoted && depth <= 1;
        depth -= !quoted && byte == ']';
        if (byte == '"' || (outermost && (byte == '[' || byte == ']' || json_is_blank(byte))))
            continue;
        if (!vec_push(out, outermost && byte == ',' ? separator : byte))
            return false;
    }
    return true;
}

/* From the list of types and, after a zero byte, that of values. */
static bool arguments_spell(Chars *out, Text written) {
    size_t length = strnlen(written.bytes, written.length);
    if (!items_join(out, (Text){written.bytes, length}, ','))
        return false;
    return !out->count ||
           (vec_push(out, '\n') &&
            items_join(out, text_after(written, min_u64(length + 1, written.length)), ';'));
}

bool inputs_spell(Trace *trace, EventType *type) {
    Names *names = &trace->profile->names;
    Chars spelled = {0};
    bool ok = !text_starts_with(type->written_shapes, "[") ||
              shapes_spell(&spelled, type->written_shapes, trace->rules->empties_tensor_lists);
    if (ok && spelled.count > 2)
        type->shapes = names_intern(names, spelled.items, spelled.count);
    spelled.count = 0;
    Text arguments = type->written_arguments;
    if (type->kind == NODE_OPERATOR && arguments.length) {
        ok = ok && arguments_spell(&spelled, arguments);
        arguments = (Text){spelled.items, spelled.count};
    }
    if (ok && arguments.length)
        type->arguments = names_intern(names, arguments.bytes, arguments.length);
    vec_free(&spelled);
    return ok && type->shapes != NAME_NONE && type->arguments != NAME_NONE;
}

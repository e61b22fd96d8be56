/* A slow parser that trusts keys more than quotes: a value runs until the next thing that looks
 * like a key, or like the end of its object. It never reads past the start of the next event, so
 * damage costs at most the event that it is in. */
#include "import/chrome/loose.h"

#include "import/chrome/resume.h"

typedef struct Loose {
    Scanner *scanner;
    Fields *fields;
    const char *limit; /* the next event, or the end of the file */
    unsigned depth;
    bool groups_digits; /* some number was written as 1,234,567 */
} Loose;

static const char *commas_skip(const char *at, size_t *count) {
    for (*count = 0; *(at = json_blanks(at)) == ','; at++)
        ++*count;
    return at;
}

bool loose_key_follows(const char *at, const char *end) {
    Text key;
    bool broken;
    size_t commas;
    at = commas_skip(at, &commas);
    return loose_key(at, end, &key, &broken) && (broken ? commas > 0 : commas != 1) &&
           key_is_defined(key);
}

/* Whether a value may end at `at`. For one that is not valid JSON, only sure signs count: a comma
 * and then a key of the format or, in arguments, a key in quotes. */
static bool value_may_end(const Loose *loose, const char *at, bool in_arguments, bool is_valid) {
    size_t commas;
    at = commas_skip(at, &commas);
    if (at >= loose->limit)
        return false;
    if (*at == '}') {
        const char *next = json_blanks(at + 1);
        return next >= loose->limit || *next == ',' || *next == (in_arguments ? '}' : ']');
    }
    Text key;
    bool broken;
    if (!loose_key(at, loose->limit, &key, &broken))
        return false;
    if (!in_arguments && key_is_defined(key))
        return true;
    return is_valid ? commas || !broken : in_arguments && commas && !broken;
}

/* Digits with commas among them, as a locale writes numbers. Gives their end, or NULL. */
static const char *comma_number_end(const char *at, size_t *commas) {
    at += *at == '-';
    *commas = 0;
    if (!is_digit(*at))
        return NULL;
    for (; is_digit(*at) || ((*at == ',' || *at == '.') && is_digit(at[1])); at++) {
        *commas += *at == ',';
    }
    return *commas ? at : NULL;
}

/* The last comma of "1,5" or "1.234,5" is a decimal point. Those of "1,234,567" and "1,234.5" group
 * digits. "1,250" could be either: it is a fraction in a time, unless the writer groups digits. */
static bool number_mend(Loose *loose, Text written, size_t commas, bool is_time, Value *value) {
    const char *last = memrchr(written.bytes, ',', written.length),
               *end = written.bytes + written.length;
    bool point_after = memchr(last, '.', (size_t)(end - last));
    bool point_before = memchr(written.bytes, '.', (size_t)(last - written.bytes));
    bool grouped = !point_before && (commas > 1 || point_after ||
                                     (end - last == 4 && (!is_time || loose->groups_digits)));
    char *mended = arena_alloc(&loose->scanner->arena, written.length);
    loose->scanner->out_of_memory |= !mended;
    if (!mended)
        return false;
    uint32_t length = 0;
    for (const char *at = written.bytes; at < end; at++) {
        if (at == last && !grouped)
            mended[length++] = '.';
        else if (*at != ',' && (*at != '.' || grouped))
            mended[length++] = *at;
    }
    loose->groups_digits |= grouped && (commas > 1 || point_after);
    *value = (Value){mended, length, VALUE_NUMBER, false, 0};
    json_repair(loose->scanner, REPAIR_DECIMAL_COMMA, written.bytes);
    return true;
}

static const char *valid_value_read(Loose *loose, const char *at, bool in_arguments, Value *value) {
    Scanner *scanner = loose->scanner;
    RepairLog before = scanner->repairs;
    const char *guessed_close = scanner->guessed_close;
    const char *after = json_value(scanner, at, loose->depth + 1 + in_arguments, value);
    scanner->guessed_close = guessed_close;
    if (after && value_may_end(loose, after, in_arguments, true))
        return after;
    scanner->repairs = before;
    return NULL;
}

static const char *quoted_value_read(Loose *loose, const char *at, bool in_arguments,
                                     Value *value) {
    for (const char *close = at + 1; close < loose->limit; close++) {
        if (*close != *at || !value_may_end(loose, close + 1, in_arguments, *at == '\''))
            continue;
        if (*at == '\'')
            json_repair(loose->scanner, REPAIR_BARE_WORD, at);
        return json_string_until(loose->scanner, at + 1, close, value);
    }
    return NULL;
}

/* A word such as N/A or None, or a list with damage inside. It is a string where the format wants
 * one. Elsewhere it counts as null does: were it an id, every N/A would be the same id. */
static const char *bare_value_read(Loose *loose, const char *at, Field field, bool in_arguments) {
    bool wants_text = field <= FIELD_TID || field == FIELD_ARGUMENT_NAME;
    int64_t depth = 0;
    for (const char *end = at; end < loose->limit; end++) {
        if (depth <= 0 && (*end == ',' || *end == '}') &&
            value_may_end(loose, end, in_arguments, false)) {
            while (end > at && json_is_blank(end[-1]))
                end--;
            bool is_text = end > at && *at != '[' && *at != '{';
            loose->fields->values[field] =
                (Value){is_text ? at : "", is_text ? (uint32_t)(end - at) : 0,
                        is_text && wants_text ? VALUE_STRING : VALUE_WORD, false, 0};
            json_repair(loose->scanner, REPAIR_BARE_WORD, at);
            return end;
        }
        /* A run of commas is judged once. */
        while (*end == ',' && *json_blanks(end + 1) == ',')
            end = json_blanks(end + 1);
        depth += (*end == '[' || *end == '{') - (*end == ']' || *end == '}');
    }
    return NULL;
}

static const char *value_read(Loose *loose, const char *at, Field field, bool in_arguments) {
    Value *value = &loose->fields->values[field];
    size_t commas;

    const char *after = comma_number_end(at, &commas);
    if (after && value_may_end(loose, after, in_arguments, true)) {
        bool is_time = field == FIELD_START || field == FIELD_DURATION || field == FIELD_OTHER;
        after = number_mend(loose, (Text){at, (size_t)(after - at)}, commas, is_time, value) ? after
                                                                                             : NULL;
    } else if (!(after = valid_value_read(loose, at, in_arguments, value))) {
        after = *at == '"' || *at == '\'' ? quoted_value_read(loose, at, in_arguments, value)
                                          : bare_value_read(loose, at, field, in_arguments);
    }
    loose->fields->present |= after ? FIELD_BIT(field) : 0;
    return after;
}

/* From after a `{` or a value, to the next value. At the object's end it passes the `}`, and the
 * field is FIELD_CLOSE. */
static const char *key_read(Loose *loose, const char *at, bool first, bool in_arguments,
                            Field *field) {
    size_t commas;
    const char *start = commas_skip(at, &commas);
    if (start >= loose->limit)
        return NULL;
    if (*start == '}') {
        if (commas)
            json_repair(loose->scanner, REPAIR_TRAILING_COMMA, start);
        *field = FIELD_CLOSE;
        return start + 1;
    }
    Text key;
    bool broken;
    const char *value = loose_key(start, loose->limit, &key, &broken);
    if (!value || value >= loose->limit)
        return NULL;
    if (commas != !first)
        json_repair(loose->scanner, REPAIR_STRAY_COMMA, start);
    Value strict;
    const char *after = broken ? NULL : json_value(loose->scanner, start, 0, &strict);
    if (!after || after > value)
        json_repair(loose->scanner, REPAIR_BROKEN_KEY, start);
    else
        key = json_text(loose->scanner, &strict);
    *field = key_field(key, in_arguments);
    return value;
}

static const char *arguments_read(Loose *loose, const char *at) {
    Field field;
    for (bool first = true; at && (at = key_read(loose, at, first, true, &field)); first = false) {
        if (field == FIELD_CLOSE)
            return at;
        at = value_read(loose, at, field, true);
    }
    return NULL;
}

/* Gives the position after the event's `}`. */
static const char *members_read(Loose *loose, const char *at) {
    Field field;
    for (bool first = true; at && (at = key_read(loose, at, first, false, &field)); first = false) {
        if (field == FIELD_CLOSE)
            return at;
        if (field == FIELD_ARGS && *at == '{') {
            loose->fields->present |= FIELD_BIT(FIELD_ARGS);
            loose->fields->values[FIELD_ARGS] = (Value){.bytes = at, .type = VALUE_NEST};
            at = arguments_read(loose, at + 1);
        } else {
            at = value_read(loose, at, field, false);
        }
    }
    return NULL;
}

/* Counts what lies at `at` as an event lost, and gives the next event or the list's end. */
static const char *rest_skip(Loose *loose, const char *at) {
    Scanner *scanner = loose->scanner;
    const char *next =
        loose->limit < scanner->end ? loose->limit : list_end_find(scanner, at, loose->depth == 1);
    if (!next)
        return json_fail(scanner, scanner->end, "an event has no end");
    json_repair(scanner, REPAIR_BAD_EVENT, at);
    return next;
}

const char *loose_read(Scanner *scanner, const char *at, unsigned outer_depth, Fields *fields) {
    Loose loose = {scanner, fields, next_event_find(scanner, at), outer_depth, false};
    if (!loose.limit)
        return json_fail(scanner, scanner->end, "an event has no end");
    scanner->repairs = (RepairLog){0};
    fields->present = 0;
    const char *after = members_read(&loose, at + 1);
    if (!after) {
        scanner->repairs = (RepairLog){0};
        fields->skipped = true;
        return rest_skip(&loose, at);
    }
    size_t commas;
    const char *next = commas_skip(after, &commas);
    if (next < loose.limit && *next != ']' && *next != '{')
        return rest_skip(&loose, next);
    if (commas > 1 || (!commas && *next == '{'))
        json_repair(scanner, REPAIR_STRAY_COMMA, after);
    return next;
}

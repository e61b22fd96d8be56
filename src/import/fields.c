/* Reading an event's members, and mending names whose quotes were not escaped. */
#include "import/fields.h"

#include "base/hash.h"

typedef struct Key {
    const char *text;
    Field field;
} Key;

/* Every key that the trace format defines for an event. */
static const Key event_keys[] = {
    {"ph", FIELD_PHASE},      {"cat", FIELD_CATEGORY},   {"name", FIELD_NAME},
    {"pid", FIELD_PID},       {"tid", FIELD_TID},        {"ts", FIELD_START},
    {"dur", FIELD_DURATION},  {"args", FIELD_ARGS},      {"id", FIELD_ID},
    {"id2", FIELD_ID2},       {"s", FIELD_OTHER},        {"bp", FIELD_OTHER},
    {"tts", FIELD_OTHER},     {"tdur", FIELD_OTHER},     {"cname", FIELD_OTHER},
    {"sf", FIELD_OTHER},      {"stack", FIELD_OTHER},    {"esf", FIELD_OTHER},
    {"estack", FIELD_OTHER},  {"scope", FIELD_OTHER},    {"bind_id", FIELD_OTHER},
    {"flow_in", FIELD_OTHER}, {"flow_out", FIELD_OTHER},
};

/* In any letter case. */
static const Key argument_keys[] = {
    {"external id", FIELD_EXTERNAL_ID}, {"correlation", FIELD_CORRELATION},
    {"input dims", FIELD_SHAPES},       {"device", FIELD_DEVICE},
    {"stream", FIELD_STREAM},           {"bytes", FIELD_BYTES},
    {"device type", FIELD_DEVICE_TYPE}, {"name", FIELD_ARGUMENT_NAME},
    {"number", FIELD_NUMBER},           {"rank", FIELD_NUMBER},
};

/* A field's row holds the joints that follow its value. Other keys share rows, by their hash. */
enum {
    ROW_EVENT_START = FIELDS,
    ROW_ARGUMENTS_START,
    ROW_EVENT_OTHERS,
    ROW_ARGUMENT_OTHERS = ROW_EVENT_OTHERS + 16,
};

enum { NAME_ENDS_TRIED = 16, BLANKS_HELD = 65536 };

typedef struct Cursor {
    Scanner *scanner;
    Joints *joints;
    Fields *fields;
    unsigned depth;
    /* The opening quote of the last name met, and where to take it to end if not as JSON does. */
    const char *name, *loose_name, *loose_close;
} Cursor;

static const Key *event_key_find(Text text) {
    for (size_t i = 0; i < COUNT_OF(event_keys); i++)
        if (text_is(text, event_keys[i].text))
            return &event_keys[i];
    return NULL;
}

static Field key_field(Text text, bool in_arguments) {
    if (!in_arguments) {
        const Key *key = event_key_find(text);
        return key ? key->field : FIELD_OTHER;
    }
    for (size_t i = 0; i < COUNT_OF(argument_keys); i++)
        if (text_is_like(text, argument_keys[i].text))
            return argument_keys[i].field;
    return FIELD_OTHER;
}

static void joint_learn(Joints *joints, unsigned row, const char *at, size_t length, Joint joint) {
    Joint *ways = joints->rows[row];
    unsigned way = 0;
    while (way < JOINT_WAYS && ways[way].lanes)
        way++;
    memcpy(joint.text, at, sizeof joint.text);
    joint.length = (uint8_t)length;
    joint.lanes = (uint32_t)((UINT64_C(1) << length) - 1);
    ways[way < JOINT_WAYS ? way : joints->turn++ % JOINT_WAYS] = joint;
}

static NOINLINE const char *joint_parse(Cursor *cursor, const char *at, unsigned row,
                                        bool in_arguments, Joint *joint) {
    Scanner *scanner = cursor->scanner;
    Value key;
    const char *after =
        json_key(scanner, at, row == ROW_EVENT_START || row == ROW_ARGUMENTS_START, &key);
    if (!after)
        return NULL;
    Text text = json_text(scanner, &key);
    joint->field = joint->next = key.type ? key_field(text, in_arguments) : FIELD_CLOSE;
    if (joint->field == FIELD_OTHER) {
        unsigned first = in_arguments ? ROW_ARGUMENT_OTHERS : ROW_EVENT_OTHERS;
        unsigned last = in_arguments ? JOINT_ROWS : ROW_ARGUMENT_OTHERS;
        joint->next = (uint8_t)(first + hash_bytes(text.bytes, text.length) % (last - first));
    }
    if (!scanner->repairs.any && after < scanner->end && after - at <= (int)sizeof joint->text)
        joint_learn(cursor->joints, row, at, (size_t)(after - at), *joint);
    return after;
}

ALWAYS_INLINE bool joint_fits(const Joint *joint, Lanes low, Lanes high) {
    uint64_t low_same = lanes_bits(lanes_same(low, lanes_load(joint->text)));
    uint64_t high_same = lanes_bits(lanes_same(high, lanes_load(joint->text + LANES)));
    if (LANE_BITS == 1)
        return !(~(low_same | high_same << LANES) & joint->lanes);
    size_t same = low_same != LANES_FULL    ? lanes_first(~low_same)
                  : high_same != LANES_FULL ? LANES + lanes_first(~high_same)
                                            : 2 * LANES;
    return same >= joint->length;
}

/* Reads up to the next value or past the object's end, and moves on to that key's row. */
ALWAYS_INLINE const char *joint_read(Cursor *cursor, const char *at, unsigned *row,
                                     bool in_arguments, Field *field) {
    Lanes low = lanes_load(at), high = lanes_load(at + LANES);
    const Joint *joint = cursor->joints->rows[*row];
    for (const Joint *end = joint + JOINT_WAYS; joint < end && joint->lanes; joint++) {
        if (joint_fits(joint, low, high)) {
            *field = joint->field;
            *row = joint->next;
            return at + joint->length;
        }
    }
    Joint parsed = {0};
    at = joint_parse(cursor, at, *row, in_arguments, &parsed);
    *field = parsed.field;
    *row = parsed.next;
    return at;
}

ALWAYS_INLINE const char *field_read(Cursor *cursor, const char *at, Field field, Field name,
                                     unsigned depth) {
    Value *value = &cursor->fields->values[field];
    cursor->fields->present |= 1U << field;
    if (field == name) {
        cursor->name = at = json_blanks(at);
        if (UNLIKELY(at == cursor->loose_name))
            return json_string_until(cursor->scanner, at + 1, cursor->loose_close, value);
    }
    return json_value(cursor->scanner, at, depth, value);
}

ALWAYS_INLINE const char *arguments_read(Cursor *cursor, const char *open) {
    unsigned row = ROW_ARGUMENTS_START;
    Field field;
    const char *at = open + 1;
    while ((at = joint_read(cursor, at, &row, true, &field)) && field != FIELD_CLOSE &&
           (at = field_read(cursor, at, field, FIELD_ARGUMENT_NAME, cursor->depth + 2)))
        ;
    cursor->fields->present |= 1U << FIELD_ARGS;
    cursor->fields->values[FIELD_ARGS] = (Value){.bytes = open, .type = VALUE_NEST};
    return at;
}

/* Only what follows an event shows that a `}` was its end, and no part of a damaged name. */
ALWAYS_INLINE const char *separator_read(Scanner *scanner, const char *at) {
    at = json_blanks(at);
    if (*at != ',')
        return *at == ']' || (scanner->sequel == SEQUEL_NONE && at >= scanner->end)
                   ? at
                   : json_fail(scanner, at, "expected ',' or ']'");
    const char *next = json_blanks(at + 1);
    if (LIKELY(*next == '{' || *next == ']'))
        return next;
    return next >= scanner->end && (scanner->sequel != SEQUEL_UNKNOWN || next - at > BLANKS_HELD)
               ? next
               : json_fail(scanner, next, "expected an event");
}

static const char *event_read(Cursor *cursor, const char *at) {
    unsigned row = ROW_EVENT_START;
    Field field;
    if (cursor->scanner->repairs.any)
        cursor->scanner->repairs = (RepairLog){0};
    cursor->fields->present = 0;
    for (at++; (at = joint_read(cursor, at, &row, false, &field));) {
        if (field == FIELD_CLOSE)
            return separator_read(cursor->scanner, at);
        if (field == FIELD_ARGS && *(at = json_blanks(at)) == '{')
            at = arguments_read(cursor, at);
        else
            at = field_read(cursor, at, field, FIELD_NAME, cursor->depth + 1);
        if (!at)
            break;
    }
    return NULL;
}

/* Whether one of the format's keys and its colon follow. */
static bool key_follows(const char *at) {
    at = json_blanks(at);
    if (*at != '"')
        return false;
    const char *close = json_plain_run(at + 1);
    return *close == '"' && *json_blanks(close + 1) == ':' &&
           event_key_find((Text){at + 1, (size_t)(close - at - 1)});
}

/* Whether the `}` at `at` stands between two events. */
static bool event_follows(const char *at) {
    at = json_blanks(at + 1);
    return *at == ',' && *(at = json_blanks(at + 1)) == '{' && key_follows(at + 1);
}

static bool quote_may_close(const Scanner *scanner, const char *quote) {
    const char *at = json_blanks(quote + 1);
    if (*at == ',')
        return key_follows(at + 1);
    if (*at != '}')
        return false;
    at = json_blanks(at + 1);
    return *at == ',' || *at == ']' || *at == '}' || at >= scanner->end;
}

/* The next quote that could end a name; the text's end; or NULL once the event is surely over, so
 * that damage of another kind never swallows the events after it. */
static const char *name_close_next(const Scanner *scanner, const char *at) {
    for (; at < scanner->end; at++) {
        if (*at == '"' && quote_may_close(scanner, at))
            return at;
        if (*at == '}' && event_follows(at))
            return NULL;
    }
    return scanner->end;
}

static bool text_ends_whole(const char *from, const char *end) {
    while (end > from && json_is_blank(end[-1]))
        end--;
    return end[-1] == '}' || end[-1] == ']';
}

static NOINLINE const char *event_mend(Cursor *cursor, const char *event) {
    Scanner *scanner = cursor->scanner;
    const char *fault = scanner->fault, *fault_at = scanner->fault_at, *name = cursor->name;
    Value strict;
    const char *after = *name == '"' ? json_value(scanner, name, 0, &strict) : NULL;
    const char *close = after && !quote_may_close(scanner, after - 1) ? name : NULL;
    /* A name such as `{"a": "b"}, x` seems to close early, and what follows it is no event. */
    if (after && *json_blanks(after) == '}')
        close = name;
    bool starved = false;
    for (int tries = 0; close && !starved && tries < NAME_ENDS_TRIED; tries++) {
        close = name_close_next(scanner, close + 1);
        if (close == scanner->end) {
            starved = scanner->sequel != SEQUEL_NONE || !text_ends_whole(name, close);
            break;
        }
        cursor->loose_name = name;
        cursor->loose_close = close;
        if (close && (after = event_read(cursor, event)))
            return after;
        starved = close && json_starved(scanner);
    }
    return json_fail(scanner, starved ? scanner->end : fault_at, fault);
}

const char *fields_read(Scanner *scanner, Joints *joints, const char *at, unsigned outer_depth,
                        Fields *fields) {
    Cursor cursor = {scanner, joints, fields, outer_depth, NULL, NULL, NULL};
    const char *after = event_read(&cursor, at);
    if (UNLIKELY(!after) && cursor.name && !json_starved(scanner))
        after = event_mend(&cursor, at);
    if (after && UNLIKELY(after - at > JSON_PIECE_MAX))
        return json_fail(scanner, at, JSON_TOO_LONG);
    return after;
}

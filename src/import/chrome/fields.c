/* Reading an event's members, and mending names whose quotes were not escaped. */
#include "import/chrome/fields.h"

#include "base/hash.h"
#include "import/chrome/loose.h"
#include "import/chrome/name_end.h"

/* A field's row holds the joints that follow its value. Other keys share rows, by their hash. */
enum {
    ROW_EVENT_START = FIELDS,
    ROW_ARGUMENTS_START,
    ROW_EVENT_OTHERS,
    ROW_ARGUMENT_OTHERS = ROW_EVENT_OTHERS + 16,
};

enum { NAME_ENDS_TRIED = 64, BLANKS_HELD = 65536 };

typedef struct Cursor {
    Scanner *scanner;
    Joints *joints;
    Fields *fields;
    unsigned depth;
    const char *name; /* the opening quote of the last name met */
    bool name_in_arguments;
    /* For the event's name and its arguments': where it is taken to end, if not as JSON has it. */
    struct {
        const char *open, *close;
    } loose[2];
} Cursor;

static void joint_learn(Joints *joints, unsigned row, const char *at, size_t length, Joint joint) {
    Joint *ways = joints->rows[row].ways;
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
    /* A locale's decimal commas are in every kernel's occupancy, so they must not be slow. */
    if (row >= ROW_ARGUMENT_OTHERS && *at == ',' && is_digit(at[1]) && is_digit(at[-1])) {
        json_repair(scanner, REPAIR_DECIMAL_COMMA, at);
        for (at++; is_digit(*at);)
            at++;
    }
    bool repaired_before = scanner->repairs.any;
    scanner->repairs.any = false;
    Value key;
    const char *after =
        json_key(scanner, at, row == ROW_EVENT_START || row == ROW_ARGUMENTS_START, &key);
    bool repaired = scanner->repairs.any;
    scanner->repairs.any |= repaired_before;
    if (!after)
        return NULL;
    Text text = json_text(scanner, &key);
    joint->field = joint->next = key.type ? key_field(text, in_arguments) : FIELD_CLOSE;
    if (joint->field == FIELD_OTHER) {
        unsigned first = in_arguments ? ROW_ARGUMENT_OTHERS : ROW_EVENT_OTHERS;
        unsigned last = in_arguments ? JOINT_ROWS : ROW_ARGUMENT_OTHERS;
        joint->next = (uint8_t)(first + hash_bytes(text.bytes, text.length) % (last - first));
    }
    if (!repaired && after < scanner->end && after - at <= (int)sizeof joint->text)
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
    const Joint *ways = cursor->joints->rows[*row].ways;
#pragma GCC unroll 6
    for (int way = 0; way < JOINT_WAYS; way++) {
        const Joint *joint = &ways[way];
        if (!joint->lanes)
            break;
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
    cursor->fields->present |= FIELD_BIT(field);
    if (field == name) {
        bool in_arguments = cursor->name_in_arguments = name == FIELD_ARGUMENT_NAME;
        cursor->name = at = json_blanks(at);
        if (UNLIKELY(at == cursor->loose[in_arguments].open))
            return json_string_until(cursor->scanner, at + 1, cursor->loose[in_arguments].close,
                                     value);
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
    cursor->fields->present |= FIELD_BIT(FIELD_ARGS);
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

/* A name such as `x"}, {"y` or `x"}]y` seems to end its event, until one looks a little further. */
static NOINLINE const char *sequel_check(Scanner *scanner, const char *next) {
    Scanner ahead = {.end = scanner->end, .sequel = scanner->sequel};
    Value key;
    if (*next == '{') {
        /* Kineto ends each flow with its name, and starts each event with its phase. */
        if (!memcmp(json_blanks(next + 1), "\"ph\":", 5))
            return next;
        json_key(&ahead, next + 1, true, &key);
    } else if (*next == ']') {
        const char *after = json_blanks(next + 1);
        if (*after != ',' && *after != '}')
            json_fail(&ahead, after, "more text follows the end of the events");
    }
    return !ahead.fault || (json_starved(&ahead) && ahead.sequel == SEQUEL_NONE)
               ? next
               : json_fail(scanner, ahead.fault_at, ahead.fault);
}

ALWAYS_INLINE bool name_may_be_last(const Fields *fields) {
    const Value *name = &fields->values[FIELD_NAME];
    return fields_have(fields, FIELD_NAME) && name->bytes[name->length + 1] != ',';
}

static const char *event_read(Cursor *cursor, const char *at) {
    unsigned row = ROW_EVENT_START;
    Field field;
    if (cursor->scanner->repairs.any)
        cursor->scanner->repairs = (RepairLog){0};
    cursor->fields->present = 0;
    for (at++; (at = joint_read(cursor, at, &row, false, &field));) {
        if (field == FIELD_CLOSE) {
            at = separator_read(cursor->scanner, at);
            return UNLIKELY(name_may_be_last(cursor->fields)) && at
                       ? sequel_check(cursor->scanner, at)
                       : at;
        }
        if (field == FIELD_ARGS && *(at = json_blanks(at)) == '{')
            at = arguments_read(cursor, at);
        else
            at = field_read(cursor, at, field, FIELD_NAME, cursor->depth + 1);
        if (!at)
            break;
    }
    return NULL;
}

typedef struct Mending {
    Lookahead ahead;
    const char *event;
    int tries;
    bool starved;
} Mending;

/* A name such as `{"a": "b"}, x` seems to close early, and what follows it is no event. */
static bool name_is_suspect(Lookahead *ahead, const char *name, bool in_arguments) {
    Value strict;
    const char *after = *name == '"' ? json_value(&ahead->scanner, name, 0, &strict) : NULL;
    return after && (in_arguments || !loose_key_follows(after, ahead->scanner.end)) &&
           (*json_blanks(after) == '}' || !quote_may_close(ahead, after - 1, in_arguments));
}

/* Tries each end for the last name met, and with each, those of the event's other name. */
static const char *name_mend(Cursor *cursor, Mending *mending) {
    Scanner *scanner = cursor->scanner;
    const char *name = cursor->name, *close = name, *after = NULL;
    bool in_arguments = cursor->name_in_arguments;
    if (cursor->loose[in_arguments].open || !name_is_suspect(&mending->ahead, name, in_arguments))
        return NULL;
    while (!after && !mending->starved && mending->tries++ < NAME_ENDS_TRIED &&
           (close = name_close_next(&mending->ahead, close + 1, in_arguments))) {
        if (close == scanner->end) {
            mending->starved =
                scanner->sequel != SEQUEL_NONE || !text_ends_whole(name, close, cursor->depth == 1);
            break;
        }
        cursor->loose[in_arguments].open = name;
        cursor->loose[in_arguments].close = close;
        after = event_read(cursor, mending->event);
        mending->starved = !after && json_starved(scanner);
        if (!after && !mending->starved)
            after = name_mend(cursor, mending);
    }
    cursor->loose[in_arguments].open = NULL;
    return after;
}

static NOINLINE const char *event_mend(Cursor *cursor, const char *event) {
    Scanner *scanner = cursor->scanner;
    const char *fault = scanner->fault, *fault_at = scanner->fault_at;
    Mending mending = {
        {.scanner = {.end = scanner->end, .sequel = scanner->sequel}}, event, 0, false};
    uint64_t present = cursor->fields->present;
    const char *after = name_mend(cursor, &mending);
    arena_free(&mending.ahead.scanner.arena);
    scanner->out_of_memory |= mending.ahead.scanner.out_of_memory;
    if (after && !mending.ahead.unsure)
        return after;
    cursor->fields->present = present;
    return json_fail(scanner, mending.starved || mending.ahead.unsure ? scanner->end : fault_at,
                     fault);
}

const char *fields_read(Scanner *scanner, Joints *joints, const char *at, unsigned outer_depth,
                        bool may_skip, Fields *fields) {
    Cursor cursor = {.scanner = scanner, .joints = joints, .fields = fields, .depth = outer_depth};
    fields->skipped = false;
    const char *after = event_read(&cursor, at);
    if (UNLIKELY(!after) && cursor.name && !json_starved(scanner))
        after = event_mend(&cursor, at);
    if (UNLIKELY(!after) && may_skip && !json_starved(scanner) && !json_at_limit(scanner))
        after = loose_read(scanner, at, outer_depth, fields);
    if (after && UNLIKELY(after - at > JSON_PIECE_MAX))
        return json_fail(scanner, at, JSON_TOO_LONG);
    return after;
}

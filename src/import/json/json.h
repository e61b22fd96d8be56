/* A JSON tokenizer that mends what real writers get wrong.
 *
 * It works on text in memory that may stop anywhere and is followed by JSON_PADDING zero bytes.
 * Each function takes a position and gives the one after what it read, or NULL with a fault. */
#ifndef IMPORT_JSON_JSON_H
#define IMPORT_JSON_JSON_H

#include "base/arena.h"
#include "base/os/cpu_bytes.h"
#include "import/io/text.h"

#define JSON_PADDING 64
#define JSON_DEPTH_MAX 1000
#define JSON_PIECE_MAX (64 << 20) /* bytes in one string, number or event */
#define JSON_TOO_DEEP "JSON is nested deeper than the limit of 1,000 levels"
#define JSON_TOO_LONG "an event or a string is longer than the limit of 64 MiB"

typedef enum Repair {
    REPAIR_TRAILING_COMMA,
    REPAIR_NON_FINITE,
    REPAIR_RAW_QUOTE,
    REPAIR_BAD_ESCAPE,
    REPAIR_CONTROL,
    REPAIR_BAD_UTF8,
    REPAIR_DECIMAL_COMMA,
    REPAIR_BARE_WORD,
    REPAIR_BROKEN_KEY,
    REPAIR_STRAY_COMMA,
    REPAIR_BAD_METADATA,
    REPAIR_BAD_TIME,
    REPAIR_BAD_EVENT,
    REPAIRS
} Repair;

typedef struct RepairLog {
    bool any;
    uint32_t counts[REPAIRS];
    const char *first[REPAIRS];
} RepairLog;

/* What is known to come after the text: nothing yet, the `{` of an event, or the file's end. */
typedef enum Sequel { SEQUEL_UNKNOWN, SEQUEL_EVENT, SEQUEL_NONE } Sequel;

typedef struct Scanner {
    const char *end;
    Sequel sequel;
    const char *fault; /* reads well before " at byte N" */
    const char *fault_at;
    /* A string with no end was taken to end here. A later fault shows that it was cut off. */
    const char *guessed_close;
    const char *next_event; /* the last one that a search after damage found, or the end */
    bool out_of_memory;
    RepairLog repairs;
    Arena arena; /* decoded strings */
} Scanner;

typedef enum ValueType {
    VALUE_ABSENT,
    VALUE_STRING,
    VALUE_NUMBER,
    VALUE_WORD,
    VALUE_NEST
} ValueType;

/* A value as it is written; a string without its quotes. */
typedef struct Value {
    const char *bytes;
    uint32_t length;
    uint8_t type;   /* a ValueType */
    bool escaped;   /* a string that json_text has to decode */
    uint8_t digits; /* before the point, in a number that has no sign or exponent; else 0 */
} Value;

/* Where the passing over of a value stands. It can go on in other text, from `resume`. */
typedef struct Skipper {
    const char *resume;
    unsigned depth, outer_depth, expect;
    char closers[JSON_DEPTH_MAX];
} Skipper;

const char *json_fail(Scanner *scanner, const char *at, const char *fault);
void json_repair(Scanner *scanner, Repair repair, const char *at);

/* Whether the fault is only that the text stopped, so that more of it may mend the fault. */
static inline bool json_starved(const Scanner *scanner) {
    return scanner->fault_at >= scanner->end;
}

static inline bool json_at_limit(const Scanner *scanner) {
    return !strcmp(scanner->fault, JSON_TOO_DEEP) || !strcmp(scanner->fault, JSON_TOO_LONG);
}

/* `outer_depth` counts the arrays and objects around the value. */
void json_skip_start(Skipper *skipper, unsigned outer_depth);
const char *json_skip(Scanner *scanner, Skipper *skipper, const char *at);

/* Reads from after an object's `{` (`first`) or a member's value, through the next key and its
 * colon. At the object's end it reads the `}`, and the key is absent. */
const char *json_key(Scanner *scanner, const char *at, bool first, Value *key);

/* For json_value, which is quicker. */
const char *json_any_value(Scanner *scanner, const char *at, unsigned outer_depth, Value *value);
/* Takes the text between `at` and the quote at `close` as a string, whatever it holds. */
const char *json_string_until(Scanner *scanner, const char *at, const char *close, Value *value);

/* A string with its escapes undone, or any other value as it is written. It lasts as long as the
 * text and the scanner's arena. */
Text json_decode(Scanner *scanner, const Value *value);

ALWAYS_INLINE Text json_text(Scanner *scanner, const Value *value) {
    return UNLIKELY(value->escaped) ? json_decode(scanner, value)
                                    : (Text){value->bytes, value->length};
}

ALWAYS_INLINE bool json_is_blank(char byte) {
    return (uint8_t)byte <= ' ' && (UINT64_C(0x100002600) >> byte & 1);
}

ALWAYS_INLINE const char *json_blanks(const char *at) {
    while (json_is_blank(*at)) {
        Lanes bytes = lanes_load(at);
        uint64_t other =
            LANES_FULL ^
            lanes_bits(lanes_or(lanes_or(lanes_is(bytes, ' '), lanes_is(bytes, '\n')),
                                lanes_or(lanes_is(bytes, '\t'), lanes_is(bytes, '\r'))));
        if (other)
            return at + lanes_first(other);
        at += LANES;
    }
    return at;
}

/* The last byte before `at` that is no white space, or else `from`. */
static inline const char *json_last_before(const char *from, const char *at) {
    while (--at > from && json_is_blank(*at))
        ;
    return at;
}

/* The next quote, backslash, control character or byte that is not ASCII. */
ALWAYS_INLINE const char *json_plain_run(const char *at) {
    for (;; at += LANES) {
        Lanes bytes = lanes_load(at);
        uint64_t stops = lanes_bits(lanes_or(lanes_or(lanes_is(bytes, '"'), lanes_is(bytes, '\\')),
                                             lanes_below(bytes, ' ')));
        if (stops)
            return at + lanes_first(stops);
    }
}

/* The digits at a position, up to LANES. */
ALWAYS_INLINE size_t json_digit_run(const char *at) {
    Lanes shifted = lanes_less(lanes_load(at), lanes_all((char)('0' + 128)));
    uint64_t other = LANES_FULL ^ lanes_bits(lanes_below(shifted, INT8_MIN + 10));
    return LANE_BITS == 1 || other ? lanes_first(other | (LANES_FULL + 1)) : LANES;
}

/* Reads any value, after any white space. A number at the very end of the text may be half of one,
 * so the caller goes on to what follows before it trusts the value. */
ALWAYS_INLINE const char *json_value(Scanner *scanner, const char *at, unsigned outer_depth,
                                     Value *value) {
    if (*at == '"') {
        const char *close = json_plain_run(at + 1);
        if (LIKELY(*close == '"')) {
            *value = (Value){at + 1, (uint32_t)(close - at - 1), VALUE_STRING, false, 0};
            return close + 1;
        }
    } else {
        size_t digits = json_digit_run(at);
        const char *after = at + digits;
        if (*after == '.')
            after += 1 + json_digit_run(after + 1);
        /* What may follow a whole number is below '-' or above 'e'. */
        bool ends = (uint8_t)(*after - '-') > 'e' - '-' || *after == ']';
        if (LIKELY(digits && ends && after[-1] != '.' && (*at != '0' || digits == 1))) {
            *value = (Value){at, (uint32_t)(after - at), VALUE_NUMBER, false, (uint8_t)digits};
            return after;
        }
    }
    return json_any_value(scanner, at, outer_depth, value);
}

size_t json_count_lines(const char *at, const char *end);

#endif

/* JSON's grammar: numbers, words, and arrays and objects of any depth without recursion. */
#include "import/json/json.h"

#include "import/json/json_string.h"

enum { EXPECT_VALUE, EXPECT_FIRST, EXPECT_ITEM, EXPECT_COLON, EXPECT_SEPARATOR };

const char *json_fail(Scanner *scanner, const char *at, const char *fault) {
    scanner->fault = fault;
    scanner->fault_at = scanner->guessed_close && at > scanner->guessed_close ? scanner->end : at;
    return NULL;
}

void json_repair(Scanner *scanner, Repair repair, const char *at) {
    scanner->repairs.any = true;
    if (!scanner->repairs.counts[repair]++)
        scanner->repairs.first[repair] = at;
}

static const char *digits_read(Scanner *scanner, const char *at) {
    if (!is_digit(*at))
        return json_fail(scanner, at, "a number lacks a digit");
    while (is_digit(*at))
        at++;
    return at;
}

static const char *number_read(Scanner *scanner, const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : digits_read(scanner, at);
    if (at && *at == '.')
        at = digits_read(scanner, at + 1);
    if (at && lower_case(*at) == 'e')
        at = digits_read(scanner, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *word_read(Scanner *scanner, const char *at) {
    /* The last is how Microsoft's C library prints the result of 0.0 / 0.0. */
    static const char *const non_finite[] = {"inf", "infinity", "nan", "nan(ind)"};
    const char *letters = at + (*at == '-' || *at == '+'), *after = letters;
    while (after - letters < 10 && (*after == '(' || *after == ')' ||
                                    (lower_case(*after) >= 'a' && lower_case(*after) <= 'z')))
        after++;
    Text word = {at, (size_t)(after - at)};
    if (after >= scanner->end)
        return json_fail(scanner, after, "a word has no end");
    if (text_is(word, "true") || text_is(word, "false") || text_is(word, "null"))
        return after;
    for (size_t i = 0; i < COUNT_OF(non_finite); i++) {
        if (text_is_like((Text){letters, (size_t)(after - letters)}, non_finite[i])) {
            json_repair(scanner, REPAIR_NON_FINITE, at);
            return after;
        }
    }
    return json_fail(scanner, at, "expected a JSON value");
}

static const char *scalar_read(Scanner *scanner, const char *at, Value *value) {
    if (*at == '"')
        return json_string(scanner, at, value);
    bool number = is_digit(at[*at == '-']);
    const char *after = number ? number_read(scanner, at) : word_read(scanner, at);
    if (after)
        *value = (Value){at, (uint32_t)(after - at), number ? VALUE_NUMBER : VALUE_WORD, false, 0};
    return after;
}

void json_skip_start(Skipper *skipper, unsigned outer_depth) {
    skipper->depth = 0;
    skipper->outer_depth = outer_depth;
    skipper->expect = EXPECT_VALUE;
}

static const char *skip_value(Scanner *scanner, Skipper *skipper, const char *at) {
    if (*at == '[' || *at == '{') {
        if (skipper->outer_depth + skipper->depth >= JSON_DEPTH_MAX)
            return json_fail(scanner, at, JSON_TOO_DEEP);
        skipper->closers[skipper->depth++] = *at == '[' ? ']' : '}';
        skipper->expect = EXPECT_FIRST;
        return at + 1;
    }
    Value value;
    const char *after = json_value(scanner, at, 0, &value);
    if (after && value.type == VALUE_NUMBER && after >= scanner->end)
        return json_fail(scanner, after, "a number has no end");
    if (after)
        skipper->expect = EXPECT_SEPARATOR;
    return after;
}

static const char *skip_token(Scanner *scanner, Skipper *skipper, const char *at) {
    if (skipper->expect == EXPECT_VALUE)
        return skip_value(scanner, skipper, at);
    if (skipper->expect == EXPECT_COLON) {
        if (*at != ':')
            return json_fail(scanner, at, "expected ':'");
        skipper->expect = EXPECT_VALUE;
        return at + 1;
    }
    char closer = skipper->closers[skipper->depth - 1];
    if (*at == closer) {
        if (skipper->expect == EXPECT_ITEM)
            json_repair(scanner, REPAIR_TRAILING_COMMA, at);
        skipper->depth--;
        skipper->expect = EXPECT_SEPARATOR;
        return at + 1;
    }
    if (skipper->expect == EXPECT_SEPARATOR) {
        if (*at != ',')
            return json_fail(scanner, at,
                             closer == ']' ? "expected ',' or ']'" : "expected ',' or '}'");
        skipper->expect = EXPECT_ITEM;
        return at + 1;
    }
    if (closer == ']')
        return skip_value(scanner, skipper, at);
    Value key;
    at = *at == '"' ? json_value(scanner, at, 0, &key) : json_fail(scanner, at, "expected a key");
    if (at)
        skipper->expect = EXPECT_COLON;
    return at;
}

const char *json_skip(Scanner *scanner, Skipper *skipper, const char *at) {
    do {
        const char *token = skipper->resume = json_blanks(at);
        at = skip_token(scanner, skipper, token);
        if (at && at - token > JSON_PIECE_MAX)
            return json_fail(scanner, token, JSON_TOO_LONG);
    } while (at && (skipper->depth || skipper->expect != EXPECT_SEPARATOR));
    return at;
}

const char *json_any_value(Scanner *scanner, const char *at, unsigned outer_depth, Value *value) {
    if (json_is_blank(*at))
        return json_value(scanner, json_blanks(at), outer_depth, value);
    if (*at != '[' && *at != '{')
        return scalar_read(scanner, at, value);
    Skipper skipper;
    json_skip_start(&skipper, outer_depth);
    const char *after = json_skip(scanner, &skipper, at);
    if (after)
        *value = (Value){at, (uint32_t)(after - at), VALUE_NEST, false, 0};
    return after;
}

const char *json_key(Scanner *scanner, const char *at, bool first, Value *key) {
    at = json_blanks(at);
    if (!first && *at != '}') {
        if (*at != ',')
            return json_fail(scanner, at, "expected ',' or '}'");
        at = json_blanks(at + 1);
        if (*at == '}')
            json_repair(scanner, REPAIR_TRAILING_COMMA, at);
    }
    if (*at == '}') {
        *key = (Value){0};
        return at + 1;
    }
    at = *at == '"' ? json_value(scanner, at, 0, key) : json_fail(scanner, at, "expected a key");
    if (!at)
        return NULL;
    at = json_blanks(at);
    return *at == ':' ? json_blanks(at + 1) : json_fail(scanner, at, "expected ':'");
}

size_t json_count_lines(const char *at, const char *end) {
    size_t lines = 0;
    while (end - at >= 2 * LANES) {
        /* A lane counts to 255. */
        const char *stop = at + min_i64((end - at) / (2 * LANES), 255) * 2 * LANES;
        Lanes even = lanes_all(0), odd = even;
        for (; at < stop; at += 2 * LANES) {
            even = lanes_less(even, lanes_is(lanes_load(at), '\n'));
            odd = lanes_less(odd, lanes_is(lanes_load(at + LANES), '\n'));
        }
        lines += lanes_sum(even) + lanes_sum(odd);
    }
    for (; at < end; at++)
        lines += *at == '\n';
    return lines;
}

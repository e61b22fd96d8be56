/* Finding a string's end, noting what is wrong in it, and undoing its escapes. */
#include "import/json/json_string.h"

#include "base/utf16.h"
#include "base/utf8.h"

static bool hex_read(const char *at, uint32_t *unit) {
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        unsigned digit = (uint8_t)at[i] - (unsigned)'0', letter = ((uint8_t)at[i] | 0x20U) - 'a';
        if (digit > 9 && letter > 5)
            return false;
        *unit = *unit << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return true;
}

/* The bytes in the escape at a backslash, or 0 if it is invalid or passes `end`. */
static size_t escape_read(const char *at, const char *end, uint32_t *code) {
    static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *simple = end - at >= 2 && at[1] ? strchr(written, at[1]) : NULL;
    if (simple) {
        *code = (uint8_t)meant[simple - written];
        return 2;
    }
    if (end - at < 6 || at[1] != 'u' || !hex_read(at + 2, code))
        return 0;
    uint32_t next;
    bool pair = end - at >= 12 && at[6] == '\\' && at[7] == 'u' && hex_read(at + 8, &next) &&
                utf16_join(code, next);
    return pair ? 12 : 6;
}

const char *json_string_until(Scanner *scanner, const char *at, const char *close, Value *value) {
    const char *start = at, *first[REPAIRS] = {0}, *surrogate = NULL;
    bool escaped = false;
    while ((at = json_plain_run(at)) < close) {
        uint32_t code;
        size_t size = 0;
        Repair repair = *at == '"' ? REPAIR_RAW_QUOTE : REPAIR_CONTROL;
        if (*at == '\\') {
            repair = REPAIR_BAD_ESCAPE;
            escaped = true;
            size = escape_read(at, close, &code);
            if (size && !surrogate && utf16_is_surrogate(code))
                surrogate = at;
        } else if ((int8_t)*at <= 0) {
            repair = REPAIR_BAD_UTF8;
            size = *at ? utf8_decode(at, (size_t)(close - at), &code) : 0;
        }
        if (!size && !first[repair])
            first[repair] = at;
        at += size ? size : 1;
    }
    escaped &= !first[REPAIR_BAD_ESCAPE];
    if (escaped && !first[REPAIR_BAD_UTF8])
        first[REPAIR_BAD_UTF8] = surrogate;
    for (Repair repair = 0; repair < REPAIRS; repair++)
        if (first[repair])
            json_repair(scanner, repair, first[repair]);
    *value = (Value){start, (uint32_t)(close - start), VALUE_STRING, escaped, 0};
    return close + 1;
}

/* What follows a quote's white space and any comma. */
static const char *sequel_find(const char *at, bool *ends_value) {
    at = json_blanks(at);
    *ends_value = *at == '}' || *at == ']';
    if (*at != ',')
        return at;
    at = json_blanks(at + 1);
    *ends_value = *at == '"';
    return at;
}

/* Whether JSON may have this after a string. */
static bool follows_string(const char *at) {
    return *at == ',' || *at == ':' || *at == '}' || *at == ']';
}

/* In "C:\temp\" the last backslash hides the quote. That shows in the string's having no end, or in
 * what follows the quote that is then taken for its end. `at` is that quote, or the text's end. */
static const char *close_choose(Scanner *scanner, const char *at, const char *first_escaped) {
    if (first_escaped && follows_string(json_blanks(first_escaped + 1))) {
        const char *next = at < scanner->end ? json_blanks(at + 1) : at;
        if (next >= scanner->end && scanner->sequel != SEQUEL_NONE)
            return NULL;
        if (at >= scanner->end)
            return scanner->guessed_close = first_escaped;
        if (next < scanner->end && !follows_string(next))
            return first_escaped;
    }
    return at < scanner->end ? at : NULL;
}

const char *json_string(Scanner *scanner, const char *at, Value *value) {
    const char *start = ++at, *first_escaped = NULL;
    bool literal = false;
    while (*(at = json_plain_run(at)) != '"' && at < scanner->end) {
        uint32_t code;
        size_t size = *at == '\\' ? escape_read(at, scanner->end, &code) : 1;
        literal |= !size;
        /* Where backslashes are known to be literal, one may stand last: "C:\data\". */
        bool last = false;
        if (*at == '\\' && at[1] == '"') {
            first_escaped = first_escaped ? first_escaped : at + 1;
            if (literal && sequel_find(at + 2, &last) >= scanner->end) {
                at = scanner->end;
                break;
            }
        }
        at += size && !last ? size : 1;
    }
    const char *close = close_choose(scanner, at, first_escaped);
    return close ? json_string_until(scanner, start, close, value)
                 : json_fail(scanner, scanner->end, "a string has no end");
}

/* A name cannot hold a zero, so it gets the symbol for one. */
static uint32_t code_kept(uint32_t code) {
    return utf16_is_surrogate(code) ? 0xFFFD : code ? code : 0x2400;
}

Text json_decode(Scanner *scanner, const Value *value) {
    char *out = arena_alloc(&scanner->arena, value->length);
    if (!out) {
        scanner->out_of_memory = true;
        return (Text){"", 0};
    }
    size_t length = 0;
    for (const char *at = value->bytes, *end = at + value->length; at < end;) {
        uint32_t code;
        size_t size = *at == '\\' ? escape_read(at, end, &code) : 0;
        if (size)
            length += utf8_encode(code_kept(code), out + length);
        else
            out[length++] = *at++;
        at += size;
    }
    return (Text){out, length};
}

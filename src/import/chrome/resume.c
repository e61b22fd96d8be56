/* Quotes and brackets cannot be trusted after damage, so these go by what an event looks like. */
#include "import/chrome/resume.h"

#include "import/chrome/keys.h"
#include "import/chrome/name_end.h"

enum { KEY_BYTES_MAX = 80, LIST_ENDS_TRIED = 64 };

static bool is_quote(char byte) {
    return byte == '"' || byte == '\'';
}

static bool is_word_byte(char byte) {
    return (lower_case(byte) >= 'a' && lower_case(byte) <= 'z') || is_digit(byte) || byte == '_';
}

const char *loose_key(const char *at, const char *end, Text *key, bool *broken) {
    char open = is_quote(*at) ? *at : 0;
    const char *start = at + !!open, *stop = start;
    const char *limit = end - start > KEY_BYTES_MAX ? start + KEY_BYTES_MAX : end;
    /* A key with both of its quotes may hold anything. */
    const char *close = open && start < limit ? memchr(start, open, (size_t)(limit - start)) : NULL;
    if (close && *json_blanks(close + 1) == ':') {
        *key = (Text){start, (size_t)(close - start)};
        *broken = open != '"';
        return json_blanks(json_blanks(close + 1) + 1);
    }
    while (stop < limit && (is_word_byte(*stop) || (*stop == ' ' && stop > start)))
        stop++;
    const char *colon = json_blanks(stop + is_quote(*stop));
    while (stop > start && stop[-1] == ' ')
        stop--;
    if (stop == start || is_digit(*start) || colon >= end || *colon != ':')
        return NULL;
    *key = (Text){start, (size_t)(stop - start)};
    *broken = true;
    return json_blanks(colon + 1);
}

/* An object after `:` or `[` is a value. One after anything else but `,`, `}` or a zero byte counts
 * only at the start of a line, where it follows an event that was cut short. */
static bool may_start_event(const char *from, const char *open) {
    const char *before = json_last_before(from, open);
    if (*before == ',' || *before == '}' || !*before)
        return true;
    return *before != ':' && *before != '[' && memchr(before, '\n', (size_t)(open - before));
}

static bool starts_event(Lookahead *ahead, const char *open) {
    Object object = object_judge(ahead, open);
    Text key;
    bool broken;
    if (object != OBJECT_UNCLEAR)
        return object == OBJECT_EVENT;
    ahead->unsure |=
        ahead->scanner.sequel != SEQUEL_NONE && ahead->scanner.end - open < 2 * KEY_BYTES_MAX;
    return loose_key(json_blanks(open + 1), ahead->scanner.end, &key, &broken) &&
           key_is_defined(key);
}

const char *next_event_find(Scanner *scanner, const char *at) {
    /* Without this, a long list of damaged objects that are no events would take quadratic time. */
    if (scanner->next_event && scanner->next_event > at)
        return scanner->next_event;
    Lookahead ahead = {.scanner = {.end = scanner->end, .sequel = scanner->sequel}};
    const char *open = at;
    while ((open = memchr(open + 1, '{', (size_t)(scanner->end - open - 1))) &&
           !(may_start_event(at, open) && starts_event(&ahead, open)) && !ahead.unsure)
        ;
    arena_free(&ahead.scanner.arena);
    if (ahead.unsure || (!open && scanner->sequel != SEQUEL_NONE))
        return NULL;
    return scanner->next_event = open ? open : scanner->end;
}

/* Whether the rest of the outermost object, or of several, follows. */
static bool object_rest_follows(const Scanner *scanner, const char *at) {
    Scanner ahead = {.end = scanner->end, .sequel = SEQUEL_NONE};
    Value key = {.type = VALUE_STRING}, value;
    while (at && key.type && (at = json_key(&ahead, at, false, &key)))
        at = key.type ? json_value(&ahead, at, 1, &value) : json_blanks(at);
    while (at && *at == '}')
        at = json_blanks(at + 1);
    return at && at >= scanner->end;
}

const char *list_end_find(const Scanner *scanner, const char *at, bool is_array) {
    const char *last = json_last_before(at, scanner->end), *close = at;
    if (is_array)
        return last > at && *last == ']' ? last : NULL;
    for (int tries = 0; tries < LIST_ENDS_TRIED &&
                        (close = memchr(close + 1, ']', (size_t)(scanner->end - close - 1)));
         tries++)
        if (object_rest_follows(scanner, close + 1))
            return close;
    return NULL;
}

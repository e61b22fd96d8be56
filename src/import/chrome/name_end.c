/* What may follow a name: a key of the format, or the end of its object and then an event. */
#include "import/chrome/name_end.h"

#include "import/chrome/keys.h"

static bool text_ran_out(Lookahead *ahead) {
    bool starved = json_starved(&ahead->scanner);
    ahead->unsure |= starved && ahead->scanner.sequel != SEQUEL_NONE;
    return starved;
}

/* Whether a comma is followed by the object's end or by a key. Arguments may have any key. */
static bool member_follows(Lookahead *ahead, const char *comma, bool in_arguments) {
    Value key;
    if (!json_key(&ahead->scanner, comma, false, &key)) {
        text_ran_out(ahead);
        return false;
    }
    return in_arguments || key_is_defined(json_text(&ahead->scanner, &key));
}

/* An event has a phase or a time. If damage or a nested value hides them, its first key tells. */
Object object_judge(Lookahead *ahead, const char *open) {
    Scanner *scanner = &ahead->scanner;
    const char *at = open + 1;
    Object hidden = OBJECT_UNCLEAR;
    Value key, value;
    for (bool first = true; at && (at = json_key(scanner, at, first, &key)); first = false) {
        if (!key.type)
            return first ? OBJECT_UNCLEAR : OBJECT_OTHER;
        Text text = json_text(scanner, &key);
        Field field = key_field(text, false);
        if (field == FIELD_PHASE || field == FIELD_START)
            return OBJECT_EVENT;
        hidden = first && key_is_defined(text) ? OBJECT_EVENT : hidden;
        if (*at == '{' || *at == '[')
            return hidden;
        at = json_value(scanner, at, 0, &value);
    }
    return text_ran_out(ahead) ? OBJECT_UNCLEAR : hidden;
}

/* What comes after the `}` at `at`, were that an event's. */
static Object object_after(Lookahead *ahead, const char *at) {
    at = json_blanks(at + 1);
    while (*at == ',')
        at = json_blanks(at + 1);
    ahead->unsure |= at >= ahead->scanner.end && ahead->scanner.sequel != SEQUEL_NONE;
    if (*at == ']' || at >= ahead->scanner.end)
        return OBJECT_UNCLEAR;
    return *at == '{' ? object_judge(ahead, at) : OBJECT_OTHER;
}

bool quote_may_close(Lookahead *ahead, const char *quote, bool in_arguments) {
    const char *at = json_blanks(quote + 1);
    if (*at == ',' && *json_blanks(at + 1) != '}')
        return member_follows(ahead, at, in_arguments);
    at = *at == ',' ? json_blanks(at + 1) : at;
    if (*at != '}')
        return false;
    if (!in_arguments)
        return object_after(ahead, at) != OBJECT_OTHER;
    at = json_blanks(at + 1);
    return *at == ',' || *at == '}' || at >= ahead->scanner.end;
}

const char *name_close_next(Lookahead *ahead, const char *at, bool in_arguments) {
    for (; at < ahead->scanner.end; at++) {
        if (*at == '"' && quote_may_close(ahead, at, in_arguments))
            return at;
        if (*at == '}' && object_after(ahead, at) == OBJECT_EVENT)
            return NULL;
    }
    return ahead->scanner.end;
}

bool text_ends_whole(const char *from, const char *end, bool is_array) {
    const char *last = json_last_before(from, end);
    if (*last != (is_array ? ']' : '}'))
        return false;
    /* The list's end, which in an object other members may follow. */
    for (const char *at = last; at > from && (!is_array || at == last); at--)
        if (*at == ']' &&
            (*json_last_before(from, at) == '}' || *json_last_before(from, at) == ','))
            return true;
    return false;
}

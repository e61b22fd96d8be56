/* Rounding for prose, and building sentences in an explanation's arena. */
#include "analyse/findings/phrase.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static NumberText three_digits(int64_t value, int64_t base, const char *const units[4]) {
    int unit = 0;
    int64_t size = 1;
    for (; unit < 3 && value / size >= base; unit++)
        size *= base;
    unsigned decimals = !unit || value / size >= 100 ? 0 : value / size >= 10 ? 1 : 2;
    Int128 scale = decimals == 2 ? 100 : decimals ? 10 : 1;
    return decimal_fixed(divide_rounded(value * scale, size), decimals, units[unit]);
}

NumberText phrase_time(int64_t time_ns) {
    return three_digits(time_ns, 1000, (const char *const[]){" ns", " us", " ms", " s"});
}

NumberText phrase_bytes(int64_t bytes) {
    return three_digits(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB"});
}

NumberText phrase_share(int64_t part, int64_t whole) {
    return decimal_fixed(whole > 0 ? divide_rounded((Int128)part * 100, whole) : 0, 0, "%");
}

const char *phrase(Explanation *explanation, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = arena_text(&explanation->arena, text, strlen(text));
    explanation->failed |= !kept;
    return kept ? kept : "";
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* Long names are those of C++ templates. They lose their parameters, and then their middle. */
const char *phrase_name(Explanation *explanation, const Names *names, NameId name) {
    const char *text = names_text(names, name);
    size_t length = strlen(text), head = NAME_BYTES / 2, tail = NAME_BYTES / 3;
    if (length <= NAME_BYTES)
        return text;
    size_t end = length;
    for (int depth = 0; text[length - 1] == ')' && end && (depth || end == length); end--)
        depth += (text[end - 1] == ')') - (text[end - 1] == '(');
    length = end > tail ? end : length;
    if (strncmp(text, "void ", strlen("void ")) == 0) {
        text += strlen("void ");
        length -= strlen("void ");
    }
    if (length <= NAME_BYTES)
        return phrase(explanation, "%.*s", (int)length, text);
    while (continues_character(text[head]))
        head--;
    while (continues_character(text[length - tail]))
        tail--;
    return phrase(explanation, "%.*s...%.*s", (int)head, text, (int)tail, text + length - tail);
}

const char *phrase_top(Explanation *explanation, const NameTime top[TOP_NAMES], int64_t whole_ns) {
    const char *list = "";
    int count = 1;
    while (count < TOP_NAMES && top[count].time_ns > whole_ns / 100)
        count++;
    for (int at = 0; at < count; at++)
        list = phrase(explanation, "%s%s%s (%s)", list,
                      !at              ? ""
                      : at + 1 < count ? ", "
                                       : " and ",
                      phrase_name(explanation, &explanation->facts.names, top[at].name),
                      phrase_share(top[at].time_ns, whole_ns).text);
    return list;
}

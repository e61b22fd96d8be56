/* One scan over a text's characters, and each format's rule for replacing them. */
#include "write/escape.h"

#include <string.h>

#include "base/utf8.h"

typedef struct Replacement {
    char text[16];
} Replacement;

/* True if the character at `at` must be written as the replacement. */
typedef bool Rule(uint32_t code, const char *at, Replacement *replacement);

static bool replace_with(Replacement *replacement, const char *text) {
    snprintf(replacement->text, sizeof replacement->text, "%s", text);
    return true;
}

static bool visible_rule(uint32_t code, const char *at, Replacement *replacement) {
    (void)at;
    if (!unicode_is_invisible(code))
        return false;
    if (code == '\n' || code == '\r' || code == '\t')
        return replace_with(replacement, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    snprintf(replacement->text, sizeof replacement->text, code < 0x80 ? "\\x%02x" : "\\u%04x",
             code);
    return true;
}

/* XML has no way at all to hold most control characters. */
static bool xml_rule(uint32_t code, const char *at, Replacement *replacement) {
    if (code == '&' || code == '<' || code == '>')
        return replace_with(replacement, code == '&' ? "&amp;" : code == '<' ? "&lt;" : "&gt;");
    if (code >= 0x80 || !strchr("\"'\t\n\r", (int)code))
        return visible_rule(code, at, replacement);
    snprintf(replacement->text, sizeof replacement->text, "&#%u;", code);
    return true;
}

static bool csv_rule(uint32_t code, const char *at, Replacement *replacement) {
    return code == '"' ? replace_with(replacement, "\"\"") : visible_rule(code, at, replacement);
}

/* Tags are written as entities, which every dialect of Markdown honours. */
static bool markdown_rule(uint32_t code, const char *at, Replacement *replacement) {
    if (code == '&' || code == '<' || code == '>')
        return xml_rule(code, at, replacement);
    if (code >= 0x80 || !strchr("\\`*_[]|~$", (int)code))
        return visible_rule(code, at, replacement);
    *replacement = (Replacement){{'\\', (char)code}};
    return true;
}

static bool folded_rule(uint32_t code, const char *at, Replacement *replacement) {
    if (code == ' ' && !at[1 + strspn(at + 1, "0123456789.")])
        return replace_with(replacement, "\\x20");
    return code == ';' ? replace_with(replacement, "\\x3b") : visible_rule(code, at, replacement);
}

/* The bytes before the next replacement. *replaced_bytes is 0 if the text ends first. */
ALWAYS_INLINE size_t plain_run(const char *text, size_t length, Rule *rule,
                               Replacement *replacement, size_t *replaced_bytes) {
    for (size_t at = 0; at < length;) {
        uint32_t code = (unsigned char)text[at];
        size_t size = code < 0x80 ? 1 : utf8_decode(text + at, length - at, &code);
        if (size ? rule(code, text + at, replacement) : replace_with(replacement, "\xEF\xBF\xBD")) {
            *replaced_bytes = size ? size : 1;
            return at;
        }
        at += size;
    }
    *replaced_bytes = 0;
    return length;
}

ALWAYS_INLINE void put_escaped(FILE *out, const char *text, Rule *rule) {
    for (size_t left = strlen(text); left;) {
        Replacement replacement;
        size_t replaced, plain = plain_run(text, left, rule, &replacement, &replaced);
        fwrite(text, 1, plain, out);
        if (replaced)
            fputs(replacement.text, out);
        text += plain + replaced;
        left -= plain + replaced;
    }
}

void put_xml_text(FILE *out, const char *text) {
    put_escaped(out, text, xml_rule);
}

void put_csv_field(FILE *out, const char *text) {
    char first = text[strspn(text, " ")];
    /* Spreadsheets in some countries split at semicolons. */
    bool formula = first && strchr("=+-@", first), quoted = formula || strpbrk(text, ",;\"");
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    put_escaped(out, text, csv_rule);
    fputs(quoted ? "\"" : "", out);
}

void put_markdown_text(FILE *out, const char *text) {
    put_escaped(out, text, markdown_rule);
}

void put_visible(FILE *out, const char *text) {
    put_escaped(out, text, visible_rule);
}

void put_folded_frame(FILE *out, const char *text) {
    put_escaped(out, text, folded_rule);
}

const char *text_visible(Arena *arena, const char *text) {
    Replacement replacement;
    size_t replaced, left = strlen(text);
    if (plain_run(text, left, visible_rule, &replacement, &replaced) == left)
        return text;
    char *visible = arena_alloc(arena, 4 * left + 1); /* the most that one byte becomes is \x1b */
    for (char *to = visible; to && left;) {
        size_t plain = plain_run(text, left, visible_rule, &replacement, &replaced);
        to = mempcpy(to, text, plain);
        if (replaced)
            to = stpcpy(to, replacement.text);
        text += plain + replaced;
        left -= plain + replaced;
    }
    return visible;
}

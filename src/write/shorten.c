/* A long name first loses its C++ noise. If it is still too long it keeps its head and, where
 * another name has that head too, the piece at which the two part. A number is the last resort. */
#include "write/shorten.h"

#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/os/terminal.h"
#include "base/utf8.h"

enum { DOTS = 3 };

/* The bytes of the longest start that fits. *cells is the room, and then what was used of it. */
static size_t fitting_bytes(const char *text, size_t *cells) {
    size_t at = 0, used = 0;
    while (text[at]) {
        uint32_t code = (unsigned char)text[at];
        size_t size = code < 0x80 ? 1 : utf8_decode(text + at, strnlen(text + at, 4), &code);
        size_t width = code < 0x80 ? 1 : terminal_cells(code);
        if (used + width > *cells)
            break;
        used += width;
        at += size ? size : 1;
    }
    *cells = used;
    return at;
}

size_t text_cells(const char *text) {
    size_t cells = SIZE_MAX;
    fitting_bytes(text, &cells);
    return cells;
}

size_t text_line_bytes(const char *text, size_t cells) {
    size_t most = fitting_bytes(text, &cells), at = most;
    if (!text[most])
        return most;
    while (at && text[at] != ' ')
        at--;
    return at ? at : most;
}

static bool fits(const char *text, size_t cells) {
    return !text[fitting_bytes(text, &cells)];
}

static bool is_word_byte(char byte) {
    return (byte & 0x80) || byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* The length of a lower-case namespace at the start of the text, with its "::"; or 0. */
static size_t namespace_bytes(const char *text, size_t word_bytes) {
    static const char anonymous[] = "(anonymous namespace)::";
    if (strncmp(text, anonymous, sizeof anonymous - 1) == 0)
        return sizeof anonymous - 1;
    return *text >= 'a' && *text <= 'z' && strncmp(text + word_bytes, "::", 2) == 0 ? word_bytes + 2
                                                                                    : 0;
}

/* Drops "void " and, from templates and qualified functions, the lower-case namespaces that start a
 * name. One in the middle stays: YAML::detail::node must not become YAML::node. */
static const char *without_noise(Arena *arena, const char *text, bool *lost_namespace) {
    if (!strpbrk(text, "<("))
        return text;
    text += strncmp(text, "void ", 5) == 0 ? 5 : 0;
    char *plain = arena_text(arena, text, strlen(text)), *to = plain;
    while (plain && *text) {
        size_t word = 0;
        while (is_word_byte(text[word]))
            word++;
        size_t dropped = to > plain && to[-1] == ':' ? 0 : namespace_bytes(text, word);
        *lost_namespace |= dropped > 0;
        if (!dropped)
            to = mempcpy(to, text, word ? word : 1);
        text += dropped ? dropped : word ? word : 1;
    }
    if (plain)
        *to = 0;
    return plain;
}

typedef struct LongText {
    FittedText *label;
    const char *plain;
    size_t shared_bytes; /* the most that it shares with the start of a different name */
    bool lost_namespace;
} LongText;

static int plain_compare(const void *left, const void *right) {
    const LongText *a = left, *b = right;
    int order = strcmp(a->plain, b->plain);
    return order ? order : strcmp(a->label->text, b->label->text);
}

/* In sorted order, the name that shares most with another is next to it. */
static void find_shared(LongText *longs, size_t count) {
    for (size_t first = 0, end = 0, before = 0; first < count; first = end) {
        const char *plain = longs[first].plain;
        while (end < count && strcmp(longs[end].plain, plain) == 0)
            end++;
        size_t after = 0;
        while (end < count && plain[after] && plain[after] == longs[end].plain[after])
            after++;
        for (size_t at = first; at < end; at++)
            longs[at].shared_bytes = max_u64(before, after);
        before = after;
    }
}

/* Where to resume so that the byte at `shared` shows: at its word, unless that starts far back. */
static const char *parting_piece(const char *plain, size_t shared_bytes, size_t cells) {
    size_t from = shared_bytes;
    if (!plain[from])
        from -= min_u64(from, cells);
    while (from && is_word_byte(plain[from - 1]) && shared_bytes - from < cells / 2)
        from--;
    while (from && (plain[from] & 0xC0) == 0x80)
        from--;
    return plain + from;
}

static const char *cut(Arena *arena, const LongText *name, size_t room) {
    const char *plain = name->plain;
    size_t cells = room > DOTS ? room - DOTS : 0, head = fitting_bytes(plain, &cells);
    if (!name->lost_namespace && fits(plain, room))
        return plain;
    if (!plain[head]) /* without dots, a::f(int) would pass for f(int) */
        return arena_printf(arena, "...%s", plain);
    if (name->shared_bytes < head || room < 4 * (size_t)DOTS)
        return arena_printf(arena, "%.*s...", (int)head, plain);
    size_t head_cells = (room - DOTS) * 2 / 5;
    head = fitting_bytes(plain, &head_cells);
    size_t left = room - DOTS - head_cells;
    const char *piece = parting_piece(plain, name->shared_bytes, left);
    piece = piece < plain + head ? plain + head : piece;
    if (fits(piece, left)) { /* the room left over goes to the head */
        head_cells = room - DOTS - text_cells(piece);
        return arena_printf(arena, "%.*s...%s", (int)fitting_bytes(plain, &head_cells), plain,
                            piece);
    }
    left -= DOTS;
    return arena_printf(arena, "%.*s...%.*s...", (int)head, plain, (int)fitting_bytes(piece, &left),
                        piece);
}

/* The texts that are shown, and by their ids the whole name that each stands for. */
typedef struct Shown {
    Names texts;
    const char **wholes;
    size_t last_number;
} Shown;

/* 1 if the text is now this name's, 0 if it is another's, -1 when memory runs out. */
static int claim(Shown *shown, const char *text, const char *whole) {
    NameId id = text ? names_intern_text(&shown->texts, text) : NAME_NONE;
    if (id == NAME_NONE)
        return -1;
    if (!shown->wholes[id])
        shown->wholes[id] = whole;
    return strcmp(shown->wholes[id], whole) == 0;
}

static bool shorten_all(Shown *shown, const LongText *longs, size_t count, Arena *arena) {
    const char *previous = NULL;
    for (size_t at = 0, number = 0; at < count; at++) {
        FittedText *label = longs[at].label;
        if (!previous || strcmp(previous, label->text) != 0)
            number = 0;
        const char *text = cut(arena, &longs[at], label->room_cells);
        int claimed;
        for (bool fresh = !number; !(claimed = claim(shown, text, label->text)); fresh = true) {
            number = fresh ? ++shown->last_number : number;
            char suffix[24];
            size_t suffix_cells = (size_t)snprintf(suffix, sizeof suffix, "#%zu", number);
            text = cut(arena, &longs[at],
                       label->room_cells - min_u64(suffix_cells, label->room_cells));
            text = text ? arena_printf(arena, "%s%s", text, suffix) : NULL;
        }
        if (claimed < 0)
            return false;
        previous = label->text;
        label->text = text;
    }
    return true;
}

bool texts_shorten(FittedText *labels, size_t count, Arena *arena) {
    LongText *longs = calloc(count + 1, sizeof *longs);
    Shown shown = {.wholes = calloc(count + 1, sizeof *shown.wholes)};
    size_t long_count = 0;
    bool ok = longs && shown.wholes;
    for (size_t at = 0; ok && at < count; at++) {
        if (fits(labels[at].text, labels[at].room_cells)) {
            ok = claim(&shown, labels[at].text, labels[at].text) >= 0;
        } else {
            LongText *name = &longs[long_count++];
            name->label = &labels[at];
            name->plain = without_noise(arena, labels[at].text, &name->lost_namespace);
            ok = name->plain != NULL;
        }
    }
    if (ok) {
        qsort(longs, long_count, sizeof *longs, plain_compare);
        find_shared(longs, long_count);
        ok = shorten_all(&shown, longs, long_count, arena);
    }
    names_free(&shown.texts);
    free(shown.wholes);
    free(longs);
    return ok;
}

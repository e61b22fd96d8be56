/* Each piece between stars is taken at its first place. */
#include "base/pattern.h"

#include <string.h>

static int fold_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool piece_starts(const char *piece, size_t length, const char *text) {
    size_t same = 0;
    while (same < length && fold_case(text[same]) == fold_case(piece[same]))
        same++;
    return same == length;
}

/* The text after the piece's first occurrence, or NULL. */
static const char *after_piece(const char *piece, size_t length, const char *text, bool at_start,
                               bool at_end) {
    for (;; text++) {
        if (piece_starts(piece, length, text) && (!at_end || !text[length]))
            return text + length;
        if (at_start || !*text)
            return NULL;
    }
}

bool pattern_occurs(const char *pattern, const char *text) {
    bool first = true;
    for (const char *rest = text;; pattern++) {
        bool at_start = first && *pattern == '^';
        pattern += at_start;
        size_t length = strcspn(pattern, "*|");
        bool last = pattern[length] != '*', at_end = last && length && pattern[length - 1] == '$';
        rest = rest ? after_piece(pattern, length - at_end, rest, at_start, at_end) : NULL;
        pattern += length;
        first = last;
        if (!last)
            continue;
        if (rest || !*pattern)
            return rest != NULL;
        rest = text;
    }
}

/* Unanchored matching: each piece between stars is taken at its first place. */
#include "base/pattern.h"

#include <string.h>

static int fold_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

/* The text after the piece's first occurrence, or NULL. */
static const char *after_piece(const char *piece, size_t length, const char *text) {
    for (;; text++) {
        size_t same = 0;
        while (same < length && fold_case(text[same]) == fold_case(piece[same]))
            same++;
        if (same == length)
            return text + length;
        if (!text[same])
            return NULL;
    }
}

bool pattern_occurs(const char *pattern, const char *text) {
    for (const char *rest = text;; pattern++) {
        size_t length = strcspn(pattern, "*|");
        rest = rest ? after_piece(pattern, length, rest) : NULL;
        pattern += length;
        if (*pattern == '*')
            continue;
        if (rest || !*pattern)
            return rest != NULL;
        rest = text;
    }
}

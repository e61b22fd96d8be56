/* Decoding and mending UTF-8. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/util.h"

/* Bytes in the character that starts `text`, or 0 if no valid one does. `length` is at least 1. */
size_t utf8_decode(const char *text, size_t length, uint32_t *code_point);

/* The characters in a valid text. */
size_t utf8_count(const char *text);

/* True if the text is UTF-8 and holds no zero byte. */
bool utf8_is_clean(const char *text, size_t length);

/* Copies the text with U+FFFD for each byte that is zero or not UTF-8, and gives the new length.
 * `out` has room for 3 * length bytes, and is not terminated. */
size_t utf8_mend(const char *text, size_t length, char *out);

/* True for control characters, line separators, and the marks that change the direction of text. */
static inline bool unicode_is_invisible(uint32_t code) {
    if (code < 0xA0)
        return code < 0x20 || code >= 0x7F;
    return code == 0x061C || code == 0x200E || code == 0x200F ||
           (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x206F) ||
           code == 0xFFFE || code == 0xFFFF;
}

#endif

/* UTF-8 as RFC 3629 defines it: no overlong forms, no surrogates, nothing past U+10FFFF. */
#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const char *text, size_t length, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || size > length)
        return 0;
    uint32_t value = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[size] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return size;
}

size_t utf8_count(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static size_t clean_prefix(const char *text, size_t length) {
    size_t at = 0, size;
    uint32_t code_point;
    while (at < length && text[at] && (size = utf8_decode(text + at, length - at, &code_point)))
        at += size;
    return at;
}

bool utf8_is_clean(const char *text, size_t length) {
    return clean_prefix(text, length) == length;
}

size_t utf8_mend(const char *text, size_t length, char *out) {
    static const unsigned char replacement[] = {0xEF, 0xBF, 0xBD};
    size_t written = 0;
    for (size_t at = 0; at < length; at++) {
        size_t good = clean_prefix(text + at, length - at);
        memcpy(out + written, text + at, good);
        written += good;
        at += good;
        if (at < length) {
            memcpy(out + written, replacement, sizeof replacement);
            written += sizeof replacement;
        }
    }
    return written;
}

/* UTF-16 surrogates, and writing a code point as UTF-8. */
#ifndef BASE_UTF16_H
#define BASE_UTF16_H

#include "base/util.h"

static inline bool utf16_is_surrogate(uint32_t unit) {
    return unit >= 0xD800 && unit <= 0xDFFF;
}

/* If `*unit` and `next` are a pair, replaces the first with their code point. */
static inline bool utf16_join(uint32_t *unit, uint32_t next) {
    if (*unit >> 10 != 0xD800 >> 10 || next >> 10 != 0xDC00 >> 10)
        return false;
    *unit = 0x10000 + ((*unit & 0x3FF) << 10 | (next & 0x3FF));
    return true;
}

/* Writes 1 to 4 bytes, and gives their count. */
static inline size_t utf8_encode(uint32_t code_point, char *out) {
    static const uint8_t first[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(first[size] | code_point);
    return size;
}

#endif

/* A piece of text that somebody else owns. It need not end in a zero byte. */
#ifndef IMPORT_IO_TEXT_H
#define IMPORT_IO_TEXT_H

#include <string.h>

#include "base/util.h"

typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

#define TEXT_EMPTY ((Text){"", 0})

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

/* Most names are 8 to 32 bytes long, and comparing those as words is faster than calling memcmp. */
ALWAYS_INLINE bool texts_are_equal(Text a, Text b) {
    size_t length = a.length;
    if (length != b.length || !length)
        return length == b.length;
    if (length >= 8 && length <= 16)
        return !memcmp(a.bytes, b.bytes, 8) &&
               !memcmp(a.bytes + length - 8, b.bytes + length - 8, 8);
    if (length > 16 && length <= 32)
        return !memcmp(a.bytes, b.bytes, 16) &&
               !memcmp(a.bytes + length - 16, b.bytes + length - 16, 16);
    return !memcmp(a.bytes, b.bytes, length);
}

static inline bool text_is(Text text, const char *word) {
    return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

static inline bool text_starts_with(Text text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

static inline bool text_holds(Text text, const char *part) {
    return memmem(text.bytes, text.length, part, strlen(part));
}

/* The text without its first `count` bytes, which it must have. */
static inline Text text_after(Text text, size_t count) {
    return (Text){text.bytes + count, text.length - count};
}

static inline char lower_case(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* Ignores the case of ASCII letters. `word` is in lower case. */
static inline bool text_is_like(Text text, const char *word) {
    for (size_t i = 0; i < text.length; i++)
        if (!word[i] || lower_case(text.bytes[i]) != word[i])
            return false;
    return !word[text.length];
}

#endif

/* JSON values as integers and times, with a fast path for plain digits. */
#ifndef IMPORT_JSON_NUMBER_H
#define IMPORT_JSON_NUMBER_H

#include "import/io/number.h"
#include "import/json/json.h"

/* The value of 1 to 8 digits. Reads eight bytes. */
ALWAYS_INLINE uint64_t number_eight(const char *at, size_t count) {
    uint64_t digits = (word_load(at) & 0x0F0F0F0F0F0F0F0FU) << (64 - 8 * count);
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The part before the point, of a value whose `digits` is not 0. */
ALWAYS_INLINE uint64_t number_whole(const Value *value) {
    size_t count = value->digits;
    if (count <= 8)
        return number_eight(value->bytes, count);
    return number_eight(value->bytes, count - 8) * 100000000 +
           number_eight(value->bytes + count - 8, 8);
}

/* These take numbers in quotes too. The first is false for a number with a fraction. */
ALWAYS_INLINE bool value_integer(Scanner *scanner, const Value *value, int64_t *result) {
    if (LIKELY(value->digits && value->digits == value->length)) {
        *result = (int64_t)number_whole(value);
        return true;
    }
    return value->type && number_scale(json_text(scanner, value), 0, result) == NUMBER_EXACT;
}

/* Microseconds as written, in nanoseconds. */
ALWAYS_INLINE bool value_time(Scanner *scanner, const Value *value, int64_t *time_ns) {
    static const uint16_t scales[] = {0, 0, 100, 10, 1};
    size_t tail = value->length - value->digits; /* the point and the digits after it */
    if (LIKELY(value->digits && tail <= 4)) {
        uint64_t sum_ns = number_whole(value) * 1000;
        if (tail)
            sum_ns += number_eight(value->bytes + value->digits + 1, tail - 1) * scales[tail];
        *time_ns = (int64_t)sum_ns;
        return sum_ns <= INT64_MAX;
    }
    return value->type && number_scale(json_text(scanner, value), 3, time_ns) != NUMBER_INVALID;
}

#endif

/* Decimal numbers in every form: signs, exponents, and any count of digits. */
#include "import/io/number.h"

typedef struct Parts {
    bool negative;
    const char *digits, *digits_end; /* a point may stand among them */
    int64_t whole_digits;            /* how many count before the point, after the exponent */
} Parts;

static const char *sign_read(const char *at, const char *end, bool *negative) {
    *negative = at < end && *at == '-';
    return at + (at < end && (*at == '-' || *at == '+'));
}

static const char *digits_end(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool parts_read(Text text, Parts *parts) {
    const char *end = text.bytes + text.length;
    parts->digits = sign_read(text.bytes, end, &parts->negative);
    const char *at = digits_end(parts->digits, end);
    parts->whole_digits = at - parts->digits;
    bool point = at < end && *at == '.';
    parts->digits_end = at = point ? digits_end(at + 1, end) : at;
    if (at - parts->digits == point)
        return false;
    if (at == end || (*at | 0x20) != 'e')
        return at == end;
    bool negative;
    at = sign_read(at + 1, end, &negative);
    if (at == end || digits_end(at, end) != end)
        return false;
    int64_t exponent = 0;
    for (; at < end; at++)
        exponent = min_i64(exponent * 10 + (*at - '0'), INT32_MAX);
    parts->whole_digits += negative ? -exponent : exponent;
    return true;
}

/* Takes results from -limit to limit - 1. Ten times the limit must fit. */
ALWAYS_INLINE Scaled scale_within(Text text, int scale, Uint128 limit, Int128 *result) {
    Parts parts;
    if (!parts_read(text, &parts))
        return NUMBER_INVALID;
    Uint128 size = 0;
    int64_t left = parts.whole_digits + scale;
    unsigned first_lost = 0;
    bool more_lost = false;
    for (const char *at = parts.digits; at < parts.digits_end && size <= limit; at++) {
        if (*at == '.')
            continue;
        unsigned digit = (unsigned)(*at - '0');
        if (left > 0)
            size = size * 10 + digit;
        else if (left == 0)
            first_lost = digit;
        else
            more_lost |= digit != 0;
        left--;
    }
    for (; left > 0 && size && size <= limit; left--)
        size *= 10;
    /* Up is toward zero for a negative half. */
    size += first_lost > 5 || (first_lost == 5 && (more_lost || !parts.negative));
    if (size > limit - !parts.negative)
        return NUMBER_INVALID;
    *result = parts.negative ? -(Int128)size : (Int128)size;
    return first_lost || more_lost ? NUMBER_ROUNDED : NUMBER_EXACT;
}

Scaled number_scale(Text text, int scale, int64_t *result) {
    Int128 wide;
    Scaled scaled = scale_within(text, scale, (Uint128)1 << 63, &wide);
    if (scaled != NUMBER_INVALID)
        *result = (int64_t)wide;
    return scaled;
}

Scaled number_scale_wide(Text text, int scale, Int128 *result) {
    return scale_within(text, scale, (Uint128)1 << 124, result);
}

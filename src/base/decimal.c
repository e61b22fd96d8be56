/* Printing and reading decimal numbers. */
#include "base/decimal.h"

#include <stdio.h>
#include <string.h>

static Uint128 magnitude(Int128 value) {
    return value < 0 ? -(Uint128)value : (Uint128)value;
}

Int128 divide_rounded(Int128 dividend, Int128 divisor) {
    Uint128 quotient = (magnitude(dividend) + magnitude(divisor) / 2) / magnitude(divisor);
    return (Int128)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

NumberText decimal_fixed(Int128 scaled, unsigned decimals, const char *suffix) {
    char digits[48];
    unsigned count = 0;
    Uint128 wide = magnitude(scaled);
    for (; wide > UINT64_MAX; wide /= 10)
        digits[count++] = (char)('0' + wide % 10);
    for (uint64_t rest = (uint64_t)wide; rest || count <= decimals; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    NumberText number;
    char *out = number.text;
    if (scaled < 0)
        *out++ = '-';
    while (count) {
        if (count == decimals)
            *out++ = '.';
        *out++ = digits[--count];
    }
    memcpy(out, suffix, strlen(suffix) + 1);
    return number;
}

NumberText decimal_real(double value, char style, int precision) {
    NumberText number;
    bool fixed = style == 'f' && value > -1e30 && value < 1e30;
    snprintf(number.text, sizeof number.text, fixed ? "%.*f" : "%.*g", precision, value);
    /* The program's locale chose the point, which may take several bytes. */
    char *point = number.text + strspn(number.text, "-0123456789");
    if (__builtin_isfinite(value) && *point && *point != 'e') {
        const char *fraction = point + strcspn(point, "0123456789");
        *point = '.';
        memmove(point + 1, fraction, strlen(fraction) + 1);
    }
    return number;
}

const char *decimal_parse(const char *text, unsigned decimals, int64_t *scaled) {
    int64_t value = 0;
    bool point = false, any = false;
    for (;; text++) {
        if (*text == '.' && !point && decimals) {
            point = true;
            continue;
        }
        if (*text < '0' || *text > '9')
            break;
        if ((point && !decimals--) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *text - '0', &value))
            return NULL;
        any = true;
    }
    for (; decimals; decimals--)
        if (__builtin_mul_overflow(value, 10, &value))
            return NULL;
    *scaled = value;
    return any ? text : NULL;
}

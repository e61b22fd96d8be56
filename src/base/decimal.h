/* Decimal numbers as text, the same in every locale. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include "base/util.h"

/* Returned by value, so that `decimal_fixed(...).text` can be an argument. */
typedef struct NumberText {
    char text[64];
} NumberText;

/* Halves round away from zero. The divisor is not 0. */
Int128 divide_rounded(Int128 dividend, Int128 divisor);

/* scaled / 10^decimals, then a suffix of at most 15 bytes: (1500, 3, "ms") is "1.500ms". */
NumberText decimal_fixed(Int128 scaled, unsigned decimals, const char *suffix);

/* printf's %.*f for style 'f', or %.*g for 'g'. A number beyond 10^30 always gets 'g'. */
NumberText decimal_real(double value, char style, int precision);

/* Reads digits with at most `decimals` after a point, as the number times 10^decimals. Gives the
 * rest of the text, or NULL if there is no such number or it does not fit. No sign is taken. */
const char *decimal_parse(const char *text, unsigned decimals, int64_t *scaled);

#endif

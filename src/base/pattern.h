/* The patterns with which users pick names. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include <stdbool.h>

/* True if the pattern occurs anywhere in the text. `*` stands for any run of characters, `|`
 * separates alternatives, `^` and `$` tie one to the text's start and end, and ASCII letters match
 * in either case. */
bool pattern_occurs(const char *pattern, const char *text);

#endif

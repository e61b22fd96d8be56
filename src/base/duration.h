/* Lengths of time as users write them: 250ms, 1.5s, 10m, 2h. */
#ifndef BASE_DURATION_H
#define BASE_DURATION_H

#include "base/option.h"

/* Only 0 needs no unit. The error says what was expected. */
bool duration_parse(const char *text, int64_t *duration_ns, Error *error);

/* For a uint64_t field of nanoseconds, which is never 0. */
OptionSetter option_duration;

#endif
